//! Checks what a user wants a property to be against what Godot declares.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;
use stage_model::show::Fields;
use stage_value::{Kind, Role, Type, Value, convert};

use super::guess::{guess, is_shown_as, type_of};
use super::store::StoreOptions;
use super::trial::is_doubtful;
use crate::edit::editor::{SceneEditor, Target};
use crate::edit::op::object;
use crate::engine::Property;
use crate::errors::did_you_mean;
use crate::json_view::is_shortened;
use crate::node_path;
use crate::schema::Schema;
use crate::text::scan::decode;
use crate::transform;

pub fn holds_nodes(declared: &Type) -> bool {
    match declared {
        Type::Object { role, .. } => *role == Role::Node,
        Type::Array(element) => holds_nodes(element),
        Type::Dictionary(key, value) => holds_nodes(key) || holds_nodes(value),
        _ => false,
    }
}

/// What the keys of one op leave for the engine to settle.
#[derive(Default)]
struct Pending<'a> {
    /// Written with a guessed type.
    unknown: Vec<(&'a str, &'a Json)>,
    doubtful: Vec<(String, Value)>,
}

impl<'a> SceneEditor<'a> {
    pub fn set_properties(&mut self, target: &Target, properties: &Fields) -> Result<()> {
        if let Some(script) = properties.get("script") {
            self.set_script(target, script).context("`script`")?;
        }
        if properties.keys().all(|key| key == "script") {
            return Ok(());
        }
        let schema = self.schema(target)?;
        if schema.extends("Theme") {
            self.check_theme_keys(target, properties)?;
        }
        if let (Target::Resource(id), true) = (target, schema.extends("Animation")) {
            self.animations.entry(*id).or_insert_with(|| (self.label.clone(), self.scene.doc[*id].clone()));
        }
        let mut pending = Pending::default();
        // These say how the others are to be read.
        let goes_first = |key: &str| matches!(key, "rotation_order" | "anchors_preset" | "shader");
        let (first, rest): (Vec<_>, Vec<_>) = properties.iter().partition(|(key, _)| goes_first(key));
        for (key, given) in first.into_iter().chain(rest).filter(|(key, _)| *key != "script") {
            self.set_property(target, &schema, key, given, &mut pending).with_context(|| format!("`{key}`"))?;
        }
        if !pending.unknown.is_empty() {
            let listed = self.discover(&self.layers(target)?, &schema)?;
            for (key, given) in pending.unknown {
                let property = listed.find(&schema, key)?;
                self.discovered.insert((self.dynamic_kind(target, &schema)?, key.into()), property.clone());
                let value = self.assign(target, &schema, key, given, &property.declared(), None);
                pending.doubtful.push((key.into(), value.with_context(|| format!("`{key}`"))?));
            }
        }
        self.schedule_trial(target, &schema, properties, pending.doubtful)
    }

    /// Objects alike in this have the same dynamic properties, as far as their types go.
    fn dynamic_kind(&self, target: &Target, schema: &Schema) -> Result<String> {
        let values = self.layers(target)?.values();
        let deciding = values.iter().filter(|(_, key, _)| key == "shader" || key.ends_with("/type"));
        Ok(deciding.fold(schema.to_string(), |dynamic_kind, (.., raw)| dynamic_kind + raw))
    }

