//! A step in progress: it counts ticks, checks its condition, and ends frozen.

use crate::runtime::Game;
use crate::runtime::closing::is_quitting;
use stage_home::transcript::Act;
use stage_model::condition::{Condition, Verdict};
use stage_model::frame::Frame;
use stage_model::perspective::Scope;
use stage_model::show::Fields;
use stage_model::{Failure, Result, fail, fields};
use stage_probe_core::panics;
use stage_wire::message::QUIT_FIELD;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::SyncSender;
use std::time::Instant;

pub struct Step {
    pub caller: String,
    pub first_tick: u64,
    pub length: u64,
    pub until: Option<Condition>,
    pub carry_input: bool,
    pub deadline: Option<Instant>,
    pub progress: Arc<Progress>,
    /// Set by whatever ends the step from outside.
    pub interruption: Option<String>,
    pub outcome: SyncSender<Result<(Fields, Frame)>>,
}

#[derive(Default)]
pub struct Progress {
    pub stepped: AtomicU64,
    pub length: AtomicU64,
    pub cancelled: AtomicBool,
}

pub enum Ending {
    Complete,
    UntilMet,
    Quit,
    Early(String),
}

impl From<&str> for Ending {
    fn from(reason: &str) -> Self {
        Ending::Early(reason.into())
    }
}

impl Game {
    pub fn check_no_step(&self) -> Result<()> {
        if self.step.is_some() {
            fail!("Another call is stepping this game. Wait for it, or end it with mode \"freeze\".");
        }
        Ok(())
    }

    /// Finds the faults of a step's condition.
    pub fn rehearse(&mut self, until: &mut Condition) -> Result<()> {
        until.check_groups(&self.shared.vocabulary())?;
        until.rehearse(self)
    }

    pub fn begin_step(&mut self, mut step: Step, speed: f64) {
        // Signals from before the step do not count for it.
        self.listeners.forget_emitted();
        step.first_tick = self.index.frame().tick;
        step.progress.length.store(step.length, Ordering::Relaxed);
        self.step = Some(step);
        self.clock.keep_ticks_single();
        self.clock.run(speed);
    }

    /// After each tick.
    pub fn advance_step(&mut self) -> Option<Ending> {
        let mut step = self.step.take()?;
        let stepped = self.index.frame().tick - step.first_tick;
        step.progress.stepped.store(stepped, Ordering::Relaxed);
        let verdict = step.until.as_mut().map(|until| {
            panics::contained(|| {
                panics::test_point("until", self.index.frame().tick);
                until.evaluate(self)
            })
        });
        let freed = || Some(step.until.as_ref()?.needed().find(|binding| binding.is_absent())?.reference.clone());
        let ending = match (verdict, freed()) {
            (Some(Ok(Verdict::Holds)), _) => Some(Ending::UntilMet),
            _ if is_quitting() => Some(Ending::Quit),
            (Some(Err(failure)), _) => Some(Ending::Early(failure.message)),
            (_, Some(node)) => Some(Ending::Early(format!("{node}, which the condition reads, was freed"))),
            _ if step.interruption.is_some() => step.interruption.take().map(Ending::Early),
            _ if stepped >= step.length => Some(Ending::Complete),
            _ if step.progress.cancelled.load(Ordering::Relaxed) => Some("cancelled".into()),
            _ if step.deadline.is_some_and(|deadline| Instant::now() > deadline) => {
                Some("one call's time is up; call again to go on".into())
            }
            _ => None,
        };
        self.step = Some(step);
        ending
    }

    fn stop_step(&mut self, keep_input: bool) -> Option<Step> {
        let step = self.step.take()?;
        if !(keep_input && step.carry_input) {
            self.inputs.let_go(self.index.frame().tick);
        }
        self.clock.freeze(&step.caller);
        Some(step)
    }

    pub fn end_step(&mut self, ending: Ending) {
        let Some(step) = self.stop_step(matches!(ending, Ending::Complete)) else { return };
        let mut head = fields! { "stepped": self.index.frame().tick - step.first_tick };
        if let Some(until) = &step.until {
            if matches!(ending, Ending::UntilMet) && !step.carry_input {
                self.shared.transcript.lock().add(self.index.frame().tick, Act::Met(until.source.clone()));
            }
            head.insert("until_met".into(), matches!(ending, Ending::UntilMet).into());
            if matches!(ending, Ending::Complete) {
                head.insert("read".into(), stage_model::show::shorten(&until.last_read(), 200).into());
            }
        }
        let approach = self.inputs.approach.take().filter(|_| matches!(ending, Ending::Complete));
        head.extend(approach.map(|approach| ("toward".into(), approach.shown().into())));
        if let Ending::Early(reason) = ending {
            head.insert("ended".into(), reason.into());
        }
        head.extend(is_quitting().then(|| (QUIT_FIELD.into(), true.into())));
        head.extend(self.inputs.take_clicks());
        let frame = self.capture(&Scope::default());
        self.commit(None);
        step.outcome.send(frame.map(|frame| (head, frame))).ok();
    }

    /// When input that was due could not be given.
    pub fn abandon_step(&mut self, failure: Failure) {
        if let Some(step) = self.stop_step(false) {
            let stepped = self.index.frame().tick - step.first_tick;
            step.outcome
                .send(Err(Failure::new(format!(
                    "{failure} The step ended after {stepped} ticks, and the game is frozen."
                ))))
                .ok();
        }
    }
}
