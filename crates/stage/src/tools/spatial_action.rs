use crate::reply::{Format, Reply};
use crate::tool::{Call, Tool};
use stage_model::Result;
use stage_wire::drive::Action;
use stage_wire::message as wire;

pub fn tool() -> Tool {
    Tool::new("spatial_action", "Change the running game (not its files), or run GDScript in it. Answers with the value read back.", run)
        .changes(&[])
        .destructive()
        .budget(400)
}

fn run(call: &Call, action: Action) -> Result<Reply> {
    call.relay(wire::Call::Action(action.into()), Format::Json)
}