    fn set_property<'p>(
        &mut self,
        target: &Target,
        schema: &Schema<'a>,
        key: &'p str,
        given: &'p Json,
        pending: &mut Pending<'p>,
    ) -> Result<()> {
        // A preset is also an order to lay the control out again.
        if key != "anchors_preset" && self.is_as_shown(target, key, given)? {
            return Ok(());
        }
        if is_shortened(given) {
            return self.set_properties(target, &Fields::from_iter([(key.to_owned(), self.whole_value(key, given)?)]));
        }
        if let Some((head, rest)) = key.split_once(':')
            && (self.layers(target)?.get(head).is_some() || schema.property(head).is_ok_and(|found| found.is_some()))
        {
            return self.set_part(target, schema, head, rest, given);
        }
        if let (Target::Node(path), "unique_name_in_owner") = (target, key) {
            self.prepare_unique_name(path, given)?;
        }
        if let Target::Node(path) = target
            && (self.set_placement(path, schema, key, given)? || self.set_layout(path, schema, key, given)?)
        {
            return Ok(());
        }
        let resets = |declared: &Type| given.is_null() && declared.kind() != Kind::Object;
        if let Some(name) = key.strip_prefix("metadata/") {
            let valid = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            ensure!(
                valid && name.starts_with(|c: char| !c.is_ascii_digit()),
                "a metadata name must be an ASCII identifier"
            );
            let declared = self.free_type(target, key, given)?.unwrap_or_else(|| guess(given));
            return self.assign(target, schema, key, given, &declared, Some("null")).map(drop);
        }
        let property = if key.contains('/') { Ok(schema.native(key)) } else { schema.property(key) };
        let held = self.held_type(target, key)?;
        // Since 4.6 each library has a line of its own, while older files hold them as one dictionary.
        if key == "libraries"
            && schema.extends("AnimationMixer")
            && schema.native(key).is_none()
            && held.is_none()
            && !given.is_null()
        {
            let each = object(given)?.into_iter().map(|(name, library)| (format!("libraries/{name}"), library));
            return self.set_properties(target, &each.collect());
        }
        match property {
            Ok(Some(property)) if property.stored || held.is_some() || key.starts_with("theme_override_") => {
                let declared = match property.declared() {
                    // The engine's lists of buses, animations and the like depend on the scene.
                    Type::Choice(kind, _) if schema.native(key).is_some() => Type::Plain(kind),
                    Type::Any => self.free_type(target, key, given)?.unwrap_or(Type::Any),
                    declared => declared,
                };
                if resets(&declared) {
                    return self.unstore(target, key);
                }
                let default = if key.starts_with("theme_override_") { Some("null") } else { schema.default(key) };
                let value = self.assign(target, schema, key, given, &declared, default)?;
                if schema.native(key).is_some() && is_doubtful(schema, property, &value) {
                    pending.doubtful.push((key.into(), value));
                }
                if schema.has_setter(key) {
                    self.note(format!(
                        "`{key}` has a setter in the script, which was not run; the game may hold another value"
                    ));
                }
                Ok(())
            }
            Ok(Some(_)) if !key.contains('/') => Err(not_stored(schema, key)),
            // A line that Godot no longer knows can still be removed.
            _ if given.is_null() && (held.is_some() || key.contains('/')) => self.unstore(target, key),
            Ok(None) if !key.contains('/') && held.is_none() && !schema.has_dynamic_script() => {
                bail!("{schema} has no such property{}", did_you_mean(key, schema.property_names()))
            }
            Err(unknown) => {
                let note = format!("`{key}` was checked only against the value that it had: {unknown}");
                self.assign(target, schema, key, given, &held.ok_or(unknown)?, None)?;
                self.note(note);
                Ok(())
            }
            _ => {
                let is_safe =
                    |held: &Type| key.contains('/') && held.kind() != Kind::Object && convert(given, held).is_ok();
                let discovered =
                    self.discovered.get(&(self.dynamic_kind(target, schema)?, key.into())).map(Property::declared);
                if let Some(held) = held.filter(is_safe) {
                    self.assign(target, schema, key, given, &held, None)?;
                } else if let Some(declared) = discovered {
                    pending.doubtful.push((key.into(), self.assign(target, schema, key, given, &declared, None)?));
                } else {
                    self.assign(target, schema, key, given, &guess(given), None)?;
                    pending.unknown.push((key, given));
                }
                Ok(())
            }
        }
    }

    /// The type that a property which may hold anything is to keep.
    fn free_type(&self, target: &Target, key: &str, given: &Json) -> Result<Option<Type>> {
        Ok(self.held_type(target, key)?.filter(|held| is_shown_as(held, given)))
    }

    /// The type of the value that the files already hold.
    pub fn held_type(&self, target: &Target, key: &str) -> Result<Option<Type>> {
        let layers = self.layers(target)?;
        let Some((_, raw)) = layers.get(key) else { return Ok(None) };
        let as_nodes = layers.holds_nodes(key);
        let node = Type::Object { role: Role::Node, classes: String::new() };
        Ok(Some(match raw.as_bytes()[0] {
            b'[' | b'A' if as_nodes => Type::Array(node.into()),
            _ if as_nodes => node,
            _ => type_of(raw),
        }))
    }

    fn assign(
        &mut self,
        target: &Target,
        schema: &Schema,
        key: &str,
        given: &Json,
        declared: &Type,
        default: Option<&str>,
    ) -> Result<Value> {
        let is_engines = schema.native(key).is_some() || key.contains('/') && !key.starts_with("metadata/");
        let mut value = convert(given, declared)?;
        self.find_resources(&mut value, is_engines);
        let value = self.materialize(target, value)?;
        check_members_typed(key, &value)?;
        if let Target::Node(path) = target {
            self.note_dead_end(path, key, &value);
        }
        self.store(
            target,
            schema,
            key,
            &value,
            StoreOptions { default, as_nodes: holds_nodes(declared) && value != Value::Nil },
        )?;
        Ok(value)
    }

    fn note_dead_end(&mut self, path: &str, key: &str, value: &Value) {
        let Value::NodePath(text) = value else { return };
        let end = self.project.resolve(&self.scene, path, node_path::split_subnames(text).0);
        if end.is_some_and(|end| !end.starts_with("..") && self.project.lacks(&self.scene, &end)) {
            self.note(format!("{path}:{key} leads to no node yet; a NodePath starts at the node that holds it"));
        }
    }

    /// `position:y`, or `shape:radius`.
    fn set_part(&mut self, target: &Target, schema: &Schema<'a>, key: &str, part: &str, given: &Json) -> Result<()> {
        let layers = self.layers(target)?;
        let held = layers.get(key).map(|(_, raw)| raw).or_else(|| schema.default(key));
        let current = match held {
            _ if schema.extends("Node3D") && transform::PARTS_3D.contains(&key) => {
                transform::Spatial::of(&layers).get(key)
            }
            _ if schema.extends("Control") && matches!(key, "position" | "size") => {
                super::control::rectangle(&layers, key)
            }
            held => held.and_then(|raw| decode(raw).ok()).unwrap_or(Value::Nil),
        };
        let Value::Math(kind, mut numbers) = current else {
            return self.set_in_resource(target, key, &Fields::from_iter([(part.to_owned(), given.clone())]));
        };
        let members = kind.members();
        ensure!(members.len() == numbers.len(), "a {} is set whole", kind.name());
        let names = || members.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        let at = members
            .iter()
            .position(|(name, _)| *name == part)
            .with_context(|| format!("a {} has {}", kind.name(), names()))?;
        numbers[at] = convert(given, &Type::of(members[at].1))?.as_f64().unwrap_or_default();
        self.set_properties(
            target,
            &Fields::from_iter([(key.to_owned(), Value::Math(kind, numbers).to_string().into())]),
        )
    }
}

