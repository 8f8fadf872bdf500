//! The tree as the model sees it, kept current through the tree's own signals.
//!
//! Signals only queue what happened; [`Index::sync`] works it in. By then a node that was just added has had its
//! `_ready`, and whatever its maker did to it in the same frame.

pub mod bounds;
mod character;
mod direct;
mod followed;
mod handle;
mod journal;
mod kinds;
pub mod readouts;
mod rebuild;
mod roles;
mod sample;
mod verify;
mod views;

pub use character::CharacterBody;
pub use kinds::KindFacts;

use crate::engine::unsupported::signals::{Emission, overhear};
use crate::engine::window::root_of;
use compact_str::CompactString;
use followed::Followed;
use godot::prelude::*;
use kinds::Kinds;
use rustc_hash::{FxHashMap, FxHashSet};
use stage_model::children::Children;
use stage_model::event::{Event, EventKind};
use stage_model::filter::Vocabulary;
use stage_model::frame::{Change, Frame};
use stage_model::node::{self as model, NodeId, ROOT, Role};
use stage_probe_core::lock::Lock;
use stage_probe_core::panics;
use stage_probe_core::shared::Shared;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

#[derive(Clone, Copy)]
enum Happened {
    Added,
    Removed,
    Renamed,
    /// Its script or its groups may be others.
    Altered,
}

static QUEUE: Lock<Vec<(Happened, InstanceId)>> = Lock::new(Vec::new());
/// No signal tells which child moved, only that something in the tree did.
static MAYBE_REORDERED: AtomicBool = AtomicBool::new(false);

struct Slot {
    node: Gd<Node>,
    script: Option<InstanceId>,
    /// The tracked node that its untracked children are parts of.
    holder: Option<NodeId>,
    /// The tracked node whose bounds it counts in.
    part_of: Option<NodeId>,
    /// Its place in `followed`.
    followed: Option<u32>,
    /// It is followed because a watch asks for it.
    pinned: bool,
}

pub struct Index {
    frame: Frame,
    journal: journal::Journal,
    /// Nodes that came, or got another script, since the game last took them.
    arrivals: Vec<NodeId>,
    /// Grows whenever the game may have changed.
    epoch: u64,
    shared: &'static Shared,
    tree: Gd<SceneTree>,
    slots: Vec<Option<Slot>>,
    vacant: Vec<NodeId>,
    by_instance: FxHashMap<InstanceId, NodeId>,
    serials: u64,
    kinds: Kinds,
    followed: Vec<Followed>,
    /// For each of those, the tick from which it counts as still.
    still_from: Vec<u64>,
    surfaces: Vec<NodeId>,
    /// Those that the vocabulary has been told of.
    groups: FxHashSet<CompactString>,
    /// How many of those had members when the others were last forgotten.
    groups_in_use: usize,
    reloads_seen: u64,
    children: Option<(u64, Arc<Children>)>,
    /// Epochs.
    measured_at: Option<u64>,
    views_read_at: Option<u64>,
}

impl Index {
    pub fn new(shared: &'static Shared, tree: Gd<SceneTree>) -> Self {
        overhear(&tree, "node_added", |emission| queue(Happened::Added, emission));
        overhear(&tree, "node_removed", |emission| queue(Happened::Removed, emission));
        overhear(&tree, "node_renamed", |emission| queue(Happened::Renamed, emission));
        overhear(&tree, "tree_changed", |_| MAYBE_REORDERED.store(true, Ordering::Relaxed));
        LazyLock::force(&verify::HEARS_OF_GROUPS);
        crate::engine::unsupported::reloads::start();
        Self {
            frame: Frame::default(),
            journal: Default::default(),
            arrivals: Vec::new(),
            views_read_at: None,
            epoch: 0,
            shared,
            tree,
            slots: Vec::new(),
            vacant: Vec::new(),
            by_instance: FxHashMap::default(),
            serials: 0,
            kinds: Kinds::default(),
            followed: Vec::new(),
            still_from: Vec::new(),
            surfaces: Vec::new(),
            groups: FxHashSet::default(),
            groups_in_use: 0,
            reloads_seen: 0,
            children: None,
            measured_at: None,
        }
    }

    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// The game may have changed, so what was read is to be read again.
    pub fn outdate(&mut self) {
        self.epoch += 1;
    }

