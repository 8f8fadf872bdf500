//! The shapes of a body or area, as the engine groups them: by the node or script that added them.

use super::geometry::{from_2d, from_3d};
use glam::Affine3A;
use godot::classes::{CollisionObject2D, CollisionObject3D};
use godot::prelude::*;

#[derive(Clone)]
enum Body {
    Flat(Gd<CollisionObject2D>),
    Solid(Gd<CollisionObject3D>),
}

pub struct ShapeOwner {
    body: Body,
    id: u32,
}

/// The two classes have the same methods, and no base that declares them.
macro_rules! either {
    ($body:expr, |$name:ident| $call:expr) => {
        match $body {
            Body::Flat($name) => $call,
            Body::Solid($name) => $call,
        }
    };
}

/// None for a node of another class.
pub fn of(node: &Gd<Node>) -> Vec<ShapeOwner> {
    let body = node.clone().try_cast().map(Body::Solid).or_else(|node| node.try_cast().map(Body::Flat));
    let Ok(body) = body else { return Vec::new() };
    let ids = either!(&body, |body| body.get_shape_owners());
    ids.as_slice().iter().map(|id| ShapeOwner { body: body.clone(), id: *id as u32 }).collect()
}

impl ShapeOwner {
    pub fn object(&self) -> Option<Gd<Object>> {
        either!(&self.body, |body| body.shape_owner_get_owner(self.id))
    }

    pub fn is_disabled(&self) -> bool {
        either!(&self.body, |body| body.is_shape_owner_disabled(self.id))
    }

    pub fn is_one_way(&self) -> bool {
        matches!(&self.body, Body::Flat(body) if body.is_shape_owner_one_way_collision_enabled(self.id))
    }

    /// Within the body.
    pub fn transform(&self) -> Affine3A {
        match &self.body {
            Body::Flat(body) => from_2d(body.shape_owner_get_transform(self.id)),
            Body::Solid(body) => from_3d(body.shape_owner_get_transform(self.id)),
        }
    }

    /// As a physics query takes it.
    pub fn global_transform(&self) -> Variant {
        either!(&self.body, |body| (body.get_global_transform() * body.shape_owner_get_transform(self.id)).to_variant())
    }

    pub fn shape_count(&self) -> i32 {
        either!(&self.body, |body| body.shape_owner_get_shape_count(self.id))
    }

    pub fn shapes(&self) -> impl Iterator<Item = Gd<Resource>> {
        let shape = |place| either!(&self.body, |body| body.shape_owner_get_shape(self.id, place).map(Gd::upcast));
        (0..self.shape_count()).filter_map(shape)
    }
}
