//! `tiles`: the cells around a point as rows of characters.

mod grid;

use super::end::{Ends, world_of};
use super::ground::ground;
use crate::index::Index;
use glam::Vec3;
use godot::prelude::*;
use grid::Grid;
use stage_model::draft::{Draft, Item};
use stage_model::estimate::cheapest;
use stage_model::node::{Family, NodeId};
use stage_model::show::Fields;
use stage_model::{Result, fail, fields, refuse};
use stage_wire::tools::examining::SpatialQuery;

/// In cells from the middle.
const DEFAULT_REACH: i32 = 8;
const GREATEST_REACH: i32 = 64;
const NAMED_MAPS: usize = 4;
const HERE: char = '@';

/// The grid to show, and the maps of the world that it leaves out.
fn choose(index: &Index, ends: &Ends, point: Vec3) -> Result<(Grid, Vec<NodeId>)> {
    let frame = index.frame();
    let maps: Vec<NodeId> = match ends.to.map(|to| to.node) {
        Some(Some(id)) if frame.kind(id).family == Family::Map => vec![id],
        Some(_) => refuse!("For \"tiles\", `to` is the TileMapLayer or GridMap to show. Leave it out for the nearest."),
        None => frame
            .of_kind(|kind| kind.family == Family::Map)
            .filter(|id| world_of(frame, *id) == Some(ends.world))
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
        ids.iter().take(NAMED_MAPS).map(|id| index.frame().path(*id)).chain(more).collect()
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
    draft.leave_out("rows", rows.len().saturating_sub(budget / cheapest::TILE_ROW));
    rows.truncate(budget / cheapest::TILE_ROW);
    let mut symbol = |column, row| if (column, row) == (0, 0) { HERE } else { grid.symbol(column, row) };
    let lines: Vec<String> =
        rows.iter().map(|row| (-reach..=reach).map(|column| symbol(column, *row)).collect()).collect();
    let legend = grid.legend(&lines);
    let mut item = |section: &str, key: String, value: serde_json::Value, position: i32| {
        draft.items.push(Item { section: section.into(), key: Some(key), value, position: position as u64 });
    };
    item("key", "columns".into(), format!("x {} to {}", x - reach, x + reach).into(), 0);
    item("key", "rows".into(), if ends.world.dimensions == 3 { "z" } else { "y" }.into(), 0);
    item("key", "symbols".into(), legend.into(), 0);
    item("key", "under_from".into(), grid.symbol(0, 0).to_string().into(), 0);
    for (row, line) in rows.into_iter().zip(lines) {
        item("rows", (z + row).to_string(), line.into(), 1 + reach + row);
    }
    Ok(draft)
}
