//! An input action as `project.godot` holds it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use stage_value::{Object, Value};

use crate::edit::values::compare::same;
use crate::text::scan::{decode, value_end};

pub const NEW_ACTION: &str = r#"{"deadzone": 0.2, "events": []}"#;

#[derive(Clone)]
pub struct Event {
    text: String,
    class: String,
    /// Its flags and numbers that are not zero.
    numbers: BTreeMap<String, f64>,
}

impl Event {
    pub fn parse(text: &str) -> Result<Event> {
        let Value::Object { object: Object::Inline { class, properties }, .. } = decode(text)? else {
            bail!("it has an event that is not an object")
        };
        let numbers = properties
            .into_iter()
            .filter_map(|(key, value)| Some((key, value.as_f64().or(value.as_bool().map(f64::from))?)));
        Ok(Event { text: text.into(), class, numbers: numbers.filter(|(_, number)| *number != 0.0).collect() })
    }

    pub fn is(&self, other: &Event) -> bool {
        (&self.class, &self.numbers) == (&other.class, &other.numbers)
    }

    /// Whether a person would call it the same key, button or direction, on whichever device.
    pub fn is_like(&self, other: &Event) -> bool {
        const SYNONYMS: [&[&str]; 8] = [
            &["keycode", "physical_keycode", "key_label"],
            &["ctrl_pressed", "command_or_control_autoremap"],
            &["shift_pressed"],
            &["alt_pressed"],
            &["meta_pressed"],
            &["button_index"],
            &["axis"],
            &["axis_value"],
        ];
        let gist = |event: &Event| SYNONYMS.map(|keys| keys.iter().find_map(|key| event.numbers.get(*key).copied()));
        self.class == other.class && gist(self) == gist(other)
    }
}

#[derive(Clone)]
pub struct Action {
    pub deadzone: Value,
    pub events: Vec<Event>,
}

impl Action {
    pub fn parse(raw: &str) -> Result<Action> {
        let Value::Dictionary { entries, .. } = decode(raw)? else {
            bail!("the project's entry for it is not an action")
        };
        let deadzone = entries.into_iter().find(|(key, _)| key.as_str() == Some("deadzone"));
        let (mut events, mut rest) = (Vec::new(), raw);
        while let Some(start) = rest.find("Object(") {
            let end = value_end(rest.as_bytes(), start).ok().context("an event is never closed")?;
            events.push(Event::parse(&rest[start..end])?);
            rest = &rest[end..];
        }
        Ok(Action { deadzone: deadzone.map_or(Value::Float(0.2), |(_, value)| value), events })
    }

    pub fn is(&self, other: &Action) -> bool {
        let texts = |action: &Action| action.events.iter().map(|event| event.text.clone()).collect::<Vec<_>>();
        same(&self.deadzone, &other.deadzone) && texts(self) == texts(other)
    }

    /// As the editor writes it.
    pub fn spell(&self, newline: &str) -> String {
        let events: Vec<String> = self.events.iter().map(|event| [&event.text, newline].concat()).collect();
        ["{", &format!("\"deadzone\": {},", self.deadzone), &format!("\"events\": [{}]", events.join(", ")), "}"]
            .join(newline)
    }
}
