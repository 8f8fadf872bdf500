//! A recording as one file: a signature, a format version, a checksum, then the clip in postcard's encoding.
//!
//! Every type that this reaches is part of the stored format. To change one, raise the version and keep a reader for the old.

use super::Recording;
use crate::filter::Vocabulary;
use crate::{Failure, Result, fail};
use serde::{Deserialize, Serialize};

/// Version 2 adds vectors to the values of version 1, so one reader serves both.
pub const CLIP_VERSION: u32 = 2;
pub const SIGNATURE: &[u8; 10] = b"STAGECLIP\n";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clip {
    /// How the run was started and driven, as JSON.
    pub transcript: String,
    pub vocabulary: Vocabulary,
    pub recording: Recording,
}

impl Clip {
    pub fn encode(&self) -> Vec<u8> {
        let body = postcard::to_stdvec(self).expect("writing to memory succeeds");
        [SIGNATURE, &CLIP_VERSION.to_le_bytes()[..], &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }

    /// An error completes a sentence that starts with the clip's name.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let damaged = || Failure::new("is damaged or cut short.");
        let Some(rest) = bytes.strip_prefix(SIGNATURE) else { fail!("is not a Stage clip.") };
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let (checksum, body) = rest.split_first_chunk().ok_or_else(damaged)?;
        match u32::from_le_bytes(*version) {
            1..=CLIP_VERSION if crc32fast::hash(body).to_le_bytes() == *checksum => {
                let in_order = |clip: &Self| {
                    let chunks = &clip.recording.chunks;
                    chunks.iter().all(|chunk| chunk.first_tick <= chunk.last_tick)
                        && chunks.is_sorted_by(|earlier, later| earlier.last_tick < later.first_tick)
                };
                postcard::from_bytes(body).ok().filter(in_order).ok_or_else(damaged)
            }
            newer if newer > CLIP_VERSION => {
                fail!("has format version {newer}, and this Stage reads up to {CLIP_VERSION}. Upgrade Stage.")
            }
            _ => Err(damaged()),
        }
    }
}
