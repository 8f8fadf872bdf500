//! The shapes of a body or area.

use super::collider::Collider;
use super::report::{Cause, cause};
use super::scene::Scene;
use crate::engine::geometry::{Corners, transformed, union};
use crate::engine::shape_owners::{self, ShapeOwner};
use crate::physics::{Rays, vector2, vector3};
use glam::Vec3;
use godot::classes::*;
use godot::prelude::*;
use serde_json::Value;
use stage_model::node::{Family, NodeId};

/// Of the shapes that do not work, how many are named.
const NAMED: usize = 8;

/// What keeps a shape node from working, if anything.
pub fn fault(scene: &Scene, id: NodeId) -> Option<Cause> {
    let no_shape =
        || Some(cause(id, "shape", Value::Null, "Without a shape it collides with nothing.", "Give it one."));
    let too_few = |points: usize, least: usize| {
        let why = "The polygon has too few points to be a shape.";
        (points < least).then(|| cause(id, "polygon", scene.shown(id, "polygon"), why, "Draw its outline."))
    };
    let (disabled, empty) = match_class! { scene.index.node(id).clone(),
        node @ CollisionShape3D => (node.is_disabled(), node.get_shape().map_or_else(no_shape, |_| None)),
        node @ CollisionShape2D => (node.is_disabled(), node.get_shape().map_or_else(no_shape, |_| None)),
        node @ CollisionPolygon2D => {
            let is_solid = node.get_build_mode() == collision_polygon_2d::BuildMode::SOLIDS;
            (node.is_disabled(), too_few(node.get_polygon().len(), if is_solid { 3 } else { 2 }))
        },
        node @ CollisionPolygon3D => (node.is_disabled(), too_few(node.get_polygon().len(), 3)),
        _ => (false, None),
    };
    let why = "A disabled shape collides with nothing, and its parent has no other that works.";
    empty.or_else(|| disabled.then(|| cause(id, "disabled", true, why, "Set it to false.")))
}

/// A shape resource with no points or no size.
fn hollow(scene: &Scene, id: NodeId) -> Option<Cause> {
    let shape: Gd<Object> = scene.get(id, "shape")?;
    let is_empty = |property: &&str| {
        let value = crate::engine::declarations::engine_property(&shape, property);
        !value.is_nil() && !value.booleanize()
    };
    let property = ["size", "radius", "points", "segments", "data"].into_iter().find(is_empty)?;
    let why = format!("The shape's {property} is empty or zero.");
    Some(cause(id, "shape", shape.get_class().to_string(), why, format!("Set shape:{property}.")))
}

pub fn nodes<'a>(scene: &'a Scene, owner: NodeId) -> impl Iterator<Item = NodeId> + 'a {
    let is_shape =
        move |&id: &NodeId| scene.frame.kind(id).family == Family::Shape && scene.space(id) == scene.space(owner);
    scene.children.of(owner).iter().copied().filter(is_shape)
}

pub fn working<'a>(scene: &'a Scene, owner: NodeId) -> impl Iterator<Item = NodeId> + 'a {
    nodes(scene, owner).filter(|&id| fault(scene, id).is_none() && hollow(scene, id).is_none())
}

/// Whether a script gave it shapes that have no node.
fn has_shapes_from_code(scene: &Scene, id: NodeId) -> bool {
    let (rid, is_area) = (scene.call(id, "get_rid", &[]), scene.frame.kind(id).family == Family::Area);
    let mut server: Gd<Object> = match scene.space(id).dimensions() {
        3 => PhysicsServer3D::singleton().upcast(),
        _ => PhysicsServer2D::singleton().upcast(),
    };
    let on_server = server.call(if is_area { "area_get_shape_count" } else { "body_get_shape_count" }, &[rid]);
    let is_of_node = |owner: &&ShapeOwner| {
        let node = owner.object().and_then(|object| scene.id_of(&object.to_variant()));
        node.is_some_and(|node| scene.frame.kind(node).family == Family::Shape)
    };
    let owners = shape_owners::of(scene.index.node(id));
    let of_nodes: i64 = owners.iter().filter(is_of_node).map(|owner| i64::from(owner.shape_count())).sum();
    on_server.to::<i64>() > of_nodes
}

