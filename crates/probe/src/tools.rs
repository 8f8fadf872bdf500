//! The handlers of calls. They run on the connection's thread, and go to the main thread only to read and act.

mod action;
mod delta;
mod diagnose;
mod history;
mod inspect;
mod play;
mod query;
mod screenshot;
mod session;
mod snapshot;
mod status;
mod tree;
mod watch;

pub use session::Session;

use stage_model::log::LogQuery;
use stage_model::show::{Fields, shorten};
use stage_model::snapshot::SnapshotQuery;
use stage_model::tree::TreeQuery;
use stage_model::{Result, fail};
use stage_wire::message::{Answer, Call};
use stage_wire::tools::looking::{self, At};
use stage_wire::tools::screenshot::ScreenshotQuery;
use stage_wire::tools::{GameTool, ToolCall, driving, examining, remembering};

pub fn answer(session: &mut Session, call: Call) -> Result<Answer> {
    match call {
        Call::Settle => status::settle(session),
        Call::Status => status::status(session),
        Call::Identify => Ok(status::identity(session.shared).into()),
        Call::Close(close) => status::close(session, close),
        Call::Cancel => Ok(Fields::new().into()),
        Call::Tool(call) => tool(session, &call),
        Call::Reported { cursor, changes } => delta::reported(session, &cursor, changes),
        Call::Expect(conditions) => watch::expect(session, &conditions),
        Call::Check(place) => watch::check(session, place),
        Call::Save { name, file } => history::save(session, name.as_deref(), file.as_deref()),
    }
}

fn tool(session: &mut Session, call: &ToolCall) -> Result<Answer> {
    match call.name.as_str() {
        At::<SnapshotQuery>::NAME => snapshot::snapshot(session, call.parameters()?),
        At::<TreeQuery>::NAME => tree::tree(session, call.parameters()?),
        looking::DeltaQuery::NAME => delta::delta(session, call.parameters()?),
        examining::InspectQuery::NAME => inspect::inspect(session, call.parameters()?),
        examining::SpatialQuery::NAME => query::query(session, call.parameters()?),
        examining::DiagnoseQuery::NAME => diagnose::diagnose(session, call.parameters()?),
        LogQuery::NAME => Ok(logs(session, &call.parameters()?)),
        ScreenshotQuery::NAME => screenshot::screenshot(session, call.parameters()?),
        driving::Play::NAME => play::play(session, call.parameters()?),
        driving::Action::NAME => action::act(session, call.parameters()?),
        remembering::Watch::NAME => watch::watch(session, call.parameters()?),
        remembering::History::NAME => history::read(session, &call.parameters()?),
        name => fail!("This game's version of Stage has no tool {:?}. Start it again.", shorten(name, 60)),
    }
}

fn logs(session: &Session, query: &LogQuery) -> Answer {
    Answer::Draft(session.shared.log.lock().0.draft(query, session.budget))
}
