//! What passes between the `stage` program and the probe in a game, and how they find each other.

pub mod clips;
pub mod diagnose;
pub mod drive;
pub mod framing;
pub mod game_dir;
pub mod home;
pub mod inspect;
pub mod log_file;
pub mod message;
pub mod project_files;
pub mod query;
pub mod remember;
pub mod remote;
pub mod screenshot;
pub mod transcript;
