//! The tools that watch and look back.

use super::{Effect, GameTool, Listing};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stage_model::draft::Draft;
use stage_model::event::EventKind;
use stage_model::failure::required;
use stage_model::filter::Vocabulary;
use stage_model::history::{self, EventFilter};
use stage_model::recording::Recording;
use stage_model::{Result, refuse};

pub const TOOLS: &[Listing] = &[Listing::of::<Watch>(), Listing::of::<History>()];

impl GameTool for Watch {
    const NAME: &str = "spatial_watch";
    const DESCRIPTION: &str = "Record more of a node's properties each tick, for history; or mark, and freeze at, \
        the first tick where a condition holds.";
    const EFFECT: Effect = Effect::Changes { except: &["add", "list", "remove"], destructive: false };
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WatchAction {
    Add,
    List,
    Remove,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Watch {
    pub action: WatchAction,
    pub node: Option<String>,
    #[serde(default)]
    pub properties: Vec<String>,
    pub condition: Option<String>,
    /// When condition holds
    #[serde(default)]
    pub freeze: bool,
    /// To remove; default: all
    pub id: Option<u32>,
}

impl GameTool for History {
    const NAME: &str = "history";
    const DESCRIPTION: &str = "Transforms, number, text and vector variables and events of every tick are recorded. \
        track: a node's values over time (no node: frame times). find: when a condition held. events: signals, \
        contacts, spawns, input. save, list, delete: clips. compare: where two runs first differ. export: the run \
        as a scenario for `stage test FILE`.";
    const BUDGET: usize = 500;
    const EFFECT: Effect =
        Effect::Changes { except: &["track", "find", "events", "list", "compare"], destructive: true };
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HistoryAction {
    Track,
    Find,
    Events,
    Save,
    List,
    Delete,
    Compare,
    Export,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct History {
    pub action: HistoryAction,
    pub node: Option<String>,
    /// Such as health, global_position:y, velocity:length
    #[serde(default)]
    pub properties: Vec<String>,
    /// To find, or for export to expect
    pub condition: Option<String>,
    pub from_frame: Option<u64>,
    pub to_frame: Option<u64>,
    /// Read this, not the live game; save: its name
    pub clip: Option<String>,
    /// compare: a second clip. Default: the live game
    pub other: Option<String>,
    /// Of events
    #[serde(default)]
    pub types: Vec<EventKind>,
    /// export: the .toml file to write
    pub path: Option<String>,
    /// Items to skip
    ///
    /// Continues a cut list
    #[serde(default)]
    pub offset: usize,
}

impl History {
    /// `track`, `find` and `events`, which are the same for a live recording and a clip.
    pub fn read(&self, recording: &Recording, vocabulary: &Vocabulary, budget: usize) -> Result<Draft> {
        let (node, ticks) = (self.node.as_deref(), recording.clamp(self.from_frame, self.to_frame)?);
        match self.action {
            HistoryAction::Track => history::track(recording, node, &self.properties, ticks, budget),
            HistoryAction::Find => {
                history::find(recording, vocabulary, required(&self.condition, "condition", "find")?, ticks)
            }
            HistoryAction::Events => history::events(
                recording,
                &EventFilter { node, kinds: &self.types, offset: self.offset },
                ticks,
                budget,
            ),
            _ => refuse!("That action does not read a recording."),
        }
    }
}
