//! The part of the probe that needs no engine: what its threads share, and what it works out from text.

pub mod callers;
pub mod clips;
pub mod cursors;
pub mod lock;
pub mod panics;
pub mod patience;
pub mod project_scan;
pub mod recorder;
pub mod rewriting;
pub mod shared;
