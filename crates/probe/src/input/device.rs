//! A keyboard, a mouse and a joypad that exist only for the game.

use crate::display::mouse;
use crate::engine::window::is_headless;
use crate::index::Index;
use crate::objects::pointer;
use godot::classes::notify::NodeNotification;
use godot::classes::*;
use godot::global::{JoyAxis, JoyButton, Key, KeyModifierMask, MouseButton, MouseButtonMask};
use godot::prelude::*;
use rustc_hash::FxHashSet;
use stage_model::node::Space;
use stage_model::{Result, fail};
use stage_wire::tools::driving::Button;

pub const MODIFIERS: [(Key, KeyModifierMask); 4] = [
    (Key::SHIFT, KeyModifierMask::SHIFT),
    (Key::CTRL, KeyModifierMask::CTRL),
    (Key::ALT, KeyModifierMask::ALT),
    (Key::META, KeyModifierMask::META),
];

/// A node, or a point.
pub enum Target {
    Node(String),
    /// In viewport pixels.
    Point(Vector2),
}

/// Anything that goes down and comes up again.
#[derive(Clone, PartialEq)]
pub enum Switch {
    /// Its meaning, and its place on the keyboard.
    Key(Key, Key),
    /// With whether it is a second click.
    Mouse(MouseButton, bool),
    JoyButton(i32, JoyButton),
    JoyAxis(i32, JoyAxis, f32),
    Action(String, f32),
}

impl Switch {
    pub fn mouse(button: Button) -> Self {
        let index = match button {
            Button::Left | Button::Double => MouseButton::LEFT,
            Button::Right => MouseButton::RIGHT,
            Button::Middle => MouseButton::MIDDLE,
        };
        Switch::Mouse(index, button == Button::Double)
    }
}

pub struct Device {
    root: Gd<Window>,
    mouse_buttons: u64,
    modifiers: Vec<Key>,
    /// In a window, the events that are ours and not the person's.
    pub sent: Option<FxHashSet<InstanceId>>,
}

impl Device {
    pub fn new(root: Gd<Window>) -> Self {
        Self { root, mouse_buttons: 0, modifiers: Vec::new(), sent: (!is_headless()).then(FxHashSet::default) }
    }

    /// The target in the window's pixels.
    pub fn aim(&self, index: &Index, target: &Target) -> Result<Vector2> {
        let to_window = self.root.get_final_transform();
        let reference = match target {
            Target::Point(point) => return Ok(to_window * *point),
            Target::Node(reference) => reference,
        };
        let id = index.frame().resolve(reference)?;
        let point = pointer::click_point(index, id)?;
        let in_viewport = to_window.affine_inverse() * point;
        if !self.root.get_visible_rect().contains_point(in_viewport) {
            fail!(
                "{} is outside the window, at [{:.0}, {:.0}]. Scroll or move it into view first.",
                index.frame().path(id),
                in_viewport.x,
                in_viewport.y
            );
        }
        Ok(point)
    }

    /// Puts the pointer where a click on the target goes. A captured one cannot leave the middle.
    pub fn reach(&mut self, index: &Index, target: &Target) -> Result<Vector2> {
        let point = self.aim(index, target)?;
        if !mouse::is_captured() {
            self.move_to(point);
            return Ok(point);
        }
        let centre = mouse::centre();
        if let Target::Node(reference) = target
            && index.frame().kind(index.frame().resolve(reference)?).space == Space::Ui
            && pointer::receiver(index, centre) != pointer::receiver(index, point)
        {
            fail!(
                "The game has captured the mouse, so a click lands in the middle of the screen and cannot reach \
                 {reference}. Make it free the mouse first, as with its pause key."
            );
        }
        Ok(centre)
    }

