//! Stepping in when a script calls a method of the engine.
//!
//! Each such method has one object that binds it, with a virtual method for each of the three ways to call it.

use super::table::{self, Address, Table};
use super::{guarded, instance_id, method_bind};
use godot::prelude::*;
use godot::sys;
use std::ffi::c_void;
use std::sync::LazyLock;

pub enum Hook {
    /// Runs first, for a method that may not return.
    Before(fn()),
    /// Is told on which object the method has just run.
    After(fn(InstanceId)),
    /// Changes what a method that gives a list of texts has given.
    Amend(fn(&mut PackedStringArray)),
}

type Arguments = *const c_void;
type Checked = unsafe extern "C" fn(Address, Address, Arguments, i32, *mut c_void) -> Variant;
type Direct<Result> = unsafe extern "C" fn(Address, Address, Arguments, *mut Result);

/// That of the call by pointers. The checked call and the validated one are declared just before it.
static LAST_SLOT: LazyLock<Option<usize>> = LazyLock::new(|| {
    let (nothing, nowhere) = (std::ptr::null(), std::ptr::null_mut());
    // SAFETY: this function does no more than call that method of its first argument.
    let slot = unsafe {
        table::find_slot_on_blank(|bind| {
            sys::interface_fn!(object_method_bind_ptrcall)(bind.cast(), std::ptr::null_mut(), nothing, nowhere)
        })
    };
    slot.filter(|slot| *slot >= 2)
});

/// Whether the engine allows it. Once for each method.
pub fn intercept(class: &str, method: &str, hash: i64, hook: Hook) -> bool {
    let (Some(last), Some(bind)) = (*LAST_SLOT, method_bind(class, method, hash)) else { return false };
    let (bind, hook) = (bind.cast_mut().cast(), &*Box::leak(Box::new(hook)));
    let slots =
        [(last - 2, checked as *const ()), (last - 1, validated as *const ()), (last, by_pointers as *const ())];
    // SAFETY: a bind lives as long as the engine, and gets a copy of its own table.
    unsafe {
        let table = Some(Table::of(bind)).filter(|table| table.returns_structs_as_c_does());
        table.and_then(|table| table.changed(&slots, hook)).map(|changed| changed.give_to(bind)).is_some()
    }
}

/// The hook, and the engine's own method so many slots before the last.
///
/// # Safety
/// The bind has a table that [`intercept`] made.
unsafe fn parts<Method: Copy>(bind: Address, before_last: usize) -> (&'static Hook, Method) {
    // SAFETY: as the caller promises.
    unsafe {
        let table = Table::of(bind);
        (table.note(), table.original().method(LAST_SLOT.unwrap_or_default() - before_last))
    }
}

impl Hook {
    fn run_before(&self) {
        if let Hook::Before(run) = self {
            guarded(run);
        }
    }

    /// # Safety
    /// The object is alive.
    unsafe fn run(&self, object: Address, amend: impl FnOnce(fn(&mut PackedStringArray))) {
        guarded(|| match self {
            Hook::Before(_) => {}
            // SAFETY: as the caller promises.
            Hook::After(tell) => unsafe { instance_id(object) }.into_iter().for_each(tell),
            Hook::Amend(change) => amend(*change),
        });
    }
}

fn amend_variant(result: &mut Variant, change: fn(&mut PackedStringArray)) {
    if let Ok(mut texts) = result.try_to::<PackedStringArray>() {
        change(&mut texts);
        *result = texts.to_variant();
    }
}

unsafe extern "C" fn checked(bind: Address, on: Address, args: Arguments, count: i32, error: *mut c_void) -> Variant {
    // SAFETY: the engine calls this as the method that it replaces. No hooked method frees its object.
    unsafe {
        let (hook, original) = parts::<Checked>(bind, 2);
        hook.run_before();
        let mut result = original(bind, on, args, count, error);
        hook.run(on, |change| amend_variant(&mut result, change));
        result
    }
}

unsafe extern "C" fn validated(bind: Address, on: Address, args: Arguments, result: *mut Variant) {
    // SAFETY: as above. A method that gives something is given a place for it.
    unsafe {
        let (hook, original) = parts::<Direct<Variant>>(bind, 1);
        hook.run_before();
        original(bind, on, args, result);
        hook.run(on, |change| amend_variant(&mut *result, change));
    }
}

unsafe extern "C" fn by_pointers(bind: Address, on: Address, args: Arguments, result: *mut PackedStringArray) {
    // SAFETY: as above. Only a method that gives a list of texts has its result amended.
    unsafe {
        let (hook, original) = parts::<Direct<PackedStringArray>>(bind, 0);
        hook.run_before();
        original(bind, on, args, result);
        hook.run(on, |change| change(&mut *result));
    }
}
