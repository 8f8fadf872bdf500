//! Tile and grid maps, whose collision comes from a tile set or mesh library.

use super::collider::{Collider, Sort};
use super::pair::Pair;
use super::report::{Cause, cause};
use super::scene::Scene;
use super::shapes;
use crate::engine::geometry::transformed;
use crate::physics::cells::{Filling, Tiles, layer_and_mask, tile_layers};
use crate::physics::vector2;
use godot::classes::{MeshLibrary, TileData, TileSet, TileSetAtlasSource};
use godot::prelude::*;
use stage_model::node::NodeId;

/// Something that spans more cells than this is not looked at cell by cell.
const MOST_CELLS: i64 = 1024;

pub fn layer(scene: &Scene, id: NodeId) -> u32 {
    scene.get(id, "tile_set").map_or(0, |set| layer_and_mask(&set)[0])
}

fn has_polygon(set: &Gd<TileSet>, tile: &Gd<TileData>) -> bool {
    (0..set.get_physics_layers_count()).any(|layer| tile.get_collision_polygons_count(layer) > 0)
}

fn has_solid_tile(set: &Gd<TileSet>) -> bool {
    let mut sources = (0..set.get_source_count()).filter_map(|place| set.get_source(set.get_source_id(place)));
    sources.any(|source| {
        // Tiles that are scenes bring their own bodies.
        let Ok(atlas) = source.try_cast::<TileSetAtlasSource>() else { return true };
        (0..atlas.get_tiles_count()).map(|place| atlas.get_tile_id(place)).any(|at| {
            (0..atlas.get_alternative_tiles_count(at))
                .filter_map(|place| atlas.get_tile_data(at, atlas.get_alternative_tile_id(at, place)))
                .any(|tile| has_polygon(set, &tile))
        })
    })
}

pub fn no_tile_physics(scene: &Scene, collider: &Collider) -> Option<Cause> {
    let id = collider.id;
    let (property, why, fix) = if scene.is(id, "GridMap") {
        let has_shapes = |library: Gd<MeshLibrary>| {
            library.get_item_list().as_slice().iter().any(|&item| !library.get_item_shapes(item).is_empty())
        };
        (!scene.get(id, "mesh_library").is_some_and(has_shapes)).then_some(())?;
        ("mesh_library", "No item of the mesh library has a collision shape.", "Give the items shapes.")
    } else {
        scene.is_any(id, &["TileMap", "TileMapLayer"]).then_some(())?;
        match scene.get::<Gd<TileSet>>(id, "tile_set").filter(|set| set.get_physics_layers_count() > 0) {
            None => ("tile_set", "The tile set has no physics layer.", "Add one, and draw polygons on solid tiles."),
            Some(set) if has_solid_tile(&set) => return None,
            Some(_) => ("tile_set", "No tile has a collision polygon.", "Draw polygons on solid tiles."),
        }
    };
    Some(cause(id, property, scene.shown(id, property), why, fix))
}

/// The sensor is among tiles, and none of them stops it.
pub fn passable_tile(scene: &Scene, pair: &Pair) -> Option<Cause> {
    let id = pair.target.id;
    let corners = transformed(shapes::world_box(scene, &pair.sensor)?, scene.transform(id).inverse());
    let mut met = Vec::new();
    for tiles in tile_layers(scene.index.node(id)).into_iter().filter_map(Tiles::new) {
        let [low, high] = corners.map(|corner| tiles.layer.local_to_map(vector2(corner)));
        let span = |from: i32, to: i32| i64::from(to) - i64::from(from) + 1;
        (span(low.x, high.x).saturating_mul(span(low.y, high.y)) <= MOST_CELLS).then_some(())?;
        let cells = (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| Vector2i::new(x, y)));
        met.extend(cells.map(|cell| (tiles.filling(cell), cell, tiles.layer.get_cell_atlas_coords(cell))));
    }
    let (filling, cell, atlas) = met.into_iter().max_by_key(|(filling, ..)| *filling)?;
    let (what, fix) = match filling {
        // Grass on the ground is passable, and no fault.
        Filling::Passable if pair.touch(scene) == Some(false) => {
            ("has no collision polygon", "Draw one in the tile set, if it should be solid.")
        }
        Filling::OneWay
            if pair.sensor.is_body()
                && shapes::touch(scene, &pair.sensor, &pair.target, 0.0)?
                && pair.sensor.sort == Sort::Character =>
        {
            ("is one-way: it stops only what comes from above", "Turn one_way off for its polygon.")
        }
        _ => return None,
    };
    let why = format!("The tile in cell [{}, {}] (atlas [{}, {}]) {what}.", cell.x, cell.y, atlas.x, atlas.y);
    Some(cause(id, "tile_set", scene.shown(id, "tile_set"), why, fix))
}
