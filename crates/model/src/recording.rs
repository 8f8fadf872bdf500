//! The past of a game: a row of chunks, from which any frame can be had again.
//!
//! Only [`stored`] and the codecs beside it know the format. The live types may change freely.

mod clip;
mod columns;
mod fields;
mod recorder;
mod replay;
mod series;
mod stored;
mod trails;
mod tree;
mod version_2;

pub use clip::{CLIP_VERSION, Clip, SIGNATURE, SavedFile};
pub use recorder::Recorder;
pub use replay::{Moment, Replay, Wanted};
pub use stored::Chunk;
pub use trails::{TRAIL_SECONDS, Trails};
pub use tree::{Need, Sought};

use crate::event::Event;
use crate::frame::{Change, Frame};
use crate::node::NodeId;
use crate::state::State;
use crate::{Result, fail};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// What changed in a tick. A tick has further updates if calls changed the game before the next.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Update {
    pub tick: u64,
    pub time_ms: f64,
    pub changes: Vec<Change>,
    /// Applied after `changes`.
    pub states: Vec<(NodeId, Arc<State>)>,
    pub events: Vec<Event>,
    /// In the order of [`FIGURES`]. Only the update that ends a tick has them.
    pub figures: Option<[u32; 5]>,
    /// In a large scene, how many ticks old the state of a node that has been still may be.
    pub lag: u32,
}

/// The engine's performance figures, each with what its recorded number is divided by.
pub const FIGURES: [(&str, f64); 5] =
    [("frame_ms", 1000.0), ("memory_mb", 1024.0), ("object_count", 1.0), ("orphan_count", 1.0), ("draw_calls", 1.0)];
/// Recorded beside those.
pub const NODE_COUNT: &str = "node_count";
/// A node whose state has not changed for so many ticks is still.
pub const STILL_AFTER_TICKS: u64 = 60;

impl Frame {
    pub fn advance(&mut self, update: &Update) {
        (self.tick, self.time_ms) = (update.tick, update.time_ms);
        update.changes.iter().for_each(|change| self.apply(change));
        update.states.iter().for_each(|(id, state)| self.states.set(*id, Some(state.clone())));
    }
}

/// The first chunk has the whole tree.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    pub chunks: Vec<Arc<Chunk>>,
}

impl Recording {
    /// As it is stored: with its last chunk compressed too.
    pub fn packed(&self) -> Self {
        Self { chunks: self.chunks.iter().map(Chunk::packed).collect() }
    }

    /// The part of a range that was recorded; an error if none was.
    pub fn clamp(&self, from: Option<u64>, to: Option<u64>) -> Result<RangeInclusive<u64>> {
        let Some((first, last)) =
            self.chunks.first().zip(self.chunks.last()).map(|(first, last)| (first.first_tick, last.last_tick))
        else {
            fail!("Nothing is recorded. Recording is on unless STAGE_RECORDING_MB is 0.");
        };
        let ticks = from.unwrap_or(0).max(first)..=to.unwrap_or(u64::MAX).min(last);
        if ticks.is_empty() {
            let advice = if to.is_some_and(|to| to < first) && first > 1 {
                " Older frames made room: save a clip sooner, or raise STAGE_RECORDING_MB."
            } else {
                ""
            };
            fail!("That is outside the recording, which holds frames {first} to {last}.{advice}");
        }
        Ok(ticks)
    }

    pub fn replay<'a>(&'a self, ticks: RangeInclusive<u64>, wanted: Wanted<'a>) -> Result<Replay<'a>> {
        Replay::new(&self.chunks, ticks, wanted)
    }

    /// The frame at a tick, or the last one, and its lag.
    pub fn frame_at(&self, tick: Option<u64>) -> Result<(Frame, u32)> {
        let tick = *self.clamp(tick, tick)?.end();
        match self.replay(tick..=tick, Wanted::FRAMES)?.advance()? {
            Some(moment) => Ok((moment.frame.clone(), moment.lag)),
            None => fail!("Frame {tick} is missing from the recording."),
        }
    }
}
