//! One thing that collides or detects, and the faults that it can have by itself.

use super::report::{Cause, cause};
use super::scene::Scene;
use super::scene::ancestry::Reach;
use super::scene::memos::LayersInUse;
use super::visibility;
use crate::physics::cells::layer_and_mask;
use godot::classes::node::ProcessMode;
use serde_json::Value;
use stage_model::node::{Family, NodeId, ROOT, Space};
use stage_model::show::shorten;

pub const BODY_SIGNALS: &[&str] = &["body_entered", "body_exited", "body_shape_entered", "body_shape_exited"];
pub const AREA_SIGNALS: &[&str] = &["area_entered", "area_exited", "area_shape_entered", "area_shape_exited"];
const AREA_EFFECTS: &[&str] = &[
    "gravity_space_override",
    "linear_damp_space_override",
    "angular_damp_space_override",
    "audio_bus_override",
    "reverb_bus_enabled",
    "wind_force_magnitude",
];
/// Values of `disable_mode`.
const REMOVE: i64 = 0;
pub const MAKE_STATIC: i64 = 1;

/// In the order of their claim to be the one of a pair that notices the other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Cast,
    Area,
    /// It is stopped when its script moves it.
    Character,
    Rigid,
    Static,
    /// Tiles, a grid map or CSG: static, with no shape nodes.
    Level,
}

#[derive(Clone, Copy)]
pub struct Collider {
    pub id: NodeId,
    pub sort: Sort,
}

impl Collider {
    pub fn of(scene: &Scene, id: NodeId) -> Option<Self> {
        let sort = match scene.frame.kind(id).family {
            Family::Area => Sort::Area,
            Family::Character => Sort::Character,
            Family::RigidBody => Sort::Rigid,
            Family::StaticBody => Sort::Static,
            Family::Map => Sort::Level,
            Family::Visual if scene.is(id, "SoftBody3D") => Sort::Rigid,
            Family::Visual if scene.is(id, "CSGShape3D") && !scene.is(scene.parent(id)?, "CSGShape3D") => Sort::Level,
            Family::Other if scene.is_any(id, &["RayCast2D", "RayCast3D", "ShapeCast2D", "ShapeCast3D"]) => Sort::Cast,
            _ => return None,
        };
        Some(Self { id, sort })
    }

    pub fn all(scene: &Scene, space: Space) -> impl Iterator<Item = Self> {
        scene
            .frame
            .nodes
            .iter()
            .filter(move |(id, _)| scene.space(*id) == space)
            .filter_map(|(id, _)| Self::of(scene, id))
    }

    pub fn has_shape_nodes(&self, scene: &Scene) -> bool {
        matches!(
            scene.frame.kind(self.id).family,
            Family::Area | Family::Character | Family::RigidBody | Family::StaticBody
        )
    }

    pub fn is_body(&self) -> bool {
        self.sort > Sort::Area
    }

    pub fn layer(&self, scene: &Scene) -> u32 {
        scene.get(self.id, "collision_layer").unwrap_or_else(|| tile_set_layer(scene, self.id))
    }

    pub fn mask(&self, scene: &Scene) -> u32 {
        scene.get(self.id, "collision_mask").unwrap_or(0)
    }

    /// Whether its mask decides anything.
    pub fn senses(&self, scene: &Scene) -> bool {
        let moves_itself = || scene.script_mentions(self.id, &["move_and_collide", "MoveAndCollide", "test_move"]);
        match self.sort {
            Sort::Cast | Sort::Area | Sort::Character => true,
            Sort::Rigid => !scene.is_on(self.id, "freeze") || moves_itself(),
            Sort::Static => moves_itself(),
            Sort::Level => false,
        }
    }

    /// Whether its `disable_mode` is in force, and is this one.
    pub fn is_disabled_as(&self, scene: &Scene, mode: i64) -> bool {
        scene.get(self.id, "disable_mode") == Some(mode) && disabler(scene, self.id).is_some()
    }

    /// An area that changes gravity, damping or sound is of use without any signal.
    fn has_effect(&self, scene: &Scene) -> bool {
        AREA_EFFECTS.iter().any(|effect| scene.raw(self.id, effect).booleanize())
    }

    pub fn is_heard(&self, scene: &Scene) -> bool {
        scene.is_heard(self.id, BODY_SIGNALS) || scene.is_heard(self.id, AREA_SIGNALS)
    }
}

fn tile_set_layer(scene: &Scene, id: NodeId) -> u32 {
    scene.get(id, "tile_set").map_or(0, |set| layer_and_mask(&set)[0])
}

