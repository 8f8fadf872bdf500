//! Child lists, derived from a frame when a query needs them.

use crate::frame::Frame;
use crate::node::{NodeId, ROOT};

pub struct Children {
    starts: Vec<u32>,
    ids: Vec<NodeId>,
}

impl Children {
    pub fn new(frame: &Frame) -> Self {
        let links = || frame.tags.iter().filter(|(id, _)| *id != ROOT).map(|(id, tag)| (tag.parent, tag.order, id));
        let mut starts = vec![0; frame.tags.capacity() + 2];
        links().for_each(|(parent, ..)| starts[parent as usize + 2] += 1);
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut placed = vec![(0, 0); frame.tags.len().saturating_sub(1)];
        links().for_each(|(parent, order, id)| {
            let next = &mut starts[parent as usize + 1];
            placed[*next as usize] = (order, id);
            *next += 1;
        });
        for range in starts.windows(2).filter(|range| range[1] - range[0] > 1) {
            placed[range[0] as usize..range[1] as usize].sort_unstable();
        }
        Self { starts, ids: placed.into_iter().map(|(_, id)| id).collect() }
    }

    pub fn of(&self, id: NodeId) -> &[NodeId] {
        &self.ids[self.starts[id as usize] as usize..self.starts[id as usize + 1] as usize]
    }

    /// `top` and all below it, in tree order.
    pub fn walk(&self, top: NodeId) -> impl Iterator<Item = NodeId> {
        let mut stack = vec![top];
        std::iter::from_fn(move || {
            let id = stack.pop()?;
            stack.extend(self.of(id).iter().rev());
            Some(id)
        })
    }
}
