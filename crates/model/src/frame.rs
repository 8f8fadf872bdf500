//! The whole game at one tick, live or recorded.

use crate::node::{Kind, KindId, Node, NodeId, ROOT, Role, Space, Tag};
use crate::state::{Physical, State};
use crate::table::Table;
use crate::view::{View, World};
use compact_str::CompactString;
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Copies share what they have in common.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Physics ticks run so far.
    pub tick: u64,
    pub time_ms: f64,
    pub nodes: Table<Node>,
    pub tags: Table<Tag>,
    /// For the nodes that are followed, and those that a query asked for.
    pub states: Table<Arc<State>>,
    pub kinds: Arc<Vec<Arc<Kind>>>,
    pub views: Arc<Vec<View>>,
    pub scene: Option<NodeId>,
    /// Watched properties, by node and path.
    pub watched: Arc<BTreeMap<(NodeId, String), Value>>,
    /// Grows whenever a node comes, goes or is changed.
    pub tree_version: u64,
    /// How many events the live game has had.
    pub event_count: u64,
    pub(crate) group_sizes: Arc<BTreeMap<CompactString, usize>>,
}

/// Anything that can change in a frame, other than a state.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// The next in the list, or one in the place of a kind that no node has.
    Kind(KindId, Arc<Kind>),
    Node(NodeId, Node),
    Gone(NodeId),
    /// The node lives on, but is no longer followed.
    Unfollowed(NodeId),
    Views(Arc<Vec<View>>),
    Scene(Option<NodeId>),
    /// The value is JSON; `None` ends the watch.
    Watched {
        id: NodeId,
        property: String,
        value: Option<String>,
    },
}

impl Frame {
    pub fn apply(&mut self, change: &Change) {
        match change {
            Change::Kind(id, kind) => {
                let (kinds, place) = (Arc::make_mut(&mut self.kinds), *id as usize);
                kinds.splice(place..kinds.len().min(place + 1), [kind.clone()]);
            }
            Change::Node(id, node) => {
                self.set_node(*id, Some(node.clone()));
            }
            Change::Gone(id) => {
                if self.watched_of(*id).next().is_some() {
                    Arc::make_mut(&mut self.watched).retain(|(node, _), _| node != id);
                }
                self.set_node(*id, None);
                self.states.set(*id, None);
            }
            Change::Unfollowed(id) => self.states.set(*id, None),
            Change::Views(views) => self.views = views.clone(),
            Change::Scene(scene) => {
                self.scene = *scene;
                self.tree_version += 1;
            }
            Change::Watched { id, property, value } => {
                let (watched, key) = (Arc::make_mut(&mut self.watched), (*id, property.clone()));
                match value {
                    Some(json) => watched.insert(key, serde_json::from_str(json).unwrap_or_default()),
                    None => watched.remove(&key),
                };
            }
        }
    }

    fn set_node(&mut self, id: NodeId, node: Option<Node>) {
        for group in self.nodes.get(id).iter().flat_map(|old| &old.groups) {
            let sizes = Arc::make_mut(&mut self.group_sizes);
            match sizes.get_mut(group) {
                Some(size @ 2..) => *size -= 1,
                _ => _ = sizes.remove(group),
            }
        }
        for group in node.iter().flat_map(|new| &new.groups) {
            *Arc::make_mut(&mut self.group_sizes).entry(group.clone()).or_default() += 1;
        }
        self.tags.set(id, node.as_ref().map(Tag::from));
        self.nodes.set(id, node);
        self.tree_version += 1;
    }

    pub fn group_size(&self, group: &str) -> usize {
        self.group_sizes.get(group).copied().unwrap_or(0)
    }

    pub fn watched_of(&self, id: NodeId) -> impl Iterator<Item = (&str, &Value)> {
        let from_first = self.watched.range((id, String::new())..);
        from_first.take_while(move |((node, _), _)| *node == id).map(|((_, path), value)| (path.as_str(), value))
    }

    /// Panics on an id that is not of this frame.
    #[inline]
    pub fn node(&self, id: NodeId) -> &Node {
        self.nodes.get(id).expect("a node of this frame")
    }

    #[inline]
    pub fn tag(&self, id: NodeId) -> &Tag {
        self.tags.get(id).expect("a node of this frame")
    }

    #[inline]
    pub fn kind(&self, id: NodeId) -> &Kind {
        &self.kinds[self.tag(id).kind as usize]
    }

    /// The nodes that snapshots list.
    pub fn things(&self) -> impl Iterator<Item = (NodeId, &Tag)> {
        self.tags.iter().filter(|(_, tag)| tag.role == Role::Tracked)
    }

    /// The nodes whose kind passes a test, which is asked once for each kind.
    pub fn of_kind(&self, test: impl Fn(&Kind) -> bool) -> impl Iterator<Item = NodeId> {
        let passes: Vec<bool> = self.kinds.iter().map(|kind| test(kind)).collect();
        let any = passes.contains(&true);
        self.tags.iter().take_while(move |_| any).filter(move |(_, tag)| passes[tag.kind as usize]).map(|(id, _)| id)
    }

    pub fn by_serial(&self, serial: u64) -> Option<NodeId> {
        self.tags.iter().find(|(_, tag)| tag.serial == serial).map(|(id, _)| id)
    }

    /// Whether the slot still holds the node with this serial.
    pub fn holds(&self, id: NodeId, serial: u64) -> bool {
        self.tags.get(id).is_some_and(|tag| tag.serial == serial)
    }

    /// The node itself, then each ancestor up to the root.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| (id != ROOT).then(|| self.tag(id).parent))
    }

    /// The nearest of itself and its ancestors that has a position.
    #[inline]
    pub fn anchor(&self, id: NodeId) -> Option<NodeId> {
        self.lineage(id).find(|&id| self.kind(id).space != Space::Nowhere)
    }

    /// Where it is, if it is anywhere and that was read.
    #[inline]
    pub fn place(&self, id: NodeId) -> Option<Place<'_>> {
        let anchor = self.anchor(id)?;
        let (space, surface) = (self.kind(anchor).space, self.tag(anchor).surface);
        Some(Place { space, surface, physical: &self.states.get(anchor)?.physical })
    }

    pub fn view(&self, surface: NodeId) -> Option<&View> {
        self.views.binary_search_by_key(&surface, |view| view.surface).ok().map(|index| &self.views[index])
    }

    pub fn world(&self, place: &Place) -> Option<World> {
        Some(self.view(place.surface)?.world(place.space))
    }

    /// The nodes that are current cameras.
    pub fn cameras(&self) -> impl Iterator<Item = NodeId> {
        self.views.iter().flat_map(|view| [view.camera(Space::World3D), view.camera_2d]).flatten()
    }
}

#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub space: Space,
    pub surface: NodeId,
    pub physical: &'a Physical,
}
