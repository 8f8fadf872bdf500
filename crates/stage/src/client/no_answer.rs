//! What a caller, known by its name, is told when a game gives no answer.

use super::connection::Trouble;
use super::ending::{exit_of, last_lines};
use super::games::how_to_start;
use crate::wait::wait_until;
use stage_home::game_dir::{GameDir, LastFrame, Launch};
use stage_model::Failure;
use stage_wire::framing;
use stage_wire::message::{MAX_CONNECTIONS, TIME_TO_QUIT};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

/// There once the caller has been told that the game crashed.
pub(super) fn told_mark(caller: &str, game: &GameDir) -> PathBuf {
    game.path().join(format!("told-{:x}", stage_home::hash(caller)))
}

/// Why a call cannot be answered by a game that is over.
pub fn ended(caller: &str, game: &GameDir) -> Failure {
    let id = game.id();
    match exit_of(game) {
        Some(exit) if exit.crashed => {
            fs::write(told_mark(caller, game), "").ok();
            let again = if game.read::<Launch>().is_some() { "game restart" } else { "Play in the editor" };
            Failure::new(format!(
                "Game {id} {}. logs has more; {again} starts it again. Last lines:\n{}",
                exit.how,
                last_lines(game)
            ))
        }
        Some(exit) => Failure::new(format!("Game {id} is not running: it {}. {}", exit.how, how_to_start())),
        None => Failure::new(format!("Game {id} is not running. {}", how_to_start())),
    }
}

pub(super) fn explain(trouble: Trouble, caller: &str, game: &GameDir) -> Failure {
    let id = game.id();
    let is_leaving = || game.read::<LastFrame>().is_some();
    let (was_leaving, time_to_die) = if is_leaving() { (true, TIME_TO_QUIT) } else { (false, Duration::from_secs(1)) };
    let is_over = || !game.is_alive() || (was_leaving && !is_leaving());
    match trouble {
        Trouble::OtherVersion => {
            Failure::new(format!("Game {id} was started by another version of Stage. Start it again."))
        }
        Trouble::Io(error) if framing::timed_out(&error) => {
            Failure::new(format!("Game {id} is stalled: its whole process is suspended. game stop still works."))
        }
        // A dying process closes its sockets a moment before its end is known.
        _ if wait_until(time_to_die, is_over) && !game.is_alive() => ended(caller, game),
        Trouble::Starting => Failure::new(format!("Game {id} is still starting. Call again.")),
        Trouble::Io(error) => Failure::new(format!(
            "Game {id} dropped the connection ({error}); it may be restarting, or have {MAX_CONNECTIONS} already. Call again."
        )),
    }
}
