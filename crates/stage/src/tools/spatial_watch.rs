use crate::games::choice::Intent;
use crate::reply::{Format, Reply};
use crate::tool::{Call, Tool};
use stage_model::{Result, refuse};
use stage_wire::message as wire;
use stage_wire::remember::{Watch, WatchAction};

pub fn tool() -> Tool {
    Tool::new("spatial_watch", "Record more of a node's properties each tick, for history; or mark, and freeze at, the first tick where a condition holds.", run)
        .changes(&["add", "list", "remove"])
}

fn run(call: &Call, watch: Watch) -> Result<Reply> {
    if watch.freeze && call.caller.read_only {
        refuse!("This server is read-only, so a watch cannot freeze the game.");
    }
    // Watches are shared by a game's callers, although a read-only server may set them.
    let intent = if watch.action == WatchAction::List { Intent::Read } else { Intent::Change };
    call.reply(call.ask(&call.pick_game_to(intent, None)?, wire::Call::Watch(watch))?, Format::Json)
}
