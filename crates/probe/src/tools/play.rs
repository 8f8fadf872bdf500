//! `play`.

use super::delta::changes;
use super::snapshot::await_vocabulary;
use crate::runtime::step::{Progress, Step};
use crate::runtime::{Game, ticks_in};
use crate::tools::Session;
use stage_model::condition::Condition;
use stage_model::delta::{Baseline, Occasion};
use stage_model::draft::Draft;
use stage_model::event::EventKind;
use stage_model::frame::Frame;
use stage_model::perspective::Scope;
use stage_model::show::Fields;
use stage_model::{Result, fail, fields, refuse};
use stage_probe_core::shared::Shared;
use stage_wire::message::Answer;
use stage_wire::tools::driving::{Mode, Play};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// Some clients give up on a call after a minute.
const CALL_LIMIT: Duration = Duration::from_secs(44);
const TELLING_EVENTS: u64 = 16;
const UNTIL_SECONDS: f64 = 60.0;

pub fn play(session: &mut Session, play: Play) -> Result<Answer> {
    let about_a_step =
        play.frames.is_some() || play.seconds.is_some() || play.until.is_some() || !play.input.is_empty();
    match play {
        Play { speed: Some(speed), .. } if !(0.01..=10_000.0).contains(&speed) => refuse!("`speed` is 0.01 to 10000."),
        Play { frames: Some(_), seconds: Some(_), .. } => refuse!("Give `frames` or `seconds`, not both."),
        Play { frames: Some(0), .. } => {
            refuse!("`frames` must be 1 or more. To stop the game where it is, use mode \"freeze\".")
        }
        Play { seconds: Some(seconds), .. } if seconds <= 0.0 => refuse!("`seconds` must be more than 0."),
        Play { mode: Mode::Step, .. } => return step(session, play),
        _ if about_a_step => refuse!("`frames`, `seconds`, `until` and `input` go with mode \"step\"."),
        _ => {}
    }
    let caller = session.caller.clone();
    session.on_main(move |game| {
        if play.mode == Mode::Freeze {
            game.end_step("another call froze the game".into());
            game.clock.freeze(&caller);
        } else {
            check_speed(game, play.speed)?;
            game.resume(play.speed.unwrap_or(1.0));
        }
        Ok(fields! { "frozen": game.clock.is_frozen() }.into())
    })
}

fn check_speed(game: &Game, speed: Option<f64>) -> Result<()> {
    if !game.clock.own && speed.is_some_and(|speed| speed != 1.0) {
        fail!("This game runs on the engine's own clock, so its speed is 1. A game that Stage launches takes any.");
    }
    Ok(())
}

fn step(session: &mut Session, play: Play) -> Result<Answer> {
    let (shared, caller) = (session.shared, session.caller.clone());
    let until = play.until.as_deref().map(Condition::new).transpose()?.map(Condition::latching);
    await_vocabulary(session, play.until.as_slice());
    let baseline = shared.callers.lock().get(&caller).baseline.clone();
    let (progress, (outcome, ended)) = (Arc::new(Progress::default()), mpsc::sync_channel(1));
    let deadline = (!play.carry).then(|| Instant::now() + CALL_LIMIT);
    let step = Step {
        caller,
        first_tick: 0,
        length: 0,
        until,
        carry_input: play.carry,
        deadline,
        progress: progress.clone(),
        interruption: None,
        outcome,
    };
    let baseline = session.on_main(move |game| {
        let baseline =
            baseline.map_or_else(|| game.capture(&Scope::default()).map(|frame| Arc::new(Baseline::new(frame))), Ok)?;
        begin(game, step, play)?;
        Ok(baseline)
    })?;
    let ended = crate::runtime::mailbox::await_main(shared, None, &ended, &mut || {
        if !session.progress(progress.stepped.load(Ordering::Relaxed), progress.length.load(Ordering::Relaxed)) {
            progress.cancelled.store(true, Ordering::Relaxed);
        }
    });
    // Should a stalled game recover, nobody is waiting for the rest.
    progress.cancelled.store(true, Ordering::Relaxed);
    session.frame = None;
    let (head, frame): (Fields, _) = ended?;
    session.frame = Some(frame.tick);
    let parties =
        if head.get("until_met") == Some(&true.into()) { parties_in_last_tick(shared, &frame) } else { Vec::new() };
    changes(session, &baseline, frame, &Scope::default(), Occasion::Step { parties: &parties }, Draft::new(head))
}

fn parties_in_last_tick(shared: &Shared, frame: &Frame) -> Vec<u64> {
    let (latest, _) = shared.recorder.events(frame.event_count.saturating_sub(TELLING_EVENTS)..frame.event_count);
    let telling = latest
        .into_iter()
        .filter(|event| event.tick == frame.tick && matches!(event.kind, EventKind::Signal | EventKind::Contact));
    telling.flat_map(|event| [event.node, event.other]).flatten().map(|party| party.serial).collect()
}

/// Time does not move unless all of it is in order.
fn begin(game: &mut Game, mut step: Step, play: Play) -> Result<()> {
    game.check_no_step()?;
    check_speed(game, play.speed)?;
    step.until.as_mut().map(|until| game.rehearse(until)).transpose()?;
    let asked = play.frames.or(play.seconds.map(|seconds| ticks_in(seconds).max(1)));
    let for_input = game.inputs.plan(&game.index, play.input, asked)?;
    step.length = asked.unwrap_or(if step.until.is_some() { ticks_in(UNTIL_SECONDS) } else { for_input });
    game.begin_step(step, play.speed.unwrap_or(f64::INFINITY));
    Ok(())
}
