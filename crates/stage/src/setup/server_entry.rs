//! What Stage's entry in an agent's settings must say.

use super::Installation;
use super::agents::Agent;
use serde_json::{Value, json};
use stage_wire::remote::{CONNECT_VARIABLE, KEY_VARIABLE, LISTEN_VARIABLE};
use std::env;
use std::path::Path;

/// What Stage, Godot and .NET read. Codex starts a server with next to no environment, but for what it is told to pass.
const PASSED_ON: &[&str] =
    &["GODOT", "DOTNET_ROOT", "STAGE_RECORDING_MB", CONNECT_VARIABLE, LISTEN_VARIABLE, KEY_VARIABLE];
const PASSED_ON_BY_SYSTEM: &[&str] = match () {
    _ if cfg!(windows) => &["APPDATA", "LOCALAPPDATA", "ProgramFiles", "ProgramFiles(x86)", "SystemRoot"],
    _ if cfg!(target_os = "macos") => &[],
    _ => &[
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "XAUTHORITY",
        "DBUS_SESSION_BUS_ADDRESS",
        "XDG_RUNTIME_DIR",
        "XDG_DATA_HOME",
        "XDG_CONFIG_HOME",
        "XDG_CACHE_HOME",
    ],
};

/// A field of an entry that is not as it must be.
pub struct Amendment {
    place: Vec<&'static str>,
    /// Null if the entry lacks it.
    found: Value,
    wanted: Value,
    /// Completes "Its entry …".
    pub fault: String,
}

impl Amendment {
    fn place_in<'a>(&self, entry: &'a mut Value) -> &'a mut Value {
        self.place.iter().fold(entry, |fields, key| &mut fields[key])
    }
}

/// What any MCP client needs to start Stage.
pub fn plain(stage: &Installation) -> Value {
    let (program, home) = (stage.program.to_string_lossy(), stage.home.to_string_lossy());
    json!({ "command": program, "args": ["serve"], "env": { "STAGE_HOME": home } })
}

pub fn new(agent: Agent, stage: &Installation) -> Value {
    let mut entry = plain(stage);
    if !matches!(agent, Agent::Codex | Agent::Gemini) {
        entry["type"] = "stdio".into();
    }
    for amendment in withheld_variables(agent, &entry) {
        *amendment.place_in(&mut entry) = amendment.wanted.clone();
    }
    entry
}

/// What an entry needs that an earlier Stage or a person wrote. Its other fields are theirs.
pub fn amendments(agent: Agent, entry: &Value, stage: &Installation) -> Vec<Amendment> {
    let mut amendments = withheld_variables(agent, entry);
    let command = Path::new(entry["command"].as_str().unwrap_or_default());
    if !stage.is_started_by(command) {
        let (found, wanted) = (entry["command"].clone(), stage.program.to_string_lossy().into());
        let fault = format!("starts another Stage, {}", command.display());
        amendments.push(Amendment { place: vec!["command"], found, wanted, fault });
    }
    if let Some(home) = entry["env"]["STAGE_HOME"].as_str().filter(|home| Path::new(home) != stage.home) {
        let (wanted, fault) = (stage.home.to_string_lossy().into(), format!("names another home, {home}"));
        amendments.push(Amendment { place: vec!["env", "STAGE_HOME"], found: home.into(), wanted, fault });
    }
    amendments
}

/// The fields that make these amendments, and those that take them back.
pub fn patches(amendments: &[Amendment]) -> (Value, Value) {
    let (mut wanted, mut found) = (Value::Null, Value::Null);
    for amendment in amendments {
        *amendment.place_in(&mut wanted) = amendment.wanted.clone();
        *amendment.place_in(&mut found) = amendment.found.clone();
    }
    (wanted, found)
}

/// What the entry must say, for the agent to give its server the variables that it otherwise keeps back.
fn withheld_variables(agent: Agent, entry: &Value) -> Vec<Amendment> {
    let fault = |names: &str| format!("does not pass on {names}");
    match agent {
        Agent::Codex => {
            let found = entry["env_vars"].clone();
            let listed = found.as_array().cloned().unwrap_or_default();
            let is_listed = |name: &&str| listed.iter().any(|item| item == name || item["name"] == *name);
            let lacking: Vec<&str> =
                [PASSED_ON, PASSED_ON_BY_SYSTEM].concat().into_iter().filter(|name| !is_listed(name)).collect();
            if lacking.is_empty() {
                return Vec::new();
            }
            let wanted = listed.into_iter().chain(lacking.iter().map(|name| json!(name))).collect();
            vec![Amendment { place: vec!["env_vars"], found, wanted, fault: fault(&lacking.join(", ")) }]
        }
        // It drops whatever has KEY or AUTH in its name. An empty XAUTHORITY would hide X11's default.
        Agent::Gemini => {
            let authority = env::home_dir().unwrap_or_default().join(".Xauthority").display().to_string();
            let needed = [(KEY_VARIABLE, String::new()), ("XAUTHORITY", authority)].into_iter();
            needed
                .filter(|(name, _)| [PASSED_ON, PASSED_ON_BY_SYSTEM].concat().contains(name))
                .filter(|(name, _)| entry["env"][name].is_null())
                .map(|(name, default)| Amendment {
                    place: vec!["env", name],
                    found: Value::Null,
                    wanted: format!("${{{name}:-{default}}}").into(),
                    fault: fault(name),
                })
                .collect()
        }
        Agent::Claude | Agent::Cursor | Agent::Vscode => Vec::new(),
    }
}
