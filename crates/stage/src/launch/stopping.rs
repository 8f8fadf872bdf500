//! Ending a game without costing the player a save.

use crate::client::call::Call;
use crate::client::ending::exit_of;
use crate::wait::wait_until;
use serde_json::Value;
use stage_home::game_dir::{Exit, GameDir, Launch, RunBefore, StopRequest, UserData};
use stage_model::{Result, fail};
use stage_wire::message::{self as wire, Close, PROGRESS_INTERVAL, TIME_TO_QUIT};
use std::time::{Duration, Instant};

/// A game that may be ended has this long to quit by itself, before it is made to.
pub const TIME_TO_AGREE: Duration = Duration::from_millis(1500);
/// One with real saves that still runs its frames after this long has not agreed.
const TIME_TO_REFUSE: Duration = Duration::from_secs(3);
/// For one that is busy, as it is while it saves.
const STOP_LIMIT: Duration = Duration::from_secs(TIME_TO_QUIT.as_secs() + 8);

pub fn may_kill(launch: Option<&Launch>, request: &StopRequest) -> bool {
    request.force || launch.is_some_and(|launch| launch.user_data != UserData::Real)
}

/// Returns when this run of the game is over, with a field for the reply if that was not in good order.
pub fn stop(call: &Call, game: &GameDir, request: StopRequest) -> Result<Option<(String, Value)>> {
    let (launch, started) = (game.read::<Launch>(), Instant::now());
    let may_kill = may_kill(launch.as_ref(), &request);
    if launch.is_some() {
        game.write(&request)?;
    } else {
        let close = Close { quit_after: may_kill.then_some(TIME_TO_AGREE), kills: may_kill };
        call.caller.ask(game, 0, wire::Call::Close(close), call.progress).ok();
    }
    let has_restarted = || game.read::<Launch>().map(|it| it.restarts) != launch.as_ref().map(|it| it.restarts);
    let is_over = || !game.is_alive() || (request.restart.is_some() && has_restarted());
    let state = loop {
        if wait_until(PROGRESS_INTERVAL, is_over) {
            let exit = if has_restarted() { game.read().map(|RunBefore(exit)| exit) } else { exit_of(game) };
            let trouble = exit.filter(|exit| !exit.in_good_order).map(|exit| format!("The game {}.", exit.how));
            return Ok(trouble.map(|trouble| ("ending".into(), trouble.into())));
        }
        if !(call.progress)(0, 0) || started.elapsed() > STOP_LIMIT {
            break "is still busy: it is saving, or stalled";
        }
        let answers = || call.caller.ask(game, 0, wire::Call::Status, call.progress).is_ok();
        if !may_kill && started.elapsed() > TIME_TO_REFUSE && answers() && !is_over() {
            break "runs on, unfrozen: it may be asking whether to quit, or saving";
        }
    };
    if may_kill {
        fail!("Game {} has not stopped yet. Call again.", game.id());
    }
    game.remove::<StopRequest>();
    fail!(
        "Game {} was asked to close, and {state}. It has the player's real saves, which ending it now may damage. \
         Call again to wait, or with `force`: true to end it anyway.",
        game.id()
    )
}

/// Lets a game go that has quit in a step, which leaves it frozen. `None` while it is still on its way out.
pub fn see_out(call: &Call, game: &GameDir) -> Option<Exit> {
    call.caller.ask(game, 0, wire::Call::Close(Close::default()), call.progress).ok();
    wait_until(TIME_TO_QUIT, || !game.is_alive());
    game.read()
}
