use crate::games::age;
use crate::reply::{self, Format, Reply};
use crate::scenario::{export::export, replay::live_clip};
use crate::tool::{Call, Tool};
use stage_model::draft::Draft;
use stage_model::failure::required;
use stage_model::recording::Clip;
use stage_model::{Doing, Result, fields, history};
use stage_wire::clips::{Clips, Shelf};
use stage_wire::message::{self as wire, Answer};
use stage_wire::remember::{History, HistoryAction};

pub fn tool() -> Tool {
    Tool::new(
        "history",
        "Transforms, number, text and vector variables and events of every tick are recorded. track: a node's values over time (no node: frame times). find: when a condition held. \
         events: signals, contacts, spawns, input. save, list, delete: clips. compare: where two runs first differ. \
         export: the run as a scenario for `stage test FILE`.",
        run,
    )
    .changes(&["track", "find", "events", "list", "compare"])
    .destructive()
    .budget(500)
}

fn run(call: &Call, query: History) -> Result<Reply> {
    let clips = Clips(&call.caller.home);
    let open = |clip: &Option<String>| clip.as_ref().map_or_else(|| live_clip(call, &call.pick_game()?), |clip| clips.open(clip));
    let last_frame = |clip: &Clip| clip.recording.chunks.last().map_or(0, |chunk| chunk.last_tick);
    let draft = match (query.action, &query.clip) {
        (HistoryAction::Save, name) => return call.relay(wire::Call::Save { name: name.clone(), file: None }, Format::Json),
        (HistoryAction::Track | HistoryAction::Find | HistoryAction::Events, None) => return call.relay(wire::Call::History(query), Format::Json),
        (HistoryAction::Track | HistoryAction::Find | HistoryAction::Events, Some(clip)) => {
            let clip = clips.open(clip)?;
            let draft = query.read(&clip.recording, &clip.vocabulary, call.budget)?;
            return Ok(call.fit(last_frame(&clip), None, &Answer::Draft(draft), Format::Json));
        }
        (HistoryAction::List, _) => list(&clips, query.offset)?,
        (HistoryAction::Delete, clip) => {
            let stored = clips.named(required(clip, "clip", "delete")?)?;
            std::fs::remove_file(stored.path).doing("delete the clip")?;
            Draft::new(fields! { "deleted": stored.name })
        }
        (HistoryAction::Compare, clip) => {
            let (first, second) = (clips.open(required(clip, "clip", "compare")?)?, open(&query.other)?);
            let runs = [&first.recording, &second.recording];
            let ticks = history::overlap(runs, query.from_frame, query.to_frame)?;
            let (difference, lag) = history::compare(runs, ticks.clone())?;
            let mut head = fields! { "from_frame": ticks.start(), "to_frame": ticks.end(), "identical": difference.is_none() };
            head.extend(difference.map(|difference| ("difference".into(), difference.shown().into())).into_iter().chain(history::lag_note(lag)));
            Draft::new(head)
        }
        (HistoryAction::Export, clip) => Draft::new(export(call, &open(clip)?, query.to_frame, query.condition.as_deref(), query.path.as_deref())?),
    };
    Ok(reply::fit_draft(call.budget, &draft))
}

fn list(clips: &Clips, offset: usize) -> Result<Draft> {
    // A game that has no supervisor gets its crash clip only when someone looks.
    crate::games::survey(clips.0);
    let mut draft = Draft { offset: Some(offset), ..Draft::new(fields! { "clips": [] }) };
    for clip in clips.list()?.into_iter().skip(offset) {
        let mut row = fields! { "clip": clip.name, "kb": clip.metadata.len().div_ceil(1024), "minutes_old": age(&clip.path).as_secs() / 60 };
        row.extend((clip.shelf == Shelf::Automatic).then(|| ("automatic".into(), true.into())));
        draft.push("clips", row);
    }
    Ok(draft)
}
