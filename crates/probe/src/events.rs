//! Turns signals and contacts into events.

mod hearing;

pub use hearing::{listen, listen_on_entry};

use crate::engine::usual_signals::CONTACTS;
use crate::index::{CharacterBody, Index};
use crate::objects::values;
use godot::prelude::*;
use hearing::{Argument, Ear, Plain};
use rustc_hash::FxHashMap;
use serde_json::Value;
use stage_model::estimate::allowance;
use stage_model::event::{Event, EventKind, Party};
use stage_model::node::{Family, NodeId};
use std::sync::Arc;

/// A body that rests on something touches it only now and then; that is one contact.
const SAME_CONTACT_TICKS: u64 = 30;
/// So many signals of each name become events even in a full tick, since the rare one is what matters.
const ALWAYS_NOTED: usize = 4;

/// The signals since the last time, looked up while the nodes that left meanwhile were still known.
#[derive(Default)]
pub struct Heard {
    known: Vec<Signal>,
    /// Of nodes that have only just come.
    of_newcomers: Vec<(Ear, Vec<Argument>)>,
    count_by_name: FxHashMap<Arc<str>, usize>,
    room: usize,
    lost: usize,
}

struct Signal {
    emitter: InstanceId,
    serial: u64,
    name: Arc<str>,
    /// Missing where the tick has no room for its event.
    details: Option<(Party, Vec<Named>)>,
}

/// An argument, with the node that it is.
type Named = (Argument, Option<Party>);

impl Heard {
    fn look_up(&mut self, signals: Vec<(Ear, Vec<Argument>)>, index: &Index) {
        let with_party = |argument| match argument {
            Argument::Plain(Plain::Object(instance)) => (argument, index.id_of(instance).map(|id| index.party(id))),
            value => (value, None),
        };
        for (ear, arguments) in signals {
            let Some(id) = index.id_of(ear.node) else {
                self.of_newcomers.push((ear, arguments));
                continue;
            };
            let count = self.count_by_name.entry(ear.signal.clone()).or_default();
            *count += 1;
            let details = (self.room > 0 || *count <= ALWAYS_NOTED)
                .then(|| (index.party(id), arguments.into_iter().map(with_party).collect()));
            self.room = self.room.saturating_sub(1);
            self.known.push(Signal {
                emitter: ear.node,
                serial: index.frame().tag(id).serial,
                name: ear.signal,
                details,
            });
        }
    }
}

struct Character {
    id: NodeId,
    serial: u64,
    body: CharacterBody,
    /// What it has touched, and in which tick last.
    touched: Vec<(u64, u64)>,
}

#[derive(Default)]
pub struct Listeners {
    /// Every signal of this tick, by node serial.
    emitted: Vec<(u64, Arc<str>)>,
    characters: Vec<Character>,
}

impl Drop for Listeners {
    fn drop(&mut self) {
        // Engine values must go while the engine is still there.
        std::mem::forget(hearing::take());
    }
}

impl Listeners {
    pub fn listen_to_usual(&mut self, index: &Index, id: NodeId) {
        let (node, kind, serial) = (index.node(id), index.frame().kind(id), index.frame().node(id).serial);
        kind.signals.iter().for_each(|signal| listen(node, signal));
        // A node whose script changes arrives a second time.
        if kind.family == Family::Character
            && self.characters.last().is_none_or(|last| last.serial < serial)
            && let Some(body) = index.character_body(id)
        {
            self.characters.push(Character { id, serial, body, touched: Vec::new() });
        }
    }

    pub fn has_emitted(&self, serial: u64, signal: &str) -> bool {
        self.emitted.iter().any(|(emitter, name)| *emitter == serial && **name == *signal)
    }

    pub fn forget_emitted(&mut self) {
        self.emitted.clear();
    }

    pub fn take_heard(&mut self, index: &Index) -> Heard {
        let (signals, lost) = hearing::take();
        let mut heard = Heard { room: index.room_for_events(), lost, ..Heard::default() };
        heard.look_up(signals, index);
        heard
    }

    /// Once the index has the nodes that came meanwhile.
    pub fn note(&mut self, mut heard: Heard, index: &mut Index) {
        let noted_before = index.event_count();
        self.note_signals(std::mem::take(&mut heard.known), index);
        index.put_first(noted_before);
        let of_newcomers = std::mem::take(&mut heard.of_newcomers);
        heard.look_up(of_newcomers, index);
        self.note_signals(heard.known, index);
        index.note_lost_events(heard.lost);
    }

    fn note_signals(&mut self, signals: Vec<Signal>, index: &mut Index) {
        for Signal { emitter, serial, name: signal, details } in signals {
            self.emitted.push((serial, signal.clone()));
            let Some((node, arguments)) = details else {
                index.note_lost_events(1);
                continue;
            };
            let is_contact = CONTACTS.contains(&&*signal);
            let mut event = Event::new(
                index.frame().tick,
                if is_contact { EventKind::Contact } else { EventKind::Signal },
                &*signal,
            );
            let (mut args, mut parted_by_freeing) = (Vec::new(), index.id_of(emitter).is_none());
            for (argument, party) in arguments {
                match argument {
                    Argument::Value(value) => args.push(values::read(index, &value, allowance::SIGNAL_ARGUMENT)),
                    Argument::Plain(Plain::Json(value)) => args.push(value),
                    Argument::Plain(Plain::Object(instance)) => {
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
                index.note_anyway(Event { node: Some(node), ..event });
            }
        }
    }

    /// Character bodies have no signal for what they run into.
    pub fn note_slide_contacts(&mut self, index: &mut Index) {
        let tick = index.frame().tick;
        self.characters.retain_mut(|Character { id, body, touched, .. }| {
            let Some(colliders) = body.colliders(index) else { return false };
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
