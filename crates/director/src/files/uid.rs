//! Godot's `uid://` names for files.

use std::cell::OnceCell;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::{Files, extension};

const DIGITS: &[u8] = b"abcdefghijklmnopqrstuvwxy012345678";

fn spell(mut id: u64) -> String {
    let mut digits = Vec::new();
    while id > 0 || digits.is_empty() {
        digits.push(char::from(DIGITS[(id % DIGITS.len() as u64) as usize]));
        id /= DIGITS.len() as u64;
    }
    "uid://".chars().chain(digits.into_iter().rev()).collect()
}

pub fn random() -> String {
    spell(fastrand::u64(1..1 << 63))
}

/// The paths by uid that Godot's last import recorded.
/// Its cache is a count, then for each file eight bytes of id, four of length, and the path.
pub fn imported_uids(data_dir: &Path) -> FxHashMap<String, String> {
    let bytes = fs::read(data_dir.join("uid_cache.bin")).unwrap_or_default();
    let mut rest = bytes.get(4..).unwrap_or_default();
    let entries = std::iter::from_fn(|| {
        let (id, after_id) = rest.split_first_chunk()?;
        let (length, after_length) = after_id.split_first_chunk()?;
        let (path, after_path) = after_length.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        rest = after_path;
        Some((spell(u64::from_le_bytes(*id)), String::from_utf8_lossy(path).into_owned()))
    });
    entries.collect()
}

fn uid_in(file: &Path, lines: usize) -> Option<String> {
    let start = BufReader::new(fs::File::open(file).ok()?.take(4096)).lines().map_while(Result::ok);
    start.take(lines).find_map(|line| Some(line[line.find("uid://")?..].split('"').next()?.trim().into()))
}

/// The uid in the header of a text scene or resource.
pub fn own_uid(file: &Path) -> Option<String> {
    uid_in(file, 1)
}

/// Paths by uid. Each source is read at most once in a call.
#[derive(Default)]
pub struct Uids {
    imported: OnceCell<FxHashMap<String, String>>,
    searched: OnceCell<FxHashMap<String, String>>,
}

impl Files {
    /// The uid that a file carries itself, or that the file beside it gives it.
    pub fn uid_of(&self, path: &str) -> Option<String> {
        match extension(path).as_str() {
            "tscn" | "tres" => own_uid(&self.disk(path)),
            _ => ["uid", "import"].iter().find_map(|ending| uid_in(&self.disk(&format!("{path}.{ending}")), 12)),
        }
    }

    pub fn imported_path(&self, uid: &str) -> Option<&String> {
        self.uids.imported.get_or_init(|| imported_uids(&self.settings.data_dir())).get(uid)
    }

    /// A file's uid, if Godot knows it: it warns about any other on every load.
    pub fn imported_uid(&self, path: &str) -> Option<String> {
        self.uid_of(path).filter(|uid| self.imported_path(uid).is_some_and(|known| known == path))
    }

    pub fn path_of_uid(&self, uid: &str) -> Option<String> {
        let still_has_it = |path: &&String| match extension(path).as_str() {
            // Only Godot can look into these.
            "scn" | "res" => self.disk(path).is_file(),
            _ => self.uid_of(path).as_deref() == Some(uid) && self.disk(path).is_file(),
        };
        let search = || {
            let holders = self.walk(&["tscn", "tres", "uid", "import"]);
            let paths = holders.iter().rev().map(|path| path.trim_end_matches(".uid").trim_end_matches(".import"));
            // A file that was moved may have left its `.uid` or `.import` behind.
            let present = paths.filter(|path| self.disk(path).is_file());
            present.filter_map(|path| Some((self.uid_of(path)?, path.to_owned()))).collect()
        };
        self.imported_path(uid)
            .filter(still_has_it)
            .or_else(|| self.uids.searched.get_or_init(search).get(uid))
            .cloned()
    }
}
