//! What keeps one collider from noticing another.

use super::collider::{self, AREA_SIGNALS, BODY_SIGNALS, Collider, MAKE_STATIC, Sort, layers_in_words};
use super::report::{Cause, cause};
use super::scene::Scene;
use super::{shapes, tiles};
use crate::clock::physics_rate;
use crate::engine::geometry::{Corners, transformed};
use crate::physics::cells::{Filling, Tiles, tile_layers};
use crate::physics::vector2;
use glam::Vec3;
use godot::classes::ProjectSettings;
use godot::prelude::*;
use stage_model::node::{NodeId, Space};
use stage_model::show;

/// Something that spans more cells than this is not looked at cell by cell.
const MOST_CELLS: i64 = 1024;

pub struct Pair {
    /// The one whose mask matters.
    pub sensor: Collider,
    pub target: Collider,
}

impl Pair {
    pub fn scans(&self, scene: &Scene) -> bool {
        self.sensor.mask(scene) & self.target.layer(scene) != 0
    }

    /// By the engine's own account of the last tick.
    pub fn in_contact(&self, scene: &Scene) -> bool {
        let (id, target) = (self.sensor.id, scene.index.node(self.target.id).to_variant());
        let any_of = |count: &str, each: &dyn Fn(Variant) -> Variant| {
            (0..scene.call(id, count, &[]).to::<i64>()).any(|place| each(place.to_variant()) == target)
        };
        match self.sensor.sort {
            Sort::Area => {
                let method = if self.target.is_body() { "overlaps_body" } else { "overlaps_area" };
                scene.call(id, method, std::slice::from_ref(&target)).booleanize()
            }
            Sort::Rigid if scene.is_on(id, "contact_monitor") => {
                scene.call(id, "get_colliding_bodies", &[]).call("has", std::slice::from_ref(&target)).booleanize()
            }
            Sort::Character => any_of("get_slide_collision_count", &|place| {
                scene.call(id, "get_slide_collision", &[place]).call("get_collider", &[])
            }),
            Sort::Cast if scene.is_any(id, &["RayCast2D", "RayCast3D"]) => {
                scene.call(id, "get_collider", &[]) == target
            }
            Sort::Cast => any_of("get_collision_count", &|place| scene.call(id, "get_collider", &[place])),
            _ => false,
        }
    }

    /// Whether their shapes touch now, if the physics engine can tell.
    pub fn touch(&self, scene: &Scene) -> Option<bool> {
        let slack = self.slack(scene);
        shapes::touch(scene, &self.sensor, &self.target, slack)
            .or_else(|| shapes::touch(scene, &self.target, &self.sensor, slack))
    }

    fn boxes(&self, scene: &Scene) -> Option<[Corners; 2]> {
        Some([shapes::world_box(scene, &self.sensor)?, shapes::world_box(scene, &self.target)?])
    }

    /// Bodies come to rest this near to each other without overlapping.
    fn slack(&self, scene: &Scene) -> f32 {
        match scene.space(self.sensor.id) {
            _ if !self.sensor.is_body() => 0.0,
            Space::World3D => 0.03,
            _ => 1.0,
        }
    }
}

pub fn different_worlds(scene: &Scene, pair: &Pair) -> Option<Cause> {
    let (sensor, target) = (pair.sensor.id, pair.target.id);
    let space = scene.space(sensor);
    if space != scene.space(target) {
        let why = format!("2D and 3D physics never meet, and {} is in {}D.", scene.key(sensor), space.dimensions());
        return Some(cause(target, "class", scene.frame.kind(target).class.as_str(), why, "Make both 2D or both 3D."));
    }
    let viewports = [sensor, target].map(|id| scene.viewport(id));
    let [ours, theirs] = viewports.map(|viewport| scene.frame.view(viewport).map(|view| view.world(space)));
    (ours != theirs).then(|| {
        let inner = viewports.into_iter().max_by_key(|&viewport| scene.frame.lineage(viewport).count()).unwrap_or(0);
        let property = match space {
            Space::World3D if scene.is_on(inner, "own_world_3d") => "own_world_3d",
            Space::World3D => "world_3d",
            _ => "world_2d",
        };
        let why = "The two are in viewports with separate worlds.";
        cause(inner, property, scene.shown(inner, property), why, "Put both in one viewport, or share the world.")
    })
}

