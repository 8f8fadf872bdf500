//! The types of clip format 3, in postcard's encoding. Their fields and variants go by position, and never change.
//!
//! What is meant to grow goes by name: columns, kinds of event, and the JSON of [`Kind`] and [`About`].

use crate::{enums, event, node, view};
use glam::{Affine2, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// Up to this size a part may be compressed any number of times over; a larger one, [`MAX_RATIO`] times.
const ANY_RATIO_BYTES: u64 = 32 << 20;
const MAX_RATIO: u64 = 4096;

/// A run of ticks. Each part is compressed by itself, so that a question unpacks only what it reads.
///
/// Within a chunk, time is counted in updates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Chunk {
    pub first_tick: u64,
    pub last_tick: u64,
    /// [`TreeEntry`]s that build the tree as it was before this chunk. Where they are missing, earlier chunks tell.
    pub(super) whole_tree: Option<Part>,
    /// Of pairs of an update and a [`TreeEntry`].
    pub(super) tree_changes: Part,
    /// Of [`Time`]s, one for each update.
    pub(super) times: Part,
    /// Of pairs of an update and an [`Event`].
    pub(super) events: Part,
    /// Of pairs of an update and all [`View`]s.
    pub(super) views: Part,
    /// Of [`Column`]s, as if of the first node.
    pub(super) figures: Part,
    /// Of [`Column`]s, by block of nodes. They start from nothing in each chunk.
    pub(super) blocks: Vec<(u32, Part)>,
}

impl Chunk {
    fn parts(&self) -> impl Iterator<Item = &Part> {
        let fixed = [&self.tree_changes, &self.times, &self.events, &self.views, &self.figures];
        self.whole_tree.iter().chain(fixed).chain(self.blocks.iter().map(|(_, part)| part))
    }

    pub fn bytes(&self) -> usize {
        self.parts().map(|part| part.bytes.len()).sum()
    }

    /// Whether a recording can start with it.
    pub fn has_whole_tree(&self) -> bool {
        self.whole_tree.is_some()
    }

    /// Whether it goes on where the other ends.
    pub fn follows(&self, earlier: &Chunk) -> bool {
        earlier.last_tick.checked_add(1) == Some(self.first_tick)
    }

    pub(super) fn packed(self: &Arc<Self>) -> Arc<Self> {
        if self.parts().all(|part| part.is_packed) {
            return self.clone();
        }
        let mut packer = zstd::bulk::Compressor::new(1).expect("there is memory for a compressor");
        let mut pack = |part: &Part| match part.is_packed {
            true => part.clone(),
            false => {
                Part { is_packed: true, bytes: packer.compress(&part.bytes).expect("compressing succeeds")[..].into() }
            }
        };
        Arc::new(Self {
            whole_tree: self.whole_tree.as_ref().map(&mut pack),
            tree_changes: pack(&self.tree_changes),
            times: pack(&self.times),
            events: pack(&self.events),
            views: pack(&self.views),
            figures: pack(&self.figures),
            blocks: self.blocks.iter().map(|(block, part)| (*block, pack(part))).collect(),
            ..**self
        })
    }
}

/// Values of one type, one after the other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    is_packed: bool,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

impl Part {
    pub fn push(&mut self, value: &impl Serialize) {
        put(&mut self.bytes, value);
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// `None` if it is damaged, as in all that reads a recording.
    pub fn unpack(&self) -> Option<Cow<'_, [u8]>> {
        if self.is_packed { unpack(&self.bytes).map(Cow::Owned) } else { Some(Cow::Borrowed(&self.bytes)) }
    }
}

pub fn unpack(packed: &[u8]) -> Option<Vec<u8>> {
    let limit = (packed.len() as u64 * MAX_RATIO).clamp(ANY_RATIO_BYTES, MAX_UNPACKED_BYTES);
    let size = zstd::zstd_safe::get_frame_content_size(packed).ok()?.filter(|size| *size <= limit)?;
    zstd::bulk::decompress(packed, size as usize).ok()
}

#[inline]
pub fn put(bytes: &mut Vec<u8>, value: &impl Serialize) {
    postcard::to_io(value, bytes).expect("writing to memory succeeds");
}

