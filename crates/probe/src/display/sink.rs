//! Lets the window handle its events while the person's input goes nowhere.
//!
//! The engine has a call for this, but on Linux that does nothing.

use godot::classes::{DisplayServer, Input, InputEvent, InputMap, Window};
use godot::prelude::*;
use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// No input matches a binding that has this device.
const NO_DEVICE: i32 = i32::MAX;
const BINDINGS_GOOD_FOR: Duration = Duration::from_millis(250);

pub struct Sink {
    root: Gd<Window>,
    /// While input is being dropped, what has come.
    dropped: Rc<RefCell<Option<Vec<Gd<InputEvent>>>>>,
    bindings: Vec<Gd<InputEvent>>,
    /// Unset until the first use, so that a game which is never stopped keeps the engine's own callback.
    bindings_read_at: Option<Instant>,
}

impl Sink {
    pub fn new(root: Gd<Window>) -> Self {
        Self { root, dropped: Rc::default(), bindings: Vec::new(), bindings_read_at: None }
    }

    pub fn drain(&mut self) {
        if !cfg!(target_os = "linux") {
            return DisplayServer::singleton().force_process_and_drop_events();
        }
        if self.bindings_read_at.is_none() {
            self.take_over_callback();
        }
        if self.bindings_read_at.is_none_or(|at| at.elapsed() > BINDINGS_GOOD_FOR) {
            let mut map = InputMap::singleton();
            let events =
                map.get_actions().iter_shared().map(|action| map.action_get_events(&action)).collect::<Vec<_>>();
            (self.bindings, self.bindings_read_at) =
                (events.iter().flat_map(Array::iter_shared).collect(), Some(Instant::now()));
        }
        let mut input = Input::singleton();
        // What is waiting now is the game's own doing.
        input.flush_buffered_events();
        let devices: Vec<i32> = self.bindings.iter().map(|binding| binding.get_device()).collect();
        self.bindings.iter_mut().for_each(|binding| binding.set_device(NO_DEVICE));
        self.dropped.replace(Some(Vec::new()));
        DisplayServer::singleton().process_events();
        // The engine has noted which keys and buttons are down, whoever hears of it.
        let presses = self.dropped.replace(Some(Vec::new())).into_iter().flatten().filter(|event| event.is_pressed());
        for mut release in presses.map(|press| press.duplicate_resource()) {
            release.set("pressed", &false.to_variant());
            release.set("axis_value", &0.to_variant());
            input.parse_input_event(&release);
        }
        input.flush_buffered_events();
        self.dropped.take();
        self.bindings.iter_mut().zip(devices).for_each(|(binding, device)| binding.set_device(device));
    }

    /// Outside of [`Self::drain`], this does what the window's own callback did.
    fn take_over_callback(&self) {
        let (root, dropped) = (self.root.clone(), self.dropped.clone());
        let callback = Callable::from_fn("stage", move |args| {
            let (mut root, event) = (root.clone(), args[0].to::<Gd<InputEvent>>());
            if let Some(dropped) = &mut *dropped.borrow_mut() {
                return dropped.push(event);
            }
            root.emit_signal("window_input", &[args[0].clone()]);
            root.push_input(&event);
        });
        DisplayServer::singleton().window_set_input_event_callback(&callback);
    }
}

impl Drop for Sink {
    fn drop(&mut self) {
        if self.bindings_read_at.is_some() {
            DisplayServer::singleton().window_set_input_event_callback(&Callable::invalid());
        }
    }
}
