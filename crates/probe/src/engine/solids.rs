//! The engine's 3D collision shapes as plain numbers.

use super::geometry::vec3;
use glam::Vec3;
use godot::classes::*;
use godot::prelude::*;

pub enum Solid {
    Cuboid(Vec3),
    /// A sphere is one too.
    Capsule {
        radius: f32,
        height: f32,
    },
    Cylinder {
        radius: f32,
        height: f32,
    },
    Hull(PackedVector3Array),
    Triangles(PackedVector3Array),
    Ray(Vec3),
    /// Its heights can be millions, and its bounds need none of them.
    Terrain(Gd<HeightMapShape3D>),
    Boundary(Plane),
}

impl Solid {
    pub fn of(shape: Gd<Shape3D>) -> Option<Self> {
        Some(match_class! { shape,
            shape @ BoxShape3D => Self::Cuboid(vec3(shape.get_size())),
            shape @ SphereShape3D => Self::Capsule { radius: shape.get_radius(), height: 2.0 * shape.get_radius() },
            shape @ CapsuleShape3D => Self::Capsule { radius: shape.get_radius(), height: shape.get_height() },
            shape @ CylinderShape3D => Self::Cylinder { radius: shape.get_radius(), height: shape.get_height() },
            shape @ ConvexPolygonShape3D => Self::Hull(shape.get_points()),
            shape @ ConcavePolygonShape3D => Self::Triangles(shape.get_faces()),
            shape @ SeparationRayShape3D => Self::Ray(Vec3::Z * shape.get_length()),
            shape @ HeightMapShape3D => Self::Terrain(shape),
            shape @ WorldBoundaryShape3D => Self::Boundary(shape.get_plane()),
            _ => return None,
        })
    }
}
