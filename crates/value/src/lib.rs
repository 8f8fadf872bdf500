//! The one conversion of what a user writes into a typed Godot value.
//!
//! ```
//! use stage_value::{Type, convert};
//! let vector3 = Type::from_property(9, 0, "", "");
//! let value = convert(&serde_json::json!({"x": 1, "y": 2.5, "z": 3}), &vector3).unwrap();
//! assert_eq!(value.to_string(), "Vector3(1, 2.5, 3)");
//! ```
//!
//! Resources and nodes stay as [`Value::Object`], for the caller to load, build or find.

mod convert;
mod kind;
mod literal;
mod math;
mod types;
mod value;

pub use convert::{coerce, convert};
pub use kind::Kind;
pub use literal::parse;
pub use types::{Role, Type};
pub use value::{Object, Value, quote};

/// Why a value was refused, as a sentence for the user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(pub String);

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
