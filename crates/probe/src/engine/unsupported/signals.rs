//! Hearing a signal without being among its connections, which a game can count, list and clear.
//!
//! In the editor's executable, every emission is a call of one virtual method of its object.

use super::table::{self, Address, Table};
use super::{guarded, instance_id, method_bind, require};
use godot::builtin::RustCallable;
use godot::global::Error;
use godot::prelude::*;
use godot::sys;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::fmt;
use std::sync::{Arc, LazyLock};

pub struct Emission<'a> {
    pub emitter: InstanceId,
    pub signal: &'a Arc<str>,
    pub arguments: &'a [&'a Variant],
}

/// Runs on the emitting thread: on the main one before the game's own handlers, and even while signals are blocked.
pub type Handler = fn(Emission);

type Emit = unsafe extern "C" fn(Address, *const StringName, *const &Variant, i32) -> i32;

#[derive(Clone)]
struct Ear {
    /// Equal names are one allocation, and this is its address.
    name: usize,
    signal: Arc<str>,
    handler: Handler,
}

/// Objects of one class that are listened to alike share a table.
#[derive(Default)]
struct Tables {
    ears: FxHashMap<Table, &'static Vec<Ear>>,
    /// By table, handler and signal: the table that has this ear too.
    with_ear: FxHashMap<(Table, usize), FxHashMap<Arc<str>, Table>>,
}

thread_local! {
    static TABLES: RefCell<Tables> = RefCell::default();
}

static EMIT_SLOT: LazyLock<Option<usize>> = LazyLock::new(|| {
    let slot = find_emit_slot();
    require(slot.is_some(), "Stage's listeners show in the connections of the game's signals").then_some(slot?)
});

fn find_emit_slot() -> Option<usize> {
    let bind = method_bind("Object", "emit_signal", 4047867050)?;
    let (mut decoy, name) = (Node::new_alloc(), StringName::from("ready").to_variant());
    // Should the method not be virtual, it returns at once.
    decoy.set_block_signals(true);
    // SAFETY: nothing else knows the node, and the call takes one name and gives a number.
    let slot = unsafe {
        table::find_slot(decoy.obj_sys().cast(), || {
            let (mut result, mut error) = (Variant::nil(), sys::default_call_error());
            let (arguments, result) = ([name.var_sys()], result.var_sys_mut().cast());
            sys::interface_fn!(object_method_bind_call)(
                bind,
                decoy.obj_sys(),
                arguments.as_ptr(),
                1,
                result,
                &mut error,
            );
        })
    };
    decoy.free();
    slot
}

/// From now on, for as long as the object lives. Asking again changes nothing.
pub fn overhear(object: &Gd<impl Inherits<Object>>, signal: &str, handler: Handler) {
    // SAFETY: the bindings have just found the object alive, and the new table is a copy of its own.
    let is_heard = object.is_instance_valid()
        && TABLES.with_borrow_mut(|tables| unsafe {
            let address = object.obj_sys().cast();
            tables.adding(Table::of(address), signal, handler).map(|table| table.give_to(address)).is_some()
        });
    if !is_heard {
        connect(object.clone().upcast(), signal, handler);
    }
}

impl Tables {
    fn adding(&mut self, table: Table, signal: &str, handler: Handler) -> Option<Table> {
        let (slot, key) = ((*EMIT_SLOT)?, (table, handler as usize));
        if let Some(known) = self.with_ear.get(&key).and_then(|by_signal| by_signal.get(signal)) {
            return Some(*known);
        }
        let (original, mut ears) = match self.ears.get(&table) {
            // SAFETY: only copies have ears.
            Some(ears) => (unsafe { table.original() }, ears.to_vec()),
            None => (table, Vec::new()),
        };
        let mut changed = table;
        if !ears.iter().any(|ear| *ear.signal == *signal && ear.handler as usize == key.1) {
            let name = std::mem::ManuallyDrop::new(StringName::from(signal));
            // SAFETY: a name is one pointer. It is never dropped, so that stays the address of this text.
            ears.push(Ear { name: unsafe { *name.string_sys().cast() }, signal: signal.into(), handler });
            let ears = &*Box::leak(Box::new(ears));
            changed = original.changed(&[(slot, emit as *const ())], ears)?;
            self.ears.insert(changed, ears);
        }
        self.with_ear.entry(key).or_default().insert(signal.into(), changed);
        Some(changed)
    }
}

unsafe extern "C" fn emit(object: Address, name: *const StringName, arguments: *const &Variant, count: i32) -> i32 {
    // SAFETY: the engine calls this on a live object whose table `Tables::adding` made, with the arguments of `Emit`.
    unsafe {
        let (table, name_address) = (Table::of(object), *name.cast::<usize>());
        let original = table.original().method::<Emit>(EMIT_SLOT.unwrap_or_default());
        let ears = table.note::<Vec<Ear>>().iter().filter(|ear| ear.name == name_address);
        let Some(emitter) = ears.clone().next().and_then(|_| guarded(|| instance_id(object))?) else {
            return original(object, name, arguments, count);
        };
        let hear = || {
            let arguments = if count > 0 { std::slice::from_raw_parts(arguments, count as usize) } else { &[] };
            guarded(|| ears.for_each(|ear| (ear.handler)(Emission { emitter, signal: &ear.signal, arguments })));
        };
        if godot::init::is_main_thread() {
            hear();
            return original(object, name, arguments, count);
        }
        // A node refuses to emit on a thread that it does not belong to.
        let outcome = original(object, name, arguments, count);
        if outcome != Error::ERR_INVALID_PARAMETER.ord() {
            hear();
        }
        outcome
    }
}

/// An ordinary connection, where the engine allows nothing better.
fn connect(mut object: Gd<Object>, signal: &str, handler: Handler) {
    let ear = Callable::from_custom(Connected { emitter: object.instance_id(), signal: signal.into(), handler });
    if !object.is_connected(signal, &ear) {
        object.connect(signal, &ear);
    }
}

#[derive(PartialEq, Hash)]
#[allow(unpredictable_function_pointer_comparisons, reason = "each handler is named in one place")]
struct Connected {
    emitter: InstanceId,
    signal: Arc<str>,
    handler: Handler,
}

impl fmt::Display for Connected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("stage")
    }
}

impl RustCallable for Connected {
    fn invoke(&mut self, arguments: &[&Variant]) -> Variant {
        (self.handler)(Emission { emitter: self.emitter, signal: &self.signal, arguments });
        Variant::nil()
    }
}
