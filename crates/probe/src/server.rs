//! The listeners, and one thread for each connection.

use crate::tools::{self, Session};
use stage_home::game_dir::Record;
use stage_model::{Doing, Result};
use stage_probe_core::shared::Shared;
use stage_wire::framing;
use stage_wire::message::{Call, Hello, MAX_CONNECTIONS, PROTOCOL, Reply, Request, Response};
use stage_wire::remote::{self, LISTEN_VARIABLE};
use std::io::{self, Read};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

/// A caller's further connections are closed once idle, so that one burst of calls does not shut others out.
const IDLE_CONNECTIONS_EACH: usize = 4;
/// For the key to arrive, for a message to be whole once it has begun, and for a reply to be taken.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn start(shared: &'static Shared) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).doing("listen on loopback")?;
    let address = listener.local_addr().doing("read the port")?;
    let record = Record {
        protocol: PROTOCOL,
        address,
        key: Record::new_key()?,
        pid: std::process::id(),
        project: shared.project.clone(),
    };
    if let Err(failure) = listen_where_told(shared, &record) {
        godot::global::godot_warn!("Stage can see this game only from this machine. {failure}");
    }
    shared.dir.write(&record)?;
    serve(shared, listener, record);
    Ok(())
}

/// Takes the first free address, so that each of several instances gets one.
fn listen_where_told(shared: &'static Shared, local: &Record) -> Result<()> {
    let addresses = remote::addresses(LISTEN_VARIABLE);
    if addresses.is_empty() {
        return Ok(());
    }
    let key = remote::key()?;
    let parse = |text: &String| text.parse().doing(format_args!("read {text:?} in {LISTEN_VARIABLE} as IP:PORT"));
    let parsed: Vec<SocketAddr> = addresses.iter().map(parse).collect::<Result<_>>()?;
    let listener = TcpListener::bind(&parsed[..]).doing(format_args!("listen on {}", addresses.join(" or ")))?;
    serve(shared, listener, Record { key, ..local.clone() });
    Ok(())
}

fn serve(shared: &'static Shared, listener: TcpListener, record: Record) {
    let record = Arc::new(record);
    thread::spawn(move || {
        loop {
            match listener.accept() {
                // Each connection's thread holds one reference.
                Ok((stream, _)) if Arc::strong_count(&record) <= MAX_CONNECTIONS => {
                    let record = record.clone();
                    thread::Builder::new().stack_size(8 << 20).spawn(move || converse(shared, &record, stream)).ok();
                }
                _ => thread::sleep(Duration::from_millis(1)),
            }
        }
    });
}

/// Reads that share one deadline, so that a trickle of bytes cannot hold a connection open.
struct Before<'a>(Instant, &'a TcpStream);

impl Read for Before<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.set_read_timeout(Some(self.0.saturating_duration_since(Instant::now())))?;
        self.1.read(buffer)
    }
}

fn converse(shared: &'static Shared, record: &Record, stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let hello: Hello = framing::read(&mut Before(Instant::now() + PATIENCE, &stream), framing::HELLO_BYTES)?;
    if !record.admits(&hello.key) {
        return Ok(());
    }
    shared.callers.lock().connect(&hello.caller);
    let mut session = Session { shared, caller: hello.caller, budget: 0, frame: None, stream };
    loop {
        match session.next_request() {
            Ok(Some(request)) => {
                if session.answer(request).is_err() {
                    break;
                }
            }
            Ok(None) if shared.callers.lock().disconnect_above(&session.caller, IDLE_CONNECTIONS_EACH) => return Ok(()),
            Ok(None) => {}
            Err(_) => break,
        }
    }
    let Session { caller, stream, .. } = session;
    drop(stream);
    if shared.callers.lock().disconnect(&caller) && hello.resident {
        crate::runtime::mailbox::post_when_there_is_room(move |game| game.caller_left(&caller));
    }
    Ok(())
}

impl Session {
    /// `None` if the connection has been idle for a while.
    fn next_request(&self) -> io::Result<Option<Request>> {
        self.stream.set_read_timeout(Some(PATIENCE))?;
        match self.stream.peek(&mut [0]) {
            Err(error) if framing::timed_out(&error) || error.kind() == io::ErrorKind::Interrupted => Ok(None),
            _ => framing::read(&mut Before(Instant::now() + PATIENCE, &self.stream), framing::REQUEST_BYTES).map(Some),
        }
    }

    fn answer(&mut self, Request { budget, call }: Request) -> io::Result<()> {
        if matches!(call, Call::Cancel) {
            return Ok(());
        }
        (self.budget, self.frame) = (budget, None);
        let shown_to_caller = budget > 0;
        let answer = catch_unwind(AssertUnwindSafe(|| tools::answer(self, call)));
        let answer = answer.unwrap_or_else(|_| Err(stage_probe_core::panics::own_failure()));
        if answer.is_err() && crate::runtime::closing::has_ended() {
            // The caller then finds out how the game ended, which is the real cause.
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let new_errors = shown_to_caller.then(|| {
            let log = &self.shared.log.lock().0;
            log.new_errors(std::mem::replace(&mut self.shared.callers.lock().get(&self.caller).log_mark, log.mark()))
        });
        let reply = Reply { frame: self.frame.unwrap_or(self.shared.tick()), new_errors: new_errors.flatten(), answer };
        let sent = framing::write(&mut self.stream, &Response::Done(Box::new(reply)), framing::RESPONSE_BYTES);
        let _expired = self.shared.cursors.lock().trim();
        sent
    }
}
