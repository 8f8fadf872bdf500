//! The log on disk, one entry a line, so that it outlives a crash. A later line for a message replaces an earlier one.

use crate::home::write_atomically;
use stage_model::log::{Entry, Log};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

/// After this many lines the file is written anew from the log, which is bounded.
const LINES_BEFORE_REWRITE: usize = 20_000;

pub struct LogFile {
    path: PathBuf,
    file: Option<File>,
    lines: usize,
}

impl LogFile {
    pub fn create(path: PathBuf) -> Self {
        Self { file: File::create(&path).ok(), path, lines: 0 }
    }

    /// A full disk loses the copy, and must not trouble the game.
    pub fn append(&mut self, entry: &Entry, log: &Log) {
        self.lines += 1;
        if self.lines < LINES_BEFORE_REWRITE {
            self.file.as_mut().map(|file| file.write_all(&line(entry)));
            return;
        }
        let mut entries: Vec<&Entry> = log.entries().collect();
        entries.sort_by_key(|entry| entry.last_seen);
        self.file = None;
        write_atomically(&self.path, &entries.into_iter().flat_map(line).collect::<Vec<u8>>()).ok();
        self.file = File::options().append(true).open(&self.path).ok();
        self.lines = 0;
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
