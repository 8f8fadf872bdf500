//! Director against the real engine: what it writes, Godot must load without a word.

mod dependents;
mod files;
mod nodes;
mod random;
mod reading;
mod settings;
mod stale;
mod support;
mod values;
