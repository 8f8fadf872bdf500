use crate::reply::{Format, Reply};
use crate::tool::{Call, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use stage_model::{Result, history};
use stage_model::snapshot::SnapshotQuery;
use stage_wire::message::{self as wire, Answer, At};

pub fn tool() -> Tool {
    Tool::new(
        "spatial_snapshot",
        "Start here. What is in the game now: positions, velocities, script variables, UI text, most important first. \
         Lists what is on screen (in 3D within radius 50), or what is around focal_node or focal_point.",
        run,
    )
}

#[derive(Deserialize, JsonSchema)]
struct Params {
    #[serde(flatten)]
    at: At<SnapshotQuery>,
    /// A saved run to read
    ///
    /// Its name or file, in place of the live game
    clip: Option<String>,
    /// text: fewer tokens
    ///
    /// The same facts as an outline
    #[serde(default)]
    format: Format,
}

fn run(call: &Call, Params { mut at, clip, format }: Params) -> Result<Reply> {
    at.query.as_text = format == Format::Text;
    at.query.scope.check()?;
    if let Some(clip) = clip {
        let clip = call.caller.clip(&clip)?;
        let (frame, lag) = clip.recording.frame_at(at.at_frame)?;
        let answer = Answer::Picture(history::snapshot(&frame, lag, &clip.vocabulary, &at.query, call.budget)?);
        return Ok(call.fit(frame.tick, None, &answer, format));
    }
    call.relay(wire::Call::Snapshot(at), format)
}
