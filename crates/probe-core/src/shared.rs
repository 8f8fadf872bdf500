//! What all threads of the probe share.

use crate::callers::Callers;
use crate::cursors::Cursors;
use crate::lock::Lock;
use crate::project_scan::Scan;
use crate::recorder::Recorder;
use stage_home::game_dir::{GameDir, Launch};
use stage_home::log_file::LogFile;
use stage_home::transcript::Transcript;
use stage_model::filter::Vocabulary;
use stage_model::log::Log;
use stage_model::recording::SavedFile;
use stage_model::{Failure, Result};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

pub struct Shared {
    pub dir: GameDir,
    pub launch: Option<Launch>,
    pub project: PathBuf,
    pub scan: OnceLock<Scan>,
    /// Set once start-up is over, to what broke it if anything did.
    pub settled: OnceLock<Result<(), Failure>>,
    pub log: Lock<(Log, LogFile)>,
    pub callers: Lock<Callers>,
    pub cursors: Lock<Cursors>,
    pub recorder: Recorder,
    pub transcript: Lock<Transcript>,
    /// `user://` as it was at the start.
    pub saves: Arc<[SavedFile]>,
    vocabulary: Lock<Arc<Vocabulary>>,
    tick: AtomicU64,
}

static SHARED: OnceLock<Shared> = OnceLock::new();

pub fn install(shared: Shared) -> &'static Shared {
    SHARED.get_or_init(|| shared)
}

pub fn get() -> Option<&'static Shared> {
    SHARED.get()
}

impl Shared {
    pub fn new(dir: GameDir, launch: Option<Launch>, project: PathBuf, user_folder: &Path) -> Self {
        let recorder = Recorder::new();
        let saves = recorder.is_on().then(|| stage_home::saves::read(user_folder)).flatten();
        let mut transcript = Transcript::of(launch.as_ref(), &project);
        transcript.start.has_all_saves = saves.is_some();
        Self {
            log: Lock::new((Log::default(), LogFile::create(dir.log()))),
            recorder,
            transcript: Lock::new(transcript),
            saves: saves.unwrap_or_default().into(),
            dir,
            launch,
            project,
            scan: OnceLock::new(),
            settled: OnceLock::new(),
            callers: Lock::default(),
            cursors: Lock::default(),
            vocabulary: Lock::default(),
            tick: AtomicU64::new(0),
        }
    }

    pub fn tick(&self) -> u64 {
        self.tick.load(Ordering::Relaxed)
    }

    pub fn set_tick(&self, tick: u64) {
        self.tick.store(tick, Ordering::Relaxed);
    }

    pub fn vocabulary(&self) -> Arc<Vocabulary> {
        self.vocabulary.lock().clone()
    }

    pub fn learn(&self, add: impl FnOnce(&mut Vocabulary)) {
        add(Arc::make_mut(&mut self.vocabulary.lock()));
    }
}
