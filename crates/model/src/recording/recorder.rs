//! Turning updates into chunks.

use super::columns::Block;
use super::series::BLOCK_NODES;
use super::stored::{self, Chunk, Part, Time};
use super::{FIGURES, NODE_COUNT, Recording, Trails, Update, tree};
use crate::frame::{Change, Frame};
use crate::node::{NodeId, ROOT};
use crate::state::{Scalar, State};
use crate::view::View;
use std::collections::VecDeque;
use std::sync::Arc;

const MAX_UPDATES: u32 = 2048;
/// Reading one frame decodes one chunk, so they stay small; but not so small that the first states are most of each.
const ENOUGH_BYTES: usize = 1 << 20;
/// The tree is written whole again once that adds no more than this share, so that old chunks can go.
const BYTES_PER_TREE_BYTE: usize = 16;
/// About what each takes in a whole tree.
const BYTES_PER_NODE: usize = 20;
const BYTES_PER_KIND: usize = 500;

/// Takes updates, and keeps as many of the latest as fit its cap.
pub struct Recorder {
    pub trails: Trails,
    frame: Frame,
    sealed: VecDeque<Arc<Chunk>>,
    cap_bytes: usize,
    open: Option<OpenChunk>,
    /// A copy of `open`, until that grows.
    open_copy: Option<Arc<Chunk>>,
    since_whole_tree: Spent,
    /// By node, the number of the last update that had a state for it.
    seen_in: Vec<u64>,
    updates: u64,
}

#[derive(Default)]
struct Spent {
    on_tree: usize,
    on_all: usize,
    packed: usize,
}

impl Recorder {
    pub fn new(cap_bytes: usize) -> Self {
        Self {
            trails: Trails::default(),
            frame: Frame::default(),
            sealed: VecDeque::new(),
            cap_bytes,
            open: None,
            open_copy: None,
            since_whole_tree: Spent::default(),
            seen_in: Vec::new(),
            updates: 0,
        }
    }

    /// As the last update left it.
    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    pub fn record(&mut self, update: Update) {
        self.open_copy = None;
        let full = self.open.take_if(|open| update.tick > self.frame.tick && open.is_full());
        let mut open = match (self.open.take(), full) {
            (Some(open), _) => open,
            (None, full) => {
                let whole_tree = full.is_none_or(|full| self.seal(full)).then(|| tree::whole(&self.frame));
                OpenChunk::new(update.tick, whole_tree)
            }
        };
        self.trails.add(&self.frame, &update);
        (self.frame.tick, self.frame.time_ms, self.updates) = (update.tick, update.time_ms, self.updates + 1);
        for change in &update.changes {
            open.write_change(change);
            self.frame.apply(change);
        }
        self.seen_in.resize(self.frame.tags.capacity(), 0);
        // Of a node that was read twice, only the last state counts.
        for (id, state) in update.states.iter().rev() {
            if self.frame.tags.get(*id).is_some()
                && std::mem::replace(&mut self.seen_in[*id as usize], self.updates) != self.updates
            {
                if open.updates > 0 {
                    open.write_state(&self.frame, *id, self.frame.states.get(*id).map(Arc::as_ref), state);
                }
                self.frame.states.set(*id, Some(state.clone()));
            }
        }
        open.end_update(&self.frame, &update);
        self.open = Some(open);
    }

    /// Whether the next chunk is to have the whole tree.
    fn seal(&mut self, full: OpenChunk) -> bool {
        let chunk = Arc::new(full.to_chunk()).packed();
        let spent = &mut self.since_whole_tree;
        if chunk.has_whole_tree() {
            *spent = Spent::default();
        }
        spent.on_tree +=
            full.chunk.tree_changes.size() - if self.sealed.is_empty() { full.first_tree_bytes } else { 0 };
        (spent.on_all, spent.packed) = (spent.on_all + full.bytes(), spent.packed + chunk.bytes());
        let tree_bytes = self.frame.nodes.len() * BYTES_PER_NODE + self.frame.kinds.len() * BYTES_PER_KIND;
        let is_due =
            tree_bytes < spent.on_tree + spent.on_all / BYTES_PER_TREE_BYTE || spent.packed > self.cap_bytes / 4;
        self.sealed.push_back(chunk);
        let mut bytes = full.bytes() + self.sealed.iter().map(|chunk| chunk.bytes()).sum::<usize>();
        while bytes > self.cap_bytes
            && let Some(next_start) = self.sealed.iter().skip(1).position(|chunk| chunk.has_whole_tree())
        {
            bytes -= self.sealed.drain(..=next_start).map(|chunk| chunk.bytes()).sum::<usize>();
        }
        is_due
    }

