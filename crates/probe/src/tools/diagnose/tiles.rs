//! Tile and grid maps, whose collision comes from a tile set or mesh library.

use super::collider::Collider;
use super::report::{Cause, cause};
use super::scene::Scene;
use godot::classes::{MeshLibrary, TileData, TileSet, TileSetAtlasSource};
use godot::prelude::*;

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
