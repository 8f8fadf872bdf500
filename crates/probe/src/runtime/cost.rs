//! How long the game works on a frame, and what Stage adds to that.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

const KEPT_FRAMES: usize = 120;

pub struct Cost {
    /// The main thread's time in the last call.
    pub last_call: Duration,
    /// The game's own work on the last frame; on the engine's clock, its waiting too.
    pub game_frame: Duration,
    /// The game's work and the probe's, in the last frames.
    frames: VecDeque<[Duration; 2]>,
    since: Instant,
}

impl Default for Cost {
    fn default() -> Self {
        Self { last_call: Duration::ZERO, game_frame: Duration::ZERO, frames: VecDeque::new(), since: Instant::now() }
    }
}

impl Cost {
    pub fn game_paused(&mut self) {
        let now = Instant::now();
        (self.game_frame, self.since) = (now - self.since, now);
    }

    pub fn probe_done(&mut self) {
        if self.frames.len() == KEPT_FRAMES {
            self.frames.pop_front();
        }
        self.frames.push_back([self.game_frame, self.since.elapsed()]);
    }

    pub fn game_resumed(&mut self) {
        self.since = Instant::now();
    }

    /// The game's work on a frame and the probe's, as medians of the last frames.
    pub fn per_frame(&self) -> [Duration; 2] {
        [0, 1].map(|whose| {
            let mut times: Vec<Duration> = self.frames.iter().map(|frame| frame[whose]).collect();
            times.sort();
            times.get(times.len() / 2).copied().unwrap_or_default()
        })
    }
}
