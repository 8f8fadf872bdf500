//! Finding running games, and talking to them.

pub mod call;
pub mod caller;
pub mod choice;
mod connection;
pub mod ending;
pub mod games;
pub mod no_answer;
pub mod remote;
