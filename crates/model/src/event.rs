//! Things that happen at a tick.

use crate::fields;
use crate::show::Fields;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

/// A node as it was when the event happened; it may be gone since.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Party {
    pub serial: u64,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

    pub fn involves(&self, serial: u64) -> bool {
        self.node.iter().chain(&self.other).any(|party| party.serial == serial)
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