#[inline]
pub fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
    let value;
    (value, *bytes) = postcard::take_from_bytes(bytes).ok()?;
    Some(value)
}

/// Hands over each value of an unpacked part.
#[inline]
pub fn each<'a, T: Deserialize<'a>>(mut bytes: &'a [u8], mut visit: impl FnMut(T) -> Option<()>) -> Option<()> {
    while !bytes.is_empty() {
        visit(take(&mut bytes)?)?;
    }
    Some(())
}

/// The values of one name and type, for a block of nodes.
#[derive(Serialize, Deserialize)]
pub struct Column<'a> {
    pub name: &'a str,
    pub value_type: &'a str,
    /// When, and for which node. Apart from the values, since they repeat from tick to tick.
    #[serde(with = "serde_bytes")]
    pub heads: &'a [u8],
    #[serde(with = "serde_bytes")]
    pub values: &'a [u8],
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Time {
    /// Since the update before, or for the first since the chunk's first tick.
    pub ticks_later: u64,
    pub time_ms: f64,
    pub lag: u32,
    pub ends_tick: bool,
}

#[derive(Serialize, Deserialize)]
pub enum TreeEntry<'a> {
    /// With a [`Kind`] as JSON.
    Kind(u32, &'a str),
    Node(u32, #[serde(borrow)] Node<'a>),
    Gone(u32),
    Unfollowed(u32),
    Scene(Option<u32>),
}

#[derive(Serialize, Deserialize)]
pub struct Node<'a> {
    pub serial: u64,
    pub name: &'a str,
    pub parent: u32,
    pub order: u32,
    pub kind: u32,
    #[serde(borrow)]
    pub groups: Vec<&'a str>,
    pub role: Role,
    pub surface: u32,
}

/// An enum with the variants of a live one, and the conversions between the two.
macro_rules! twin {
    ($name:ident = $live:ty: $($variant:ident),+) => {
        #[derive(Clone, Copy, Serialize, Deserialize)]
        pub enum $name { $($variant),+ }

        impl From<$live> for $name {
            fn from(live: $live) -> Self {
                match live { $(<$live>::$variant => Self::$variant),+ }
            }
        }

        impl From<$name> for $live {
            fn from(stored: $name) -> Self {
                match stored { $($name::$variant => Self::$variant),+ }
            }
        }
    };
}

twin!(Role = node::Role: Tracked, Logic, Plain);
twin!(Space = node::Space: Nowhere, World2D, World3D, Ui);
twin!(Family = node::Family: Character, Camera, RigidBody, Area, Widget, Map, StaticBody, Other, Visual, Light, Shape);
twin!(EnumOrigin = enums::Origin: Engine, Declared, Guessed);

impl<'a> From<&'a node::Node> for Node<'a> {
    fn from(node: &'a node::Node) -> Self {
        let node::Node { serial, parent, order, kind, role, surface, .. } = *node;
        let groups = node.groups.iter().map(|group| group.as_str()).collect();
        Self { serial, name: &node.name, parent, order, kind, groups, role: role.into(), surface }
    }
}