/// The node whose `process_mode` it follows.
pub fn process_owner(scene: &Scene, id: NodeId) -> Option<(NodeId, ProcessMode)> {
    let sets_it = |scene: &Scene, above| scene.index.node(above).get_process_mode() != ProcessMode::INHERIT;
    scene.above(id, Reach::Tree, sets_it).next().map(|owner| (owner, scene.index.node(owner).get_process_mode()))
}

pub fn disabler(scene: &Scene, id: NodeId) -> Option<NodeId> {
    process_owner(scene, id).filter(|(_, mode)| *mode == ProcessMode::DISABLED).map(|(owner, _)| owner)
}

pub fn disabled_processing(scene: &Scene, owner: NodeId, why: String) -> Cause {
    let is_enabler =
        |&&child: &&NodeId| scene.index.facts(child).is_notifier && !scene.raw(child, "enable_mode").is_nil();
    let fix = match scene.children.of(owner).iter().find(is_enabler) {
        Some(&enabler) => format!("Bring it on screen: {} disables it elsewhere.", scene.key(enabler)),
        None => "Set process_mode to inherit.".into(),
    };
    cause(owner, "process_mode", "disabled", why, fix)
}

pub fn switched_off(scene: &Scene, collider: &Collider) -> Vec<Cause> {
    let is_off = |property: &&str| {
        // A cast that is off still answers a script that updates it by hand.
        scene.is_off(collider.id, property)
            && !(collider.sort == Sort::Cast && scene.is_seen_to(collider.id, &["cast_update", "castUpdate"]))
    };
    let off = ["enabled", "collision_enabled", "use_collision"].into_iter().filter(is_off);
    off.map(|property| cause(collider.id, property, false, "Its collision is switched off.", "Set it to true."))
        .collect()
}

pub fn out_of_physics(scene: &Scene, collider: &Collider) -> Option<Cause> {
    let owner = disabler(scene, collider.id).filter(|_| collider.is_disabled_as(scene, REMOVE))?;
    let subject = if owner == collider.id { "It".into() } else { scene.key(collider.id) };
    let why = format!("{subject} is taken out of physics while its processing is disabled.");
    Some(disabled_processing(scene, owner, why))
}

pub fn broken_transform(scene: &Scene, collider: &Collider) -> Option<Cause> {
    visibility::not_finite(scene, &collider.id).or_else(|| visibility::zero_scale(scene, &collider.id))
}

pub fn physics_paused(scene: &Scene, _: &Collider) -> Option<Cause> {
    let why = "The game has paused its tree, which stops physics.";
    scene.game.tree.is_paused().then(|| cause(ROOT, "paused", true, why, "Set get_tree().paused to false."))
}

pub fn not_monitoring(scene: &Scene, collider: &Collider) -> Option<Cause> {
    (scene.is_off(collider.id, "monitoring") && (collider.is_heard(scene) || scene.is_off(collider.id, "monitorable")))
        .then(|| monitoring_off(collider.id))
}

pub fn monitoring_off(area: NodeId) -> Cause {
    cause(area, "monitoring", false, "The area detects nothing.", "Set it to true.")
}

/// An area that is only there to be found by others needs no mask.
fn needs_mask(scene: &Scene, collider: &Collider) -> bool {
    let is_findable = || scene.is_on(collider.id, "monitorable") && collider.layer(scene) != 0;
    collider.senses(scene) && (collider.sort != Sort::Area || collider.is_heard(scene) || !is_findable())
}

pub fn empty_mask(id: NodeId) -> Cause {
    let fix = "Add the layer of what it should meet; question collision with `other` names it.";
    cause(id, "collision_mask", 0, "It scans no layer, so it meets nothing.", fix)
}

impl LayersInUse {
    /// Complete unless two are on a layer of the mask, which settles it for either of them.
    fn find(scene: &Scene, space: Space, mask: u32) -> Self {
        let mut found = Self::default();
        for layer in Collider::all(scene, space).map(|collider| collider.layer(scene)) {
            found = Self { once: found.once | layer, twice: found.twice | found.once & layer };
            if found.twice & mask != 0 {
                break;
            }
        }
        found
    }
}

