//! Reading a property by a path such as `position:y`, `shape:radius` or `items:0:price`. Getters run.

use crate::engine::declarations;
use crate::engine::properties::declaration;
use crate::index::Index;
use crate::index::readouts::SECRET;
use crate::objects::values;
use godot::classes::LineEdit;
use godot::prelude::*;
use stage_model::estimate::allowance;
use stage_model::{Failure, Result, fail, field, suggest};

/// Names that snapshots use for what the engine offers otherwise.
pub const ALIASES: [&str; 7] = ["on_floor", "on_wall", "on_ceiling", "velocity", "rotation_deg", "rect", "value"];

/// A value, with what it is a member of.
pub struct Found<'a> {
    pub value: Variant,
    pub owner: Variant,
    pub name: &'a str,
}

impl Found<'_> {
    pub fn named(self) -> Variant {
        named(&self.owner, self.name, self.value)
    }
}

/// An engine's enum by its name. A script's stays the number that snapshots show.
pub fn named(owner: &Variant, name: &str, value: Variant) -> Variant {
    match owner.try_to::<Gd<Object>>() {
        Ok(owner) => declarations::with_enum_name(&owner, name, value),
        Err(_) => value,
    }
}

/// Where a path ended. Saying why takes a property list, which only [`read`] pays for.
pub struct Missing<'a> {
    owner: Variant,
    rest: &'a [String],
}

pub fn find<'a>(index: &Index, node: &Gd<Node>, path: &'a [String]) -> Result<Found<'a>, Missing<'a>> {
    let start = Found { value: node.to_variant(), owner: Variant::nil(), name: "" };
    path.iter().enumerate().try_fold(start, |Found { value: owner, .. }, (place, name)| {
        match member(&owner, name).or_else(|| derived(index, &owner, name)) {
            Some(value) => Ok(Found { value, owner, name }),
            None => Err(Missing { owner, rest: &path[place..] }),
        }
    })
}

pub fn read<'a>(index: &Index, node: &Gd<Node>, path: &'a [String]) -> Result<Found<'a>> {
    find(index, node, path).or_else(|Missing { owner, rest }| {
        let value = absent(&owner, &rest[0])?;
        rest.get(1).map(|below| absent(&value, below)).transpose()?;
        Ok(Found { value, owner, name: &rest[0] })
    })
}

/// Why [`member`] found nothing, unless it is a property of this one object that holds null.
pub fn absent(owner: &Variant, name: &str) -> Result<Variant> {
    match owner.get_type() {
        VariantType::OBJECT | VariantType::NIL => match owner.try_to::<Gd<Object>>() {
            Ok(object) => declaration(&object, name).map(|_| Variant::nil()),
            Err(_) => fail!("Cannot read {name:?} of a null or freed object."),
        },
        VariantType::DICTIONARY => fail!("The dictionary has no key {name:?}."),
        _ if crate::engine::scalars::is_list(owner) => {
            fail!("The array has {} items, and no {name:?}.", owner.call("size", &[]))
        }
        other => {
            let what = format!("{} member", godot::global::type_string(other.ord().into()));
            Err(Failure::new(suggest::unknown(&what, name, values::members(owner).iter().map(|(name, _)| *name))))
        }
    }
}

pub fn member(owner: &Variant, name: &str) -> Option<Variant> {
    match owner.get_type() {
        VariantType::OBJECT => property(&owner.try_to().ok()?, name),
        VariantType::DICTIONARY => Some(owner.call("get", &[key(owner, name)?])),
        _ if crate::engine::scalars::is_list(owner) => {
            let place = name.parse().ok().filter(|place| (0..owner.call("size", &[]).to::<i64>()).contains(place))?;
            Some(owner.call("get", &[i64::to_variant(&place)]))
        }
        _ => values::members(owner).into_iter().find(|(member, _)| *member == name).map(|(_, value)| value),
    }
}

/// The dictionary's key that is written so: text, else a number.
pub fn key(dictionary: &Variant, name: &str) -> Option<Variant> {
    let mut keys = [name.to_variant()].into_iter().chain(name.parse::<i64>().map(|number| number.to_variant()));
    keys.find(|key| dictionary.call("has", std::slice::from_ref(key)).booleanize())
}

/// What can be worked out from a value and never set, such as a vector's length.
fn derived(index: &Index, owner: &Variant, name: &str) -> Option<Variant> {
    let is_collection = crate::engine::scalars::is_list(owner) || owner.get_type() == VariantType::DICTIONARY;
    match (owner.get_type(), name) {
        (VariantType::OBJECT, _) => None,
        (VariantType::STRING, "length" | "size") => Some(owner.call("length", &[])),
        (_, "size") if is_collection => Some(owner.call("size", &[])),
        _ => Some(field::member(&values::read(index, owner, allowance::NUMBERS), name)?.as_f64()?.to_variant()),
    }
}

pub fn is_secret(object: &Gd<Object>, name: &str) -> bool {
    name == "text" && object.clone().try_cast::<LineEdit>().is_ok_and(|field| field.is_secret())
}

fn property(object: &Gd<Object>, name: &str) -> Option<Variant> {
    if is_secret(object, name) {
        return Some(SECRET.to_variant());
    }
    let value = object.get(name);
    // The engine answers to the name of a method or signal too.
    if !matches!(value.get_type(), VariantType::NIL | VariantType::CALLABLE | VariantType::SIGNAL) {
        return Some(value);
    }
    object.is_instance_valid().then_some(())?;
    if declarations::find(object, name).is_some() { Some(value) } else { alias(object, name) }
}

fn alias(object: &Gd<Object>, name: &str) -> Option<Variant> {
    let mut object = object.clone();
    let character = object.is_class("CharacterBody2D") || object.is_class("CharacterBody3D");
    let value = match name {
        "on_floor" | "on_wall" | "on_ceiling" if character => object.call(&format!("is_{name}"), &[]),
        "velocity" => object.get("linear_velocity"),
        "rotation_deg" if object.is_class("Control") => {
            object.call("get_global_transform", &[]).to::<Transform2D>().a.angle().to_degrees().to_variant()
        }
        "rotation_deg" => object.get("global_rotation_degrees"),
        "rect" if object.is_class("Control") => object.call("get_global_rect", &[]),
        "value" if object.is_class("BaseButton") => object.get("button_pressed"),
        _ => return None,
    };
    (!value.is_nil()).then_some(value)
}
