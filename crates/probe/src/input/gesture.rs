//! One input as it was written, checked and made ready.

use super::actions::check_action;
use super::device::{MODIFIERS, Switch, Target};
use super::steering::Steering;
use godot::classes::{
    InputEventJoypadButton, InputEventJoypadMotion, InputEventKey, InputEventMouseButton, InputEventWithModifiers,
    InputMap, Os,
};
use godot::global::{JoyAxis, JoyButton, Key};
use godot::prelude::*;
use serde_json::Value;
use stage_model::{Failure, Result, refuse, suggest};
use stage_wire::free::Free;
use stage_wire::tools::driving::{Button, Input};

const MAX_TEXT: usize = 10_000;
const MAX_NOTCHES: f32 = 100.0;
const JOY_BUTTONS: [&str; 15] = [
    "a",
    "b",
    "x",
    "y",
    "back",
    "guide",
    "start",
    "left_stick",
    "right_stick",
    "left_shoulder",
    "right_shoulder",
    "dpad_up",
    "dpad_down",
    "dpad_left",
    "dpad_right",
];
const JOY_AXES: [&str; 6] = ["left_x", "left_y", "right_x", "right_y", "trigger_left", "trigger_right"];

pub enum Gesture {
    /// Pressed in this order, and released in reverse.
    Press(Vec<Switch>),
    Click(Target, Button),
    Move(Target),
    Look(Vector2),
    Scroll(f32),
    Text(String),
    Steer(Box<Steering>),
}

impl Gesture {
    pub fn new(input: &Input) -> Result<Self> {
        let strength = input.strength.unwrap_or(1.0);
        if !(if input.joy_axis.is_some() { -1.0 } else { 0.0 }..=1.0).contains(&strength) {
            refuse!("`strength` is 0 to 1, or for joy_axis -1 to 1.");
        }
        let given = [
            input.toward.as_ref().map(|goal| {
                Ok(Gesture::Steer(
                    Steering::new(goal, input.node.as_deref(), input.action.as_deref(), strength)?.into(),
                ))
            }),
            input
                .action
                .as_deref()
                .filter(|_| input.toward.is_none())
                .map(|name| action(name, strength).map(Gesture::Press)),
            input.key.as_deref().map(|name| key(name).map(Gesture::Press)),
            input.joy_button.as_ref().map(|button| {
                Ok(Gesture::Press(vec![Switch::JoyButton(
                    0,
                    JoyButton::from_ord(numbered("joy_button", button, &JOY_BUTTONS, 128)?),
                )]))
            }),
            input.joy_axis.as_ref().map(|axis| {
                Ok(Gesture::Press(vec![Switch::JoyAxis(
                    0,
                    JoyAxis::from_ord(numbered("joy_axis", axis, &JOY_AXES, 10)?),
                    strength,
                )]))
            }),
            input.click.as_ref().map(|place| Ok(Gesture::Click(target(place)?, input.button.unwrap_or(Button::Left)))),
            input.move_to.as_ref().map(|place| target(place).map(Gesture::Move)),
            input.look.as_ref().map(|by| match target(by)? {
                Target::Point(by) => Ok(Gesture::Look(by)),
                Target::Node(_) => refuse!("`look` is \"[dx, dy]\", in pixels."),
            }),
            input.scroll.map(|notches| {
                if notches.abs() <= MAX_NOTCHES {
                    Ok(Gesture::Scroll(notches))
                } else {
                    refuse!("`scroll` is at most {MAX_NOTCHES} notches.")
                }
            }),
            input.text.clone().map(|text| {
                if text.len() <= MAX_TEXT {
                    Ok(Gesture::Text(text))
                } else {
                    refuse!("`text` is at most {MAX_TEXT} bytes.")
                }
            }),
        ];
        match <[_; 1]>::try_from(given.into_iter().flatten().collect::<Vec<_>>()) {
            Ok([gesture]) => gesture,
            Err(_) => refuse!(
                "Each input has exactly one of action, key, joy_button, joy_axis, click, move, look, scroll and text."
            ),
        }
    }
}

fn target(place: &Free) -> Result<Target> {
    match place.point()?.as_deref() {
        None => Ok(Target::Node(place.text())),
        Some([x, y]) => Ok(Target::Point(Vector2::new(*x, *y))),
        Some(_) => refuse!("A point on screen is \"[x, y]\", in viewport pixels."),
    }
}

