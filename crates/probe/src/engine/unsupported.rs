//! What Godot's API does not offer, and a game that must not notice Stage needs: hearing a signal without a connection,
//! and answering some of the engine's methods in its place.
//!
//! Most of it gives single engine objects a changed copy of their C++ method table. Each use first finds its slot on a
//! decoy. Where that fails, the engine stays as it is, and [`lacks`] says what follows from that.

#![allow(unsafe_code, reason = "replaces entries of C++ method tables")]

pub mod display_server;
pub mod methods;
pub mod notifier_flag;
pub mod reloads;
pub mod signals;
mod table;

use godot::prelude::*;
use godot::sys;
use stage_probe_core::lock::Lock;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// Turns all of it off, for an engine that it harms.
const OFF_VARIABLE: &str = "STAGE_PUBLIC_API_ONLY";

static IS_ALLOWED: LazyLock<bool> = LazyLock::new(|| std::env::var_os(OFF_VARIABLE).is_none());
/// Changed tables outlive the bindings, and from then on only pass calls through.
static IS_OVER: AtomicBool = AtomicBool::new(false);
static LACKS: Lock<Vec<&'static str>> = Lock::new(Vec::new());

/// How Stage falls short in this engine.
pub fn lacks() -> Vec<&'static str> {
    LACKS.lock().clone()
}

/// Notes the consequence unless `works`, and passes that on.
pub fn require(works: bool, consequence: &'static str) -> bool {
    let mut lacks = LACKS.lock();
    if !works && !lacks.contains(&consequence) {
        lacks.push(consequence);
    }
    works
}

pub fn end() {
    display_server::give_back_callback();
    IS_OVER.store(true, Ordering::Relaxed);
}

/// Runs Stage's part of an engine call. A panic must not unwind into C++.
fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    (!IS_OVER.load(Ordering::Relaxed)).then(|| catch_unwind(AssertUnwindSafe(work)).ok()).flatten()
}

/// The hash is that of the method's signature in Godot 4.5, which later versions keep serving.
pub fn method_bind(class: &str, method: &str, hash: i64) -> Option<sys::GDExtensionMethodBindPtr> {
    let (class, method) = (StringName::from(class), StringName::from(method));
    // SAFETY: both names live through the call, which gives null for a method that it does not have.
    let bind = unsafe { sys::interface_fn!(classdb_get_method_bind)(class.string_sys(), method.string_sys(), hash) };
    (!bind.is_null()).then_some(bind)
}

/// # Safety
/// The object is alive.
unsafe fn instance_id(object: table::Address) -> Option<InstanceId> {
    // SAFETY: as the caller promises.
    InstanceId::try_from_i64(unsafe { sys::interface_fn!(object_get_instance_id)(object.cast()) } as i64)
}
