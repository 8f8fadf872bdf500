//! The game as checks read it. Nothing here runs a script's getter.

pub mod ancestry;
pub mod memos;

use crate::engine::declarations;
use crate::engine::geometry::{Corners, transformed};
use crate::engine::properties;
use crate::index::Index;
use crate::objects::connections;
use crate::runtime::Game;
use ancestry::Reach;
use glam::{Affine3A, Vec3};
use godot::obj::{Bounds, bounds::DeclEngine};
use godot::prelude::*;
use memos::{Filled, LayersInUse};
use rustc_hash::FxHashMap;
use serde_json::Value;
use stage_model::children::Children;
use stage_model::frame::Frame;
use stage_model::node::{NodeId, ROOT, Space};
use stage_model::show;
use stage_model::view::View;
use std::cell::{OnceCell, RefCell};

/// Working out a key takes a pass over the tree, so past this many a node goes by its path.
const MOST_KEYS: usize = 8;

type Memo<Question, Answer> = RefCell<FxHashMap<Question, Answer>>;

pub struct Scene<'a> {
    pub game: &'a Game,
    pub index: &'a Index,
    pub frame: &'a Frame,
    pub children: &'a Children,
    pub filled_controls: OnceCell<Vec<Filled>>,
    pub layers_in_use: Memo<(Space, u32), LayersInUse>,
    /// The layers on which some area listens for other areas.
    pub awaited_layers: Memo<Space, u32>,
    pub nearest_above: Memo<(usize, Reach, NodeId), Option<NodeId>>,
    keys: Memo<NodeId, String>,
    /// By script and word.
    mentions: Memo<(InstanceId, &'static str), bool>,
}

impl<'a> Scene<'a> {
    pub fn new(game: &'a Game, children: &'a Children) -> Self {
        Self {
            game,
            index: &game.index,
            frame: game.index.frame(),
            children,
            filled_controls: OnceCell::new(),
            layers_in_use: Memo::default(),
            awaited_layers: Memo::default(),
            nearest_above: Memo::default(),
            keys: Memo::default(),
            mentions: Memo::default(),
        }
    }

    pub fn key(&self, id: NodeId) -> String {
        let mut keys = self.keys.borrow_mut();
        let is_spent = keys.len() >= MOST_KEYS;
        keys.entry(id).or_insert_with(|| if is_spent { self.frame.path(id) } else { self.frame.key(id) }).clone()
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
        (id != ROOT).then(|| self.frame.tag(id).parent)
    }

    /// Whether `inner` is `outer` or lies below it.
    pub fn holds(&self, outer: NodeId, inner: NodeId) -> bool {
        self.frame.lineage(inner).any(|above| above == outer)
    }

    pub fn cast<T: Inherits<Node> + Bounds<Declarer = DeclEngine>>(&self, id: NodeId) -> Option<&'a Gd<T>> {
        self.index.cast(id)
    }

    /// An engine property by name, which serves a 2D class and its 3D twin alike. Nil if it has none.
    pub fn raw(&self, id: NodeId, property: &str) -> Variant {
        declarations::engine_property(&self.index.node(id).clone().upcast(), property)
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
        crate::objects::values::read(self.index, &self.raw(id, property), 40)
    }

    pub fn call(&self, id: NodeId, method: &str, args: &[Variant]) -> Variant {
        self.index.node(id).clone().call(method, args)
    }

    pub fn id_of(&self, object: &Variant) -> Option<NodeId> {
        self.index.id_of(object.object_id()?)
    }

    pub fn transform(&self, id: NodeId) -> Affine3A {
        self.index.transform(id)
    }

    pub fn is_visible(&self, id: NodeId) -> bool {
        self.index.is_visible(id)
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
        self.above(id, Reach::Tree, |scene, above| scene.index.facts(above).is_viewport).next().unwrap_or(ROOT)
    }

    /// Whether the game, and not only Stage or the engine, has connected to any of these signals.
    pub fn is_heard(&self, id: NodeId, signals: &[&str]) -> bool {
        signals.iter().any(|signal| connections::of_signal(self.index, self.index.node(id), signal).next().is_some())
    }

    /// Whether its script holds any of these words. One whose source is not at hand may.
    pub fn script_mentions(&self, id: NodeId, words: &[&'static str]) -> bool {
        let Some(script) = self.index.node(id).get_script() else { return false };
        let holds = |word: &str| {
            let mut sources = properties::with_bases(Some(script.clone())).map(|script| script.get_source_code());
            sources.any(|source| source.is_empty() || source.contains(word))
        };
        let mut mentions = self.mentions.borrow_mut();
        words.iter().any(|&word| *mentions.entry((script.instance_id(), word)).or_insert_with(|| holds(word)))
    }

    /// Whether a script at or above it holds any of these words, and so may see to the matter itself.
    pub fn is_seen_to(&self, id: NodeId, words: &[&'static str]) -> bool {
        let mut scripted = self.above(id, Reach::Tree, |scene, above| scene.index.node(above).get_script().is_some());
        scripted.any(|above| self.script_mentions(above, words))
    }
}
