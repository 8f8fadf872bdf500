//! Giving a node a `%Name`, and taking it away.

use anyhow::{Result, bail, ensure};
use serde_json::Value as Json;
use stage_value::{Kind, Type, Value, convert};

use super::moves::Moves;
use crate::edit::editor::SceneEditor;
use crate::node_path;
use crate::scene::has_unique_name;

impl SceneEditor<'_> {
    /// Runs before `unique_name_in_owner` is written, while the paths that go by the name still lead to the node.
    pub fn prepare_unique_name(&mut self, path: &str, given: &Json) -> Result<()> {
        let is_wanted = !given.is_null() && convert(given, &Type::of(Kind::Bool))? == Value::Bool(true);
        let Some(id) = self.scene.node(path).filter(|_| self.scene.creates(path)) else {
            let inherited = self.project.layers(&self.scene, path)?.inherited().get("unique_name_in_owner");
            ensure!(
                given.is_null() || is_wanted == inherited.is_some_and(|(_, raw)| raw == "true"),
                "only the scene that makes a node can give it a unique name, or take that away"
            );
            return Ok(());
        };
        let name = node_path::split(path).map_or("", |(_, name)| name);
        match (has_unique_name(&self.scene.doc[id]), is_wanted) {
            (false, true) => self.check_unique(path, name),
            (true, false) if path != node_path::ROOT => {
                let mut moves = Moves::default();
                moves.lost_unique_name.insert(path.into());
                self.former_paths.push(format!("%{name}"));
                self.relink_all(&moves)
            }
            _ => Ok(()),
        }
    }

    pub fn check_unique(&self, path: &str, name: &str) -> Result<()> {
        match self.project.unique_node(&self.scene, node_path::ROOT, name) {
            Some(other) if other != path => bail!("%{name} is already `{other}`"),
            _ => Ok(()),
        }
    }
}
