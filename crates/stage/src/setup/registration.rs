//! Stage's place in an agent's settings.
//!
//! These are the user's own files, not the project's, so that a teammate without Stage gets no broken server.

use super::agents::Agent;
use super::config_format::SERVER;
use super::server_entry::{self, Amendment};
use super::shared_file::SharedFile;
use super::{Change, Installation};
use serde_json::Value;
use stage_home::{Home, path_hash};
use stage_model::{Failure, Result, fail};
use std::path::Path;

pub enum Registration {
    Absent,
    Current,
    Stale(Vec<Amendment>),
}

impl Agent {
    fn open(self, stage: &Installation) -> Result<SharedFile> {
        let (_, path) = self.places();
        let receipt = Home::at(stage.home.clone()).folder("init")?.join(format!("{:x}.json", path_hash(&path)));
        SharedFile::open(path, receipt)
    }

    fn understood<T>(self, parsed: Result<T, String>) -> Result<T> {
        let path = self.places().1;
        parsed.map_err(|cause| {
            Failure::new(format!("{} was left alone: {cause}. Mend it and try again.", path.display()))
        })
    }

    pub fn registration(self, stage: &Installation) -> Result<Registration> {
        self.registration_in(&self.open(stage)?, stage)
    }

    fn registration_in(self, file: &SharedFile, stage: &Installation) -> Result<Registration> {
        let entry = self.understood(self.format().entry(file.text()))?;
        if entry.is_null() {
            return Ok(Registration::Absent);
        }
        let command = Path::new(entry["command"].as_str().unwrap_or_default());
        if !stage.is_started_by(command) && command.file_stem().is_none_or(|name| name != SERVER) {
            fail!(
                "{} has a server named {SERVER} that is something else, and was left alone. Rename it and try again.",
                file.path.display()
            );
        }
        let amendments = server_entry::amendments(self, &entry, stage);
        Ok(if amendments.is_empty() { Registration::Current } else { Registration::Stale(amendments) })
    }

    /// `None` if it is registered already.
    pub fn register(self, stage: &Installation) -> Result<Option<Change>> {
        let file = self.open(stage)?;
        let (verb, entry, previous) = match self.registration_in(&file, stage)? {
            Registration::Current => return Ok(None),
            Registration::Stale(amendments) => {
                let (wanted, found) = server_entry::patches(&amendments);
                ("update", wanted, found)
            }
            Registration::Absent => ("add", server_entry::new(self, stage), Value::Null),
        };
        let text = self.understood(self.format().merge(file.text(), &entry))?;
        let description = format!("{verb} the MCP server \"{SERVER}\" in {}", file.path.display());
        Ok(Some(Change::new(description, move || file.change(&text, previous))))
    }

    /// `None` if `stage init` has not changed its settings.
    pub fn unregister(self, stage: &Installation) -> Result<Option<Change>> {
        let file = self.open(stage)?;
        let Some(previous) = file.previous() else { return Ok(None) };
        let (verb, text) = match self.registration_in(&file, stage)? {
            Registration::Absent => ("forget", Ok(file.text().into())),
            _ if previous.is_null() => ("remove", self.format().remove(file.text())),
            _ => ("restore", self.format().merge(file.text(), previous)),
        };
        let text = self.understood(text)?;
        let description = format!("{verb} the MCP server \"{SERVER}\" in {}", file.path.display());
        Ok(Some(Change::new(description, move || file.undo(&text))))
    }
}
