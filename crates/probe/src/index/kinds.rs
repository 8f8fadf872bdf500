//! Facts about each pairing of a class and a script, worked out once.

use super::Index;
use super::handle::{Handle, handle_for};
use crate::engine::declarations;
use crate::engine::properties::{Declared, declared, script_variables, with_bases};
use crate::engine::unsupported::reloads;
use crate::engine::usual_signals::usual_signals;
use crate::index::bounds::{Extent, extent_for};
use crate::index::readouts::{READOUTS, Readout};
use godot::classes::{ClassDb, Script};
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use stage_model::enums::Choices;
use stage_model::frame::Change;
use stage_model::node::{Family, Kind, KindId, NodeId, Space};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

/// The first entry that a class inherits from decides.
const FAMILIES: &[(Family, &[&str])] = &[
    (Family::Character, &["CharacterBody2D", "CharacterBody3D"]),
    (Family::RigidBody, &["RigidBody2D", "RigidBody3D", "PhysicalBone3D"]),
    (Family::Area, &["Area2D", "Area3D"]),
    (Family::StaticBody, &["CollisionObject2D", "CollisionObject3D"]),
    (Family::Camera, &["Camera2D", "Camera3D"]),
    (Family::Light, &["Light2D", "Light3D"]),
    (Family::Map, &["TileMap", "TileMapLayer", "GridMap"]),
    (Family::Shape, &["CollisionShape2D", "CollisionShape3D", "CollisionPolygon2D", "CollisionPolygon3D"]),
    (
        Family::Widget,
        &[
            "BaseButton",
            "Label",
            "RichTextLabel",
            "LineEdit",
            "TextEdit",
            "Range",
            "ItemList",
            "Tree",
            "TabBar",
            "TabContainer",
            "MenuBar",
            "ColorPicker",
            "GraphEdit",
            "GraphElement",
            "FoldableContainer",
            "TouchScreenButton",
        ],
    ),
    (
        Family::Visual,
        &[
            "GeometryInstance3D",
            "Decal",
            "Sprite2D",
            "AnimatedSprite2D",
            "Polygon2D",
            "Line2D",
            "MeshInstance2D",
            "MultiMeshInstance2D",
            "GPUParticles2D",
            "CPUParticles2D",
            "TextureRect",
            "ColorRect",
            "NinePatchRect",
            "VideoStreamPlayer",
        ],
    ),
];

const SCALAR_TYPES: [VariantType; 10] = [
    VariantType::VECTOR2,
    VariantType::VECTOR2I,
    VariantType::VECTOR3,
    VariantType::VECTOR3I,
    VariantType::NIL,
    VariantType::BOOL,
    VariantType::INT,
    VariantType::FLOAT,
    VariantType::STRING,
    VariantType::STRING_NAME,
];

pub struct KindFacts {
    pub kind: Arc<Kind>,
    pub readouts: Vec<&'static Readout>,
    pub variables: Vec<StringName>,
    property_names: OnceCell<FxHashSet<String>>,
    pub is_viewport: bool,
    pub is_canvas_layer: bool,
    pub is_notifier: bool,
    pub(super) may_have_internal_children: bool,
    /// It counts in the bounds of the thing that it belongs to. Particles do not: their box is a guess.
    pub(super) gives_size: bool,
    pub(super) handle: fn(Gd<Node>) -> Handle,
    pub extent: Option<fn(Gd<Node>) -> Extent>,
}

impl KindFacts {
    pub fn is_surface(&self) -> bool {
        self.is_viewport || self.is_canvas_layer
    }
}

/// A game may make scripts without end. Past so many, the kinds that no node has make room.
const KEPT_KINDS: usize = 1024;

#[derive(Default)]
pub struct Kinds {
    pub facts: Vec<Rc<KindFacts>>,
    by_class: FxHashMap<GString, FxHashMap<Option<InstanceId>, KindId>>,
    /// Entries of `by_class`, and how many of them were in use at the last sweep.
    pairings: (usize, usize),
    /// As of the last sweep.
    unused: Vec<KindId>,
}

impl Kinds {
    /// After a reload, the same script is another kind.
    pub(super) fn forget_scripts(&mut self) {
        self.by_class.clear();
    }
}

impl Index {
    pub(super) fn kind_of(&mut self, node: &Gd<Node>, script: Option<&Gd<Script>>) -> KindId {
        let (class, script_id) = (node.get_class(), script.map(Gd::instance_id));
        if let Some(id) = self.kinds.by_class.get(&class).and_then(|scripts| scripts.get(&script_id)) {
            return *id;
        }
        if self.kinds.pairings.0 >= KEPT_KINDS + 2 * self.kinds.pairings.1 {
            self.sweep_kinds();
        }
        with_bases(script.cloned()).for_each(|script| reloads::notice(&script));
        let facts = study(&class, script);
        // A script that was freed with its scene and loaded again is still the same kind.
        let known = self.kinds.facts.iter().position(|known| known.kind == facts.kind);
        let id = known.map_or_else(|| self.add_kind(facts), |id| id as KindId);
        self.kinds.unused.retain(|unused| *unused != id);
        self.kinds.by_class.entry(class).or_default().insert(script_id, id);
        self.kinds.pairings.0 += 1;
        id
    }

