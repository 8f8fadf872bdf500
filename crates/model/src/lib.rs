//! A Godot game as data. Nothing here knows the engine, or does I/O.

pub mod children;
pub mod cluster;
pub mod condition;
pub mod delta;
pub mod draft;
pub mod entry;
pub mod enums;
pub mod estimate;
pub mod event;
pub mod failure;
pub mod field;
pub mod filter;
pub mod fold;
pub mod frame;
pub mod history;
pub mod log;
pub mod node;
pub mod perspective;
pub mod rank;
pub mod recording;
pub mod reference;
pub mod show;
pub mod snapshot;
pub mod state;
pub mod suggest;
pub mod table;
pub mod tree;
pub mod view;

pub use failure::{Doing, Failure, Result};
