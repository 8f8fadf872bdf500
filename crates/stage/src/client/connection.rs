//! The program's end of a connection to a probe.

use stage_home::game_dir::{GameDir, Record};
use stage_model::Failure;
use stage_wire::framing;
use stage_wire::message::{Call, Hello, PROTOCOL, Reply, Request, Response};
use std::io;
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

/// A probe that says nothing for this long is in a process that does not run at all.
const SILENCE: Duration = Duration::from_millis(1900);

pub struct Connection {
    pub game: GameDir,
    stream: TcpStream,
}

pub enum Trouble {
    Starting,
    OtherVersion,
    Io(io::Error),
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        Trouble::Io(error)
    }
}

pub fn dial(address: &SocketAddr, patience: Duration, hello: &Hello) -> io::Result<TcpStream> {
    let mut stream = TcpStream::connect_timeout(address, patience)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(SILENCE))?;
    stream.set_write_timeout(Some(SILENCE))?;
    framing::write(&mut stream, hello, framing::HELLO_BYTES)?;
    Ok(stream)
}

impl Connection {
    pub fn open(game: &GameDir, hello: impl FnOnce(String) -> Hello) -> Result<Self, Trouble> {
        let record = game.read::<Record>().ok_or(Trouble::Starting)?;
        if record.protocol != PROTOCOL {
            return Err(Trouble::OtherVersion);
        }
        let key = if game.is_remote() { stage_wire::remote::key().unwrap_or_default() } else { record.key };
        Ok(Self { game: game.clone(), stream: dial(&record.address, SILENCE, &hello(key))? })
    }

    /// False once the game has ended or restarted.
    pub fn is_open(&self) -> bool {
        framing::is_quiet(&self.stream)
    }

    pub fn exchange(&mut self, request: &Request, progress: &dyn Fn(u64, u64) -> bool) -> Result<Reply, Trouble> {
        match framing::write(&mut self.stream, request, framing::REQUEST_BYTES) {
            // The connection must stay: the game would take its end for the caller's.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
                let answer = Err(Failure::wrong_call(format!("The call is too big: {error}.")));
                return Ok(Reply { frame: 0, new_errors: None, answer });
            }
            sent => sent?,
        }
        let mut cancelled = false;
        loop {
            match framing::read(&mut self.stream, framing::RESPONSE_BYTES)? {
                Response::Done(reply) => return Ok(*reply),
                Response::Progress { done, total } if !cancelled && !progress(done, total) => {
                    cancelled = true;
                    framing::write(
                        &mut self.stream,
                        &Request { budget: 0, call: Call::Cancel },
                        framing::REQUEST_BYTES,
                    )?;
                }
                Response::Progress { .. } => {}
            }
        }
    }
}
