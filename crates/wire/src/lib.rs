//! What passes between the `stage` program and the probe in a game.

pub mod framing;
pub mod free;
pub mod message;
pub mod remote;
pub mod shot;
pub mod tools;