    pub fn take_arrivals(&mut self) -> Vec<NodeId> {
        std::mem::take(&mut self.arrivals)
    }

    fn slot(&self, id: NodeId) -> &Slot {
        self.slots[id as usize].as_ref().expect("an indexed node")
    }

    fn slot_mut(&mut self, id: NodeId) -> &mut Slot {
        self.slots[id as usize].as_mut().expect("an indexed node")
    }

    pub fn node(&self, id: NodeId) -> &Gd<Node> {
        &self.slot(id).node
    }

    pub fn facts(&self, id: NodeId) -> &Rc<KindFacts> {
        &self.kinds.facts[self.frame.tag(id).kind as usize]
    }

    pub fn id_of(&self, instance: InstanceId) -> Option<NodeId> {
        self.by_instance.get(&instance).copied()
    }

    pub fn vocabulary(&self) -> Arc<Vocabulary> {
        self.shared.vocabulary()
    }

    pub fn sync(&mut self) {
        let queue = std::mem::take(&mut *QUEUE.lock());
        let outcome = panics::contained(|| {
            if !queue.is_empty() {
                panics::test_point("sync", self.frame.tick);
                self.work_in(&queue);
                self.forget_old_groups();
            }
            self.follow_reloads();
            Ok(())
        });
        if outcome.is_err() {
            self.rebuild();
        }
        if !queue.is_empty() {
            direct::NODE_LEFT.store(!QUEUE.lock().is_empty(), Ordering::Relaxed);
        }
        let scene = self.tree.get_current_scene().and_then(|scene| self.id_of(scene.instance_id()));
        if scene != self.frame.scene {
            self.change(Change::Scene(scene));
            if let Some(scene) = scene {
                let file = self.node(scene).get_scene_file_path().to_string();
                self.note(Event {
                    node: Some(self.party(scene)),
                    ..Event::new(self.frame.tick, EventKind::Scene, file)
                });
            }
        }
    }

    fn work_in(&mut self, queue: &[(Happened, InstanceId)]) {
        // A node that came and went again in this batch is never seen; one that came twice counts where it last did.
        let mut seen = FxHashSet::default();
        let mut arrivals = Vec::new();
        for &(happened, instance) in queue.iter().rev() {
            if matches!(happened, Happened::Added | Happened::Removed)
                && seen.insert(instance)
                && matches!(happened, Happened::Added)
            {
                arrivals.push(instance);
            }
        }
        // Children leave before their parents.
        let removals = queue.iter().filter(|(happened, _)| matches!(happened, Happened::Removed));
        let departures: Vec<NodeId> = removals.filter_map(|(_, instance)| self.by_instance.remove(instance)).collect();
        self.note_tops(EventKind::Free, &departures);
        departures.into_iter().for_each(|id| self.remove(id));
        let (is_start, first, known_serials) = (self.slots.is_empty(), self.arrivals.len(), self.serials);
        for node in arrivals.into_iter().rev().filter_map(|instance| Gd::<Node>::try_from_instance_id(instance).ok()) {
            self.insert(node);
        }
        if !is_start {
            let arrived = self.arrivals[first..].to_vec();
            self.note_tops(EventKind::Spawn, &arrived);
        }
        for &(happened, instance) in queue {
            match (happened, self.id_of(instance)) {
                (Happened::Renamed, Some(id)) => {
                    let name = name_of(self.node(id));
                    self.edit(id, |node| node.name = name);
                }
                // One that has just come was read as it is now.
                (Happened::Altered, Some(id)) if self.frame.tag(id).serial <= known_serials => self.verify(id),
                _ => {}
            }
        }
    }