pub fn neither_senses(scene: &Scene, pair: &Pair) -> Option<Cause> {
    let class = |id: NodeId| scene.frame.kind(id).class.as_str();
    if pair.target.sort == Sort::Cast {
        let why = "A cast has no body for another to hit.";
        return Some(cause(pair.target.id, "class", class(pair.target.id), why, "Aim at a body or area."));
    }
    (!pair.sensor.senses(scene)).then(|| {
        match [pair.sensor.id, pair.target.id].into_iter().find(|&id| scene.is_on(id, "freeze")) {
            Some(frozen) => cause(frozen, "freeze", true, "Frozen, it is static like the other.", "Set it to false."),
            None => {
                let fix = "Make one a character body, rigid body or area.";
                cause(pair.sensor.id, "class", class(pair.sensor.id), "Two static bodies never collide.", fix)
            }
        }
    })
}

pub fn mask_misses_layer(scene: &Scene, pair: &Pair) -> Option<Cause> {
    let (sensor, target) = (pair.sensor.id, pair.target.id);
    (!pair.scans(scene)).then_some(())?;
    let (mask, layer) = (pair.sensor.mask(scene), pair.target.layer(scene));
    let (words, lowest) = (|bits| layers_in_words(scene, sensor, bits), |bits: u32| bits & bits.wrapping_neg());
    if layer != 0 {
        let why = format!("It scans {}, and {} is on {}.", words(mask), scene.key(target), words(layer));
        let fix = format!("Set it to {}, which adds {}.", mask | lowest(layer), words(lowest(layer)));
        return Some(cause(sensor, "collision_mask", mask, why, fix));
    }
    let why = format!("It is on no layer, and {} scans {}.", scene.key(sensor), words(mask));
    let fix = match mask {
        0 => format!("Set it to 1, and {}'s collision_mask too.", scene.key(sensor)),
        _ => format!("Set it to {}.", lowest(mask)),
    };
    let property = if scene.raw(target, "collision_layer").is_nil() {
        "tile_set:physics_layer_0/collision_layer"
    } else {
        "collision_layer"
    };
    // A tile set with no physics layer at all has been told of.
    (property == "collision_layer" || tiles::no_tile_physics(scene, &pair.target).is_none())
        .then(|| cause(target, property, 0, why, fix))
}

pub fn not_monitoring(scene: &Scene, pair: &Pair) -> Option<Cause> {
    scene.is_off(pair.sensor.id, "monitoring").then(|| collider::monitoring_off(pair.sensor.id))
}

fn is_godot_physics(space: Space) -> bool {
    let setting = format!("physics/{}d/physics_engine", space.dimensions());
    let engine = ProjectSettings::singleton().get_setting_with_override(&setting).to_string();
    engine == "DEFAULT" || engine.starts_with("GodotPhysics")
}

/// Whether the physics server holds it as static.
fn is_static(scene: &Scene, body: &Collider) -> bool {
    let id = body.id;
    let by_nature = match body.sort {
        Sort::Level => !scene.is_on(id, "use_kinematic_bodies") && !scene.is_on(id, "collision_animatable"),
        Sort::Static => !scene.is_any(id, &["AnimatableBody2D", "AnimatableBody3D"]),
        Sort::Rigid => scene.is_on(id, "freeze") && scene.get(id, "freeze_mode") == Some(0),
        _ => false,
    };
    body.is_body() && (by_nature || body.is_disabled_as(scene, MAKE_STATIC))
}

