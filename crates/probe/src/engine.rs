//! Reading the engine without the index: reflection, small values, the log.

pub mod declarations;
pub mod editor;
pub mod enums;
pub mod geometry;
pub mod logger;
pub mod node_defaults;
pub mod properties;
pub mod scalars;
pub mod shape_owners;
pub mod solids;
pub mod unsupported;
pub mod usual_signals;
pub mod window;
