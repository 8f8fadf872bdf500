//! `diagnose`.

use crate::server::Session;
use stage_model::Result;
use stage_wire::message::Answer;
use stage_wire::tools::examining::DiagnoseQuery;

pub fn diagnose(session: &mut Session, query: DiagnoseQuery) -> Result<Answer> {
    let offset = query.offset;
    session.scan();
    let report = session.on_main(move |game| crate::diagnose::diagnose(game, &query))?;
    Ok(Answer::Draft(report.draft(offset, session.budget)))
}
