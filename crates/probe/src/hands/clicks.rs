//! Who received a step's last clicks.

use crate::index::Index;
use crate::{pointer, property_path};
use godot::classes::{BaseButton, Control, InputEventMouseButton};
use godot::prelude::*;
use serde_json::Value;
use stage_model::{fields, show};
use std::cell::Cell;
use std::rc::Rc;

const REPORTED: usize = 4;

/// The control that lay under a click.
struct Receiver {
    control: Gd<Control>,
    path: String,
    is_disabled: bool,
    /// Hears its `gui_input`, until the click's tick is over.
    ear: Option<Callable>,
    received: Rc<Cell<bool>>,
}

impl Receiver {
    fn at(index: &Index, point: Vector2) -> Option<Self> {
        let top = pointer::receiver(index, point)?;
        // An icon that passes the click on to its button is not who got it.
        let mut control = pointer::passed_to(top.clone()).find(|control| control.is_class("BaseButton")).unwrap_or(top);
        let path = index.frame.path(pointer::shown_node(index, control.clone().upcast())?);
        let received = Rc::new(Cell::new(false));
        let heard = received.clone();
        let ear = Callable::from_fn("stage", move |args| {
            heard.set(heard.get() || args[0].try_to::<Gd<InputEventMouseButton>>().is_ok())
        });
        control.connect("gui_input", &ear);
        let is_disabled = control.clone().try_cast::<BaseButton>().is_ok_and(|button| button.is_disabled());
        Some(Self { control, path, is_disabled, ear: Some(ear), received })
    }

    fn stop_listening(&mut self) {
        if let Some(ear) = self.ear.take().filter(|_| self.control.is_instance_valid()) {
            self.control.disconnect("gui_input", &ear);
        }
    }
}

/// Each with its place in viewport pixels.
#[derive(Default)]
pub struct Clicks(Vec<(Vector2, Option<Receiver>)>);

impl Clicks {
    pub fn expect(&mut self, index: &Index, in_window: Vector2, in_viewport: Vector2) {
        if self.0.len() >= REPORTED {
            self.0.remove(0).1.iter_mut().for_each(Receiver::stop_listening);
        }
        self.0.push((in_viewport, Receiver::at(index, in_window)));
    }

    /// Whether a click of this tick, which has not moved the focus yet, is on a secret field.
    pub fn is_on_secret(&self) -> bool {
        let mut fresh = self.0.iter().filter_map(|(_, receiver)| receiver.as_ref()).filter(|it| it.ear.is_some());
        fresh.any(|receiver| property_path::is_secret(&receiver.control.clone().upcast(), "text"))
    }

    pub fn stop_listening(&mut self) {
        self.0.iter_mut().filter_map(|(_, receiver)| receiver.as_mut()).for_each(Receiver::stop_listening);
    }

    pub fn take(&mut self) -> Vec<Value> {
        self.stop_listening();
        let clicks = self.0.drain(..).map(|(at, receiver)| {
            let (received_by, note) = match receiver {
                None => (None, Some("no control is there, so it went to the game's own input handling".into())),
                Some(Receiver { path, received, .. }) if !received.get() => {
                    (None, Some(format!("{path} is there, but is paused, or something took the click before it")))
                }
                Some(receiver) => (Some(receiver.path), receiver.is_disabled.then(|| "it is disabled".into())),
            };
            let mut shown = fields! { "at": show::vector(&at.to_array(), 0), "received_by": received_by };
            shown.extend(note.map(|note| ("note".into(), note.into())));
            shown.into()
        });
        clicks.collect()
    }
}
