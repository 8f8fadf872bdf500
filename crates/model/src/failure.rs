//! The one error type that reaches users.

use serde::{Deserialize, Serialize};
use std::fmt;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// A message that names the cause and the next move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    /// The call itself is wrong, whatever state the game is in.
    pub wrong_call: bool,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), wrong_call: false }
    }

    pub fn wrong_call(message: impl Into<String>) -> Self {
        Self { message: message.into(), wrong_call: true }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// Returns a [`Failure`] from the calling function.
#[macro_export]
macro_rules! fail {
    ($($format:tt)*) => { return Err($crate::Failure::new(format!($($format)*))) };
}

/// Returns a [`Failure`] that blames the call.
#[macro_export]
macro_rules! refuse {
    ($($format:tt)*) => { return Err($crate::Failure::wrong_call(format!($($format)*))) };
}

/// Says what was being done when a library call failed.
pub trait Doing<T> {
    fn doing(self, what: impl fmt::Display) -> Result<T>;
}

impl<T, E: fmt::Display> Doing<T> for Result<T, E> {
    fn doing(self, what: impl fmt::Display) -> Result<T> {
        self.map_err(|error| Failure::new(format!("Could not {what}: {error}")))
    }
}

/// A parameter that the chosen action cannot do without.
pub fn required<'a, T>(value: &'a Option<T>, name: &str, action: &str) -> Result<&'a T> {
    value.as_ref().ok_or_else(|| Failure::wrong_call(format!("{action} needs `{name}`.")))
}
