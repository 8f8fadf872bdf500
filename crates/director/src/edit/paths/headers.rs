//! The paths in the headers of nodes, connections and Editable Children marks.

use anyhow::Result;
use stage_value::quote;

use super::moves::Moves;
use crate::edit::editor::SceneEditor;
use crate::node_path;
use crate::project::ID_FALLBACKS;
use crate::scene::{path_field, path_fields, path_of};
use crate::text::SectionId;

impl SceneEditor<'_> {
    /// Rewrites the paths in these sections' headers, and drops the ids behind a path that now means another node.
    pub fn rewrite_headers(&mut self, ids: Vec<SectionId>, moves: &Moves, are_copies: bool) -> Result<()> {
        for id in ids {
            let section = &self.scene.doc[id];
            let own = (section.tag() == "node").then(|| path_of(section)).and_then(|old| moves.follow(&old));
            let own = own.as_deref().and_then(node_path::split);
            for field in path_fields(section) {
                let Some(old) = path_field(&self.scene.doc[id], field).map(String::from) else { continue };
                let same_node = moves.follow(&old).unwrap_or(old.clone());
                let new = own.filter(|_| *field == "parent").map_or(same_node.as_str(), |(parent, _)| parent);
                if new != old {
                    self.scene.doc.set_field(id, field, Some(&quote(new)))?;
                }
                let is_other_node = new != same_node || are_copies && new != old;
                if let Some((_, fallback)) = ID_FALLBACKS.iter().find(|(path, _)| path == field && is_other_node) {
                    self.scene.doc.set_field(id, fallback, None)?;
                }
            }
            if let Some((_, name)) = own.filter(|(_, name)| self.scene.doc[id].field("name").as_deref() != Some(name)) {
                self.scene.doc.set_field(id, "name", Some(&quote(name)))?;
            }
        }
        self.editables_to_check = self.editables_to_check.iter().filter_map(|path| moves.follow(path)).collect();
        Ok(())
    }
}
