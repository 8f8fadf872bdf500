//! A node's script.

use anyhow::{Result, bail};
use serde_json::Value as Json;
use stage_model::show::Fields;

use super::SceneOp;
use crate::edit::editor::{SceneEditor, Target};
use crate::edit::op::{Argument, op};

op! {
    name: "script_set",
    usage: "node script",
    struct ScriptSet {
        node: String,
        script: PathOrNull,
        properties: Option<Fields>,
    }
}

impl SceneOp for ScriptSet {
    fn apply(self, editor: &mut SceneEditor) -> Result<()> {
        let target = Target::Node(editor.find(&self.node)?);
        editor.set_script(&target, &self.script.0)?;
        editor.set_properties(&target, &self.properties.unwrap_or_default())
    }
}

/// Here `null` detaches the script, so it is not the same as leaving the parameter out.
struct PathOrNull(Json);

impl Argument for PathOrNull {
    fn read(_: &str, given: &Json) -> Result<Self> {
        Ok(PathOrNull(given.clone()))
    }

    fn absent(key: &str) -> Result<Self> {
        bail!("`{key}` is missing; give its path, or \"null\" to detach it")
    }

    fn null(_: &str) -> Result<Self> {
        Ok(PathOrNull(Json::Null))
    }
}
