//! The engine's vectors as the model's, and back.

use glam::{Affine2, Affine3A, Vec2, Vec3, Vec3A};
use godot::prelude::*;

pub fn vec2(vector: Vector2) -> Vec2 {
    Vec2::new(vector.x, vector.y)
}

pub fn vec3(vector: Vector3) -> Vec3 {
    Vec3::new(vector.x, vector.y, vector.z)
}

pub fn flat(vector: Vector2) -> Vec3 {
    vec2(vector).extend(0.0)
}

pub fn affine2(transform: Transform2D) -> Affine2 {
    Affine2::from_cols(vec2(transform.a), vec2(transform.b), vec2(transform.origin))
}

pub fn from_2d(transform: Transform2D) -> Affine3A {
    Affine3A::from_cols(flat(transform.a).into(), flat(transform.b).into(), Vec3A::Z, flat(transform.origin).into())
}

pub fn from_3d(transform: Transform3D) -> Affine3A {
    let [x, y, z] = transform.basis.to_cols().map(|axis| vec3(axis).into());
    Affine3A::from_cols(x, y, z, vec3(transform.origin).into())
}

/// The lowest and highest corner of a box.
pub type Corners = [Vec3; 2];

pub fn rect_corners(rect: Rect2) -> Corners {
    let rect = rect.abs();
    [flat(rect.position), flat(rect.end())]
}

pub fn aabb_corners(aabb: Aabb) -> Corners {
    [vec3(aabb.position), vec3(aabb.end())]
}

pub fn union([low, high]: Corners, [other_low, other_high]: Corners) -> Corners {
    [low.min(other_low), high.max(other_high)]
}

pub fn around(points: impl IntoIterator<Item = Vec3>) -> Option<Corners> {
    points.into_iter().map(|point| [point; 2]).reduce(union)
}

/// The box around a transformed box.
pub fn transformed([low, high]: Corners, transform: Affine3A) -> Corners {
    let middle = transform.transform_point3((low + high) / 2.0);
    let half = transform.matrix3.abs() * ((high - low) / 2.0);
    [middle - half, middle + half]
}
