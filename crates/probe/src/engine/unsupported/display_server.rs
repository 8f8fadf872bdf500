//! Standing between the engine and the system's mouse. Scripts and the engine's own controls all ask the display server.

use super::table::{self, Address, Table};
use super::{guarded, method_bind};
use godot::classes::DisplayServer;
use godot::classes::display_server::{Feature, MouseMode, WindowEvent};
use godot::prelude::*;
use godot::sys;
use std::cell::{Cell, RefCell};
use std::sync::OnceLock;

/// Each says `None` or `false` to leave the call to the system.
pub struct MouseStandIn {
    pub mode: fn() -> Option<MouseMode>,
    pub set_mode: fn(MouseMode) -> bool,
    /// On the desktop.
    pub position: fn() -> Option<Vector2i>,
    /// In the window.
    pub warp: fn(Vector2i) -> bool,
    /// Whether to keep from the main window that the real pointer has entered or left it.
    pub withholds: fn(WindowEvent) -> bool,
}

#[derive(Clone, Copy)]
enum Method {
    HasFeature,
    GetMode,
    SetMode,
    GetPosition,
    Warp,
    SetWindowCallback,
}

const METHODS: [(&str, i64, *const ()); 6] = [
    ("has_feature", 334065950, has_feature as *const ()),
    ("mouse_get_mode", 1353961651, get_mode as *const ()),
    ("mouse_set_mode", 348288463, set_mode as *const ()),
    ("mouse_get_position", 3690982128, get_position as *const ()),
    ("warp_mouse", 1130785943, warp as *const ()),
    ("window_set_window_event_callback", 1091192925, set_window_callback as *const ()),
];
const MAIN_WINDOW: i32 = 0;

/// By [`Method`].
static SLOTS: OnceLock<Vec<usize>> = OnceLock::new();

thread_local! {
    /// The main window's own handler of window events.
    static WINDOW_CALLBACK: RefCell<Option<Callable>> = const { RefCell::new(None) };
    static IS_BYPASSED: Cell<bool> = const { Cell::new(false) };
}

/// Whether the engine allows it. Once, before the main window enters the tree.
pub fn install(stand_in: &'static MouseStandIn) -> bool {
    let Some(slots) = METHODS.iter().map(|(name, hash, _)| slot_of(name, *hash)).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let replaced: Vec<_> = SLOTS.get_or_init(|| slots).iter().zip(METHODS).map(|(slot, it)| (*slot, it.2)).collect();
    let server = DisplayServer::singleton().obj_sys().cast();
    // SAFETY: the server lives as long as the engine, and gets a copy of its own table.
    unsafe {
        let table = Some(Table::of(server)).filter(|table| table.returns_structs_as_c_does());
        table.and_then(|table| table.changed(&replaced, stand_in)).map(|changed| changed.give_to(server)).is_some()
    }
}

fn slot_of(method: &str, hash: i64) -> Option<usize> {
    let bind = method_bind("DisplayServer", method, hash)?;
    let (zeroes, mut result) = ([0u64; 4], [0u64; 4]);
    let (arguments, result) = ([zeroes.as_ptr().cast(); 2], result.as_mut_ptr().cast());
    // SAFETY: each system has its own of these methods, so they are virtual. Zeroes are a value of all that they take.
    unsafe {
        table::find_slot_on_blank(|server| {
            sys::interface_fn!(object_method_bind_ptrcall)(bind, server.cast(), arguments.as_ptr(), result)
        })
    }
}

/// Within `work`, the display server is the system's own.
pub fn bypassing<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_BYPASSED.replace(true);
    let result = work();
    IS_BYPASSED.set(before);
    result
}

/// Gives the main window an event that was kept from it.
pub fn send_window_event(event: WindowEvent) {
    if let Some(callback) = WINDOW_CALLBACK.with_borrow(Clone::clone) {
        callback.call(&[event.to_variant()]);
    }
}

/// The server outlives the bindings, and so must hold nothing of theirs.
pub(super) fn give_back_callback() {
    if let Some(callback) = WINDOW_CALLBACK.take() {
        bypassing(|| DisplayServer::singleton().window_set_window_event_callback(&callback));
    }
}

/// The stand-in's answer, if it gives one, and the system's own method.
///
/// # Safety
/// The server has the table that [`install`] made, and `Own` is the method's type.
unsafe fn ask<T, Own: Copy>(
    server: Address,
    method: Method,
    question: impl FnOnce(&'static MouseStandIn) -> Option<T>,
) -> (Option<T>, Own) {
    // SAFETY: as the caller promises.
    unsafe {
        let table = Table::of(server);
        let answer = (!IS_BYPASSED.get()).then(|| guarded(|| question(table.note()))?).flatten();
        (answer, table.original().method(SLOTS.wait()[method as usize]))
    }
}

// SAFETY, for all that follow: the engine calls each as the method that it replaces.

/// Without a mouse, viewports would not ask where it is.
unsafe extern "C" fn has_feature(server: Address, feature: i32) -> bool {
    let is_mouse = |_| (feature == Feature::MOUSE.ord()).then_some(true);
    let (answer, own): (_, extern "C" fn(_, _) -> _) = unsafe { ask(server, Method::HasFeature, is_mouse) };
    answer.unwrap_or_else(|| own(server, feature))
}

unsafe extern "C" fn get_mode(server: Address) -> i32 {
    let (answer, own): (_, extern "C" fn(_) -> _) = unsafe { ask(server, Method::GetMode, |mouse| (mouse.mode)()) };
    answer.map_or_else(|| own(server), MouseMode::ord)
}

unsafe extern "C" fn set_mode(server: Address, mode: i32) {
    let take = |mouse: &MouseStandIn| (mouse.set_mode)(MouseMode::try_from_ord(mode)?).then_some(());
    let (answer, own): (_, extern "C" fn(_, _)) = unsafe { ask(server, Method::SetMode, take) };
    answer.unwrap_or_else(|| own(server, mode))
}

unsafe extern "C" fn get_position(server: Address) -> Vector2i {
    let position = |mouse: &MouseStandIn| (mouse.position)();
    let (answer, own): (_, extern "C" fn(_) -> _) = unsafe { ask(server, Method::GetPosition, position) };
    answer.unwrap_or_else(|| own(server))
}

unsafe extern "C" fn warp(server: Address, to: &Vector2i) {
    let take = |mouse: &MouseStandIn| (mouse.warp)(*to).then_some(());
    let (answer, own): (_, extern "C" fn(_, _)) = unsafe { ask(server, Method::Warp, take) };
    answer.unwrap_or_else(|| own(server, to))
}

unsafe extern "C" fn set_window_callback(server: Address, callback: &Callable, window: i32) {
    let filtered = |mouse: &'static MouseStandIn| {
        (window == MAIN_WINDOW && callback.is_valid()).then(|| {
            WINDOW_CALLBACK.set(Some(callback.clone()));
            Callable::from_fn("stage", |arguments| {
                Some(arguments[0].to())
                    .filter(|event| !(mouse.withholds)(*event))
                    .into_iter()
                    .for_each(send_window_event)
            })
        })
    };
    let (filtered, own): (_, extern "C" fn(_, *const Callable, _)) =
        unsafe { ask(server, Method::SetWindowCallback, filtered) };
    own(server, filtered.as_ref().unwrap_or(callback), window)
}
