//! The cells of tile and grid maps.

use super::{vector2, vector3};
use crate::engine::geometry::{Corners, from_3d, transformed, vec3};
use crate::index::bounds::shape_3d;
use glam::Vec3;
use godot::classes::*;
use godot::prelude::*;
use stage_model::fields;
use stage_model::show::Fields;

/// What a cell holds. Where layers overlap, the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Filling {
    Empty,
    /// Drawn, with no collision.
    Passable,
    /// A scene, whose nodes speak for themselves.
    Scene,
    OneWay,
    Solid,
}

/// The layers of a node: itself, or those that the older `TileMap` keeps inside.
pub fn tile_layers(node: &Gd<Node>) -> Vec<Gd<TileMapLayer>> {
    match_class! { node.clone(),
        layer @ TileMapLayer => vec![layer],
        map @ TileMap => {
            let inner = (0..map.get_layers_count()).filter_map(|place| map.get_child_ex(place).include_internal(true).done());
            inner.filter_map(|child| child.try_cast().ok()).collect()
        },
        _ => Vec::new(),
    }
}

/// All the layers that its tiles are on, and all that they scan.
pub fn layer_and_mask(set: &Gd<TileSet>) -> [u32; 2] {
    [TileSet::get_physics_layer_collision_layer, TileSet::get_physics_layer_collision_mask]
        .map(|read| (0..set.get_physics_layers_count()).fold(0, |bits, place| bits | read(set, place)))
}

/// One tile layer, with what is the same for all its cells read once.
pub struct Tiles {
    pub layer: Gd<TileMapLayer>,
    pub tile_set: Gd<TileSet>,
    physics_layers: Vec<i32>,
}

impl Tiles {
    pub fn new(layer: Gd<TileMapLayer>) -> Option<Self> {
        let tile_set = layer.get_tile_set().filter(|_| layer.is_enabled())?;
        let collides =
            |place: &i32| layer.is_collision_enabled() && tile_set.get_physics_layer_collision_layer(*place) != 0;
        let physics_layers = (0..tile_set.get_physics_layers_count()).filter(collides).collect();
        Some(Self { layer, tile_set, physics_layers })
    }

    pub fn filling(&self, cell: Vector2i) -> Filling {
        let source = self.layer.get_cell_source_id(cell);
        if source < 0 || !self.tile_set.has_source(source) {
            return Filling::Empty;
        }
        let Some(atlas) =
            self.tile_set.get_source(source).and_then(|source| source.try_cast::<TileSetAtlasSource>().ok())
        else {
            return Filling::Scene;
        };
        // Asking for a tile that was deleted from its set would log an error.
        let (tile, alternative) = (self.layer.get_cell_atlas_coords(cell), self.layer.get_cell_alternative_tile(cell));
        let exists = atlas.has_tile(tile) && atlas.has_alternative_tile(tile, alternative);
        let Some(data) = exists.then(|| atlas.get_tile_data(tile, alternative)).flatten() else {
            return Filling::Empty;
        };
        let polygons = self
            .physics_layers
            .iter()
            .flat_map(|&layer| (0..data.get_collision_polygons_count(layer)).map(move |polygon| (layer, polygon)));
        let filling = |(layer, polygon)| match data.is_collision_polygon_one_way(layer, polygon) {
            true => Filling::OneWay,
            false => Filling::Solid,
        };
        polygons.map(filling).max().unwrap_or(Filling::Passable)
    }

    /// The colliding cell nearest to a point, and how far its centre is. A polygon may reach out of its cell.
    fn nearest_solid(&self, point: Vector2) -> Option<(f32, Vector2i)> {
        let local = self.layer.to_local(point);
        let own = self.layer.local_to_map(local);
        let collides = |cell: &Vector2i| self.filling(*cell) >= Filling::OneWay;
        if collides(&own) {
            return Some((0.0, own));
        }
        let around = (-2..=2).flat_map(|x| (-2..=2).map(move |y| own + Vector2i::new(x, y)));
        let measured = around.filter(collides).map(|cell| (self.layer.map_to_local(cell).distance_to(local), cell));
        measured.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}

/// The collision shapes of a grid map's item, each with its place in the cell.
pub fn item_shapes(grid: &Gd<GridMap>, item: i32) -> Vec<(Gd<Shape3D>, Transform3D)> {
    let library = grid.get_mesh_library().filter(|library| library.get_item_list().contains(item));
    let parts: Vec<Variant> =
        library.map(|library| library.get_item_shapes(item).iter_shared().collect()).unwrap_or_default();
    parts.chunks_exact(2).filter_map(|pair| Some((pair[0].try_to().ok()?, pair[1].try_to().ok()?))).collect()
}

/// The nearest cell whose shapes reach a point. They need not stay within their cell.
fn grid_cell(grid: &Gd<GridMap>, point: Vector3) -> Option<Vector3i> {
    let local = grid.to_local(point);
    let own = grid.local_to_map(local);
    let around = (0..125).map(|place| own + Vector3i::new(place % 5 - 2, place / 5 % 5 - 2, place / 25 - 2));
    let mut used: Vec<Vector3i> = around.filter(|cell| grid.get_cell_item(*cell) >= 0).collect();
    used.sort_by_key(|cell| (*cell != own, grid.map_to_local(*cell).distance_to(local).to_bits()));
    let reaches = |[low, high]: Corners| vec3(local).clamp(low, high.max(low)).distance(vec3(local)) < 0.02;
    used.into_iter().find(|&cell| cell_boxes(grid, cell).any(reaches))
}

/// The boxes around a used cell's collision shapes, in the map's own space.
pub fn cell_boxes(grid: &Gd<GridMap>, cell: Vector3i) -> impl Iterator<Item = Corners> + use<> {
    let basis = grid.get_cell_item_basis(cell).scaled(Vector3::splat(grid.get_cell_scale()));
    let place = Transform3D::new(basis, grid.map_to_local(cell));
    let shapes = item_shapes(grid, grid.get_cell_item(cell)).into_iter();
    shapes.filter_map(move |(shape, offset)| Some(transformed(shape_3d(shape)?, from_3d(place * offset))))
}

/// The cell whose surface is at this point, if the node is a map.
pub fn cell_at(node: &Gd<Node>, position: Vec3, normal: Vec3) -> Option<Fields> {
    if let Ok(grid) = node.clone().try_cast::<GridMap>() {
        let cell = grid_cell(&grid, vector3(position - normal * 0.005))?;
        let mut fields = fields! { "cell": cell.to_array() };
        let item = grid.get_mesh_library()?.get_item_name(grid.get_cell_item(cell));
        fields.extend(
            (!item.is_empty()).then(|| ("item".into(), crate::engine::scalars::text_head::<String>(&item, 40).into())),
        );
        return Some(fields);
    }
    let layers = tile_layers(node).into_iter().filter_map(Tiles::new);
    let cells = layers.filter_map(|tiles| tiles.nearest_solid(vector2(position - normal * 0.2)));
    cells.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, cell)| fields! { "cell": cell.to_array() })
}
