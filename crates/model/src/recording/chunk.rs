//! A run of ticks, compressed. Its steps and its states are apart, so that a search decodes only the nodes that it reads.

use super::Step;
use super::series::Predictor;
use crate::frame::Change;
use crate::node::{Node, NodeId, ROOT};
use crate::{Failure, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

const MAX_STEPS: u32 = 2048;
/// Reading one frame decodes one chunk, so they stay small; but not so small that the first frame is most of each.
const ENOUGH_BYTES: usize = 1 << 20;
const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// Up to this size a part may be compressed any number of times over; a larger one, [`MAX_RATIO`] times.
const ANY_RATIO_BYTES: u64 = 32 << 20;
const MAX_RATIO: u64 = 4096;
const MAX_NODES: NodeId = 1 << 22;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chunk {
    pub first_tick: u64,
    pub last_tick: u64,
    #[serde(with = "serde_bytes")]
    steps: Vec<u8>,
    #[serde(with = "serde_bytes")]
    columns: Vec<u8>,
}

#[derive(Default)]
pub struct OpenChunk {
    ticks: (u64, u64),
    step_count: u32,
    steps: Vec<u8>,
    columns: FxHashMap<NodeId, (Predictor, Vec<u8>)>,
    column_bytes: usize,
    first_step_bytes: usize,
}

impl OpenChunk {
    pub fn push(&mut self, step: &Step) {
        postcard::to_io(step, &mut self.steps).expect("writing to memory succeeds");
        for (id, state) in &step.states {
            let (predictor, bytes) = self.columns.entry(*id).or_default();
            let before = bytes.len();
            predictor.write(bytes, self.step_count, state);
            self.column_bytes += bytes.len() - before;
        }
        if self.step_count == 0 {
            (self.ticks.0, self.first_step_bytes) = (step.tick, self.bytes());
        }
        (self.ticks.1, self.step_count) = (step.tick, self.step_count + 1);
    }

    pub fn bytes(&self) -> usize {
        self.steps.len() + self.column_bytes
    }

    pub fn is_full(&self) -> bool {
        self.step_count >= MAX_STEPS || self.bytes() > ENOUGH_BYTES.max(3 * self.first_step_bytes)
    }

    pub fn seal(&self) -> Chunk {
        let mut columns: Vec<_> =
            self.columns.iter().map(|(id, (_, bytes))| (*id, serde_bytes::Bytes::new(bytes))).collect();
        columns.sort_unstable_by_key(|(id, _)| *id);
        let pack = |bytes: &[u8]| {
            let mut packed = zstd::bulk::compress(bytes, 1).expect("compressing in memory succeeds");
            packed.shrink_to_fit();
            packed
        };
        let columns = pack(&postcard::to_stdvec(&columns).expect("writing to memory succeeds"));
        Chunk { first_tick: self.ticks.0, last_tick: self.ticks.1, steps: pack(&self.steps), columns }
    }
}

fn unpack(packed: &[u8]) -> Option<Vec<u8>> {
    let limit = (packed.len() as u64 * MAX_RATIO).clamp(ANY_RATIO_BYTES, MAX_UNPACKED_BYTES);
    let size = zstd::zstd_safe::get_frame_content_size(packed).ok()?.filter(|size| *size <= limit)?;
    zstd::bulk::decompress(packed, size as usize).ok()
}

impl Chunk {
    pub fn bytes(&self) -> usize {
        self.steps.len() + self.columns.len()
    }

    /// Whether it goes on where the other ends.
    pub fn follows(&self, earlier: &Chunk) -> bool {
        earlier.last_tick.checked_add(1) == Some(self.first_tick)
    }

    /// Its steps, at least one, with those states of the wanted nodes that matter to these ticks.
    pub(super) fn decode(&self, ticks: &RangeInclusive<u64>, wanted: &dyn Fn(&Node) -> bool) -> Result<Vec<Step>> {
        self.try_decode(ticks, wanted).ok_or_else(|| {
            Failure::new(format!("The recording is damaged at frames {} to {}.", self.first_tick, self.last_tick))
        })
    }

    fn try_decode(&self, ticks: &RangeInclusive<u64>, wanted: &dyn Fn(&Node) -> bool) -> Option<Vec<Step>> {
        let (bytes, mut steps, mut tree) = (unpack(&self.steps)?, Vec::new(), Skeleton::default());
        let (mut rest, mut wanted_ids) = (&bytes[..], FxHashSet::default());
        while !rest.is_empty() && steps.last().is_none_or(|last: &Step| last.tick <= *ticks.end()) {
            let step: Step;
            (step, rest) = postcard::take_from_bytes(rest).ok()?;
            let due = steps.last().map_or(self.first_tick..=self.first_tick, |last| last.tick..=self.last_tick);
            due.contains(&step.tick).then_some(())?;
            tree.apply(&step)?;
            let nodes = step
                .changes
                .iter()
                .filter_map(|change| if let Change::Node(id, node) = change { Some((*id, node)) } else { None });
            wanted_ids.extend(nodes.filter(|(_, node)| wanted(node)).map(|(id, _)| id));
            steps.push(step);
        }
        let first_needed = steps.partition_point(|step| step.tick < *ticks.start()) as u32;
        let bytes = if wanted_ids.is_empty() { vec![0] } else { unpack(&self.columns)? };
        let columns: Vec<(NodeId, &[u8])> = postcard::from_bytes(&bytes).ok()?;
        for (id, mut column) in columns.into_iter().filter(|(id, _)| wanted_ids.contains(id)) {
            let mut predictor = Predictor::default();
            while !column.is_empty() && (predictor.peek(column)? as usize) < steps.len() {
                predictor.read(&mut column)?;
                if column.is_empty() || predictor.peek(column)? > first_needed {
                    steps[predictor.step as usize].states.push((id, predictor.state()));
                }
            }
        }
        (!steps.is_empty()).then_some(steps)
    }
}

/// Checks that stored steps only ever build a real tree, which the rest of the model relies on.
#[derive(Default)]
struct Skeleton {
    kinds: u32,
    /// By node: its serial, its parent and how many children it has.
    nodes: FxHashMap<NodeId, (u64, NodeId, usize)>,
    scene: Option<NodeId>,
}

impl Skeleton {
    fn apply(&mut self, step: &Step) -> Option<()> {
        for change in &step.changes {
            match change {
                Change::Kind(_) => self.kinds += 1,
                Change::Node(id, node) => {
                    (node.kind < self.kinds && *id < MAX_NODES && (*id != ROOT || node.parent == ROOT)).then_some(())?;
                    if let Some((serial, parent, _)) = self.nodes.get(id) {
                        (*serial == node.serial && *parent == node.parent).then_some(())?;
                        continue;
                    }
                    if *id != ROOT {
                        self.nodes.get_mut(&node.parent).filter(|(serial, ..)| *serial < node.serial)?.2 += 1;
                    }
                    self.nodes.insert(*id, (node.serial, node.parent, 0));
                }
                Change::Gone(id) => {
                    let (_, parent, _) = self.nodes.remove(id).filter(|(.., children)| *children == 0)?;
                    self.nodes.get_mut(&parent)?.2 -= 1;
                }
                Change::Scene(scene) => self.scene = *scene,
                Change::Unfollowed(_) | Change::Views(_) | Change::Watched { .. } => {}
            }
        }
        [Some(ROOT), self.scene].iter().flatten().all(|id| self.nodes.contains_key(id)).then_some(())
    }
}
