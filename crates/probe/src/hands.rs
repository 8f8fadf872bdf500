//! Scheduled input, given to the game as a device would give it.
//!
//! Events are parsed at the very end of a frame and never flushed. Only so does each press make exactly one edge in
//! `_input`, `_physics_process` and `_process`.

mod device;
mod gesture;
mod person;
mod steering;

pub use gesture::Target;

use crate::index::Index;
use crate::pointer;
use crate::readouts::SECRET;
use crate::shared::Shared;
use device::{Device, Switch};
use gesture::Gesture;
use godot::classes::{BaseButton, Control, InputEventMouseButton, LineEdit, Window};
use godot::prelude::*;
use person::Person;
use serde_json::Value;
use stage_model::event::{Event, EventKind};
use stage_model::{Result, fields, refuse, show};
use stage_wire::drive::{Button, Input};
use stage_wire::transcript::Act;
use std::cell::Cell;
use std::rc::Rc;

const MAX_INPUTS: usize = 20_000;
/// In one tick, for which the game waits.
const MAX_PRESSES: usize = 10_000;
const REPORTED_CLICKS: usize = 4;

struct Planned {
    due: u64,
    input: Input,
    gesture: Gesture,
}

struct Held {
    until: u64,
    switches: Vec<Switch>,
    steering: Option<Box<steering::Steering>>,
    /// In the transcript.
    place: Option<usize>,
}

struct Click {
    at: Vector2,
    expected: Option<(Gd<Control>, String)>,
    /// Hears the expected control's `gui_input`, until the click's tick is over.
    ear: Option<Callable>,
    received: Rc<Cell<bool>>,
    disabled: bool,
}

pub struct Hands {
    shared: &'static Shared,
    root: Gd<Window>,
    device: Device,
    /// The next is last.
    planned: Vec<Planned>,
    held: Vec<Held>,
    /// Where the pointer is going, and in how many more ticks.
    glide: Option<(Vector2, u64)>,
    clicks: Vec<Click>,
    delivered_for: Option<u64>,
    person: Person,
}

/// Whether what is typed now goes into a secret field.
fn typing_a_secret(root: &Gd<Window>) -> bool {
    let windows = root.get_embedded_subwindows().iter_shared().chain([root.clone()]).collect::<Vec<_>>();
    windows
        .iter()
        .filter_map(|window| window.gui_get_focus_owner()?.try_cast::<LineEdit>().ok())
        .any(|field| field.is_secret())
}

/// Puts an input into the transcript and among the events, and gives its place in the former.
fn transcribe(
    shared: &Shared,
    root: &Gd<Window>,
    index: &mut Index,
    tick: u64,
    mut input: Input,
    may_reach_secret: bool,
) -> Option<usize> {
    let types =
        input.text.is_some() || input.key.as_deref().is_some_and(|key| !["Enter", "Tab", "Escape"].contains(&key));
    let mut transcript = shared.transcript.lock();
    if types && (may_reach_secret || typing_a_secret(root)) {
        transcript.doubts.insert("what was typed into a secret field was not kept".into());
        input = Input { text: Some(SECRET.into()), ..Input::default() };
    }
    input.at = None;
    if input.move_to.is_none() && input.look.is_none() {
        let (kind, what) = stage_wire::drive::written(&input).into_iter().next()?;
        let what = what.as_str().map_or_else(|| what.to_string(), String::from);
        index.note(Event::new(tick + 1, EventKind::Input, format!("{kind} {}", show::shorten(&what, 60))));
    }
    transcript.add(tick, Act::Input(input.into()))
}

impl Hands {
    pub fn new(shared: &'static Shared, root: Gd<Window>) -> Self {
        let (device, person) = (Device::new(root.clone()), Person::new(shared, root.clone()));
        Self {
            shared,
            root,
            device,
            planned: Vec::new(),
            held: Vec::new(),
            glide: None,
            clicks: Vec::new(),
            delivered_for: None,
            person,
        }
    }

