//! The explicit opt-in by which a game and a caller meet without sharing a home folder.

use stage_model::{Result, fail};
use std::env;

/// Where a game listens besides loopback.
pub const LISTEN_VARIABLE: &str = "STAGE_LISTEN";
/// Where a caller looks for games besides its own home.
pub const CONNECT_VARIABLE: &str = "STAGE_CONNECT";
pub const KEY_VARIABLE: &str = "STAGE_KEY";
const KEY_BYTES: std::ops::RangeInclusive<usize> = 16..=256;

/// The comma-separated addresses in one of the variables above.
pub fn addresses(variable: &str) -> Vec<String> {
    let list = env::var(variable).unwrap_or_default();
    list.split(',').map(str::trim).filter(|address| !address.is_empty()).map(String::from).collect()
}

pub fn key() -> Result<String> {
    let key = env::var(KEY_VARIABLE).unwrap_or_default().trim().to_string();
    if !KEY_BYTES.contains(&key.len()) {
        let (least, most) = KEY_BYTES.into_inner();
        fail!("Set {KEY_VARIABLE} to a secret of {least} to {most} characters, the same for the game and the agent.");
    }
    Ok(key)
}
