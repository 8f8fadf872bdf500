//! Hears signals and contacts, and turns them into events.

use crate::index::{Index, direct};
use crate::shared::Lock;
use crate::unsupported::signals::{Emission, overhear};
use crate::values;
use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::{CharacterBody2D, CharacterBody3D};
use godot::prelude::*;
use serde_json::Value;
use stage_model::estimate::allowance;
use stage_model::event::{Event, EventKind, Party};
use stage_model::node::{Family, NodeId};
use std::cell::RefCell;
use std::sync::Arc;

const CONTACTS: [&str; 4] = ["body_entered", "body_exited", "area_entered", "area_exited"];
/// Signals heard between two frames beyond this are lost.
const MAX_QUEUED: usize = 20_000;
/// A quarter as many at each level further in.
const ITEMS_PER_ARGUMENT: i64 = 16;
/// A body that rests on something touches it only now and then; that is one contact.
const SAME_CONTACT_TICKS: u64 = 30;

/// The engine's signals that are recorded for every node of a class.
pub fn usual_signals(is_a: impl Fn(&str) -> bool) -> &'static [&'static str] {
    match () {
        _ if is_a("Area2D") || is_a("Area3D") => &CONTACTS,
        _ if is_a("RigidBody2D") || is_a("RigidBody3D") => &CONTACTS[..2],
        _ if is_a("BaseButton") => &["pressed", "toggled"],
        _ => &[],
    }
}

struct Ear {
    node: InstanceId,
    signal: Arc<str>,
}

enum Argument {
    /// Held by id, so that hearing a signal keeps nothing alive.
    Object(InstanceId),
    Value(Variant),
}

thread_local! {
    static HEARD: RefCell<Vec<(Ear, Vec<Argument>)>> = const { RefCell::new(Vec::new()) };
}
/// Their arguments cannot cross to the main thread.
static HEARD_ON_OTHER_THREADS: Lock<Vec<Ear>> = Lock::new(Vec::new());

