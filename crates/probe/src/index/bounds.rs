//! How big a node is, in its own space.

use crate::engine::geometry::{Corners, aabb_corners, around, flat, rect_corners, transformed, union, vec3};
use crate::engine::solids::Solid;
use crate::index::direct;
use glam::{Affine3A, Vec3, Vec3A};
use godot::classes::*;
use godot::prelude::*;
use rustc_hash::FxHashMap;

/// For what has no edge, such as the sun or a world boundary.
pub const EVERYWHERE: Corners = [Vec3::splat(-1e30), Vec3::splat(1e30)];
/// For what has edges that the engine does not know. It holds all else, so it outlasts any union.
pub const UNKNOWN: Corners = [Vec3::splat(-2e30), Vec3::splat(2e30)];

/// A node that has a size, held as the class that knows it.
#[derive(Clone)]
pub enum Extent {
    Visual3D(Gd<VisualInstance3D>),
    MultiMesh3D(Gd<MultiMeshInstance3D>),
    MultiMesh2D(Gd<MultiMeshInstance2D>),
    Shape3D(Gd<CollisionShape3D>),
    Polygon3D(Gd<CollisionPolygon3D>),
    Grid(Gd<GridMap>),
    Sprite(Gd<Sprite2D>),
    Animated(Gd<AnimatedSprite2D>),
    Polygon(Gd<Polygon2D>),
    Line(Gd<Line2D>),
    Mesh2D(Gd<MeshInstance2D>),
    Light2D(Gd<PointLight2D>),
    Shape2D(Gd<CollisionShape2D>),
    CollisionPolygon(Gd<CollisionPolygon2D>),
    TileLayer(Gd<TileMapLayer>),
    /// The older `TileMap`.
    Tiles(Gd<Node2D>),
    Control(Gd<Control>),
    Everywhere,
}

/// By resource, since many nodes share one. Good while the game stands still.
pub type ShapeSizes = FxHashMap<InstanceId, Option<Corners>>;

pub type Cast<T> = fn(Gd<Node>) -> T;

/// Which [`Extent`] a class has, worked out once for the class.
pub fn extent_for(is_a: impl Fn(&str) -> bool) -> Option<Cast<Extent>> {
    let table: [(&str, Cast<Extent>); 19] = [
        ("DirectionalLight3D", |_| Extent::Everywhere),
        ("DirectionalLight2D", |_| Extent::Everywhere),
        ("MultiMeshInstance2D", |node| Extent::MultiMesh2D(node.cast())),
        ("MultiMeshInstance3D", |node| Extent::MultiMesh3D(node.cast())),
        ("VisualInstance3D", |node| Extent::Visual3D(node.cast())),
        ("CollisionShape3D", |node| Extent::Shape3D(node.cast())),
        ("CollisionPolygon3D", |node| Extent::Polygon3D(node.cast())),
        ("GridMap", |node| Extent::Grid(node.cast())),
        ("Sprite2D", |node| Extent::Sprite(node.cast())),
        ("AnimatedSprite2D", |node| Extent::Animated(node.cast())),
        ("Polygon2D", |node| Extent::Polygon(node.cast())),
        ("Line2D", |node| Extent::Line(node.cast())),
        ("MeshInstance2D", |node| Extent::Mesh2D(node.cast())),
        ("PointLight2D", |node| Extent::Light2D(node.cast())),
        ("CollisionShape2D", |node| Extent::Shape2D(node.cast())),
        ("CollisionPolygon2D", |node| Extent::CollisionPolygon(node.cast())),
        ("TileMapLayer", |node| Extent::TileLayer(node.cast())),
        ("TileMap", |node| Extent::Tiles(node.cast())),
        ("Control", |node| Extent::Control(node.cast())),
    ];
    table.into_iter().find(|(class, _)| is_a(class)).map(|(_, make)| make)
}

impl Extent {
    /// Whether measuring takes time in proportion to a level's size.
    pub fn is_costly(&self) -> bool {
        matches!(self, Extent::Grid(_))
    }

    pub fn measure(&self) -> Option<Corners> {
        self.measure_with(&mut ShapeSizes::default())
    }

