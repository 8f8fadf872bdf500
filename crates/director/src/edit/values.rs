//! Checks a value against what Godot declares, and writes it as the editor would.

pub mod compare;
mod control;
pub mod guess;
mod properties;
mod resources;
mod scripts;
mod self_contained;
mod spatial;
pub mod store;
mod theme;
mod tracks;
mod trial;
pub mod write_back;
