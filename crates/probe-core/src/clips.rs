//! The recording on disk: the journal for a crash, and the clips that are asked for.

use crate::shared::Shared;
use stage_home::Home;
use stage_home::clips::{Clips, Journal, Shelf, Stored};
use stage_model::recording::{Clip, Recording};
use stage_model::{Doing, Result, history};
use std::thread;
use std::time::{Duration, Instant};

const ENCODE_INTERVAL: Duration = Duration::from_millis(40);
const JOURNAL_INTERVAL: Duration = Duration::from_millis(400);

/// Starts the thread that encodes and journals.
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
