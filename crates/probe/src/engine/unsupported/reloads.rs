//! Noticing that a script was reloaded, which the editor does to a running game without any signal.

use super::table::{self, Address, Table};
use super::{method_bind, require};
use godot::classes::{GDScript, Script};
use godot::prelude::*;
use godot::sys;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

type Reload = unsafe extern "C" fn(Address, bool) -> i32;

static COUNT: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// By an engine's table or its copy, the copy.
    static COPIES: RefCell<FxHashMap<Table, Table>> = RefCell::default();
}

static SLOT: LazyLock<Option<usize>> = LazyLock::new(|| {
    let slot = find_slot();
    require(slot.is_some(), "a script that is reloaded is read as it was before").then_some(slot?)
});

fn find_slot() -> Option<usize> {
    let (bind, decoy) = (method_bind("Script", "reload", 1633102583)?, GDScript::new_gd());
    let (object, keeps_state, mut error) = (decoy.obj_sys(), false, 0i64);
    // SAFETY: nothing else knows the script, and the call takes one truth value and gives a number.
    unsafe {
        table::find_slot(object.cast(), || {
            let arguments = [(&raw const keeps_state).cast()];
            sys::interface_fn!(object_method_bind_ptrcall)(bind, object, arguments.as_ptr(), (&raw mut error).cast());
        })
    }
}

/// Finds out at once whether the engine allows it.
pub fn start() {
    LazyLock::force(&SLOT);
}

/// How often a script that was given to [`notice`] has been reloaded.
pub fn count() -> u64 {
    COUNT.load(Ordering::Relaxed)
}

/// From now on, for as long as the script lives. Asking again changes nothing.
pub fn notice(script: &Gd<Script>) {
    let (Some(slot), address) = (*SLOT, script.obj_sys().cast()) else { return };
    // SAFETY: the handle keeps the script alive, and the new table is a copy of its own.
    COPIES.with_borrow_mut(|copies| unsafe {
        let table = Table::of(address);
        if let Some(copy) = copies.get(&table).copied().or_else(|| table.changed(&[(slot, reload as *const ())], &())) {
            copies.extend([(table, copy), (copy, copy)]);
            copy.give_to(address);
        }
    });
}

unsafe extern "C" fn reload(script: Address, keeps_state: bool) -> i32 {
    // SAFETY: the engine calls this on a live script whose table `notice` made.
    let error = unsafe { Table::of(script).original().method::<Reload>(SLOT.unwrap_or_default())(script, keeps_state) };
    COUNT.fetch_add(1, Ordering::Relaxed);
    error
}
