//! Solid-looking bodies between the camera and a node. It is a check that runs other checks, on those bodies.

use crate::engine::geometry::vec3;
use crate::physics::{ALL_LAYERS, Ray, Rays, vector3};
use crate::tools::diagnose::report::{Cause, cause};
use crate::tools::diagnose::scene::Scene;
use crate::tools::diagnose::sight::Sight;
use crate::tools::diagnose::{checks, visibility};
use glam::Vec3;
use godot::classes::base_material_3d::Transparency;
use godot::classes::{BaseMaterial3D, Camera3D};
use godot::prelude::*;
use stage_model::node::{Family, NodeId};

/// Whether a body is drawn as something that cannot be seen through. Invisible walls and windows are not.
fn looks_solid(scene: &Scene, body: NodeId) -> bool {
    let is_opaque = |&id: &NodeId| {
        let blocks = |(_, material): (_, Option<Gd<godot::classes::Material>>)| {
            material.is_none_or(|material| {
                material.try_cast::<BaseMaterial3D>().is_ok_and(|it| it.get_transparency() == Transparency::DISABLED)
            })
        };
        scene.is_any(id, &["MeshInstance3D", "CSGShape3D", "GridMap"])
            && scene.is_visible(id)
            && checks::first(checks::DRAWING, scene, &id).is_empty()
            && visibility::materials(scene, id).into_iter().all(blocks)
    };
    let imported_with = scene.parent(body).filter(|&parent| scene.frame.kind(parent).family == Family::Visual);
    scene.children.walk(body).take(64).chain(imported_with).any(|id| is_opaque(&id))
}

/// Rays from the camera to its middle and towards each corner all end on solid-looking bodies.
pub fn blocked(scene: &Scene, sight: &Sight) -> Option<Cause> {
    let (id, camera) = (sight.id, scene.cast::<Camera3D>(sight.camera(scene)?)?);
    let draws_on_top = |(_, material): (_, Option<Gd<godot::classes::Material>>)| {
        material.is_some_and(|material| material.get("no_depth_test").booleanize())
    };
    (!scene.is_on(id, "no_depth_test") && !visibility::materials(scene, id).into_iter().any(draws_on_top))
        .then_some(())?;
    let mut rays = Rays::of(scene.index.node(id), 3).ok()?;
    let mut blocker_of = |to: Vec3| {
        let on_screen = (!camera.is_position_behind(vector3(to))).then(|| camera.unproject_position(vector3(to)))?;
        let from = vec3(camera.project_ray_origin(on_screen));
        let first =
            rays.cast(scene.index, Ray { from, to, mask: ALL_LAYERS, exclude: &[], hit_from_inside: false })?.node?;
        (!scene.holds(first, id) && !scene.holds(id, first) && looks_solid(scene, first)).then_some(first)
    };
    let blocker = blocker_of(sight.physical.world_box().0)?;
    sight.corners(0.9)?.into_iter().all(|corner| blocker_of(corner).is_some()).then(|| {
        let why = format!("Its collision shape stands between the camera and {}.", scene.key(id));
        cause(blocker, "global_position", scene.position(blocker), why, "Move the camera, or one of the two.")
    })
}
