//! Outlines of a tree in which a run of like siblings shows as its first node and a `similar` count.
//!
//! What makes siblings alike, and which rows deserve room first, is for the caller to say.

use crate::show::Fields;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// One node of an outline. The top node is row 0, and parents come before their children.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Row {
    pub parent: usize,
    /// Among its siblings.
    pub index: usize,
    pub child_count: usize,
    pub fields: Fields,
    /// The like siblings that follow it. It stands for them until the next of them has a row.
    pub similar: Option<Similar>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Similar {
    count: usize,
    last: String,
}

impl Similar {
    /// `None` if no sibling follows.
    pub fn of<T>(following: &[T], name: impl FnOnce(&T) -> String) -> Option<Similar> {
        following.last().map(|last| Similar { count: following.len(), last: name(last) })
    }
}

/// Each run of like siblings, with the place of its first.
pub fn runs<T>(siblings: &[T], alike: impl FnMut(&T, &T) -> bool) -> impl Iterator<Item = (usize, &[T])> {
    siblings.chunk_by(alike).scan(0, |next, run| Some((std::mem::replace(next, *next + run.len()), run)))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// A running game's tree: `similar` comes before `children`, and a leaf has an empty list of those.
    Game,
    /// A scene file's tree: `similar` comes last, and a leaf has no `children`.
    File,
}

/// The top row with the others nested in it. `extend` adds to the fields of the row with that number.
pub fn nest(rows: &[Row], style: Style, mut extend: impl FnMut(usize, &mut Fields)) -> Fields {
    // By row: its children.
    let mut below: Vec<Vec<usize>> = vec![Vec::new(); rows.len()];
    for (number, row) in rows.iter().enumerate().skip(1) {
        below[row.parent].push(number);
    }
    let mut folded: Vec<Option<&Similar>> = vec![None; rows.len()];
    for siblings in &mut below {
        siblings.sort_by_key(|number| rows[*number].index);
        for (at, &number) in siblings.iter().enumerate() {
            let next_shows = siblings.get(at + 1).is_some_and(|next| rows[*next].index == rows[number].index + 1);
            folded[number] = rows[number].similar.as_ref().filter(|_| !next_shows);
        }
    }
    let mut done = vec![Fields::new(); rows.len()];
    for (number, (row, children)) in rows.iter().zip(&below).enumerate().rev() {
        let mut fields = row.fields.clone();
        extend(number, &mut fields);
        let mut similar =
            folded[number].map(|Similar { count, last }| ("similar".into(), json!({ "count": count, "last": last })));
        fields.extend(similar.take_if(|_| style == Style::Game));
        let hidden: usize = children.iter().filter_map(|child| folded[*child]).map(|similar| similar.count).sum();
        if children.len() + hidden < row.child_count {
            fields.insert("child_count".into(), row.child_count.into());
        }
        if !children.is_empty() || style == Style::Game && row.child_count == 0 {
            let listed = children.iter().map(|child| Value::Object(std::mem::take(&mut done[*child])));
            fields.insert("children".into(), listed.collect());
        }
        fields.extend(similar);
        done[number] = fields;
    }
    done.into_iter().next().unwrap_or_default()
}
