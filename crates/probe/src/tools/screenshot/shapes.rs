//! The engine's collision shapes as points.

use crate::engine::geometry::{flat, vec3};
use crate::engine::solids::Solid;
use glam::{Quat, Vec2, Vec3};
use godot::classes::*;
use godot::prelude::*;
use stage_wire::shot::{Form, Shape};
use std::f32::consts::{FRAC_PI_2, TAU};

/// The size of what stands in for a world boundary: in pixels, and in metres.
const ENDLESS_2D: f32 = 1e6;
const ENDLESS_3D: f32 = 1e4;
/// A height map with more samples along a side is thinned to this.
const HEIGHT_SAMPLES: usize = 192;
const RING_POINTS: usize = 40;

pub fn polygon(points: &PackedVector2Array) -> Shape {
    Shape { form: Form::Polygon, points: points.as_slice().iter().copied().map(flat).collect() }
}

pub fn spatial(form: Form, points: &PackedVector3Array) -> Shape {
    Shape { form, points: points.as_slice().iter().copied().map(vec3).collect() }
}

pub fn rectangle(size: Vec2) -> Shape {
    let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| ((corner - 0.5) * size).extend(0.0));
    Shape { form: Form::Polygon, points: corners.into() }
}

pub fn cuboid(size: Vec3) -> Shape {
    let face = rectangle(size.truncate()).points;
    let points = [-0.5, 0.5].into_iter().flat_map(|z| face.iter().map(move |corner| corner.with_z(z * size.z)));
    Shape { form: Form::Hull, points: points.collect() }
}

fn segment(from: Vec3, to: Vec3) -> Shape {
    Shape { form: Form::Segments, points: vec![from, to] }
}

fn moved(mut shape: Shape, to: impl Fn(Vec3) -> Vec3) -> Shape {
    shape.points.iter_mut().for_each(|point| *point = to(*point));
    shape
}

fn stadium(radius: f32, height: f32) -> Shape {
    let cap = |side: f32| {
        let arc = (0..=16).map(move |step| Vec2::from_angle(step as f32 * TAU / 32.0) * radius);
        arc.map(move |point| ((point + Vec2::Y * (height / 2.0 - radius)) * side).extend(0.0))
    };
    Shape { form: Form::Polygon, points: cap(1.0).chain(cap(-1.0)).collect() }
}

/// Rings of a radius at a height, mirrored below.
fn lathed(rings: impl IntoIterator<Item = (f32, f32)>) -> Shape {
    let points = rings.into_iter().flat_map(|(radius, y)| {
        let ring = (0..if radius < 1e-5 { 1 } else { RING_POINTS })
            .map(move |step| Vec2::from_angle(step as f32 * TAU / RING_POINTS as f32));
        ring.flat_map(move |at| [y, -y].map(|y| Vec3::new(at.x * radius, y, at.y * radius)))
    });
    Shape { form: Form::Hull, points: points.collect() }
}

fn capsule(radius: f32, height: f32) -> Shape {
    let arc = (0..=6).map(|step| Vec2::from_angle(step as f32 * FRAC_PI_2 / 6.0) * radius);
    lathed(arc.map(|point| (point.x.max(0.0), point.y + height / 2.0 - radius)))
}

fn terrain(map: &HeightMapShape3D) -> Shape {
    let (width, depth, heights) = (map.get_map_width() as usize, map.get_map_depth() as usize, map.get_map_data());
    let lines = |count: usize| -> Vec<usize> {
        (0..count - 1).step_by(count.div_ceil(HEIGHT_SAMPLES)).chain([count - 1]).collect()
    };
    let middle = Vec3::new(width as f32 - 1.0, 0.0, depth as f32 - 1.0) / 2.0;
    let heights = heights.as_slice();
    let at = |x: usize, z: usize| Vec3::new(x as f32, heights[z * width + x], z as f32) - middle;
    let (columns, mut points) = (lines(width), Vec::new());
    for z in lines(depth).windows(2) {
        for x in columns.windows(2) {
            points.extend([(0, 0), (1, 0), (0, 1), (1, 0), (1, 1), (0, 1)].map(|(i, j)| at(x[i], z[j])));
        }
    }
    Shape { form: Form::Triangles, points }
}

pub fn of_resource(shape: Gd<Resource>) -> Option<Shape> {
    Some(match_class! { shape,
        shape @ Shape3D => of_solid(Solid::of(shape)?)?,
        shape @ RectangleShape2D => rectangle(flat(shape.get_size()).truncate()),
        shape @ CircleShape2D => stadium(shape.get_radius(), 2.0 * shape.get_radius()),
        shape @ CapsuleShape2D => stadium(shape.get_radius(), shape.get_height()),
        shape @ ConvexPolygonShape2D => polygon(&shape.get_points()),
        shape @ ConcavePolygonShape2D => Shape { form: Form::Segments, ..polygon(&shape.get_segments()) },
        shape @ SegmentShape2D => segment(flat(shape.get_a()), flat(shape.get_b())),
        shape @ SeparationRayShape2D => segment(Vec3::ZERO, Vec3::Y * shape.get_length()),
        shape @ WorldBoundaryShape2D => {
            let (normal, behind) = (flat(shape.get_normal()).try_normalize()?, shape.get_distance() - ENDLESS_2D / 2.0);
            let turn = |point: Vec3| normal.truncate().rotate(point.truncate() + Vec2::X * behind).extend(0.0);
            moved(rectangle(Vec2::splat(ENDLESS_2D)), turn)
        },
        _ => return None,
    })
}

fn of_solid(solid: Solid) -> Option<Shape> {
    Some(match solid {
        Solid::Cuboid(size) => cuboid(size),
        Solid::Capsule { radius, height } => capsule(radius, height),
        Solid::Cylinder { radius, height } => lathed([(radius, height / 2.0)]),
        Solid::Hull(points) => spatial(Form::Hull, &points),
        Solid::Triangles(points) => spatial(Form::Triangles, &points),
        Solid::Terrain(map) => terrain(&map),
        Solid::Ray(end) => segment(Vec3::ZERO, end),
        Solid::Boundary(plane) => {
            let turn = Quat::from_rotation_arc(Vec3::Y, vec3(plane.normal).try_normalize()?);
            moved(cuboid(Vec3::splat(ENDLESS_3D)), |point| turn * (point + Vec3::Y * (plane.d - ENDLESS_3D / 2.0)))
        }
    })
}
