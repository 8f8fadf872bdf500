//! How a run was started and driven: all that a replay needs. Clips store it as JSON.

use crate::game_dir::{Launch, UserData};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use stage_wire::tools::driving::{Action, Input, serialize_written};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_ACTS: usize = 50_000;
/// As JSON. The scenario that they become must stay within its own limit.
const MAX_BYTES: usize = 8 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Transcript {
    pub project: PathBuf,
    pub scene: Option<String>,
    pub seed: Option<u32>,
    pub args: Vec<String>,
    /// Where it is absent, they are those of `args` before a "--".
    pub engine_args: Option<Vec<String>>,
    /// It began with the player's saved games, which a scenario does not have.
    pub had_saves: bool,
    pub start: Start,
    /// Why a replay can only be approximate.
    pub doubts: BTreeSet<String>,
    /// Kept as JSON: a game copies and stores them all twice a second.
    acts: Vec<(u64, Arc<RawValue>)>,
    /// Of all acts so far, kept or not.
    #[serde(skip)]
    bytes: usize,
}

/// What the game found when it started. All is empty in a clip of version 1 or 2.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Start {
    pub unix_seconds: f64,
    pub godot: String,
    /// Its size, unless the game ran headless.
    pub window: Option<[i32; 2]>,
    pub physics_rate: u32,
    /// Whether the clip's saves are all that `user://` held.
    pub has_all_saves: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    #[serde(serialize_with = "serialize_written")]
    Input(Box<Input>),
    #[serde(serialize_with = "serialize_written")]
    Action(Box<Action>),
    /// A step's `until` came true.
    Met(String),
}

impl Transcript {
    pub fn of(launch: Option<&Launch>, project: &Path) -> Self {
        let mut transcript = Self { project: project.into(), had_saves: true, ..Self::default() };
        if let Some(launch) = launch {
            (transcript.scene, transcript.seed) = (launch.scene.clone(), Some(launch.seed));
            (transcript.args, transcript.engine_args) = (launch.args.clone(), Some(launch.engine_args.clone()));
            transcript.had_saves = launch.user_data != UserData::Empty;
        }
        if launch.is_none_or(|launch| !launch.own_clock) {
            transcript.doubts.insert("it ran on the engine's clock (`stage run --replayable` does not)".into());
        }
        transcript
    }

    /// Its place, unless the transcript is full.
    pub fn add(&mut self, tick: u64, act: Act) -> Option<usize> {
        let act = to_raw_value(&act).ok()?;
        self.bytes += act.get().len();
        if self.acts.len() >= MAX_ACTS || self.bytes > MAX_BYTES {
            self.doubts.insert(format!("only the first {} inputs and actions were kept", self.acts.len()));
            return None;
        }
        self.acts.push((tick, act.into()));
        Some(self.acts.len() - 1)
    }

    /// Notes when the input at this place was really let go.
    pub fn release(&mut self, place: usize, tick: u64) {
        if let Some((pressed, json)) = self.acts.get_mut(place)
            && let Ok(Act::Input(mut input)) = serde_json::from_str(json.get())
        {
            input.hold = Some(tick - *pressed).filter(|hold| *hold != 1);
            if let Ok(released) = to_raw_value(&Act::Input(input)) {
                *json = released.into();
            }
        }
    }

    /// Each with the frame after which it was done.
    pub fn acts(&self) -> serde_json::Result<Vec<(u64, Act)>> {
        self.acts.iter().map(|(tick, json)| Ok((*tick, serde_json::from_str(json.get())?))).collect()
    }
}
