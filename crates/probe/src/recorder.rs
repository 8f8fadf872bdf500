//! The flight recorder. The main thread hands over what changed; encoding and disk are another thread's work.

use crate::game::Game;
use crate::shared::{Lock, Shared};
use glam::Vec3;
use godot::classes::Performance;
use godot::classes::performance::Monitor;
use godot::obj::Singleton;
use stage_home::Home;
use stage_home::clips::{Clips, Journal, Shelf, Stored};
use stage_model::event::{Event, EventKind};
use stage_model::history;
use stage_model::recording::{self, Clip, Recording, Update};
use stage_model::{Doing, Result};
use std::collections::VecDeque;
use std::time::{Duration, Instant};
use std::{env, thread};

const DEFAULT_MEGABYTES: usize = 64;
const ENCODE_INTERVAL: Duration = Duration::from_millis(40);
const JOURNAL_INTERVAL: Duration = Duration::from_millis(400);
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
    pub fn new() -> Self {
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

    fn catch_up(&self) -> std::sync::MutexGuard<'_, recording::Recorder> {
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

pub fn start(shared: &'static Shared) -> Result<()> {
    if !shared.recorder.is_on() {
        return Ok(());
    }
    let mut journal = Journal::create(&shared.dir)?;
    thread::spawn(move || {
        let (mut journalled_at, mut about) = (None::<Instant>, Clip::default());
        journal.write_saves(&shared.saves).ok();
        loop {
            thread::sleep(ENCODE_INTERVAL);
            drop(shared.recorder.catch_up());
            if journalled_at.is_some_and(|at| at.elapsed() < JOURNAL_INTERVAL) {
                continue;
            }
            let (recording, now) =
                (shared.recorder.recording(), Clip { saves: Default::default(), ..shared.clip(Recording::default()) });
            // A full disk loses the crash clip, and must not trouble the game.
            if !recording.chunks.is_empty()
                && journal.write(&recording).is_ok()
                && now != about
                && journal.write_about(&now).is_ok()
            {
                about = now;
            }
            journalled_at = (!recording.chunks.is_empty()).then(Instant::now);
        }
    });
    Ok(())
}

impl Shared {
    pub fn clip(&self, recording: Recording) -> Clip {
        let transcript = self.transcript.lock().clone();
        Clip {
            transcript: serde_json::to_string(&transcript).unwrap_or_default(),
            saves: self.saves.clone(),
            vocabulary: (*self.vocabulary()).clone(),
            recording,
        }
    }

    /// The clip, and the frames that it holds.
    pub fn save_clip(&self, name: Option<&str>) -> Result<(Stored, history::Ticks)> {
        let recording = self.recorder.recording();
        let ticks = recording.clamp(None, None)?;
        let chosen = format!("{}-{}", self.dir.id(), ticks.end());
        let home = Home::of(&self.dir);
        Ok((Clips(&home).save(&self.clip(recording), Shelf::Saved, name.unwrap_or(&chosen), name.is_some())?, ticks))
    }

    pub fn write_clip(&self, file: &std::path::Path) -> Result<()> {
        let recording = self.recorder.recording();
        recording.clamp(None, None)?;
        std::fs::write(file, self.clip(recording).encode()).doing("write the clip")
    }
}

impl Game {
    /// Reads the tick's states. With recording on, gives the lag of those that were not read.
    pub fn sample_tick(&mut self) -> Option<u32> {
        self.shared.recorder.is_on().then(|| {
            self.listeners.note_slide_contacts(&mut self.index);
            self.index.sample_tick()
        })
    }

    /// Hands over all that changed since the last time. `lag` is given at the end of a tick.
    pub fn commit(&mut self, lag: Option<u32>) {
        let (recorder, tick) = (&self.shared.recorder, self.index.frame.tick);
        let errors: Vec<String> = {
            let log = &self.shared.log.lock().0;
            let mark = std::mem::replace(&mut self.errors_noted, log.mark());
            log.errors_since(mark).iter().take(4).map(|entry| entry.message.sentence()).collect()
        };
        errors.into_iter().for_each(|error| self.index.note(Event::new(tick, EventKind::Error, error)));
        let journal = self.index.take_journal();
        if !journal.events.is_empty() {
            let (kept, total) = &mut *recorder.events.lock();
            kept.extend(journal.events.iter().cloned());
            kept.drain(..kept.len().saturating_sub(KEPT_EVENTS));
            *total += journal.events.len() as u64;
            self.index.frame.event_count = *total;
        }
        let size = journal.changes.len() + journal.states.len() + journal.events.len();
        if !recorder.is_on() || (size == 0 && lag.is_none()) {
            return;
        }
        let figures = lag.map(|_| {
            let monitor = |monitor| Performance::singleton().get_monitor(monitor);
            let [objects, orphans, draws] =
                [Monitor::OBJECT_COUNT, Monitor::OBJECT_ORPHAN_NODE_COUNT, Monitor::RENDER_TOTAL_DRAW_CALLS_IN_FRAME]
                    .map(monitor);
            [self.cost.game_frame.as_micros() as f64, monitor(Monitor::MEMORY_STATIC) / 1024.0, objects, orphans, draws]
                .map(|figure| figure as u32)
        });
        let (changes, states, events) = (journal.changes, journal.states, journal.events);
        let update =
            Update { tick, time_ms: self.index.frame.time_ms, changes, states, events, figures, lag: lag.unwrap_or(0) };
        let mut backlog = recorder.backlog.lock();
        backlog.0.push(update);
        backlog.1 += size + 1;
        if backlog.1 > MAX_BACKLOG {
            drop(backlog);
            drop(recorder.catch_up());
        }
    }
}
