//! What happened, in order.

use super::unknown::Unknown;
use super::{GAP_REASON, Ticks, could_be, head, never_there};
use crate::Result;
use crate::draft::Draft;
use crate::estimate::cheapest;
use crate::event::{Event, EventKind, Party};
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
    // The tick before tells whether the node came or went in the first.
    let before = *recording.clamp(Some(ticks.start().saturating_sub(filter.node.is_some().into())), None)?.start();
    let mut replay =
        recording.replay(before..=*ticks.end(), Wanted { nodes: &nodes, events: true, ..Wanted::NOTHING })?;
    let mut draft = Draft::new(head(&ticks, 0));
    let (mut total, mut path, mut lost) = (0, None::<(u64, String)>, Unknown::default());
    let mut present = None::<Party>;
    while let Some(moment) = replay.advance()? {
        let frame = moment.frame;
        let id = binding.as_mut().map(|binding| binding.get(frame)).transpose()?.flatten();
        let (mut own, last_serial) = (Vec::new(), present.as_ref().map(|party| party.serial));
        if id.map(|id| frame.tag(id).serial) != last_serial {
            let came = id.map(|id| Party { serial: frame.tag(id).serial, path: frame.path(id) });
            path = came.as_ref().map(|it| (it.serial, format!("{}/", it.path.trim_end_matches('/')))).or(path);
            let went = std::mem::replace(&mut present, came.clone());
            own.extend(went.map(|node| own_event(&moment, EventKind::Free, node)));
            own.extend(came.filter(|_| frame.tick > before).map(|node| own_event(&moment, EventKind::Spawn, node)));
        }
        if frame.tick < *ticks.start() {
            continue;
        }
        if moment.events.iter().any(Event::is_gap) {
            lost.add(frame.tick, GAP_REASON);
        }
        let concerns = |event: &&Event| {
            let is_of = |(serial, below): &(u64, String)| {
                event.involves(*serial)
                    || last_serial.is_some_and(|serial| event.involves(serial))
                    || below == "/"
                    || event.node.iter().chain(&event.other).any(|party| party.path.starts_with(below))
            };
            binding.is_none() || path.as_ref().is_some_and(is_of)
        };
        let mut all: Vec<&Event> = moment.events.iter().filter(concerns).collect();
        for event in &own {
            if !all.contains(&event) {
                let first_spawn =
                    all.iter().position(|other| other.kind == EventKind::Spawn && event.kind == EventKind::Free);
                all.insert(first_spawn.unwrap_or(all.len()), event);
            }
        }
        for event in all {
            if filter.kinds.is_empty() || filter.kinds.contains(&event.kind) {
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
    draft.head.extend(lost.shown().filter(|_| filter.node.is_some() || !filter.kinds.is_empty()));
    if total == 0 && (filter.kinds.is_empty() || filter.kinds.contains(&EventKind::Signal)) {
        let note =
            "Of the engine's own signals, only contacts and button presses are recorded, unless a watch names them.";
        draft.head.insert("note".into(), note.into());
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

/// A node that comes or goes with an ancestor has no event in the recording, but the tree tells.
fn own_event(moment: &Moment, kind: EventKind, node: Party) -> Event {
    let recorded = moment.events.iter().find(|event| event.kind == kind && event.involves(node.serial));
    let name = if kind == EventKind::Free { "left the tree" } else { "" };
    recorded.cloned().unwrap_or_else(|| Event { node: Some(node), ..Event::new(moment.frame.tick, kind, name) })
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
