//! The shapes of tile and grid maps.

use super::gathered::Gathered;
use super::shapes;
use crate::engine::geometry::{around, flat, from_3d, transformed, vec2, vec3};
use glam::{Affine3A, Vec2, Vec3};
use godot::classes::tile_set::{TileOffsetAxis, TileShape};
use godot::classes::*;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use stage_model::node::NodeId;
use stage_wire::shot::{Form, Ink, Shape};

/// Over more cells than this, listing the used ones is quicker than asking about each.
const MOST_CELLS_ASKED: f32 = 100_000.0;

/// What one kind of cell puts on the sheet.
type Stamp = Vec<(usize, Affine3A, Ink)>;

pub fn tiles(gathered: &mut Gathered, layer: &TileMapLayer, to_sheet: Affine3A, id: NodeId) -> Option<()> {
    let tile_set = layer.get_tile_set().filter(|_| layer.is_enabled())?;
    let mut stamps: FxHashMap<_, Stamp> = FxHashMap::default();
    for cell in cells_on_sheet(layer, gathered.area, to_sheet)? {
        let source = layer.get_cell_source_id(cell);
        if source < 0 {
            continue;
        }
        let tile = (source, layer.get_cell_atlas_coords(cell), layer.get_cell_alternative_tile(cell));
        let stamp =
            stamps.entry(tile).or_insert_with(|| tile_stamp(gathered, layer, &tile_set, tile).unwrap_or_default());
        let at = to_sheet * Affine3A::from_translation(flat(layer.map_to_local(cell)));
        stamp.iter().for_each(|&(known, turn, ink)| gathered.put(known, at * turn, ink, id));
    }
    Some(())
}

fn cells_on_sheet(layer: &TileMapLayer, area: [Vec2; 2], to_sheet: Affine3A) -> Option<Vec<Vector2i>> {
    let [low, high] = transformed(area.map(|corner| corner.extend(0.0)), to_sheet.inverse());
    let corners = [(low.x, low.y), (high.x, low.y), (low.x, high.y), (high.x, high.y)];
    let [first, last] = around(corners.map(|(x, y)| flat(layer.local_to_map(Vector2::new(x, y)).to_vector2())))?;
    // A tile's shapes may reach past its cell.
    let (used, spare) = (layer.get_used_rect(), 4.0);
    let first = (first.truncate() - spare).max(vec2(used.position.to_vector2()));
    let end = (last.truncate() + spare).min(vec2(used.end().to_vector2()));
    if (end - first).max(Vec2::ZERO).element_product() > MOST_CELLS_ASKED {
        return Some(layer.get_used_cells().iter_shared().collect());
    }
    let row = |y| (first.x as i32..end.x as i32).map(move |x| Vector2i::new(x, y));
    Some((first.y as i32..end.y as i32).flat_map(row).collect())
}

fn tile_stamp(
    gathered: &mut Gathered,
    layer: &TileMapLayer,
    tile_set: &TileSet,
    (source, coords, alternative): (i32, Vector2i, i32),
) -> Option<Stamp> {
    // Asking about a missing tile would put an error in the game's log. A scene tile is a node of its own.
    let atlas = tile_set.has_source(source).then(|| tile_set.get_source(source))??;
    let atlas = atlas.try_cast::<TileSetAtlasSource>().ok()?;
    (atlas.has_tile(coords) && atlas.has_alternative_tile(coords, alternative)).then_some(())?;
    let data = atlas.get_tile_data(coords, alternative)?;
    let flip = |flag: i32| if alternative & flag == 0 { 1.0 } else { -1.0 };
    let flips = Vec3::new(flip(TileSetAtlasSource::TRANSFORM_FLIP_H), flip(TileSetAtlasSource::TRANSFORM_FLIP_V), 1.0);
    let mut turn = Affine3A::from_scale(flips);
    if alternative & TileSetAtlasSource::TRANSFORM_TRANSPOSE != 0 {
        std::mem::swap(&mut turn.matrix3.x_axis, &mut turn.matrix3.y_axis);
    }
    let mut stamp = Stamp::new();
    for physics in 0..tile_set.get_physics_layers_count() {
        for polygon in 0..data.get_collision_polygons_count(physics) {
            let ink = match data.is_collision_polygon_one_way(physics, polygon) {
                _ if !layer.is_collision_enabled() || tile_set.get_physics_layer_collision_layer(physics) == 0 => {
                    Ink::Disabled
                }
                true => Ink::OneWay,
                false => Ink::Solid,
            };
            let known = gathered.learn(shapes::polygon(&data.get_collision_polygon_points(physics, polygon)));
            stamp.extend(known.map(|known| (known, turn, ink)));
        }
    }
    if stamp.is_empty() && layer.is_visible_in_tree() {
        stamp.push((gathered.learn(cell_outline(tile_set))?, Affine3A::IDENTITY, Ink::Decor));
    }
    Some(stamp)
}

fn cell_outline(tile_set: &TileSet) -> Shape {
    let shoulder = match tile_set.get_tile_shape() {
        TileShape::ISOMETRIC => 0.0,
        TileShape::HEXAGON => 0.25,
        _ => 0.5,
    };
    let corners = [(0.0, -0.5), (0.5, -shoulder), (0.5, shoulder), (0.0, 0.5), (-0.5, shoulder), (-0.5, -shoulder)];
    let lying = tile_set.get_tile_offset_axis() == TileOffsetAxis::VERTICAL;
    let points = corners.map(|(x, y)| if lying { Vec3::new(y, x, 0.0) } else { Vec3::new(x, y, 0.0) });
    Shape {
        form: Form::Polygon,
        points: points.map(|point| point * flat(tile_set.get_tile_size().to_vector2())).into(),
    }
}

pub fn grid(gathered: &mut Gathered, grid: &GridMap, to_sheet: Affine3A, id: NodeId) -> Option<()> {
    let (library, scale) = (grid.get_mesh_library()?, Affine3A::from_scale(Vec3::splat(grid.get_cell_scale())));
    let items = library.get_item_list();
    let mut stamps: FxHashMap<i32, Stamp> = FxHashMap::default();
    for cell in grid.get_used_cells().iter_shared() {
        let stamp = stamps.entry(grid.get_cell_item(cell)).or_insert_with_key(|&item| {
            if items.contains(item) { item_stamp(gathered, grid, &library, item) } else { Stamp::new() }
        });
        let at = to_sheet * from_3d(Transform3D::new(grid.get_cell_item_basis(cell), grid.map_to_local(cell))) * scale;
        stamp.iter().for_each(|&(known, offset, ink)| gathered.put(known, at * offset, ink, id));
    }
    Some(())
}

fn item_stamp(gathered: &mut Gathered, grid: &GridMap, library: &MeshLibrary, item: i32) -> Stamp {
    let listed: Vec<Variant> = library.get_item_shapes(item).iter_shared().collect();
    let shapes = listed.chunks_exact(2).filter_map(|pair| {
        Some((gathered.learn_resource(pair[0].try_to().ok()?)?, from_3d(pair[1].try_to().ok()?), Ink::Solid))
    });
    let mut stamp: Stamp = shapes.collect();
    if stamp.is_empty() {
        let cell = gathered.learn(shapes::cuboid(vec3(grid.get_cell_size())));
        stamp.extend(cell.map(|cell| (cell, Affine3A::IDENTITY, Ink::Decor)));
    }
    stamp
}
