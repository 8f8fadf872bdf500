//! Godot's text files as sections of keys and values. Values stay as text until someone asks for one.

mod diff;
mod document;
pub mod scan;
mod section;

pub use document::{BYTE_ORDER_MARK, Document, SectionId};
pub use section::{Dialect, Section, scan_assignment};
