//! A reply before its budget is applied: a head that always shows, and items in the order they deserve room.

use crate::show::Fields;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Draft {
    /// An empty list or object here keeps a section's place, and shows it when it has no items.
    pub head: Fields,
    pub items: Vec<Item>,
    /// By section, how many more items there are than could ever fit.
    pub beyond: Vec<(String, usize)>,
    /// Where the items start in a list that `offset` can continue.
    pub offset: Option<usize>,
    /// Shown only when the reply is cut.
    pub when_cut: Fields,
    /// For a draft without items: ever shorter forms of the head, for where that does not fit.
    pub shorter_heads: Vec<Fields>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub section: String,
    /// With a key the section is an object, without one a list.
    pub key: Option<String>,
    pub value: Value,
    /// Where it stands among the items shown, if not in the order that they deserve room.
    pub position: u64,
}

impl Draft {
    pub fn new(head: Fields) -> Self {
        Self { head, ..Self::default() }
    }

    pub fn push(&mut self, section: &str, value: impl Into<Value>) {
        self.push_at(section, 0, value);
    }

    pub fn push_at(&mut self, section: &str, position: u64, value: impl Into<Value>) {
        self.items.push(Item { section: section.into(), key: None, value: value.into(), position });
    }

    pub fn insert(&mut self, section: &str, key: impl Into<String>, value: impl Into<Value>) {
        self.items.push(Item { section: section.into(), key: Some(key.into()), value: value.into(), position: 0 });
    }

    /// Counts items that were never drafted.
    pub fn leave_out(&mut self, section: &str, count: usize) {
        if count > 0 {
            self.beyond.push((section.into(), count));
        }
    }

    /// From the smallest reply to the whole one.
    pub fn steps(&self) -> usize {
        self.items.len().max(self.shorter_heads.len())
    }

    /// The reply with its first `shown` items.
    pub fn render(&self, shown: usize) -> Fields {
        if let Some(head) = self.shorter_heads.iter().rev().nth(shown) {
            return head.clone().into_iter().chain([("truncated".into(), true.into())]).collect();
        }
        let shown = shown.min(self.items.len());
        let mut reply = self.head.clone();
        let mut items: Vec<&Item> = self.items[..shown].iter().collect();
        items.sort_by_key(|item| item.position);
        for Item { section, key, value, .. } in items {
            let empty = || if key.is_some() { Value::Object(Fields::new()) } else { Value::Array(Vec::new()) };
            match (reply.entry(section).or_insert_with(empty), key) {
                (Value::Object(entries), Some(key)) => drop(entries.insert(key.clone(), value.clone())),
                (Value::Array(list), None) => list.push(value.clone()),
                _ => unreachable!("section {section} mixes keyed and unkeyed items"),
            }
        }
        let mut omitted = Fields::new();
        let cut = self.items[shown..].iter().map(|item| (&item.section, 1));
        for (section, count) in cut.chain(self.beyond.iter().map(|(section, count)| (section, *count))) {
            let total = omitted.entry(section).or_insert(0.into());
            *total = (total.as_u64().unwrap_or(0) + count as u64).into();
        }
        if !omitted.is_empty() {
            reply.insert("truncated".into(), true.into());
            reply.insert("omitted".into(), omitted.into());
            reply.extend(self.offset.map(|offset| ("next_offset".into(), (offset + shown).into())));
            reply.extend(self.when_cut.clone());
        }
        reply
    }
}
