//! Stage as its users meet it: real Godot, through a real MCP client and through the command line.

mod acting;
mod awkward_scenes;
mod changes;
mod diagnose;
mod doctor;
mod doors;
mod editor;
mod init;
mod input;
mod inspect;
mod kills;
mod limits;
mod looking;
mod mangled_calls;
mod processes;
mod query;
mod remembering;
mod remote;
mod scenarios;
mod scene_files;
mod screenshots;
mod soak;
mod stepping;
mod support;
mod telling;
