//! The properties of classes and scripts, listed once each: a list costs as much as a thousand reads.

use crate::properties::{Declared, declared, script_variables, with_bases};
use godot::classes::{ClassDb, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;
use stage_value::Type;
use std::cell::RefCell;
use std::rc::Rc;

/// A game may make scripts without end.
const KEPT_SCRIPTS: usize = 1024;

/// A script, and the hashes of its and its bases' sources, which the editor can change while the game runs.
type ScriptVersion = (InstanceId, Vec<u32>);

pub const PARTICLES: &[&str] = &["GPUParticles2D", "GPUParticles3D", "CPUParticles2D", "CPUParticles3D"];

thread_local! {
    static TYPES: RefCell<FxHashMap<String, Rc<FxHashMap<String, Type>>>> = RefCell::default();
    static CLASSES: RefCell<FxHashMap<String, Rc<[Setting]>>> = RefCell::default();
    static SCRIPTS: RefCell<FxHashMap<ScriptVersion, Rc<[Declared]>>> = RefCell::default();
}

pub fn variables(script: &Gd<Script>) -> Rc<[Declared]> {
    let lineage = with_bases(Some(script.clone()));
    let version = (script.instance_id(), lineage.map(|script| script.get_source_code().hash_u32()).collect());
    SCRIPTS.with_borrow_mut(|scripts| {
        if scripts.len() > KEPT_SCRIPTS {
            scripts.clear();
        }
        scripts.entry(version).or_insert_with(|| script_variables(script).into()).clone()
    })
}

/// By name, all the properties of its engine class.
fn types(object: &Gd<Object>) -> Rc<FxHashMap<String, Type>> {
    let study = |class: &String| {
        let all = declared(ClassDb::singleton().class_get_property_list(class));
        Rc::new(all.into_iter().map(|property| (property.name.clone(), property.value_type(None))).collect())
    };
    TYPES.with_borrow_mut(|classes| classes.entry(object.get_class().to_string()).or_insert_with_key(study).clone())
}

/// Whether its class or script has the property.
pub fn declares(object: &Gd<Object>, name: &str) -> bool {
    let in_script = |script: Gd<Script>| variables(&script).iter().any(|variable| variable.name == name);
    types(object).contains_key(name) || object.get_script().is_some_and(in_script)
}

/// The value of an engine's enum by the name that the editor shows; anything else as it is.
pub fn with_enum_name(object: &Gd<Object>, property: &str, value: Variant) -> Variant {
    if value.get_type() == VariantType::INT
        && let Some(Type::Enum(choices)) = types(object).get(property)
        && let Some((name, _)) = choices.iter().find(|(_, number)| *number == value.to::<i64>())
    {
        return name.to_variant();
    }
    value
}

/// An engine property that the editor shows and saves.
pub struct Setting {
    pub declared: Declared,
    /// Of its value in a new object. A value itself must not be kept past the engine's end.
    default_hash: Option<u32>,
}

impl Setting {
    pub fn is_default(&self, value: &Variant) -> bool {
        self.default_hash.is_none_or(|hash| hash == fingerprint(value))
    }
}

fn fingerprint(value: &Variant) -> u32 {
    if value.get_type() == VariantType::OBJECT && !value.booleanize() { 0 } else { value.hash_u32() }
}

/// Defaults come from a new object, since the engine's own list lacks those that a new object hides.
pub fn settings(class: &str) -> Rc<[Setting]> {
    let study = || {
        let classes = ClassDb::singleton();
        // Making particles would draw from the game's random numbers.
        let sample = match PARTICLES.contains(&class) {
            true if class.ends_with("2D") => "Node2D",
            true => "Node3D",
            false => class,
        };
        let fresh = classes.can_instantiate(sample).then(|| classes.instantiate(sample));
        let object = fresh.as_ref().and_then(|fresh| fresh.try_to::<Gd<Object>>().ok());
        let mut all = declared(classes.class_get_property_list(class));
        all.retain(|property| property.is(PropertyUsageFlags::STORAGE) && property.is(PropertyUsageFlags::EDITOR));
        let with_default = |declared: Declared| {
            let default = object.as_ref().map(|object| engine_property(object, &declared.name));
            Setting { default_hash: default.filter(|value| !value.is_nil()).map(|value| fingerprint(&value)), declared }
        };
        let settings = all.into_iter().map(with_default).collect();
        object.into_iter().filter(|object| !object.is_class("RefCounted")).for_each(Gd::free);
        settings
    };
    CLASSES.with_borrow_mut(|classes| classes.entry(class.into()).or_insert_with(study).clone())
}

/// Straight from the engine's getter: `Object.get` would ask a script's `_get` first.
pub fn engine_property(object: &Gd<Object>, name: &str) -> Variant {
    ClassDb::singleton().class_get_property(object, name)
}
