//! Which properties an object has.

use godot::classes::Script;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashSet;
use stage_model::{Failure, Result, suggest};
use stage_probe_core::project_scan;
use stage_probe_core::shared;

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

pub fn with_bases(script: Option<Gd<Script>>) -> impl Iterator<Item = Gd<Script>> {
    std::iter::successors(script, |script| script.get_base_script())
}

/// Only the script itself lists them, though each of its objects answers to their names.
fn static_variables(script: &Gd<Script>) -> impl Iterator<Item = Declared> {
    declared(script.get_property_list()).into_iter().filter(|it| it.is(PropertyUsageFlags::SCRIPT_VARIABLE))
}

pub fn of_object(object: &Gd<Object>) -> Vec<Declared> {
    let mut properties = declared(object.get_property_list());
    properties.extend(object.get_script().iter().flat_map(static_variables));
    properties
}

/// A script's variables, inherited and static ones too. Outside GDScript a getter cannot be told from a field, so all count as one.
pub fn script_variables(script: &Gd<Script>) -> Vec<Declared> {
    let mut variables = declared(script.get_script_property_list());
    variables.extend(static_variables(script));
    variables.retain(|variable| variable.is(PropertyUsageFlags::SCRIPT_VARIABLE));
    let methods = script.get_script_method_list();
    let inline = methods.iter_shared().filter_map(|method| {
        Some(method.get_or_nil("name").to_string().strip_prefix('@')?.strip_suffix("_getter")?.to_string())
    });
    let mut getters: FxHashSet<String> = inline.collect();
    for script in with_bases(Some(script.clone())) {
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

pub fn declaration(object: &Gd<Object>, name: &str) -> Result<Declared> {
    let properties = of_object(object);
    let found = properties.iter().find(|property| property.name == name).cloned();
    found.ok_or_else(|| {
        let names = properties.iter().map(|property| property.name.as_str());
        Failure::new(suggest::unknown(&format!("{} property", object.get_class()), name, names))
    })
}
