//! Going through a range of ticks, one chunk at a time, decoding only what a question reads.

use super::columns::{Cells, Selection};
use super::stored::{self, Chunk, Time, each};
use super::tree::{Need, PartialTree, Sought};
use crate::event::Event;
use crate::frame::{Change, Frame};
use crate::node::{NodeId, ROOT};
use crate::state::Scalar;
use crate::{Failure, Result};
use compact_str::CompactString;
use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// A chunk may pass its usual number only by the calls of one frozen tick.
const MAX_UPDATES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub nodes: &'a dyn Fn(&Sought) -> Need,
    /// Of their variables, readouts and watched paths. The rest read as absent.
    pub values: &'a dyn Fn(&str) -> bool,
    pub views: bool,
    pub events: bool,
    pub figures: bool,
}

impl Wanted<'static> {
    pub const NOTHING: Self =
        Self { nodes: &|_| Need::Nothing, values: &|_| false, views: false, events: false, figures: false };
    pub const FRAMES: Self = Self { nodes: &|_| Need::State, values: &|_| true, views: true, ..Self::NOTHING };
}

/// One tick of a replay, with what was wanted of it.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub frame: &'a Frame,
    pub events: &'a [Event],
    /// How many ticks old the state of a node that has been still may be.
    pub lag: u32,
    pub figures: &'a BTreeMap<CompactString, i64>,
    /// The nodes in which the tick's own reading, and not some call's, found a change.
    pub changed: &'a [NodeId],
    /// A node with a greater serial has come in this tick.
    pub newest_before: u64,
}

pub struct Replay<'a> {
    chunks: std::slice::Iter<'a, Arc<Chunk>>,
    ticks: RangeInclusive<u64>,
    wanted: Wanted<'a>,
    tree: PartialTree,
    open: Option<Decoded<'a>>,
    frame: Frame,
    events: Vec<Event>,
    figures: BTreeMap<CompactString, i64>,
    changed: Vec<NodeId>,
    newest_serial: u64,
}

/// What is left of one chunk.
struct Decoded<'a> {
    chunk: &'a Chunk,
    /// Each update's tick.
    times: Vec<(u64, Time)>,
    next: usize,
    tree_changes: Cow<'a, [u8]>,
    tree_bytes_read: usize,
    cells: Cells,
    figures: Cells,
    events: VecDeque<(u32, Event)>,
    views: VecDeque<(u32, Vec<stored::View>)>,
}

fn damaged(first: &Chunk, last: &Chunk) -> Failure {
    Failure::new(format!("The recording is damaged at frames {} to {}.", first.first_tick, last.last_tick))
}

impl<'a> Replay<'a> {
    pub(super) fn new(chunks: &'a [Arc<Chunk>], ticks: RangeInclusive<u64>, wanted: Wanted<'a>) -> Result<Self> {
        let end = chunks.partition_point(|chunk| chunk.first_tick <= *ticks.end());
        let first = chunks[..end].partition_point(|chunk| chunk.last_tick < *ticks.start());
        let start = chunks[..end.min(first + 1)].iter().rposition(|chunk| chunk.has_whole_tree());
        let (Some(start), Some(last)) = (start, chunks[..end].last()) else {
            return Err(Failure::new(format!("Frame {} is missing from the recording.", ticks.start())));
        };
        let (tree, frame) = Self::tree_before(&chunks[start..end], first - start, wanted)
            .ok_or_else(|| damaged(&chunks[start], last))?;
        let (events, figures, changed) = Default::default();
        let newest_serial = frame.tags.iter().map(|(_, tag)| tag.serial).max().unwrap_or(0);
        Ok(Self {
            chunks: chunks[first..end].iter(),
            ticks,
            wanted,
            tree,
            open: None,
            frame,
            events,
            figures,
            changed,
            newest_serial,
        })
    }

    /// As it is after so many of these chunks.
    fn tree_before(chunks: &[Arc<Chunk>], passed: usize, wanted: Wanted) -> Option<(PartialTree, Frame)> {
        let whole = chunks[0].whole_tree.as_ref()?;
        let mut tree = PartialTree::survey(whole, chunks.iter().map(|chunk| &chunk.tree_changes), wanted.nodes)?;
        let mut frame = Frame::default();
        each(&whole.unpack()?, |entry| {
            tree.change(entry).iter().for_each(|change| frame.apply(change));
            Some(())
        })?;
        for chunk in &chunks[..passed] {
            tree.advance(&mut &chunk.tree_changes.unpack()?[..], u32::MAX, |change| frame.apply(&change))?;
        }
        Some((tree, frame))
    }

