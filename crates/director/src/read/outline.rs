//! The items of a reading, and the reply that shows any number of them.

use serde_json::Value as Json;
use stage_model::fold::{self, Row, Style};
use stage_model::show::Fields;

use crate::json_view::Entry;

/// The least that a reply can grow by.
pub(super) enum Item {
    /// The next row.
    Node,
    /// Of the row with this number.
    Value(usize, String, Json),
    Connection(Json),
    Warning(String),
}

#[derive(Default)]
pub struct Outline {
    pub(super) head: Fields,
    /// What the top row is called in the reply.
    pub(super) label: &'static str,
    /// In the order of their items.
    pub(super) rows: Vec<Row>,
    /// By row.
    pub(super) value_counts: Vec<usize>,
    pub(super) items: Vec<Item>,
    /// There are only values, so `offset` counts those.
    pub(super) is_flat: bool,
    pub(super) offset: usize,
    pub(super) depth: usize,
    /// Under the top node, at any depth.
    pub(super) descendants: usize,
    pub(super) connection_count: usize,
    pub(super) warning_count: usize,
    pub(super) is_complete: bool,
}

impl Outline {
    /// One object with `count` values and no children.
    pub(super) fn flat(mut self, label: &'static str, fields: Fields, count: usize, entries: Vec<Entry>) -> Outline {
        let value_count = count.saturating_sub(self.offset);
        self.rows.push(Row { fields, ..Row::default() });
        self.value_counts.push(value_count);
        self.items.push(Item::Node);
        self.items.extend(entries.into_iter().skip(self.offset).map(|entry| Item::Value(0, entry.key, entry.value)));
        Outline { label, is_flat: true, is_complete: self.items.len() > value_count, ..self }
    }

    /// How many items there are beyond the smallest reply.
    pub fn step_count(&self) -> usize {
        self.items.len() - 1
    }

    /// The smallest reply and `steps` more items.
    pub fn render(&self, steps: usize) -> Fields {
        let mut values: Vec<Fields> = vec![Fields::new(); self.rows.len()];
        let (mut row_count, mut connections, mut warnings) = (0, Vec::new(), Vec::new());
        for item in &self.items[..=steps] {
            match item {
                Item::Node => row_count += 1,
                Item::Value(row, key, value) => drop(values[*row].insert(key.clone(), value.clone())),
                Item::Connection(fields) => connections.push(fields.clone()),
                Item::Warning(text) => warnings.push(text.clone()),
            }
        }
        let shown_values: usize = values.iter().map(Fields::len).sum();
        let tree = fold::nest(&self.rows[..row_count], Style::File, |row, fields| {
            let shown = std::mem::take(&mut values[row]);
            // Or a node whose values had no room would pass for one with none.
            let more = self.value_counts[row].saturating_sub(shown.len());
            fields.extend((!shown.is_empty()).then(|| ("properties".into(), shown.into())));
            fields.extend((more > 0 && self.rows.len() > 1).then(|| ("more_values".into(), more.into())));
        });
        let mut reply = self.head.clone();
        reply.insert(self.label.into(), tree.into());
        let omitted = [
            ("nodes", self.descendants.saturating_add(1).saturating_sub(row_count)),
            ("values", self.value_counts[..row_count].iter().sum::<usize>().saturating_sub(shown_values)),
            ("connections", self.connection_count - connections.len()),
            ("warnings", self.warning_count - warnings.len()),
        ];
        reply.extend((!warnings.is_empty()).then(|| ("warnings".into(), warnings.into())));
        reply.extend((!connections.is_empty()).then(|| ("connections".into(), connections.into())));
        if steps < self.step_count() || !self.is_complete {
            reply.insert("truncated".into(), true.into());
            reply.insert("omitted".into(), omitted.into_iter().filter(|(_, count)| *count > 0).collect());
            reply.extend(self.next_offset(row_count, shown_values).map(|next| ("next_offset".into(), next.into())));
        }
        reply
    }

    /// The top row's first child that is not shown, or its first such value.
    fn next_offset(&self, row_count: usize, shown_values: usize) -> Option<usize> {
        let (listed, end) = if self.is_flat {
            (shown_values.max(1), self.offset + self.value_counts[0])
        } else {
            let children = self.rows[1..row_count].iter().filter(|row| row.parent == 0);
            let mut indices: Vec<usize> = children.map(|row| row.index).collect();
            indices.sort_unstable();
            let unbroken = indices.into_iter().zip(self.offset..).take_while(|(index, wanted)| index == wanted);
            (unbroken.count(), self.rows[0].child_count)
        };
        Some(self.offset + listed).filter(|next| self.offset < *next && *next < end)
    }
}
