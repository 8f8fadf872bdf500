//! Moving nodes so that physics knows at once.

use crate::runtime::Game;
use godot::classes::{
    CanvasItem, CollisionObject2D, CollisionObject3D, PhysicsServer2D, PhysicsServer3D, physics_server_2d,
    physics_server_3d,
};
use godot::prelude::*;
use stage_model::condition::Facts;
use stage_model::node::NodeId;
use stage_model::{Result, fail};
use stage_wire::free::Free;

/// Nodes below a moved one that are brought up to date at once; any more follow with the next tick.
const MAX_TOLD: usize = 2000;

/// The point, or the other node's position, as the vector that this node takes.
pub fn position_for(game: &mut Game, node: &Gd<Node>, id: Option<NodeId>, to: &Free) -> Result<Variant> {
    let point = match to.point()? {
        Some(point) => point,
        None => {
            let other = game.index.frame().resolve(&to.text())?;
            let spot = game.spot(other)?;
            if id.is_some_and(|id| game.spot(id).is_ok_and(|own| own.world != spot.world)) {
                fail!("{} is in another world.", game.index.frame().path(other));
            }
            spot.position.to_array()[..spot.world.dimensions].to_vec()
        }
    };
    match (node.is_class("Node3D"), node.is_class("CanvasItem"), &point[..]) {
        (true, _, [x, y, z]) => Ok(Vector3::new(*x, *y, *z).to_variant()),
        (_, true, [x, y]) => Ok(Vector2::new(*x, *y).to_variant()),
        (false, false, _) => fail!("A {} has no position.", node.get_class()),
        (solid, ..) => fail!("A {} takes a position with {} coordinates.", node.get_class(), if solid { 3 } else { 2 }),
    }
}

pub fn teleport(mut node: Gd<Node>, position: &Variant) {
    node.set("global_position", position);
    node.reset_physics_interpolation();
    tell_physics(&node);
}

/// Gives a node that is not in the tree yet the position that will be this global one under `parent`.
pub fn place_under(parent: &Gd<Node>, mut node: Gd<Node>, position: &Variant) {
    let local = godot::classes::match_class! { parent.clone(),
        parent @ Node3D => position.try_to::<Vector3>().map(|point| parent.to_local(point).to_variant()).ok(),
        parent @ CanvasItem => position.try_to::<Vector2>().map(|point| (parent.get_global_transform().affine_inverse() * point).to_variant()).ok(),
        _ => None,
    };
    node.set("position", local.as_ref().unwrap_or(position));
}

/// Hands the physics engine what the tree would hand it only in the next frame.
///
/// A kinematic body takes a new transform as a goal for the next tick, unless it is static meanwhile.
pub fn tell_physics(top: &Gd<Node>) {
    macro_rules! settle {
        ($body:ident, $server:ident, $module:ident) => {{
            let (mut server, rid) = ($server::singleton(), $body.get_rid());
            let kinematic = !$body.is_class("Area2D")
                && !$body.is_class("Area3D")
                && server.body_get_mode(rid) == $module::BodyMode::KINEMATIC;
            let transform = $body.get_global_transform().to_variant();
            $body.force_update_transform();
            if kinematic && server.body_get_state(rid, $module::BodyState::TRANSFORM) != transform {
                server.body_set_mode(rid, $module::BodyMode::STATIC);
                server.body_set_state(rid, $module::BodyState::TRANSFORM, &transform);
                server.body_set_mode(rid, $module::BodyMode::KINEMATIC);
            }
        }};
    }
    let mut stack = vec![top.clone()];
    for _ in 0..MAX_TOLD {
        let Some(node) = stack.pop().filter(|node| node.is_instance_valid() && node.is_inside_tree()) else { return };
        stack.extend(node.get_children().iter_shared().take(MAX_TOLD));
        godot::classes::match_class! { node,
            mut body @ CollisionObject3D => settle!(body, PhysicsServer3D, physics_server_3d),
            mut body @ CollisionObject2D => settle!(body, PhysicsServer2D, physics_server_2d),
            mut spatial @ Node3D => spatial.force_update_transform(),
            mut item @ CanvasItem => item.force_update_transform(),
            _ => {},
        }
    }
}
