use crate::reply::{Format, Reply};
use crate::tool::{Call, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use stage_model::{Result, history};
use stage_model::tree::TreeQuery;
use stage_wire::message::{self as wire, Answer, At};

pub fn tool() -> Tool {
    Tool::new("scene_tree", "The running tree's structure, or find nodes in it. Runs of like siblings fold into `similar`.", run)
}

#[derive(Deserialize, JsonSchema)]
struct Params {
    #[serde(flatten)]
    at: At<TreeQuery>,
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
    at.query.check()?;
    if let Some(clip) = clip {
        let clip = call.caller.clip(&clip)?;
        let (frame, _) = clip.recording.frame_at(at.at_frame)?;
        let answer = Answer::Tree(history::tree(&frame, &clip.vocabulary, &at.query, call.budget)?);
        return Ok(call.fit(frame.tick, None, &answer, format));
    }
    call.relay(wire::Call::Tree(at), format)
}
