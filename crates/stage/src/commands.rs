//! The commands that are not tools.

mod reference;
mod run;
mod test;

use crate::tool::Tool;
use crate::{cli, launch, mcp};
use clap::Subcommand;
use stage_model::Result;
use stage_wire::game_dir::GameDir;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Subcommand)]
pub enum Commands {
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
}

impl Commands {
    pub fn run(self, tools: &[Tool]) -> Result<ExitCode> {
        match self {
            Commands::Serve { read_only } => mcp::serve(read_only)?,
            Commands::Test(test) => return test.run(),
            Commands::Run(run) => return run.run(),
            Commands::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut cli::command(tools), "stage", &mut script);
                cli::print(&String::from_utf8_lossy(&script));
            }
            Commands::Reference => cli::print(&reference::markdown(tools)),
            Commands::Supervise { folder } => launch::supervisor::supervise(&GameDir::at(folder))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
