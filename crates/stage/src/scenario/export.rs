//! A recorded run as a scenario, and whether replaying that gives the same run.

use super::replay::{self, Purpose};
use super::{Scenario, VERSION};
use crate::client::call::Call;
use crate::project::Project;
use serde_json::Value;
use stage_home::replace::{Existing, write_output};
use stage_home::transcript::{Act, Transcript};
use stage_model::entry::Detail;
use stage_model::frame::Frame;
use stage_model::perspective::Scope;
use stage_model::recording::Clip;
use stage_model::show::Fields;
use stage_model::snapshot::{SnapshotQuery, snapshot};
use stage_model::{Doing, Result, fail, field, fields, history};
use stage_wire::tools::driving::{Input, written};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A launched game holds here.
const FIRST_FRAME: u64 = 2;
const EXPECTED_NODES: usize = 3;
/// A call has a size limit, and a person's mouse makes an input on every tick.
const INPUTS_PER_STEP: usize = 2000;
const CHECK_LIMIT: Duration = Duration::from_secs(40);
/// What makes two runs differ, with how it shows in a script.
const SUSPECTS: [(&str, &str); 9] = [
    ("randomize()", "calls randomize()"),
    ("RandomNumberGenerator.new()", "makes a RandomNumberGenerator, which seeds itself"),
    ("get_ticks_", "reads the wall clock"),
    ("_from_system(", "reads the wall clock"),
    ("get_frames_per_second", "reads the frame rate"),
    ("get_monitor(", "reads the engine's performance figures"),
    ("Thread", "uses threads"),
    (".finished", "may wait for a sound, which plays in real time"),
    ("user://", "reads user://, which is empty in a replay"),
];

pub fn export(
    call: &Call,
    clip: &Clip,
    to_frame: Option<u64>,
    condition: Option<&str>,
    path: Option<PathBuf>,
) -> Result<Fields> {
    let transcript: Transcript = serde_json::from_str(&clip.transcript).doing("read how the run was driven")?;
    let acts = transcript.acts().doing("read how the run was driven")?;
    let project = Project::at(&transcript.project).or_else(|_| call.caller.project(None))?;
    let (last, _) = clip.recording.frame_at(Some(*clip.recording.clamp(None, to_frame)?.end()))?;
    let path = std::path::absolute(path.unwrap_or_else(|| free_name(&project.root))).doing("find the file")?;
    let inside = path.ancestors().any(|folder| dunce::canonicalize(folder).is_ok_and(|folder| folder == project.root));
    let expect = condition.map_or_else(|| expectations(&last), |condition| vec![condition.into()]);
    let text = write(&transcript, &acts, (!inside).then_some(&project.root), last.tick, &expect);
    let scenario = Scenario::parse(&text)?;
    if path.exists() {
        fail!("{} exists already. Choose another `path`.", path.display());
    }
    write_output(&path, text.as_bytes(), Existing::Keep)?;

    let mut reply =
        fields! { "path": path, "to_frame": last.tick, "steps": scenario.steps.len(), "expects": expect.len() };
    reply.extend(transcript.doubts.first().map(|doubt| ("approximate".into(), doubt.as_str().into())));
    let started = Instant::now();
    let in_time = |done, total| started.elapsed() < CHECK_LIMIT && (call.progress)(done, total);
    let outcome = replay::run(&scenario, &project.root, Purpose::Comparison, &in_time);
    let (replayed, trouble) =
        outcome.map_or_else(|failure| (None, Some(failure)), |outcome| (outcome.clip, outcome.result.err()));
    let compared = replayed.map(|replayed| {
        let ticks = history::overlap([&clip.recording, &replayed.recording], None, Some(last.tick))?;
        history::compare([&clip.recording, &replayed.recording], ticks)
    });
    match (compared.and_then(|compared| compared.ok()?.0), trouble) {
        (Some(difference), _) => {
            let lineage = last.resolve(&difference.node).into_iter().flat_map(|id| last.lineage(id));
            let scripts: Vec<&str> = lineage.filter_map(|id| last.kind(id).script.as_deref()).collect();
            let cause = likely_cause(&project, &transcript, &scripts);
            reply.extend(fields! { "replay_matches": false, "difference": difference.shown(), "likely_cause": cause });
        }
        (None, Some(_)) if started.elapsed() >= CHECK_LIMIT => {
            reply.extend(fields! { "note": "The replay is too long to check in one call. Run `stage test` on it." })
        }
        (None, Some(trouble)) => reply.extend(
            fields! { "replay_matches": false, "likely_cause": stage_model::show::shorten(&trouble.message, 300) },
        ),
        (None, None) => reply.extend(fields! { "replay_matches": true }),
    }
    Ok(reply)
}

