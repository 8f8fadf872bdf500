use crate::client::call::Call;
use crate::reply::Reply;
use stage_model::snapshot::SnapshotQuery;
use stage_model::{Result, history};
use stage_wire::message::{self as wire, Answer};
use stage_wire::tools::looking::{At, Format};

pub fn run(call: &Call, mut at: At<SnapshotQuery>) -> Result<Reply> {
    at.query.as_text = at.format == Format::Text;

    if let Some(clip) = at.clip {
        let clip = call.caller.clip(&clip)?;
        let (frame, lag) = clip.recording.frame_at(at.at_frame)?;
        let answer = Answer::SnapshotDraft(history::snapshot(&frame, lag, &clip.vocabulary, &at.query, call.budget)?);
        return Ok(call.fit(frame.tick, None, &answer, at.format));
    }
    call.relay(wire::Call::tool(&at), at.format)
}