    /// Checks all of it first. Gives the ticks that it takes to give it all and have the last release seen.
    pub fn plan(&mut self, index: &Index, inputs: Vec<Input>, length: Option<u64>) -> Result<u64> {
        if inputs.len() > MAX_INPUTS {
            refuse!("One step takes at most {MAX_INPUTS} inputs.");
        }
        let (now, mut needed, mut planned) = (index.frame.tick, 1, Vec::new());
        for input in inputs {
            let (gesture, at) = (Gesture::new(&input)?, input.at.unwrap_or(0));
            if let Some(length) = length.filter(|length| at >= *length) {
                refuse!(
                    "Input at tick {at} would never be given: this step's ticks are 0 to {}.",
                    length.saturating_sub(1)
                );
            }
            // A later target may be a node that is yet to come.
            match (&gesture, at) {
                (Gesture::Click(target, _) | Gesture::Move(target), 0) => _ = self.device.aim(index, target)?,
                (Gesture::Steer(steering), _) => steering.check(index)?,
                _ => {}
            }
            needed = needed.max(at.saturating_add(input.hold.unwrap_or(1)).saturating_add(1));
            planned.push(Planned { due: now.saturating_add(at), input, gesture });
        }
        planned.sort_by_key(|planned| planned.due);
        let presses = |Planned { input, .. }: &Planned| {
            input.text.as_ref().map_or(input.scroll.map_or(1, |notches| notches.abs().ceil() as usize), String::len)
        };
        if planned.chunk_by(|a, b| a.due == b.due).any(|tick| tick.iter().map(presses).sum::<usize>() > MAX_PRESSES) {
            refuse!("One tick takes at most {MAX_PRESSES} inputs, bytes of text and notches. Spread them with `at`.");
        }
        planned.reverse();
        (self.planned, self.delivered_for) = (planned, None);
        self.take_clicks();
        Ok(needed)
    }

    /// Drops what was planned. What is held is released as the next tick begins.
    pub fn let_go(&mut self, tick: u64) {
        self.planned.clear();
        (self.glide, self.delivered_for) = (None, None);
        self.held.iter_mut().for_each(|held| held.until = held.until.min(tick));
        let mut transcript = self.shared.transcript.lock();
        self.held.iter().filter_map(|held| held.place).for_each(|place| transcript.release(place, tick));
    }

    /// The person's releases are dropped while the game is frozen, and their keys would stick.
    pub fn let_go_of_real_input(&mut self, tick: u64) {
        for (switch, place) in self.person.take_held() {
            place.inspect(|place| self.shared.transcript.lock().release(*place, tick));
            self.held.push(Held { until: tick, switches: vec![switch], steering: None, place: None });
            self.delivered_for = None;
        }
    }

    pub fn note_real_input(&mut self, index: &mut Index) {
        self.person.note(index, &mut self.device);
    }

    /// Gives the game what is due for its next tick: motion, then releases, then presses.
    pub fn deliver(&mut self, index: &mut Index) -> Result<()> {
        let tick = index.frame.tick;
        if (self.planned.is_empty() && self.held.is_empty() && self.glide.is_none())
            || self.delivered_for.replace(tick) == Some(tick)
        {
            return Ok(());
        }
        let later = self.planned.partition_point(|planned| planned.due > tick);
        let (motions, presses): (Vec<_>, Vec<_>) = self
            .planned
            .drain(later..)
            .rev()
            .partition(|planned| matches!(planned.gesture, Gesture::Move(_) | Gesture::Look(_)));
        self.glide_on();
        motions.into_iter().try_for_each(|planned| self.give(index, planned))?;
        self.release_due(tick);
        for planned in presses {
            self.give(index, planned)?;
            self.release_due(tick);
        }
        self.held
            .iter_mut()
            .filter_map(|held| held.steering.as_mut())
            .try_for_each(|steering| steering.steer(index, &mut self.device))
    }

    fn glide_on(&mut self) {
        if let Some((goal, ticks)) = self.glide.take() {
            self.device.move_to(self.device.pointer.lerp(goal, 1.0 / ticks as f32));
            self.glide = (ticks > 1).then_some((goal, ticks - 1));
        }
    }

    fn release_due(&mut self, tick: u64) {
        for held in self.held.extract_if(.., |held| held.until <= tick) {
            held.switches.iter().rev().for_each(|switch| self.device.set(switch, false));
            held.steering.into_iter().for_each(|mut steering| steering.hold(glam::Vec2::ZERO, &mut self.device));
        }
    }

