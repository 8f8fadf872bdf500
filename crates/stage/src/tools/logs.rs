use crate::client::call::Call;
use crate::reply::Reply;
use stage_home::game_dir::Exit;
use stage_home::log_file;
use stage_model::Result;
use stage_model::log::LogQuery;
use stage_wire::message::{self as wire, Answer};
use stage_wire::tools::looking::Format;

pub fn run(call: &Call, query: LogQuery) -> Result<Reply> {
    let game = call.pick_game()?;
    if game.is_alive() {
        return call.reply(call.ask(&game, wire::Call::tool(&query))?, Format::Json);
    }
    let log = log_file::read(&game.log());
    let mut draft = log.draft(&query, call.budget);
    let how = game.read::<Exit>().map_or("ended".into(), |exit| exit.how);
    draft.head.shift_insert(0, "ended".into(), format!("Game {} {how}.", game.id()).into());
    let frame = log.entries().map(|entry| entry.last_frame).max().unwrap_or(0);
    Ok(call.fit(frame, None, &Answer::Draft(draft), Format::Json))
}
