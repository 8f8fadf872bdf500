//! Keeping up with a node's script and groups.

use super::{Happened, Index, QUEUE, direct};
use crate::engine::unsupported::methods::{Hook, intercept};
use crate::engine::unsupported::{reloads, require};
use compact_str::CompactString;
use godot::prelude::*;
use stage_model::node::NodeId;
use std::sync::LazyLock;

/// A game may make up names without end.
const KEPT_GROUPS: usize = 2048;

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
        let script = direct::script(&slot.node).object_id_unchecked();
        if script != slot.script || groups_of(&slot.node) != self.frame.node(id).groups {
            self.read_again(id);
        }
    }

    fn read_again(&mut self, id: NodeId) {
        let (node, mut entry) = (self.node(id).clone(), self.frame.node(id).clone());
        let (script, known_kind) = (node.get_script(), entry.kind);
        (entry.groups, entry.kind) = (groups_of(&node), self.kind_of(&node, script.as_ref()));
        self.learn_groups(&entry.groups);
        self.slot_mut(id).script = script.map(|script| script.instance_id());
        if entry.kind != known_kind {
            self.arrivals.push(id);
        }
        self.resettle(id, entry);
    }

    /// A reloaded script may have other variables and signals, and getters that must not be run.
    pub(super) fn follow_reloads(&mut self) {
        let count = reloads::count();
        if std::mem::replace(&mut self.reloads_seen, count) == count {
            return;
        }
        self.kinds.forget_scripts();
        for id in 0..self.slots.len() as NodeId {
            if self.slots[id as usize].as_ref().is_some_and(|slot| slot.script.is_some()) {
                self.read_again(id);
            }
        }
    }

    pub(super) fn learn_groups(&mut self, groups: &[CompactString]) {
        for group in groups {
            if !self.groups.contains(group) {
                self.groups.insert(group.clone());
                self.shared.learn(|vocabulary| _ = vocabulary.groups.insert(group.as_str().into()));
            }
        }
    }

    /// Forgets the empty groups that the project's files do not name, once they are many.
    pub(super) fn forget_old_groups(&mut self) {
        let Some(scan) = self.shared.scan.get().filter(|_| self.groups.len() > KEPT_GROUPS + 2 * self.groups_in_use)
        else {
            return;
        };
        let empty: Vec<_> = self.groups.extract_if(|group| self.frame.group_size(group) == 0).collect();
        self.groups_in_use = self.groups.len();
        self.shared.learn(|vocabulary| {
            let made_up = empty.iter().filter(|group| !scan.groups.contains(group.as_str()));
            made_up.for_each(|group| _ = vocabulary.groups.remove(group.as_str()));
        });
    }

    /// Before a call, in an engine that does not tell of groups.
    pub fn verify_groups(&mut self) {
        if !*HEARS_OF_GROUPS {
            (0..self.slots.len() as NodeId).for_each(|id| self.verify(id));
        }
    }
}
