//! The past of a game: chunks of changes, each of which starts from a whole frame.

mod chunk;
mod clip;
mod series;
mod trails;

pub use chunk::{Chunk, OpenChunk};
pub use clip::{CLIP_VERSION, Clip, SIGNATURE};
pub use trails::{TRAIL_SECONDS, Trails};

use crate::event::Event;
use crate::frame::{Change, Frame};
use crate::node::{Node, NodeId};
use crate::state::State;
use crate::{Result, fail};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// What changed in a tick. A tick has further steps if calls changed the game before the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub tick: u64,
    pub time_ms: f64,
    pub changes: Vec<Change>,
    /// Applied after `changes`. Stored apart, in a column for each node.
    #[serde(skip)]
    pub states: Vec<(NodeId, Arc<State>)>,
    pub events: Vec<Event>,
    /// In the order of [`FIGURES`].
    pub figures: Option<[u32; 5]>,
    /// In a large scene, how many ticks old the state of a node that has been still may be.
    pub lag: u32,
}

/// The engine's performance figures, each with what its stored number is divided by.
pub const FIGURES: [(&str, f64); 5] =
    [("frame_ms", 1000.0), ("memory_mb", 1024.0), ("object_count", 1.0), ("orphan_count", 1.0), ("draw_calls", 1.0)];

impl Frame {
    pub fn advance(&mut self, step: &Step) {
        (self.tick, self.time_ms) = (step.tick, step.time_ms);
        step.changes.iter().for_each(|change| self.apply(change));
        step.states.iter().for_each(|(id, state)| self.states.set(*id, Some(state.clone())));
    }

    /// The step that leads from nothing to this frame.
    fn as_step(&self) -> Step {
        let mut nodes: Vec<(NodeId, &Node)> = self.nodes.iter().collect();
        nodes.sort_unstable_by_key(|(_, node)| node.serial);
        let mut changes: Vec<Change> = self.kinds.iter().cloned().map(Change::Kind).collect();
        changes.extend(nodes.into_iter().map(|(id, node)| Change::Node(id, node.clone())));
        changes.extend([Change::Views(self.views.clone()), Change::Scene(self.scene)]);
        let watched =
            self.watched.iter().map(|((serial, property), value)| (*serial, property.clone(), Some(value.to_string())));
        changes.extend(watched.map(|(serial, property, value)| Change::Watched { serial, property, value }));
        let states = self.states.iter().map(|(id, state)| (id, state.clone())).collect();
        Step { tick: self.tick, time_ms: self.time_ms, changes, states, ..Step::default() }
    }
}

/// Takes steps, and keeps as many of the latest as fit its cap.
pub struct Recorder {
    pub trails: Trails,
    frame: Frame,
    sealed: VecDeque<Arc<Chunk>>,
    sealed_bytes: usize,
    cap_bytes: usize,
    open: Option<OpenChunk>,
    /// `open`, compressed, until it grows.
    open_sealed: Option<Arc<Chunk>>,
}

impl Recorder {
    pub fn new(cap_bytes: usize) -> Self {
        Self {
            trails: Trails::default(),
            frame: Frame::default(),
            sealed: VecDeque::new(),
            sealed_bytes: 0,
            cap_bytes,
            open: None,
            open_sealed: None,
        }
    }

    pub fn record(&mut self, step: Step) {
        if let Some(full) = self.open.take_if(|open| step.tick > self.frame.tick && open.is_full()) {
            let chunk = self.open_sealed.take().unwrap_or_else(|| Arc::new(full.seal()));
            self.sealed_bytes += chunk.bytes();
            self.sealed.push_back(chunk);
            while self.sealed.len() > 1 && self.sealed_bytes + full.bytes() > self.cap_bytes {
                self.sealed_bytes -= self.sealed.pop_front().map_or(0, |oldest| oldest.bytes());
            }
        }
        self.open_sealed = None;
        self.trails.add(&self.frame, &step);
        self.frame.advance(&step);
        let is_first = self.open.is_none();
        let open = self.open.get_or_insert_with(OpenChunk::default);
        open.push(&if is_first {
            Step { events: step.events, figures: step.figures, lag: step.lag, ..self.frame.as_step() }
        } else {
            step
        });
    }

    pub fn recording(&mut self) -> Recording {
        if self.open_sealed.is_none() {
            self.open_sealed = self.open.as_ref().map(|open| Arc::new(open.seal()));
        }
        Recording { chunks: self.sealed.iter().chain(&self.open_sealed).cloned().collect() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub chunks: Vec<Arc<Chunk>>,
}

/// One tick of a replay.
pub struct Moment<'a> {
    /// Only the nodes that the replay was asked for have states.
    pub frame: &'a Frame,
    pub steps: &'a [Step],
}

impl Moment<'_> {
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.steps.iter().flat_map(|step| &step.events)
    }

    pub fn lag(&self) -> u32 {
        self.steps.iter().map(|step| step.lag).max().unwrap_or(0)
    }
}

/// Goes through a range of ticks, decoding one chunk at a time.
pub struct Replay<'a> {
    chunks: std::slice::Iter<'a, Arc<Chunk>>,
    ticks: RangeInclusive<u64>,
    wanted: &'a dyn Fn(&Node) -> bool,
    frame: Frame,
    steps: Vec<Step>,
    next: usize,
}

impl Recording {
    pub fn bytes(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.bytes()).sum()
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

    pub fn replay<'a>(&'a self, ticks: RangeInclusive<u64>, wanted: &'a dyn Fn(&Node) -> bool) -> Replay<'a> {
        let first = self.chunks.partition_point(|chunk| chunk.last_tick < *ticks.start());
        Replay {
            chunks: self.chunks[first..].iter(),
            ticks,
            wanted,
            frame: Frame::default(),
            steps: Vec::new(),
            next: 0,
        }
    }

    /// The frame at a tick, or the last one, and its lag.
    pub fn frame_at(&self, tick: Option<u64>) -> Result<(Frame, u32)> {
        let tick = *self.clamp(tick, tick)?.end();
        match self.replay(tick..=tick, &|_| true).advance()? {
            Some(moment) => Ok((moment.frame.clone(), moment.lag())),
            None => fail!("Frame {tick} is missing from the recording."),
        }
    }
}

impl Replay<'_> {
    pub fn advance(&mut self) -> Result<Option<Moment<'_>>> {
        loop {
            if self.next == self.steps.len() {
                let Some(chunk) = self.chunks.next().filter(|chunk| chunk.first_tick <= *self.ticks.end()) else {
                    return Ok(None);
                };
                (self.steps, self.next) = (chunk.decode(&self.ticks, self.wanted)?, 0);
                self.frame = Frame { tree_version: self.frame.tree_version, ..Frame::default() };
            }
            let (first, tick) = (self.next, self.steps[self.next].tick);
            if tick > *self.ticks.end() {
                return Ok(None);
            }
            while let Some(step) = self.steps.get(self.next).filter(|step| step.tick == tick) {
                self.frame.advance(step);
                self.next += 1;
            }
            if tick >= *self.ticks.start() {
                return Ok(Some(Moment { frame: &self.frame, steps: &self.steps[first..self.next] }));
            }
        }
    }
}
