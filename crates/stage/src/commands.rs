//! The commands that are not tools.

mod doctor;
mod init;
mod reference;
mod run;
mod test;

use crate::tool::Tool;
use crate::{cli, launch, mcp};
use clap::Subcommand;
use stage_home::game_dir::GameDir;
use stage_model::Result;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Subcommand)]
pub enum Commands {
    /// Register Stage with your agents, and let it see games started from the editor
    Init(init::Init),
    /// Check Godot, the project and your agents, and try a launch
    Doctor(doctor::Doctor),
    /// Serve the tools over MCP on standard input and output
    Serve {
        /// Offer only what changes neither a game nor a file
        #[arg(long)]
        read_only: bool,
    },
    /// Start a game for you to play while agents and commands observe it
    Run(run::Run),
    /// Run scenarios, headless and at full speed
    Test(test::Test),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the tool reference as Markdown
    #[command(hide = true)]
    Reference,
    #[command(hide = true)]
    Supervise { folder: PathBuf },
    #[command(hide = true)]
    Import { project: PathBuf, godot: PathBuf },
    #[command(hide = true)]
    PrepareProbe,
}

impl Commands {
    pub fn run(self, tools: &[Tool]) -> Result<ExitCode> {
        match self {
            Commands::Init(init) => return init.run(),
            Commands::Doctor(doctor) => return doctor.run(tools),
            Commands::PrepareProbe => launch::probe_files::prepare_for_editor()?,
            Commands::Serve { read_only } => mcp::serve(read_only)?,
            Commands::Test(test) => return test.run(),
            Commands::Run(run) => return run.run(),
            Commands::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut cli::command(tools), "stage", &mut script);
                cli::print(&String::from_utf8_lossy(&script));
            }
            Commands::Reference => cli::print(&reference::markdown(tools)),
            Commands::Import { project, godot } => launch::import::work(&project, &godot)?,
            Commands::Supervise { folder } => launch::supervisor::supervise(&GameDir::at(folder))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
