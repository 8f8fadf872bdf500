//! `project_set`: input actions and their events.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;
use stage_value::{Kind, Object, Type, Value, convert};

use super::op::{Fields, list, object};
use super::settings::SettingsEditor;
use super::store::same;
use crate::did_you_mean;
use crate::schema::Schema;
use crate::text::scan::decode;

const MOUSE_BUTTONS: &str = "left:1,right,middle,wheel_up,wheel_down,wheel_left,wheel_right,xbutton1,xbutton2";
const JOY_BUTTONS: &str = "a,b,x,y,back,guide,start,left_stick,right_stick,left_shoulder,right_shoulder,dpad_up,dpad_down,\
    dpad_left,dpad_right,misc1,paddle1,paddle2,paddle3,paddle4,touchpad";
const JOY_AXES: &str = "left_x,left_y,right_x,right_y,trigger_left,trigger_right";

fn named_number(given: &Json, names: &str) -> Result<Json> {
    let number = convert(given, &Type::from_property(Kind::Int as i64, 2, names, ""))?;
    Ok(number.as_i64().into())
}

impl SettingsEditor<'_> {
    /// `given` is a list of events, or `{"deadzone": …, "events": […]}`.
    pub(super) fn set_action(&mut self, action: &str, given: &Json) -> Result<()> {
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
