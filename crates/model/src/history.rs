//! Questions to a recording.

mod compare;
mod events;
mod facts;
mod find;
mod thin;
mod track;
mod unknown;

pub use compare::{Difference, compare, overlap};
pub use events::{EventFilter, events};
pub use facts::Recorded;
pub use find::find;
pub use track::track;
pub use unknown::Unknown;

use crate::children::Children;
use crate::filter::Vocabulary;
use crate::frame::Frame;
use crate::node::NodeId;
use crate::recording::{Recording, Sought};
use crate::reference::last_name;
use crate::show::Fields;
use crate::snapshot::{self, SnapshotDraft, SnapshotQuery};
use crate::state::flag;
use crate::tree::{Details, Include, Survey, TreeAnswer, TreeQuery};
use crate::{Failure, Result, fail, field, fields, suggest};
use serde_json::{Value, json};
use std::ops::RangeInclusive;

const GAP_REASON: &str = "more happened than a tick records";

pub type Ticks = RangeInclusive<u64>;

fn head(ticks: &Ticks, lag: u32) -> Fields {
    let mut head = fields! { "from_frame": ticks.start(), "to_frame": ticks.end() };
    head.extend(lag_note(lag));
    head
}

pub fn lag_note(lag: u32) -> Option<(String, Value)> {
    (lag > 0).then(|| {
        (
            "note".into(),
            format!("Large scene: a node that had been still may show a change up to {lag} ticks late, and miss a shorter one.").into(),
        )
    })
}

fn recorded(frame: &Frame, id: NodeId, path: &[String]) -> Result<Value> {
    field::read(frame, id, path).ok_or_else(|| {
        let (property, known) = (path.join(":"), field::names(frame, id));
        let near = suggest::near_misses(&path[0], known.iter().copied(), 1)
            .first()
            .map(|near| format!(" Did you mean {near:?}?"));
        let call = json!({ "action": "add", "node": frame.path(id), "properties": [property] });
        Failure::new(format!(
            "{property:?} of {} was not recorded.{} spatial_watch {call} records it from then on.",
            frame.path(id),
            near.unwrap_or_default()
        ))
    })
}

/// Whether a node could be the one that any of the references means.
fn could_be<'a>(references: impl IntoIterator<Item = &'a str>) -> Box<dyn Fn(&Sought) -> bool> {
    let names: Vec<Option<String>> = references.into_iter().map(|it| last_name(it).map(String::from)).collect();
    Box::new(move |node| names.iter().any(|name| name.as_ref().is_none_or(|name| name == node.name)))
}

/// Whether a recorded value may be needed to read any of these paths.
fn starts_any<'a>(paths: impl Iterator<Item = &'a [String]>) -> Box<dyn Fn(&str) -> bool> {
    let starts: Vec<String> = paths.flat_map(|path| path.iter().take(2).cloned()).collect();
    // `value` stands for whatever a control shows, and names with a space are the frame's own notes.
    let needs_all = starts.iter().any(|start| start == "value");
    Box::new(move |name| {
        needs_all || name.contains(' ') || starts.iter().any(|it| name.split([':', '.']).next() == Some(it))
    })
}

/// The error for a reference that named no node in any of these ticks.
fn never_there(recording: &Recording, ticks: &Ticks, reference: &str) -> Failure {
    let missing = recording.frame_at(Some(*ticks.end())).and_then(|(frame, _)| frame.resolve(reference)).err();
    Failure::new(format!(
        "In frames {} to {}: {}",
        ticks.start(),
        ticks.end(),
        missing.map(|failure| failure.message).unwrap_or_default()
    ))
}

/// `spatial_snapshot`, in a recorded frame.
pub fn snapshot(
    frame: &Frame,
    lag: u32,
    vocabulary: &Vocabulary,
    query: &SnapshotQuery,
    budget: usize,
) -> Result<SnapshotDraft> {
    query.scope.filter.check(vocabulary)?;
    let mut picture = snapshot::snapshot(frame, query, budget, crate::estimate::named_clusters(0))?;
    picture.notes.extend(lag_note(lag));
    Ok(picture)
}

/// `scene_tree`, in a recorded frame.
pub fn tree(frame: &Frame, vocabulary: &Vocabulary, query: &TreeQuery, budget: usize) -> Result<TreeAnswer> {
    if query.includes(Include::ProcessMode) {
        fail!("process_mode is not recorded. spatial_watch records it for a node, and `properties` then reads it.");
    }
    let children = Children::new(frame);
    let mut survey =
        Survey { frame, children: &children, vocabulary, query, details: &mut RecordedDetails { frame, query } };
    for property in &query.properties {
        let path = field::split(property);
        if !frame.nodes.iter().any(|(id, _)| field::read(frame, id, &path).is_some()) {
            fail!("{property:?} was not recorded for any node. spatial_watch records a node's property from then on.");
        }
    }
    let listed = survey.listed()?;
    survey.answer(listed.as_deref(), budget)
}

struct RecordedDetails<'a> {
    frame: &'a Frame,
    query: &'a TreeQuery,
}

impl Details for RecordedDetails<'_> {
    fn read(&mut self, id: NodeId) -> Result<Fields> {
        let mut fields = Fields::new();
        if self.query.includes(Include::Visible) && self.frame.anchor(id) == Some(id) {
            let visible = self
                .frame
                .states
                .get(id)
                .map_or("not recorded".into(), |state| state.physical.has(flag::VISIBLE).into());
            fields.insert("visible".into(), visible);
        }
        let properties = self.query.properties.iter();
        fields.extend(
            properties.filter_map(|name| Some((name.clone(), field::read(self.frame, id, &field::split(name))?))),
        );
        Ok(fields)
    }

    fn texts(&mut self, id: NodeId) -> Vec<String> {
        let shows_text = self.frame.kind(id).readouts.iter().any(|readout| readout == "text");
        let text = shows_text.then(|| field::read(self.frame, id, &["text".into()])).flatten();
        text.iter().filter_map(|text| text.as_str().map(String::from)).collect()
    }
}
