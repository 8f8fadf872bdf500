//! `project_set`: settings, input actions, autoloads and layer names in `project.godot`.

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;
use stage_value::{Kind, Object, Type, Value, convert};

use super::op::{Fields, Op, list, object};
use super::store::{same, spells};
use crate::did_you_mean;
use crate::files::extension;
use crate::schema::{Schema, load_script};
use crate::text::Document;
use crate::text::scan::decode;
use crate::tree::Project;

const HINTS_OF_FILES: [i64; 2] = [13, 44];
const MOUSE_BUTTONS: &str = "left:1,right,middle,wheel_up,wheel_down,wheel_left,wheel_right,xbutton1,xbutton2";
const JOY_BUTTONS: &str = "a,b,x,y,back,guide,start,left_stick,right_stick,left_shoulder,right_shoulder,dpad_up,dpad_down,\
    dpad_left,dpad_right,misc1,paddle1,paddle2,paddle3,paddle4,touchpad";
const JOY_AXES: &str = "left_x,left_y,right_x,right_y,trigger_left,trigger_right";

pub struct Settings<'a> {
    pub project: &'a Project<'a>,
    pub doc: Document,
    /// The scene that the same edit writes, which may not exist yet.
    pub created: Option<String>,
    pub notes: &'a mut Vec<String>,
}

fn named_number(given: &Json, names: &str) -> Result<Json> {
    let number = convert(given, &Type::from_property(Kind::Int as i64, 2, names, ""))?;
    Ok((number.as_f64().unwrap_or_default() as i64).into())
}

