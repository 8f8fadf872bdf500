//! `history`, for the live recording. None of it needs the main thread.

use crate::tools::Session;
use stage_model::{Result, fields};
use stage_wire::message::Answer;
use stage_wire::tools::remembering::History;
use std::path::Path;

pub fn read(session: &mut Session, query: &History) -> Result<Answer> {
    let shared = session.shared;
    session.while_busy(|budget| {
        Ok(Answer::Draft(query.read(&shared.recorder.recording(), &shared.vocabulary(), budget)?))
    })
}

pub fn save(session: &mut Session, name: Option<&str>, file: Option<&Path>) -> Result<Answer> {
    let shared = session.shared;
    session.while_busy(|_| match file {
        Some(file) => shared.write_clip(file).map(|()| fields! {}.into()),
        None => {
            let (clip, ticks) = shared.save_clip(name)?;
            Ok(fields! { "clip": clip.name, "from_frame": ticks.start(), "to_frame": ticks.end(), "path": clip.path, "bytes": clip.metadata.len() }.into())
        }
    })
}
