//! The main thread's side of the probe, and what it does on each tick and frame.

pub mod closing;
mod commit;
mod cost;
mod facts;
pub mod mailbox;
pub mod step;
pub mod watches;

use crate::clock::{Clock, physics_rate};
use crate::display::Display;
use crate::engine::unsupported::signals::overhear;
use crate::engine::window::root_of;
use crate::events::Listeners;
use crate::index::Index;
use crate::input::Inputs;
use closing::Closing;
use cost::Cost;
use godot::prelude::*;
use mailbox::{Inbox, Job};
use stage_model::frame::Frame;
use stage_model::log::LogMark;
use stage_model::perspective::Scope;
use stage_model::{Result, fail};
use stage_probe_core::shared::Shared;
use stage_wire::message::PROGRESS_INTERVAL;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};
use step::Step;
use watches::Watches;

/// By then containers are laid out, and overlaps and navigation exist.
const TICKS_TO_SETTLE: u64 = 2;
/// Calls that are still waiting after this much of a late frame wait for the next.
const CALLS_PER_FRAME: Duration = Duration::from_millis(4);
const KEPT_NODE_COUNTS: usize = 600;

/// Handlers work with the public parts. The rest is the tick loop's own.
pub struct Game {
    pub shared: &'static Shared,
    pub tree: Gd<SceneTree>,
    pub index: Index,
    pub clock: Clock,
    pub display: Display,
    pub inputs: Inputs,
    listeners: Listeners,
    watches: Watches,
    step: Option<Step>,
    closing: Option<Closing>,
    cost: Cost,
    node_counts: VecDeque<(u64, usize)>,
    /// The errors that have become events.
    errors_noted: LogMark,
    inbox: Inbox,
    /// A tick has begun, and has not been looked at.
    tick_is_open: bool,
}

thread_local! {
    static GAME: RefCell<Option<Game>> = const { RefCell::new(None) };
}

pub fn install(game: Game) {
    GAME.set(Some(game));
}

pub fn uninstall() {
    GAME.with(|game| game.try_borrow_mut().map(|mut game| game.take()).ok());
}

pub fn with(act: impl FnOnce(&mut Game)) {
    GAME.with(|game| game.try_borrow_mut().map(|mut game| game.as_mut().map(act)).ok());
}

impl Game {
    pub fn new(shared: &'static Shared, tree: Gd<SceneTree>, inbox: Inbox) -> Self {
        overhear(&tree, "physics_frame", |_| with(Game::begin_tick));
        if shared.recorder.is_on() {
            overhear(&tree, "node_added", crate::events::listen_on_entry);
        }
        let clock = Clock::new(shared.launch.as_ref().is_some_and(|launch| launch.own_clock));
        Self {
            shared,
            index: Index::new(shared, tree.clone()),
            display: Display::new(root_of(&tree), clock.own),
            inputs: Inputs::new(shared, root_of(&tree)),
            listeners: Listeners::default(),
            watches: Watches::default(),
            step: None,
            closing: None,
            cost: Cost::default(),
            node_counts: VecDeque::new(),
            errors_noted: LogMark::default(),
            tree,
            clock,
            inbox,
            tick_is_open: false,
        }
    }

    fn begin_tick(&mut self) {
        // Where a frame has several ticks, this is the only place between two of them.
        if self.tick_is_open {
            self.index.outdate();
            self.sync();
            self.close_tick();
            if self.clock.is_frozen() {
                self.answer_calls();
            }
        }
        self.tick_is_open = true;
        self.index.begin_tick(1000.0 / f64::from(physics_rate()));
        crate::physics::keep_spaces(&mut self.index);
    }

    pub fn end_frame(&mut self) {
        self.cost.game_paused();
        self.display.acted_since_frame = false;
        self.index.outdate();
        self.clock.end_frame(self.step.is_some());
        // Or a step would run on unwatched, and no call be answered again.
        if catch_unwind(AssertUnwindSafe(|| self.look_at_frame())).is_err() {
            self.abandon_step(stage_probe_core::panics::own_failure());
        }
        self.cost.probe_done();
        if self.shared.settled.get().is_none() && self.index.frame().tick >= TICKS_TO_SETTLE && !closing::is_quitting()
        {
            if self.shared.launch.as_ref().is_some_and(|launch| launch.frozen) {
                self.clock.freeze("");
            }
            self.shared.settled.set(self.start_up_outcome()).ok();
        }
        if self.shared.settled.get().is_some() {
            self.answer_calls();
        }
        self.go_on_closing();
        if self.shared.settled.get().is_some() && self.closing.is_none() {
            self.display.share_mouse(self.step.is_some());
        }
        if self.step.is_some() {
            self.display.drop_real_input();
        }
        if let Err(failure) = self.inputs.deliver(&mut self.index) {
            self.abandon_step(failure);
            self.answer_calls();
        }
        self.display.plan_next_frame(self.clock.speed());
        self.cost.game_resumed();
    }

