use crate::reply::{Format, Reply};
use crate::tool::{Call, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use stage_model::Result;
use stage_model::tree::TreeQuery;
use stage_wire::message::{self as wire, At};

pub fn tool() -> Tool {
    Tool::new("scene_tree", "The running tree's structure, or find nodes in it. Runs of like siblings fold into `similar`.", run)
}

#[derive(Deserialize, JsonSchema)]
struct Params {
    #[serde(flatten)]
    at: At<TreeQuery>,
    #[serde(default)]
    format: Format,
}

fn run(call: &Call, Params { at, format }: Params) -> Result<Reply> {
    at.query.check()?;
    call.relay(wire::Call::Tree(at), format)
}
