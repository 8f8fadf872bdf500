//! Which games there are, and which one a call means.

pub mod ending;

use crate::caller::Caller;
use crate::project::Project;
use crate::remote;
use ending::{exit_of, told_mark};
use stage_model::{Failure, Result, fail, suggest};
use stage_wire::game_dir::{Exit, GameDir, Launch, Record};
use stage_wire::home::Home;
use std::fs;
use std::path::{Path, PathBuf};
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
    ended.sort_by_cached_key(|(game, _)| age(&game.path().join(<Exit as stage_wire::game_dir::Document>::FILE)));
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

pub fn pick(caller: &Caller, id: Option<&str>, project: Option<&str>) -> Result<GameDir> {
    let game = match (id, project) {
        (Some(id), _) => named(&caller.home, id)?,
        (None, None) => implied(caller, Project::around_working_dir)?,
        (None, Some(project)) => {
            let root = Project::open(Some(project))?.root;
            let game = implied(caller, || Some(root.clone()))?;
            if game.project().and_then(|path| dunce::canonicalize(path).ok()) != Some(root) {
                fail!("No game of {project:?} is running. {}", how_to_start());
            }
            game
        }
    };
    caller.memory().last_game = Some(game.id());
    Ok(game)
}

fn named(home: &Home, id: &str) -> Result<GameDir> {
    let among = |games: Vec<GameDir>| games.into_iter().find(|game| game.id() == id);
    among(home.games()).or_else(|| among(remote::attach(home))).ok_or_else(|| {
        let running = survey(home).running;
        let advice = if running.is_empty() {
            format!("None is running. {}", how_to_start())
        } else {
            format!("Running: {}.", listing(&running))
        };
        Failure::new(format!("{} {advice}", suggest::unknown("game", id, [])))
    })
}

fn implied(caller: &Caller, here: impl FnOnce() -> Option<PathBuf>) -> Result<GameDir> {
    let ((running, rest), last) = (roll_call(&caller.home), caller.memory().last_game.clone());
    if let [only] = &running[..]
        && Some(only.id()) == last
    {
        return Ok(only.clone());
    }
    let ended = sort_out(rest);
    if let ([only], false) = (&running[..], ended.iter().any(|(_, exit)| exit.crashed)) {
        return Ok(only.clone());
    }
    let here = here();
    let is_here =
        |project: Option<PathBuf>| here.is_some() && project.and_then(|path| dunce::canonicalize(path).ok()) == here;
    let mut own_ended =
        ended.iter().filter(|(game, exit)| Some(game.id()) == last || is_here(Some(exit.project.clone())));
    let own_ended = own_ended.next();
    let local: Vec<GameDir> = running.iter().filter(|game| is_here(game.project())).cloned().collect();
    // A crash must not be papered over by an answer from some other project's game.
    let crashed =
        own_ended.filter(|(game, exit)| local.is_empty() && exit.crashed && !told_mark(caller, game).exists());
    let is_newer = |other: &GameDir, game: &GameDir| age(&other.path().join("alive")) < age(game.path());
    if let Some((game, _)) = crashed.filter(|(game, _)| !running.iter().any(|other| is_newer(other, game))) {
        return Ok(game.clone());
    }
    match if local.is_empty() { &running[..] } else { &local[..] } {
        [only] => Ok(only.clone()),
        [] => own_ended
            .or(ended.first())
            .map(|(game, _)| game.clone())
            .ok_or_else(|| Failure::new(format!("No game is running. {}", how_to_start()))),
        several => fail!("Several games are running; pass `game`: {}. game list tells them apart.", listing(several)),
    }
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

fn listing(games: &[GameDir]) -> String {
    games
        .iter()
        .map(|game| format!("{} ({})", game.id(), game.project().unwrap_or_default().display()))
        .collect::<Vec<_>>()
        .join(", ")
}
