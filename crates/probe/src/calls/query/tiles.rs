//! `tiles`: the cells around a point as rows of characters.

use super::end::{Ends, global_transform, world_of};
use super::ground::ground;
use crate::index::Index;
use crate::physics::cells::{Filling, Tiles, item_shapes, tile_layers};
use crate::physics::{vector2, vector3};
use glam::Vec3;
use godot::classes::GridMap;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use stage_model::draft::{Draft, Item};
use stage_model::node::{Family, NodeId};
use stage_model::show::Fields;
use stage_model::{Result, fail, fields, refuse};
use stage_wire::query::SpatialQuery;

/// In cells from the middle.
const DEFAULT_REACH: i32 = 8;
const GREATEST_REACH: i32 = 64;
/// How far below its level a grid map's floor is sought: what one digit can say.
const FLOOR_DEPTH: i32 = 9;
const NAMED_MAPS: usize = 4;
const HERE: char = '@';

const LEGEND: [(&str, &str); 7] = [
    ("@", "@ from"),
    ("#", "# solid"),
    ("=", "= one-way"),
    ("+", "+ no collision"),
    ("s", "s scene"),
    ("123456789", "1-9 solid so many cells below"),
    (".", ". empty"),
];

/// Maps that share one grid. Cells are (column, level, row); a tile map has level 0 only.
struct Grid {
    maps: Vec<NodeId>,
    cells: Cells,
    middle: Vector3i,
    /// The middle cell's centre, in the world.
    centre: Vec3,
    cell_size: Vec3,
}

enum Cells {
    Tiles(Vec<Tiles>),
    Blocks(Vec<Blocks>),
}

struct Blocks {
    map: Gd<GridMap>,
    is_solid: FxHashMap<i32, bool>,
}

impl Blocks {
    fn filling(&mut self, cell: Vector3i) -> Filling {
        let (map, item) = (&self.map, self.map.get_cell_item(cell));
        let collides = || map.get_collision_layer() != 0 && !item_shapes(map, item).is_empty();
        match item {
            ..0 => Filling::Empty,
            _ if *self.is_solid.entry(item).or_insert_with(collides) => Filling::Solid,
            _ => Filling::Passable,
        }
    }
}

impl Grid {
    fn new(index: &Index, id: NodeId, point: Vec3) -> Option<Self> {
        let (node, transform) = (index.node(id), global_transform(index.node(id)));
        let local =
            Some(transform.inverse().transform_point3(point)).filter(|local| local.abs().max_element() < 1e9)?;
        let (cells, middle, centre, size) = match node.clone().try_cast::<GridMap>() {
            Ok(map) => {
                let (middle, size) = (map.local_to_map(vector3(local)), map.get_cell_size());
                let centre = (middle.to_vector3() + Vector3::splat(0.5)) * size;
                (Cells::Blocks(vec![Blocks { map, is_solid: FxHashMap::default() }]), middle, centre, size)
            }
            Err(node) => {
                let layers: Vec<Tiles> = tile_layers(&node).into_iter().filter_map(Tiles::new).collect();
                let Tiles { layer, tile_set, .. } = layers.first()?;
                let middle = layer.local_to_map(vector2(local));
                let [centre, size] = [layer.map_to_local(middle), tile_set.get_tile_size().to_vector2()]
                    .map(|flat| Vector3::new(flat.x, flat.y, 0.0));
                (Cells::Tiles(layers), Vector3i::new(middle.x, 0, middle.y), centre, size)
            }
        };
        let [centre, size] = [centre, size].map(crate::geometry::vec3);
        let scale = Vec3::from(Vec3::AXES.map(|axis| transform.transform_vector3(axis).length()));
        Some(Self {
            maps: vec![id],
            cells,
            middle,
            centre: transform.transform_point3(centre),
            cell_size: size * scale,
        })
    }

    /// Gives the other back if its cells are not these.
    fn take_in(&mut self, other: Grid) -> Option<Grid> {
        if (self.middle, self.centre, self.cell_size) != (other.middle, other.centre, other.cell_size) {
            return Some(other);
        }
        self.maps.extend(other.maps);
        match (&mut self.cells, other.cells) {
            (Cells::Tiles(own), Cells::Tiles(more)) => own.extend(more),
            (Cells::Blocks(own), Cells::Blocks(more)) => own.extend(more),
            _ => unreachable!("a world is 2D or 3D"),
        }
        None
    }

    fn filling(&mut self, cell: Vector3i) -> Filling {
        let filling = match &mut self.cells {
            Cells::Tiles(layers) => layers.iter().map(|tiles| tiles.filling(Vector2i::new(cell.x, cell.z))).max(),
            // The engine logs an error for a cell past what it can store.
            Cells::Blocks(_) if cell.to_array().iter().any(|axis| axis.unsigned_abs() > i16::MAX as u32) => None,
            Cells::Blocks(maps) => maps.iter_mut().map(|blocks| blocks.filling(cell)).max(),
        };
        filling.unwrap_or(Filling::Empty)
    }

    fn symbol(&mut self, column: i32, row: i32) -> char {
        let cell = self.middle + Vector3i::new(column, 0, row);
        let own = self.filling(cell);
        if own != Filling::Solid && matches!(self.cells, Cells::Blocks(_)) {
            let floor = (1..=FLOOR_DEPTH).find(|depth| self.filling(cell + Vector3i::DOWN * *depth) == Filling::Solid);
            if let Some(digit) = floor.and_then(|depth| char::from_digit(depth as u32, 10)) {
                return digit;
            }
        }
        ['.', '+', 's', '=', '#'][own as usize]
    }

