//! What a node is: the facts that rarely change.

use crate::enums::Choices;
use compact_str::CompactString;
use rustc_hash::FxBuildHasher;
use std::collections::BTreeMap;
use std::hash::BuildHasher;

/// A slot in a frame. Slots are reused; [`Node::serial`] is not.
pub type NodeId = u32;
pub type KindId = u32;
pub const ROOT: NodeId = 0;

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Counts entries into the tree during one run.
    pub serial: u64,
    pub name: CompactString,
    /// The root is its own parent.
    pub parent: NodeId,
    /// Sorts siblings.
    pub order: u32,
    pub kind: KindId,
    pub groups: Vec<CompactString>,
    pub role: Role,
    /// The viewport, or for 2D and UI the canvas layer, that draws it.
    pub surface: NodeId,
}

/// A node less its name and groups: what a pass over a whole frame reads, in a third of the memory.
#[derive(Clone, Copy, Debug)]
pub struct Tag {
    pub serial: u64,
    pub parent: NodeId,
    pub order: u32,
    pub kind: KindId,
    pub surface: NodeId,
    pub role: Role,
    pub is_grouped: bool,
    pub(crate) name_hash: u32,
}

pub(crate) fn name_hash(name: &str) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

impl From<&Node> for Tag {
    fn from(node: &Node) -> Self {
        let Node { serial, parent, order, kind, surface, role, .. } = *node;
        let (is_grouped, name_hash) = (!node.groups.is_empty(), name_hash(&node.name));
        Self { serial, parent, order, kind, surface, role, is_grouped, name_hash }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A thing in the game: snapshots list it.
    Tracked,
    /// A script with no place in the world, such as an autoload: its variables are followed.
    Logic,
    /// A part or a container: listed only on request.
    Plain,
}

/// An engine class together with a script.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kind {
    pub class: String,
    pub script: Option<String>,
    pub class_name: Option<String>,
    /// Every name that a class filter can match: script classes, then engine classes.
    pub lineage: Vec<String>,
    pub space: Space,
    pub family: Family,
    /// Engine properties that a control shows to the player. A state's values are these, then `variables`.
    pub readouts: Vec<String>,
    /// Script variables that may hold a scalar and have no getter. A name may be a path, such as `stats.health`.
    pub variables: Vec<String>,
    /// The signals that are recorded for every node of this kind.
    pub signals: Vec<String>,
    /// By variable.
    pub enums: BTreeMap<String, Choices>,
    /// The values that were not read on every tick, as rich text was not in an older clip.
    pub read_in_turns: Vec<String>,
    /// It may emit a signal as it enters the tree, before Stage can hear it.
    pub is_unheard_on_entry: bool,
}

impl Kind {
    pub fn is_a(&self, class: &str) -> bool {
        self.lineage.iter().any(|name| name == class)
    }

    pub fn value_names(&self) -> impl Iterator<Item = &str> {
        self.readouts.iter().chain(&self.variables).map(String::as_str)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Space {
    #[default]
    Nowhere,
    World2D,
    World3D,
    Ui,
}

impl Space {
    pub fn dimensions(self) -> usize {
        match self {
            Space::Nowhere => 0,
            Space::World2D | Space::Ui => 2,
            Space::World3D => 3,
        }
    }

    /// Decimals that matter: centimetres in 3D, tenths of a pixel in 2D.
    pub fn decimals(self) -> i32 {
        if self == Space::World3D { 2 } else { 1 }
    }
}

/// In the order that a newcomer wants to hear of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Character,
    Camera,
    RigidBody,
    Area,
    Widget,
    Map,
    StaticBody,
    #[default]
    Other,
    Visual,
    Light,
    Shape,
}

impl Family {
    pub fn has_velocity(self) -> bool {
        matches!(self, Family::Character | Family::RigidBody)
    }

    pub fn moves_or_senses(self) -> bool {
        self.has_velocity() || self == Family::Area
    }
}
