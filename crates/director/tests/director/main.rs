//! Director against the real engine: what it writes, Godot must load without a word.

mod animations;
mod dependents;
mod files;
mod nodes;
mod ops;
mod random;
mod reading;
mod settings;
mod stale;
mod support;
mod values;
mod writing_back;
