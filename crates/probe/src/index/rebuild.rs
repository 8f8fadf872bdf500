//! Starting over after a panic, which may have left freed nodes in the index.

use super::{Index, Slot};
use crate::engine::window::root_of;
use stage_model::event::{Event, EventKind};
use stage_model::frame::Change;
use stage_model::node::{NodeId, ROOT};
use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};

impl Index {
    pub(super) fn rebuild(&mut self) {
        let root = root_of(&self.tree).upcast::<godot::classes::Node>();
        self.forget_all_but_the_root();
        let mut due = if self.slots.is_empty() { vec![root] } else { root.get_children().iter_shared().collect() };
        due.reverse();
        while let Some(node) = due.pop() {
            let first_child = due.len();
            due.extend(node.get_children().iter_shared());
            due[first_child..].reverse();
            // The same node may cause a panic again, which must not cost the rest of the tree.
            let instance = node.instance_id();
            if catch_unwind(AssertUnwindSafe(|| self.insert(node))).is_err()
                && self.id_of(instance).is_some_and(|id| self.frame.tags.get(id).is_none())
                && let Some(id) = self.by_instance.remove(&instance)
            {
                self.slots[id as usize] = None;
                self.surfaces.retain(|surface| *surface != id);
            }
        }
        let marker = "Stage failed inside the game, and read the whole tree anew";
        self.note(Event::new(self.frame.tick, EventKind::Marker, marker));
        self.note_lost_events(1);
    }

    /// Calls nothing of the engine.
    fn forget_all_but_the_root(&mut self) {
        let has_root = self.frame.tags.get(ROOT).is_some();
        self.slots.truncate(has_root.into());
        self.slots.iter_mut().flatten().for_each(|Slot { followed, .. }| *followed = None);
        self.by_instance.retain(|_, id| has_root && *id == ROOT);
        self.surfaces.retain(|id| has_root && *id == ROOT);
        (self.followed, self.still_from, self.vacant, self.arrivals) = Default::default();
        (self.measured_at, self.views_read_at) = (None, None);
        self.change(Change::Scene(None));
        // A child came after its parent, and goes before it.
        let mut ids: Vec<NodeId> = self.frame.tags.iter().map(|(id, _)| id).filter(|id| *id != ROOT).collect();
        ids.sort_by_key(|id| Reverse(self.frame.tag(*id).serial));
        ids.into_iter().for_each(|id| self.change(Change::Gone(id)));
        if has_root {
            self.settle_role(ROOT, self.frame.node(ROOT).clone());
        }
    }
}