pub fn not_monitorable(scene: &Scene, pair: &Pair) -> Option<Cause> {
    let (sensor, target) = (pair.sensor.id, pair.target.id);
    let (id, why) = match pair.target.sort {
        _ if pair.sensor.sort != Sort::Area => return None,
        Sort::Area => (target, "No other area can detect it."),
        _ if is_static(scene, &pair.target) && is_godot_physics(scene.space(sensor)) => {
            (sensor, "In Godot Physics, an area that is not monitorable misses static bodies.")
        }
        _ => return None,
    };
    scene.is_off(id, "monitorable").then(|| cause(id, "monitorable", false, why, "Set it to true."))
}

pub fn cast_skips_it(scene: &Scene, pair: &Pair) -> Option<Cause> {
    let id = pair.sensor.id;
    let property = if pair.target.is_body() { "collide_with_bodies" } else { "collide_with_areas" };
    if scene.is_on(id, "exclude_parent") && scene.parent(id) == Some(pair.target.id) {
        return Some(cause(id, "exclude_parent", true, "It skips its parent.", "Set it to false."));
    }
    scene.is_off(id, property).then(|| cause(id, property, false, "It skips all of that kind.", "Set it to true."))
}

pub fn excepted(scene: &Scene, pair: &Pair) -> Vec<Cause> {
    let can_except = |collider: &Collider| collider.is_body() && collider.sort != Sort::Level;
    let excepts = |&(holder, excepted): &(NodeId, NodeId)| {
        // The engine complains of each excepted body that has been freed since, which is no error of the game's.
        let bodies = crate::physics::quietly(|| scene.call(holder, "get_collision_exceptions", &[]));
        bodies.to::<AnyArray>().iter_shared().any(|body| scene.id_of(&body) == Some(excepted))
    };
    let both_ways = [(pair.sensor.id, pair.target.id), (pair.target.id, pair.sensor.id)];
    let found = both_ways.into_iter().filter(|_| can_except(&pair.sensor) && can_except(&pair.target)).filter(excepts);
    let why = "A script or a joint has excepted the two from colliding.";
    let fix = "Call remove_collision_exception_with, or have the joint allow collisions.";
    found.map(|(holder, excepted)| cause(holder, "collision_exceptions", vec![scene.key(excepted)], why, fix)).collect()
}

/// A sensor that stays in physics while disabled, but cannot do its part.
pub fn not_processed(scene: &Scene, pair: &Pair) -> Option<Cause> {
    let sensor = &pair.sensor;
    let is_idle = match sensor.sort {
        Sort::Area => false,
        Sort::Rigid => sensor.is_disabled_as(scene, MAKE_STATIC),
        _ => collider::out_of_physics(scene, sensor).is_none(),
    };
    let owner = collider::disabler(scene, sensor.id).filter(|_| is_idle)?;
    let why = format!("{} neither moves nor looks while its processing is disabled.", scene.key(sensor.id));
    Some(collider::disabled_processing(scene, owner, why))
}

pub fn contacts_unreported(scene: &Scene, pair: &Pair) -> Vec<Cause> {
    let bodies = [pair.sensor, pair.target].into_iter().filter(|_| pair.sensor.is_body());
    bodies.flat_map(|body| collider::contacts_unreported(scene, &body)).collect()
}

pub fn nothing_listens(scene: &Scene, pair: &Pair) -> Option<Cause> {
    collider::unheard(scene, &pair.sensor, if pair.target.is_body() { BODY_SIGNALS } else { AREA_SIGNALS })
}

