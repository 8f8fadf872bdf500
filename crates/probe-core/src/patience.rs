//! Telling slow work of Stage's own from a stall of the game.

use std::sync::atomic::{AtomicBool, Ordering};

static IS_PATIENT: AtomicBool = AtomicBool::new(false);

/// For slow work that was asked of the main thread, which is no stall of the game's.
pub fn patiently<T>(wait: impl FnOnce() -> T) -> T {
    IS_PATIENT.store(true, Ordering::Relaxed);
    let result = wait();
    IS_PATIENT.store(false, Ordering::Relaxed);
    result
}

pub fn is_patient() -> bool {
    IS_PATIENT.load(Ordering::Relaxed)
}
