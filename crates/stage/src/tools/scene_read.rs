use crate::director::{self, failure};
use crate::reply::{self, Format, Reply};
use crate::tool::{Call, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use stage_director::Query;
use stage_model::Result;

pub fn tool() -> Tool {
    let about = "A .tscn, .tres or project.godot on disk: nodes, values and connections, through instances.";
    Tool::new("scene_read", about, run).without_game()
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
    let (_, director) = director::open(call, params.project.as_deref(), Some(&params.scene_path))?;
    let query = Query {
        path: &params.scene_path,
        node: params.node.as_deref(),
        depth: params.depth,
        offset: params.offset.unwrap_or(0),
        most_items: stage_director::budget::most_items(call.budget),
    };
    let outline = director.read(&query).map_err(failure)?;
    Ok(reply::fit(call.budget, Format::Json, outline.step_count(), |steps| outline.render(steps)))
}
