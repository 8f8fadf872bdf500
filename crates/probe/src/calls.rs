//! The handlers of calls. They run on the connection's thread, and go to the main thread only to read and act.

mod action;
mod delta;
mod diagnose;
mod history;
mod inspect;
mod play;
mod query;
mod screenshot;
pub mod snapshot;
mod status;
mod tree;
mod watch;

use crate::server::Session;
use stage_model::Result;
use stage_model::show::Fields;
use stage_wire::message::{Answer, Call};

pub fn answer(session: &mut Session, call: Call) -> Result<Answer> {
    match call {
        Call::Settle => status::settle(session),
        Call::Status => status::status(session),
        Call::Identify => Ok(crate::server::identity(session.shared).into()),
        Call::Close(close) => status::close(session, close),
        Call::Cancel => Ok(Fields::new().into()),
        Call::Snapshot(at) => snapshot::snapshot(session, at),
        Call::Screenshot(query) => screenshot::screenshot(session, query),
        Call::Tree(at) => tree::tree(session, at),
        Call::Inspect(query) => inspect::inspect(session, query),
        Call::Query(query) => query::query(session, query),
        Call::Delta(query) => delta::delta(session, query),
        Call::Reported { cursor, changes } => delta::reported(session, &cursor, changes),
        Call::Play(play) => play::play(session, play),
        Call::Action(action) => action::act(session, *action),
        Call::Watch(query) => watch::watch(session, query),
        Call::Expect(conditions) => watch::expect(session, &conditions),
        Call::Check(place) => watch::check(session, place),
        Call::History(query) => history::read(session, &query),
        Call::Save { name, file } => history::save(session, name.as_deref(), file.as_deref()),
        Call::Diagnose(query) => diagnose::diagnose(session, query),
        Call::Logs(query) => Ok(Answer::Draft(session.shared.log.lock().0.draft(&query, session.budget))),
    }
}
