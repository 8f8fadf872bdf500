//! Reading and writing the values of the game's objects, with nodes named as the index names them.

pub mod connections;
pub mod pointer;
pub mod property_path;
pub mod values;
pub mod variants;