/// The value as it is now, without anything that would keep an object of the game's alive.
fn copy_of(value: &Variant, depth: usize) -> Variant {
    let is_container = values::is_list(value) || value.get_type() == VariantType::DICTIONARY;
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

fn hear(Emission { emitter, signal, arguments }: Emission) {
    if Gd::<Object>::try_from_instance_id(emitter).is_ok_and(|node| node.is_blocking_signals()) {
        return;
    }
    let argument = |value: &&Variant| {
        value.object_id_unchecked().map_or_else(|| Argument::Value(copy_of(value, 0)), Argument::Object)
    };
    let ear = Ear { node: emitter, signal: signal.clone() };
    if godot::init::is_main_thread() {
        HEARD.with_borrow_mut(|heard| {
            heard.extend((heard.len() < MAX_QUEUED).then(|| (ear, arguments.iter().take(8).map(argument).collect())))
        });
    } else {
        let mut heard = HEARD_ON_OTHER_THREADS.lock();
        let has_room = heard.len() < MAX_QUEUED;
        heard.extend(has_room.then_some(ear));
    }
}

/// A signal whose parties were looked up while those that left in the same frame were still known.
pub struct Heard {
    emitter: InstanceId,
    serial: u64,
    signal: Arc<str>,
    /// Missing where the tick has no room for its event.
    details: Option<(Party, Vec<Named>)>,
}

/// An argument, with the node that it is.
type Named = (Argument, Option<Party>);

enum Body {
    Flat(Gd<CharacterBody2D>),
    Solid(Gd<CharacterBody3D>),
}

struct Character {
    id: NodeId,
    serial: u64,
    body: Body,
    /// What it has touched, and in which tick last.
    touched: Vec<(u64, u64)>,
}

#[derive(Default)]
pub struct Listeners {
    /// Every signal of this tick, by node serial.
    pub emitted: Vec<(u64, Arc<str>)>,
    characters: Vec<Character>,
    /// The tree version in which all of them were last found alive.
    characters_checked_in: u64,
}

impl Drop for Listeners {
    fn drop(&mut self) {
        // Engine values must go while the engine is still there.
        HEARD.with_borrow_mut(|heard| std::mem::forget(std::mem::take(heard)));
    }
}

pub fn listen(node: &Gd<Node>, signal: &str) {
    overhear(node, signal, hear);
}

impl Listeners {
    pub fn listen_to_usual(&mut self, index: &Index, id: NodeId) {
        let (node, kind, serial) = (index.node(id), index.frame.kind(id), index.frame.node(id).serial);
        kind.signals.iter().for_each(|signal| listen(node, signal));
        // A node whose script changes arrives a second time.
        if kind.family == Family::Character && self.characters.last().is_none_or(|last| last.serial < serial) {
            let body = node.clone().try_cast().map_or_else(|node| Body::Solid(node.cast()), Body::Flat);
            self.characters.push(Character { id, serial, body, touched: Vec::new() });
        }
    }

    pub fn take_heard(&mut self, index: &Index) -> Vec<Heard> {
        let mut heard = HEARD.take();
        heard.extend(HEARD_ON_OTHER_THREADS.lock().drain(..).map(|ear| (ear, Vec::new())));
        let known = heard.into_iter().filter_map(|(ear, arguments)| Some((index.id_of(ear.node)?, ear, arguments)));
        let with_party = |argument| match argument {
            Argument::Object(instance) => (argument, index.id_of(instance).map(|id| index.party(id))),
            value => (value, None),
        };
        let heard = known.enumerate().map(|(place, (id, Ear { node: emitter, signal }, arguments))| {
            let details = (place < index.room_for_events())
                .then(|| (index.party(id), arguments.into_iter().map(with_party).collect()));
            Heard { emitter, serial: index.frame.node(id).serial, signal, details }
        });
        heard.collect()
    }

    pub fn note(&mut self, heard: Vec<Heard>, index: &mut Index) {
        let noted_before = index.event_count();
        for Heard { emitter, serial, signal, details } in heard {
            self.emitted.push((serial, signal.clone()));
            let Some((node, arguments)) = details else {
                index.note_lost_event();
                continue;
            };
            let is_contact = CONTACTS.contains(&&*signal);
            let mut event =
                Event::new(index.frame.tick, if is_contact { EventKind::Contact } else { EventKind::Signal }, &*signal);
            let (mut args, mut parted_by_freeing) = (Vec::new(), index.id_of(emitter).is_none());
            for (argument, party) in arguments {
                match argument {
                    Argument::Value(value) => args.push(values::read(index, &value, allowance::SIGNAL_ARGUMENT)),
                    Argument::Object(instance) => {
                        parted_by_freeing |= index.id_of(instance).is_none();
                        let party = party.or_else(|| Some(index.party(index.id_of(instance)?)));
                        let class = || {
                            Gd::<Object>::try_from_instance_id(instance)
                                .map_or("<freed>".into(), |object| format!("<{}>", object.get_class()))
                        };
                        args.push(party.as_ref().map_or_else(class, |party| party.path.clone()).into());
                        event.other = event.other.or(party.filter(|_| is_contact));
                    }
                }
            }
            if !args.is_empty() && event.other.is_none() {
                event.args = Value::from(args).to_string();
            }
            // What is freed leaves everything that it touched, which is no news.
            if !(signal.ends_with("_exited") && is_contact && parted_by_freeing) {
                index.note(Event { node: Some(node), ..event });
            }
        }
        index.put_first(noted_before);
    }

    /// Character bodies have no signal for what they run into.
    pub fn note_slide_contacts(&mut self, index: &mut Index) {
        let tick = index.frame.tick;
        let tree_changed =
            std::mem::replace(&mut self.characters_checked_in, index.frame.tree_version) != index.frame.tree_version;
        self.characters.retain_mut(|Character { id, serial, body, touched }| {
            if tree_changed && !index.frame.holds(*id, *serial) {
                return false;
            }
            let colliders: Vec<u64> = match body {
                Body::Flat(body) => (0..direct::slides_2d(body) as i32)
                    .filter_map(|slide| Some(body.get_slide_collision(slide)?.get_collider_id()))
                    .collect(),
                Body::Solid(body) => (0..direct::slides_3d(body) as i32)
                    .filter_map(|slide| Some(body.get_slide_collision(slide)?.get_collider_id()))
                    .collect(),
            };
            touched.retain(|(_, last)| tick - last < SAME_CONTACT_TICKS);
            for collider in colliders {
                if let Some((_, last)) = touched.iter_mut().find(|(known, _)| *known == collider) {
                    *last = tick;
                } else if let Some(other) =
                    InstanceId::try_from_i64(collider as i64).and_then(|instance| index.id_of(instance))
                {
                    touched.push((collider, tick));
                    index.note(Event {
                        node: Some(index.party(*id)),
                        other: Some(index.party(other)),
                        ..Event::new(tick, EventKind::Contact, "collided")
                    });
                }
            }
            true
        });
    }
}