    pub fn advance(&mut self) -> Result<Option<Moment<'_>>> {
        let mut open = match self.open.take().filter(|open| open.next < open.times.len()) {
            Some(open) => open,
            None => {
                let Some(chunk) = self.chunks.next() else { return Ok(None) };
                self.decode(chunk).ok_or_else(|| damaged(chunk, chunk))?
            }
        };
        let is_due = |open: &Decoded, last: u64| open.times.get(open.next).is_some_and(|(tick, _)| *tick <= last);
        while self.ticks.start().checked_sub(1).is_some_and(|before| is_due(&open, before)) {
            self.apply_update(&mut open).ok_or_else(|| damaged(open.chunk, open.chunk))?;
        }
        let Some(&(tick, _)) = open.times.get(open.next).filter(|(tick, _)| tick <= self.ticks.end()) else {
            return Ok(None);
        };
        let (mut lag, newest_before) = (0, self.newest_serial);
        self.events.clear();
        self.changed.clear();
        while is_due(&open, tick) {
            lag = lag.max(open.times[open.next].1.lag);
            self.apply_update(&mut open).ok_or_else(|| damaged(open.chunk, open.chunk))?;
        }
        let frame = &self.frame;
        if [Some(ROOT), frame.scene].into_iter().flatten().any(|id| frame.tags.get(id).is_none()) {
            return Err(damaged(open.chunk, open.chunk));
        }
        self.open = Some(open);
        Ok(Some(Moment {
            frame,
            events: &self.events,
            lag,
            figures: &self.figures,
            changed: &self.changed,
            newest_before,
        }))
    }

    fn decode(&self, chunk: &'a Chunk) -> Option<Decoded<'a>> {
        let (mut times, mut tick) = (Vec::new(), chunk.first_tick);
        each(&chunk.times.unpack()?, |time: Time| {
            tick = tick.checked_add(time.ticks_later).filter(|_| times.len() < MAX_UPDATES)?;
            times.push((tick, time));
            Some(())
        })?;
        (times.last()?.0 == chunk.last_tick).then_some(())?;
        let first = times.partition_point(|(tick, _)| tick < self.ticks.start()) as u32;
        let updates = first..times.partition_point(|(tick, _)| tick <= self.ticks.end()) as u32;
        let [mut cells, mut figures] = [(); 2].map(|()| Cells::new(times.len()));
        let selection = Selection {
            updates: updates.clone(),
            nodes: &|id| self.tree.may_need_state(id),
            values: self.wanted.values,
        };
        chunk.blocks.iter().try_for_each(|(block, part)| cells.read(*block, part, &selection))?;
        if self.wanted.figures {
            figures.read(0, &chunk.figures, &Selection { nodes: &|id| id == ROOT, values: &|_| true, ..selection })?;
        }
        let (mut events, mut views) = (VecDeque::new(), VecDeque::new());
        if self.wanted.events {
            each(&chunk.events.unpack()?, |(update, event): (u32, stored::Event)| {
                let tick = times.get(update as usize)?.0;
                events.extend(updates.contains(&update).then(|| Some((update, event.live(tick)?))).flatten());
                Some(())
            })?;
        }
        if self.wanted.views {
            each(&chunk.views.unpack()?, |(update, all): (u32, Vec<stored::View>)| {
                if update <= first {
                    views.clear();
                }
                views.extend((update < updates.end).then_some((update, all)));
                Some(())
            })?;
        }
        let tree_changes = chunk.tree_changes.unpack()?;
        Some(Decoded { chunk, times, next: 0, tree_changes, tree_bytes_read: 0, cells, figures, events, views })
    }

    fn apply_update(&mut self, open: &mut Decoded) -> Option<()> {
        let (update, (tick, time), frame) = (open.next as u32, open.times[open.next], &mut self.frame);
        (frame.tick, frame.time_ms) = (tick, time.time_ms);
        let mut entries = &open.tree_changes[open.tree_bytes_read..];
        self.tree.advance(&mut entries, update + 1, |change| {
            match &change {
                Change::Kind(..) => open.cells.forget_kinds(),
                Change::Node(_, node) => self.newest_serial = self.newest_serial.max(node.serial),
                _ => {}
            }
            frame.apply(&change);
        })?;
        open.tree_bytes_read = open.tree_changes.len() - entries.len();
        for cell in open.cells.take(open.next).filter(|cell| self.tree.needs_state_now(cell.id)) {
            // A chunk's first update has every state, changed or not.
            self.changed.extend((time.ends_tick && update > 0).then_some(cell.id));
            open.cells.apply(cell, frame);
        }
        for cell in open.figures.take(open.next) {
            if let Some((name, Scalar::Int(figure))) = open.figures.named(cell) {
                self.figures.insert(name.into(), figure);
            }
        }
        while let Some((_, event)) = open.events.pop_front_if(|(at, _)| *at <= update) {
            self.events.push(event);
        }
        while let Some((_, views)) = open.views.pop_front_if(|(at, _)| *at <= update) {
            frame.views = Arc::new(views.into_iter().map(Into::into).collect());
        }
        open.next += 1;
        // What is left over would be missing from the tree of the chunks that follow.
        (open.next < open.times.len() || entries.is_empty()).then_some(())
    }
}
