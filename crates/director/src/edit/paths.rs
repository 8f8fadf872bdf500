//! Keeps every path leading to the same node when nodes are renamed, moved or removed.

mod headers;
mod inherited;
pub mod moves;
mod relink;
mod rewriter;
mod unique_names;
