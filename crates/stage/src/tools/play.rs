use crate::reply::{Format, Reply};
use crate::tool::{Call, Tool};
use stage_model::Result;
use stage_wire::drive::Play;
use stage_wire::message as wire;

pub fn tool() -> Tool {
    Tool::new("play", "Step the game by exact ticks or until a condition, with input; answers with what changed and ends frozen. Or freeze, resume.", run)
        .changes(&[])
        .budget(300)
}

fn run(call: &Call, play: Play) -> Result<Reply> {
    call.relay(wire::Call::Play(play), Format::Json)
}
