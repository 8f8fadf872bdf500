use crate::reply::{Format, Reply};
use crate::tool::{Call, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use stage_model::Result;
use stage_model::snapshot::SnapshotQuery;
use stage_wire::message::{self as wire, At};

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
    #[serde(default)]
    format: Format,
}

fn run(call: &Call, Params { at, format }: Params) -> Result<Reply> {
    at.query.scope.check()?;
    call.relay(wire::Call::Snapshot(at), format)
}
