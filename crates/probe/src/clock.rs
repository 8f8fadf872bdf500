//! When the next frame may run.

use std::time::{Duration, Instant};

/// A game that has fallen further behind than this does not race to catch up.
const MAX_LAG: Duration = Duration::from_millis(100);

pub struct Clock {
    /// Stage paces the frames; otherwise the engine does.
    pub own: bool,
    next_frame: Instant,
}

impl Clock {
    pub fn new(own: bool) -> Self {
        Self { own, next_frame: Instant::now() }
    }

    pub fn advance(&mut self, step: Duration) {
        let now = Instant::now();
        self.next_frame = if now > self.next_frame + MAX_LAG { now } else { self.next_frame } + step;
    }

    pub fn wait_left(&self) -> Duration {
        if self.own { self.next_frame.saturating_duration_since(Instant::now()) } else { Duration::ZERO }
    }
}
