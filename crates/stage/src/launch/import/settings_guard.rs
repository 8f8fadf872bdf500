//! Keeping an import from changing project.godot.
//!
//! An import is a run of the editor, which upgrades that file, and lets plugins save it with what they have seen so far.

use super::survey::modified;
use stage_home::replace::{Existing, write_output};
use stage_model::{Doing, Result};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// What the import's script adds to the settings.
const MARK: &str = "saved_by_import=true";

pub struct SettingsGuard {
    file: PathBuf,
    /// As the user last saved it, which they may do while the import runs.
    own: (Vec<u8>, Option<SystemTime>),
}

impl SettingsGuard {
    pub fn new(project: &Path) -> Result<Self> {
        let file = dunce::canonicalize(project.join("project.godot")).doing("find project.godot")?;
        Ok(Self { own: (fs::read(&file).doing("read project.godot")?, modified(&file)), file })
    }

    /// Takes back what the import has saved.
    pub fn check(&mut self) -> Result<()> {
        let time = modified(&self.file);
        let Some(bytes) = (time != self.own.1).then(|| fs::read(&self.file).ok()).flatten() else { return Ok(()) };
        if !String::from_utf8_lossy(&bytes).contains(MARK) {
            self.own = (bytes, time);
            return Ok(());
        }
        write_output(&self.file, &self.own.0, Existing::Replace)?;
        // Or an open editor would ask whether to reload it.
        if let (Some(time), Ok(file)) = (self.own.1, File::options().write(true).open(&self.file)) {
            file.set_modified(time).ok();
        }
        Ok(())
    }
}
