//! Director against the real engine: what it writes, Godot must load without a word.

mod files;
mod nodes;
mod random;
mod reading;
mod settings;
mod support;
mod values;
