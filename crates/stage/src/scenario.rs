//! Scenarios: runs written down as steps and expectations, in TOML.

pub mod export;
pub mod replay;

use crate::parameters::{self, schema};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use stage_model::condition::Condition;
use stage_model::show::Fields;
use stage_model::{Doing, Failure, Result, fail};
use stage_wire::tools::driving::{Action, Input, Play};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

pub const VERSION: u64 = 1;
const MAX_FILE_BYTES: u64 = 16 << 20;

pub struct Scenario {
    pub header: Header,
    pub steps: Vec<ScenarioStep>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Header {
    /// From the file's folder. Default: the project that the file is in.
    pub project: Option<String>,
    pub scene: Option<String>,
    pub seed: Option<u32>,
    pub args: Option<Vec<String>>,
    pub engine_args: Option<Vec<String>>,
}

/// An action, or time passing, or neither; then what must hold.
pub struct ScenarioStep {
    pub line: usize,
    pub action: Option<Action>,
    pub play: Option<Play>,
    pub expect: Vec<String>,
    /// The game must quit in this step, with this status.
    pub exit_status: Option<i32>,
}

#[derive(Deserialize, JsonSchema)]
struct PlayFields {
    frames: Option<u64>,
    seconds: Option<f64>,
    until: Option<String>,
    speed: Option<f64>,
    #[serde(default)]
    input: Vec<Input>,
    exit_status: Option<i32>,
    /// Only so that a misspelling of one of these is recognised.
    #[serde(rename = "expect")]
    _expect: Option<String>,
    #[serde(rename = "action")]
    _action: Option<String>,
}

static ACTION: LazyLock<Fields> = LazyLock::new(schema::of::<Action>);
static PLAY: LazyLock<Fields> = LazyLock::new(schema::of::<PlayFields>);

fn understood<T: DeserializeOwned>(fields: Fields, schema: &Fields) -> Result<T> {
    if let Some((name, _)) = fields.iter().find(|(_, value)| has_null(value)) {
        fail!("`{name}` has inf or nan. Where a value may be one, write \"INF\" or \"NaN\".");
    }
    serde_json::from_value(parameters::understand(fields, schema)?.into()).doing("read it")
}

/// TOML has no null: it is what inf and nan become, and would pass for absence.
fn has_null(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_null),
        Value::Object(fields) => fields.values().any(has_null),
        other => other.is_null(),
    }
}

impl Scenario {
    pub fn read(path: &Path) -> Result<Self> {
        // A pipe or a device does not tell its size.
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .doing("read the file")?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            fail!("A scenario has at most {} MB.", MAX_FILE_BYTES >> 20);
        }
        Self::parse(str::from_utf8(&bytes).doing("read the file as UTF-8 text")?)
    }

    pub fn parse(text: &str) -> Result<Self> {
        let line_at =
            |offset: usize| text.as_bytes()[..offset.min(text.len())].iter().filter(|byte| **byte == b'\n').count() + 1;
        let malformed = |error: toml_edit::de::Error| {
            Failure::new(format!("line {}: {}.", line_at(error.span().unwrap_or_default().start), error.message()))
        };
        let document = toml_edit::Document::parse(text.to_owned()).map_err(|error| malformed(error.into()))?;
        let listed = (0..).map_while(|place: usize| document.get("steps")?.get(place));
        let starts: Vec<usize> = listed.map(|step| step.span().unwrap_or_default().start).collect();
        let mut fields: Fields = toml_edit::de::from_document(document).map_err(malformed)?;
        match fields.shift_remove("version").as_ref().and_then(Value::as_u64) {
            Some(VERSION) => {}
            Some(newer) if newer > VERSION => {
                fail!("It has format version {newer}, and this Stage reads up to {VERSION}. Upgrade Stage.")
            }
            _ => fail!("A scenario starts with `version = {VERSION}`."),
        }
        let written: Vec<Fields> =
            serde_json::from_value(fields.shift_remove("steps").unwrap_or(Value::Array(Vec::new())))
                .map_err(|_| Failure::new("Steps are written as [[steps]]."))?;
        let header = understood(fields, &schema::of::<Header>())
            .map_err(|failure| Failure::new(format!("{failure} Steps are written as [[steps]].")))?;
        let (mut steps, mut counted) = (Vec::new(), (0, 1));
        for (step, start) in written.into_iter().zip(starts) {
            let start = start.max(counted.0);
            counted = (start, counted.1 + text[counted.0..start].matches('\n').count());
            steps.push(
                ScenarioStep::new(counted.1, step)
                    .map_err(|failure| Failure::new(format!("line {}: {failure}", counted.1)))?,
            );
        }
        if let Some([_, after]) = steps.windows(2).find(|pair| pair[0].exit_status.is_some()) {
            fail!("line {}: No step can follow the one in which the game quits.", after.line);
        }
        if steps.is_empty() {
            fail!("It has no [[steps]].");
        }
        Ok(Self { header, steps })
    }
}

