//! A node held as the class whose getters a sample calls, since casting on every tick would cost more than reading.

use super::direct;
use crate::engine::geometry::{flat, from_2d, from_3d, vec3};
use crate::index::bounds::Cast;
use glam::Affine3A;
use godot::classes::*;
use godot::prelude::*;
use stage_model::state::{Physical, flag};

#[derive(Clone)]
pub enum Handle {
    Nowhere,
    Spatial(Gd<Node3D>),
    Collider3D(Gd<CollisionObject3D>),
    Character3D(Gd<CharacterBody3D>),
    Rigid3D(Gd<RigidBody3D>),
    Bone3D(Gd<PhysicalBone3D>),
    Grid(Gd<GridMap>),
    Item(Gd<CanvasItem>),
    Collider2D(Gd<CollisionObject2D>),
    Character2D(Gd<CharacterBody2D>),
    Rigid2D(Gd<RigidBody2D>),
}

/// Which [`Handle`] a class has, worked out once for the class.
pub fn handle_for(is_a: impl Fn(&str) -> bool) -> Cast<Handle> {
    let table: [(&str, Cast<Handle>); 10] = [
        ("CharacterBody3D", |node| Handle::Character3D(node.cast())),
        ("RigidBody3D", |node| Handle::Rigid3D(node.cast())),
        ("PhysicalBone3D", |node| Handle::Bone3D(node.cast())),
        ("CollisionObject3D", |node| Handle::Collider3D(node.cast())),
        ("GridMap", |node| Handle::Grid(node.cast())),
        ("Node3D", |node| Handle::Spatial(node.cast())),
        ("CharacterBody2D", |node| Handle::Character2D(node.cast())),
        ("RigidBody2D", |node| Handle::Rigid2D(node.cast())),
        ("CollisionObject2D", |node| Handle::Collider2D(node.cast())),
        ("CanvasItem", |node| Handle::Item(node.cast())),
    ];
    table.into_iter().find(|(class, _)| is_a(class)).map_or(|_| Handle::Nowhere, |(_, make)| make)
}

/// Evaluates one expression for a 3D node and another for a 2D one, whichever class it is held as.
macro_rules! by_space {
    ($handle:expr, $node:ident, $nowhere:expr, $solid:expr, $flat:expr) => {
        match $handle {
            Handle::Nowhere => $nowhere,
            Handle::Spatial($node) => $solid,
            Handle::Collider3D($node) => $solid,
            Handle::Character3D($node) => $solid,
            Handle::Rigid3D($node) => $solid,
            Handle::Bone3D($node) => $solid,
            Handle::Grid($node) => $solid,
            Handle::Item($node) => $flat,
            Handle::Collider2D($node) => $flat,
            Handle::Character2D($node) => $flat,
            Handle::Rigid2D($node) => $flat,
        }
    };
}

impl Handle {
    #[inline]
    pub fn transform(&self) -> Affine3A {
        by_space!(
            self,
            node,
            Affine3A::IDENTITY,
            from_3d(direct::transform_3d(node)),
            from_2d(direct::transform_2d(node))
        )
    }

    #[inline]
    pub fn read_motion(&self, physical: &mut Physical) {
        physical.set_transform(self.transform());
        let visible = by_space!(self, node, true, direct::visible_3d(node), direct::visible_2d(node));
        physical.set(flag::VISIBLE, visible);
        physical
            .set(flag::HIDDEN_ABOVE, !visible && matches!(self, Handle::Item(item) if direct::set_visible_2d(item)));
        let (velocity, on_floor, on_wall) = match self {
            Handle::Character3D(body) => {
                (vec3(direct::velocity_3d(body)), direct::on_floor_3d(body), direct::on_wall_3d(body))
            }
            Handle::Character2D(body) => {
                (flat(direct::velocity_2d(body)), direct::on_floor_2d(body), direct::on_wall_2d(body))
            }
            Handle::Rigid3D(body) => (vec3(direct::rigid_velocity_3d(body)), false, false),
            Handle::Bone3D(body) => (vec3(body.get_linear_velocity()), false, false),
            Handle::Rigid2D(body) => (flat(direct::rigid_velocity_2d(body)), false, false),
            _ => return,
        };
        physical.velocity = velocity;
        physical.set(flag::ON_FLOOR, on_floor);
        physical.set(flag::ON_WALL, on_wall);
    }

    /// Of a body or an area: one for each shape node, and those that a script has made.
    pub fn shape_owner_count(&self) -> Option<usize> {
        let owners = match self {
            Handle::Collider3D(body) => direct::shape_owners_3d(body),
            Handle::Character3D(body) => direct::shape_owners_3d(body),
            Handle::Rigid3D(body) => direct::shape_owners_3d(body),
            Handle::Bone3D(body) => direct::shape_owners_3d(body),
            Handle::Collider2D(body) => direct::shape_owners_2d(body),
            Handle::Character2D(body) => direct::shape_owners_2d(body),
            Handle::Rigid2D(body) => direct::shape_owners_2d(body),
            Handle::Nowhere | Handle::Spatial(_) | Handle::Grid(_) | Handle::Item(_) => return None,
        };
        Some(owners.len())
    }

    pub fn read_layers(&self, physical: &mut Physical) {
        fn of_3d(body: &Gd<impl Inherits<CollisionObject3D>>) -> (u32, u32) {
            (direct::layer_3d(body) as u32, direct::mask_3d(body) as u32)
        }
        fn of_2d(body: &Gd<impl Inherits<CollisionObject2D>>) -> (u32, u32) {
            (direct::layer_2d(body) as u32, direct::mask_2d(body) as u32)
        }
        match self {
            Handle::Rigid3D(body) => physical.set(flag::UNMONITORED, !direct::monitors_3d(body)),
            Handle::Rigid2D(body) => physical.set(flag::UNMONITORED, !direct::monitors_2d(body)),
            _ => {}
        }
        (physical.collision_layer, physical.collision_mask) = match self {
            Handle::Collider3D(body) => of_3d(body),
            Handle::Character3D(body) => of_3d(body),
            Handle::Rigid3D(body) => of_3d(body),
            Handle::Bone3D(body) => of_3d(body),
            Handle::Grid(grid) => (grid.get_collision_layer(), grid.get_collision_mask()),
            Handle::Collider2D(body) => of_2d(body),
            Handle::Character2D(body) => of_2d(body),
            Handle::Rigid2D(body) => of_2d(body),
            Handle::Nowhere | Handle::Spatial(_) | Handle::Item(_) => return,
        };
        physical.set(flag::COLLIDES, true);
    }
}