    pub fn recording(&mut self) -> Recording {
        if self.open_copy.is_none() {
            self.open_copy = self.open.as_ref().map(|open| Arc::new(open.to_chunk()));
        }
        Recording { chunks: self.sealed.iter().chain(&self.open_copy).cloned().collect() }
    }
}

#[derive(Default)]
struct OpenChunk {
    /// But for its columns.
    chunk: Chunk,
    updates: u32,
    blocks: Vec<Option<Box<Block>>>,
    figures: Block,
    last_figures: [Option<i64>; FIGURES.len() + 1],
    column_bytes: usize,
    /// What its first update took.
    first_bytes: usize,
    first_tree_bytes: usize,
}

impl OpenChunk {
    fn new(tick: u64, whole_tree: Option<Part>) -> Self {
        Self { chunk: Chunk { first_tick: tick, last_tick: tick, whole_tree, ..Chunk::default() }, ..Self::default() }
    }

    fn bytes(&self) -> usize {
        self.chunk.bytes() + self.column_bytes
    }

    fn is_full(&self) -> bool {
        self.updates >= MAX_UPDATES || self.bytes() > ENOUGH_BYTES.max(3 * self.first_bytes)
    }

    fn block(&mut self, id: NodeId) -> &mut Block {
        let block = (id / BLOCK_NODES) as usize;
        self.blocks.resize_with(self.blocks.len().max(block + 1), || None);
        self.blocks[block].get_or_insert_default()
    }

    fn write_change(&mut self, change: &Change) {
        let update = self.updates;
        match change {
            Change::Views(views) => self.write_views(views),
            Change::Watched { id, property, value } => {
                self.column_bytes += self.block(*id).write_watched(update, *id, property, value.as_deref());
            }
            _ => tree::with_entry(change, |entry| self.chunk.tree_changes.push(&(update, entry))),
        }
    }

    fn write_views(&mut self, views: &[View]) {
        self.chunk.views.push(&(self.updates, views.iter().map(stored::View::from).collect::<Vec<_>>()));
    }

    fn write_state(&mut self, frame: &Frame, id: NodeId, before: Option<&State>, now: &State) {
        let update = self.updates;
        self.column_bytes += self.block(id).write_state(update, id, frame.kind(id), before, now);
    }

    /// The frame is as the update has left it.
    fn end_update(&mut self, frame: &Frame, update: &Update) {
        let number = self.updates;
        if number == 0 {
            frame.states.iter().for_each(|(id, state)| self.write_state(frame, id, None, state));
            for ((id, path), value) in frame.watched.iter() {
                self.column_bytes += self.block(*id).write_watched(0, *id, path, Some(&value.to_string()));
            }
            self.write_views(&frame.views);
            (self.first_bytes, self.first_tree_bytes) = (self.bytes(), self.chunk.tree_changes.size());
        }
        let measured =
            FIGURES.iter().enumerate().map(|(at, (name, _))| (*name, update.figures.map(|all| all[at].into())));
        for ((name, figure), last) in
            measured.chain([(NODE_COUNT, Some(frame.nodes.len() as i64))]).zip(&mut self.last_figures)
        {
            if let Some(figure) = figure.filter(|figure| last.replace(*figure) != Some(*figure)) {
                self.column_bytes += self.figures.write_value(number, ROOT, ("", name), &Scalar::Int(figure));
            }
        }
        update
            .events
            .iter()
            .for_each(|event| self.chunk.events.push(&(number, stored::Event::new(event, update.tick))));
        let ticks_later = update.tick - std::mem::replace(&mut self.chunk.last_tick, update.tick);
        let ends_tick = update.figures.is_some();
        self.chunk.times.push(&Time { ticks_later, time_ms: update.time_ms, lag: update.lag, ends_tick });
        self.updates += 1;
    }

    fn to_chunk(&self) -> Chunk {
        let blocks =
            self.blocks.iter().zip(0..).filter_map(|(block, number)| Some((number, block.as_ref()?.to_part())));
        Chunk { blocks: blocks.collect(), figures: self.figures.to_part(), ..self.chunk.clone() }
    }
}
