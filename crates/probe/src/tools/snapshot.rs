//! `spatial_snapshot`.

use crate::tools::Session;
use stage_model::delta::Baseline;
use stage_model::entry::Detail;
use stage_model::snapshot::{self, SnapshotQuery};
use stage_model::{Result, history};
use stage_probe_core::cursors::Kept;
use stage_wire::message::Answer;
use stage_wire::tools::looking::At;
use std::sync::Arc;

pub fn snapshot(session: &mut Session, at: At<SnapshotQuery>) -> Result<Answer> {
    let (shared, query) = (session.shared, at.query);
    if at.at_frame.is_some() {
        let (frame, lag) = session.while_busy(|_| shared.recorder.recording().frame_at(at.at_frame))?;
        session.frame = Some(frame.tick);
        return Ok(Answer::SnapshotDraft(history::snapshot(
            &frame,
            lag,
            &shared.vocabulary(),
            &query,
            session.budget,
        )?));
    }
    let baseline = match &at.cursor {
        Some(cursor) => shared.cursors.lock().baseline(cursor)?.baseline.clone(),
        None => {
            let (scope, is_full) = (query.scope.clone(), query.detail == Some(Detail::Full));
            await_vocabulary(session, &scope.filter.groups);
            Arc::new(Baseline::new(session.on_main(move |game| {
                if is_full {
                    game.index.children();
                    game.index.read_layers();
                }
                game.capture(&scope)
            })?))
        }
    };
    query.scope.filter.check(&shared.vocabulary())?;
    session.frame = Some(baseline.frame.tick);
    let named_before = shared.callers.lock().get(&session.caller).named_clusters;
    let mut draft = snapshot::snapshot(&baseline.frame, &query, session.budget, named_before)?;
    let mut callers = shared.callers.lock();
    let caller = callers.get(&session.caller);
    if query.expand.is_none() {
        caller.named_clusters = draft.named_clusters;
    }
    draft.cursor = at.cursor.or_else(|| {
        caller.baseline = Some(baseline.clone());
        Some(shared.cursors.lock().keep(Kept { baseline, delta: None }))
    });
    Ok(Answer::SnapshotDraft(draft))
}

/// A name is not unknown until the project's files have been searched for it.
pub fn await_vocabulary(session: &Session, names: &[String]) {
    if !names.is_empty() {
        session.scan();
    }
}
