//! Questions to a recording.

mod compare;
mod facts;
mod thin;
mod track;

pub use compare::{Difference, compare, overlap};
pub use facts::Recorded;
pub use track::track;

use crate::children::Children;
use crate::condition::{Condition, Verdict};
use crate::draft::Draft;
use crate::event::{Event, EventKind};
use crate::filter::Vocabulary;
use crate::frame::Frame;
use crate::node::{Family, Node, NodeId};
use crate::recording::{Moment, Recording};
use crate::reference::{Binding, last_name};
use crate::show::Fields;
use crate::snapshot::{self, SnapshotDraft, SnapshotQuery};
use crate::state::flag;
use crate::tree::{Details, Include, Survey, TreeAnswer, TreeQuery};
use crate::{Failure, Result, fail, field, fields, suggest};
use serde_json::{Value, json};
use std::ops::RangeInclusive;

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
            format!("Large scene: a node that had been still may show a change up to {lag} ticks late.").into(),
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

/// Whether a node could be the one that a reference means.
fn could_be(references: Vec<String>) -> impl Fn(&Node) -> bool {
    move |node| references.iter().any(|reference| last_name(reference).is_none_or(|name| name == node.name))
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

/// The ranges of ticks in which a condition held, and what happened as the first began.
pub fn find(recording: &Recording, vocabulary: &Vocabulary, source: &str, ticks: Ticks) -> Result<Draft> {
    let mut condition = Condition::new(source)?;
    condition.check_groups(vocabulary)?;
    let wanted = could_be(condition.bindings().iter().map(|binding| binding.reference.clone()).collect());
    let (mut replay, mut ranges, mut lag, mut at_first) =
        (recording.replay(ticks.clone(), &wanted), Vec::<[u64; 2]>::new(), 0, Vec::new());
    let (mut answered, mut unanswered) = (false, None);
    while let Some(moment) = replay.advance()? {
        let tick = moment.frame.tick;
        lag = lag.max(moment.lag());
        // A watch may have begun to record what the condition reads only part of the way in.
        let verdict = condition
            .evaluate(&mut Recorded { moment: &moment, vocabulary })
            .map_err(|failure| unanswered.get_or_insert((failure, tick, tick)).2 = tick);
        answered |=
            verdict.is_ok() && !condition.bindings().iter().any(Binding::is_absent) || verdict == Ok(Verdict::Holds);
        if verdict != Ok(Verdict::Holds) {
            continue;
        }
        if ranges.is_empty() {
            let serials: Vec<u64> = condition.bindings().iter().filter_map(Binding::last_serial).collect();
            at_first = moment
                .events()
                .filter(|event| serials.iter().any(|serial| event.involves(*serial)))
                .take(4)
                .map(Event::shown)
                .collect();
        }
        match ranges.last_mut() {
            Some([_, last]) if *last + 1 == tick => *last = tick,
            _ => ranges.push([tick, tick]),
        }
    }
    if let Some(unseen) = condition.needed().find(|binding| binding.last_serial().is_none()) {
        return Err(never_there(recording, &ticks, &unseen.reference));
    }
    let mut draft = Draft::new(head(&ticks, lag));
    match unanswered {
        Some((failure, ..)) if !answered => return Err(failure),
        Some((failure, first, last)) => {
            let why = failure.message.split(". ").next().unwrap_or_default();
            draft
                .head
                .insert("unknown".into(), json!({ "frames": [first, last], "why": crate::show::shorten(why, 120) }));
        }
        None => {}
    }
    draft.head.insert("frames".into(), json!([]));
    ranges.iter().take(5000).for_each(|range| draft.push("frames", range.to_vec()));
    draft.leave_out("frames", ranges.len().saturating_sub(5000));
    at_first.into_iter().for_each(|event| draft.push("events_at_first", event));
    Ok(draft)
}

pub struct EventFilter<'a> {
    pub node: Option<&'a str>,
    pub kinds: &'a [EventKind],
    pub offset: usize,
}

/// In order of time. Those of a node take in those of the nodes below it.
pub fn events(recording: &Recording, filter: &EventFilter, ticks: Ticks, budget: usize) -> Result<Draft> {
    let mut binding = filter.node.map(|reference| Binding::new(reference.into()));
    let (mut replay, mut path) = (recording.replay(ticks.clone(), &|_| false), None::<(u64, String)>);
    let mut draft = Draft::new(head(&ticks, 0));
    let (mut total, mut rigid_kinds) = (0, Vec::new());
    while let Some(moment) = replay.advance()? {
        let new_kinds = moment.frame.kinds.iter().skip(rigid_kinds.len());
        rigid_kinds.extend(new_kinds.map(|kind| kind.family == Family::RigidBody));
        if let Some(id) = binding.as_mut().map(|binding| binding.get(moment.frame)).transpose()?.flatten()
            && path.as_ref().is_none_or(|(serial, _)| !moment.frame.holds(id, *serial))
        {
            path = Some((moment.frame.node(id).serial, format!("{}/", moment.frame.path(id).trim_end_matches('/'))));
        }
        let concerns = |event: &Event, (serial, below): &(u64, String)| {
            event.involves(*serial)
                || below == "/"
                || event.node.iter().chain(&event.other).any(|party| party.path.starts_with(below))
        };
        for event in moment.events().filter(|event| filter.kinds.is_empty() || filter.kinds.contains(&event.kind)) {
            if binding.is_none() || path.as_ref().is_some_and(|path| concerns(event, path)) {
                total += 1;
                if total > filter.offset && draft.items.len() <= budget / 10 {
                    draft.push("events", event.shown());
                }
            }
        }
    }
    if let Some(reference) = filter.node.filter(|_| path.is_none()) {
        return Err(never_there(recording, &ticks, reference));
    }
    if filter.kinds.is_empty() || filter.kinds.contains(&EventKind::Contact) {
        let below = path.as_ref().map_or("/", |(_, below)| below);
        draft.head.extend(unmonitored(recording, *ticks.end(), &rigid_kinds, below)?);
    }
    draft.head.extend(fields! { "total": total, "events": [] });
    draft.leave_out("events", total.saturating_sub(filter.offset + draft.items.len()));
    draft.offset = Some(filter.offset);
    Ok(draft)
}

/// Names the rigid bodies at or below a path whose contacts are missing from the events, lest that pass for none.
fn unmonitored(recording: &Recording, tick: u64, rigid_kinds: &[bool], below: &str) -> Result<Option<(String, Value)>> {
    if !rigid_kinds.contains(&true) {
        return Ok(None);
    }
    let is_rigid = |node: &Node| rigid_kinds.get(node.kind as usize) == Some(&true);
    let mut replay = recording.replay(tick..=tick, &is_rigid);
    let Some(Moment { frame, .. }) = replay.advance()? else { return Ok(None) };
    let bodies = frame
        .states
        .iter()
        .filter(|(id, state)| state.physical.has(flag::UNMONITORED) && frame.tags.get(*id).is_some());
    let mut paths =
        bodies.map(|(id, _)| frame.path(id)).filter(|path| below == "/" || format!("{path}/").starts_with(below));
    Ok(paths.next().map(|first| {
        let more =
            Some(paths.count()).filter(|more| *more > 0).map(|more| format!(" and {more} more")).unwrap_or_default();
        let why = "contact_monitor is off. Set it and max_contacts_reported, or spatial_inspect shows what touches now";
        ("contacts_not_recorded".into(), format!("{first}{more}: {why}").into())
    }))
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
