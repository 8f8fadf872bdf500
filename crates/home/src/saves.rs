//! A game's `user://`, as a clip keeps it.

use stage_model::recording::SavedFile;
use std::fs;
use std::path::Path;
use walkdir::WalkDir;

const MAX_BYTES: u64 = 8 << 20;
const MAX_ENTRIES: usize = 1000;
/// Godot's own folders, which no game reads.
const ENGINE_FOLDERS: [&str; 4] = ["logs", "shader_cache", "vulkan", "objectdb_snapshots"];

/// All of the game's files or none, since a replay that starts from some of them is another run.
pub fn read(folder: &Path) -> Option<Vec<SavedFile>> {
    if !folder.exists() {
        return Some(Vec::new());
    }
    let is_engines =
        |entry: &walkdir::DirEntry| entry.depth() == 1 && ENGINE_FOLDERS.iter().any(|name| entry.file_name() == *name);
    let (mut files, mut bytes) = (Vec::new(), 0);
    for (count, entry) in WalkDir::new(folder).into_iter().filter_entry(|entry| !is_engines(entry)).enumerate() {
        let entry = entry.ok().filter(|_| count <= MAX_ENTRIES)?;
        if !entry.file_type().is_dir() {
            bytes += entry.metadata().ok()?.len();
            // A link may lead to files that are not the game's.
            files.push((entry.file_type().is_file() && bytes <= MAX_BYTES).then(|| entry.into_path())?);
        }
    }
    files.sort();
    let saved = |file: &Path| {
        let names: Option<Vec<&str>> = file.strip_prefix(folder).ok()?.iter().map(|name| name.to_str()).collect();
        let path = Some(names?.join("/")).filter(|path| SavedFile::is_sound(path))?;
        Some(SavedFile { path, bytes: fs::read(file).ok()? })
    };
    files.iter().map(|file| saved(file)).collect()
}
