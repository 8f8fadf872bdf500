//! Reading one property out of a frame, at full precision. The names are a snapshot's.

use crate::frame::Frame;
use crate::node::{Family, NodeId, Space};
use crate::show::{self, as_number};
use crate::state::{Scalar, flag};
use serde_json::Value;
use std::cmp::Reverse;

const SPATIAL: [&str; 4] = ["global_position", "rotation_deg", "scale", "visible"];

pub fn split(path: &str) -> Vec<String> {
    path.split([':', '.']).map(String::from).collect()
}

/// `None` if the frame does not hold it.
pub fn read(frame: &Frame, id: NodeId, path: &[String]) -> Option<Value> {
    let watched = |length: usize| frame.watched_of(id).find(|(name, _)| name.split(':').eq(&path[..length]));
    let watched = (1..=path.len()).rev().find_map(|length| Some((watched(length)?.1.clone(), &path[length..])));
    let (first, rest) = watched.or_else(|| read_state(frame, id, path))?;
    rest.iter().try_fold(first, |value, name| member(&value, name))
}

/// The value that the path starts with, and the rest of the path.
fn read_state<'a>(frame: &Frame, id: NodeId, path: &'a [String]) -> Option<(Value, &'a [String])> {
    match (scalar(frame, id, path), path) {
        (Some((value, rest)), _) => Some((value.exact()?, rest)),
        (None, [name, rest @ ..]) => Some((physical(frame, id, name)?, rest)),
        (None, []) => None,
    }
}

/// The readout or variable that the path starts with, and the rest of the path.
pub fn scalar<'a, 'p>(frame: &'a Frame, id: NodeId, path: &'p [String]) -> Option<(&'a Scalar, &'p [String])> {
    let (kind, state) = (frame.kind(id), frame.states.get(id)?);
    let named = |path: &'p [String]| {
        let length =
            |name: &str| Some(name.split('.').count()).filter(|length| name.split('.').eq(path.iter().take(*length)));
        let found = kind.value_names().enumerate().filter_map(|(place, name)| Some((Reverse(length(name)?), place)));
        found.min().map(|(Reverse(length), place)| (place, &path[length..]))
    };
    let (place, rest) = named(path).or_else(|| match path.split_first()? {
        (name, rest) if name == "state" => named(rest),
        (name, rest) if name == "value" => {
            Some((kind.readouts.iter().position(|readout| !matches!(readout.as_str(), "text" | "disabled"))?, rest))
        }
        _ => None,
    })?;
    Some((state.values.get(place)?, rest))
}

/// The names that [`read`] knows for this node.
pub fn names(frame: &Frame, id: NodeId) -> Vec<&str> {
    let built_in = SPATIAL
        .into_iter()
        .chain(["velocity", "on_floor", "on_wall", "rect"])
        .filter(|name| physical(frame, id, name).is_some());
    let watched = frame.watched_of(id).map(|(name, _)| name).filter(|name| !name.contains(' '));
    built_in.chain(frame.kind(id).value_names().filter(|_| frame.states.get(id).is_some())).chain(watched).collect()
}

fn physical(frame: &Frame, id: NodeId, name: &str) -> Option<Value> {
    let (kind, state) = (frame.kind(id), frame.states.get(id)?);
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

/// Whether the frame may have only the start of what the path reads, or of what that lies in.
pub fn is_shortened(frame: &Frame, id: NodeId, path: &[String]) -> bool {
    let is_on_the_way = |watched: &str| watched.split(':').zip(path).all(|(one, other)| one == other);
    matches!(scalar(frame, id, path), Some((Scalar::TextHead(_), _)))
        || frame.watched_of(id).any(|(watched, value)| is_on_the_way(watched) && value.to_string().contains('…'))
}
