//! Writing a file that the user asked for: all of it, or nothing.

use stage_model::{Doing, Result};
use std::io::{self, Write};
use std::path::Path;
use std::{fs, path};

#[derive(PartialEq)]
pub enum Existing {
    Keep,
    Replace,
}

/// Makes its folder if need be, and takes that back on failure.
pub fn write_whole(file: &Path, bytes: &[u8], existing: Existing) -> Result<()> {
    let file = path::absolute(file).doing("find the file")?;
    let folder = file.parent().unwrap_or(&file);
    let new_folders: Vec<&Path> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    let write = || -> io::Result<()> {
        // Such as /dev/stdout, which must be written through and not replaced.
        if existing == Existing::Replace && file.symlink_metadata().is_ok_and(|it| !it.is_file()) {
            return fs::write(&file, bytes);
        }
        fs::create_dir_all(folder)?;
        // Opened in the usual way, so that it gets the usual permissions.
        let mut draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        draft.write_all(bytes)?;
        fs::metadata(&file).map_or(Ok(()), |old| draft.as_file().set_permissions(old.permissions()))?;
        let placed = if existing == Existing::Keep { draft.persist_noclobber(&file) } else { draft.persist(&file) };
        Ok(placed.map(drop)?)
    };
    let undo = |_: &io::Error| new_folders.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    write().inspect_err(undo).doing(format_args!("write {}", file.display()))
}
