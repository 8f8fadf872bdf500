//! The properties of classes and scripts, listed once each: a list costs as much as a thousand reads.

use crate::engine::properties::{Declared, declared, script_variables, with_bases};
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

type Properties = FxHashMap<String, (Declared, Type)>;

thread_local! {
    static TYPES: RefCell<FxHashMap<String, Rc<Properties>>> = RefCell::default();
    static CLASSES: RefCell<FxHashMap<String, Rc<[Declared]>>> = RefCell::default();
    static DEFAULTS: RefCell<FxHashMap<String, Rc<[Option<u32>]>>> = RefCell::default();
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
fn of_class(object: &Gd<Object>) -> Rc<Properties> {
    let study = |class: &String| {
        let typed = |property: Declared| (property.name.clone(), (property.clone(), property.value_type(None)));
        Rc::new(declared(ClassDb::singleton().class_get_property_list(class)).into_iter().map(typed).collect())
    };
    TYPES.with_borrow_mut(|classes| classes.entry(object.get_class().to_string()).or_insert_with_key(study).clone())
}

/// As its script or its class has the property.
pub fn find(object: &Gd<Object>, name: &str) -> Option<Declared> {
    let in_script = |script: Gd<Script>| variables(&script).iter().find(|variable| variable.name == name).cloned();
    of_class(object).get(name).map(|(declared, _)| declared.clone()).or_else(|| in_script(object.get_script()?))
}

/// The value of an engine's enum by the name that the editor shows; anything else as it is.
pub fn with_enum_name(object: &Gd<Object>, property: &str, value: Variant) -> Variant {
    if value.get_type() == VariantType::INT
        && let Some((_, Type::Enum(choices))) = of_class(object).get(property)
        && let Some((name, _)) = choices.iter().find(|(_, number)| *number == value.to::<i64>())
    {
        return name.to_variant();
    }
    value
}

/// The engine's properties of a class that the editor shows and saves.
pub fn settings(class: &str) -> Rc<[Declared]> {
    let study = || {
        let all = declared(ClassDb::singleton().class_get_property_list(class)).into_iter();
        all.filter(|property| property.is(PropertyUsageFlags::STORAGE) && property.is(PropertyUsageFlags::EDITOR))
            .collect()
    };
    CLASSES.with_borrow_mut(|classes| classes.entry(class.into()).or_insert_with(study).clone())
}

/// Of each of its class's [`settings`] in a new resource, since the engine's own list lacks those that a new one hides.
/// A value itself must not be kept past the engine's end. For nodes there is [`crate::engine::node_defaults`].
pub fn default_hashes(resource_class: &str) -> Rc<[Option<u32>]> {
    let study = || {
        let classes = ClassDb::singleton();
        let fresh = classes.can_instantiate(resource_class).then(|| classes.instantiate(resource_class));
        let fresh = fresh.and_then(|fresh| fresh.try_to::<Gd<Object>>().ok());
        let default = |setting: &Declared| Some(engine_property(fresh.as_ref()?, &setting.name).hash_u32());
        settings(resource_class).iter().map(default).collect()
    };
    DEFAULTS.with_borrow_mut(|classes| classes.entry(resource_class.into()).or_insert_with(study).clone())
}

/// Straight from the engine's getter: `Object.get` would ask a script's `_get` first.
pub fn engine_property(object: &Gd<Object>, name: &str) -> Variant {
    ClassDb::singleton().class_get_property(object, name)
}
