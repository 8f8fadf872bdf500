//! A recording as one file: a signature, a format version, a checksum, then the body.

use super::{Recording, stored, version_2};
use crate::filter::Vocabulary;
use crate::{Failure, Result, fail};
use std::sync::Arc;

pub const CLIP_VERSION: u32 = 3;
pub const SIGNATURE: &[u8; 10] = b"STAGECLIP\n";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clip {
    /// How the run was started and driven, as JSON.
    pub transcript: String,
    /// `user://` as it was at the start.
    pub saves: Arc<[SavedFile]>,
    pub vocabulary: Vocabulary,
    pub recording: Recording,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SavedFile {
    /// From `user://`, with `/` between folders.
    pub path: String,
    pub bytes: Vec<u8>,
}

impl SavedFile {
    /// Whether the path stays inside `user://` on every system.
    pub fn is_sound(path: &str) -> bool {
        !path.contains(['\\', ':']) && path.split('/').all(|name| !["", ".", ".."].contains(&name))
    }
}

impl Clip {
    pub fn encode(&self) -> Vec<u8> {
        let Vocabulary { classes, groups, scripts } = self.vocabulary.clone();
        let about = stored::About { transcript: self.transcript.clone(), classes, groups, scripts };
        let body = stored::Clip {
            about: &serde_json::to_string(&about).expect("these are only texts"),
            saves: self.saves.iter().map(|file| (&*file.path, serde_bytes::Bytes::new(&file.bytes))).collect(),
            chunks: self.recording.packed().chunks,
        };
        let body = postcard::to_stdvec(&body).expect("writing to memory succeeds");
        [SIGNATURE, &CLIP_VERSION.to_le_bytes()[..], &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }

    /// An error completes a sentence that starts with the clip's name.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let damaged = || Failure::new("is damaged or cut short.");
        let Some(rest) = bytes.strip_prefix(SIGNATURE) else { fail!("is not a Stage clip.") };
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let (checksum, body) = rest.split_first_chunk().ok_or_else(damaged)?;
        let clip = match u32::from_le_bytes(*version) {
            newer if newer > CLIP_VERSION => {
                fail!("has format version {newer}, and this Stage reads up to {CLIP_VERSION}. Upgrade Stage.")
            }
            _ if crc32fast::hash(body).to_le_bytes() != *checksum => None,
            // Version 2 only added vectors to the values of version 1.
            1 | 2 => version_2::migrate(body),
            CLIP_VERSION => Self::from_body(body),
            _ => None,
        };
        clip.ok_or_else(damaged)
    }

    fn from_body(body: &[u8]) -> Option<Self> {
        let stored::Clip { about, saves, chunks } = postcard::from_bytes(body).ok()?;
        let stored::About { transcript, classes, groups, scripts } = serde_json::from_str(about).ok()?;
        let is_sound = saves.iter().all(|(path, _)| SavedFile::is_sound(path))
            && chunks.iter().all(|chunk| chunk.first_tick <= chunk.last_tick)
            && chunks.is_sorted_by(|earlier, later| earlier.last_tick < later.first_tick);
        let saves =
            saves.into_iter().map(|(path, bytes)| SavedFile { path: path.into(), bytes: bytes.to_vec() }).collect();
        is_sound.then_some(Self {
            transcript,
            saves,
            vocabulary: Vocabulary { classes, groups, scripts },
            recording: Recording { chunks },
        })
    }
}