fn numbered(what: &str, given: &Free, names: &[&str], count: i32) -> Result<i32> {
    let text = given.text().to_lowercase();
    let name = text.strip_prefix(what).unwrap_or(&text).trim_start_matches('_');
    let number = name.parse().ok().filter(|number| (0..count).contains(number));
    number
        .or_else(|| Some(names.iter().position(|known| *known == name)? as i32))
        .ok_or_else(|| Failure::wrong_call(suggest::unknown(what, &text, names.iter().copied())))
}

fn with_modifiers(mask: u64, last: Switch) -> Vec<Switch> {
    MODIFIERS
        .iter()
        .filter(|(_, bit)| mask & bit.ord() != 0)
        .map(|(key, _)| Switch::Key(*key, *key))
        .chain([last])
        .collect()
}

fn key(name: &str) -> Result<Vec<Switch>> {
    let os = Os::singleton();
    let code = |name: &str| {
        let name = match name.trim_start_matches("KEY_").to_lowercase().as_str() {
            "esc" => "Escape".into(),
            "return" => "Enter".into(),
            "control" => "Ctrl".into(),
            "cmd" | "command" | "meta" => return Some(Key::META),
            other => other.trim_start_matches("arrow").to_string(),
        };
        match name.chars().collect::<Vec<_>>()[..] {
            [single] => Key::try_from_ord(single.to_ascii_uppercase() as i32),
            _ => Some(os.find_keycode_from_string(&name)).filter(|key| *key != Key::NONE),
        }
    };
    let parts = name.strip_suffix('+').filter(|rest| rest.is_empty() || rest.ends_with('+')).map_or_else(
        || name.split('+').collect::<Vec<_>>(),
        |rest| rest.split('+').filter(|part| !part.is_empty()).chain(["+"]).collect(),
    );
    let switches = parts.into_iter().map(|part| {
        code(part).map(|key| Switch::Key(key, key)).ok_or_else(|| {
            let special = (Key::ESCAPE.ord()..=Key::F12.ord()).chain([Key::SPACE.ord()]).filter_map(Key::try_from_ord);
            let names: Vec<String> = special.map(|key| os.get_keycode_string(key).to_string()).collect();
            Failure::wrong_call(suggest::unknown("key", part, names.iter().map(String::as_str)))
        })
    });
    switches.collect()
}

/// An action is given through an event that it is bound to, since a bare action misses shortcuts and key polling.
fn action(name: &str, strength: f32) -> Result<Vec<Switch>> {
    let mut map = InputMap::singleton();
    check_action(name)?;
    let deadzone = map.action_get_deadzone(name);
    let bindings = map.action_get_events(name).iter_shared().collect::<Vec<_>>().into_iter().filter_map(|event| {
        let device = event.get_device().max(0);
        let modifiers = event.clone().try_cast::<InputEventWithModifiers>().map_or(0, |event| event.get_modifiers_mask().ord());
        let (preference, switch) = godot::classes::match_class! { event,
            axis @ InputEventJoypadMotion => (3, Switch::JoyAxis(device, axis.get_axis(), axis.get_axis_value().signum() * (deadzone + strength * (1.0 - deadzone)))),
            key @ InputEventKey => {
                let any = [key.get_keycode(), key.get_physical_keycode(), key.get_key_label()].into_iter().find(|code| *code != Key::NONE)?;
                (0, Switch::Key(any, Some(key.get_physical_keycode()).filter(|code| *code != Key::NONE).unwrap_or(any)))
            },
            button @ InputEventJoypadButton => (1, Switch::JoyButton(device, button.get_button_index())),
            button @ InputEventMouseButton => (2, Switch::Mouse(button.get_button_index(), false)),
            _ => return None,
        };
        (strength == 1.0 || matches!(switch, Switch::JoyAxis(..))).then(|| (preference, with_modifiers(modifiers, switch)))
    });
    Ok(bindings
        .min_by_key(|(preference, _)| *preference)
        .map_or_else(|| vec![Switch::Action(name.into(), strength)], |(_, switches)| switches))
}

pub fn point(point: Vector2) -> Option<Free> {
    Some(Free(Value::Array(vec![stage_model::show::single(point.x), stage_model::show::single(point.y)])))
}