pub fn mask_matches_nothing(scene: &Scene, collider: &Collider) -> Option<Cause> {
    let (id, mask) = (collider.id, collider.mask(scene));
    needs_mask(scene, collider).then_some(())?;
    if mask == 0 {
        return Some(empty_mask(id));
    }
    let (space, mut known) = (scene.space(id), scene.layers_in_use.borrow_mut());
    let LayersInUse { once, twice } =
        *known.entry((space, mask)).or_insert_with(|| LayersInUse::find(scene, space, mask));
    let in_use = twice | once & !collider.layer(scene);
    (in_use & mask == 0).then(|| {
        let why = format!("No other node is now on {}.", layers_in_words(scene, id, mask));
        let fix = format!("Add the layer of what it should meet. In use: {}.", layers_in_words(scene, id, in_use));
        cause(id, "collision_mask", mask, why, fix)
    })
}

pub fn on_no_layer(scene: &Scene, collider: &Collider) -> Option<Cause> {
    let is_passive = !needs_mask(scene, collider) && scene.get::<u32>(collider.id, "collision_layer") == Some(0);
    let why = "It is on no layer, so nothing can meet it.";
    is_passive.then(|| cause(collider.id, "collision_layer", 0, why, "Put it on a layer that others scan."))
}

pub fn contacts_unreported(scene: &Scene, collider: &Collider) -> Vec<Cause> {
    let id = collider.id;
    let is_wanted = || {
        scene.is_heard(id, BODY_SIGNALS)
            || scene.script_mentions(id, &["get_colliding_bodies"]) && !is_foreign(scene, id)
    };
    if collider.sort == Sort::Rigid && is_wanted() { contact_switches(scene, id) } else { Vec::new() }
}

fn is_foreign(scene: &Scene, id: NodeId) -> bool {
    scene.index.node(id).get_script().is_some_and(|script| !script.has_source_code())
}

pub fn contact_switches(scene: &Scene, id: NodeId) -> Vec<Cause> {
    let why = "It still collides, but reports no contact: body_entered never fires.";
    let monitor =
        scene.is_off(id, "contact_monitor").then(|| cause(id, "contact_monitor", false, why, "Set it to true."));
    let room = (scene.get(id, "max_contacts_reported") == Some(0))
        .then(|| cause(id, "max_contacts_reported", 0, why, "Set it to 1 or more."));
    monitor.into_iter().chain(room).collect()
}

pub fn nothing_listens(scene: &Scene, collider: &Collider) -> Option<Cause> {
    (!scene.is_heard(collider.id, AREA_SIGNALS)).then_some(())?;
    let is_for_others = || {
        scene.is_on(collider.id, "monitorable")
            && (collider.mask(scene) == 0
                || collider.layer(scene) & awaited_layers(scene, scene.space(collider.id)) != 0)
    };
    unheard(scene, collider, BODY_SIGNALS).filter(|_| !is_for_others())
}

fn awaited_layers(scene: &Scene, space: Space) -> u32 {
    *scene.awaited_layers.borrow_mut().entry(space).or_insert_with(|| {
        let areas = Collider::all(scene, space).filter(|collider| collider.sort == Sort::Area);
        areas.filter(|area| scene.is_heard(area.id, AREA_SIGNALS)).fold(0, |bits, area| bits | area.mask(scene))
    })
}

/// For what reports its contacts to nobody.
pub fn unheard(scene: &Scene, collider: &Collider, signals: &[&'static str]) -> Option<Cause> {
    let id = collider.id;
    let reports = scene.is_on(id, "monitoring") && !collider.has_effect(scene) || scene.is_on(id, "contact_monitor");
    let polls = ["overlap", "Overlap", "colliding_bodies", "CollidingBodies", "get_contact_", "GetContact"];
    (reports && !scene.is_heard(id, signals) && !scene.is_seen_to(id, &polls)).then(|| {
        let why = match (collider.is_heard(scene), signals == BODY_SIGNALS) {
            (true, true) => "Only its area_ signals are connected, and a body does not fire them.",
            (true, false) => "Only its body_ signals are connected, and an area does not fire them.",
            (false, _) => "Nothing is connected to it, and no script at or above the node asks for its contacts.",
        };
        cause(id, signals[0], "not connected", why, format!("Connect {} to a handler.", signals[0]))
    })
}

pub fn layers_in_words(scene: &Scene, id: NodeId, bits: u32) -> String {
    match bits.count_ones() {
        0 => "no layer".into(),
        32 => "all layers".into(),
        count => {
            let names = crate::physics::layer_names(scene.space(id).dimensions(), bits);
            let name = |name: &Value| name.as_str().map_or_else(|| name.to_string(), String::from);
            let names: Vec<String> = names.as_array().into_iter().flatten().map(name).collect();
            format!("layer{} {}", if count == 1 { "" } else { "s" }, shorten(&names.join(", "), 100))
        }
    }
}
