//! Keeping a panic to the one piece of work that it happened in.

use stage_model::{Failure, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub fn own_failure() -> Failure {
    Failure::new("Stage failed inside the game. logs has the cause.")
}

pub fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(own_failure()))
}

/// Panics where `STAGE_TEST_PANIC` is this place and tick, as in `watch@30`. Only a debug build of Stage has it.
#[inline]
pub fn test_point(place: &str, tick: u64) {
    if cfg!(feature = "test-panics") && std::env::var("STAGE_TEST_PANIC") == Ok(format!("{place}@{tick}")) {
        panic!("a test asked for this");
    }
}
