//! The flight recorder. The main thread hands over what changed; encoding and disk are another thread's work.

use crate::lock::Lock;
use glam::Vec3;
use stage_model::event::Event;
use stage_model::recording::{self, Recording, Update};
use std::collections::VecDeque;
use std::env;

const DEFAULT_MEGABYTES: usize = 64;
/// A game that gets this many changes ahead of the encoder helps with the work.
const MAX_BACKLOG: usize = 200_000;
const KEPT_EVENTS: usize = 8192;

pub struct Recorder {
    cap_bytes: usize,
    /// Updates not yet encoded, and how much they hold.
    backlog: Lock<(Vec<Update>, usize)>,
    encoder: Lock<recording::Recorder>,
    /// The latest events, for deltas, and how many there have been.
    events: Lock<(VecDeque<Event>, u64)>,
}

impl Recorder {
    pub(crate) fn new() -> Self {
        let megabytes =
            env::var("STAGE_RECORDING_MB").ok().and_then(|text| text.parse().ok()).unwrap_or(DEFAULT_MEGABYTES);
        let cap_bytes = megabytes.min(2048) << 20;
        Self {
            cap_bytes,
            backlog: Lock::default(),
            encoder: Lock::new(recording::Recorder::new(cap_bytes)),
            events: Lock::default(),
        }
    }

    pub fn is_on(&self) -> bool {
        self.cap_bytes > 0
    }

    /// Gives how many events there have been.
    pub fn keep_events(&self, events: &[Event]) -> u64 {
        let (kept, total) = &mut *self.events.lock();
        kept.extend(events.iter().cloned());
        kept.drain(..kept.len().saturating_sub(KEPT_EVENTS));
        *total += events.len() as u64;
        *total
    }

    pub fn hand_over(&self, update: Update) {
        let mut backlog = self.backlog.lock();
        backlog.1 += update.changes.len() + update.states.len() + update.events.len() + 1;
        backlog.0.push(update);
        if backlog.1 > MAX_BACKLOG {
            drop(backlog);
            drop(self.catch_up());
        }
    }

    pub(crate) fn catch_up(&self) -> std::sync::MutexGuard<'_, recording::Recorder> {
        let mut encoder = self.encoder.lock();
        let (updates, _) = std::mem::take(&mut *self.backlog.lock());
        updates.into_iter().for_each(|update| encoder.record(update));
        encoder
    }

    /// Needs nothing of the main thread, so it answers for a stalled game too.
    pub fn recording(&self) -> Recording {
        self.catch_up().recording()
    }

    /// Where the nodes with these serials have been in the last seconds up to this time; oldest first.
    pub fn trails(&self, serials: &[u64], until_ms: f64) -> Vec<Vec<Vec3>> {
        self.catch_up().trails.of(serials, until_ms)
    }

    /// Those of these events that are still kept, and how many are not.
    pub fn events(&self, numbers: std::ops::Range<u64>) -> (Vec<Event>, usize) {
        let (kept, total) = &*self.events.lock();
        let first = total - kept.len() as u64;
        let events: Vec<Event> = kept
            .iter()
            .zip(first..)
            .filter(|(_, number)| numbers.contains(number))
            .map(|(event, _)| event.clone())
            .collect();
        let lost = numbers.end.saturating_sub(numbers.start) as usize - events.len();
        (events, lost)
    }
}
