//! The mouse as the game sees it.
//!
//! While the game is frozen or stepped, or has no window, its mouse is Stage's: it keeps the mode that the game sets,
//! and only the caller moves it. The person's pointer is then neither read, moved nor captured.

use crate::engine::unsupported::display_server::{self, MouseStandIn, bypassing};
use crate::engine::unsupported::require;
use crate::engine::window::root_of;
use godot::classes::display_server::{MouseMode, WindowEvent};
use godot::classes::{DisplayServer, Engine};
use godot::prelude::*;
use stage_probe_core::lock::Lock;

struct Mouse {
    /// Set while the mouse is Stage's.
    mode: Option<MouseMode>,
    /// In the window's pixels. It stays set in a game that runs on, until the person moves theirs.
    pointer: Option<Vector2>,
    /// Where the pointer was before the game itself moved it, which it is yet to hear of as motion.
    warped_from: Option<Vector2>,
    /// The last that the window was not told of the person's pointer.
    withheld: Option<WindowEvent>,
    /// As last read on the main thread.
    window: Rect2i,
}

static MOUSE: Lock<Mouse> = Lock::new(Mouse {
    mode: None,
    pointer: None,
    warped_from: None,
    withheld: None,
    window: Rect2i::from_components(0, 0, 0, 0),
});

static STAND_IN: MouseStandIn = MouseStandIn {
    mode: || MOUSE.lock().mode,
    set_mode,
    position: || Some(own_pointer()?.round().to_vector2i() + window().position),
    warp,
    withholds,
};

/// `is_stages` is for a game that no person has played yet.
pub fn start(is_stages: bool) {
    let consequence = "the game polls the real pointer, and reads the mouse as visible while headless or frozen";
    if require(display_server::install(&STAND_IN), consequence) && is_stages {
        let mut mouse = MOUSE.lock();
        (mouse.mode, mouse.pointer) = (Some(MouseMode::VISIBLE), Some(Vector2::ZERO));
    }
}

fn window() -> Rect2i {
    let tree = godot::init::is_main_thread().then(|| Engine::singleton().get_main_loop()?.try_cast().ok()).flatten();
    let now = tree.map(|tree| root_of(&tree)).map(|root| Rect2i::new(root.get_position(), root.get_size()));
    let mut mouse = MOUSE.lock();
    mouse.window = now.unwrap_or(mouse.window);
    mouse.window
}

/// Where a captured mouse always is.
pub fn centre() -> Vector2 {
    (window().size / 2).to_vector2()
}

fn own_pointer() -> Option<Vector2> {
    let Mouse { mode, pointer, .. } = *MOUSE.lock();
    if mode == Some(MouseMode::CAPTURED) { Some(centre()) } else { pointer }
}

fn set_mode(mode: MouseMode) -> bool {
    let pointer = own_pointer();
    let mut mouse = MOUSE.lock();
    // The system puts the pointer in the middle, and leaves it there.
    mouse.pointer = pointer.filter(|_| mouse.mode.is_some() || mode != MouseMode::CAPTURED);
    mouse.mode.as_mut().map(|own| *own = mode).is_some()
}

fn warp(to: Vector2i) -> bool {
    let mut mouse = MOUSE.lock();
    match mouse.mode {
        None => mouse.pointer = None,
        Some(MouseMode::CAPTURED) => {}
        Some(_) => mouse.warped_from = mouse.warped_from.or(mouse.pointer.replace(to.to_vector2())),
    }
    mouse.mode.is_some()
}

fn withholds(event: WindowEvent) -> bool {
    let mut mouse = MOUSE.lock();
    let is_withheld = mouse.mode.is_some() && [WindowEvent::MOUSE_ENTER, WindowEvent::MOUSE_EXIT].contains(&event);
    mouse.withheld = Some(event).filter(|_| is_withheld).or(mouse.withheld);
    is_withheld
}

pub fn is_captured() -> bool {
    DisplayServer::singleton().mouse_get_mode() == MouseMode::CAPTURED
}

/// In the window's pixels.
pub fn pointer() -> Vector2 {
    own_pointer().unwrap_or_else(|| (DisplayServer::singleton().mouse_get_position() - window().position).to_vector2())
}

pub fn place(pointer: Vector2) {
    MOUSE.lock().pointer = Some(pointer);
}

/// How far the game has moved the pointer since this was last asked.
pub fn take_warp() -> Option<Vector2> {
    let mut mouse = MOUSE.lock();
    Some(-mouse.warped_from.take()? + mouse.pointer?).filter(|by| *by != Vector2::ZERO)
}

/// The person has moved their pointer.
pub fn follow_person() {
    let mut mouse = MOUSE.lock();
    mouse.pointer = mouse.pointer.filter(|_| mouse.mode.is_some());
}

/// Makes the mouse Stage's, and frees the person's.
pub fn take_over() {
    if MOUSE.lock().mode.is_none() {
        let (mode, pointer) = (DisplayServer::singleton().mouse_get_mode(), pointer());
        let mut mouse = MOUSE.lock();
        (mouse.mode, mouse.pointer) = (Some(mode), Some(pointer));
        drop(mouse);
        bypassing(|| DisplayServer::singleton().mouse_set_mode(MouseMode::VISIBLE));
    }
}

pub fn hand_back() {
    let mut mouse = MOUSE.lock();
    let (Some(mode), withheld) = (mouse.mode.take(), mouse.withheld.take()) else { return };
    drop(mouse);
    DisplayServer::singleton().mouse_set_mode(mode);
    withheld.into_iter().for_each(display_server::send_window_event);
}
