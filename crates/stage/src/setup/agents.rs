//! The coding agents, and Stage's place in each one's settings.
//!
//! These are the user's own files, not the project's, so that a teammate without Stage gets no broken server.

use super::config_format::{Format, SERVER};
use super::server_entry::{self, Amendment};
use super::shared_file::SharedFile;
use super::{Change, Installation};
use serde_json::Value;
use stage_home::{Home, hash};
use stage_model::{Failure, Result, fail};
use std::env;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Agent {
    Claude,
    Cursor,
    Vscode,
    Codex,
    Gemini,
}

pub enum Registration {
    Absent,
    Current,
    Stale(Vec<Amendment>),
}

impl Agent {
    pub fn name(self) -> &'static str {
        match self {
            Agent::Claude => "Claude Code",
            Agent::Cursor => "Cursor",
            Agent::Vscode => "VS Code",
            Agent::Codex => "Codex",
            Agent::Gemini => "Gemini CLI",
        }
    }

    /// The folder that shows that the agent is in use, and its settings file.
    fn places(self) -> (PathBuf, PathBuf) {
        let named = |variable: &str| std::path::absolute(env::var_os(variable)?).ok();
        let user = env::home_dir().unwrap_or_default();
        let (folder, file) = match self {
            Agent::Claude => match named("CLAUDE_CONFIG_DIR") {
                Some(folder) => (folder, ".claude.json"),
                None => return (user.join(".claude"), user.join(".claude.json")),
            },
            Agent::Cursor => (user.join(".cursor"), "mcp.json"),
            Agent::Vscode => {
                let settings = match env::consts::OS {
                    "windows" => named("APPDATA").unwrap_or(user.join("AppData/Roaming")),
                    "macos" => user.join("Library/Application Support"),
                    _ => named("XDG_CONFIG_HOME").unwrap_or(user.join(".config")),
                };
                (settings.join("Code").join("User"), "mcp.json")
            }
            Agent::Codex => (named("CODEX_HOME").unwrap_or(user.join(".codex")), "config.toml"),
            Agent::Gemini => (named("GEMINI_CLI_HOME").unwrap_or(user).join(".gemini"), "settings.json"),
        };
        (folder.clone(), folder.join(file))
    }

    pub fn installed() -> Vec<Agent> {
        let all = <Agent as clap::ValueEnum>::value_variants().iter().copied();
        all.filter(|agent| <[PathBuf; 2]>::from(agent.places()).iter().any(|place| place.exists())).collect()
    }

    fn format(self) -> Format {
        match self {
            Agent::Vscode => Format::Json("servers"),
            Agent::Codex => Format::Toml("mcp_servers"),
            _ => Format::Json("mcpServers"),
        }
    }

    fn open(self, stage: &Installation) -> Result<SharedFile> {
        let (_, path) = self.places();
        let receipt = Home::at(stage.home.clone()).folder("init")?.join(format!("{:x}.json", hash(&path)));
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
