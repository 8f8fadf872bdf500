//! The `stage` program: one registry of tools behind two doors, MCP and the command line.

mod cli;
mod client;
mod launch;
mod mcp;
mod parameters;
mod project;
mod reply;
mod scenario;
mod setup;
mod tools;
mod wait;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
