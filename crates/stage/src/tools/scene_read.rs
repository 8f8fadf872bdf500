use super::scene_files::{self, failure};
use super::tool::Tool;
use crate::client::call::Call;
use crate::reply::{self, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use stage_director::Query;
use stage_model::Result;
use stage_model::estimate::cheapest;
use stage_wire::tools::looking::Format;
use stage_wire::tools::{About, DEFAULT_BUDGET, Effect};

pub fn tool() -> Tool {
    let about = About {
        name: "scene_read",
        description: "A .tscn, .tres or project.godot on disk: nodes, values and connections, through instances.",
        default_budget: DEFAULT_BUDGET,
        effect: Effect::Reads,
    };
    Tool::new(about, run).without_game()
}

#[derive(Deserialize, JsonSchema)]
struct Params {
    /// Folder. Default: the workspace's
    project: Option<String>,
    scene_path: String,
    /// Or a resource id
    node: Option<String>,
    /// Default: all
    depth: Option<usize>,
    /// Children to skip
    offset: Option<usize>,
}

fn run(call: &Call, params: Params) -> Result<Reply> {
    let (_, director) = scene_files::open(call, params.project.as_deref(), Some(&params.scene_path))?;
    let query = Query {
        path: &params.scene_path,
        node: params.node.as_deref(),
        depth: params.depth,
        offset: params.offset.unwrap_or(0),
        most_items: call.budget / cheapest::SCENE_FILE_ITEM + 1,
    };
    let outline = director.read(&query).map_err(failure)?;
    Ok(reply::fit(call.budget, Format::Json, outline.step_count(), |steps| outline.render(steps)))
}
