//! A file that is somebody else's, changed so that the change can be taken back to the byte.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use stage_home::replace::{FileKind, write_atomically, write_beside};
use stage_home::text_hash;
use stage_model::{Doing, Result, fail};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, iter};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct SharedFile {
    pub path: PathBuf,
    receipt_path: PathBuf,
    /// As read; `None` if there is no file.
    content: Option<String>,
    receipt: Option<Receipt>,
}

/// Holds only the part that changed, since the rest may be full of secrets.
#[derive(Serialize, Deserialize)]
struct Receipt {
    hash_after: u64,
    written: Range<usize>,
    replaced: String,
    /// The file and the folders that had to be made, innermost first.
    created: Vec<PathBuf>,
    /// What the change overwrote, for undoing it in a file that has changed since.
    previous: Value,
}

fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).doing(format_args!("read {}", path.display())),
    }
}

impl SharedFile {
    pub fn open(path: PathBuf, receipt_path: PathBuf) -> Result<Self> {
        let receipt = fs::read(&receipt_path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ok(Self { content: read(&path)?, path, receipt_path, receipt })
    }

    pub fn text(&self) -> &str {
        self.content.as_deref().unwrap_or_default().trim_start_matches(BYTE_ORDER_MARK)
    }

    /// `None` unless Stage has changed the file.
    pub fn previous(&self) -> Option<&Value> {
        self.receipt.as_ref().map(|receipt| &receipt.previous)
    }

    /// `previous` is what this overwrites: null if it only adds.
    pub fn change(self, text: &str, previous: Value) -> Result<()> {
        let after = self.in_own_style(text);
        let missing = self.path.ancestors().take_while(|path| path.symlink_metadata().is_err()).map(PathBuf::from);
        let receipt = match (self.original(), &self.receipt) {
            (Some(original), Some(earlier)) => {
                Some(Receipt::of(&original, &after, earlier.created.clone(), earlier.previous.clone()))
            }
            // This updates what Stage added before, so that is still what to take out.
            (None, Some(_)) if !previous.is_null() => None,
            _ => Some(Receipt::of(self.content.as_deref().unwrap_or_default(), &after, missing.collect(), previous)),
        };
        self.write(&after)?;
        receipt.map_or(Ok(()), |receipt| {
            write_atomically(&self.receipt_path, &serde_json::to_vec(&receipt).doing("note the change")?)
        })
    }

    /// Restores the old bytes; or writes `edited`, if others have changed the file since.
    pub fn undo(self, edited: &str) -> Result<()> {
        let created = self.receipt.iter().flat_map(|receipt| &receipt.created);
        let restored = self.original().unwrap_or_else(|| self.in_own_style(edited));
        if restored.is_empty() && created.clone().next().is_some() {
            self.check_unchanged()?;
            fs::remove_file(&self.path).ok();
            created.skip(1).for_each(|folder| drop(fs::remove_dir(folder)));
        } else if self.content.as_ref().is_some_and(|content| *content != restored) {
            self.write(&restored)?;
        }
        fs::remove_file(&self.receipt_path).doing("forget the change")
    }

    fn original(&self) -> Option<String> {
        let (content, receipt) = (self.content.as_ref()?, self.receipt.as_ref()?);
        let (head, tail) = (content.get(..receipt.written.start)?, content.get(receipt.written.end..)?);
        (text_hash(content) == receipt.hash_after).then(|| [head, &receipt.replaced, tail].concat())
    }

    fn in_own_style(&self, text: &str) -> String {
        let old = self.content.as_deref().unwrap_or_default();
        let mark = if old.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        let crlf = old.contains('\n') && old.matches('\n').count() == old.matches("\r\n").count();
        [mark, &if crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.into() }].concat()
    }

    fn check_unchanged(&self) -> Result<()> {
        if read(&self.path)? != self.content {
            fail!("{} changed meanwhile, and was left alone. Run the command again.", self.path.display());
        }
        Ok(())
    }

    /// Through a link, if it is one, and with the permissions that it had.
    fn write(&self, text: &str) -> Result<()> {
        self.check_unchanged()?;
        let target = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        let folder = target.parent().unwrap_or(&target);
        let write = || {
            fs::create_dir_all(folder)?;
            // A link to a file that is not there yet must stay a link.
            if !target.exists() {
                return fs::write(&target, text);
            }
            Ok(write_beside(&target, text.as_bytes(), FileKind::Edited)?.persist(&target)?)
        };
        write().doing(format_args!("write {}", self.path.display()))
    }
}

impl Receipt {
    fn of(before: &str, after: &str, created: Vec<PathBuf>, previous: Value) -> Self {
        fn shared_bytes(pairs: impl Iterator<Item = (char, char)>) -> usize {
            pairs.take_while(|(one, other)| one == other).map(|(one, _)| one.len_utf8()).sum()
        }
        let head = shared_bytes(iter::zip(before.chars(), after.chars()));
        let tail = shared_bytes(iter::zip(before[head..].chars().rev(), after[head..].chars().rev()));
        let (written, replaced) = (head..after.len() - tail, before[head..before.len() - tail].into());
        Self { hash_after: text_hash(after), written, replaced, created, previous }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn a_receipt_of_the_first_release_still_undoes_to_the_byte() {
        let folder = tempfile::tempdir().unwrap();
        let [path, receipt] = ["config", "receipt"].map(|name| folder.path().join(name));
        fs::write(&path, "{\"a\": 1, \"stage\": {}}\n").unwrap();
        let written = r#"{"hash_after":16702592017254587801,"written":{"start":7,"end":20},"replaced":"","created":[],"previous":null}"#;
        fs::write(&receipt, written).unwrap();
        SharedFile::open(path.clone(), receipt).unwrap().undo("not needed").unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "{\"a\": 1}\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_changes_are_undone_to_the_byte(
            original in proptest::option::of("[\u{feff}aéè\r\n]{0,8}"),
            changes in proptest::collection::vec("[aéè\n]{1,8}", 1..3),
        ) {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("config");
            let open = || SharedFile::open(path.clone(), folder.path().join("receipt")).unwrap();
            original.iter().for_each(|text| fs::write(&path, text).unwrap());
            changes.iter().for_each(|text| open().change(text, Value::Null).unwrap());
            open().undo("not needed").unwrap();
            prop_assert_eq!(fs::read_to_string(&path).ok(), original);
        }
    }
}
