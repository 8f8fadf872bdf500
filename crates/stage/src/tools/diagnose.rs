use crate::reply::{Format, Reply};
use crate::tool::{Call, Tool};
use stage_model::Result;
use stage_wire::diagnose::DiagnoseQuery;
use stage_wire::message as wire;

pub fn tool() -> Tool {
    let description = "Why a node does not collide, show or take a click: the property at fault and its fix. \
                       No question: sweep the scene for faults.";
    Tool::new("diagnose", description, run).budget(600)
}

fn run(call: &Call, query: DiagnoseQuery) -> Result<Reply> {
    query.check()?;
    call.relay(wire::Call::Diagnose(query), Format::Json)
}
