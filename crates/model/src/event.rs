//! Things that happen at a tick.

use crate::fields;
use crate::show::Fields;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    Marker,
    Scene,
    Error,
    Signal,
    Contact,
    Free,
    Spawn,
    Input,
    Action,
}

const KIND_NAMES: [(EventKind, &str); 9] = [
    (EventKind::Marker, "marker"),
    (EventKind::Scene, "scene"),
    (EventKind::Error, "error"),
    (EventKind::Signal, "signal"),
    (EventKind::Contact, "contact"),
    (EventKind::Free, "free"),
    (EventKind::Spawn, "spawn"),
    (EventKind::Input, "input"),
    (EventKind::Action, "action"),
];
/// Clips hold this text.
const GAP: &str = " more events in this tick were not recorded";

impl EventKind {
    pub fn name(self) -> &'static str {
        KIND_NAMES[self as usize].1
    }

    pub fn named(name: &str) -> Option<Self> {
        KIND_NAMES.iter().find(|(_, known)| *known == name).map(|(kind, _)| *kind)
    }
}

/// A node as it was when the event happened; it may be gone since.
#[derive(Clone, Debug, PartialEq)]
pub struct Party {
    pub serial: u64,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub tick: u64,
    pub kind: EventKind,
    pub node: Option<Party>,
    pub other: Option<Party>,
    /// The signal, scene, input or message.
    pub name: String,
    /// A signal's arguments as a JSON array, or empty.
    pub args: String,
}

impl Event {
    pub fn new(tick: u64, kind: EventKind, name: impl Into<String>) -> Self {
        Self { tick, kind, node: None, other: None, name: name.into(), args: String::new() }
    }

    /// Stands for the events that a tick had no room for.
    pub fn gap(tick: u64, count: usize) -> Self {
        Self::new(tick, EventKind::Marker, format!("{count}{GAP}"))
    }

    pub fn is_gap(&self) -> bool {
        self.kind == EventKind::Marker && self.name.ends_with(GAP)
    }

    pub fn involves(&self, serial: u64) -> bool {
        self.node.iter().chain(&self.other).any(|party| party.serial == serial)
    }

    pub fn is_signal(&self, serial: u64, signal: &str) -> bool {
        matches!(self.kind, EventKind::Signal | EventKind::Contact)
            && self.name == signal
            && self.node.as_ref().is_some_and(|node| node.serial == serial)
    }

    pub fn shown(&self) -> Fields {
        let mut shown = fields! { "frame": self.tick, "type": self.kind };
        shown.extend(self.node.as_ref().map(|node| ("node".into(), node.path.as_str().into())));
        shown.extend((!self.name.is_empty()).then(|| ("name".into(), self.name.as_str().into())));
        shown.extend(self.other.as_ref().map(|other| ("other".into(), other.path.as_str().into())));
        shown.extend(serde_json::from_str(&self.args).ok().map(|args| ("args".into(), args)));
        shown
    }
}

/// The watched "property" by which a frame tells that one node's signal is being recorded.
pub fn listened(signal: &str) -> String {
    format!("signal {signal}")
}

/// The one by which it tells that a node is read on every tick, however large the scene.
pub const NEVER_STILL: &str = "every tick";

/// Of a repeated signal whose arguments change, this many of the last changes are shown.
const LATER_ARGUMENTS: usize = 4;

/// Repeats folded into their first, the most telling first, each with its place in time.
pub fn digest<'a>(events: impl Iterator<Item = &'a Event>) -> Vec<(EventKind, u64, Fields)> {
    let mut groups: FxHashMap<_, (u64, Vec<&Event>)> = FxHashMap::default();
    for (event, place) in events.zip(0..) {
        let serial = |party: &Option<Party>| party.as_ref().map(|party| party.serial);
        // What comes and goes at one path on every tick is one piece of news.
        let path =
            event.node.as_ref().filter(|_| matches!(event.kind, EventKind::Free | EventKind::Spawn)).map(|it| &it.path);
        let key = (event.kind, path.ok_or(serial(&event.node)), serial(&event.other), &event.name);
        groups.entry(key).or_insert((place, Vec::new())).1.push(event);
    }
    let mut groups: Vec<_> =
        groups.into_values().map(|(place, all)| (place, all[0], all[all.len() - 1], all)).collect();
    // What ended a step is what it was run for.
    let latest = groups.iter().map(|(_, _, last, _)| last.tick).max();
    groups.sort_by_key(|(place, first, last, _)| {
        (
            first.kind >= EventKind::Free,
            first.name.ends_with("_exited") || (first.name == "collided" && Some(last.tick) != latest),
            Some(last.tick) != latest,
            first.kind,
            std::cmp::Reverse(*place),
        )
    });
    groups.into_iter().map(|(place, first, _, all)| (first.kind, place, folded(&all))).collect()
}

fn folded(repeats: &[&Event]) -> Fields {
    let mut shown = repeats[0].shown();
    if let [_, .., last] = repeats {
        shown.extend(fields! { "count": repeats.len(), "last_frame": last.tick });
    }
    let changes: Vec<&Event> =
        repeats.windows(2).filter(|pair| pair[0].args != pair[1].args).map(|pair| pair[1]).collect();
    let (earlier, latest) = changes.split_at(changes.len().saturating_sub(LATER_ARGUMENTS));
    let latest = latest.iter().map(|event| json!([event.tick, event.shown().get("args")]));
    let later: Vec<Value> =
        earlier.first().map(|_| format!("… {} more", earlier.len()).into()).into_iter().chain(latest).collect();
    shown.extend((!later.is_empty()).then(|| ("later_args".into(), later.into())));
    shown
}
