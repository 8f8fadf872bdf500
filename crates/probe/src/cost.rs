//! How long the game works on a frame, and what Stage adds to that.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

const KEPT_FRAMES: usize = 120;

pub struct Cost {
    /// The main thread's time in the last call.
    pub last_call: Duration,
    /// The game's own work on the last frame; on the engine's clock, its waiting too.
    pub game_frame: Duration,
    probe_frames: VecDeque<Duration>,
    since: Instant,
}

impl Default for Cost {
    fn default() -> Self {
        Self {
            last_call: Duration::ZERO,
            game_frame: Duration::ZERO,
            probe_frames: VecDeque::new(),
            since: Instant::now(),
        }
    }
}

impl Cost {
    pub fn game_paused(&mut self) {
        let now = Instant::now();
        (self.game_frame, self.since) = (now - self.since, now);
    }

    pub fn probe_done(&mut self) {
        if self.probe_frames.len() == KEPT_FRAMES {
            self.probe_frames.pop_front();
        }
        self.probe_frames.push_back(self.since.elapsed());
    }

    pub fn game_resumed(&mut self) {
        self.since = Instant::now();
    }

    /// The median of the last frames.
    pub fn per_frame(&self) -> Duration {
        let mut frames = Vec::from(self.probe_frames.clone());
        frames.sort();
        frames.get(frames.len() / 2).copied().unwrap_or_default()
    }
}
