//! The one kind of lock.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A mutex that outlives a panic, since a panic fails only the request that it happened in.
#[derive(Default)]
pub struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
