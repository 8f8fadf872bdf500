use crate::client::call::Call;
use crate::client::choice::Intent;
use crate::reply::Reply;
use stage_model::{Result, refuse};
use stage_wire::message as wire;
use stage_wire::tools::looking::Format;
use stage_wire::tools::remembering::{Watch, WatchAction};

pub fn run(call: &Call, watch: Watch) -> Result<Reply> {
    if watch.freeze && call.caller.read_only {
        refuse!("This server is read-only, so a watch cannot freeze the game.");
    }
    // Watches are shared by a game's callers, although a read-only server may set them.
    let intent = if watch.action == WatchAction::List { Intent::Read } else { Intent::Change };
    call.reply(call.ask(&call.pick_game_to(intent, None)?, wire::Call::tool(&watch))?, Format::Json)
}
