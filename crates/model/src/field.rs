//! Reading one property out of a frame, at full precision. The names are a snapshot's.

use crate::frame::Frame;
use crate::node::{Family, NodeId, Space};
use crate::show::{self, as_number};
use crate::state::flag;
use serde_json::Value;

const SPATIAL: [&str; 4] = ["global_position", "rotation_deg", "scale", "visible"];

pub fn split(path: &str) -> Vec<String> {
    path.split([':', '.']).map(String::from).collect()
}

/// `None` if the frame does not hold it.
pub fn read(frame: &Frame, id: NodeId, path: &[String]) -> Option<Value> {
    let watched = (1..=path.len()).rev().filter(|_| !frame.watched.is_empty()).find_map(|length| {
        Some((frame.watched.get(&(frame.node(id).serial, path[..length].join(":")))?.clone(), &path[length..]))
    });
    let (first, rest) = match path {
        _ if watched.is_some() => watched?,
        [state, name, rest @ ..] if state == "state" && own(frame, id, state).is_none() => {
            (own(frame, id, name)?, rest)
        }
        [name, rest @ ..] => (own(frame, id, name)?, rest),
        [] => return None,
    };
    rest.iter().try_fold(first, |value, name| member(&value, name))
}

/// The names that [`read`] knows for this node.
pub fn names(frame: &Frame, id: NodeId) -> Vec<&str> {
    let built_in = SPATIAL
        .into_iter()
        .chain(["velocity", "on_floor", "on_wall", "rect"])
        .filter(|name| own(frame, id, name).is_some());
    let watched = frame
        .watched
        .keys()
        .filter(|(serial, name)| *serial == frame.node(id).serial && !name.contains(' '))
        .map(|(_, name)| name.as_str());
    built_in.chain(frame.kind(id).value_names().filter(|_| frame.states.get(id).is_some())).chain(watched).collect()
}

fn own(frame: &Frame, id: NodeId, name: &str) -> Option<Value> {
    let (kind, state) = (frame.kind(id), frame.states.get(id)?);
    let readout =
        || kind.readouts.iter().position(|readout| name == "value" && !matches!(readout.as_str(), "text" | "disabled"));
    if let Some(place) = kind.value_names().position(|known| known == name).or_else(readout) {
        return state.values.get(place)?.exact();
    }
    let (physical, dimensions) = (&state.physical, kind.space.dimensions());
    let vector = |vector: glam::Vec3| vector.to_array()[..dimensions].iter().copied().map(show::single).collect();
    Some(match name {
        _ if dimensions == 0 => return None,
        "global_position" => vector(physical.position),
        "velocity" | "linear_velocity" if kind.family.has_velocity() => vector(physical.velocity),
        "rotation_deg" if dimensions == 2 => show::single(physical.rotation_deg(2).z),
        "rotation_deg" => vector(physical.rotation_deg(3)),
        "scale" => vector(physical.scale(dimensions)),
        "visible" => physical.has(flag::VISIBLE).into(),
        "on_floor" if kind.family == Family::Character => physical.has(flag::ON_FLOOR).into(),
        "on_wall" if kind.family == Family::Character => physical.has(flag::ON_WALL).into(),
        "rect" if kind.space == Space::Ui => physical.rect().into_iter().map(show::single).collect(),
        _ => return None,
    })
}

pub fn member(value: &Value, name: &str) -> Option<Value> {
    match (value, name) {
        (Value::Object(fields), _) if fields.contains_key(name) => fields.get(name).cloned(),
        (Value::String(text), "length" | "size") => Some(text.chars().count().into()),
        (Value::Array(items), "size") => Some(items.len().into()),
        (Value::Array(items), "length") => {
            Some(show::number(items.iter().map(|item| Some(as_number(item)?.powi(2))).sum::<Option<f64>>()?.sqrt()))
        }
        (Value::Array(items), _) => {
            let axis =
                ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|axis| *axis == name).map(|place| place % 4);
            items.get(axis.or_else(|| name.parse().ok())?).cloned()
        }
        _ => None,
    }
}
