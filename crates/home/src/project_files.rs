//! The files of a project, as Godot's own scan sees them.

use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Each file's `res://` path, and its place on disk.
pub fn walk(root: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let is_scanned = |entry: &DirEntry| {
        let set_apart = entry.file_type().is_dir()
            && [".gdignore", "project.godot"].iter().any(|mark| entry.path().join(mark).exists());
        entry.depth() == 0 || !(set_apart || entry.file_name().as_encoded_bytes().starts_with(b"."))
    };
    let files = WalkDir::new(root)
        .follow_links(true)
        .into_iter()
        .filter_entry(is_scanned)
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files.filter_map(move |entry| {
        let relative = entry.path().strip_prefix(root).ok()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        Some((format!("res://{relative}"), entry.into_path()))
    })
}