    fn send(&mut self, event: Gd<impl Inherits<InputEvent>>) {
        let event = event.upcast::<InputEvent>();
        if let Ok(mut event) = event.clone().try_cast::<InputEventWithModifiers>() {
            let [shift, ctrl, alt, meta] = MODIFIERS.map(|(key, _)| self.modifiers.contains(&key));
            event.set_shift_pressed(shift);
            event.set_ctrl_pressed(ctrl);
            event.set_alt_pressed(alt);
            event.set_meta_pressed(meta);
        }
        if let Ok(mut event) = event.clone().try_cast::<InputEventMouse>() {
            let pointer = mouse::pointer();
            event.set_position(pointer);
            event.set_global_position(pointer);
            event.set_button_mask(MouseButtonMask::from_ord(self.mouse_buttons));
        }
        self.sent.as_mut().map(|sent| sent.insert(event.instance_id()));
        // Unbuffered, the event would be handled at once, inside this frame.
        let mut input = Input::singleton();
        let accumulates = input.is_using_accumulated_input();
        input.set_use_accumulated_input(true);
        input.parse_input_event(&event);
        input.set_use_accumulated_input(accumulates);
    }

    pub fn set(&mut self, switch: &Switch, down: bool) {
        match *switch {
            Switch::Key(key, physical) => {
                let printable = char::from_u32(key.ord() as u32).filter(|_| {
                    key.ord() < Key::SPECIAL.ord() && self.modifiers.iter().all(|held| *held == Key::SHIFT)
                });
                let character = printable
                    .map(|letter| if self.modifiers.is_empty() { letter.to_ascii_lowercase() } else { letter });
                self.modifiers.retain(|held| *held != key);
                self.key(key, physical, character, down);
                self.modifiers
                    .extend(Some(key).filter(|_| down && MODIFIERS.iter().any(|(modifier, _)| *modifier == key)));
            }
            Switch::Mouse(button, double) => {
                let bit = 1 << (button.ord() - 1).clamp(0, 31);
                self.mouse_buttons = if down { self.mouse_buttons | bit } else { self.mouse_buttons & !bit };
                let mut event = InputEventMouseButton::new_gd();
                event.set_button_index(button);
                event.set_pressed(down);
                event.set_double_click(double && down);
                self.send(event);
            }
            Switch::JoyButton(device, button) => {
                let mut event = InputEventJoypadButton::new_gd();
                event.set_device(device);
                event.set_button_index(button);
                event.set_pressed(down);
                self.send(event);
            }
            Switch::JoyAxis(device, axis, value) => {
                let mut event = InputEventJoypadMotion::new_gd();
                event.set_device(device);
                event.set_axis(axis);
                event.set_axis_value(if down { value } else { 0.0 });
                self.send(event);
            }
            Switch::Action(ref action, strength) => {
                let mut event = InputEventAction::new_gd();
                event.set_action(action);
                event.set_pressed(down);
                event.set_strength(strength);
                self.send(event);
            }
        }
    }

    fn key(&mut self, key: Key, physical: Key, character: Option<char>, down: bool) {
        let mut event = InputEventKey::new_gd();
        event.set_keycode(key);
        event.set_key_label(key);
        event.set_physical_keycode(physical);
        event.set_unicode(character.map_or(0, u32::from));
        event.set_pressed(down);
        self.send(event);
    }

    pub fn type_text(&mut self, text: &str) {
        for character in text.chars().filter(|character| *character != '\r') {
            let key = match character {
                '\n' => Key::ENTER,
                '\t' => Key::TAB,
                ' '..='~' => Key::try_from_ord(character.to_ascii_uppercase() as i32).unwrap_or(Key::UNKNOWN),
                _ => Key::UNKNOWN,
            };
            [true, false]
                .into_iter()
                .for_each(|down| self.key(key, key, Some(character).filter(|character| !character.is_control()), down));
        }
    }

    pub fn scroll(&mut self, notches: f32) {
        let wheel = Switch::Mouse(if notches > 0.0 { MouseButton::WHEEL_DOWN } else { MouseButton::WHEEL_UP }, false);
        (0..2 * notches.abs().ceil() as usize).for_each(|edge| self.set(&wheel, edge % 2 == 0));
    }

    pub fn move_to(&mut self, point: Vector2) {
        let by = point - mouse::pointer();
        mouse::place(point);
        // A window takes the pointer to be elsewhere until the real one enters.
        if self.sent.is_some() {
            self.root.clone().upcast::<Node>().notify(NodeNotification::VP_MOUSE_ENTER);
        }
        self.move_by(by);
    }

    pub fn move_by(&mut self, by: Vector2) {
        let mut event = InputEventMouseMotion::new_gd();
        event.set_relative(by);
        event.set_screen_relative(by);
        self.send(event);
    }
}
