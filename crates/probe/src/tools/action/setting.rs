//! Setting a property by its path.

use super::{Outcome, placing};
use crate::engine::enums;
use crate::engine::properties::{Declared, declaration};
use crate::index::Index;
use crate::objects::property_path::{self, absent, key, member};
use crate::objects::variants;
use godot::classes::ClassDb;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use serde_json::Value;
use stage_model::{Failure, Result, fail, field};
use stage_value::Type;

pub fn set_property(index: &Index, node: Gd<Node>, path: &str, given: &Value) -> Result<Outcome> {
    let names = field::split(path);
    // What each name is a member of, and then the value itself.
    let mut chain = vec![node.to_variant()];
    for (place, name) in names.iter().enumerate() {
        let may_be_new = is_metadata(name) && place + 1 == names.len();
        let owner = &chain[place];
        chain.push(member(owner, name).or(may_be_new.then(Variant::nil)).map_or_else(|| absent(owner, name), Ok)?);
    }
    let previous = chain.pop().unwrap_or_default();
    let holder = chain.iter().enumerate().rev().find_map(|(place, owner)| Some((place, owner.try_to().ok()?)));
    let Some((start, mut holder)): Option<(usize, Gd<Object>)> = holder else {
        fail!("Reading {path} freed the node.")
    };
    let (owners, below) = (&chain[start..], &names[start..]);
    let (owner, last) = (&chain[names.len() - 1], &names[names.len() - 1]);
    let last_key = (owner.get_type() == VariantType::DICTIONARY).then(|| key(owner, last)).flatten();
    // The engine follows a path only by names, and would take a number for a new key.
    let is_by_number = |(owner, name): (&Variant, &String)| match owner.get_type() {
        VariantType::DICTIONARY => key(owner, name).is_some_and(|key| key.get_type() == VariantType::INT),
        _ => crate::engine::scalars::is_list(owner),
    };
    if last_key.is_none() && owners.iter().zip(below).any(is_by_number) {
        fail!("Set the whole array or entry, or use eval.");
    }
    let declared = if is_metadata(&below[0]) { None } else { Some(declaration(&holder, &below[0])?) };
    if last_key.is_none() && declared.as_ref().is_some_and(|declared| is_read_only(&holder, declared)) {
        fail!("{} is read-only.", below[0]);
    }
    let wanted = match below.len() {
        1 => declared.map_or(Type::Any, |declared| declared.value_type(Some(&previous))),
        _ => variants::type_of(previous.get_type()),
    };
    let object = owner.try_to().ok();
    let number = |name: &str| object.map_or(Ok(None), |object| enums::number_in(&object, last, &previous, name));
    let value = enums::by_number(given, number)
        .and_then(|given| variants::convert(index, &given, &wanted, Some(&previous)))
        .map_err(|failure| Failure::new(format!("{path}: {failure} Nothing was changed.")))?;
    let previous = property_path::named(owner, last, previous);
    match last_key {
        Some(key) => _ = owner.call("set", &[key, value]),
        None => holder.set_indexed(&below.join(":"), &value),
    }
    if !node.is_instance_valid() {
        fail!("Setting {path} freed the node.");
    }
    placing::tell_physics(&node);
    Ok(vec![("value", property_path::read(index, &node, &names)?.named()), ("previous", previous)])
}

fn is_metadata(name: &str) -> bool {
    name.starts_with("metadata/")
}

fn is_read_only(object: &Gd<Object>, property: &Declared) -> bool {
    let (mut engine, class) = (ClassDb::singleton(), StringName::from(&object.get_class()));
    !property.is(PropertyUsageFlags::SCRIPT_VARIABLE)
        && !engine.class_get_property_getter(&class, &property.name).is_empty()
        && engine.class_get_property_setter(&class, &property.name).is_empty()
}