pub fn free_name(project: &Path) -> PathBuf {
    (1..)
        .map(|number| project.join(format!("scenarios/run-{number}.toml")))
        .find(|path| !path.exists())
        .unwrap_or_default()
}

/// Where the most important things ended up, and what they held.
fn expectations(frame: &Frame) -> Vec<String> {
    let scope = Scope { include_offscreen: Some(true), radius: Some(f32::MAX), ..Scope::default() };
    let query = SnapshotQuery { detail: Some(Detail::Summary), scope, ..SnapshotQuery::default() };
    let entries = snapshot(frame, &query, 200, 0).map(|picture| picture.entries).unwrap_or_default();
    // A generated name depends on how many nodes came before.
    let lasting =
        entries.iter().filter(|entry| !entry.key.contains(['@', '…']) && frame.kind(entry.id).script.is_some());
    let conditions = lasting.take(EXPECTED_NODES).flat_map(|entry| {
        let node = format!("node({})", Value::from(entry.key.as_str()));
        let read = |name: &str| field::read(frame, entry.id, &[name.into()]);
        let position = read("global_position").and_then(|position| position.as_array().cloned()).unwrap_or_default();
        let near = position.iter().zip(["x", "y", "z"]).filter_map(|(value, axis)| {
            let value = value.as_f64()?;
            Some(format!(
                "abs({node}.global_position.{axis} {} {:.2}) < 0.1",
                if value < 0.0 { '+' } else { '-' },
                value.abs()
            ))
        });
        let settled = |value: &Value| {
            value.is_boolean()
                || value.as_i64().is_some_and(|whole| whole.abs() < 1 << 40)
                || value.as_str().is_some_and(|text| text.len() < 60)
        };
        let variables = frame.kind(entry.id).variables.iter().filter(|name| name.is_ascii() && !name.starts_with('_'));
        let equal =
            variables.filter_map(|name| Some(format!("{node}.{name} == {}", read(name).filter(settled)?))).take(6);
        near.chain(equal).collect::<Vec<_>>()
    });
    conditions.filter(|source| stage_model::condition::Condition::new(source).is_ok()).collect()
}

/// TOML has no null; as a string it means the same to Stage.
fn toml(value: &Value) -> String {
    match value {
        Value::Object(fields) => format!("{{ {} }}", pairs(fields).join(", ")),
        other => serde::Serialize::serialize(other, toml_edit::ser::ValueSerializer::new())
            .unwrap_or_else(|_| other.to_string().into())
            .to_string(),
    }
}

fn pairs(fields: &Fields) -> Vec<String> {
    let plain = |value: &Value| if value.is_object() { Value::String(value.to_string()) } else { value.clone() };
    fields.iter().map(|(name, value)| format!("{name} = {}", toml(&plain(value)))).collect()
}

fn list(name: &str, items: impl Iterator<Item = Value>) -> String {
    format!("{name} = [\n{}]", items.map(|item| format!("  {},\n", toml(&item))).collect::<String>())
}

