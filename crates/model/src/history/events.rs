//! What happened, in order.

use super::{GAP_REASON, Ticks, could_be, head, never_there};
use crate::Result;
use crate::draft::Draft;
use crate::estimate::cheapest;
use crate::event::{Event, EventKind};
use crate::fields;
use crate::node::Family;
use crate::recording::{Moment, Need, Recording, Sought, Wanted};
use crate::reference::Binding;
use crate::state::flag;
use serde_json::Value;
use std::cell::Cell;

pub struct EventFilter<'a> {
    pub node: Option<&'a str>,
    pub kinds: &'a [EventKind],
    pub offset: usize,
}

/// In order of time. Those of a node take in those of the nodes below it.
pub fn events(recording: &Recording, filter: &EventFilter, ticks: Ticks, budget: usize) -> Result<Draft> {
    let mut binding = filter.node.map(|reference| Binding::new(reference.into()));
    let (is_named, has_rigid_bodies) = (could_be(filter.node), Cell::new(false));
    let nodes = |node: &Sought| {
        has_rigid_bodies.set(has_rigid_bodies.get() || node.kind.family == Family::RigidBody);
        if is_named(node) { Need::Presence } else { Need::Nothing }
    };
    let mut replay = recording.replay(ticks.clone(), Wanted { nodes: &nodes, events: true, ..Wanted::NOTHING })?;
    let mut draft = Draft::new(head(&ticks, 0));
    let (mut total, mut path, mut lost) = (0, None::<(u64, String)>, None::<[u64; 2]>);
    while let Some(moment) = replay.advance()? {
        if moment.events.iter().any(Event::is_gap) {
            lost.get_or_insert([moment.frame.tick; 2])[1] = moment.frame.tick;
        }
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
        for event in moment.events.iter().filter(|event| filter.kinds.is_empty() || filter.kinds.contains(&event.kind))
        {
            if binding.is_none() || path.as_ref().is_some_and(|path| concerns(event, path)) {
                total += 1;
                if total > filter.offset && draft.items.len() <= budget / cheapest::EVENT {
                    draft.push("events", event.shown());
                }
            }
        }
    }
    if let Some(reference) = filter.node.filter(|_| path.is_none()) {
        return Err(never_there(recording, &ticks, reference));
    }
    // Unfiltered, the list has a marker in each such tick.
    if let Some(frames) = lost.filter(|_| filter.node.is_some() || !filter.kinds.is_empty()) {
        draft.head.insert("unknown".into(), fields! { "frames": frames, "why": GAP_REASON }.into());
    }
    if has_rigid_bodies.get() && (filter.kinds.is_empty() || filter.kinds.contains(&EventKind::Contact)) {
        let below = path.as_ref().map_or("/", |(_, below)| below);
        draft.head.extend(unmonitored(recording, *ticks.end(), below)?);
    }
    draft.head.extend(fields! { "total": total, "events": [] });
    draft.leave_out("events", total.saturating_sub(filter.offset + draft.items.len()));
    draft.offset = Some(filter.offset);
    Ok(draft)
}

/// Names the rigid bodies at or below a path whose contacts are missing from the events, lest that pass for none.
fn unmonitored(recording: &Recording, tick: u64, below: &str) -> Result<Option<(String, Value)>> {
    let nodes = |node: &Sought| if node.kind.family == Family::RigidBody { Need::State } else { Need::Nothing };
    let mut replay = recording.replay(tick..=tick, Wanted { nodes: &nodes, ..Wanted::NOTHING })?;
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