pub fn cast_misses(scene: &Scene, pair: &Pair) -> Option<Cause> {
    let id = (pair.sensor.sort == Sort::Cast).then_some(pair.sensor.id)?;
    let which = if scene.is_any(id, &["RayCast2D", "RayCast3D"]) { vec![] } else { vec![0.to_variant()] };
    let hit = scene.call(id, "is_colliding", &[]).booleanize().then(|| scene.call(id, "get_collider", &which));
    if let Some(blocker) = hit.and_then(|hit| scene.id_of(&hit)) {
        let why = format!("At the last tick it hit {} first.", scene.key(blocker));
        let fix = "Aim it past that, take that layer out of its mask, or call add_exception.";
        return Some(cause(id, "target_position", scene.shown(id, "target_position"), why, fix));
    }
    let (from, target) = (scene.transform(id), pair.target.id);
    let holds_start = |[low, high]: Corners| Vec3::from(from.translation).clamp(low, high) == from.translation.into();
    if scene.is_off(id, "hit_from_inside")
        && pair.target.sort != Sort::Level
        && shapes::world_box(scene, &pair.target).is_some_and(holds_start)
    {
        let why = "It starts within the other's bounds, and misses a shape that it starts in.";
        return Some(cause(id, "hit_from_inside", false, why, "Set it to true."));
    }
    let end = scene.point(id, from.transform_point3(vector(scene, id, "target_position")?));
    let why = format!(
        "At the last tick it hit nothing. It ends at {end}; {} is at {}.",
        scene.key(target),
        scene.position(target)
    );
    Some(cause(id, "target_position", scene.shown(id, "target_position"), why, "Aim it there, or make it longer."))
}

fn vector(scene: &Scene, id: NodeId, property: &str) -> Option<Vec3> {
    crate::physics::point_in(&scene.raw(id, property))
}

fn velocity(scene: &Scene, id: NodeId) -> Vec3 {
    vector(scene, id, "linear_velocity").or_else(|| vector(scene, id, "velocity")).unwrap_or_default()
}

/// Every shape of the target lets the sensor through from where it is.
pub fn one_way(scene: &Scene, pair: &Pair) -> Option<Cause> {
    let target = pair.target.id;
    let bounds = shapes::world_box(scene, &pair.sensor).filter(|_| pair.sensor.is_body())?;
    let lets_through = |shape: NodeId| {
        let margin: f32 = scene.get(shape, "one_way_collision_margin").unwrap_or(0.0);
        let [_, bottom] = transformed(bounds, shapes::placement(scene, target, shape).inverse());
        scene.is_on(shape, "one_way_collision")
            && scene.own_box(shape).is_some_and(|[top, _]| bottom.y > top.y + margin.max(1.0))
    };
    let shape = shapes::working(scene, target).next().filter(|_| shapes::working(scene, target).all(lets_through))?;
    let why = format!("It stops only what comes from its top side, and {} is past that.", scene.key(pair.sensor.id));
    Some(cause(shape, "one_way_collision", true, why, "Set it to false, or rotate the shape."))
}

/// One passes the other's whole depth between two ticks.
pub fn tunnels(scene: &Scene, pair: &Pair) -> Option<Cause> {
    let [[low, high], [other_low, other_high]] = pair.boxes(scene)?;
    let velocities = [pair.sensor.id, pair.target.id].map(|id| velocity(scene, id));
    let step = (velocities[0] - velocities[1]) / physics_rate() as f32;
    let (mut enters, mut leaves, mut ticks_within) = (f32::MIN, f32::MAX, f32::MAX);
    for axis in 0..scene.space(pair.sensor.id).dimensions() {
        let (near, far) = (other_low[axis] - high[axis], other_high[axis] - low[axis]);
        if step[axis] == 0.0 {
            (near <= 0.0 && far >= 0.0).then_some(())?;
            continue;
        }
        let (first, second) = (near / step[axis], far / step[axis]);
        (enters, leaves) = (enters.max(first.min(second)), leaves.min(first.max(second)));
        ticks_within = ticks_within.min((second - first).abs());
    }
    let fast = if velocities[0].length() >= velocities[1].length() { pair.sensor } else { pair.target };
    let is_swept = fast.sort == Sort::Character || scene.raw(fast.id, "continuous_cd").booleanize();
    (enters <= leaves && ticks_within < 1.0 && !(is_swept && pair.sensor.is_body())).then_some(())?;
    let [per_tick, depth] =
        [1.0, ticks_within].map(|ticks| show::rounded(step.length() * ticks, scene.space(fast.id).decimals()));
    let why =
        format!("It moves {per_tick} a tick, and the two overlap for only {depth} of its path, so it can skip past.");
    let fix = match pair.sensor.is_body() {
        true => "Turn continuous_cd on, or slow it.",
        false => "Slow it, make the area deeper, or cast a ray along its path.",
    };
    let property = if fast.sort == Sort::Rigid { "linear_velocity" } else { "velocity" };
    Some(cause(fast.id, property, scene.point(fast.id, velocity(scene, fast.id)), why, fix))
}

