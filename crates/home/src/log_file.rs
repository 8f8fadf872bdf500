//! The log on disk, one entry a line, so that it outlives a crash. A later line for a message replaces an earlier one.

use crate::replace::write_atomically;
use stage_model::log::{Entry, Log};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

/// After this many lines the file is written anew from the log, which is bounded.
const LINES_BEFORE_REWRITE: usize = 20_000;
/// So it is when the disk is this many lines behind.
const MOST_WAITING: usize = 8000;
/// A disk that hangs must not keep a game from ending.
const PATIENCE: Duration = Duration::from_secs(1);

/// Hands entries to a thread of its own, so that the game never waits for the disk.
pub struct LogFile {
    queue: Arc<Queue>,
    lines: usize,
    waits_for_disk: bool,
}

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    filled: Condvar,
    written: Condvar,
}

#[derive(Default)]
struct State {
    waiting: Batch,
    /// Something is waiting, or being written.
    is_busy: bool,
}

#[derive(Default)]
struct Batch {
    entries: Vec<Entry>,
    replaces_file: bool,
}

impl LogFile {
    /// Its thread lasts as long as the process.
    pub fn create(path: PathBuf) -> Self {
        let (queue, file) = (Arc::<Queue>::default(), File::create(&path).ok());
        let writer = queue.clone();
        thread::spawn(move || writer.keep_writing(&path, file));
        Self { queue, lines: 0, waits_for_disk: false }
    }

    pub fn append(&mut self, entry: &Entry, log: &Log) {
        let mut state = self.queue.lock();
        self.lines += 1;
        if self.lines < LINES_BEFORE_REWRITE && state.waiting.entries.len() < MOST_WAITING {
            state.waiting.entries.push(entry.clone());
        } else {
            state.waiting = Batch { entries: log.entries().cloned().collect(), replaces_file: true };
            self.lines = 0;
        }
        let was_idle = !std::mem::replace(&mut state.is_busy, true);
        drop(state);
        if was_idle {
            self.queue.filled.notify_one();
        }
        if self.waits_for_disk {
            self.flush_from_now_on();
        }
    }

    /// Waits until all is written, and says whether it is.
    pub fn flush(&self) -> bool {
        let waited = self.queue.written.wait_timeout_while(self.queue.lock(), PATIENCE, |state| state.is_busy);
        waited.is_ok_and(|(_, wait)| !wait.timed_out())
    }

    /// For a process that is about to end: each later entry is waited for too.
    pub fn flush_from_now_on(&mut self) {
        self.waits_for_disk = self.flush();
    }
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A full disk loses the copy, and must not trouble the game.
    fn keep_writing(&self, path: &Path, mut file: Option<File>) {
        loop {
            let Batch { mut entries, replaces_file } = self.next_batch();
            entries.sort_by_key(|entry| entry.last_seen);
            let lines: Vec<u8> = entries.iter().map(line).collect::<Vec<_>>().concat();
            if replaces_file {
                // Windows does not replace a file that is open.
                drop(file.take());
                write_atomically(path, &lines).ok();
                file = File::options().append(true).open(path).ok();
            } else if let Some(file) = &mut file {
                file.write_all(&lines).ok();
            }
        }
    }

    fn next_batch(&self) -> Batch {
        let mut state = self.lock();
        while state.waiting.entries.is_empty() {
            state.is_busy = false;
            self.written.notify_all();
            state = self.filled.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        std::mem::take(&mut state.waiting)
    }
}

fn line(entry: &Entry) -> Vec<u8> {
    let mut line = serde_json::to_vec(entry).unwrap_or_default();
    line.push(b'\n');
    line
}

/// A line that a crash cut short is passed over.
pub fn read(path: &Path) -> Log {
    let mut log = Log::default();
    for line in fs::read(path).unwrap_or_default().split(|byte| *byte == b'\n') {
        if let Ok(entry) = serde_json::from_slice(line) {
            log.restore(entry);
        }
    }
    log
}
