//! Child lists, derived from a frame when a query needs them.

use crate::frame::Frame;
use crate::node::{NodeId, ROOT};

pub struct Children {
    starts: Vec<u32>,
    ids: Vec<NodeId>,
}

impl Children {
    pub fn new(frame: &Frame) -> Self {
        let links: Vec<_> =
            frame.nodes.iter().filter(|(id, _)| *id != ROOT).map(|(id, node)| (node.parent, node.order, id)).collect();
        let mut starts = vec![0; frame.nodes.capacity() + 2];
        for (parent, ..) in &links {
            starts[*parent as usize + 2] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut placed = vec![(0, 0); links.len()];
        for (parent, order, id) in links {
            let next = &mut starts[parent as usize + 1];
            placed[*next as usize] = (order, id);
            *next += 1;
        }
        for range in starts.windows(2) {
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
