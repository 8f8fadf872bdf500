//! `screenshot`: gathers pixels or geometry. The `stage` program draws them.

mod cells;
mod colliders;
mod gathered;
mod map;
mod naming;
mod screen;
mod shapes;
mod sheet;
mod viewports;

use crate::tools::Session;
use stage_model::Result;
use stage_model::draft::Draft;
use stage_model::show::Fields;
use stage_wire::message::Answer;
use stage_wire::shot::Shot;
use stage_wire::tools::GameTool;
use stage_wire::tools::screenshot::{ScreenshotQuery, Subject};

pub fn screenshot(session: &mut Session, query: ScreenshotQuery) -> Result<Answer> {
    query.check()?;
    match query.view {
        Subject::Screen => screen::screen(session, query),
        Subject::Map => map::map(session, query),
    }
}

fn answer(head: Fields, shot: Shot) -> Result<Answer> {
    Ok(Answer::Shot { draft: Draft::new(head), packed: shot.pack()? })
}
