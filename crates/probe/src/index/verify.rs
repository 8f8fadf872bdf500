//! Catching what no signal tells: a changed script, a group joined or left.

use super::{Index, direct};
use crate::shared::Shared;
use compact_str::CompactString;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use stage_model::node::NodeId;

/// A tree up to this size is checked whole before each query; a larger one, a share at a time.
const CHECKED_WHOLE: usize = 2048;
const SHARE_PER_QUERY: usize = 64;

/// Every group name known, with the number of its members in the index.
#[derive(Default)]
pub struct Groups {
    members: FxHashMap<CompactString, (StringName, usize)>,
    took_scan: bool,
}

impl Groups {
    fn known(&mut self, group: &str, shared: &Shared) -> &mut usize {
        if !self.members.contains_key(group) {
            shared.learn(|vocabulary| _ = vocabulary.groups.insert(group.into()));
        }
        &mut self.members.entry(group.into()).or_insert_with(|| (group.into(), 0)).1
    }

    pub fn join(&mut self, groups: &[CompactString], shared: &Shared) {
        groups.iter().for_each(|group| *self.known(group, shared) += 1);
    }

    pub fn leave(&mut self, groups: &[CompactString]) {
        for group in groups {
            self.members.entry(group.clone()).and_modify(|(_, count)| *count -= 1);
        }
    }
}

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
    pub fn verify(&mut self, id: NodeId) {
        let Some(Some(slot)) = self.slots.get(id as usize) else { return };
        let (script_id, groups) = (direct::script(&slot.node).object_id_unchecked(), groups_of(&slot.node));
        if script_id == slot.script && groups == self.frame.node(id).groups {
            return;
        }
        let (node, script, mut entry) = (slot.node.clone(), slot.node.get_script(), self.frame.node(id).clone());
        self.groups.leave(&entry.groups);
        self.groups.join(&groups, self.shared);
        (entry.groups, entry.kind) = (groups, self.kind_of(&node, script.as_ref()));
        if std::mem::replace(&mut self.slot_mut(id).script, script_id) != script_id {
            self.arrivals.push(id);
        }
        self.resettle(id, entry);
    }

    pub fn verify_next(&mut self, count: usize) {
        for _ in 0..count.min(self.slots.len()) {
            self.next_to_verify = (self.next_to_verify + 1) % self.slots.len();
            self.verify(self.next_to_verify as NodeId);
        }
    }

    pub fn verify_scripts(&mut self) {
        for id in 0..self.slots.len() {
            if self.slots[id]
                .as_ref()
                .is_some_and(|slot| direct::script(&slot.node).object_id_unchecked() != slot.script)
            {
                self.verify(id as NodeId);
            }
        }
    }

    /// Makes one group's members exactly the engine's.
    fn verify_group(&mut self, group: &str) {
        let has_group = |index: &Index, id: NodeId| index.frame.node(id).groups.iter().any(|name| name == group);
        let mut members = 0;
        // As plain values, which spares a check of each node.
        for node in self.tree.get_nodes_in_group(group).upcast_any_array().iter_shared() {
            if let Some(id) = node.object_id_unchecked().and_then(|instance| self.id_of(instance)) {
                members += 1;
                if !has_group(self, id) {
                    self.verify(id);
                }
            }
        }
        if self.groups.members.get(group).is_some_and(|(_, indexed)| *indexed != members) {
            let believed: Vec<NodeId> = self
                .frame
                .tags
                .iter()
                .filter(|(id, tag)| tag.is_grouped && has_group(self, *id))
                .map(|(id, _)| id)
                .collect();
            believed.into_iter().for_each(|id| self.verify(id));
        }
    }

    /// Checks the groups whose size is not what the index holds.
    pub fn verify_group_sizes(&mut self) {
        if let Some(scan) = self.shared.scan.get().filter(|_| !self.groups.took_scan) {
            self.groups.took_scan = true;
            self.shared.learn(|vocabulary| vocabulary.scripts = scan.scripts.clone());
            scan.groups.iter().for_each(|group| _ = self.groups.known(group, self.shared));
        }
        let differs =
            |(name, indexed): &(StringName, usize)| self.tree.get_node_count_in_group(name) as usize != *indexed;
        let groups: Vec<CompactString> =
            self.groups.members.iter().filter(|(_, group)| differs(group)).map(|(name, _)| name.clone()).collect();
        groups.iter().for_each(|group| self.verify_group(group));
    }

    /// Before a query: all that it names is made exact, and as much else as is cheap.
    pub fn verify_for(&mut self, classes: &[String], groups: &[String]) {
        self.verify_next(if self.slots.len() <= CHECKED_WHOLE { CHECKED_WHOLE } else { SHARE_PER_QUERY });
        self.verify_group_sizes();
        groups.iter().for_each(|group| self.verify_group(group));
        if classes.iter().any(|class| !godot::classes::ClassDb::singleton().class_exists(class)) {
            self.verify_scripts();
        }
    }
}
