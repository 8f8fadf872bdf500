//! The handlers of calls. They run on the connection's thread, and go to the main thread only to read and act.

mod delta;
mod snapshot;
mod status;
mod tree;

use crate::server::Session;
use stage_model::Result;
use stage_model::show::Fields;
use stage_wire::message::{Answer, Call};

pub fn answer(session: &mut Session, call: Call) -> Result<Answer> {
    match call {
        Call::Settle => status::settle(session),
        Call::Status => status::status(session),
        Call::Quit => status::quit(session),
        Call::Cancel => Ok(Fields::new().into()),
        Call::Snapshot(at) => snapshot::snapshot(session, at),
        Call::Tree(at) => tree::tree(session, at),
        Call::Delta(query) => delta::delta(session, query),
        Call::Reported { cursor, changes } => delta::reported(session, &cursor, changes),
        Call::Logs(query) => Ok(Answer::Draft(session.shared.log.lock().0.draft(&query, session.budget))),
    }
}
