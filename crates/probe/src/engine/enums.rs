//! Which enum a variable, property or argument holds.

use crate::engine::declarations;
use crate::engine::properties::{Declared, with_bases};
use godot::classes::{ClassDb, ProjectSettings, ResourceLoader, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use serde_json::Value;
use stage_model::Result;
use stage_model::enums::{Choices, Origin};
use stage_probe_core::project_scan;
use stage_value::Type;

/// `script` is that of the object which has the variable.
pub fn choices(declared: &Declared, script: Option<Gd<Script>>) -> Option<Choices> {
    let by_class = || declared.is(PropertyUsageFlags::CLASS_IS_ENUM).then(|| named(&declared.class_name))?;
    let by_hint = || match declared.value_type(None) {
        Type::Enum(names) => Some(names),
        _ => None,
    };
    let of_engine = declared.class_name.split('.').next().is_some_and(|owner| ClassDb::singleton().class_exists(owner));
    let origin =
        if declared.is(PropertyUsageFlags::SCRIPT_VARIABLE) && !of_engine { Origin::Declared } else { Origin::Engine };
    match (by_class(), by_hint()) {
        (Some(names), None) => return Some(Choices { names, origin: Origin::Declared }),
        (_, Some(names)) => return Some(Choices { names, origin }),
        (None, None) => {}
    }
    // As after `var state = State.IDLE`.
    let may_hold_one = [VariantType::NIL, VariantType::INT].contains(&declared.variant_type);
    let names: Vec<_> = with_bases(script.filter(|_| may_hold_one)).flat_map(|script| all_of(&script)).collect();
    (!names.is_empty()).then_some(Choices { names, origin: Origin::Guessed })
}

/// Only its source tells an enum from other constants.
fn all_of(script: &Gd<Script>) -> Vec<(String, i64)> {
    let (source, constants) = (script.get_source_code().to_string(), script.get_script_constant_map());
    let numbered = |name: &str| match constants.get(name)? {
        constant if constant.get_type() == VariantType::INT => Some(vec![(name.into(), constant.to())]),
        constant => members(&constant),
    };
    project_scan::enum_constants(&source).filter_map(numbered).flatten().collect()
}

/// The number that this name stands for in the property, if that holds an enum now.
pub fn number_in(owner: &Gd<Object>, property: &str, value: &Variant, name: &str) -> Result<Option<i64>> {
    let declared = (value.get_type() == VariantType::INT).then(|| declarations::find(owner, property)).flatten();
    declared
        .and_then(|declared| choices(&declared, owner.get_script()))
        .map_or(Ok(None), |choices| choices.number(name))
}

/// A written value, with a name that `number` knows replaced by its number.
pub fn by_number(given: &Value, number: impl FnOnce(&str) -> Result<Option<i64>>) -> Result<Value> {
    let name = given.as_str().filter(|text| text.starts_with(char::is_alphabetic) && *text != "null");
    Ok(name.map(number).transpose()?.flatten().map_or_else(|| given.clone(), Value::from))
}

/// As in `Node.ProcessMode`, `Player.State` or `res://player.gd.Inner.State`.
fn named(name: &str) -> Option<Vec<(String, i64)>> {
    let (classes, (owner, own_name)) = (ClassDb::singleton(), name.rsplit_once('.')?);
    if classes.class_exists(owner) {
        let names = classes.class_get_enum_constants(owner, own_name).to_vec();
        let numbered =
            |name: &GString| (name.to_string(), classes.class_get_integer_constant(owner, &name.to_string()));
        return Some(names.iter().map(numbered).collect());
    }
    let (script, inside) =
        name.match_indices('.').find_map(|(dot, _)| Some((loaded(&name[..dot])?, &name[dot + 1..])))?;
    let constant = |owner: Variant, name: &str| {
        with_bases(owner.try_to().ok()).find_map(|it| it.get_script_constant_map().get(name))
    };
    members(&inside.split('.').try_fold(script.to_variant(), constant)?)
}

/// By `class_name` or path. Loading one would run its static initialisers.
fn loaded(name: &str) -> Option<Gd<Script>> {
    let classes = (!name.contains("://")).then(|| ProjectSettings::singleton().get_global_class_list());
    let class = classes.and_then(|all| all.iter_shared().find(|class| class.get_or_nil("class").to_string() == name));
    let path = class.map_or(name.into(), |class| class.get_or_nil("path").to_string());
    ResourceLoader::singleton().get_cached_ref(&path)?.try_cast().ok()
}

/// To a script, an enum is a constant dictionary of numbers.
fn members(constant: &Variant) -> Option<Vec<(String, i64)>> {
    let entries = constant.try_to::<godot::builtin::AnyDictionary>().ok()?;
    entries.iter_shared().map(|(name, number)| Some((name.to_string(), number.try_to().ok()?))).collect()
}
