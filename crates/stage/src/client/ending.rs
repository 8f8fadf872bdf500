//! What became of a game that is over.

use stage_home::clips::Clips;
use stage_home::game_dir::{Exit, GameDir, LastFrame, Launch, Record};
use stage_home::{Home, log_file};
use stage_model::log::LogMark;
use stage_model::show::shorten;
use std::fs;

pub fn exit_of(game: &GameDir) -> Option<Exit> {
    game.read::<Exit>().or_else(|| {
        let project = game.read::<Record>().filter(|_| !game.is_alive())?.project;
        let reported_crash = || {
            let log = log_file::read(&game.log());
            log.entries().any(|entry| entry.message.text.contains("Program crashed"))
        };
        // The editor's Stop button kills the process.
        let (how, crashed) = match game.read::<Launch>() {
            Some(_) => ("ended without warning: it crashed or was killed", true),
            None if reported_crash() => ("crashed", true),
            None => ("ended abruptly with no crash report, as when the editor stops it", false),
        };
        let exit = Exit { project, how: how.into(), crashed, status: None, in_good_order: false };
        lay_to_rest(game, &exit);
        game.read::<Exit>()
    })
}

/// Leaves only what explains the game's end.
pub fn lay_to_rest(game: &GameDir, exit: &Exit) {
    let clip = exit
        .crashed
        .then(|| {
            Clips(&Home::of(game))
                .salvage(game, &format!("{}-{}", game.id(), if exit.status.is_some() { "quit" } else { "crash" }))
        })
        .flatten();
    let how =
        clip.map_or(exit.how.clone(), |clip| format!("{}; clip \"{}\" holds what led to it", exit.how, clip.name));
    game.write(&Exit { how, ..exit.clone() }).ok();
    fs::remove_dir_all(game.journal()).ok();
    game.remove::<Record>();
    fs::remove_dir_all(game.private_data()).ok();
}

/// The error that broke start-up, or else the last that the game printed.
pub fn start_up_fault(game: &GameDir) -> String {
    let log = log_file::read(&game.log());
    let errors = log.errors_since(LogMark::default());
    errors
        .iter()
        .find(|entry| entry.message.breaks_start_up())
        .map_or_else(|| last_lines(game), |entry| entry.message.sentence())
}

/// Without the engine's native stack, which says nothing to a game's author and would push out what does.
pub fn last_lines(game: &GameDir) -> String {
    let output = String::from_utf8_lossy(&fs::read(game.output()).unwrap_or_default()).into_owned();
    let noise = ["[", "====", "Engine version", "Dumping the backtrace", "-- END"];
    let telling = |line: &&str| !line.trim().is_empty() && !noise.iter().any(|start| line.starts_with(start));
    // After an orderly end, the output closes with the engine's complaints of leaks, and the log does not.
    let count = if game.read::<LastFrame>().is_some() { 0 } else { 8 };
    let mut lines: Vec<String> =
        output.lines().rev().filter(telling).take(count).map(|line| shorten(line.trim(), 160).into()).collect();
    if lines.is_empty() {
        let log = log_file::read(&game.log());
        let mut entries: Vec<_> = log.entries().collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.last_seen));
        lines = entries.iter().take(8).map(|entry| shorten(&entry.message.sentence(), 160).into()).collect();
    }
    lines.reverse();
    lines.join("\n")
}
