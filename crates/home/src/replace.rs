//! Replacing a file in one step: readers see the old file or the new one, never a part.

use stage_model::{Doing, Result};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use tempfile::TempPath;

/// Whose a file is, which decides who may read it and whether the write waits for the disk.
#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    /// Stage's own, which only this user can read.
    Private,
    /// The same, and worth keeping through a power cut.
    PrivateLasting,
    /// One that the user asked for. It gets the permissions of the file that it replaces, or else the usual ones.
    Output,
    /// The user's own work: like an output, but kept through a power cut, and left alone if it is read-only.
    Edited,
}

#[derive(PartialEq)]
pub enum Existing {
    Keep,
    Replace,
}

/// Writes a file that `persist(path)` then puts in place, and that is deleted if it is dropped before.
///
/// It is closed, since an edit may change more files than a process can hold open.
pub fn write_beside(path: &Path, bytes: &[u8], kind: FileKind) -> io::Result<TempPath> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let is_private = matches!(kind, FileKind::Private | FileKind::PrivateLasting);
    let old = (!is_private).then(|| fs::metadata(path).ok()).flatten().map(|old| old.permissions());
    if kind == FileKind::Edited && old.as_ref().is_some_and(|old| old.readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    let mut options = File::options();
    options.write(true).create_new(true);
    // The old file may hold secrets, so nobody else may open this one before it has the same permissions.
    #[cfg(unix)]
    if is_private || old.is_some() {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    // The home is swept of the first; the second tells a user who left it.
    let prefix = if is_private { ".tmp" } else { ".stage-" };
    let (mut file, beside) =
        tempfile::Builder::new().prefix(prefix).make_in(folder, |path| options.open(path))?.into_parts();
    let written = fill(&mut file, bytes, old, matches!(kind, FileKind::PrivateLasting | FileKind::Edited));
    drop(file);
    written.map(|()| beside)
}

fn fill(file: &mut File, bytes: &[u8], permissions: Option<fs::Permissions>, lasts: bool) -> io::Result<()> {
    file.write_all(bytes)?;
    permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
    if lasts { file.sync_all() } else { Ok(()) }
}

/// For a [`FileKind::Private`] file.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> { Ok(write_beside(path, bytes, FileKind::Private)?.persist(path)?) };
    write().doing(format_args!("write {}", path.display()))
}

/// For a [`FileKind::Output`]. Makes its folder if need be, and takes that back on failure.
pub fn write_output(file: &Path, bytes: &[u8], existing: Existing) -> Result<()> {
    let file = std::path::absolute(file).doing("find the file")?;
    let folder = file.parent().unwrap_or(&file);
    let new_folders: Vec<&Path> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    let write = || -> io::Result<()> {
        // Such as /dev/stdout, which must be written through and not replaced.
        if existing == Existing::Replace && file.symlink_metadata().is_ok_and(|it| !it.is_file()) {
            return fs::write(&file, bytes);
        }
        fs::create_dir_all(folder)?;
        let new = write_beside(&file, bytes, FileKind::Output)?;
        Ok(if existing == Existing::Keep { new.persist_noclobber(&file) } else { new.persist(&file) }?)
    };
    let undo = |_: &io::Error| new_folders.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    write().inspect_err(undo).doing(format_args!("write {}", file.display()))
}
