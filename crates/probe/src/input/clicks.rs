//! Who received a step's last clicks, and who took its mouse motion.

use crate::engine::unsupported::signals::{Emission, overhear};
use crate::index::Index;
use crate::objects::pointer;
use crate::objects::property_path;
use godot::classes::{BaseButton, Control, InputEventMouse};
use godot::prelude::*;
use serde_json::Value;
use stage_model::show::Fields;
use stage_model::{fields, show};
use std::cell::RefCell;

const REPORTED: usize = 4;

thread_local! {
    /// The controls that have had a mouse event in this tick, each with whether it was a button's.
    static RECEIVED: RefCell<Vec<(InstanceId, bool)>> = const { RefCell::new(Vec::new()) };
}

fn note_received(Emission { emitter, arguments, .. }: Emission) {
    if let Ok(event) = arguments[0].try_to::<Gd<InputEventMouse>>() {
        let receipt = (emitter, event.is_class("InputEventMouseButton"));
        RECEIVED.with_borrow_mut(|received| received.extend((!received.contains(&receipt)).then_some(receipt)));
    }
}

/// The control that lay under the pointer.
struct Receiver {
    control: Gd<Control>,
    path: String,
    is_disabled: bool,
    /// Unknown until the event's tick is over.
    received: Option<bool>,
}

impl Receiver {
    fn new(index: &Index, control: Gd<Control>) -> Option<Self> {
        let path = index.frame().path(pointer::shown_node(index, control.clone().upcast())?);
        overhear(&control, "gui_input", note_received);
        let is_disabled = control.clone().try_cast::<BaseButton>().is_ok_and(|button| button.is_disabled());
        Some(Self { control, path, is_disabled, received: None })
    }

    fn confirm(&mut self, received: &[(InstanceId, bool)], is_button: bool) {
        self.received.get_or_insert_with(|| received.contains(&(self.control.instance_id_unchecked(), is_button)));
    }
}

#[derive(Default)]
pub struct Clicks {
    /// Each with its place in viewport pixels.
    clicks: Vec<(Vector2, Option<Receiver>)>,
    /// The control that keeps `look` from the game's unhandled input.
    motion_stopper: Option<Receiver>,
}

impl Clicks {
    pub fn expect(&mut self, index: &Index, in_window: Vector2, in_viewport: Vector2) {
        if self.clicks.len() >= REPORTED {
            self.clicks.remove(0);
        }
        // An icon that passes the click on to its button is not who got it.
        let control = pointer::receiver(index, in_window)
            .map(|top| pointer::passed_to(top.clone()).find(|control| control.is_class("BaseButton")).unwrap_or(top));
        self.clicks.push((in_viewport, control.and_then(|control| Receiver::new(index, control))));
    }

    pub fn expect_motion(&mut self, index: &Index, in_window: Vector2) {
        if self.motion_stopper.as_ref().is_none_or(|stopper| stopper.received == Some(false)) {
            let mut scripted = index.frame().of_kind(|kind| kind.script.is_some());
            let is_missed = |_: &Gd<Control>| scripted.any(|id| index.node(id).is_processing_unhandled_input());
            self.motion_stopper =
                pointer::stopper(index, in_window).filter(is_missed).and_then(|control| Receiver::new(index, control));
        }
    }

    /// Whether a click of this tick, which has not moved the focus yet, is on a secret field.
    pub fn is_on_secret(&self) -> bool {
        let mut fresh = self.clicks.iter().flat_map(|(_, receiver)| receiver).filter(|it| it.received.is_none());
        fresh.any(|receiver| property_path::is_secret(&receiver.control.clone().upcast(), "text"))
    }

    /// At the end of each tick.
    pub fn confirm(&mut self) {
        let received = RECEIVED.take();
        self.clicks.iter_mut().flat_map(|(_, receiver)| receiver).for_each(|it| it.confirm(&received, true));
        self.motion_stopper.iter_mut().for_each(|stopper| stopper.confirm(&received, false));
    }

    /// As fields of the step's reply.
    pub fn take(&mut self) -> Fields {
        self.confirm();
        let clicks = self.clicks.drain(..).map(|(at, receiver)| {
            let (received_by, note) = match receiver {
                None => (None, Some("no control is there, so it went to the game's own input handling".into())),
                Some(Receiver { path, received: Some(false), .. }) => (
                    None,
                    Some(format!(
                        "{path} is there, but is paused, has a shape of its own, or something took the click before it"
                    )),
                ),
                Some(receiver) => (Some(receiver.path), receiver.is_disabled.then(|| "it is disabled".into())),
            };
            let mut shown = fields! { "at": show::vector(&at.to_array(), 0), "received_by": received_by };
            shown.extend(note.map(|note| ("note".into(), note.into())));
            Value::from(shown)
        });
        let clicks = Some(clicks.collect::<Vec<_>>()).filter(|clicks| !clicks.is_empty());
        let look = self.motion_stopper.take().filter(|stopper| stopper.received == Some(true)).map(|stopper| {
            fields! { "received_by": stopper.path, "note": "its mouse_filter stops the motion before _unhandled_input" }
        });
        [("clicks", clicks.map(Value::from)), ("look", look.map(Value::from))]
            .into_iter()
            .filter_map(|(name, value)| Some((name.into(), value?)))
            .collect()
    }
}
