use crate::client::call::Call;
use crate::client::games;
use crate::project::Project;
use crate::reply::{self, Reply};
use crate::scenario::export::{export, free_name};
use crate::scenario::replay::live_clip;
use stage_home::age;
use stage_home::clips::{Clips, Shelf};
use stage_home::transcript::Transcript;
use stage_model::draft::Draft;
use stage_model::failure::required;
use stage_model::recording::Clip;
use stage_model::{Doing, Result, fail, fields, history};
use stage_wire::message::{self as wire, Answer};
use stage_wire::tools::looking::Format;
use stage_wire::tools::remembering::{History, HistoryAction};

pub fn run(call: &Call, query: History) -> Result<Reply> {
    let clips = Clips(&call.caller.home);
    let open = |clip: &Option<String>| {
        clip.as_ref().map_or_else(|| live_clip(call, &call.pick_game()?), |clip| call.caller.clip(clip))
    };
    let last_frame = |clip: &Clip| clip.recording.chunks.last().map_or(0, |chunk| chunk.last_tick);
    let draft = match (query.action, &query.clip) {
        (HistoryAction::Save, name) => {
            return call.relay(wire::Call::Save { name: name.clone(), file: None }, Format::Json);
        }
        (HistoryAction::Track | HistoryAction::Find | HistoryAction::Events, None) => {
            return call.relay(wire::Call::tool(&query), Format::Json);
        }
        (HistoryAction::Track | HistoryAction::Find | HistoryAction::Events, Some(clip)) => {
            let clip = call.caller.clip(clip)?;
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
            let (first, second) = (call.caller.clip(required(clip, "clip", "compare")?)?, open(&query.other)?);
            let runs = [&first.recording, &second.recording];
            let ticks = history::overlap(runs, query.from_frame, query.to_frame)?;
            let (difference, lag) = history::compare(runs, ticks.clone())?;
            let mut head = call.provenance();
            head.extend(
                fields! { "from_frame": ticks.start(), "to_frame": ticks.end(), "identical": difference.is_none() },
            );
            head.extend(
                difference
                    .map(|difference| ("difference".into(), difference.shown().into()))
                    .into_iter()
                    .chain(history::lag_note(lag)),
            );
            Draft::new(head)
        }
        (HistoryAction::Export, name) => {
            let (clip, path) = (open(name)?, query.path.as_ref().map(|path| call.caller.workspace().resolve(path)));
            if name.is_some() && path.is_none() {
                check_is_own(call, &clip)?;
            }
            Draft::new(export(call, &clip, query.to_frame, query.condition.as_deref(), path)?)
        }
    };
    Ok(reply::fit_draft(call.budget, &draft))
}

/// Clips of all projects lie together, and a name does not show which one an export would write in.
fn check_is_own(call: &Call, clip: &Clip) -> Result<()> {
    let transcript: Transcript = serde_json::from_str(&clip.transcript).doing("read how the run was driven")?;
    match Project::at(&transcript.project) {
        Ok(Project { root, .. }) if !call.caller.works_on(&root) => fail!(
            "Nothing was written: the clip is of {}, which you did not launch and do not work in. \
             To export it there, repeat the call with \"path\":{}.",
            root.display(),
            serde_json::json!(free_name(&root).to_string_lossy())
        ),
        _ => Ok(()),
    }
}

fn list(clips: &Clips, offset: usize) -> Result<Draft> {
    // A game that has no supervisor gets its crash clip only when someone looks.
    games::survey(clips.0);
    let mut draft = Draft { offset: Some(offset), ..Draft::new(fields! { "clips": [] }) };
    for clip in clips.list()?.into_iter().skip(offset) {
        let mut row = fields! { "clip": clip.name, "kb": clip.metadata.len().div_ceil(1024), "minutes_old": age(&clip.path).as_secs() / 60 };
        row.extend((clip.shelf == Shelf::Automatic).then(|| ("automatic".into(), true.into())));
        draft.push("clips", row);
    }
    Ok(draft)
}
