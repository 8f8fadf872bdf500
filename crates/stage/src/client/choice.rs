//! Which game a call means.

use super::caller::Caller;
use super::games::{how_to_start, is_of, roll_call, sort_out, survey};
use super::no_answer::told_mark;
use super::remote;
use stage_home::game_dir::GameDir;
use stage_home::{Home, age};
use stage_model::{Failure, Result, fail, suggest};
use std::cell::LazyCell;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    Read,
    Change,
}

pub struct Choice {
    pub game: GameDir,
    /// The caller neither named nor launched it, and does not stand in its project.
    pub is_foreign: bool,
}

/// The game may have ended.
pub fn pick(caller: &Caller, id: Option<&str>, project: Option<&str>, intent: Intent) -> Result<Choice> {
    let root = project.map(|project| caller.workspace().open(Some(project))).transpose()?.map(|project| project.root);
    let choice = match (id, &root) {
        (Some(id), _) => Choice { game: named(&caller.home, id)?, is_foreign: false },
        (None, Some(root)) => Choice { game: of_project(&caller.home, root)?, is_foreign: false },
        (None, None) => implied(caller, intent)?,
    };
    let (game, described) = (&choice.game, || listing(std::slice::from_ref(&choice.game)));
    if let Some(root) = root.filter(|root| !is_of(game, root)) {
        fail!("Game {} is not one of {}. Pass only `game`, or only `project`.", described(), root.display());
    }
    if choice.is_foreign && intent == Intent::Change {
        fail!(
            "Nothing was changed: no game of yours is running. You did not launch {}, and do not work in its folder. \
             If you mean that one, repeat the call with \"game\":{:?}. {}",
            described(),
            game.id(),
            how_to_start()
        );
    }
    caller.memory().last_game = Some(game.id());
    Ok(choice)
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

fn of_project(home: &Home, root: &Path) -> Result<GameDir> {
    let mut games = survey(home);
    games.running.retain(|game| is_of(game, root));
    let ended = || games.ended.into_iter().map(|(game, _)| game).find(|game| is_of(game, root));
    let game = sole(&games.running)?.or_else(ended);
    game.ok_or_else(|| Failure::new(format!("No game of {root:?} is running. {}", how_to_start())))
}

fn implied(caller: &Caller, intent: Intent) -> Result<Choice> {
    let here: LazyCell<Vec<PathBuf>, _> = LazyCell::new(|| caller.workspace().projects());
    let is_here = |game: &GameDir| here.iter().any(|project| is_of(game, project));
    // An address in the environment names its game.
    let is_own = |game: &GameDir| caller.has_launched(game) || is_here(game) || game.is_remote();
    let ((running, rest), last) = (roll_call(&caller.home), caller.memory().last_game.clone());
    if let [only] = &running[..]
        && Some(only.id()) == last
        && is_own(only)
    {
        return Ok(Choice { game: only.clone(), is_foreign: false });
    }
    let ended = sort_out(rest);
    let local: Vec<GameDir> = running.iter().filter(|game| is_here(game)).cloned().collect();
    let was_read_last = |game: &GameDir| intent == Intent::Read && Some(game.id()) == last;
    let own_ended = ended.iter().find(|(game, _)| is_own(game) || was_read_last(game));
    // A crash must not be papered over by an answer from some other project's game.
    let is_newer = |other: &GameDir, game: &GameDir| age(&other.path().join("alive")) < age(game.path());
    let crashed = own_ended.filter(|(game, exit)| {
        let is_news = exit.crashed && !told_mark(&caller.name, game).exists();
        is_news && local.is_empty() && !running.iter().any(|other| is_newer(other, game))
    });
    let own = if local.is_empty() { running.iter().filter(|game| is_own(game)).cloned().collect() } else { local };
    let game = match (crashed, own_ended) {
        (Some((game, _)), _) => Some(game.clone()),
        _ if !own.is_empty() => sole(&own)?,
        (_, Some((game, _))) if intent == Intent::Change => Some(game.clone()),
        _ => sole(&running)?.or_else(|| own_ended.or(ended.first()).map(|(game, _)| game.clone())),
    };
    let game = game.ok_or_else(|| Failure::new(format!("No game is running. {}", how_to_start())))?;
    Ok(Choice { is_foreign: !is_own(&game), game })
}

fn sole(running: &[GameDir]) -> Result<Option<GameDir>> {
    if running.len() > 1 {
        fail!("Several games are running; pass `game`: {}. game list tells them apart.", listing(running));
    }
    Ok(running.first().cloned())
}

fn listing(games: &[GameDir]) -> String {
    games
        .iter()
        .map(|game| format!("{} ({})", game.id(), game.project().unwrap_or_default().display()))
        .collect::<Vec<_>>()
        .join(", ")
}
