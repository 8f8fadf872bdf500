//! The game as checks read it. Nothing here runs a script's getter.

use crate::game::Game;
use crate::geometry::{Corners, from_2d, from_3d, transformed};
use crate::index::Index;
use glam::{Affine3A, Vec3};
use godot::classes::{CanvasItem, ClassDb, Node3D};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::Value;
use stage_model::children::Children;
use stage_model::frame::Frame;
use stage_model::node::{NodeId, ROOT, Space};
use stage_model::show;
use stage_model::view::View;
use std::cell::{OnceCell, RefCell};

pub struct Scene<'a> {
    pub game: &'a Game,
    pub index: &'a Index,
    pub frame: &'a Frame,
    pub children: &'a Children,
    /// The visible controls that might cover something.
    pub filled_controls: OnceCell<Vec<NodeId>>,
    /// Working out a key takes a pass over the tree.
    keys: RefCell<FxHashMap<NodeId, String>>,
}

impl<'a> Scene<'a> {
    pub fn new(game: &'a Game, children: &'a Children) -> Self {
        let index = &game.index;
        Self { game, index, frame: &index.frame, children, filled_controls: OnceCell::new(), keys: RefCell::default() }
    }

    pub fn key(&self, id: NodeId) -> String {
        self.keys.borrow_mut().entry(id).or_insert_with(|| self.frame.key(id)).clone()
    }

    pub fn is(&self, id: NodeId, class: &str) -> bool {
        self.frame.kind(id).is_a(class)
    }

    pub fn is_any(&self, id: NodeId, classes: &[&str]) -> bool {
        classes.iter().any(|class| self.is(id, class))
    }

    pub fn space(&self, id: NodeId) -> Space {
        self.frame.kind(id).space
    }

    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        (id != ROOT).then(|| self.frame.node(id).parent)
    }

    /// Whether `inner` is `outer` or lies below it.
    pub fn holds(&self, outer: NodeId, inner: NodeId) -> bool {
        self.frame.lineage(inner).any(|above| above == outer)
    }

    pub fn cast<T: Inherits<Node>>(&self, id: NodeId) -> Option<Gd<T>> {
        self.index.node(id).clone().try_cast().ok()
    }

    /// An engine property by name, which serves a 2D class and its 3D twin alike. Nil if it has none.
    pub fn raw(&self, id: NodeId, property: &str) -> Variant {
        ClassDb::singleton().class_get_property(self.index.node(id), property)
    }

    pub fn get<T: FromGodot>(&self, id: NodeId, property: &str) -> Option<T> {
        self.raw(id, property).try_to().ok()
    }

    pub fn is_on(&self, id: NodeId, property: &str) -> bool {
        self.get(id, property) == Some(true)
    }

    pub fn is_off(&self, id: NodeId, property: &str) -> bool {
        self.get(id, property) == Some(false)
    }

    pub fn shown(&self, id: NodeId, property: &str) -> Value {
        crate::values::read(self.index, &self.raw(id, property), 40)
    }

    pub fn call(&self, id: NodeId, method: &str, args: &[Variant]) -> Variant {
        self.index.node(id).clone().call(method, args)
    }

    pub fn id_of(&self, object: &Variant) -> Option<NodeId> {
        self.index.id_of(object.object_id()?)
    }

    pub fn transform(&self, id: NodeId) -> Affine3A {
        let node = self.index.node(id).clone();
        match self.space(id) {
            Space::Nowhere => Affine3A::IDENTITY,
            Space::World3D => from_3d(node.cast::<Node3D>().get_global_transform()),
            Space::World2D | Space::Ui => from_2d(node.cast::<CanvasItem>().get_global_transform()),
        }
    }

    pub fn is_visible(&self, id: NodeId) -> bool {
        match self.space(id) {
            Space::World3D => self.cast::<Node3D>(id).is_some_and(|node| node.is_visible_in_tree()),
            _ => self.cast::<CanvasItem>(id).is_some_and(|item| item.is_visible_in_tree()),
        }
    }

    pub fn own_box(&self, id: NodeId) -> Option<Corners> {
        self.index.facts(id).extent?(self.index.node(id).clone()).measure()
    }

    pub fn world_box(&self, id: NodeId) -> Option<Corners> {
        Some(transformed(self.own_box(id)?, self.transform(id)))
    }

    pub fn point(&self, id: NodeId, point: Vec3) -> Value {
        let space = self.space(id);
        show::vector(&point.to_array()[..space.dimensions()], space.decimals())
    }

    pub fn position(&self, id: NodeId) -> Value {
        self.point(id, self.transform(id).translation.into())
    }

    pub fn view(&self, id: NodeId) -> Option<&View> {
        self.frame.view(self.frame.node(id).surface)
    }

    /// The nearest viewport at or above it.
    pub fn viewport(&self, id: NodeId) -> NodeId {
        self.frame.lineage(id).find(|&above| self.index.facts(above).is_viewport).unwrap_or(ROOT)
    }

    /// The node and the unbroken run of 2D or of 3D nodes above it. Any other node ends what is handed down.
    pub fn run_above(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let dimensions = self.space(id).dimensions();
        self.frame.lineage(id).take_while(move |&above| dimensions > 0 && self.space(above).dimensions() == dimensions)
    }

    /// The node and those whose transform and, in 2D, colour and clipping it inherits.
    pub fn carriers(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let mut ended = false;
        self.run_above(id).take_while(move |&above| !std::mem::replace(&mut ended, self.is_on(above, "top_level")))
    }

    /// Whether the game, and not only Stage or the engine, has connected to any of these signals.
    pub fn is_heard(&self, id: NodeId, signals: &[&str]) -> bool {
        let node = self.index.node(id);
        let by_game = |connection: VarDictionary| {
            let callable = connection.get_or_nil("callable").to::<Callable>();
            let text = callable.to_string();
            // The engine's own are methods of C++ classes, or lead to a control's hidden parts.
            text != "stage" && !(callable.is_custom() && text.contains("::") && callable.method_name().is_none())
        };
        signals.iter().any(|&signal| {
            node.has_signal(signal)
                && node.has_connections(signal)
                && node.get_signal_connection_list(signal).iter_shared().any(by_game)
        })
    }

    /// Whether its script holds any of these words. One whose source is not at hand may.
    pub fn script_mentions(&self, id: NodeId, words: &[&str]) -> bool {
        std::iter::successors(self.index.node(id).get_script(), |script| script.get_base_script()).any(|script| {
            let source = script.get_source_code();
            source.is_empty() || words.iter().any(|&word| source.contains(word))
        })
    }

    /// Whether a script at or above it may ask for what it would otherwise be told by signal.
    pub fn is_polled(&self, id: NodeId, words: &[&str]) -> bool {
        self.frame.lineage(id).any(|above| self.script_mentions(above, words))
    }
}
