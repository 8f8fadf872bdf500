//! Which properties an object has, and reading one by name.

use crate::index::Index;
use crate::readouts::SECRET;
use crate::{project_scan, shared};
use godot::classes::{ClassDb, LineEdit, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashSet;
use stage_model::node::NodeId;
use stage_model::{Failure, Result, fail, suggest};

/// One entry of a property list, or one argument of a method or signal.
#[derive(Clone)]
pub struct Declared {
    pub name: String,
    pub variant_type: VariantType,
    pub hint: i64,
    pub hint_string: String,
    pub class_name: String,
    pub usage: u64,
    pub has_getter: bool,
}

impl Declared {
    pub fn new(entry: &VarDictionary) -> Self {
        let number = |key: &str| entry.get_or_nil(key).try_to::<i64>().unwrap_or(0);
        let text = |key: &str| entry.get(key).map(|value| value.to_string()).unwrap_or_default();
        Self {
            name: text("name"),
            variant_type: VariantType::from_ord(number("type") as i32),
            hint: number("hint"),
            hint_string: text("hint_string"),
            class_name: text("class_name"),
            usage: number("usage") as u64,
            has_getter: false,
        }
    }

    pub fn is(&self, usage: PropertyUsageFlags) -> bool {
        self.usage & usage.ord() != 0
    }
}

/// Without the headings that property lists also hold.
pub fn declared(list: Array<VarDictionary>) -> Vec<Declared> {
    let heading = PropertyUsageFlags::CATEGORY | PropertyUsageFlags::GROUP | PropertyUsageFlags::SUBGROUP;
    list.iter_shared().map(|entry| Declared::new(&entry)).filter(|property| !property.is(heading)).collect()
}

/// A script's variables, inherited ones too. Outside GDScript a getter cannot be told from a field, so all count as one.
pub fn script_variables(script: &Gd<Script>) -> Vec<Declared> {
    let mut variables = declared(script.get_script_property_list());
    variables.retain(|variable| variable.is(PropertyUsageFlags::SCRIPT_VARIABLE));
    let methods = script.get_script_method_list();
    let inline = methods.iter_shared().filter_map(|method| {
        Some(method.get_or_nil("name").to_string().strip_prefix('@')?.strip_suffix("_getter")?.to_string())
    });
    let mut getters: FxHashSet<String> = inline.collect();
    for script in std::iter::successors(Some(script.clone()), |script| script.get_base_script()) {
        if script.has_source_code() {
            getters.extend(project_scan::getter_variables(&script.get_source_code().to_string()).map(String::from));
        } else if let Some(shared) = shared::get() {
            getters.extend(shared.scan.wait().getter_variables.iter().cloned());
        }
    }
    let is_gdscript = script.is_class("GDScript");
    variables.iter_mut().for_each(|variable| variable.has_getter = !is_gdscript || getters.contains(&variable.name));
    variables
}

/// The names that every node of this kind answers to.
pub fn names_of_kind(index: &Index, id: NodeId) -> &FxHashSet<String> {
    index.facts(id).property_names.get_or_init(|| {
        let mut properties = declared(ClassDb::singleton().class_get_property_list(&index.frame.kind(id).class));
        properties.extend(
            index.node(id).get_script().into_iter().flat_map(|script| declared(script.get_script_property_list())),
        );
        properties.into_iter().map(|property| property.name).collect()
    })
}

/// Names that snapshots use for what the engine offers otherwise.
pub const ALIASES: [&str; 7] = ["on_floor", "on_wall", "on_ceiling", "velocity", "rotation_deg", "rect", "value"];

fn alias(object: &Gd<Object>, name: &str) -> Option<Variant> {
    let mut object = object.clone();
    let character = object.is_class("CharacterBody2D") || object.is_class("CharacterBody3D");
    let value = match name {
        "on_floor" | "on_wall" | "on_ceiling" if character => object.call(&format!("is_{name}"), &[]),
        "velocity" => object.get("linear_velocity"),
        "rotation_deg" if object.is_class("Control") => object.get("rotation_degrees"),
        "rotation_deg" => object.get("global_rotation_degrees"),
        "rect" if object.is_class("Control") => object.call("get_global_rect", &[]),
        "value" if object.is_class("BaseButton") => object.get("button_pressed"),
        _ => return None,
    };
    (!value.is_nil()).then_some(value)
}

pub fn is_secret(object: &Gd<Object>, name: &str) -> bool {
    name == "text" && object.clone().try_cast::<LineEdit>().is_ok_and(|field| field.is_secret())
}

/// The property's value, or `None` if the object has no such property. A getter runs.
pub fn get(object: &Gd<Object>, name: &str, exists: impl FnOnce() -> bool) -> Option<Variant> {
    if is_secret(object, name) {
        return Some(SECRET.to_variant());
    }
    let value = object.get(name);
    // The engine answers to the name of a method or signal too.
    let is_member = matches!(value.get_type(), VariantType::NIL | VariantType::CALLABLE | VariantType::SIGNAL);
    if !is_member || (object.is_instance_valid() && exists()) { Some(value) } else { alias(object, name) }
}

pub fn declaration(object: &Gd<Object>, name: &str) -> Result<Declared> {
    let properties = declared(object.get_property_list());
    let found = properties.iter().find(|property| property.name == name).cloned();
    found.ok_or_else(|| {
        let names = properties.iter().map(|property| property.name.as_str());
        Failure::new(suggest::unknown(&format!("{} property", object.get_class()), name, names))
    })
}

/// Follows a path such as `position:y` or `shape:radius`.
pub fn read_path(object: &Gd<Object>, path: &str) -> Result<Variant> {
    path.split([':', '.']).try_fold(object.to_variant(), |value, name| member(&value, name))
}

pub fn member(value: &Variant, name: &str) -> Result<Variant> {
    match value.get_type() {
        VariantType::OBJECT => {
            let Ok(object) = value.try_to::<Gd<Object>>() else {
                fail!("Cannot read {name:?} of a null or freed object.")
            };
            match get(&object, name, || declaration(&object, name).is_ok()) {
                Some(value) => Ok(value),
                None => declaration(&object, name).map(|_| Variant::nil()),
            }
        }
        VariantType::DICTIONARY => {
            let keys = [name.to_variant()].into_iter().chain(name.parse::<i64>().map(|number| number.to_variant()));
            match keys.into_iter().find(|key| value.call("has", std::slice::from_ref(key)).booleanize()) {
                Some(key) => Ok(value.call("get", &[key])),
                None => fail!("The dictionary has no key {name:?}."),
            }
        }
        _ if crate::values::is_list(value) => {
            let size = value.call("size", &[]).to::<i64>();
            match name.parse::<i64>() {
                _ if name == "size" => Ok(size.to_variant()),
                Ok(place) if (0..size).contains(&place) => Ok(value.call("get", &[place.to_variant()])),
                _ => fail!("The array has {size} items, and no {name:?}."),
            }
        }
        _ => {
            let members = crate::values::members(value);
            let found = members.iter().find(|(member, _)| *member == name).map(|(_, value)| value.clone());
            let what = format!("{} member", godot::global::type_string(value.get_type().ord().into()));
            found.ok_or_else(|| Failure::new(suggest::unknown(&what, name, members.iter().map(|(member, _)| *member))))
        }
    }
}