    fn give(&mut self, index: &mut Index, Planned { input, gesture, .. }: Planned) -> Result<()> {
        let (tick, hold) = (index.frame.tick, input.hold.unwrap_or(1));
        let (mut switches, mut steering) = (Vec::new(), None);
        match gesture {
            Gesture::Press(pressed) => switches = pressed,
            Gesture::Steer(toward) => steering = Some(toward),
            Gesture::Look(by) => self.device.move_by(by),
            Gesture::Scroll(notches) => self.device.scroll(notches),
            Gesture::Text(text) => self.device.type_text(&text),
            Gesture::Move(Target::Point(by)) if self.device.is_captured() => self.device.move_by(by),
            Gesture::Move(target) => {
                self.glide = Some((self.device.aim(index, &target)?, hold.max(1)));
                self.glide_on();
            }
            Gesture::Click(target, button) => {
                let point = self.device.aim(index, &target)?;
                self.device.move_to(point);
                self.expect_click(index, point);
                switches.push(Switch::mouse(button));
                if button == Button::Double {
                    [true, false].into_iter().for_each(|down| self.device.set(&Switch::mouse(Button::Left), down));
                }
            }
        }
        switches.iter().for_each(|switch| self.device.set(switch, true));
        // A click given in this same tick has not moved the focus yet.
        let clicked_secret = self
            .clicks
            .iter()
            .filter(|click| click.ear.is_some())
            .filter_map(|click| click.expected.as_ref())
            .any(|(control, _)| crate::properties::is_secret(&control.clone().upcast(), "text"));
        let place = transcribe(self.shared, &self.root, index, tick, input, clicked_secret);
        if !switches.is_empty() || steering.is_some() {
            self.held.push(Held { until: tick.saturating_add(hold), switches, steering, place });
        }
        Ok(())
    }

    fn expect_click(&mut self, index: &Index, point: Vector2) {
        if self.clicks.len() >= REPORTED_CLICKS {
            self.confirm_clicks();
            self.clicks.remove(0);
        }
        let expected = pointer::receiver(index, point).and_then(|control| {
            Some((control.clone(), index.frame.path(pointer::shown_node(index, control.upcast())?)))
        });
        let received = Rc::new(Cell::new(false));
        let ear = expected.as_ref().map(|(control, _)| {
            let received = received.clone();
            let ear = Callable::from_fn("stage", move |args| {
                received.set(received.get() || args[0].try_to::<Gd<InputEventMouseButton>>().is_ok())
            });
            control.clone().connect("gui_input", &ear);
            ear
        });
        let disabled = expected.as_ref().is_some_and(|(control, _)| {
            control.clone().try_cast::<BaseButton>().is_ok_and(|button| button.is_disabled())
        });
        self.clicks.push(Click {
            at: self.root.get_final_transform().affine_inverse() * point,
            expected,
            ear,
            received,
            disabled,
        });
    }

    pub fn confirm_clicks(&mut self) {
        for click in &mut self.clicks {
            if let Some((ear, (control, _))) =
                click.ear.take().zip(click.expected.as_mut()).filter(|(_, (control, _))| control.is_instance_valid())
            {
                control.disconnect("gui_input", &ear);
            }
        }
    }

    /// The step's last clicks, each with who received it.
    pub fn take_clicks(&mut self) -> Vec<Value> {
        self.confirm_clicks();
        let clicks = self.clicks.drain(..).map(|Click { at, expected, received, disabled, .. }| {
            let path = expected.map(|(_, path)| path);
            let mut shown = fields! { "at": show::vector(&[at.x, at.y], 0), "received_by": path.as_ref().filter(|_| received.get()) };
            let note = match path {
                None => Some("no control is there, so it went to the game's own input handling".into()),
                Some(path) if !received.get() => Some(format!("{path} is there, but is paused, or something took the click before it")),
                Some(_) => disabled.then(|| "it is disabled".to_string()),
            };
            shown.extend(note.map(|note| ("note".into(), note.into())));
            shown.into()
        });
        clicks.collect()
    }
}
