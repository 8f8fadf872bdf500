use crate::client::call::Call;
use crate::reply::Reply;
use stage_home::Home;
use stage_model::{Doing, Result, fail, fields};
use stage_wire::message::{self as wire, Answer};
use stage_wire::shot::Shot;
use stage_wire::tools::looking::Format;
use stage_wire::tools::screenshot::ScreenshotQuery;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

const KEPT_FILES: usize = 50;

pub fn run(call: &Call, query: ScreenshotQuery) -> Result<Reply> {
    let longest_side = query.longest_side();
    let heard = call.ask(&call.pick_game()?, wire::Call::tool(&query))?;
    let Answer::Shot { mut draft, packed } = heard.answer else { fail!("The game sent no picture. Use game restart.") };
    let drawing = stage_picture::draw(Shot::unpack(&packed)?, longest_side)?;
    let path = save(&call.caller.home, &format!("{}-{}-", heard.game.id(), heard.frame), &drawing.png)?;
    let about = fields! { "path": path.to_string_lossy(), "size": drawing.size };
    draft.head = about.into_iter().chain(draft.head).chain(drawing.notes).collect();
    drawing.labels.into_iter().for_each(|label| draft.push("labels", label));
    let reply = call.fit(heard.frame, heard.new_errors.as_ref(), &Answer::Draft(draft), Format::Json);
    Ok(Reply { png: Some(drawing.png), ..reply })
}

/// Writes a new file, in place of the oldest once there are many.
fn save(home: &Home, prefix: &str, png: &[u8]) -> Result<PathBuf> {
    let folder = home.folder("screenshots")?;
    let write = || {
        let mut older: Vec<_> = fs::read_dir(&folder)?.flatten().collect();
        older.sort_by_cached_key(|file| std::cmp::Reverse(file.metadata().and_then(|file| file.modified()).ok()));
        older.iter().skip(KEPT_FILES - 1).for_each(|file| _ = fs::remove_file(file.path()));
        let mut file = tempfile::Builder::new().prefix(prefix).rand_bytes(3).suffix(".png").tempfile_in(&folder)?;
        file.write_all(png)?;
        file.keep().map(|(_, path)| path).map_err(|failure| failure.error)
    };
    write().doing(format_args!("save the picture in {}", folder.display()))
}
