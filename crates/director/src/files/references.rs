//! Which of the project's text files refer to which others.

use std::fs::File;
use std::io::Read;

use memchr::memmem::Finder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Files, extension};
use crate::text::scan::{line_end, string_end, unquote};

/// The paths and uids that a file names, without parsing it. `buffer` is scratch space.
fn references(files: &Files, path: &str, buffer: &mut Vec<u8>) -> Vec<String> {
    static STARTS: std::sync::LazyLock<[Finder; 2]> =
        std::sync::LazyLock::new(|| ["[ext_resource ", " instance_placeholder="].map(Finder::new));
    buffer.clear();
    File::open(files.disk(path)).and_then(|mut file| file.read_to_end(buffer)).ok();
    let mut found = Vec::new();
    for start in STARTS.iter().flat_map(|finder| finder.find_iter(buffer)) {
        let line = String::from_utf8_lossy(&buffer[start..line_end(buffer, start)]);
        for field in [" path=\"", " uid=\"", " instance_placeholder=\""] {
            let Some(open) = line.find(field).map(|at| at + field.len() - 1) else { continue };
            let Ok(end) = string_end(line.as_bytes(), open) else { continue };
            let written = unquote(&line[open..end]);
            found.extend(if written.contains("://") { Some(written.into()) } else { files.beside(path, &written) });
        }
    }
    found
}

impl Files {
    /// The files that a text scene or resource refers to by path.
    pub fn dependencies(&self, path: &str) -> Vec<String> {
        references(self, path, &mut Vec::new()).into_iter().filter(|used| used.starts_with("res://")).collect()
    }
}

pub struct References<'a> {
    files: &'a Files,
    paths: Vec<String>,
    /// Places in `paths`, by the path or uid that those files name.
    by_reference: FxHashMap<String, Vec<usize>>,
}

impl<'a> References<'a> {
    /// Among the files with these extensions.
    pub fn scan(files: &'a Files, extensions: &[&str]) -> References<'a> {
        let (paths, mut buffer) = (files.walk(extensions), Vec::new());
        let mut by_reference = FxHashMap::<String, Vec<usize>>::default();
        for (place, path) in paths.iter().enumerate().filter(|(_, path)| extension(path) != "scn") {
            for reference in references(files, path, &mut buffer) {
                by_reference.entry(reference).or_default().push(place);
            }
        }
        References { files, paths, by_reference }
    }

    /// The binary scenes, of which it is not known what they use.
    pub fn unread(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(String::as_str).filter(|path| extension(path) == "scn")
    }

    /// The scenes that use a file: directly, or by way of files of its own kind.
    pub fn scenes_using(&self, path: &str) -> Vec<&str> {
        let kind = extension(path);
        let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::from_iter([path]), vec![path]);
        while let Some(used) = pending.pop() {
            let names = [Some(used.to_owned()), self.files.uid_of(used)];
            for place in names.iter().flatten().filter_map(|name| self.by_reference.get(name)).flatten() {
                let user = self.paths[*place].as_str();
                if seen.insert(user) {
                    pending.extend((extension(user) == kind).then_some(user));
                    found.extend((extension(user) == "tscn").then_some(user));
                }
            }
        }
        found.sort_unstable();
        found
    }
}
