//! The steps of a reading, and the reply after any number of them.

use serde_json::{Value as Json, json};

use super::Fields;
use super::values::Entry;

pub(super) struct Row {
    pub(super) path: String,
    pub(super) parent: usize,
    pub(super) depth: usize,
    /// Among its siblings.
    pub(super) index: usize,
    pub(super) fields: Fields,
    pub(super) child_count: usize,
    pub(super) value_count: usize,
    /// How many like siblings follow it, and the last one's name.
    pub(super) similar: Option<(usize, String)>,
}

pub(super) enum Step {
    Node(usize),
    Value(usize, String, Json),
    Connection(Json),
    Warning(String),
}

#[derive(Default)]
pub struct Outline {
    pub(super) head: Fields,
    /// What the top row is called in the reply.
    pub(super) label: &'static str,
    pub(super) rows: Vec<Row>,
    pub(super) steps: Vec<Step>,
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
        self.rows.push(Row {
            path: String::new(),
            parent: 0,
            depth: 0,
            index: 0,
            fields,
            child_count: 0,
            value_count,
            similar: None,
        });
        self.steps.push(Step::Node(0));
        self.steps.extend(entries.into_iter().skip(self.offset).map(|entry| Step::Value(0, entry.key, entry.value)));
        Outline { label, is_complete: self.steps.len() > value_count, ..self }
    }

    /// How many steps there are beyond the smallest reply.
    pub fn step_count(&self) -> usize {
        self.steps.len() - 1
    }

    /// The reply after `steps` steps.
    pub fn render(&self, steps: usize) -> Fields {
        let mut values: Vec<Fields> = vec![Fields::new(); self.rows.len()];
        let (mut children, mut connections) = (vec![Vec::new(); self.rows.len()], Vec::new());
        let (mut row_count, mut warnings) = (0, Vec::new());
        for step in &self.steps[..=steps] {
            match step {
                Step::Node(row) => {
                    children[self.rows[*row].parent].extend((*row > 0).then_some(*row));
                    row_count += 1;
                }
                Step::Value(row, key, value) => drop(values[*row].insert(key.clone(), value.clone())),
                Step::Connection(fields) => connections.push(fields.clone()),
                Step::Warning(text) => warnings.push(text.clone()),
            }
        }
        children.iter_mut().for_each(|rows| rows.sort_by_key(|row| self.rows[*row].index));
        let shown_values: usize = values.iter().map(Fields::len).sum();
        let mut reply = self.head.clone();
        reply.insert(self.label.into(), self.render_row(0, &mut values, &children).into());
        let omitted = [
            ("nodes", self.descendants.saturating_add(1).saturating_sub(row_count)),
            (
                "values",
                self.rows[..row_count].iter().map(|row| row.value_count).sum::<usize>().saturating_sub(shown_values),
            ),
            ("connections", self.connection_count - connections.len()),
            ("warnings", self.warning_count - warnings.len()),
        ];
        reply.extend((!warnings.is_empty()).then(|| ("warnings".into(), warnings.into())));
        reply.extend((!connections.is_empty()).then(|| ("connections".into(), connections.into())));
        if steps < self.step_count() || !self.is_complete {
            reply.insert("truncated".into(), true.into());
            reply.insert("omitted".into(), omitted.into_iter().filter(|(_, count)| *count > 0).collect());
            let listed = children[0]
                .iter()
                .zip(self.offset..)
                .take_while(|(row, index)| self.rows[**row].index == *index)
                .count();
            let (next, end) = match self.rows[0].path.is_empty() {
                true => (self.offset + shown_values.max(1), self.offset + self.rows[0].value_count),
                false => (self.offset + listed, self.rows[0].child_count),
            };
            reply.extend((self.offset < next && next < end).then(|| ("next_offset".into(), next.into())));
        }
        reply
    }

    fn render_row(&self, row: usize, values: &mut [Fields], children: &[Vec<usize>]) -> Fields {
        let mut fields = self.rows[row].fields.clone();
        let shown = std::mem::take(&mut values[row]);
        // Or a node whose values had no room would pass for one with none.
        let more = self.rows[row].value_count.saturating_sub(shown.len());
        fields.extend((!shown.is_empty()).then(|| ("properties".into(), shown.into())));
        fields.extend((more > 0 && self.rows.len() > 1).then(|| ("more_values".into(), more.into())));
        let (mut listed, mut accounted) = (Vec::new(), 0);
        for (at, &child) in children[row].iter().enumerate() {
            let mut child_fields = self.render_row(child, values, children);
            let next_shows =
                children[row].get(at + 1).is_some_and(|next| self.rows[*next].index == self.rows[child].index + 1);
            if let Some((count, last)) = self.rows[child].similar.as_ref().filter(|_| !next_shows) {
                child_fields.insert("similar".into(), json!({"count": count, "last": last}));
                accounted += count;
            }
            listed.push(Json::Object(child_fields));
        }
        if accounted + listed.len() < self.rows[row].child_count {
            fields.insert("child_count".into(), self.rows[row].child_count.into());
        }
        fields.extend((!listed.is_empty()).then(|| ("children".into(), listed.into())));
        fields
    }
}
