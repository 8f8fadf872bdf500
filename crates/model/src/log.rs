//! What the game printed and raised, with repeats counted and its size bounded.

use crate::draft::Draft;
use crate::estimate::{self, cheapest};
use crate::fields;
use crate::show::{Fields, shorten};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Distinct messages kept of each level, so that a flood of prints never pushes out an error.
const KEPT_PER_LEVEL: usize = 1000;
pub const MESSAGE_CHARS: usize = 2000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    #[default]
    Print,
    Warning,
    Error,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message {
    pub level: Level,
    pub text: String,
    pub file: String,
    pub line: u32,
    /// Innermost call first.
    pub backtrace: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub message: Arc<Message>,
    pub count: u64,
    pub first_frame: u64,
    pub last_frame: u64,
    /// Its place among all occurrences, when it first came and when it last did.
    pub first_seen: u64,
    pub last_seen: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LogQuery {
    /// A frame
    pub since: u64,
    /// The least severe to show
    pub level: Level,
    /// In the message or file
    pub contains: Option<String>,
    /// Items to skip
    ///
    /// Continues a cut list
    pub offset: usize,
}

#[derive(Default)]
pub struct Log {
    entries: FxHashMap<Arc<Message>, Entry>,
    /// By level, the messages in the order that they last came.
    recency: [BTreeMap<u64, Arc<Message>>; 3],
    occurrences: u64,
    errors: u64,
    dropped: u64,
}

/// How much of a log a reader has been told of.
#[derive(Clone, Copy, Debug, Default)]
pub struct LogMark {
    occurrences: u64,
    errors: u64,
}

impl Log {
    pub fn record(&mut self, message: Message, frame: u64) -> &Entry {
        let seen = self.occurrences + 1;
        let entry = match self.entries.get(&message) {
            Some(entry) => Entry { count: entry.count + 1, last_frame: frame, last_seen: seen, ..entry.clone() },
            None => Entry {
                message: Arc::new(message),
                count: 1,
                first_frame: frame,
                last_frame: frame,
                first_seen: seen,
                last_seen: seen,
            },
        };
        self.errors += u64::from(entry.message.level == Level::Error);
        self.restore(entry)
    }

    /// Takes an entry as it stands, in place of any earlier one for its message.
    pub fn restore(&mut self, entry: Entry) -> &Entry {
        let message = entry.message.clone();
        let recency = &mut self.recency[message.level as usize];
        self.occurrences = self.occurrences.max(entry.last_seen);
        if let Some(earlier) = self.entries.get(&message) {
            recency.remove(&earlier.last_seen);
        } else if recency.len() == KEPT_PER_LEVEL
            && let Some((_, oldest)) = recency.pop_first()
        {
            self.entries.remove(&oldest);
            self.dropped += 1;
        }
        recency.insert(entry.last_seen, message.clone());
        self.entries.entry(message).insert_entry(entry).into_mut()
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub fn mark(&self) -> LogMark {
        LogMark { occurrences: self.occurrences, errors: self.errors }
    }

    /// The errors that came after the mark, earliest first.
    pub fn errors_since(&self, mark: LogMark) -> Vec<&Entry> {
        let recent = self.recency[Level::Error as usize].range(mark.occurrences + 1..);
        let mut errors: Vec<&Entry> = recent.map(|(_, message)| &self.entries[message]).collect();
        // An error that is new matters more than one that goes on.
        errors.sort_by_key(|entry| (entry.first_seen <= mark.occurrences, entry.first_seen));
        errors
    }

    pub fn new_errors(&self, mark: LogMark) -> Option<Fields> {
        let first = &self.errors_since(mark).first()?.message;
        let mut summary = fields! { "count": self.errors - mark.errors, "message": shorten(&first.text, 120) };
        summary.extend(first.place());
        Some(summary)
    }

    /// Errors get room first, earliest first, since the first is often the cause; then the latest of the rest.
    pub fn draft(&self, query: &LogQuery, budget: usize) -> Draft {
        let wanted = query.contains.as_deref().map(str::to_lowercase);
        let contains = |message: &Message| {
            wanted.as_ref().is_none_or(|wanted| {
                [&message.text, &message.file].iter().any(|text| text.to_lowercase().contains(wanted))
            })
        };
        let mut entries: Vec<&Entry> = (self.entries.values())
            .filter(|entry| {
                entry.last_frame >= query.since && entry.message.level >= query.level && contains(&entry.message)
            })
            .collect();
        entries.sort_by_key(|entry| match entry.message.level {
            Level::Error => (0, entry.first_seen),
            _ => (1, u64::MAX - entry.last_seen),
        });
        let mut draft = Draft::new(fields! { "entries": [] });
        draft.head.extend((self.dropped > 0).then(|| ("dropped_oldest".into(), self.dropped.into())));
        let rest = entries.get(query.offset..).unwrap_or_default();
        let room = rest.len().min(budget / cheapest::LOG_ENTRY + 1);
        for entry in &rest[..room] {
            draft.push_at("entries", entry.first_seen, entry.shown(budget));
        }
        draft.leave_out("entries", rest.len() - room);
        draft.offset = Some(query.offset);
        draft
    }
}

impl Message {
    fn place(&self) -> Fields {
        if self.file.is_empty() {
            Fields::new()
        } else {
            fields! { "file": self.file, "line": self.line }
        }
    }

    /// Whether a script, autoload or scene failed to load. A damaged saved game is the game's own to deal with.
    pub fn breaks_start_up(&self) -> bool {
        ["Parse Error", "Compile Error", "Failed to instantiate an autoload", "Failed loading scene"]
            .iter()
            .any(|sign| self.text.contains(sign))
            && ![&self.text, &self.file].iter().any(|text| text.contains("user://"))
    }

    /// On one line, with its place.
    pub fn sentence(&self) -> String {
        let text = shorten(&self.text, 300);
        if self.file.is_empty() { text.into() } else { format!("{}:{}: {text}", self.file, self.line) }
    }
}

impl Entry {
    fn shown(&self, budget: usize) -> Fields {
        let message = &self.message;
        let mut shown = fields! { "frame": self.first_frame, "level": message.level, "message": shorten(&message.text, estimate::log_message_chars(budget)) };
        shown.extend(message.place());
        shown.extend((!message.backtrace.is_empty()).then(|| ("backtrace".into(), message.backtrace.clone().into())));
        if self.count > 1 {
            shown.extend(fields! { "count": self.count, "last_frame": self.last_frame });
        }
        shown
    }
}
