//! The tools that take in a whole game. The queries that a clip can answer too are `stage_model`'s.

use super::{GameTool, Listing};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stage_model::Result;
use stage_model::perspective::Scope;
use stage_model::snapshot::SnapshotQuery;
use stage_model::tree::TreeQuery;

pub const TOOLS: &[Listing] =
    &[Listing::of::<At<SnapshotQuery>>(), Listing::of::<At<TreeQuery>>(), Listing::of::<DeltaQuery>()];

impl GameTool for At<SnapshotQuery> {
    const NAME: &str = "spatial_snapshot";
    const DESCRIPTION: &str = "Start here. What is in the game now: positions, velocities, script variables, UI \
        text, most important first. Lists what is on screen (in 3D within radius 50), or what is around focal_node \
        or focal_point.";

    fn check(&self) -> Result<()> {
        self.query.scope.check()
    }
}

impl GameTool for At<TreeQuery> {
    const NAME: &str = "scene_tree";
    const DESCRIPTION: &str = "The running tree's structure, or find nodes in it. Runs of like siblings fold into \
        `similar`.";

    fn check(&self) -> Result<()> {
        self.query.check()
    }
}

/// A query, with the frame that it is about.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct At<T> {
    #[serde(flatten)]
    pub query: T,
    /// With offset: continue in that reply's frame
    pub cursor: Option<String>,
    /// A recorded frame
    pub at_frame: Option<u64>,
    /// A saved run to read
    ///
    /// Its name or file, in place of the live game
    pub clip: Option<String>,
    /// text: fewer tokens
    ///
    /// The same facts as an outline
    #[serde(default)]
    pub format: Format,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Json,
    Text,
}

impl GameTool for DeltaQuery {
    const NAME: &str = "spatial_delta";
    const DESCRIPTION: &str = "Only what changed, came, went and happened since you last looked, off screen too. \
        Use instead of a second snapshot.";
    const BUDGET: usize = 600;

    fn check(&self) -> Result<()> {
        self.scope.check()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DeltaQuery {
    /// A cursor. Default: your last snapshot, delta or step
    pub since: Option<String>,
    #[serde(flatten)]
    pub scope: Scope,
}
