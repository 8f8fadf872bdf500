//! Settings and autoloads in `project.godot`.

mod action;
mod input_map;

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;
use stage_value::{Kind, Type, Value, convert};

use super::values::compare::spells;
use super::values::guess::{is_shown_as, type_of};
use super::values::write_back::ONLY_ITS_START;
use crate::engine::Property;
use crate::errors::did_you_mean;
use crate::files::{PROJECT_FILE, extension};
use crate::json_view::{JsonView, is_shortened};
use crate::project::Project;
use crate::scene::Scene;
use crate::schema::{Schema, load_script};
use crate::text::{Document, SectionId};

const HINTS_OF_FILES: [i64; 2] = [13, 44];

/// What the ops that need no `scene_path` work on.
pub struct ProjectEditor<'a> {
    pub project: &'a Project<'a>,
    pub doc: Document,
    /// The scene that the same edit writes, which may not exist yet.
    pub created: Option<String>,
    pub notes: &'a mut Vec<String>,
}

impl ProjectEditor<'_> {
    fn held(&self, section: &str, key: &str) -> Option<&str> {
        self.doc.tagged(section).rev().find_map(|(_, section)| section.get(key))
    }

    /// The section that has the key, or else the first of that name.
    fn holder(&self, section: &str, key: &str) -> Option<SectionId> {
        let holder = self.doc.tagged(section).rfind(|(_, section)| section.get(key).is_some());
        holder.or_else(|| self.doc.tagged(section).next()).map(|(id, _)| id)
    }

    fn put_text(&mut self, section: &str, key: &str, text: &str) -> Result<()> {
        let position = self.doc.iter().take_while(|(_, other)| other.tag() < section).count();
        let id = self.holder(section, key).map_or_else(|| self.doc.insert(position, &format!("[{section}]")), Ok)?;
        self.doc.set(id, key, text, |_| true)
    }

    fn put(&mut self, section: &str, key: &str, value: Option<&Value>) -> Result<()> {
        match (self.holder(section, key), value) {
            (_, Some(value)) if self.held(section, key).is_some_and(|raw| spells(raw, value)) => Ok(()),
            (_, Some(value)) => self.put_text(section, key, &self.doc.spell(value)),
            (Some(id), None) if self.doc[id].get(key).is_some() => {
                self.doc.unset(id, key)?;
                let is_empty = self.doc[id].properties().next().is_none() && self.doc[id].lead().trim().is_empty();
                self.doc.remove(&is_empty.then_some(id).into_iter().collect::<FxHashSet<_>>())
            }
            _ => Ok(()),
        }
    }

    fn existing(&self, given: &str) -> Result<String> {
        let path = self.project.files.normalize(given)?;
        if self.created.as_ref() == Some(&path) { Ok(path) } else { self.project.files.existing(given) }
    }

    pub fn set_setting(&mut self, name: &str, given: &Json) -> Result<()> {
        let (section, key) = name.split_once('/').unwrap_or_default();
        let nothing = Scene::parse(PROJECT_FILE, "")?;
        let is_shown = |raw| JsonView::matches(self.project.files, PROJECT_FILE, &nothing, raw, None, given);
        if !given.is_null() && self.held(section, key).is_some_and(is_shown) {
            return Ok(());
        }
        ensure!(!is_shortened(given), ONLY_ITS_START);
        match section {
            "input" => return self.set_action(key, given),
            "autoload" => return self.set_autoload(key, given),
            _ => {}
        }
        let known = self.project.engine.settings()?;
        let names = || known.properties.iter().map(|property| property.name.as_str());
        let is_word = !section.is_empty() && section.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        ensure!(is_word && !key.is_empty(), "a setting's name is like section/name{}", did_you_mean(name, names()));
        // `name.mobile` overrides `name` where that feature is present.
        let property = known.property(name).or_else(|| known.property(name.split('.').next()?));
        let held = self.held(section, key).map(type_of);
        if property.is_none() && held.is_none() {
            let is_misspelt =
                |other: &str| other.split('/').next() == Some(section) || strsim::levenshtein(name, other) <= 3;
            ensure!(!names().any(is_misspelt), "Godot has no such setting{}", did_you_mean(name, names()));
            self.notes.extend(
                (!given.is_null())
                    .then(|| format!("{name} is not one of Godot's settings, and was added as a custom one")),
            );
        }
        if given.is_null() {
            return self.put(section, key, None);
        }
        let mut value = match (property.map_or(Type::Any, Property::declared), held) {
            (Type::Any, Some(held)) if is_shown_as(&held, given) => convert(given, &held)?,
            // The editor saves a few settings, such as the tags, as another type than the engine declares.
            (declared, Some(held)) if held.kind() == Kind::Dictionary || held.kind().element().is_some() => {
                convert(given, &declared).or_else(|_| convert(given, &held))?
            }
            (declared, _) => convert(given, &declared)?,
        };
        ensure!(value.is_plain(), "a setting cannot hold an object");
        if let Value::String(path) = &mut value
            && property.is_some_and(|property| HINTS_OF_FILES.contains(&property.hint))
            && !path.is_empty()
            && !path.starts_with("user://")
        {
            let found = self.existing(path)?;
            *path = if path.starts_with("uid://") { path.clone() } else { found };
        }
        let is_default = known.defaults.get(name).is_some_and(|default| spells(default, &value));
        let is_held = self.held(section, key).is_some_and(|raw| spells(raw, &value));
        self.put(section, key, Some(&value).filter(|_| is_held || !is_default))
    }

    pub fn set_autoload(&mut self, name: &str, given: &Json) -> Result<()> {
        let Some(given) = given.as_str().filter(|text| *text != "null") else {
            ensure!(given.is_null() || given.is_string(), "expected a script's or scene's path, or null");
            return self.remove("autoload", name);
        };
        let engine = &self.project.engine;
        let is_identifier =
            name.chars().all(|c| c.is_alphanumeric() || c == '_') && name.starts_with(|c: char| !c.is_numeric());
        ensure!(is_identifier, "an autoload's name must be an identifier");
        ensure!(engine.class_names()?.all(|class| class != name), "a class has this name; choose another");
        let path = self.existing(given.trim_start_matches('*'))?;
        match extension(&path).as_str() {
            "tscn" | "scn" | "cs" => {}
            // A script that uses its own autoload does not compile until it is one.
            "gd" => {
                if let Ok(script) = load_script(self.project, &path) {
                    Schema::new(self.project, &script.parent, None)?.require("Node")?;
                }
            }
            _ => bail!("{path} is not a script or a scene"),
        }
        self.put("autoload", name, Some(&Value::String(format!("*{path}"))))
    }

    fn remove(&mut self, section: &str, name: &str) -> Result<()> {
        let names: Vec<String> =
            self.doc.tagged(section).flat_map(|(_, found)| found.properties()).map(|(key, _)| key.into()).collect();
        ensure!(
            names.iter().any(|other| other == name),
            "the project has no such {section}{}",
            did_you_mean(name, names.iter().map(String::as_str))
        );
        self.put(section, name, None)
    }
}