pub fn no_working_shape(scene: &Scene, collider: &Collider) -> Vec<Cause> {
    let id = collider.id;
    if scene.is_any(id, &["ShapeCast2D", "ShapeCast3D"]) && !scene.raw(id, "shape").booleanize() {
        return vec![cause(id, "shape", Value::Null, "It has no shape to cast.", "Give it one.")];
    }
    if !collider.has_shape_nodes(scene) || working(scene, id).next().is_some() || has_shapes_from_code(scene, id) {
        return Vec::new();
    }
    let faults = nodes(scene, id).take(NAMED).filter_map(|shape| fault(scene, shape).or_else(|| hollow(scene, shape)));
    let mut causes: Vec<Cause> = faults.collect();
    let below = scene.children.walk(id).filter(|&shape| scene.frame.kind(shape).family == Family::Shape);
    causes.extend(below.filter_map(|shape| misplaced(scene, shape)).take(NAMED));
    if causes.is_empty() {
        let fix = format!("Add a CollisionShape{}D as its child.", scene.space(id).dimensions());
        causes.push(cause(id, "children", "no shape", "Without a shape it collides with nothing.", fix));
    }
    causes
}

pub fn misplaced(scene: &Scene, shape: NodeId) -> Option<Cause> {
    let parent = scene.parent(shape)?;
    let is_held = Collider::of(scene, parent).is_some_and(|owner| owner.has_shape_nodes(scene));
    (!is_held || scene.space(parent) != scene.space(shape)).then(|| {
        let why =
            format!("A shape works only as a direct child of a {}D body or area.", scene.space(shape).dimensions());
        cause(shape, "parent", scene.frame.kind(parent).class.as_str(), why, "Move it directly under one.")
    })
}

/// Where a shape is for physics, which goes by its owner's transform and its own local one.
pub fn placement(scene: &Scene, owner: NodeId, shape: NodeId) -> glam::Affine3A {
    let local = match scene.get::<Transform3D>(shape, "transform") {
        Some(transform) => crate::engine::geometry::from_3d(transform),
        None => crate::engine::geometry::from_2d(scene.get(shape, "transform").unwrap_or_default()),
    };
    scene.transform(owner) * local
}

/// The box around all that collides, in the world.
pub fn world_box(scene: &Scene, collider: &Collider) -> Option<Corners> {
    if !collider.has_shape_nodes(scene) {
        return scene.world_box(collider.id);
    }
    let placed = |shape| Some(transformed(scene.own_box(shape)?, placement(scene, collider.id, shape)));
    working(scene, collider.id).filter_map(placed).reduce(union)
}

/// Whether the physics engine finds a shape of `prober` within `margin` of `target`. `None` if it cannot be asked.
pub fn touch(scene: &Scene, prober: &Collider, target: &Collider, margin: f32) -> Option<bool> {
    /// More than this in one place, and the target may not be among those returned.
    const RESULTS: i32 = 1024;
    const OPEN_SHAPES: [&str; 5] =
        ["ConcavePolygonShape", "HeightMapShape", "WorldBoundaryShape", "SeparationRayShape", "SegmentShape"];
    prober.has_shape_nodes(scene).then_some(())?;
    let (id, dimensions) = (prober.id, scene.space(prober.id).dimensions());
    let mut space: Gd<Object> = match Rays::of(scene.index.node(id), dimensions).ok()? {
        Rays::Flat(space, _) => space.upcast(),
        Rays::Solid(space, _) => space.upcast(),
    };
    let query = ClassDb::singleton().instantiate(&format!("PhysicsShapeQueryParameters{dimensions}D"));
    let mut parameters = query.to::<Gd<RefCounted>>();
    parameters.set("collision_mask", &target.layer(scene).to_variant());
    parameters.set("collide_with_areas", &(!target.is_body()).to_variant());
    parameters.set("collide_with_bodies", &target.is_body().to_variant());
    // A query's own margin is not heeded for every shape, so the shapes are nudged instead.
    let nudges =
        Vec3::AXES[..dimensions].iter().filter(|_| margin > 0.0).flat_map(|axis| [axis * margin, axis * -margin]);
    let nudges: Vec<Vec3> = [Vec3::ZERO].into_iter().chain(nudges).collect();
    let (owners, mut is_certain) = (shape_owners::of(scene.index.node(id)), true);
    (1..=64).contains(&owners.len()).then_some(())?;
    for owner in owners.iter().filter(|owner| !owner.is_disabled()) {
        let placed = owner.global_transform();
        for shape in owner.shapes() {
            let class = shape.get_class().to_string();
            if OPEN_SHAPES.iter().any(|open| class.starts_with(open)) {
                is_certain = false;
                continue;
            }
            parameters.set("shape", &shape.to_variant());
            for &nudge in &nudges {
                let nudge = if dimensions == 3 { vector3(nudge).to_variant() } else { vector2(nudge).to_variant() };
                parameters.set("transform", &placed.call("translated", &[nudge]));
                let hits =
                    space.call("intersect_shape", &[query.clone(), RESULTS.to_variant()]).to::<Array<VarDictionary>>();
                if hits.iter_shared().any(|hit| scene.id_of(&hit.get_or_nil("collider")) == Some(target.id)) {
                    return Some(true);
                }
                is_certain &= hits.len() < RESULTS as usize;
            }
        }
    }
    is_certain.then_some(false)
}
