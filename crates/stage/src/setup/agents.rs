//! The coding agents, and where each keeps its settings.

use super::config_format::Format;
use std::env;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Agent {
    Claude,
    Cursor,
    Vscode,
    Codex,
    Gemini,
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
    pub(super) fn places(self) -> (PathBuf, PathBuf) {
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

    pub(super) fn format(self) -> Format {
        match self {
            Agent::Vscode => Format::Json("servers"),
            Agent::Codex => Format::Toml("mcp_servers"),
            _ => Format::Json("mcpServers"),
        }
    }
}
