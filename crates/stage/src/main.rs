//! The `stage` program: one registry of tools behind two doors, MCP and the command line.

mod caller;
mod cli;
mod commands;
mod connection;
mod director;
mod games;
mod godot;
mod launch;
mod mcp;
mod output_file;
mod params;
mod project;
mod remote;
mod reply;
mod scenario;
mod schema;
mod setup;
mod text;
mod tool;
mod tools;
#[cfg(windows)]
mod windows;
mod workspace;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