pub fn gap(scene: &Scene, pair: &Pair) -> Option<Cause> {
    let (sensor, target, slack) = (pair.sensor.id, pair.target.id, pair.slack(scene));
    let between = |[[low, high], [other_low, other_high]]: [Corners; 2]| {
        (other_low - high).max(low - other_high).max(Vec3::ZERO).length()
    };
    let distance = pair.boxes(scene).map_or(0.0, between);
    let how = if distance > slack {
        format!("its shapes are at least {} from", show::rounded(distance, scene.space(sensor).decimals()))
    } else {
        (!pair.touch(scene)?).then_some(())?;
        "its shapes do not touch".into()
    };
    let is_hollow = |&shape: &NodeId| {
        let class = scene.get::<Gd<Object>>(shape, "shape").map(|shape| shape.get_class().to_string());
        class.is_some_and(|class| class.starts_with("Concave")) || scene.get(shape, "build_mode") == Some(1)
    };
    let hollow = shapes::working(scene, sensor).find(is_hollow).filter(|_| distance == 0.0 && !pair.sensor.is_body());
    if let Some(shape) = hollow {
        let property = if scene.raw(shape, "shape").is_nil() { "build_mode" } else { "shape" };
        let why = "A concave shape is hollow: only its surface detects, and nothing touches that now.";
        return Some(cause(shape, property, scene.shown(shape, property), why, "Use convex shapes."));
    }
    let why = format!("The settings let them meet, but {how} {}, at {}.", scene.key(target), scene.position(target));
    Some(cause(sensor, "global_position", scene.position(sensor), why, "Bring them together, or enlarge a shape."))
}

/// The sensor is among tiles, and none of them stops it.
pub fn passable_tile(scene: &Scene, pair: &Pair) -> Option<Cause> {
    let id = pair.target.id;
    let corners = transformed(shapes::world_box(scene, &pair.sensor)?, scene.transform(id).inverse());
    let mut met = Vec::new();
    for tiles in tile_layers(scene.index.node(id)).into_iter().filter_map(Tiles::new) {
        let [low, high] = corners.map(|corner| tiles.layer.local_to_map(vector2(corner)));
        let span = |from: i32, to: i32| i64::from(to) - i64::from(from) + 1;
        (span(low.x, high.x).saturating_mul(span(low.y, high.y)) <= MOST_CELLS).then_some(())?;
        let cells = (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| Vector2i::new(x, y)));
        met.extend(cells.map(|cell| (tiles.filling(cell), cell, tiles.layer.get_cell_atlas_coords(cell))));
    }
    let (filling, cell, atlas) = met.into_iter().max_by_key(|(filling, ..)| *filling)?;
    let (what, fix) = match filling {
        // Grass on the ground is passable, and no fault.
        Filling::Passable if pair.touch(scene) == Some(false) => {
            ("has no collision polygon", "Draw one in the tile set, if it should be solid.")
        }
        Filling::OneWay
            if pair.sensor.is_body()
                && shapes::touch(scene, &pair.sensor, &pair.target, 0.0)?
                && pair.sensor.sort == Sort::Character =>
        {
            ("is one-way: it stops only what comes from above", "Turn one_way off for its polygon.")
        }
        _ => return None,
    };
    let why = format!("The tile in cell [{}, {}] (atlas [{}, {}]) {what}.", cell.x, cell.y, atlas.x, atlas.y);
    Some(cause(id, "tile_set", scene.shown(id, "tile_set"), why, fix))
}