impl ScenarioStep {
    fn new(line: usize, mut fields: Fields) -> Result<Self> {
        let expect: Vec<String> = match fields.shift_remove("expect") {
            Some(Value::String(one)) => vec![one],
            Some(several) => serde_json::from_value(several)
                .map_err(|_| Failure::new("`expect` is a condition in quotes, or a list of them."))?,
            None if fields.is_empty() => fail!("The step is empty."),
            None => Vec::new(),
        };
        let mut step = Self { line, action: None, play: None, expect, exit_status: None };
        if fields.contains_key("action") {
            step.action = Some(understood(fields, &ACTION)?);
        } else if !fields.is_empty() {
            let PlayFields { frames, seconds, until, speed, input, exit_status, .. } = understood(fields, &PLAY)?;
            step.exit_status = exit_status;
            step.play = Some(Play { frames, seconds, until, speed, input, carry: true, ..Play::default() });
        }
        let until = step.play.iter().filter_map(|play| play.until.as_ref());
        step.expect.iter().chain(until).try_for_each(|source| Condition::new(source).map(drop))?;
        Ok(step)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = include_str!("../tests/stored/version-1.toml");

    #[test]
    fn no_edit_of_a_scenario_makes_the_reader_panic() {
        let mut random = fastrand::Rng::with_seed(1);
        let outcomes = (0..300).map(|_| {
            let mut text: Vec<char> = SAMPLE.chars().collect();
            for _ in 0..random.usize(1..4) {
                let place = random.usize(..text.len());
                text.splice(
                    place..(place + random.usize(..3)).min(text.len()),
                    random.choice(['[', ']', '{', '}', '"', '\'', '=', ',', '.', '\n', '-', '9', 'é', '#', '\\']),
                );
            }
            Scenario::parse(&text.into_iter().collect::<String>()).is_ok()
        });
        assert!((1..300).contains(&outcomes.filter(|read| *read).count()));
    }

    #[test]
    fn no_value_or_order_of_lines_makes_the_reader_panic() {
        let deep = |open: &str, close: &str| format!("{}1{}", open.repeat(20_000), close.repeat(20_000));
        let mut values =
            ["-1", "9223372036854775807", "1e308", "nan", "-inf", "''", "[]", "{}", "[[], {}]", "true", "1979-05-27"]
                .map(String::from)
                .to_vec();
        values.extend([deep("[", "]"), deep("{a=", "}"), format!("{{{} = 1}}", deep("a.", ""))]);
        values.extend([deep("(", ")"), deep("[", "]"), deep("-", ""), "é".repeat(999)].map(|text| format!("'{text}'")));
        let cases = std::env::var("STAGE_FUZZ_TIMES").map_or(1, |times| times.parse().unwrap()) * 200;
        let mut random = fastrand::Rng::with_seed(2);
        let outcomes = (0..cases).map(|_| {
            let mut lines: Vec<String> = SAMPLE.lines().map(String::from).collect();
            for _ in 0..random.usize(1..3) {
                let (place, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
                match lines[place].rsplit_once(" = ").filter(|_| random.u8(..4) > 0) {
                    Some((start, old)) => {
                        let end = if old.ends_with("},") { " }," } else { "" };
                        lines[place] = format!("{start} = {}{end}", random.choice(&values).unwrap())
                    }
                    None => lines.swap(place, other),
                }
            }
            Scenario::parse(&lines.join("\n")).is_ok()
        });
        assert!((1..cases).contains(&outcomes.filter(|read| *read).count()));
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let lines = |text: &str| {
            Scenario::parse(text).unwrap().steps.iter().map(|step| (step.line, step.expect.clone())).collect::<Vec<_>>()
        };
        assert_eq!(lines(&format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))), lines(SAMPLE));
    }
}
