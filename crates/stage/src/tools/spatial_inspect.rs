use crate::reply::{Format, Reply};
use crate::tool::{Call, Tool};
use stage_model::Result;
use stage_wire::inspect::InspectQuery;
use stage_wire::message as wire;

pub fn tool() -> Tool {
    let description = "One node in depth: script variables (state), what it stands on and touches, connections, \
                       or properties by name.";
    Tool::new("spatial_inspect", description, run).budget(1000)
}

fn run(call: &Call, query: InspectQuery) -> Result<Reply> {
    call.relay(wire::Call::Inspect(query), Format::Json)
}
