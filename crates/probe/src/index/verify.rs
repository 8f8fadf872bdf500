//! Keeping up with a node's script and groups.

use super::{Happened, Index, QUEUE, direct};
use crate::unsupported::methods::{Hook, intercept};
use crate::unsupported::require;
use compact_str::CompactString;
use godot::prelude::*;
use stage_model::node::NodeId;
use std::sync::LazyLock;

/// No signal tells of a group joined or left, so the two methods must.
pub(super) static HEARS_OF_GROUPS: LazyLock<bool> = LazyLock::new(|| {
    let tell = || Hook::After(|node| QUEUE.lock().push((Happened::Altered, node)));
    let methods = [("add_to_group", 3683006648), ("remove_from_group", 3304788590)];
    let works = methods.into_iter().all(|(method, hash)| intercept("Node", method, hash, tell()));
    require(works, "the recording has a node's groups as they were when it was last looked at")
});

/// The engine's own groups start with an underscore.
pub fn groups_of(node: &Gd<Node>) -> Vec<CompactString> {
    let names = node.get_groups();
    let mut groups: Vec<CompactString> =
        names.iter_shared().map(|name| GString::from(&name).chars().iter().collect()).collect();
    groups.retain(|group| !group.starts_with('_'));
    groups.sort();
    groups
}

impl Index {
    pub(super) fn verify(&mut self, id: NodeId) {
        let Some(Some(slot)) = self.slots.get(id as usize) else { return };
        let (script_id, groups) = (direct::script(&slot.node).object_id_unchecked(), groups_of(&slot.node));
        if script_id == slot.script && groups == self.frame.node(id).groups {
            return;
        }
        let (node, script, mut entry) = (slot.node.clone(), slot.node.get_script(), self.frame.node(id).clone());
        self.learn_groups(&groups);
        (entry.groups, entry.kind) = (groups, self.kind_of(&node, script.as_ref()));
        if std::mem::replace(&mut self.slot_mut(id).script, script_id) != script_id {
            self.arrivals.push(id);
        }
        self.resettle(id, entry);
    }

    pub(super) fn learn_groups(&mut self, groups: &[CompactString]) {
        for group in groups {
            if !self.groups.contains(group) {
                self.groups.insert(group.clone());
                self.shared.learn(|vocabulary| _ = vocabulary.groups.insert(group.as_str().into()));
            }
        }
    }

    /// Before a call, in an engine that does not tell of groups.
    pub fn verify_groups(&mut self) {
        if !*HEARS_OF_GROUPS {
            (0..self.slots.len() as NodeId).for_each(|id| self.verify(id));
        }
    }
}
