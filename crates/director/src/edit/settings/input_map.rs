//! Input actions and their events.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;
use stage_model::show::Fields;
use stage_value::{Kind, Object, Type, Value, convert};

use super::ProjectEditor;
use super::action::{Action, Event, NEW_ACTION};
use crate::edit::op::{list, object};
use crate::errors::did_you_mean;
use crate::schema::Schema;

const MOUSE_BUTTONS: &str = "left:1,right,middle,wheel_up,wheel_down,wheel_left,wheel_right,xbutton1,xbutton2";
const JOY_BUTTONS: &str = "a,b,x,y,back,guide,start,left_stick,right_stick,left_shoulder,right_shoulder,dpad_up,dpad_down,\
    dpad_left,dpad_right,misc1,paddle1,paddle2,paddle3,paddle4,touchpad";
const JOY_AXES: &str = "left_x,left_y,right_x,right_y,trigger_left,trigger_right";

fn named_number(given: &Json, names: &str) -> Result<Json> {
    let number = convert(given, &Type::from_property(Kind::Int as i64, 2, names, ""))?;
    Ok(number.as_i64().into())
}

impl ProjectEditor<'_> {
    /// `given` is a list of events, or has some of `events`, `remove` and `deadzone`.
    pub fn set_action(&mut self, action: &str, given: &Json) -> Result<()> {
        ensure!(
            !action.is_empty() && !action.contains(['/', ':', '=', '\\', '"']),
            "an action's name has none of / : = \\ \""
        );
        if given.is_null() || given == "null" {
            return self.remove("input", action);
        }
        let is_action = |fields: &Fields| ["events", "deadzone", "remove"].iter().any(|key| fields.contains_key(*key));
        let fields = object(given)
            .ok()
            .filter(is_action)
            .unwrap_or_else(|| Fields::from_iter([("events".into(), given.clone())]));
        let default = self.project.engine.settings()?.defaults.get(&format!("input/{action}")).map(String::as_str);
        let before = Action::parse(self.held("input", action).or(default).unwrap_or(NEW_ACTION))?;
        let built_in = Action::parse(default.unwrap_or(NEW_ACTION))?.events;
        let mut after = before.clone();
        if let Some(key) = fields.keys().find(|key| !matches!(key.as_str(), "events" | "deadzone" | "remove")) {
            bail!("an action has `events`, `remove` and `deadzone`, not `{key}`");
        }
        let field = |key: &str| fields.get(key).filter(|given| !given.is_null());
        if let Some(given) = field("deadzone") {
            after.deadzone = convert(given, &Type::of(Kind::Float))?;
        }
        let mut kept = Vec::new();
        if let Some(given) = field("events") {
            // An event that stays is not printed again: its text holds more than is shown of it.
            let as_held = |event: Event| before.events.iter().find(|held| held.is(&event)).cloned().unwrap_or(event);
            let given: Vec<Event> = self.events(given)?.into_iter().map(as_held).collect();
            let stays = |event: &&Event| {
                built_in.iter().any(|own| own.is_like(event)) && !given.iter().any(|new| new.is(event))
            };
            kept = before.events.iter().filter(stays).cloned().collect();
            after.events = [&kept[..], &given].concat();
        }
        let unwanted = field("remove").map_or(Vec::new(), list);
        for (given, unwanted) in unwanted.iter().zip(self.events(&unwanted.clone().into())?) {
            ensure!(before.events.iter().any(|event| event.is_like(&unwanted)), "it has no event {given} to remove");
            [&mut after.events, &mut kept]
                .into_iter()
                .for_each(|events| events.retain(|event| !event.is_like(&unwanted)));
        }
        if !kept.is_empty() {
            self.notes
                .push(format!("{action} keeps {} of Godot's built-in events; `remove` takes one away", kept.len()));
        }
        if after.is(&before) && (default.is_some() || self.held("input", action).is_some()) {
            return Ok(());
        }
        self.put_text("input", action, &after.spell(self.doc.newline()))
    }

    fn events(&self, given: &Json) -> Result<Vec<Event>> {
        list(given).iter().map(|event| Event::parse(&self.event(event)?.to_string())).collect()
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
        let keys = self.project.engine.info()?.keys;
        let fold = |name: &str| name.to_lowercase().replace([' ', '_'], "");
        let wanted = fold(name.trim_start_matches("KEY_"));
        let by_symbol = |code: i64| name.len() == 1 && code == i64::from(name.as_bytes()[0].to_ascii_uppercase());
        let codes =
            keys.iter().filter(|(known, code)| fold(known) == wanted || by_symbol(**code)).map(|(_, code)| *code);
        codes
            .min()
            .with_context(|| {
                let near = did_you_mean(name, keys.keys().map(String::as_str));
                format!(r#"there is no key `{name}`{near} (other events are as {{"joy_button": "a"}} or {{"mouse_button": "left"}})"#)
            })
    }
}
