//! Written values as engine values: converted by the declared type, or refused.

use crate::engine::properties::{self, Declared};
use crate::index::Index;
use godot::classes::{ClassDb, ProjectSettings, ResourceLoader, Script};
use godot::prelude::*;
use serde_json::Value as Json;
use stage_model::{Failure, Result, fail, suggest};
use stage_value::{Kind, Object as Wanted, Type, Value};

impl Declared {
    /// An untyped variable that holds a vector is taken to want one again.
    pub fn value_type(&self, current: Option<&Variant>) -> Type {
        let says_more = |held: &VariantType| match self.variant_type {
            VariantType::NIL => (VariantType::VECTOR2.ord()..=VariantType::COLOR.ord()).contains(&held.ord()),
            // A convex shape's points are declared as a plain array, whose items the engine would take for zeroes.
            VariantType::ARRAY => held.ord() > VariantType::ARRAY.ord(),
            _ => false,
        };
        match current.map(Variant::get_type).filter(says_more) {
            Some(held) => type_of(held),
            None => Type::from_property(self.variant_type.ord().into(), self.hint, &self.hint_string, &self.class_name),
        }
    }
}

pub fn type_of(variant_type: VariantType) -> Type {
    Kind::from_ordinal(variant_type.ord().into()).map_or(Type::Any, Type::of)
}

/// `like` is the value that it replaces, whose container type it must have.
pub fn convert(index: &Index, given: &Json, declared: &Type, like: Option<&Variant>) -> Result<Variant> {
    let value = build(index, stage_value::convert(given, declared).map_err(|error| Failure::new(error.0))?)?;
    let is_container = matches!(value.get_type(), VariantType::ARRAY | VariantType::DICTIONARY);
    let Some(like) = like.filter(|like| is_container && like.get_type() == value.get_type()) else { return Ok(value) };
    let typed = like.call("duplicate", &[]);
    typed.call("clear", &[]);
    typed.call("assign", std::slice::from_ref(&value));
    if typed.call("size", &[]) != value.call("size", &[]) {
        fail!("The items are not of the container's type.");
    }
    Ok(typed)
}

fn build(index: &Index, value: Value) -> Result<Variant> {
    Ok(match value {
        Value::String(text) => text.to_variant(),
        Value::Float(number) => number.to_variant(),
        plain if plain.is_plain() => godot::global::str_to_var(&plain.to_string()),
        Value::Array { items, .. } => {
            items.into_iter().map(|item| build(index, item)).collect::<Result<VarArray>>()?.to_variant()
        }
        Value::Dictionary { entries, .. } => {
            let mut dictionary = VarDictionary::new();
            for (key, value) in entries {
                dictionary.set(&build(index, key)?, &build(index, value)?);
            }
            dictionary.to_variant()
        }
        Value::Object { classes, object } => {
            let object = find(index, object)?;
            let (excluded, allowed): (Vec<&str>, Vec<&str>) =
                classes.split(',').filter(|class| !class.is_empty()).partition(|class| class.starts_with('-'));
            if excluded.iter().any(|class| is_a(&object, &class[1..]))
                || !(allowed.is_empty() || allowed.iter().any(|class| is_a(&object, class)))
            {
                fail!("That is a {}, and this takes {}.", object.get_class(), allowed.join(" or "));
            }
            object.to_variant()
        }
        other => fail!("{other} is not a value that a running game can take."),
    })
}

fn is_a(object: &Gd<Object>, class: &str) -> bool {
    let mut scripts = properties::with_bases(object.get_script());
    object.is_class(class) || scripts.any(|script| script.get_global_name() == class)
}

pub fn load(path: &str) -> Result<Gd<Resource>> {
    let mut loader = ResourceLoader::singleton();
    let loaded = if loader.exists(path) { loader.load(path) } else { None };
    loaded.ok_or_else(|| {
        Failure::new(format!(
            "There is no resource {path:?} that Godot can load. A new asset needs game restart, which imports it."
        ))
    })
}

/// Of an engine class or a `class_name`.
pub fn instantiate(index: &Index, class: &str, base: &str) -> Result<Gd<Object>> {
    let (engine, scripts) = (ClassDb::singleton(), ProjectSettings::singleton().get_global_class_list());
    let script = scripts.iter_shared().find(|script| script.get_or_nil("class").to_string() == class);
    let script = script
        .map(|script| load(&script.get_or_nil("path").to_string()))
        .transpose()?
        .and_then(|script| script.try_cast::<Script>().ok());
    let native = script.as_ref().map_or_else(|| class.into(), |script| script.get_instance_base_type());
    if !engine.class_exists(&native) {
        fail!("{}", suggest::unknown("class", class, index.vocabulary().classes.iter().map(String::as_str)));
    }
    if !engine.is_parent_class(&native, base) || !engine.can_instantiate(&native) {
        fail!("{class} is not a kind of {base} that can be made.");
    }
    let made = match script {
        Some(mut script) => script.try_call("new", &[]).unwrap_or_default(),
        None => engine.instantiate(&native),
    };
    made.try_to().map_err(|_| Failure::new(format!("{class} cannot be made without arguments. Use eval.")))
}

fn find(index: &Index, wanted: Wanted) -> Result<Gd<Object>> {
    Ok(match wanted {
        Wanted::Path(path) => load(&path)?.upcast(),
        Wanted::Node(reference) => index.node(index.frame().resolve(&reference)?).clone().upcast(),
        Wanted::Inline { class, properties } => {
            let mut object = instantiate(index, &class, "Resource")?;
            for (name, given) in properties {
                let (declared, current) = (properties::declaration(&object, &name)?, object.get(&name));
                object.set(&name, &convert(index, &given, &declared.value_type(Some(&current)), Some(&current))?);
            }
            object
        }
    })
}
