//! Scheduled input, given to the game as a device would give it.
//!
//! Events are parsed at the very end of a frame and never flushed. Only so does each press make exactly one edge in
//! `_input`, `_physics_process` and `_process`.

mod actions;
mod clicks;
mod device;
mod gesture;
mod person;
mod steering;
mod transcribing;

use crate::display::mouse;
use crate::index::Index;
use clicks::Clicks;
use device::{Device, Switch};
use gesture::Gesture;
use godot::classes::Window;
use godot::prelude::*;
use person::Person;
use stage_model::show::Fields;
use stage_model::{Result, refuse};
use stage_probe_core::shared::Shared;
use stage_wire::tools::driving::{Button, Input};
use transcribing::transcribe;

const MAX_INPUTS: usize = 20_000;
/// In one tick, for which the game waits.
const MAX_PRESSES: usize = 10_000;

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

pub struct Inputs {
    shared: &'static Shared,
    root: Gd<Window>,
    device: Device,
    /// The next is last.
    planned: Vec<Planned>,
    held: Vec<Held>,
    /// Where the pointer is going, and in how many more ticks.
    glide: Option<(Vector2, u64)>,
    clicks: Clicks,
    /// Of the step's last steering.
    pub approach: Option<steering::Approach>,
    delivered_for: Option<u64>,
    person: Person,
}

impl Inputs {
    pub fn new(shared: &'static Shared, root: Gd<Window>) -> Self {
        let (device, person) = (Device::new(root.clone()), Person::new(shared, root.clone()));
        Self {
            shared,
            root,
            device,
            planned: Vec::new(),
            held: Vec::new(),
            glide: None,
            clicks: Clicks::default(),
            approach: None,
            delivered_for: None,
            person,
        }
    }

    /// Checks all of it first. Gives the ticks that it takes to give it all and have the last release seen.
    pub fn plan(&mut self, index: &Index, inputs: Vec<Input>, length: Option<u64>) -> Result<u64> {
        if inputs.len() > MAX_INPUTS {
            refuse!("One step takes at most {MAX_INPUTS} inputs.");
        }
        let (now, mut needed, mut planned) = (index.frame().tick, 1, Vec::new());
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
        (self.planned, self.delivered_for, self.approach) = (planned, None, None);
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
        let tick = index.frame().tick;
        // A real pointer that the game has moved reports that as motion.
        mouse::take_warp().into_iter().for_each(|by| self.device.move_by(by));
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
            let is_instant = planned.input.hold == Some(0);
            self.give(index, planned)?;
            if is_instant {
                self.release_due(tick);
            }
        }
        for steering in self.held.iter_mut().filter_map(|held| held.steering.as_mut()) {
            steering.steer(index, &mut self.device)?;
            self.approach = steering.approach;
        }
        Ok(())
    }

    fn glide_on(&mut self) {
        if let Some((goal, ticks)) = self.glide.take() {
            self.device.move_to(mouse::pointer().lerp(goal, 1.0 / ticks as f32));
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
        let (tick, hold) = (index.frame().tick, input.hold.unwrap_or(1));
        let (mut switches, mut steering) = (Vec::new(), None);
        match gesture {
            Gesture::Press(pressed) => switches = pressed,
            Gesture::Steer(toward) => steering = Some(toward),
            Gesture::Look(by) => self.look(index, by),
            Gesture::Scroll(notches) => self.device.scroll(notches),
            Gesture::Text(text) => self.device.type_text(&text),
            Gesture::Move(target) if mouse::is_captured() => {
                self.look(index, self.device.aim(index, &target)? - mouse::centre())
            }
            Gesture::Move(target) => {
                self.glide = Some((self.device.aim(index, &target)?, hold.max(1)));
                self.glide_on();
            }
            Gesture::Click(target, button) => {
                let point = self.device.reach(index, &target)?;
                self.clicks.expect(index, point, self.root.get_final_transform().affine_inverse() * point);
                switches.push(Switch::mouse(button));
                if button == Button::Double {
                    [true, false].into_iter().for_each(|down| self.device.set(&Switch::mouse(Button::Left), down));
                }
            }
        }
        switches.iter().for_each(|switch| self.device.set(switch, true));
        let place = transcribe(self.shared, &self.root, index, tick, input, self.clicks.is_on_secret());
        if !switches.is_empty() || steering.is_some() {
            self.held.push(Held { until: tick.saturating_add(hold), switches, steering, place });
        }
        Ok(())
    }

    fn look(&mut self, index: &Index, by: Vector2) {
        self.clicks.expect_motion(index, mouse::pointer());
        self.device.move_by(by);
    }

    pub fn confirm_clicks(&mut self) {
        self.clicks.confirm();
    }

    /// The step's last clicks, each with who received it, and who took its `look`.
    pub fn take_clicks(&mut self) -> Fields {
        self.clicks.take()
    }
}
