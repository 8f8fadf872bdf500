//! Stage as its users meet it: real Godot, through a real MCP client and through the command line.

mod doors;
mod scene_files;
mod support;
