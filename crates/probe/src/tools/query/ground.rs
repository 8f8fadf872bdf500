//! Where the ground below a point ends. Rays follow it, so slopes, half tiles and platforms count as they collide.

use super::end::Ends;
use crate::engine::declarations::engine_property;
use crate::engine::shape_owners;
use crate::index::Index;
use crate::physics::cells::{Filling, Tiles, tile_layers};
use crate::physics::{ALL_LAYERS, Hit, Ray, Rays, rid_of, vector2};
use glam::Vec3;
use godot::builtin::Rid;
use godot::classes::CollisionObject2D;
use stage_model::show::Fields;
use stage_model::{Result, fields};

const STEPS_PER_CELL: f32 = 4.0;
/// The ground may rise or fall by so much of each step's length: a slope of 50°.
const RISE: f32 = 1.2;
const HALVINGS: usize = 9;
/// In cells: how far down ground is sought, and how far it is followed in all directions together.
const DEPTH: f32 = 64.0;
const FOLLOWED: f32 = 64.0;
/// How many characters and loose bodies are looked through.
const PASSERS_BY: usize = 64;

struct Walk<'a> {
    index: &'a Index,
    ends: &'a Ends,
    rays: Rays,
    mask: u32,
    exclude: Vec<Rid>,
    up: Vec3,
    cell: f32,
}

/// `None` for a character that has no floor, as in a game seen from above.
pub fn ground(index: &Index, ends: &Ends, mask: Option<u32>, cell: f32) -> Result<Option<Fields>> {
    let body = ends.from.node.filter(|id| index.frame().kind(*id).family.has_velocity()).map(|id| index.node(id));
    let read = |name| body.map(|body| engine_property(&body.clone().upcast(), name)).unwrap_or_default();
    if ends.world.dimensions == 2 && read("motion_mode").booleanize() {
        return Ok(None);
    }
    let (up, directions): (_, &[_]) = match ends.world.dimensions {
        3 => (Vec3::Y, &[("-x", Vec3::NEG_X), ("+x", Vec3::X), ("-z", Vec3::NEG_Z), ("+z", Vec3::Z)]),
        _ => (Vec3::NEG_Y, &[("left", Vec3::NEG_X), ("right", Vec3::X)]),
    };
    let mask = mask.or(read("collision_mask").try_to().ok()).unwrap_or(ALL_LAYERS);
    let exclude = ends.from.node.and_then(|id| rid_of(index.node(id))).into_iter().collect();
    let mut walk = Walk { index, ends, rays: ends.rays(index)?, mask, exclude, up, cell };
    let middle = ends.from.middle(index);
    let Some(below) = walk.cast(middle + up * cell / 100.0, middle - up * cell * DEPTH) else {
        return Ok(Some(fields! { "node": null }));
    };
    let mut ground = below.describe(index, ends.space());
    ground.shift_remove("normal");
    for (name, direction) in directions {
        ground.insert(
            name.to_string(),
            walk.follow(below.position, *direction, FOLLOWED * cell / directions.len() as f32).into(),
        );
    }
    Ok(Some(ground))
}

impl Walk<'_> {
    fn cast(&mut self, from: Vec3, to: Vec3) -> Option<Hit> {
        loop {
            let ray = Ray { from, to, mask: self.mask, exclude: &self.exclude, hit_from_inside: false };
            let hit = self.rays.cast(self.index, ray)?;
            let moves = hit.node.is_some_and(|id| self.index.frame().kind(id).family.has_velocity());
            if !moves || self.exclude.len() > PASSERS_BY {
                return Some(hit);
            }
            self.exclude.push(hit.rid);
        }
    }

    /// A one-way platform stops nothing that comes from its side.
    fn wall(&mut self, from: Vec3, direction: Vec3, reach: f32) -> Option<Hit> {
        let mut passed = Vec::new();
        let wall = loop {
            match self.cast(from, from + direction * reach) {
                Some(hit) if passed.len() < PASSERS_BY && self.is_one_way(&hit, direction) => {
                    self.exclude.push(hit.rid);
                    passed.push(hit.rid);
                }
                hit => break hit,
            }
        };
        self.exclude.retain(|rid| !passed.contains(rid));
        wall
    }

    fn is_one_way(&self, hit: &Hit, direction: Vec3) -> bool {
        let Some(node) = hit.node.map(|id| self.index.node(id)) else { return false };
        match node.clone().try_cast::<CollisionObject2D>() {
            Ok(_) => shape_owners::of(node).iter().all(|owner| owner.is_disabled() || owner.is_one_way()),
            Err(map) => {
                let within = vector2(hit.position + direction * self.cell / 100.0);
                let filling = |tiles: Tiles| tiles.filling(tiles.layer.local_to_map(tiles.layer.to_local(within)));
                tile_layers(&map).into_iter().filter_map(Tiles::new).map(filling).max() == Some(Filling::OneWay)
            }
        }
    }

    fn follow(&mut self, mut at: Vec3, direction: Vec3, reach: f32) -> Fields {
        let stride = self.cell / STEPS_PER_CELL;
        let (rise, ends) = (self.up * stride * RISE, self.ends);
        // On level ground one long ray finds the wall for many steps.
        let (mut wall, mut sought_from) = (None::<Hit>, None::<Vec3>);
        for _ in 0..(reach / stride).round() as usize {
            let mut step = direction * stride;
            if sought_from.is_none_or(|from| (at - from).dot(self.up).abs() > stride / 100.0) {
                (wall, sought_from) = (self.wall(at + rise, direction, reach), Some(at));
            }
            if let Some(wall) = wall.as_ref().filter(|wall| (wall.position - at).dot(direction) <= stride * 1.01) {
                return fields! { "ends": "wall", "at": ends.show_point(wall.position - rise), "node": wall.name(self.index) };
            }
            if let Some(next) = self.cast(at + step + rise, at + step - rise) {
                at = next.position;
                continue;
            }
            let beyond = at + step;
            for _ in 0..HALVINGS {
                step /= 2.0;
                at = self.cast(at + step + rise, at + step - rise).map_or(at, |nearer| nearer.position);
            }
            let landing = self.cast(beyond - rise, beyond - self.up * self.cell * DEPTH);
            let fall = landing.map(|landing| ends.show_length((at - landing.position).dot(self.up)));
            return fields! { "ends": "drop", "at": ends.show_point(at), "fall": fall };
        }
        fields! { "goes_on_past": ends.show_point(at) }
    }
}