impl Settings<'_> {
    pub fn apply(&mut self, op: &Op) -> Result<()> {
        ensure!(op.fields.values().any(|value| !value.is_null()), "give `settings`, `input`, `autoloads` or `layers`");
        for (name, given) in op.object("settings")? {
            self.set_setting(&name, &given).context(name)?;
        }
        for (action, given) in op.object("input")? {
            self.set_action(&action, &given).context(action)?;
        }
        for (name, given) in op.object("autoloads")? {
            self.set_autoload(&name, &given).context(name)?;
        }
        for (kind, names) in op.object("layers")? {
            for (number, name) in object(&names).context("`layers` is like {\"3d_physics\": {\"1\": \"World\"}}")? {
                let setting = format!("layer_names/{kind}/layer_{number}");
                self.set_setting(&setting, &name).context(setting)?;
            }
        }
        Ok(())
    }

    fn held(&self, section: &str, key: &str) -> Option<&str> {
        self.doc.tagged(section).rev().find_map(|(_, section)| section.get(key))
    }

    fn put(&mut self, section: &str, key: &str, value: Option<&Value>) -> Result<()> {
        let holder = self.doc.tagged(section).rfind(|(_, section)| section.get(key).is_some());
        let id = holder.or_else(|| self.doc.tagged(section).next()).map(|(id, _)| id);
        match (id, value) {
            (_, Some(value)) if self.held(section, key).is_some_and(|raw| spells(raw, value)) => Ok(()),
            (id, Some(value)) => {
                let position = self.doc.iter().take_while(|(_, other)| other.tag() < section).count();
                let id = id.map_or_else(|| self.doc.insert(position, &format!("[{section}]")), Ok)?;
                self.doc.set(id, key, &self.doc.spell(value), |_| true)
            }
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

    fn set_setting(&mut self, name: &str, given: &Json) -> Result<()> {
        let (section, key) = name.split_once('/').unwrap_or_default();
        let known = self.project.engine.settings()?;
        let names = || known.properties.iter().map(|property| property.name.as_str());
        let is_word = !section.is_empty() && section.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        ensure!(is_word && !key.is_empty(), "a setting's name is like section/name{}", did_you_mean(name, names()));
        ensure!(!matches!(section, "input" | "autoload"), "use `input` or `autoloads` for this");
        // `name.mobile` overrides `name` where that feature is present.
        let property = known.property(name).or_else(|| known.property(name.split('.').next()?));
        let held = self.held(section, key).is_some();
        if property.is_none() && !held {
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
        let mut value = convert(given, &property.map_or(Type::Any, |property| property.declared()))?;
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

    fn set_autoload(&mut self, name: &str, given: &Json) -> Result<()> {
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

    /// `given` is a list of events, or `{"deadzone": …, "events": […]}`.
    fn set_action(&mut self, action: &str, given: &Json) -> Result<()> {
        ensure!(
            !action.is_empty() && !action.contains(['/', ':', '=', '\\', '"']),
            "an action's name has none of / : = \\ \""
        );
        if given.is_null() || given == "null" {
            return self.remove("input", action);
        }
        let fields =
            object(given).ok().filter(|fields| fields.contains_key("events") || fields.contains_key("deadzone"));
        let fields = fields.unwrap_or_else(|| Fields::from_iter([("events".into(), given.clone())]));
        let mut entries = match self.held("input", action).map(decode) {
            Some(Ok(Value::Dictionary { entries, .. })) => entries,
            _ => vec![
                (Value::String("deadzone".into()), Value::Float(0.2)),
                (Value::String("events".into()), Value::array(Vec::new())),
            ],
        };
        let raw_before = self.held("input", action).map(str::to_owned);
        for (key, given) in &fields {
            let value = match key.as_str() {
                "deadzone" => convert(given, &Type::of(Kind::Float))?,
                "events" => Value::array(list(given).iter().map(|event| self.event(event)).collect::<Result<_>>()?),
                _ => bail!("an action has `events` and `deadzone`, not `{key}`"),
            };
            entries.retain(|(other, _)| other.as_str() != Some(key));
            entries.push((Value::String(key.clone()), value));
        }
        entries.sort_by(|a, b| a.0.as_str().cmp(&b.0.as_str()));
        // Events that stay are not printed again: their text holds more than a value tree does.
        if let Some(raw) = raw_before.filter(|_| !fields.contains_key("events")) {
            let pattern = regex_lite::Regex::new(r#""deadzone":\s*[^,}\s]+"#)?;
            let new = pattern.replace(&raw, format!("\"deadzone\": {}", entries[0].1));
            ensure!(decode(&new).is_ok_and(|new| same(&new, &Value::dictionary(entries))), "give its `events` too");
            let id = self.doc.tagged("input").rfind(|(_, section)| section.get(action).is_some()).map(|(id, _)| id);
            return self.doc.set(id.unwrap_or_default(), action, &new, |_| true);
        }
        self.put("input", action, Some(&Value::dictionary(entries)))
    }

    /// A key's name, or one of `key`, `mouse_button`, `joy_button` and `joy_axis` (with `strength`).
    fn event(&self, given: &Json) -> Result<Value> {
        let mut given = object(given).unwrap_or_else(|_| Fields::from_iter([("key".into(), given.clone())]));
        given.retain(|_, value| !value.is_null());
        if let Some(Json::String(class)) = given.shift_remove("type") {
            return self.engine_event(class, given);
        }
        let strength =
            given.shift_remove("strength").map(|given| convert(&given, &Type::of(Kind::Float))).transpose()?;
        let mut properties = Fields::from_iter([("device".into(), Json::from(-1))]);
        let mut set = |key: &str, value: Json| drop(properties.insert(key.into(), value));
        let class = match given.iter().map(|(key, value)| (key.as_str(), value)).collect::<Vec<_>>()[..] {
            [("key", key)] => {
                let text = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
                let (modifiers, name) =
                    text.rsplit_once('+').filter(|(_, name)| !name.is_empty()).unwrap_or(("", &text));
                for modifier in
                    modifiers.split('+').map(|modifier| modifier.trim().to_lowercase()).filter(|name| !name.is_empty())
                {
                    ensure!(
                        ["shift", "ctrl", "alt", "meta"].contains(&&*modifier),
                        "the modifiers are Shift, Ctrl, Alt and Meta"
                    );
                    set(&format!("{modifier}_pressed"), true.into());
                }
                set("physical_keycode", self.key_code(name.trim())?.into());
                "InputEventKey"
            }
            [("mouse_button", button)] => {
                set("button_index", named_number(button, MOUSE_BUTTONS)?);
                "InputEventMouseButton"
            }
            [("joy_button", button)] => {
                set("button_index", named_number(button, JOY_BUTTONS)?);
                "InputEventJoypadButton"
            }
            [("joy_axis", axis)] => {
                set("axis", named_number(axis, JOY_AXES)?);
                set("axis_value", strength.and_then(|strength| strength.as_f64()).unwrap_or(1.0).signum().into());
                "InputEventJoypadMotion"
            }
            _ => bail!(
                "an event is a key's name, or has one of key, mouse_button, joy_button and joy_axis (with strength 1 or -1)"
            ),
        };
        Ok(Value::Object { classes: String::new(), object: Object::Inline { class: class.into(), properties } })
    }

    /// An event as `scene_read` shows it.
    fn engine_event(&self, class: String, mut properties: Fields) -> Result<Value> {
        let schema = Schema::creatable(self.project, &class, "InputEvent")?;
        for (key, given) in &mut properties {
            let unknown = || format!("{class} has no property `{key}`{}", did_you_mean(key, schema.property_names()));
            let declared = schema.native(key).with_context(unknown)?.declared();
            let value = convert(given, &declared).context(key.clone())?;
            // No event needs more than its flags and numbers to match.
            *given = serde_json::from_str(&value.to_string()).unwrap_or_default();
        }
        properties.retain(|_, value| !value.is_null());
        Ok(Value::Object { classes: String::new(), object: Object::Inline { class, properties } })
    }

    fn key_code(&self, name: &str) -> Result<i64> {
        let keys = self.project.engine.build()?.keys;
        let fold = |name: &str| name.to_lowercase().replace([' ', '_'], "");
        let wanted = fold(name.trim_start_matches("KEY_"));
        let by_symbol = |code: i64| name.len() == 1 && code == i64::from(name.as_bytes()[0].to_ascii_uppercase());
        let codes =
            keys.iter().filter(|(known, code)| fold(known) == wanted || by_symbol(**code)).map(|(_, code)| *code);
        codes
            .min()
            .with_context(|| format!("there is no key `{name}`{}", did_you_mean(name, keys.keys().map(String::as_str))))
    }
}
