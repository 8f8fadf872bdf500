//! Waiting for a game that has been started, and saying how that went.

use super::import::Imported;
use super::stopping;
use crate::client::call::Call;
use crate::client::caller::Heard;
use crate::client::ending;
use crate::wait::wait_until;
use serde_json::Value;
use stage_home::game_dir::{Exit, GameDir, Record, StopRequest};
use stage_model::{Failure, Result};
use stage_wire::message::{self as wire, Answer};
use std::time::{Duration, Instant};

/// Some clients give up on a call after a minute.
pub const START_LIMIT: Duration = Duration::from_secs(40);
/// Of that time, what is left for the start when the wait for an import ends.
const AFTER_IMPORT: Duration = Duration::from_secs(5);
const LISTED_IMPORTS: usize = 3;

/// Until when a call may wait for an import. Only an MCP client gives up.
pub fn deadline(call: &Call) -> Option<Instant> {
    call.caller.resident.then(|| Instant::now() + START_LIMIT - AFTER_IMPORT)
}

pub fn first_answer(
    call: &Call,
    game: &GameDir,
    old_key: Option<String>,
    imported: Imported,
    deadline: Option<Instant>,
) -> Result<Heard> {
    let deadline = deadline.map_or(Instant::now() + START_LIMIT, |deadline| deadline + AFTER_IMPORT);
    let in_time = |_, _| Instant::now() < deadline && (call.progress)(0, 0);
    let listening = || game.read::<Record>().is_some_and(|record| Some(record.key) != old_key);
    while !wait_until(wire::PROGRESS_INTERVAL, || listening() || !game.is_alive()) && in_time(0, 0) {}
    // Asked first without a budget, so that start-up errors are still new to the reply that follows.
    let settled = call.caller.ask(game, 0, wire::Call::Settle, &in_time);
    let mut heard = settled.and_then(|_| call.ask(game, wire::Call::Settle)).map_err(|failure| {
        if !game.is_alive() {
            let how = game.read::<Exit>().map_or("ended".into(), |exit| exit.how);
            return Failure::new(format!("The game {how} while starting.\n{}", ending::start_up_fault(game)));
        }
        if !in_time(0, 0) {
            return Failure::new(format!("Game {} has not reached its second frame: it is loading, or stalled. Try game status, logs or game stop.", game.id()));
        }
        stopping::stop(call, game, StopRequest::default()).ok();
        Failure::new(format!("The game did not start. {}", if listening() || game.log().exists() { failure.message } else { ending::last_lines(game) }))
    })?;
    if let Answer::Draft(draft) = &mut heard.answer {
        draft.head.shift_insert(0, "game".into(), game.id().into());
        draft.head.extend(imported.written.map(|files| ("imported".into(), first_of(&files, "files"))));
        if !imported.unimported.is_empty() {
            draft.head.insert("unimported".into(), first_of(&imported.unimported, "assets"));
            let needs_blender = imported.unimported.iter().any(|asset| asset.ends_with(".blend"));
            let note = "A .blend file needs Blender's path in Godot's Editor Settings.";
            draft.head.extend(needs_blender.then(|| ("note".into(), note.into())));
        }
    }
    Ok(heard)
}

fn first_of(files: &[String], what: &str) -> Value {
    let more = (files.len() > LISTED_IMPORTS).then(|| format!("… {} more {what}", files.len() - LISTED_IMPORTS));
    files.iter().take(LISTED_IMPORTS).cloned().chain(more).collect()
}
