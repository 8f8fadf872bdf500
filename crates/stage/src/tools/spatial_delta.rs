use crate::reply::{Format, Reply};
use crate::tool::{Call, Tool};
use stage_model::Result;
use stage_wire::message::{self as wire, DeltaQuery};

pub fn tool() -> Tool {
    Tool::new("spatial_delta", "Only what changed, came, went and happened since you last looked, off screen too. Use instead of a second snapshot.", run).budget(600)
}

fn run(call: &Call, query: DeltaQuery) -> Result<Reply> {
    query.scope.check()?;
    call.relay(wire::Call::Delta(query), Format::Json)
}