/// Godot takes any value for a curve's point, and then reads it as zero.
fn check_members_typed(key: &str, value: &Value) -> Result<()> {
    let members = match value {
        Value::Dictionary { entries, .. } if key == "_data" || key.starts_with("tracks/") => {
            let list = entries.iter().find(|(name, _)| name.as_str() == Some("points"));
            list.map(|(_, list)| list)
        }
        _ => Some(value).filter(|_| key == "_data"),
    };
    if let Some(Value::Array { items, .. }) = members { check_typed(items) } else { Ok(()) }
}

/// Refuses lists of numbers that may stand for vectors or colours.
pub fn check_typed(items: &[Value]) -> Result<()> {
    let is_bare = |item: &Value| match item {
        Value::Array { items, .. } => (2..=4).contains(&items.len()) && items.iter().all(|n| n.as_f64().is_some()),
        _ => false,
    };
    ensure!(
        !items.iter().any(is_bare),
        "a key or point must say its type, as in \"Vector2(1, 2)\" or \"Color(1, 0, 0)\""
    );
    Ok(())
}

fn not_stored(schema: &Schema, key: &str) -> anyhow::Error {
    let advice = match key {
        _ if schema.native(key).is_none() => "; mark the variable @export".into(),
        "name" => "; use node_rename".into(),
        "playing" | "current_animation" | "assigned_animation" => "; set autoplay".into(),
        _ => {
            let stored = |name: &&str| schema.native(name).is_some_and(|property| property.stored);
            key.strip_prefix("global_").map_or_else(
                || did_you_mean(key, schema.property_names().filter(stored)),
                |local| format!("; set {local}"),
            )
        }
    };
    anyhow::anyhow!("Godot does not keep this property in a file{advice}")
}
