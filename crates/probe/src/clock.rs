//! When the next frame may run.

use godot::classes::Engine;
use godot::obj::Singleton;
use std::time::{Duration, Instant};

/// A game that has fallen further behind than this does not race to catch up.
const MAX_LAG: Duration = Duration::from_millis(100);

pub fn physics_rate() -> u32 {
    Engine::singleton().get_physics_ticks_per_second().max(1) as u32
}

pub struct Clock {
    /// Stage paces the frames; otherwise the engine does.
    pub own: bool,
    /// Who froze the game, while it is frozen.
    frozen_by: Option<String>,
    /// Against real time; infinite when flat out.
    speed: f64,
    /// The fixed step that the game was launched with.
    frame_step: Duration,
    frame_due: Instant,
    /// The game's own limit on ticks in one frame, while Stage holds it at 1.
    ticks_per_frame: Option<i32>,
}

impl Clock {
    pub fn new(own: bool) -> Self {
        let frame_step = Duration::from_secs(1) / physics_rate();
        Self { own, frozen_by: None, speed: 1.0, frame_step, frame_due: Instant::now(), ticks_per_frame: None }
    }

    pub fn is_frozen(&self) -> bool {
        self.frozen_by.is_some()
    }

    pub fn is_frozen_by(&self, caller: &str) -> bool {
        self.frozen_by.as_deref() == Some(caller)
    }

    pub fn speed(&self) -> f64 {
        self.speed
    }

    pub fn freeze(&mut self, caller: &str) {
        self.frozen_by = Some(caller.into());
        self.keep_ticks_single();
    }

    pub fn run(&mut self, speed: f64) {
        (self.frozen_by, self.speed, self.frame_due) = (None, speed, Instant::now());
    }

    /// On its own clock the engine would run several ticks at once to make up for a wait.
    pub fn keep_ticks_single(&mut self) {
        if !self.own && self.ticks_per_frame.is_none() {
            self.ticks_per_frame = Some(Engine::singleton().get_max_physics_steps_per_frame());
            Engine::singleton().set_max_physics_steps_per_frame(1);
        }
    }

    pub fn end_frame(&mut self, stepping: bool) {
        if let Some(limit) = self.ticks_per_frame.take_if(|_| !stepping && self.frozen_by.is_none()) {
            Engine::singleton().set_max_physics_steps_per_frame(limit);
        }
        if self.own && self.speed.is_finite() {
            let now = Instant::now();
            self.frame_due =
                if now > self.frame_due + MAX_LAG { now } else { self.frame_due } + self.frame_step.div_f64(self.speed);
        }
    }

    pub fn wait_left(&self) -> Duration {
        if self.own && self.speed.is_finite() {
            self.frame_due.saturating_duration_since(Instant::now())
        } else {
            Duration::ZERO
        }
    }
}
