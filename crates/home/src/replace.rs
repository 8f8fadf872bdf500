//! Replacing a file in one step.

use stage_model::{Doing, Result};
use std::io::Write;
use std::path::Path;

/// Readers see the old file or the new one, never a part. Only this user can read it.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().doing(format_args!("write {}", path.display()))
}