fn write(
    transcript: &Transcript,
    acts: &[(u64, Act)],
    project: Option<&PathBuf>,
    last_frame: u64,
    expect: &[String],
) -> String {
    let args = Some(&transcript.args).filter(|args| !args.is_empty());
    // Given, it also keeps a "--" among the game's arguments from being taken for a mark.
    let has_mark = transcript.args.iter().any(|arg| arg == "--") && transcript.engine_args.is_some();
    let engine_args = transcript.engine_args.as_ref().filter(|args| has_mark || !args.is_empty());
    let header = written(
        &fields! { "version": VERSION, "project": project, "scene": transcript.scene, "seed": transcript.seed, "args": args, "engine_args": engine_args },
    );
    let mut blocks = vec![pairs(&header)];
    blocks[0].extend(
        transcript.doubts.iter().map(|doubt| format!("# Approximate: {}.", doubt.replace(char::is_control, " "))),
    );
    let (mut start, mut inputs) = (FIRST_FRAME, Vec::<Value>::new());
    let pass_time = |blocks: &mut Vec<Vec<String>>, inputs: &mut Vec<Value>, start: &mut u64, end: u64| {
        if end > *start {
            let mut step = vec!["[[steps]]".into(), format!("frames = {}", end - *start)];
            step.extend((!inputs.is_empty()).then(|| list("input", inputs.drain(..))));
            blocks.push(step);
            *start = end;
        }
    };
    let mut latest = FIRST_FRAME;
    for (tick, act) in
        acts.iter().filter(|(tick, _)| *tick <= last_frame).map(|(tick, act)| (FIRST_FRAME.max(*tick), act))
    {
        let is_later = std::mem::replace(&mut latest, tick) < tick;
        match act {
            Act::Action(action) => {
                pass_time(&mut blocks, &mut inputs, &mut start, tick);
                blocks.push(["[[steps]]".into()].into_iter().chain(pairs(&written(action))).collect());
            }
            Act::Met(source) => {
                pass_time(&mut blocks, &mut inputs, &mut start, tick);
                blocks.push(vec!["[[steps]]".into(), format!("expect = {}", toml(&source.as_str().into()))]);
            }
            Act::Input(input) if tick < last_frame => {
                if is_later && inputs.len() >= INPUTS_PER_STEP {
                    pass_time(&mut blocks, &mut inputs, &mut start, tick);
                }
                let (at, hold) =
                    (tick.checked_sub(start).filter(|at| *at > 0), input.hold.map(|hold| hold.min(last_frame - tick)));
                inputs.push(written(&Input { at, hold, ..(**input).clone() }).into());
            }
            Act::Input(_) => {}
        }
    }
    pass_time(&mut blocks, &mut inputs, &mut start, last_frame);
    let expect = if expect.is_empty() { &[format!("frame == {last_frame}")] } else { expect };
    blocks.push(vec!["[[steps]]".into(), list("expect", expect.iter().map(|source| source.as_str().into()))]);
    blocks.iter().map(|block| block.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

/// `nearest` are the scripts of the node that differs and of its ancestors, which are suspected first.
fn likely_cause(project: &Project, transcript: &Transcript, nearest: &[&str]) -> String {
    let scripts = project.files().filter(|(path, _)| path.ends_with(".gd") && !path.starts_with("res://addons/"));
    let sources: Vec<(String, String)> =
        scripts.filter_map(|(path, file)| Some((path, fs::read_to_string(file).ok()?))).collect();
    let suspects = SUSPECTS.iter().filter(|(sign, _)| transcript.had_saves || *sign != "user://");
    let signs = suspects.enumerate().flat_map(|(rank, (sign, why))| {
        sources.iter().filter_map(move |(path, source)| {
            let line =
                source.lines().position(|line| line.split('#').next().is_some_and(|code| code.contains(sign)))?;
            let remoteness = nearest.iter().position(|script| script == path).unwrap_or(nearest.len());
            Some((remoteness, rank, format!("{path}:{} {why}", line + 1)))
        })
    });
    let in_code = signs.min().map(|(.., cause)| cause);
    transcript
        .doubts
        .first()
        .cloned()
        .or(in_code)
        .unwrap_or("the project changed since the run, or depends on something outside it".into())
}
