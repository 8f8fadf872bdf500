//! The name and type under which each part of a node's state is recorded.
//!
//! A reader passes over the names and types that it does not know, so a new one breaks no clip.

use super::series::{Raw, Shape};
use crate::node::Kind;
use crate::state::{Physical, Scalar};
use std::mem::offset_of;

/// A record here says that the node's state starts anew, from the defaults.
pub const FOLLOWED: (&str, &str) = ("@followed", "none");
/// Before the name of what a control shows. A script's variable has none, and may be a path such as `stats.health`.
pub const SHOWN: &str = "shown:";
/// Before the path that a watch reads. Its values are JSON, and empty where the watch has ended.
pub const WATCHED: (&str, &str) = ("watch:", "json");

pub struct PhysicalField {
    pub name: &'static str,
    pub value_type: &'static str,
    /// In [`Physical::words`].
    pub words: std::ops::Range<usize>,
}

const fn physical(name: &'static str, value_type: &'static str, offset: usize, words: usize) -> PhysicalField {
    PhysicalField { name, value_type, words: offset / 4..offset / 4 + words }
}

pub const PHYSICAL: [PhysicalField; 7] = [
    physical("@position", "f32x3", offset_of!(Physical, position), 3),
    physical("@velocity", "f32x3", offset_of!(Physical, velocity), 3),
    physical("@flags", "u32", offset_of!(Physical, flags), 1),
    physical("@basis", "f32x9", offset_of!(Physical, basis), 9),
    physical("@bounds", "f32x6", offset_of!(Physical, bounds), 6),
    physical("@collision_layer", "u32", offset_of!(Physical, collision_layer), 1),
    physical("@collision_mask", "u32", offset_of!(Physical, collision_mask), 1),
];

pub fn shape_of(value_type: &str) -> Option<Shape> {
    Some(match value_type {
        "text" | "text_head" | "json" => Shape::Text,
        "none" => Shape::Words(0),
        "bool" | "u32" => Shape::Words(1),
        "i64" | "f64" | "f32x2" | "i32x2" => Shape::Words(2),
        "f32x3" | "i32x3" => Shape::Words(3),
        "f32x6" => Shape::Words(6),
        "f32x9" => Shape::Words(9),
        _ => return None,
    })
}

/// The prefix and the name of each of a kind's values.
pub fn value_names(kind: &Kind) -> impl Iterator<Item = (&'static str, &str)> {
    let shown = kind.readouts.iter().map(|name| (SHOWN, name.as_str()));
    shown.chain(kind.variables.iter().map(|name| ("", name.as_str())))
}

/// Hands over a value's type and bits.
#[inline]
pub fn with_raw<T>(value: &Scalar, take: impl FnOnce(&'static str, Raw) -> T) -> T {
    let halves = |bits: u64| [bits as u32, (bits >> 32) as u32];
    match value {
        Scalar::Absent => take("none", Raw::Words(&[])),
        Scalar::Bool(value) => take("bool", Raw::Words(&[u32::from(*value)])),
        Scalar::Int(value) => take("i64", Raw::Words(&halves(*value as u64))),
        Scalar::Float(value) => take("f64", Raw::Words(&halves(value.to_bits()))),
        Scalar::Text(text) => take("text", Raw::Text(text)),
        Scalar::TextHead(text) => take("text_head", Raw::Text(text)),
        Scalar::Vector2(parts) => take("f32x2", Raw::Words(&parts.map(f32::to_bits))),
        Scalar::Vector3(parts) => take("f32x3", Raw::Words(&parts.map(f32::to_bits))),
        Scalar::Vector2i(parts) => take("i32x2", Raw::Words(&parts.map(i32::cast_unsigned))),
        Scalar::Vector3i(parts) => take("i32x3", Raw::Words(&parts.map(i32::cast_unsigned))),
    }
}

#[inline]
pub fn scalar(value_type: &str, raw: Raw) -> Scalar {
    let whole = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    match (value_type, raw) {
        ("bool", Raw::Words(&[value])) => Scalar::Bool(value != 0),
        ("i64", Raw::Words(&[low, high])) => Scalar::Int(whole(low, high) as i64),
        ("f64", Raw::Words(&[low, high])) => Scalar::Float(f64::from_bits(whole(low, high))),
        ("text_head", Raw::Text(text)) => Scalar::TextHead(text.into()),
        (_, Raw::Text(text)) => Scalar::Text(text.into()),
        ("f32x2", Raw::Words(&[x, y])) => Scalar::Vector2([x, y].map(f32::from_bits)),
        ("f32x3", Raw::Words(&[x, y, z])) => Scalar::Vector3([x, y, z].map(f32::from_bits)),
        ("i32x2", Raw::Words(&[x, y])) => Scalar::Vector2i([x, y].map(u32::cast_signed)),
        ("i32x3", Raw::Words(&[x, y, z])) => Scalar::Vector3i([x, y, z].map(u32::cast_signed)),
        _ => Scalar::Absent,
    }
}
