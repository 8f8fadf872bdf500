//! Asking the physics engine, in 2D and 3D alike. 2D points lie in the plane z = 0.

pub mod cells;
pub mod contacts;
mod threaded;

pub use threaded::keep_spaces;

use crate::engine::geometry::{flat, vec3};
use crate::index::Index;
use glam::Vec3;
use godot::classes::*;
use godot::prelude::*;
use serde_json::Value;
use stage_model::entry::point;
use stage_model::node::{NodeId, Space};
use stage_model::show::Fields;
use stage_model::{Failure, Result, fields};

pub const ALL_LAYERS: u32 = u32::MAX;

pub fn vector2(point: Vec3) -> Vector2 {
    Vector2::new(point.x, point.y)
}

pub fn vector3(point: Vec3) -> Vector3 {
    Vector3::new(point.x, point.y, point.z)
}

/// The point that a value holds, if it is a vector.
pub fn point_in(value: &Variant) -> Option<Vec3> {
    value.try_to().map(vec3).or_else(|_| value.try_to().map(flat)).ok()
}

/// The layers of a bit mask by number, each with the project's name for it: `[1, "3 coins"]`.
pub fn layer_names(dimensions: usize, bits: u32) -> Value {
    if bits == ALL_LAYERS {
        return "all".into();
    }
    let named = |number: u32| {
        let name =
            ProjectSettings::singleton().get_setting(&format!("layer_names/{dimensions}d_physics/layer_{number}"));
        let name = name.try_to::<GString>().ok().filter(|name| !name.is_empty());
        name.map_or(Value::from(number), |name| format!("{number} {name}").into())
    };
    (1..=32).filter(|number| bits >> (number - 1) & 1 == 1).map(named).collect()
}

/// For a question that makes the engine complain, which would blame the game for our asking.
pub fn quietly<T>(question: impl FnOnce() -> T) -> T {
    let mut engine = Engine::singleton();
    let prints = engine.is_printing_error_messages();
    engine.set_print_error_messages(false);
    let answer = question();
    engine.set_print_error_messages(prints);
    answer
}

/// A body's or an area's identity in the physics server.
pub fn rid_of(node: &Gd<Node>) -> Option<Rid> {
    match_class! { node.clone(),
        body @ CollisionObject3D => Some(body.get_rid()),
        body @ CollisionObject2D => Some(body.get_rid()),
        _ => None,
    }
}

/// Where a ray or a body meets a collider.
pub struct Hit {
    /// `None` for a body that was made through the server, with no node.
    pub node: Option<NodeId>,
    pub rid: Rid,
    pub position: Vec3,
    /// Zero where a ray starts inside.
    pub normal: Vec3,
}

impl Hit {
    /// An internal node counts as the node that it belongs to.
    fn node_of(index: &Index, collider: i64) -> Option<NodeId> {
        crate::objects::pointer::shown_node(index, Gd::try_from_instance_id(InstanceId::try_from_i64(collider)?).ok()?)
    }

    /// The node, its cell if it is a tile or grid map, and the place.
    pub fn describe(&self, index: &Index, space: Space) -> Fields {
        let mut fields = fields! { "node": self.name(index) };
        let cell = self.node.and_then(|id| cells::cell_at(index.node(id), self.position, self.normal));
        fields.extend(cell.into_iter().flatten());
        fields.insert("position".into(), point(space, self.position));
        fields.insert("normal".into(), stage_model::show::vector(&self.normal.to_array()[..space.dimensions()], 2));
        fields
    }

    pub fn name(&self, index: &Index) -> String {
        self.node.map_or_else(|| "<a body with no node>".into(), |id| index.frame().path(id))
    }
}

/// The physics space of one world, ready for rays. Use it within one call only.
pub enum Rays {
    Flat(Gd<PhysicsDirectSpaceState2D>, Gd<PhysicsRayQueryParameters2D>),
    Solid(Gd<PhysicsDirectSpaceState3D>, Gd<PhysicsRayQueryParameters3D>),
}

#[derive(Clone, Copy)]
pub struct Ray<'a> {
    pub from: Vec3,
    pub to: Vec3,
    pub mask: u32,
    pub exclude: &'a [Rid],
    pub hit_from_inside: bool,
}

impl Rays {
    /// In the world that this node lives in, or for a viewport, shows.
    pub fn of(node: &Gd<Node>, dimensions: usize) -> Result<Self> {
        let viewport = node.get_viewport();
        let rays = match dimensions {
            3 => (viewport.and_then(|viewport| threaded::space_3d(&viewport.find_world_3d()?)))
                .map(|space| Rays::Solid(space, PhysicsRayQueryParameters3D::new_gd())),
            _ => (viewport.and_then(|viewport| threaded::space_2d(&viewport.find_world_2d()?)))
                .map(|space| Rays::Flat(space, PhysicsRayQueryParameters2D::new_gd())),
        };
        rays.ok_or_else(|| {
            Failure::new("This world's physics has not run yet. Step one frame with play, and ask again.")
        })
    }

    /// The first body on the way. Areas do not stop a ray.
    pub fn cast(&mut self, index: &Index, ray: Ray) -> Option<Hit> {
        if ray.from == ray.to {
            return None;
        }
        macro_rules! intersect {
            ($space:ident, $query:ident, $vector:ident) => {{
                $query.set_from($vector(ray.from));
                $query.set_to($vector(ray.to));
                $query.set_collision_mask(ray.mask);
                $query.set_exclude(&ray.exclude.iter().copied().collect());
                $query.set_hit_from_inside(ray.hit_from_inside);
                $space.intersect_ray(&*$query)
            }};
        }
        let found = match self {
            Rays::Flat(space, query) => intersect!(space, query, vector2),
            Rays::Solid(space, query) => intersect!(space, query, vector3),
        };
        if found.is_empty() {
            return None;
        }
        Some(Hit {
            node: Hit::node_of(index, found.get("collider_id")?.try_to().ok()?),
            rid: found.get("rid")?.try_to().ok()?,
            position: point_in(&found.get("position")?)?,
            normal: point_in(&found.get("normal")?)?,
        })
    }
}

/// The bodies and areas that an area found on the last tick; `None` for any other node, or if it is not monitoring.
pub fn overlaps(index: &Index, id: NodeId) -> Option<Vec<NodeId>> {
    macro_rules! found {
        ($area:ident) => {
            $area.is_monitoring().then(|| {
                let (bodies, areas) = ($area.get_overlapping_bodies(), $area.get_overlapping_areas());
                let all = bodies.iter_shared().map(|body| body.instance_id());
                all.chain(areas.iter_shared().map(|area| area.instance_id())).filter_map(|id| index.id_of(id)).collect()
            })
        };
    }
    match_class! { index.node(id).clone(),
        area @ Area3D => found!(area),
        area @ Area2D => found!(area),
        _ => None,
    }
}
