//! Writes down what a person does at the window, so that their play can be exported, and saves a clip at their key.

use super::device::{Device, Switch};
use super::gesture::point;
use super::transcribing::transcribe;
use crate::display::mouse;
use crate::engine::unsupported::signals::overhear;
use crate::engine::window::is_headless;
use crate::index::Index;
use godot::classes::*;
use godot::global::{Key, MouseButton};
use godot::prelude::*;
use stage_model::event::{Event, EventKind};
use stage_probe_core::shared::{self, Shared};
use stage_wire::free::Free;
use stage_wire::tools::driving::{Button, Input};
use std::cell::RefCell;

const CLIP_KEY: Key = Key::F4;

/// An event, and the tick after which it came.
type Arrival = (u64, Gd<InputEvent>);

thread_local! {
    static ARRIVED: RefCell<Vec<Arrival>> = const { RefCell::new(Vec::new()) };
}

pub struct Person {
    shared: &'static Shared,
    root: Gd<Window>,
    /// Each with its place in the transcript.
    held: Vec<(Switch, Option<usize>)>,
    clip_wanted_after: Option<u64>,
}

impl Drop for Person {
    fn drop(&mut self) {
        ARRIVED.take();
    }
}

impl Person {
    pub fn new(shared: &'static Shared, root: Gd<Window>) -> Self {
        if !is_headless() {
            overhear(&root, "window_input", |emission| {
                let arrival = shared::get().map(Shared::tick).zip(emission.arguments[0].try_to().ok());
                ARRIVED.with_borrow_mut(|arrived| arrived.extend(arrival));
            });
        }
        Self { shared, root, held: Vec::new(), clip_wanted_after: None }
    }

    pub fn take_held(&mut self) -> Vec<(Switch, Option<usize>)> {
        std::mem::take(&mut self.held)
    }

    pub fn note(&mut self, index: &mut Index, device: &mut Device) {
        let shared = self.shared;
        // A tick later, when the marker is in the recording.
        if self.clip_wanted_after.take_if(|tick| index.frame().tick > *tick).is_some() {
            std::thread::spawn(move || match shared.save_clip(None) {
                Ok((clip, _)) => println!("Stage saved the clip {}.", clip.name),
                Err(failure) => println!("Stage saved no clip. {failure}"),
            });
        }
        for (tick, event) in ARRIVED.take() {
            let ours = device.sent.as_mut().is_some_and(|sent| sent.remove(&event.instance_id()));
            if !ours && event.get_device() >= 0 && !event.is_echo() {
                self.note_one(index, tick, event);
            }
        }
        // Motion that was merged into other motion never arrives.
        device.sent.iter_mut().filter(|sent| sent.len() > 100_000).for_each(|sent| sent.clear());
    }

    fn note_one(&mut self, index: &mut Index, tick: u64, event: Gd<InputEvent>) {
        let (to_viewport, none) = (self.root.get_final_transform().affine_inverse(), Input::default());
        let (mut down, joypad) = (event.is_pressed(), event.get_device());
        let (switch, input) = godot::classes::match_class! { event,
            key @ InputEventKey => {
                let physical = Some(key.get_physical_keycode()).filter(|code| *code != Key::NONE).unwrap_or(key.get_keycode());
                if key.get_keycode() == CLIP_KEY && down && !key.is_alt_pressed() {
                    index.note(Event::new(index.frame().tick, EventKind::Marker, "the player pressed F4"));
                    self.clip_wanted_after = Some(index.frame().tick);
                }
                (Some(Switch::Key(key.get_keycode(), physical)), Input { key: Some(Os::singleton().get_keycode_string(physical).to_string()), ..none })
            },
            motion @ InputEventMouseMotion => {
                mouse::follow_person();
                down = true;
                let input = if mouse::is_captured() { Input { look: point(motion.get_relative()), ..none } } else { Input { move_to: point(to_viewport * motion.get_position()), ..none } };
                (None, input)
            },
            click @ InputEventMouseButton => {
                let (switch, at) = (Some(Switch::Mouse(click.get_button_index(), false)), point(to_viewport * click.get_position()));
                match click.get_button_index() {
                    MouseButton::WHEEL_DOWN => (None, Input { scroll: Some(1.0), ..none }),
                    MouseButton::WHEEL_UP => (None, Input { scroll: Some(-1.0), ..none }),
                    MouseButton::LEFT => (switch, Input { click: at, ..none }),
                    MouseButton::RIGHT => (switch, Input { click: at, button: Some(Button::Right), ..none }),
                    MouseButton::MIDDLE => (switch, Input { click: at, button: Some(Button::Middle), ..none }),
                    _ => return,
                }
            },
            button @ InputEventJoypadButton => {
                (Some(Switch::JoyButton(joypad, button.get_button_index())), Input { joy_button: Some(Free(button.get_button_index().ord().into())), ..none })
            },
            axis @ InputEventJoypadMotion => {
                down = axis.get_axis_value() != 0.0;
                let input = Input { joy_axis: Some(Free(axis.get_axis().ord().into())), strength: Some(axis.get_axis_value()), ..none };
                (Some(Switch::JoyAxis(joypad, axis.get_axis(), 0.0)), input)
            },
            _ => return,
        };
        for (_, place) in self.held.extract_if(.., |(held, _)| Some(&*held) == switch.as_ref()) {
            place.inspect(|place| self.shared.transcript.lock().release(*place, tick));
        }
        if down {
            let hold = switch.is_some().then_some(u32::MAX.into());
            let place = transcribe(self.shared, &self.root, index, tick, Input { hold, ..input }, false);
            self.held.extend(switch.map(|switch| (switch, place)));
        }
    }
}
