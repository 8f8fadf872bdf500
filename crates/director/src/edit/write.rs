//! Replaces files whole, and all of them or none.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use stage_home::replace::{FileKind, write_beside};
use tempfile::TempPath;

/// One file's content as it was read, and what is to replace it.
pub struct Replacement {
    pub path: String,
    pub disk: PathBuf,
    pub old: Option<String>,
    pub new: String,
}

impl Replacement {
    fn write_beside(&self, text: &str) -> Result<TempPath> {
        let folder = self.disk.parent().context("no folder")?;
        fs::create_dir_all(folder)?;
        Ok(write_beside(&self.disk, text.as_bytes(), FileKind::Edited)?)
    }

    fn put(&self, file: TempPath) -> Result<()> {
        if self.old.is_some() { file.persist(&self.disk) } else { file.persist_noclobber(&self.disk) }?;
        Ok(())
    }

    fn undo(&self) -> Result<()> {
        match &self.old {
            Some(old) => self.put(self.write_beside(old)?),
            None => Ok(fs::remove_file(&self.disk)?),
        }
    }
}

/// Replaces all the files or none.
pub fn replace_all(replacements: &[Replacement]) -> Result<()> {
    let failed = |file: &Replacement| format!("{} cannot be written", file.path);
    let written = replacements.iter().map(|file| file.write_beside(&file.new).with_context(|| failed(file)));
    let written = written.collect::<Result<Vec<_>>>()?;
    for file in replacements {
        ensure!(
            fs::read(&file.disk).ok().as_deref() == file.old.as_deref().map(str::as_bytes),
            "conflict: {} changed while it was being edited, so nothing was written; send the edit again",
            file.path
        );
    }
    for (done, (file, ready)) in replacements.iter().zip(written).enumerate() {
        if let Err(error) = file.put(ready) {
            let stuck = replacements[..done].iter().filter(|file| file.undo().is_err());
            let stuck: Vec<&str> = stuck.map(|file| file.path.as_str()).collect();
            ensure!(stuck.is_empty(), "{} ({error}), and the edit stays in {}", failed(file), stuck.join(", "));
            return Err(error.context(failed(file)));
        }
    }
    Ok(())
}
