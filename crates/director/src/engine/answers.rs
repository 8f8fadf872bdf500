//! What `facts.gd` answers with.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use stage_value::Type;

/// An entry of a property list.
#[derive(Clone, Serialize, Deserialize)]
pub struct Property {
    pub name: String,
    variant_type: i64,
    pub hint: i64,
    pub hint_string: String,
    class_name: String,
    /// Whether Godot saves it.
    pub stored: bool,
}

impl Property {
    pub fn declared(&self) -> Type {
        Type::from_property(self.variant_type, self.hint, &self.hint_string, &self.class_name)
    }
}

/// The fewest and the most arguments.
pub type Arity = (usize, usize);

/// An engine class with its own members, or a script with those of its base scripts too.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Class {
    /// The engine class that it extends.
    pub parent: String,
    pub concrete: bool,
    pub properties: Vec<Property>,
    pub signals: FxHashMap<String, Arity>,
    pub methods: FxHashMap<String, Arity>,
    /// In Godot's text, and with inherited properties. A script's computed defaults are missing.
    pub defaults: FxHashMap<String, String>,
    /// All of an instance's properties, in the order in which Godot saves them.
    pub order: Vec<String>,
    /// The paths and class names of a script and its bases.
    pub lineage: Vec<String>,
    /// A script's variables that have a setter.
    pub setters: Vec<String>,
    /// Why a script does not load.
    pub error: Option<String>,
}

impl Class {
    pub fn property(&self, key: &str) -> Option<&Property> {
        self.properties.iter().rfind(|property| property.name == key)
    }
}

/// What belongs to no class.
#[derive(Deserialize)]
pub struct EngineInfo {
    pub minor: u32,
    /// Key codes by name.
    pub keys: FxHashMap<String, i64>,
}

/// A file that only the engine can read.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BinaryFile {
    pub class: String,
    pub script: String,
    /// A scene's nodes in the text format.
    pub text: String,
    /// Where the tracks of an animation or a library lead.
    pub tracks: Option<Vec<String>>,
    pub error: Option<String>,
}
