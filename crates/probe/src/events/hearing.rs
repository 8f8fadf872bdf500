//! Queueing signals as they are emitted, on any thread.

use crate::engine::properties::declared;
use crate::engine::scalars;
use crate::engine::unsupported::reloads;
use crate::engine::unsupported::signals::{Emission, overhear};
use crate::engine::usual_signals::usual_signals;
use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::{Area2D, Area3D, BaseButton, RigidBody2D, RigidBody3D};
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use stage_model::state::Scalar;
use stage_probe_core::lock::Lock;
use std::cell::RefCell;
use std::sync::{Arc, LazyLock};

/// Past so many signals between two frames, only each node's first of each name is queued.
const MAX_QUEUED: usize = 20_000;
const MAX_ARGUMENTS: usize = 8;
/// A quarter as many at each level further in.
const ITEMS_PER_ARGUMENT: i64 = 16;
/// A game may make scripts without end.
const KEPT_SCRIPTS: usize = 1024;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Ear {
    pub node: InstanceId,
    pub signal: Arc<str>,
}

pub enum Argument {
    Value(Variant),
    Plain(Plain),
}

/// An argument that can cross from one thread to another.
pub enum Plain {
    /// Held by id, so that hearing a signal keeps nothing alive.
    Object(InstanceId),
    Json(Value),
}

struct Queue<Held> {
    heard: Vec<(Ear, Vec<Held>)>,
    past_the_limit: FxHashSet<Ear>,
    lost: usize,
}

impl<Held> Default for Queue<Held> {
    fn default() -> Self {
        Self { heard: Vec::new(), past_the_limit: FxHashSet::default(), lost: 0 }
    }
}

impl<Held> Queue<Held> {
    fn push(&mut self, ear: Ear, arguments: impl Iterator<Item = Held>) {
        if self.heard.len() < MAX_QUEUED || self.past_the_limit.insert(ear.clone()) {
            self.heard.push((ear, arguments.take(MAX_ARGUMENTS).collect()));
        } else {
            self.lost += 1;
        }
    }
}

thread_local! {
    static HEARD: RefCell<Queue<Argument>> = RefCell::default();
    /// By script and count of reloads.
    static DECLARED: RefCell<FxHashMap<(InstanceId, u64), Vec<String>>> = RefCell::default();
}
static HEARD_ON_OTHER_THREADS: LazyLock<Lock<Queue<Plain>>> = LazyLock::new(Lock::default);

/// The value as it is now, without anything that would keep an object of the game's alive.
fn copy_of(value: &Variant, depth: usize) -> Variant {
    let is_container = scalars::is_list(value) || value.get_type() == VariantType::DICTIONARY;
    let size = if is_container { value.call("size", &[]).to::<i64>() } else { 0 };
    match value.get_type() {
        _ if size > ITEMS_PER_ARGUMENT >> (2 * depth) => format!("<{size} items>").to_variant(),
        VariantType::ARRAY => value
            .to::<AnyArray>()
            .iter_shared()
            .map(|item| copy_of(&item, depth + 1))
            .collect::<VarArray>()
            .to_variant(),
        VariantType::DICTIONARY => {
            let mut copy = VarDictionary::new();
            for (key, item) in value.to::<AnyDictionary>().iter_shared() {
                copy.set(&copy_of(&key, depth + 1), &copy_of(&item, depth + 1));
            }
            copy.to_variant()
        }
        _ if is_container => value.call("duplicate", &[]),
        VariantType::CALLABLE => value.stringify().to_variant(),
        VariantType::OBJECT => match value.try_to::<Gd<RefCounted>>() {
            Ok(counted) => format!("<{}>", counted.get_class()).to_variant(),
            Err(_) => value.clone(),
        },
        _ => value.clone(),
    }
}

/// The main thread may be using what a container holds.
fn plain(value: &Variant) -> Plain {
    let unrecorded = || if value.is_nil() { Value::Null } else { "<not recorded>".into() };
    let json = || match scalars::scalar(value) {
        text @ (Scalar::Text(_) | Scalar::TextHead(_)) => text.shown(),
        other => other.exact(),
    };
    value.object_id_unchecked().map_or_else(|| Plain::Json(json().unwrap_or_else(unrecorded)), Plain::Object)
}

fn hear(Emission { emitter, signal, arguments }: Emission) {
    if Gd::<Object>::try_from_instance_id(emitter).is_ok_and(|node| node.is_blocking_signals()) {
        return;
    }
    let argument = |value: &&Variant| match value.object_id_unchecked() {
        Some(object) => Argument::Plain(Plain::Object(object)),
        None => Argument::Value(copy_of(value, 0)),
    };
    let ear = Ear { node: emitter, signal: signal.clone() };
    if godot::init::is_main_thread() {
        HEARD.with_borrow_mut(|queue| queue.push(ear, arguments.iter().map(argument)));
    } else {
        HEARD_ON_OTHER_THREADS.lock().push(ear, arguments.iter().map(|value| plain(value)));
    }
}

/// What was queued, and how many signals were not.
pub fn take() -> (Vec<(Ear, Vec<Argument>)>, usize) {
    let (Queue { mut heard, lost, .. }, other) = (HEARD.take(), std::mem::take(&mut *HEARD_ON_OTHER_THREADS.lock()));
    heard.extend(other.heard.into_iter().map(|(ear, all)| (ear, all.into_iter().map(Argument::Plain).collect())));
    (heard, lost + other.lost)
}

pub fn listen(node: &Gd<Node>, signal: &str) {
    overhear(node, signal, hear);
}

/// For the tree's `node_added`, which comes before the node's `_ready`.
pub fn listen_on_entry(Emission { arguments, .. }: Emission) {
    let Some(node) = arguments[0].try_to::<Gd<Node>>().ok().filter(|_| godot::init::is_main_thread()) else { return };
    if let Some(script) = node.get_script() {
        DECLARED.with_borrow_mut(|scripts| {
            if scripts.len() > KEPT_SCRIPTS {
                scripts.clear();
            }
            let names = || declared(script.get_script_signal_list()).into_iter().map(|signal| signal.name).collect();
            let signals = scripts.entry((script.instance_id(), reloads::count())).or_insert_with(names);
            signals.iter().for_each(|signal| listen(&node, signal));
        });
    }
    let is_a = |class: &str| match class {
        // A cast costs far less than a question by name.
        "Area2D" => node.clone().try_cast::<Area2D>().is_ok(),
        "Area3D" => node.clone().try_cast::<Area3D>().is_ok(),
        "RigidBody2D" => node.clone().try_cast::<RigidBody2D>().is_ok(),
        "RigidBody3D" => node.clone().try_cast::<RigidBody3D>().is_ok(),
        "BaseButton" => node.clone().try_cast::<BaseButton>().is_ok(),
        _ => node.is_class(class),
    };
    usual_signals(is_a).iter().for_each(|signal| listen(&node, signal));
}