    fn edit(&mut self, id: NodeId, edit: impl FnOnce(&mut model::Node)) {
        let mut node = self.frame.node(id).clone();
        edit(&mut node);
        if node != *self.frame.node(id) {
            self.change(Change::Node(id, node));
        }
    }

    fn insert(&mut self, node: Gd<Node>) {
        let parent = match node.get_parent() {
            None if self.slots.is_empty() && node == root_of(&self.tree).upcast() => ROOT,
            None => return,
            Some(parent) => match self.id_of(parent.instance_id()) {
                Some(id) if !self.is_internal(&node, id) => id,
                _ => return,
            },
        };
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as NodeId - 1
        });
        let script = node.get_script();
        let (kind, groups) = (self.kind_of(&node, script.as_ref()), verify::groups_of(&node));
        self.learn_groups(&groups);
        overhear(&node, "script_changed", |emission| QUEUE.lock().push((Happened::Altered, emission.emitter)));
        self.serials += 1;
        // Sibling order is read when it is asked for; until then, the newest is last.
        let (serial, order) = (self.serials, self.serials as u32);
        let entry =
            model::Node { serial, name: name_of(&node), parent, order, kind, groups, role: Role::Plain, surface: ROOT };
        self.by_instance.insert(node.instance_id(), id);
        let script = script.map(|script| script.instance_id());
        self.slots[id as usize] =
            Some(Slot { node, script, holder: None, part_of: None, followed: None, pinned: false });
        if self.kinds.facts[kind as usize].is_surface() {
            self.surfaces.insert(self.surfaces.partition_point(|other| *other < id), id);
        }
        self.settle_role(id, entry);
        self.arrivals.push(id);
    }

    fn is_internal(&self, node: &Gd<Node>, parent: NodeId) -> bool {
        if !self.facts(parent).may_have_internal_children {
            return false;
        }
        let parent = self.node(parent);
        let (own, all) = (parent.get_child_count(), parent.get_child_count_ex().include_internal(true).done());
        let place = |node: &Gd<Node>| node.get_index_ex().include_internal(true).done();
        own != all
            && (own == 0 || parent.get_child(0).is_none_or(|first| !(0..own).contains(&(place(node) - place(&first)))))
    }

    fn remove(&mut self, id: NodeId) {
        self.unfollow(id);
        self.leave_owner(id);
        if self.facts(id).is_surface() {
            self.surfaces.retain(|surface| *surface != id);
        }
        self.views_read_at = None;
        if self.frame.scene == Some(id) {
            self.change(Change::Scene(None));
        }
        self.slots[id as usize] = None;
        self.vacant.push(id);
        self.change(Change::Gone(id));
    }

    /// Child lists in the engine's present order.
    pub fn children(&mut self) -> Arc<Children> {
        let mut children = match self.children.take() {
            Some((version, children)) if version == self.frame.tree_version => children,
            _ => Arc::new(Children::new(&self.frame)),
        };
        if MAYBE_REORDERED.swap(false, Ordering::Relaxed) && self.mend_order(&children) {
            children = Arc::new(Children::new(&self.frame));
        }
        self.children = Some((self.frame.tree_version, children.clone()));
        children
    }

    fn mend_order(&mut self, children: &Children) -> bool {
        let mut mended = false;
        for parent in 0..self.slots.len() as NodeId {
            let ids = children.of(parent);
            let place = |id: &NodeId| direct::place(self.node(*id), &true);
            if ids.len() > 1 && !ids.iter().map(place).is_sorted() {
                let places: Vec<i64> = ids.iter().map(place).collect();
                ids.iter().zip(places).for_each(|(id, place)| self.edit(*id, |node| node.order = place as u32));
                mended = true;
            }
        }
        mended
    }
}

fn queue(happened: Happened, emission: Emission) {
    direct::NODE_LEFT.fetch_or(matches!(happened, Happened::Removed), Ordering::Relaxed);
    QUEUE.lock().extend(emission.arguments[0].object_id_unchecked().map(|node| (happened, node)));
}

fn name_of(node: &Gd<Node>) -> CompactString {
    GString::from(&node.get_name()).chars().iter().collect()
}
