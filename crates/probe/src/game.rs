//! The main thread's side of the probe, and what it does on each tick and frame.

use crate::clock::Clock;
use crate::index::Index;
use crate::mailbox::Inbox;
use crate::shared::Shared;
use godot::classes::{Engine, Window};
use godot::prelude::*;
use stage_model::log::LogMark;
use stage_model::{Result, fail};
use std::cell::RefCell;
use std::time::{Duration, Instant};

/// By then containers are laid out, and overlaps and navigation exist.
const TICKS_TO_SETTLE: u64 = 2;
/// Calls that are still waiting after this much of a late frame wait for the next.
const CALLS_PER_FRAME: Duration = Duration::from_millis(4);

pub struct Game {
    pub shared: &'static Shared,
    pub tree: Gd<SceneTree>,
    pub index: Index,
    pub clock: Clock,
    inbox: Inbox,
    /// The fixed step that Stage launched it with.
    frame_step: Duration,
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

pub fn root_of(tree: &Gd<SceneTree>) -> Gd<Window> {
    tree.get_root().expect("a tree has a root")
}

pub fn physics_rate() -> u32 {
    Engine::singleton().get_physics_ticks_per_second().max(1) as u32
}

impl Game {
    pub fn new(shared: &'static Shared, mut tree: Gd<SceneTree>, inbox: Inbox) -> Self {
        tree.connect("physics_frame", &Callable::from_fn("stage", |_| with(Game::begin_tick)));
        let clock = Clock::new(shared.launch.as_ref().is_some_and(|launch| launch.own_clock));
        Self {
            shared,
            index: Index::new(shared, tree.clone()),
            tree,
            clock,
            inbox,
            frame_step: Duration::from_secs(1) / physics_rate(),
        }
    }

    fn begin_tick(&mut self) {
        let frame = &mut self.index.frame;
        frame.tick += 1;
        frame.time_ms += 1000.0 / f64::from(physics_rate());
        self.shared.set_tick(frame.tick);
        crate::physics::keep_spaces(&mut self.index);
    }

    pub fn end_frame(&mut self) {
        self.index.epoch += 1;
        self.index.sync();
        self.index.verify_next(4);
        self.index.journal = Default::default();
        if self.shared.settled.get().is_none() {
            if self.index.frame.tick < TICKS_TO_SETTLE {
                return;
            }
            self.shared.settled.set(self.start_up_outcome()).ok();
        }
        self.clock.advance(self.frame_step);
        self.answer_calls();
    }

    fn answer_calls(&mut self) {
        let mut first_call = None;
        while let Some(job) = self.inbox.next(self.clock.wait_left()) {
            let started = *first_call.get_or_insert_with(Instant::now);
            job.run(self);
            self.index.sync();
            if self.clock.wait_left().is_zero() && started.elapsed() > CALLS_PER_FRAME {
                break;
            }
        }
    }

    fn start_up_outcome(&self) -> Result<()> {
        let log = &self.shared.log.lock().0;
        let errors = log.errors_since(LogMark::default());
        let broken = errors.iter().find(|entry| entry.message.breaks_start_up());
        match broken.or(errors.first().filter(|_| self.index.frame.nodes.len() <= 1)) {
            Some(entry) => fail!("{}", entry.message.sentence()),
            None => Ok(()),
        }
    }

    pub fn caller_left(&mut self, caller: &str) {
        self.shared.callers.lock().get(caller).baseline = None;
    }
}
