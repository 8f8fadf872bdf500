//! The command-line door.

mod doctor;
mod init;
mod output;
mod reference;
mod run;
mod test;
mod tool_command;

use crate::reply::text;
use crate::tools::{self, Tool};
use crate::{launch, mcp};
use clap::error::ErrorKind;
use clap::{Command, FromArgMatches, Subcommand};
use output::{print, report};
use stage_home::game_dir::GameDir;
use stage_model::{Failure, Result};
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use tool_command::{call, tool_command};

// The commands that are not tools. A doc comment here would be clap's to show.
#[derive(Subcommand)]
enum Commands {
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
    fn run(self, tools: &[Tool]) -> Result<ExitCode> {
        match self {
            Commands::Init(init) => return init.run(),
            Commands::Doctor(doctor) => return doctor.run(tools),
            Commands::PrepareProbe => launch::probe_files::prepare_for_editor()?,
            Commands::Serve { read_only } => mcp::serve(read_only)?,
            Commands::Test(test) => return test.run(),
            Commands::Run(run) => return run.run(),
            Commands::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command(tools), "stage", &mut script);
                print(&String::from_utf8_lossy(&script));
            }
            Commands::Reference => print(&reference::markdown(tools)),
            Commands::Import { project, godot } => launch::import::worker::work(&project, &godot)?,
            Commands::Supervise { folder } => launch::supervisor::supervise(&GameDir::at(folder))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn command(tools: &[Tool]) -> Command {
    let stage =
        Command::new("stage").version(env!("CARGO_PKG_VERSION")).subcommand_required(true).arg_required_else_help(true);
    Commands::augment_subcommands(stage)
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .subcommands(tools.iter().map(tool_command))
}

pub fn run() -> ExitCode {
    let tools = tools::all();
    let matches = match command(&tools).try_get_matches() {
        Ok(matches) => matches,
        Err(error)
            if !error.use_stderr()
                || io::stdout().is_terminal()
                || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            error.exit()
        }
        Err(error) => {
            let message = error.to_string();
            let cause = message.split("Usage:").next().unwrap_or_default().trim_start_matches("error: ");
            return report(&Failure::wrong_call(cause.split_whitespace().collect::<Vec<_>>().join(" ")), true);
        }
    };
    let tool = matches
        .subcommand()
        .and_then(|(name, flags)| Some((tools.iter().find(|tool| tool.about.name == name)?, flags)));
    let outcome = match tool {
        Some((tool, flags)) => call(tool, flags).map(|reply| {
            print(&if io::stdout().is_terminal() { text::outline(&reply.fields) } else { reply.text });
            ExitCode::SUCCESS
        }),
        None => Commands::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).run(&tools),
    };
    outcome.unwrap_or_else(|failure| report(&failure, tool.is_some()))
}