    pub fn measure_with(&self, sizes: &mut ShapeSizes) -> Option<Corners> {
        let outline = |points: PackedVector2Array| around(points.as_slice().iter().copied().map(flat));
        match self {
            Extent::Everywhere => Some(EVERYWHERE),
            Extent::Visual3D(visual) => Some(aabb_corners(direct::aabb(visual))),
            Extent::MultiMesh3D(node) => instances(node.get_multimesh()?),
            Extent::MultiMesh2D(node) => instances(node.get_multimesh()?),
            Extent::Shape3D(shape) => {
                let shape = shape.get_shape()?;
                *sizes.entry(shape.instance_id_unchecked()).or_insert_with(|| shape_3d(shape))
            }
            Extent::Polygon3D(polygon) => {
                let ([low, high], half_depth) = (outline(polygon.get_polygon())?, Vec3::Z * polygon.get_depth() / 2.0);
                Some([low - half_depth, high + half_depth])
            }
            Extent::Grid(grid) => {
                let [low, high] = around(grid.get_used_cells().iter_shared().map(|cell| vec3(cell.to_vector3())))?;
                Some([low, high + 1.0].map(|corner| corner * vec3(grid.get_cell_size())))
            }
            Extent::Sprite(sprite) => {
                let rect = direct::sprite_rect(sprite);
                // Without a texture the engine answers with one pixel.
                (rect.size != Vector2::ONE || sprite.get_texture().is_some()).then(|| rect_corners(rect))
            }
            Extent::Animated(sprite) => {
                let (frames, animation, frame) =
                    (sprite.get_sprite_frames()?, sprite.get_animation(), sprite.get_frame());
                (frames.has_animation(&animation) && frame < frames.get_frame_count(&animation)).then_some(())?;
                let size = frames.get_frame_texture(&animation, frame)?.get_size();
                let corner = sprite.get_offset() - if sprite.is_centered() { size / 2.0 } else { Vector2::ZERO };
                Some(rect_corners(Rect2::new(corner, size)))
            }
            Extent::Polygon(polygon) => {
                Some(outline(polygon.get_polygon())?.map(|corner| corner + flat(polygon.get_offset())))
            }
            Extent::Line(line) => {
                let ([low, high], half_width) =
                    (outline(line.get_points())?, flat(Vector2::splat(line.get_width() / 2.0)));
                Some([low - half_width, high + half_width])
            }
            Extent::Mesh2D(mesh) => Some(aabb_corners(mesh.get_mesh()?.get_aabb()).map(|corner| corner.with_z(0.0))),
            Extent::Light2D(light) => Some(centred(flat(light.get_texture()?.get_size() * light.get_texture_scale()))),
            Extent::Shape2D(shape) => {
                let shape = shape.get_shape()?;
                *sizes.entry(shape.instance_id_unchecked()).or_insert_with(|| {
                    Some(if shape.is_class("WorldBoundaryShape2D") {
                        EVERYWHERE
                    } else {
                        rect_corners(shape.get_rect())
                    })
                })
            }
            Extent::CollisionPolygon(polygon) => outline(polygon.get_polygon()),
            Extent::TileLayer(layer) => {
                tiles(layer.get_used_rect(), layer.get_tile_set()?, |cell| layer.map_to_local(cell))
            }
            Extent::Tiles(map) => {
                let map = map.clone().cast::<TileMap>();
                tiles(map.get_used_rect(), map.get_tileset()?, |cell| map.map_to_local(cell))
            }
            Extent::Control(control) => Some([Vec3::ZERO, flat(direct::size(control))]),
        }
    }
}

fn instances(meshes: Gd<MultiMesh>) -> Option<Corners> {
    (meshes.get_instance_count() > 0 && meshes.get_mesh().is_some()).then_some(())?;
    // Without a renderer the engine does not know where they are.
    Some(Some(meshes.get_aabb()).filter(|aabb| aabb.has_surface()).map_or(UNKNOWN, aabb_corners))
}

fn centred(size: Vec3) -> Corners {
    [-size / 2.0, size / 2.0]
}

fn tiles(used: Rect2i, tile_set: Gd<TileSet>, centre_of: impl Fn(Vector2i) -> Vector2) -> Option<Corners> {
    used.has_area().then_some(())?;
    let (first, last) = (used.position, used.end() - Vector2i::ONE);
    let corners = [first, last, Vector2i::new(first.x, last.y), Vector2i::new(last.x, first.y)];
    let ([low, high], half_tile) =
        (around(corners.map(|cell| flat(centre_of(cell))))?, flat(tile_set.get_tile_size().to_vector2()) / 2.0);
    Some([low - half_tile, high + half_tile])
}

pub fn shape_3d(shape: Gd<Shape3D>) -> Option<Corners> {
    match Solid::of(shape)? {
        Solid::Cuboid(size) => Some(centred(size)),
        Solid::Capsule { radius, height } | Solid::Cylinder { radius, height } => {
            Some(centred(Vec3::new(2.0 * radius, height, 2.0 * radius)))
        }
        Solid::Hull(points) | Solid::Triangles(points) => around(points.as_slice().iter().copied().map(vec3)),
        Solid::Ray(end) => Some([Vec3::ZERO, end]),
        Solid::Terrain(map) => {
            let half = Vec3::new(map.get_map_width() as f32 - 1.0, 0.0, map.get_map_depth() as f32 - 1.0) / 2.0;
            Some([(-half).with_y(map.get_min_height()), half.with_y(map.get_max_height())])
        }
        Solid::Boundary(_) => Some(EVERYWHERE),
    }
}

/// The box around parts, each given with its global transform, in the space of their owner.
#[inline]
pub fn combined(owner: Affine3A, parts: impl Iterator<Item = (Corners, Affine3A)>) -> Option<Corners> {
    let mut to_owner = None;
    let boxes = parts.map(|(corners, global)| match corners == EVERYWHERE || corners == UNKNOWN || global == owner {
        true => corners,
        false => transformed(corners, *to_owner.get_or_insert_with(|| owner.inverse()) * global),
    });
    // Rounded, or the noise of going through world space would look like change.
    let rounded: Corners = boxes.reduce(union)?.map(|corner| ((Vec3A::from(corner) * 256.0).round() / 256.0).into());
    rounded.iter().all(|corner| corner.is_finite()).then_some(rounded)
}
