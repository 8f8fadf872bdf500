use crate::client::call::Call;
use crate::launch::stopping::see_out;
use crate::reply::Reply;
use stage_model::Result;
use stage_wire::message::{self as wire, Answer, QUIT_FIELD};
use stage_wire::tools::driving::Play;
use stage_wire::tools::looking::Format;

pub fn run(call: &Call, play: Play) -> Result<Reply> {
    let mut heard = call.ask(&call.pick_game()?, wire::Call::tool(&play))?;
    if let Answer::Changes { draft, .. } = &mut heard.answer
        && draft.head.contains_key(QUIT_FIELD)
    {
        draft.head.shift_remove("cursor");
        draft.head.extend(see_out(call, &heard.game).map(|exit| match exit.status {
            Some(status) => ("exit_status".into(), status.into()),
            None => ("ended".into(), format!("the game {}", exit.how).into()),
        }));
        return Ok(call.fit(heard.frame, heard.new_errors.as_ref(), &heard.answer, Format::Json));
    }
    call.reply(heard, Format::Json)
}
