use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// For naming files here, and for noticing changes.
pub fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