impl From<Node<'_>> for node::Node {
    fn from(Node { serial, name, parent, order, kind, groups, role, surface }: Node) -> Self {
        let groups = groups.into_iter().map(Into::into).collect();
        Self { serial, name: name.into(), parent, order, kind, groups, role: role.into(), surface }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Kind {
    class: String,
    script: Option<String>,
    class_name: Option<String>,
    lineage: Vec<String>,
    space: Space,
    family: Family,
    readouts: Vec<String>,
    variables: Vec<String>,
    signals: Vec<String>,
    enums: BTreeMap<String, (EnumOrigin, Vec<(String, i64)>)>,
    read_in_turns: Vec<String>,
    is_unheard_on_entry: bool,
}

impl From<node::Kind> for Kind {
    fn from(kind: node::Kind) -> Self {
        Self {
            class: kind.class,
            script: kind.script,
            class_name: kind.class_name,
            lineage: kind.lineage,
            space: kind.space.into(),
            family: kind.family.into(),
            readouts: kind.readouts,
            variables: kind.variables,
            signals: kind.signals,
            enums: kind.enums.into_iter().map(|(name, it)| (name, (it.origin.into(), it.names))).collect(),
            read_in_turns: kind.read_in_turns,
            is_unheard_on_entry: kind.is_unheard_on_entry,
        }
    }
}

impl From<Kind> for node::Kind {
    fn from(kind: Kind) -> Self {
        let choices = |(origin, names): (EnumOrigin, _)| enums::Choices { names, origin: origin.into() };
        Self {
            class: kind.class,
            script: kind.script,
            class_name: kind.class_name,
            lineage: kind.lineage,
            space: kind.space.into(),
            family: kind.family.into(),
            readouts: kind.readouts,
            variables: kind.variables,
            signals: kind.signals,
            enums: kind.enums.into_iter().map(|(name, it)| (name, choices(it))).collect(),
            read_in_turns: kind.read_in_turns,
            is_unheard_on_entry: kind.is_unheard_on_entry,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Event<'a> {
    /// As replies name it.
    pub kind: &'a str,
    /// Each with its serial and path.
    #[serde(borrow)]
    pub parties: [Option<(u64, &'a str)>; 2],
    pub name: &'a str,
    pub args: &'a str,
    /// Counted from its update's tick.
    pub ticks_earlier: i64,
}

impl<'a> Event<'a> {
    pub fn new(event: &'a event::Event, tick: u64) -> Self {
        let parties = [&event.node, &event.other].map(|party| party.as_ref().map(|it| (it.serial, it.path.as_str())));
        let ticks_earlier = tick.wrapping_sub(event.tick) as i64;
        Self { kind: event.kind.name(), parties, name: &event.name, args: &event.args, ticks_earlier }
    }

    /// `None` for a kind that only a later Stage knows.
    pub fn live(&self, tick: u64) -> Option<event::Event> {
        let [node, other] =
            self.parties.map(|party| party.map(|(serial, path)| event::Party { serial, path: path.into() }));
        let (tick, kind) = (tick.wrapping_sub(self.ticks_earlier as u64), event::EventKind::named(self.kind)?);
        Some(event::Event { tick, kind, node, other, name: self.name.into(), args: self.args.into() })
    }
}

#[derive(Serialize, Deserialize)]
pub struct View {
    surface: u32,
    worlds: [u64; 2],
    size: [f32; 2],
    canvas_to_viewport: [f32; 6],
    camera_2d: Option<u32>,
    camera_3d: Option<Camera>,
}

#[derive(Serialize, Deserialize)]
struct Camera {
    node: u32,
    position: [f32; 3],
    frustum: [[f32; 4]; 6],
}

impl From<&view::View> for View {
    fn from(view: &view::View) -> Self {
        let camera = |it: &view::Camera| Camera {
            node: it.node,
            position: it.position.into(),
            frustum: it.frustum.map(Into::into),
        };
        Self {
            surface: view.surface,
            worlds: [view.world_2d, view.world_3d],
            size: view.size.into(),
            canvas_to_viewport: view.canvas_to_viewport.to_cols_array(),
            camera_2d: view.camera_2d,
            camera_3d: view.camera_3d.as_ref().map(camera),
        }
    }
}

impl From<View> for view::View {
    fn from(view: View) -> Self {
        let camera = |it: Camera| view::Camera {
            node: it.node,
            position: Vec3::from(it.position),
            frustum: it.frustum.map(Vec4::from),
        };
        Self {
            surface: view.surface,
            world_2d: view.worlds[0],
            world_3d: view.worlds[1],
            size: Vec2::from(view.size),
            canvas_to_viewport: Affine2::from_cols_array(&view.canvas_to_viewport),
            camera_2d: view.camera_2d,
            camera_3d: view.camera_3d.map(camera),
        }
    }
}

/// A clip's body.
#[derive(Serialize, Deserialize)]
pub struct Clip<'a> {
    /// An [`About`] as JSON.
    pub about: &'a str,
    /// By path in `user://`.
    #[serde(borrow)]
    pub saves: Vec<(&'a str, &'a serde_bytes::Bytes)>,
    pub chunks: Vec<Arc<Chunk>>,
}

#[derive(Serialize, Deserialize)]
pub struct About {
    pub transcript: String,
    pub classes: BTreeSet<String>,
    pub groups: BTreeSet<String>,
    pub scripts: BTreeSet<String>,
}
