//! Godot's `uid://` names for files.

use std::fs;
use std::io::{BufRead, BufReader, Read};

use crate::files::{Files, extension};

const DIGITS: &[u8] = b"abcdefghijklmnopqrstuvwxy012345678";

pub fn spell(mut id: u64) -> String {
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

/// The cache is a count, then for each file eight bytes of id, four of length, and its path.
pub fn imported_uids(data_dir: &std::path::Path) -> Vec<(u64, String)> {
    let bytes = fs::read(data_dir.join("uid_cache.bin")).unwrap_or_default();
    let mut rest = bytes.get(4..).unwrap_or_default();
    let entries = std::iter::from_fn(|| {
        let (id, after_id) = rest.split_first_chunk()?;
        let (length, after_length) = after_id.split_first_chunk()?;
        let (path, after_path) = after_length.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        rest = after_path;
        Some((u64::from_le_bytes(*id), String::from_utf8_lossy(path).into_owned()))
    });
    entries.collect()
}

impl Files {
    /// The uid that a file carries itself, or that the file beside it gives it.
    fn uid_of(&self, path: &str) -> Option<String> {
        let own = matches!(extension(path).as_str(), "tscn" | "tres");
        let holders = if own { vec![path.to_owned()] } else { vec![format!("{path}.uid"), format!("{path}.import")] };
        let file = holders.iter().find_map(|holder| fs::File::open(self.disk(holder)).ok())?;
        let lines = BufReader::new(file.take(4096)).lines().map_while(Result::ok);
        lines
            .take(if own { 1 } else { 12 })
            .find_map(|line| Some(line[line.find("uid://")?..].split('"').next()?.trim().into()))
    }

    /// The ids and paths that Godot's last import recorded.
    fn imported_uids(&self) -> Vec<(u64, String)> {
        imported_uids(&self.root.join(".godot"))
    }

    /// A file's uid, if Godot knows it: it warns about any other on every load.
    pub fn imported_uid(&self, path: &str) -> Option<String> {
        let uid = self.uid_of(path)?;
        self.imported_uids().iter().any(|(id, known)| known == path && spell(*id) == uid).then_some(uid)
    }

    pub fn path_of_uid(&self, uid: &str) -> Option<String> {
        let recorded = self.imported_uids().into_iter().filter(|(id, _)| spell(*id) == uid).map(|(_, path)| path);
        let searched = std::iter::once_with(|| self.walk(&["tscn", "tres", "uid", "import"])).flatten();
        let owner = |path: String| path.trim_end_matches(".uid").trim_end_matches(".import").to_owned();
        recorded.chain(searched.map(owner)).find(|path| self.uid_of(path).as_deref() == Some(uid))
    }
}
