//! `spatial_delta`, and the changes that a step answers with.

use super::snapshot::await_vocabulary;
use crate::tools::Session;
use stage_model::Result;
use stage_model::delta::{Baseline, Delta, Occasion};
use stage_model::draft::Draft;
use stage_model::estimate::{self, cheapest};
use stage_model::event::{self, EventKind};
use stage_model::frame::Frame;
use stage_model::perspective::Scope;
use stage_model::show::Fields;
use stage_probe_core::cursors::Kept;
use stage_wire::message::Answer;
use stage_wire::tools::looking::DeltaQuery;
use std::sync::Arc;

pub fn delta(session: &mut Session, query: DeltaQuery) -> Result<Answer> {
    let shared = session.shared;
    let since = match &query.since {
        Some(cursor) => Some(shared.cursors.lock().baseline(cursor)?.baseline.clone()),
        None => shared.callers.lock().get(&session.caller).baseline.clone(),
    };
    let mut draft = Draft::default();
    if since.is_none() {
        let restarted = shared.launch.as_ref().is_some_and(|launch| launch.restarts > 0);
        draft.head.extend(restarted.then(|| ("restarted".into(), true.into())));
        draft.head.insert("note".into(), "No earlier snapshot of this run, so all counts as added.".into());
    }
    await_vocabulary(session, &query.scope.filter.groups);
    let scope = query.scope.clone();
    let frame = session.on_main(move |game| game.capture(&scope))?;
    changes(session, &since.unwrap_or_default(), frame, &query.scope, Occasion::Asked, draft)
}

/// Completes `draft` with what changed, and makes that the caller's baseline.
pub fn changes(
    session: &mut Session,
    since: &Baseline,
    frame: Frame,
    scope: &Scope,
    occasion: Occasion,
    mut draft: Draft,
) -> Result<Answer> {
    let scene = |frame: &Frame| frame.scene.map(|scene| frame.node(scene).serial);
    if !since.frame.nodes.is_empty() && scene(&since.frame) != scene(&frame) {
        draft.head.insert("scene_changed".into(), frame.scene.map_or("none".into(), |scene| frame.path(scene)).into());
    }
    let (events, lost) = session.shared.recorder.events(since.frame.event_count..frame.event_count);
    // The caller knows its own input and actions, and has errors in `new_errors`.
    let news = events.iter().filter(|event| {
        !since.frame.nodes.is_empty() && !matches!(event.kind, EventKind::Input | EventKind::Action | EventKind::Error)
    });
    let mut events = event::digest(news).into_iter().peekable();
    // Events get up to half of the room before changes do, and what is left after.
    let mut room = (estimate::delta_bytes(session.budget) / 2) as isize;
    while let Some((_, place, event)) = events.next_if(|(kind, ..)| *kind < EventKind::Free && room > 0) {
        let event = serde_json::Value::from(event);
        room -= event.to_string().len() as isize;
        draft.push_at("events", place, event);
    }
    for (key @ (id, property), value) in frame.watched.iter().filter(|((_, property), _)| !property.contains(' ')) {
        if since.frame.watched.get(key) != Some(value) || !since.frame.holds(*id, frame.tag(*id).serial) {
            draft.insert("watched", format!("{}:{property}", frame.path(*id)), value.clone());
        }
    }
    let first_change = draft.items.len();
    let delta = Arc::new(Delta::new(since, frame, scope, occasion, session.budget, &mut draft)?);
    events
        .by_ref()
        .take(session.budget / cheapest::EVENT)
        .for_each(|(_, place, event)| draft.push_at("events", place, event));
    draft.leave_out("events", lost + events.count());
    let baseline = Arc::new(delta.baseline(usize::MAX));
    session.shared.callers.lock().get(&session.caller).baseline = Some(baseline.clone());
    let cursor = session.shared.cursors.lock().keep(Kept { baseline, delta: Some(delta) });
    draft.head.insert("cursor".into(), cursor.as_str().into());
    Ok(Answer::Changes { draft, cursor, first_change })
}

/// Takes back from a cursor the changes that its reply had no room for.
pub fn reported(session: &mut Session, cursor: &str, changes: usize) -> Result<Answer> {
    let delta = session.shared.cursors.lock().baseline(cursor)?.delta.take();
    if let Some(delta) = delta {
        let baseline = Arc::new(delta.baseline(changes));
        session.shared.callers.lock().get(&session.caller).baseline = Some(baseline.clone());
        session.shared.cursors.lock().baseline(cursor)?.baseline = baseline;
    }
    Ok(Fields::new().into())
}
