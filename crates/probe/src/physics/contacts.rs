//! What a moving body stands on and touches, found by trying small moves that are never made.

use super::{Hit, Rays, rid_of, vector2, vector3};
use crate::engine::geometry::{flat, vec3};
use crate::index::Index;
use glam::Vec3;
use godot::classes::*;
use godot::prelude::*;
use stage_model::Result;
use stage_model::node::NodeId;

/// A gap narrower than this is a touch: in metres, and in pixels.
const SKIN_3D: f32 = 0.02;
const SKIN_2D: f32 = 0.5;
const BODIES_PER_DIRECTION: usize = 6;

/// The bodies in its mask that are within its skin, those below it first.
pub fn contacts(index: &Index, id: NodeId, up: Vec3) -> Result<Vec<Hit>> {
    let (node, dimensions) = (index.node(id), index.frame().kind(id).space.dimensions());
    // Waits for a physics thread, too.
    Rays::of(node, dimensions)?;
    let Some(body) = rid_of(node).filter(|body| can_move(*body, dimensions)) else { return Ok(Vec::new()) };
    let (skin, across) = match dimensions {
        3 => (SKIN_3D, <[Vec3; 2]>::from(up.any_orthonormal_pair())),
        _ => (SKIN_2D, [up.cross(Vec3::Z), Vec3::ZERO]),
    };
    let sideways = across.into_iter().filter(|axis| *axis != Vec3::ZERO).flat_map(|axis| [axis, -axis]);
    let mut found: Vec<Hit> = Vec::new();
    for direction in [-up, up].into_iter().chain(sideways).chain([Vec3::ZERO]) {
        let mut met = Vec::new();
        while let Some(hit) = try_move(index, node, body, direction * skin, &met) {
            met.push(hit.rid);
            let same = |known: &Hit| known.node == hit.node && known.normal.dot(hit.normal) > 0.9;
            if !found.iter().any(same) {
                found.push(hit);
            }
            if met.len() == BODIES_PER_DIRECTION {
                break;
            }
        }
    }
    Ok(found)
}

/// The engine logs an error for a body that is in no space, or that it cannot sweep.
fn can_move(body: Rid, dimensions: usize) -> bool {
    if dimensions != 3 {
        return PhysicsServer2D::singleton().body_get_space(body).is_valid();
    }
    use physics_server_3d::ShapeType;
    let server = PhysicsServer3D::singleton();
    let mut shapes = (0..server.body_get_shape_count(body)).map(|place| server.body_get_shape(body, place));
    let unsweepable = [ShapeType::CONCAVE_POLYGON, ShapeType::HEIGHTMAP, ShapeType::WORLD_BOUNDARY];
    server.body_get_space(body).is_valid() && !shapes.any(|shape| unsweepable.contains(&server.shape_get_type(shape)))
}

fn try_move(index: &Index, node: &Gd<Node>, body: Rid, motion: Vec3, exclude: &[Rid]) -> Option<Hit> {
    macro_rules! test_motion {
        ($node:ident, $server:ty, $parameters:ty, $result:ty, $vector:ident, $point:ident) => {{
            let (mut parameters, result) = (<$parameters>::new_gd(), <$result>::new_gd());
            parameters.set_from(Some($node.get_global_transform()).filter(|transform| transform.is_finite())?);
            parameters.set_motion($vector(motion));
            parameters.set_exclude_bodies(&exclude.iter().copied().collect());
            parameters.set_recovery_as_collision_enabled(motion == Vec3::ZERO);
            <$server>::singleton().body_test_motion_ex(body, &parameters).result(&result).done().then(|| Hit {
                node: Hit::node_of(index, result.get_collider_id() as i64),
                rid: result.get_collider_rid(),
                position: $point(result.get_collision_point()),
                normal: $point(result.get_collision_normal()),
            })
        }};
    }
    match_class! { node.clone(),
        node @ Node3D => {
            test_motion!(node, PhysicsServer3D, PhysicsTestMotionParameters3D, PhysicsTestMotionResult3D, vector3, vec3)
        },
        node @ Node2D => {
            test_motion!(node, PhysicsServer2D, PhysicsTestMotionParameters2D, PhysicsTestMotionResult2D, vector2, flat)
        },
        _ => None,
    }
}
