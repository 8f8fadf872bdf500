//! The cells of the maps that share one grid, each as a character.

use super::DEFAULT_REACH;
use crate::index::Index;
use crate::physics::cells::{Filling, Tiles, cell_boxes, item_shapes, tile_layers};
use crate::physics::{vector2, vector3};
use glam::Vec3;
use godot::classes::GridMap;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use stage_model::node::NodeId;
use stage_model::show::shorten;

/// How far below its level a grid map's floor is sought: what one digit can say.
const FLOOR_DEPTH: i32 = 9;
/// By layer, for a tile with no collision that lies over another. Games often use such a layer for obstacles.
const OVERLAYS: &str = "abcdefghijklmnopqr";

const LEGEND: [(&str, &str); 8] = [
    ("@", "@ from"),
    ("#", "# solid"),
    ("_", "_ floor at this level"),
    ("=", "= one-way"),
    ("+", "+ no collision"),
    ("s", "s scene"),
    ("123456789", "1-9 solid so many cells below"),
    (".", ". empty"),
];

/// Maps that share one grid. Cells are (column, level, row); a tile map has level 0 only.
pub struct Grid {
    pub maps: Vec<NodeId>,
    cells: Cells,
    pub middle: Vector3i,
    /// The middle cell's centre, in the world.
    pub centre: Vec3,
    pub cell_size: Vec3,
}

enum Cells {
    Tiles(Vec<Tiles>),
    Blocks(Vec<Blocks>),
}

struct Blocks {
    map: Gd<GridMap>,
    is_solid: FxHashMap<i32, bool>,
    /// Of the point, in the map's own space.
    height: f32,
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

    /// Whether nothing in the cell reaches up to the point.
    fn is_low(&mut self, cell: Vector3i) -> bool {
        self.filling(cell) != Filling::Solid || cell_boxes(&self.map, cell).all(|[_, high]| high.y <= self.height)
    }
}

impl Grid {
    pub fn new(index: &Index, id: NodeId, point: Vec3) -> Option<Self> {
        let (node, transform) = (index.node(id), index.transform(id));
        let local =
            Some(transform.inverse().transform_point3(point)).filter(|local| local.abs().max_element() < 1e9)?;
        let (cells, middle, centre, size) = match node.clone().try_cast::<GridMap>() {
            Ok(map) => {
                let (middle, size) = (map.local_to_map(vector3(local)), map.get_cell_size());
                let centre = (middle.to_vector3() + Vector3::splat(0.5)) * size;
                (
                    Cells::Blocks(vec![Blocks { map, is_solid: FxHashMap::default(), height: local.y }]),
                    middle,
                    centre,
                    size,
                )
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
        let [centre, size] = [centre, size].map(crate::engine::geometry::vec3);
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
    pub fn take_in(&mut self, other: Grid) -> Option<Grid> {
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

    pub fn symbol(&mut self, column: i32, row: i32) -> char {
        let cell = self.middle + Vector3i::new(column, 0, row);
        let own = self.filling(cell);
        let has_headroom = own == Filling::Solid && self.filling(cell + Vector3i::UP) != Filling::Solid;
        let special = match &mut self.cells {
            Cells::Blocks(maps) if own == Filling::Solid => {
                (has_headroom && maps.iter_mut().all(|blocks| blocks.is_low(cell))).then_some('_')
            }
            Cells::Blocks(_) => (1..=FLOOR_DEPTH)
                .find(|depth| self.filling(cell + Vector3i::DOWN * *depth) == Filling::Solid)
                .and_then(|depth| char::from_digit(depth as u32, 10)),
            Cells::Tiles(layers) if own == Filling::Passable => {
                let is_filled = |place: &usize| layers[*place].filling(Vector2i::new(cell.x, cell.z)) != Filling::Empty;
                (0..layers.len()).filter(is_filled).skip(1).last().and_then(|top| OVERLAYS.chars().nth(top - 1))
            }
            Cells::Tiles(_) => None,
        };
        special.unwrap_or(['.', '+', 's', '=', '#'][own as usize])
    }

    /// What the characters in these lines mean.
    pub fn legend(&self, lines: &[String]) -> String {
        let is_used = |symbols: &str| lines.iter().any(|line| line.contains(|symbol| symbols.contains(symbol)));
        let mut legend: Vec<String> =
            LEGEND.iter().filter(|(symbols, _)| is_used(symbols)).map(|(_, meaning)| meaning.to_string()).collect();
        if let Cells::Tiles(layers) = &self.cells {
            let overlays = OVERLAYS.chars().zip(&layers[1..]).filter(|(symbol, _)| is_used(&symbol.to_string()));
            legend.extend(overlays.map(|(symbol, tiles)| {
                format!("{symbol} no collision, on layer {}", shorten(&tiles.layer.get_name().to_string(), 40))
            }));
        }
        legend.join(", ")
    }

    /// Collision near the point first, then anything near it.
    pub fn relevance(&mut self) -> Option<u8> {
        let around = (-DEFAULT_REACH..=DEFAULT_REACH)
            .flat_map(|row| (-DEFAULT_REACH..=DEFAULT_REACH).map(move |column| (column, row)));
        let weight = |(column, row)| match self.symbol(column, row) {
            '.' => 0,
            '+' | 'a'..='s' => 1,
            _ => 2,
        };
        around.map(weight).max()
    }
}
