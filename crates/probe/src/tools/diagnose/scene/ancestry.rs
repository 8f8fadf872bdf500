//! What a node has from those above it. Each ancestor is examined once in a call, however many nodes ask.

use super::Scene;
use godot::classes::{CanvasItem, Node3D};
use stage_model::node::{NodeId, Space};

/// How far up a setting is handed down from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reach {
    Tree,
    /// The unbroken run of 2D or of 3D nodes. Any other node ends it.
    Run,
    /// The part of that whose transform and, in 2D, colour and clipping it inherits.
    Carriers,
}

/// It captures nothing, so its address stands for the question.
type Test = fn(&Scene, NodeId) -> bool;

impl Scene<'_> {
    pub fn next_above(&self, id: NodeId, reach: Reach) -> Option<NodeId> {
        let continues = |&parent: &NodeId| self.space(parent).dimensions() == self.space(id).dimensions();
        match reach {
            Reach::Tree => self.parent(id),
            Reach::Carriers if self.is_top_level(id) => None,
            Reach::Run | Reach::Carriers => self.parent(id).filter(continues),
        }
    }

    fn is_top_level(&self, id: NodeId) -> bool {
        match self.space(id) {
            Space::World3D => self.cast::<Node3D>(id).is_some_and(|node| node.is_set_as_top_level()),
            _ => self.cast::<CanvasItem>(id).is_some_and(|item| item.is_set_as_top_level()),
        }
    }

    fn first_in(&self, id: NodeId, reach: Reach) -> Option<NodeId> {
        (reach == Reach::Tree || self.space(id).dimensions() > 0).then_some(id)
    }

    /// The node and all within reach above it, nearest first.
    pub fn line(&self, id: NodeId, reach: Reach) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.first_in(id, reach), move |&below| self.next_above(below, reach))
    }

    /// Those of [`Self::line`] that pass the test.
    pub fn above(&self, id: NodeId, reach: Reach, test: Test) -> impl Iterator<Item = NodeId> {
        let first = self.nearest(self.first_in(id, reach), reach, test);
        std::iter::successors(first, move |&found| self.nearest(self.next_above(found, reach), reach, test))
    }

    fn nearest(&self, mut next: Option<NodeId>, reach: Reach, test: Test) -> Option<NodeId> {
        let (question, mut passed) = (|id: NodeId| (test as usize, reach, id), Vec::new());
        while let Some(id) = next {
            if let Some(&known) = self.nearest_above.borrow().get(&question(id)) {
                next = known;
                break;
            }
            passed.push(id);
            if test(self, id) {
                break;
            }
            next = self.next_above(id, reach);
        }
        self.nearest_above.borrow_mut().extend(passed.into_iter().map(|id| (question(id), next)));
        next
    }
}
