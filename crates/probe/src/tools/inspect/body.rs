//! The `physics` section.

use super::sheet::FactSheet;
use crate::physics::contacts::contacts;
use crate::physics::{Hit, cells, layer_names, overlaps, point_in};
use glam::Vec3;
use godot::classes::*;
use godot::prelude::*;
use serde_json::Value;
use stage_model::node::{Family, NodeId};
use stage_model::show::Fields;

/// Above this many children, only the first are searched for shapes.
const SEARCHED_FOR_SHAPES: i32 = 512;

pub fn physics(sheet: &mut FactSheet) {
    let kind = sheet.kind();
    layers(sheet);
    match kind.family {
        Family::Character => character(sheet),
        Family::RigidBody => {
            sheet.put_all(sheet.pick(sheet.id, &["linear_velocity", "angular_velocity", "mass", "sleeping", "freeze"]));
            touches(sheet, if kind.space.dimensions() == 3 { Vec3::Y } else { Vec3::NEG_Y }, Some(45f32.to_radians()));
        }
        Family::Area => {
            sheet.put_all(sheet.pick(sheet.id, &["monitoring", "monitorable"]));
            if let Some(ids) = overlaps(sheet.index, sheet.id) {
                sheet.put("overlaps", paths(sheet, ids));
            }
        }
        Family::Shape => sheet.put_all(shape(sheet, sheet.id)),
        _ => {}
    }
    if kind.is_a("CollisionObject2D") || kind.is_a("CollisionObject3D") {
        shapes(sheet);
        areas_around(sheet);
    }
    cast(sheet);
}

fn paths(sheet: &FactSheet, ids: Vec<NodeId>) -> Value {
    sheet.few(ids, |id| sheet.index.frame().path(id).into())
}

fn layers(sheet: &mut FactSheet) {
    let tile_set = cells::tile_layers(sheet.node()).first().and_then(|layer| layer.get_tile_set());
    let of_tiles = tile_set.map_or([None; 2], |set| cells::layer_and_mask(&set).map(Some));
    let dimensions = sheet.kind().space.dimensions();
    for (name, of_tiles) in ["collision_layer", "collision_mask"].into_iter().zip(of_tiles) {
        // A CSG shape has layers whether or not it collides.
        let own = sheet.get(name).try_to().ok().filter(|_| sheet.get("use_collision") != false.to_variant());
        if let Some(bits) = own.or(of_tiles).filter(|_| dimensions > 0) {
            sheet.put(name, layer_names(dimensions, bits));
        }
    }
}

fn character(sheet: &mut FactSheet) {
    let [on_floor, on_wall, on_ceiling] = match_class! { sheet.node().clone(),
        body @ CharacterBody3D => [body.is_on_floor(), body.is_on_wall(), body.is_on_ceiling()],
        body @ CharacterBody2D => [body.is_on_floor(), body.is_on_wall(), body.is_on_ceiling()],
        _ => return,
    };
    sheet.put_value("velocity", &sheet.get("velocity"));
    sheet.put("on_floor", on_floor);
    for (name, _) in [("on_wall", on_wall), ("on_ceiling", on_ceiling)].into_iter().filter(|(_, holds)| *holds) {
        sheet.put(name, true);
    }
    let up = point_in(&sheet.get("up_direction")).and_then(Vec3::try_normalize).unwrap_or(Vec3::Y);
    touches(sheet, up, sheet.get("floor_max_angle").try_to().ok().filter(|_| on_floor));
}

/// Only with a `floor_angle` can a contact be what it stands on.
fn touches(sheet: &mut FactSheet, up: Vec3, floor_angle: Option<f32>) {
    let mut hits = match contacts(sheet.index, sheet.id, up) {
        Ok(hits) => hits,
        Err(failure) => return sheet.put("touching", failure.message),
    };
    let (index, space) = (sheet.index, sheet.kind().space);
    let is_floor = |hit: &Hit| floor_angle.is_some_and(|angle| hit.normal.dot(up) >= (angle + 0.01).cos());
    if let Some(place) = hits.iter().position(is_floor) {
        sheet.put("stands_on", hits.remove(place).describe(index, space));
    }
    if !hits.is_empty() {
        sheet.put("touching", sheet.few(hits, |hit| hit.describe(index, space).into()));
    }
}

fn shape(sheet: &FactSheet, id: NodeId) -> Fields {
    let mut facts = match sheet.show(sheet.get_of(id, "shape")) {
        Value::Object(summary) => summary,
        _ if sheet.get_of(id, "polygon").is_nil() => stage_model::fields! { "shape": null },
        _ => sheet.pick(id, &["polygon", "depth"]),
    };
    for name in ["position", "rotation_degrees", "disabled", "one_way_collision"] {
        let value = sheet.get_of(id, name);
        facts.extend(value.booleanize().then(|| (name.into(), sheet.show(value))));
    }
    facts
}

fn shapes(sheet: &mut FactSheet) {
    let (index, node) = (sheet.index, sheet.node());
    let searched = node.get_child_count().min(SEARCHED_FOR_SHAPES);
    let children = (0..searched).filter_map(|place| index.id_of(node.get_child(place)?.instance_id()));
    let shapes = children.filter(|id| index.frame().kind(*id).family == Family::Shape);
    let mut listed = sheet.few(shapes, |id| {
        let mut facts = stage_model::fields! { "node": index.frame().path(id) };
        facts.extend(shape(sheet, id));
        facts.into()
    });
    if let (Value::Array(listed), unsearched @ 1..) = (&mut listed, node.get_child_count() - searched) {
        listed.push(format!("… and any among {unsearched} more children").into());
    }
    sheet.put("shapes", listed);
}

fn areas_around(sheet: &mut FactSheet) {
    let (frame, node, is_area) = (sheet.index.frame(), sheet.node(), sheet.kind().family == Family::Area);
    let dimensions = sheet.kind().space.dimensions();
    let holds_it = |id: &NodeId| {
        match_class! { sheet.index.node(*id).clone(),
            area @ Area3D => if is_area { area.overlaps_area(node) } else { area.overlaps_body(node) },
            area @ Area2D => if is_area { area.overlaps_area(node) } else { area.overlaps_body(node) },
            _ => false,
        }
    };
    let areas = frame.of_kind(|kind| kind.family == Family::Area && kind.space.dimensions() == dimensions);
    let around: Vec<NodeId> = areas.filter(holds_it).collect();
    if !around.is_empty() {
        sheet.put("detected_by", paths(sheet, around));
    }
}

/// What a ray or shape cast node last hit.
fn cast(sheet: &mut FactSheet) {
    macro_rules! first_hit {
        ($cast:ident $(, $place:literal)?) => {
            $cast.is_colliding().then(|| stage_model::fields! {
                "node": $cast.get_collider($($place)?).map(|collider| sheet.show(collider)),
                "position": sheet.show($cast.get_collision_point($($place)?)),
                "normal": sheet.show($cast.get_collision_normal($($place)?)),
            })
        };
    }
    let hit = match_class! { sheet.node().clone(),
        ray @ RayCast2D => first_hit!(ray),
        ray @ RayCast3D => first_hit!(ray),
        shape @ ShapeCast2D => first_hit!(shape, 0),
        shape @ ShapeCast3D => first_hit!(shape, 0),
        _ => return,
    };
    sheet.put_all(sheet.pick(sheet.id, &["enabled", "target_position"]));
    sheet.put("hit", hit);
}