    /// The names that every node of this one's kind answers to.
    pub fn property_names(&self, id: NodeId) -> &FxHashSet<String> {
        self.facts(id).property_names.get_or_init(|| {
            let mut properties = declared(ClassDb::singleton().class_get_property_list(&self.frame.kind(id).class));
            properties.extend(self.node(id).get_script().iter().flat_map(script_variables));
            properties.into_iter().map(|property| property.name).collect()
        })
    }

    fn add_kind(&mut self, facts: KindFacts) -> KindId {
        if facts.kind.lineage.iter().any(|class| !self.vocabulary().classes.contains(class)) {
            self.shared.learn(|vocabulary| vocabulary.classes.extend(facts.kind.lineage.iter().cloned()));
        }
        let place = self.kinds.unused.pop().map_or(self.kinds.facts.len(), |id| id as usize);
        self.change(Change::Kind(place as KindId, facts.kind.clone()));
        let replaced = place..self.kinds.facts.len().min(place + 1);
        self.kinds.facts.splice(replaced, [Rc::new(facts)]);
        place as KindId
    }

    fn sweep_kinds(&mut self) {
        let used: FxHashSet<KindId> = self.frame.tags.iter().map(|(_, tag)| tag.kind).collect();
        let scripts: FxHashSet<Option<InstanceId>> = self.slots.iter().flatten().map(|slot| slot.script).collect();
        let Kinds { facts, by_class, pairings, unused } = &mut self.kinds;
        by_class
            .values_mut()
            .for_each(|kinds| kinds.retain(|script, id| scripts.contains(script) && used.contains(id)));
        let kept = by_class.values().map(FxHashMap::len).sum();
        *pairings = (kept, kept);
        *unused = (0..facts.len() as KindId).filter(|id| !used.contains(id)).collect();
    }
}

fn enums_of(script: &Gd<Script>) -> BTreeMap<String, Choices> {
    let with_choices = |variable: &Declared| {
        Some((variable.name.clone(), crate::engine::enums::choices(variable, Some(script.clone()))?))
    };
    declarations::variables(script).iter().filter_map(with_choices).collect()
}

fn study(class: &GString, script: Option<&Gd<Script>>) -> KindFacts {
    let scripts = with_bases(script.cloned());
    let classes = std::iter::successors(Some(StringName::from(class)), |class| {
        Some(ClassDb::singleton().get_parent_class(class)).filter(|parent| !parent.is_empty())
    });
    let names = scripts.map(|script| script.get_global_name()).filter(|name| !name.is_empty()).chain(classes);
    let lineage: Vec<String> = names.map(|name| name.to_string()).collect();
    let is_a = |class: &str| lineage.iter().any(|name| name == class);
    let spaces = [("Control", Space::Ui), ("Node2D", Space::World2D), ("Node3D", Space::World3D)];
    let space = spaces.into_iter().find(|(class, _)| is_a(class)).map_or(Space::Nowhere, |(_, space)| space);
    let family = FAMILIES
        .iter()
        .find(|(_, classes)| classes.iter().any(|class| is_a(class)))
        .map_or(Family::Other, |(family, _)| *family);
    let readouts: Vec<&Readout> = READOUTS.iter().filter(|readout| is_a(readout.class)).collect();
    let mut variables: Vec<String> = (script.iter().flat_map(|script| declarations::variables(script).to_vec()))
        .filter(|variable| !variable.has_getter && SCALAR_TYPES.contains(&variable.variant_type))
        .map(|variable| variable.name)
        .collect();
    variables.sort_by_key(|name| name.starts_with('_'));
    let own_signals =
        script.into_iter().flat_map(|script| declared(script.get_script_signal_list())).map(|signal| signal.name);
    KindFacts {
        variables: variables.iter().map(StringName::from).collect(),
        property_names: OnceCell::new(),
        is_viewport: is_a("Viewport"),
        is_canvas_layer: is_a("CanvasLayer"),
        is_notifier: is_a("VisibleOnScreenNotifier2D") || is_a("VisibleOnScreenNotifier3D"),
        may_have_internal_children: !["Node", "Node2D", "Node3D"].iter().any(|plain| class == plain)
            && !is_a("CollisionObject3D")
            && !is_a("CollisionObject2D"),
        gives_size: matches!(family, Family::Visual | Family::Shape)
            && !is_a("GPUParticles3D")
            && !is_a("CPUParticles3D"),
        handle: handle_for(is_a),
        extent: extent_for(is_a),
        kind: Arc::new(Kind {
            class: class.to_string(),
            script: script.map(|script| script.get_path().to_string()),
            class_name: script.map(|script| script.get_global_name().to_string()).filter(|name| !name.is_empty()),
            lineage: lineage.clone(),
            space,
            family,
            readouts: readouts.iter().map(|readout| readout.property.into()).collect(),
            variables,
            signals: own_signals.chain(usual_signals(is_a).iter().map(|signal| signal.to_string())).collect(),
            enums: script.map(enums_of).unwrap_or_default(),
            read_in_turns: Vec::new(),
            is_unheard_on_entry: script.is_some_and(|script| {
                script
                    .get_script_method_list()
                    .iter_shared()
                    .any(|method| ["_enter_tree", "_notification"].contains(&&*method.get_or_nil("name").to_string()))
            }),
        }),
        readouts,
    }
}
