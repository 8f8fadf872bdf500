//! The files that Stage keeps for one user, through which the program and the probe in a game find each other.

pub mod clips;
pub mod game_dir;
mod hash;
mod home;
pub mod log_file;
pub mod project_files;
pub mod replace;
pub mod saves;
pub mod transcript;

pub use hash::{hash, path_hash, text_hash};
pub use home::{Home, age};
