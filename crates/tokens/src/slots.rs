//! The vocabulary's hash table, as the build script and the library both know it.

pub const SLOTS: usize = 1 << 19;

/// Where a token may be, in the order to try.
pub fn slots_for(token: &[u8]) -> impl Iterator<Item = usize> {
    let hash = token
        .iter()
        .fold(0u64, |hash, byte| (hash.rotate_left(5) ^ u64::from(*byte) ^ 0x100).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    ((hash >> 40) as usize..).map(|slot| slot % SLOTS)
}
