//! Hashes that are stored, and so must not be the standard library's, which any release of Rust may change.
//!
//! All are SipHash-1-3 with a key of zeros, which is what the first release of Stage stored.

use siphasher::sip::SipHasher13;
use std::hash::{Hash, Hasher};
use std::path::{Component, Path};

/// For caches and marks. Rust still decides how a type is fed to the hasher, so use it only where a miss is harmless.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = SipHasher13::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The same in every build.
pub fn text_hash(text: &str) -> u64 {
    let mut hasher = SipHasher13::new();
    hasher.write(text.as_bytes());
    hasher.write(&[0xff]);
    hasher.finish()
}

/// The same in every build. Receipts are named by it, so it feeds a path as Rust did for the first release.
pub fn path_hash(path: &Path) -> u64 {
    let (mut hasher, mut lengths) = (SipHasher13::new(), 0usize);
    for component in path.components() {
        match component {
            // A derived hash, of a Windows drive or share.
            Component::Prefix(prefix) => prefix.kind().hash(&mut hasher),
            Component::RootDir => {}
            name => {
                let bytes = name.as_os_str().as_encoded_bytes();
                lengths = lengths.wrapping_add(bytes.len()).rotate_right(2);
                hasher.write(bytes);
            }
        }
    }
    hasher.write_usize(lengths);
    hasher.finish()
}
