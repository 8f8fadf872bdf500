//! Attaching and detaching scripts.

use anyhow::{Result, bail, ensure};
use serde_json::Value as Json;
use stage_model::show::Fields;
use stage_value::{Kind, Object, Type, Value};

use super::properties::holds_nodes;
use super::resources::is_inherited;
use super::store::StoreOptions;
use crate::edit::editor::{SceneEditor, Target};
use crate::engine::Property;
use crate::files::extension;
use crate::scene::connection_fields;
use crate::schema::{Schema, Script, load_script};
use crate::text::scan::{LinkKind, sole_link};

impl SceneEditor<'_> {
    /// Attaches, replaces or detaches a script.
    pub fn set_script(&mut self, target: &Target, given: &Json) -> Result<()> {
        if self.is_as_shown(target, "script", given)? {
            return Ok(());
        }
        let before = self.schema(target)?;
        if let Some(name) = given.as_str().filter(|name| is_inherited(name)) {
            let id = self.named_resource(Some(name), "GDScript", target, &mut Fields::new())?;
            return self.store(target, &before, "script", &self.reference_to(id), StoreOptions::default());
        }
        let path = match given.as_str().filter(|text| !matches!(*text, "" | "null")) {
            Some(path) => Some(self.project.files.existing(path)?),
            None if given.is_null() || given.is_string() => None,
            None => bail!("expected a script's path or null"),
        };
        let value = match &path {
            None if before.script.is_none() => return Ok(()),
            None => Value::Nil,
            Some(path) if matches!(&before.script, Some(Script::File(attached)) if attached == path) => return Ok(()),
            Some(path) => {
                ensure!(matches!(extension(path).as_str(), "gd" | "cs"), "{path} is not a script");
                match load_script(self.project, path) {
                    Ok(script) => {
                        ensure!(script.concrete, "{path} is abstract");
                        ensure!(
                            before.extends(&script.parent),
                            "{path} extends {}, and this is a {}",
                            script.parent,
                            before.class()
                        );
                    }
                    Err(cause) if extension(path) == "cs" => self.note(format!("Attached unchecked: {cause}")),
                    Err(cause) => return Err(cause),
                }
                self.materialize(target, Value::Object { classes: String::new(), object: Object::Path(path.clone()) })?
            }
        };
        let after = Schema::new(self.project, before.class(), path.map(Script::File))?;
        self.store(target, &after, "script", &value, StoreOptions { default: Some("null"), as_nodes: false })?;
        self.refit_variables(target, &before, &after)?;
        if let Target::Node(path) = target {
            self.note_broken_connections(path, &after);
        }
        Ok(())
    }

    /// After a change of script: its variables must follow its line, and those that it lacks would be lost unseen.
    pub fn refit_variables(&mut self, target: &Target, former: &Schema, schema: &Schema) -> Result<()> {
        let (Some(id), Ok(script)) = (self.section(target), schema.script_class()) else { return Ok(()) };
        if schema.has_dynamic_script() {
            return Ok(());
        }
        // A class also reads keys that it does not list, such as an older file's `libraries`, so those stay with it.
        let is_affected =
            |key: &str| former.class() != schema.class() || former.has_variable(key) || schema.has_variable(key);
        let is_variable = |key: &str| {
            key == "metadata/_custom_type_script"
                || key != "script" && !key.contains('/') && schema.native(key).is_none() && is_affected(key)
        };
        let lines = self.scene.doc[id].properties().filter(|(key, _)| is_variable(key));
        for (key, raw) in lines.map(|(key, raw)| (key.into_owned(), raw.to_owned())).collect::<Vec<_>>() {
            let fits = |property: &Property| match sole_link(&raw) {
                Some(link) if link.kind == LinkKind::NodePath && holds_nodes(&property.declared()) => true,
                _ if property.declared() == Type::Any => true,
                _ => self.held_type(target, &key).ok().flatten().is_some_and(|held| {
                    held.kind() == property.declared().kind()
                        || (held.kind(), property.declared().kind()) == (Kind::Int, Kind::Float)
                }),
            };
            if script.and_then(|script| script.property(&key)).is_some_and(|property| property.stored && fits(property))
            {
                if self.scene.doc[id].get("script").is_some() {
                    self.scene.doc.unset(id, &key)?;
                    self.write(id, schema, &key, &raw)?;
                }
            } else {
                self.unstore(target, &key)?;
                self.note(format!("Removed {key} = {raw}, which {schema} does not export with that type"));
            }
        }
        Ok(())
    }

    /// After a change of script.
    pub fn note_broken_connections(&mut self, path: &str, schema: &Schema) {
        let connections: Vec<_> = self.scene.connections().map(|(_, section)| connection_fields(section)).collect();
        for [from, signal, to, method] in connections {
            if from == path && schema.member("signal", &signal).is_err()
                || to == path && schema.member("method", &method).is_err()
            {
                self.note(format!("The connection of {from}:{signal} to {to}:{method} no longer fits {schema}; disconnect it or add the member"));
            }
        }
    }
}