    /// Collision near the point first, then anything near it.
    fn relevance(&mut self) -> Option<u8> {
        let around = (-DEFAULT_REACH..=DEFAULT_REACH)
            .flat_map(|row| (-DEFAULT_REACH..=DEFAULT_REACH).map(move |column| (column, row)));
        let weight = |(column, row)| match self.symbol(column, row) {
            '.' => 0,
            '+' | 's' => 1,
            _ => 2,
        };
        around.map(weight).max()
    }
}

/// The grid to show, and the maps of the world that it leaves out.
fn choose(index: &Index, ends: &Ends, point: Vec3) -> Result<(Grid, Vec<NodeId>)> {
    let frame = &index.frame;
    let is_map: Vec<bool> = frame.kinds.iter().map(|kind| kind.family == Family::Map).collect();
    let maps: Vec<NodeId> = match ends.to.map(|to| to.node) {
        Some(Some(id)) if frame.kind(id).family == Family::Map => vec![id],
        Some(_) => refuse!("For \"tiles\", `to` is the TileMapLayer or GridMap to show. Leave it out for the nearest."),
        None => (frame.nodes.iter().filter(|(_, node)| is_map[node.kind as usize]).map(|(id, _)| id))
            .filter(|id| world_of(index, *id) == Some(ends.world))
            .collect(),
    };
    let mut grids: Vec<Grid> = Vec::new();
    for grid in maps.into_iter().filter_map(|id| Grid::new(index, id, point)) {
        let apart = grids.iter_mut().try_fold(grid, |grid, known| known.take_in(grid));
        grids.extend(apart);
    }
    if grids.len() > 1 {
        let mut ranked: Vec<_> =
            grids.into_iter().map(|mut grid| (std::cmp::Reverse(grid.relevance()), grid)).collect();
        ranked.sort_by_key(|(relevance, _)| *relevance);
        grids = ranked.into_iter().map(|(_, grid)| grid).collect();
    }
    let mut grids = grids.into_iter();
    match grids.next() {
        Some(grid) => Ok((grid, grids.flat_map(|other| other.maps).collect())),
        None => fail!(
            "This world has no enabled tile map or GridMap. \"raycast\" and \"radius\" find other kinds of ground."
        ),
    }
}

pub fn tiles(index: &Index, ends: &Ends, query: &SpatialQuery, budget: usize) -> Result<Draft> {
    let point = ends.from.middle(index);
    let (mut grid, others) = choose(index, ends, point)?;
    let side = grid.cell_size.x;
    let reach = query.radius.map_or(DEFAULT_REACH, |radius| (radius / side).ceil() as i32);
    if reach > GREATEST_REACH {
        refuse!("`radius` is at most {GREATEST_REACH} cells, which is {} here.", side * GREATEST_REACH as f32);
    }
    let paths = |ids: &[NodeId]| -> Vec<String> {
        let more = (ids.len() > NAMED_MAPS).then(|| format!("… {} more", ids.len() - NAMED_MAPS));
        ids.iter().take(NAMED_MAPS).map(|id| index.frame.path(*id)).chain(more).collect()
    };
    let Vector3i { x, y, z } = grid.middle;
    let mut head = fields! {
        "maps": paths(&grid.maps),
        "cell": if ends.world.dimensions == 3 { vec![x, y, z] } else { vec![x, z] },
        "cell_center": ends.show_point(grid.centre),
        "cell_size": ends.show_point(grid.cell_size),
    };
    head.extend((!others.is_empty()).then(|| ("other_maps".into(), paths(&others).into())));
    let mut draft = Draft::new(head);
    let ground: Option<Fields> = ground(index, ends, query.collision_mask, side)?;
    ground.into_iter().flatten().for_each(|(name, value)| draft.insert("ground", name, value));

    // The rows nearest to the point deserve room first. None is cheaper than four tokens.
    let mut rows: Vec<i32> = (-reach..=reach).collect();
    rows.sort_by_key(|row| (row.abs(), -row));
    draft.leave_out("rows", rows.len().saturating_sub(budget / 4));
    rows.truncate(budget / 4);
    let mut symbol = |column, row| if (column, row) == (0, 0) { HERE } else { grid.symbol(column, row) };
    let lines: Vec<String> =
        rows.iter().map(|row| (-reach..=reach).map(|column| symbol(column, *row)).collect()).collect();
    let is_used = |symbols: &str| lines.iter().any(|line| line.contains(|symbol| symbols.contains(symbol)));
    let legend: Vec<&str> =
        LEGEND.iter().filter(|(symbols, _)| is_used(symbols)).map(|(_, meaning)| *meaning).collect();
    let mut item = |section: &str, key: String, value: serde_json::Value, position: i32| {
        draft.items.push(Item { section: section.into(), key: Some(key), value, position: position as u64 });
    };
    item("key", "columns".into(), format!("x {} to {}", x - reach, x + reach).into(), 0);
    item("key", "rows".into(), if ends.world.dimensions == 3 { "z" } else { "y" }.into(), 0);
    item("key", "symbols".into(), legend.join(", ").into(), 0);
    item("key", "under_from".into(), grid.symbol(0, 0).to_string().into(), 0);
    for (row, line) in rows.into_iter().zip(lines) {
        item("rows", (z + row).to_string(), line.into(), 1 + reach + row);
    }
    Ok(draft)
}
