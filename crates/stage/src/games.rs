//! Which games there are.

pub mod choice;
pub mod ending;

use crate::remote;
use ending::exit_of;
use stage_home::Home;
use stage_home::game_dir::{Exit, GameDir, Launch, Record};
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

/// Ended games whose logs are kept.
const KEPT_ENDED: usize = 8;
/// A folder this young may belong to a game that has not taken its lock yet.
pub const NEWBORN: Duration = Duration::from_secs(60);

pub struct Games {
    pub running: Vec<GameDir>,
    /// Latest first.
    pub ended: Vec<(GameDir, Exit)>,
}

/// Those that run, here or elsewhere, and the folders of the rest.
fn roll_call(home: &Home) -> (Vec<GameDir>, Vec<GameDir>) {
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
fn sort_out(rest: Vec<GameDir>) -> Vec<(GameDir, Exit)> {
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

pub fn age(path: &Path) -> Duration {
    let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
    modified.ok().and_then(|modified| SystemTime::now().duration_since(modified).ok()).unwrap_or_default()
}

pub fn wait_until(limit: Duration, mut done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !done() {
        if start.elapsed() > limit {
            return false;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    true
}

fn how_to_start() -> String {
    let ways = "Start one with game {\"action\":\"launch\"}, `stage run`, or the editor's Play after `stage init`.";
    [remote::troubles(), vec![ways.into()]].concat().join(" ")
}

/// Where a game came from, unless Stage launched it here.
pub fn origin(game: &GameDir) -> Option<(String, serde_json::Value)> {
    match game.read::<Record>() {
        Some(record) if remote::is_remote(game) => Some(("address".into(), record.address.to_string().into())),
        _ => game.read::<Launch>().is_none().then(|| ("started_by".into(), "editor".into())),
    }
}