    fn look_at_frame(&mut self) {
        self.sync();
        if self.display.stand_in(&mut self.index) {
            self.index.outdate();
            self.sync();
        }
        if self.tick_is_open {
            self.close_tick();
        }
    }

    /// Works in all that signals have queued.
    pub fn sync(&mut self) {
        self.inputs.note_real_input(&mut self.index);
        let heard = self.listeners.take_heard(&self.index);
        self.index.sync();
        self.listeners.note(heard, &mut self.index);
        for id in self.index.take_arrivals() {
            if self.index.frame().nodes.get(id).is_some() {
                self.display.notice(&self.index, id);
                if self.shared.recorder.is_on() {
                    self.listeners.listen_to_usual(&self.index, id);
                }
            }
        }
    }

    fn close_tick(&mut self) {
        self.tick_is_open = false;
        let tick = self.index.frame().tick;
        if tick.is_multiple_of(physics_rate().into()) {
            self.node_counts.drain(..(self.node_counts.len() + 1).saturating_sub(KEPT_NODE_COUNTS));
            self.node_counts.push_back((tick, self.index.frame().nodes.len()));
        }
        let lag = self.sample_tick();
        self.inputs.confirm_clicks();
        self.check_watches();
        let step_is_over = self.advance_step();
        self.listeners.forget_emitted();
        self.commit(lag);
        if let Some(ending) = step_is_over {
            self.end_step(ending);
        }
    }

    /// Returns when the next frame is due, which for a frozen game is when it thaws.
    fn answer_calls(&mut self) {
        let mut first_call = None;
        loop {
            let frozen = self.clock.is_frozen();
            if frozen {
                self.inputs.let_go_of_real_input(self.index.frame().tick);
                if self.display.idle() {
                    self.resume(1.0);
                    continue;
                }
            }
            let wait =
                if frozen { self.display.idle_interval() } else { self.clock.wait_left().min(PROGRESS_INTERVAL) };
            let job = self.inbox.next(wait);
            let had_job = job.is_some();
            if let Some(job) = job {
                first_call.get_or_insert_with(Instant::now);
                self.run(job);
            }
            let enough = !had_job || frozen || first_call.is_some_and(|first| first.elapsed() > CALLS_PER_FRAME);
            if enough && !self.clock.is_frozen() && self.clock.wait_left().is_zero() {
                return self.display.thaw();
            }
        }
    }

    fn run(&mut self, job: Job) {
        let started = Instant::now();
        self.index.verify_groups();
        job.run(self);
        self.sync();
        self.commit(None);
        self.cost.last_call = started.elapsed();
    }

    /// The present frame, with all that the scope asks about.
    pub fn capture(&mut self, scope: &Scope) -> Result<Frame> {
        scope.check()?;
        scope.filter.check(&self.shared.vocabulary())?;
        let untracked = scope.untracked(self.index.frame())?;
        Ok(self.index.capture(&untracked))
    }

    pub fn cost(&self) -> &Cost {
        &self.cost
    }

    /// The tick and the size of the tree, once a game second.
    pub fn node_counts(&self) -> &VecDeque<(u64, usize)> {
        &self.node_counts
    }

    pub fn resume(&mut self, speed: f64) {
        self.end_step("another call resumed the game".into());
        self.clock.run(speed);
    }

    /// For a reply that has overlaps, which Godot works out only in a tick.
    pub fn overlaps_note(&self) -> Option<(String, serde_json::Value)> {
        let note = "Overlaps are those of the last tick. What your action made of them is unknown until the next.";
        self.display.acted_since_frame.then(|| ("note".into(), note.into()))
    }

    fn start_up_outcome(&self) -> Result<()> {
        let log = &self.shared.log.lock().0;
        let errors = log.errors_since(LogMark::default());
        let broken = errors.iter().find(|entry| entry.message.breaks_start_up());
        match broken.or(errors.first().filter(|_| self.index.frame().nodes.len() <= 1)) {
            Some(entry) => fail!("{}", entry.message.sentence()),
            None if self.index.frame().nodes.len() <= 1 => fail!("Godot loaded no scene."),
            None => Ok(()),
        }
    }

    /// Nobody else would know why the game stood still.
    pub fn caller_left(&mut self, caller: &str) {
        self.shared.callers.lock().get(caller).baseline = None;
        self.watches.disarm(caller);
        if self.step.as_ref().is_some_and(|step| step.caller == caller) || self.clock.is_frozen_by(caller) {
            self.resume(1.0);
        }
    }
}

/// Seconds as ticks, at the game's present rate.
pub fn ticks_in(seconds: f64) -> u64 {
    (seconds * f64::from(physics_rate())).round() as u64
}
