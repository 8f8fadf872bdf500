//! The tools that move time and change the game. Scenarios store their parameters, so names must stay.

use super::{Effect, GameTool, Listing};
use crate::free::Free;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stage_model::show::Fields;

pub const TOOLS: &[Listing] = &[Listing::of::<Play>(), Listing::of::<Action>()];

impl GameTool for Play {
    const NAME: &str = "play";
    const DESCRIPTION: &str = "Step the game by exact ticks or until a condition, with input; answers with what \
        changed and ends frozen. Or freeze, resume.";
    const BUDGET: usize = 300;
    const EFFECT: Effect = Effect::Changes { except: &[], destructive: false };
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Step,
    Freeze,
    Resume,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Play {
    pub mode: Mode,
    /// Ticks; with until, the most
    pub frames: Option<u64>,
    /// As ticks, whatever time_scale is
    pub seconds: Option<f64>,
    /// A condition
    pub until: Option<String>,
    /// 1 = real time. Default: flat out
    pub speed: Option<f64>,
    /// Each has one of action..text
    #[serde(serialize_with = "serialize_each_written")]
    pub input: Vec<Input>,
    /// Input may outlast the step, as in a scenario.
    #[schemars(skip)]
    pub carry: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    Left,
    Right,
    Middle,
    Double,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// Of the input map
    pub action: Option<String>,
    /// "Ctrl+S"
    pub key: Option<String>,
    /// "a", "start" or a number
    pub joy_button: Option<Free>,
    /// "left_x"
    pub joy_axis: Option<Free>,
    /// Node or "[x,y]"
    pub click: Option<Free>,
    /// Like click; drags during a click's hold
    #[serde(rename = "move")]
    pub move_to: Option<Free>,
    /// Relative mouse "[dx,dy]"
    pub look: Option<Free>,
    /// Notches down
    pub scroll: Option<f32>,
    /// To type
    pub text: Option<String>,
    /// Node or "[x,y,z]": steers `node` straight there, by `action` = "left,right,forward,back"
    pub toward: Option<Free>,
    pub node: Option<String>,
    /// Tick in the step
    pub at: Option<u64>,
    /// Ticks, default 1
    pub hold: Option<u64>,
    /// Of an action or axis
    pub strength: Option<f32>,
    pub button: Option<Button>,
}

impl GameTool for Action {
    const NAME: &str = "spatial_action";
    const DESCRIPTION: &str = "Change the running game (not its files), or run GDScript in it. Answers with the \
        value read back.";
    const BUDGET: usize = 400;
    const EFFECT: Effect = Effect::Changes { except: &[], destructive: true };
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ActionKind {
    SetProperty,
    CallMethod,
    EmitSignal,
    Teleport,
    Spawn,
    Remove,
    ChangeScene,
    Eval,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub action: ActionKind,
    /// spawn: the parent; eval: self
    pub node: Option<String>,
    pub property: Option<String>,
    /// JSON text or a Godot literal
    pub value: Option<Free>,
    pub method: Option<String>,
    pub signal: Option<String>,
    /// Each like value
    pub args: Option<Vec<Free>>,
    /// Node or "[x,y,z]"
    pub position: Option<Free>,
    /// res:// path; spawn takes a class too
    pub scene: Option<String>,
    /// For spawn
    pub name: Option<String>,
    /// GDScript expression, or lines with return
    pub code: Option<String>,
}

/// The fields that are given.
pub fn written(parameters: &impl Serialize) -> Fields {
    let mut fields =
        serde_json::to_value(parameters).ok().and_then(|value| value.as_object().cloned()).unwrap_or_default();
    fields.retain(|_, value| !value.is_null());
    fields
}

pub fn serialize_written<S: serde::Serializer>(parameters: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    written(parameters).serialize(serializer)
}

/// With their absent fields, a quarter of a step's greatest number of inputs would fill a call.
fn serialize_each_written<S: serde::Serializer>(inputs: &[Input], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(inputs.iter().map(written))
}
