//! Games on the other side of `STAGE_CONNECT`.
//!
//! Each gets a stand-in for its folder, alive while a connection to it holds, so that no tool tells it from a local one.

use super::{connection, ending};
use serde::Deserialize;
use stage_home::game_dir::{Exit, GameDir, NEWBORN, Record};
use stage_home::{Home, age};
use stage_model::{Doing, Failure, Result, fail};
use stage_wire::framing;
use stage_wire::message::{Answer, Call, Hello, PROTOCOL, Request, Response};
use stage_wire::remote::{CONNECT_VARIABLE, KEY_VARIABLE, LISTEN_VARIABLE, addresses, key};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io, thread};

const FOLDER: &str = "remote";
/// Every call pays this for an address that a firewall keeps silent.
const CONNECT_LIMIT: Duration = Duration::from_millis(500);
const IDENTITY_BYTES: usize = 1 << 16;

#[derive(Deserialize)]
struct Identity {
    protocol: u32,
    game: String,
    pid: u32,
    project: PathBuf,
}

/// What came of each address when it was last tried.
fn outcomes() -> MutexGuard<'static, Vec<Result<GameDir>>> {
    static OUTCOMES: Mutex<Vec<Result<GameDir>>> = Mutex::new(Vec::new());
    OUTCOMES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The games that answer now.
pub fn attach(home: &Home) -> Vec<GameDir> {
    let (addresses, mut outcomes) = (addresses(CONNECT_VARIABLE), outcomes());
    let known = |place: usize| outcomes.get(place)?.clone().ok().filter(GameDir::is_alive);
    *outcomes = thread::scope(|scope| {
        let reach = |(place, address)| {
            let known = known(place);
            scope.spawn(move || known.map_or_else(|| attach_one(home, address), Ok))
        };
        let attempts: Vec<_> = addresses.iter().map(String::as_str).enumerate().map(reach).collect();
        attempts.into_iter().map(|attempt| attempt.join().expect("attaching does not panic")).collect()
    });
    outcomes.iter().flatten().cloned().collect()
}

/// Why the other addresses gave no game in the last [`attach`].
pub fn troubles() -> Vec<String> {
    outcomes().iter().filter_map(|outcome| Some(outcome.as_ref().err()?.message.clone())).collect()
}

fn attach_one(home: &Home, name: &str) -> Result<GameDir> {
    let (address, mut stream) = dial(name)?;
    let Identity { protocol, game: id, pid, project } = identify(&mut stream).map_err(|error| {
        Failure::new(match error.kind() {
            io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset | io::ErrorKind::BrokenPipe => {
                format!("{name} refused the key: {KEY_VARIABLE} must be the same as the game's.")
            }
            _ => format!("{name} does not answer as a game with this version of Stage does ({error})."),
        })
    })?;
    if protocol != PROTOCOL || id.is_empty() || !id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        fail!("The game at {name} has another version of Stage. Install the same on both sides.");
    }
    clear_old(home);
    let game = GameDir::at(home.folder(format!("{FOLDER}/{:x}/{id}", fastrand::u64(..)))?);
    game.write(&Record { protocol, address, key: String::new(), pid, project: project.clone() })?;
    let (alive, watched) = (game.hold_alive()?, game.clone());
    thread::spawn(move || {
        // Asks again after each silence, since a machine that has gone closes nothing.
        while stream.peek(&mut [0]).is_err_and(|error| framing::timed_out(&error)) && identify(&mut stream).is_ok() {}
        let how = format!("ended, or {address} went out of reach; its log is on that side");
        ending::lay_to_rest(&watched, &Exit { project, how, crashed: false, status: None, in_good_order: true });
        drop(alive);
    });
    Ok(game)
}

fn dial(name: &str) -> Result<(SocketAddr, TcpStream)> {
    let hello = Hello { key: key()?, caller: "tether".into(), resident: false };
    let mut cause = String::new();
    for address in name.to_socket_addrs().doing(format_args!("read {name:?} in {CONNECT_VARIABLE} as HOST:PORT"))? {
        match connection::dial(&address, CONNECT_LIMIT, &hello) {
            Ok(stream) => return Ok((address, stream)),
            Err(error) => cause = error.kind().to_string(),
        }
    }
    fail!("No game answers at {name} ({cause}). It must be started with {LISTEN_VARIABLE} and {KEY_VARIABLE} set.")
}

fn identify(stream: &mut TcpStream) -> io::Result<Identity> {
    framing::write(stream, &Request { budget: 0, call: Call::Identify }, framing::REQUEST_BYTES)?;
    if let Response::Done(reply) = framing::read(stream, IDENTITY_BYTES)?
        && let Ok(Answer::Draft(draft)) = reply.answer
    {
        return Ok(serde_json::from_value(draft.head.into())?);
    }
    Err(io::ErrorKind::InvalidData.into())
}

/// The stand-ins of callers and games that have gone.
fn clear_old(home: &Home) {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    for folder in entries(home.path().join(FOLDER)) {
        if age(&folder) > NEWBORN && !entries(folder.clone()).any(|game| GameDir::at(game).is_alive()) {
            fs::remove_dir_all(folder).ok();
        }
    }
}
