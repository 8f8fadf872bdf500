//! One node as a snapshot shows it.

use crate::frame::Frame;
use crate::node::{Family, Kind, NodeId, Space};
use crate::show::{self, Fields};
use crate::state::{Physical, State, flag};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    Summary,
    #[default]
    Standard,
    Full,
}

/// Past this many variables a standard entry only counts the rest.
const STANDARD_VARIABLES: usize = 16;
const FULL_VARIABLES: usize = 64;
/// The key under which a shortened object says how much it left out.
pub const MORE: &str = "…";

pub fn entry(frame: &Frame, id: NodeId, detail: Detail) -> Fields {
    let kind = frame.kind(id);
    let mut entry = crate::fields! { "class": kind.class, "path": frame.path(id) };
    if let (Space::Nowhere, Some(place)) = (kind.space, frame.place(id)) {
        entry.insert("global_position".into(), point(place.space, place.physical.position));
    }
    if let Some(state) = frame.states.get(id) {
        entry.extend(changing_fields(kind, state, detail));
    }
    if detail < Detail::Full {
        if let Some(Value::Object(variables)) = entry.get_mut("state") {
            variables.retain(|_, value| !value.is_array());
        }
        entry.retain(|name, value| !goes_without_saying(name, value));
    }
    let limit = if detail == Detail::Full { FULL_VARIABLES } else { STANDARD_VARIABLES };
    if let Some(Value::Object(variables)) = entry.get_mut("state")
        && variables.len() > limit
    {
        let more = variables.len() - limit;
        *variables = std::mem::take(variables).into_iter().take(limit).collect();
        variables.insert(MORE.into(), format!("{more} more").into());
    }
    entry
}

/// Whether a standard entry leaves the field out.
pub fn goes_without_saying(name: &str, value: &Value) -> bool {
    let all = |usual: i64| match value {
        Value::Array(components) => components.iter().all(|component| *component == usual),
        single => *single == usual,
    };
    match name {
        "rotation_deg" => all(0),
        "scale" => all(1),
        "visible" => *value == true,
        "on_wall" | "disabled" => *value == false,
        "text" => *value == "",
        "state" => value.as_object().is_some_and(Fields::is_empty),
        _ => false,
    }
}

pub fn point(space: Space, point: glam::Vec3) -> Value {
    show::vector(&point.to_array()[..space.dimensions()], space.decimals())
}

/// Every field that comes from a state, usual values included.
pub fn changing_fields(kind: &Kind, state: &State, detail: Detail) -> Fields {
    let mut fields = Fields::new();
    let mut put = |name: &str, value: Value| fields.insert(name.into(), value);
    let (physical, space) = (&state.physical, kind.space);
    if space != Space::Nowhere {
        put("global_position", point(space, physical.position));
    }
    if kind.family.has_velocity() {
        put("velocity", point(space, physical.velocity));
    }
    if detail == Detail::Summary {
        return fields;
    }
    if space != Space::Nowhere {
        put("rotation_deg", rotation(space, physical));
        put("scale", show::vector(&physical.scale(space.dimensions()).to_array()[..space.dimensions()], 3));
        put("visible", physical.has(flag::VISIBLE).into());
    }
    if detail == Detail::Full && physical.has(flag::COLLIDES) {
        put("collision_layer", physical.collision_layer.into());
        put("collision_mask", physical.collision_mask.into());
    }
    if kind.family == Family::Character {
        put("on_floor", physical.has(flag::ON_FLOOR).into());
        put("on_wall", physical.has(flag::ON_WALL).into());
    }
    if space == Space::Ui {
        put("rect", show::vector(&physical.rect(), 0));
    }
    let mut values = state.values.iter().map(|value| value.shown());
    for (name, value) in kind.readouts.iter().zip(&mut values) {
        if let Some(value) = value {
            put(if matches!(name.as_str(), "text" | "disabled") { name } else { "value" }, value);
        }
    }
    let variables: Fields =
        kind.variables.iter().zip(values).filter_map(|(name, value)| Some((name.clone(), value?))).collect();
    if !variables.is_empty() {
        put("state", variables.into());
    }
    fields
}

pub fn rotation(space: Space, physical: &Physical) -> Value {
    let degrees = physical.rotation_deg(space.dimensions());
    if space == Space::World3D { show::vector(&degrees.to_array(), 1) } else { show::rounded(degrees.z, 1) }
}
