//! Which games there are.

use super::ending::exit_of;
use super::remote;
use stage_home::game_dir::{Exit, GameDir, Launch, NEWBORN, Record};
use stage_home::{Home, age};
use std::fs;
use std::path::Path;

/// Ended games whose logs are kept.
const KEPT_ENDED: usize = 8;
pub struct Games {
    pub running: Vec<GameDir>,
    /// Latest first.
    pub ended: Vec<(GameDir, Exit)>,
}

/// Those that run, here or elsewhere, and the folders of the rest.
pub(super) fn roll_call(home: &Home) -> (Vec<GameDir>, Vec<GameDir>) {
    let (mut running, rest): (Vec<_>, Vec<_>) = home.games().into_iter().partition(GameDir::is_alive);
    let elsewhere = remote::attach(home);
    let is_new = |game: &GameDir| !running.iter().any(|local| local.id() == game.id());
    running.extend(elsewhere.into_iter().filter(is_new).collect::<Vec<_>>());
    (running, rest)
}

pub fn survey(home: &Home) -> Games {
    let (running, rest) = roll_call(home);
    Games { running, ended: sort_out(rest) }
}

/// Also clears away what dead games left.
pub(super) fn sort_out(rest: Vec<GameDir>) -> Vec<(GameDir, Exit)> {
    let mut ended = Vec::new();
    for game in rest {
        match exit_of(&game) {
            Some(exit) => ended.push((game, exit)),
            None if age(game.path()) > NEWBORN => drop(fs::remove_dir_all(game.path())),
            None => {}
        }
    }
    ended.sort_by_cached_key(|(game, _)| age(&game.path().join(<Exit as stage_home::game_dir::Document>::FILE)));
    for (game, _) in ended.split_off(KEPT_ENDED.min(ended.len())) {
        fs::remove_dir_all(game.path()).ok();
    }
    ended
}

pub(super) fn how_to_start() -> String {
    let ways = "Start one with game {\"action\":\"launch\"}, `stage run`, or the editor's Play after `stage init`.";
    [remote::troubles(), vec![ways.into()]].concat().join(" ")
}

/// Where a game came from, unless Stage launched it here.
pub fn origin(game: &GameDir) -> Option<(String, serde_json::Value)> {
    match game.read::<Record>() {
        Some(record) if game.is_remote() => Some(("address".into(), record.address.to_string().into())),
        _ => game.read::<Launch>().is_none().then(|| ("started_by".into(), "editor".into())),
    }
}

pub fn is_of(game: &GameDir, project: &Path) -> bool {
    game.project().and_then(|path| dunce::canonicalize(path).ok()).is_some_and(|path| path == project)
}
