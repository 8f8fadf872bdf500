//! A node's groups.

use anyhow::{Result, bail, ensure};
use stage_value::Value;

use super::SceneOp;
use crate::edit::editor::{SceneEditor, Target};
use crate::edit::op::op;
use crate::errors::did_you_mean;
use crate::scene::string_list;

op! {
    name: "groups_set",
    usage: "node add remove",
    struct GroupsSet {
        node: String,
        /// All of them.
        groups: Option<Vec<String>>,
        add: Option<Vec<String>>,
        remove: Option<Vec<String>>,
    }
}

impl SceneOp for GroupsSet {
    fn apply(self, editor: &mut SceneEditor) -> Result<()> {
        let path = editor.find(&self.node)?;
        let (all, added, removed) = (self.groups, self.add, self.remove);
        ensure!(all.is_some() || added.is_some() || removed.is_some(), "give `groups`, `add` or `remove`");
        let layers = editor.project.layers(&editor.scene, &path)?;
        let mut groups = all.unwrap_or_else(|| layers.groups());
        groups.extend(added.unwrap_or_default());
        for group in removed.unwrap_or_default() {
            ensure!(
                groups.contains(&group),
                "`{path}` is not in `{group}`{}",
                did_you_mean(&group, groups.iter().map(String::as_str))
            );
            groups.retain(|other| *other != group);
        }
        if let Some(kept) = layers.inherited().groups().iter().find(|group| !groups.contains(group)) {
            bail!("`{path}` has the group `{kept}` from the scene that it comes from; keep it, or remove it there");
        }
        editor.store_groups(&path, groups)
    }
}

impl SceneEditor<'_> {
    pub(super) fn store_groups(&mut self, path: &str, mut groups: Vec<String>) -> Result<()> {
        let layers = self.project.layers(&self.scene, path)?;
        let own = layers.0[0].section.map(|section| string_list(section, "groups")).unwrap_or_default();
        let inherited = layers.inherited().groups();
        groups.retain(|group| own.contains(group) || !inherited.contains(group));
        groups.sort();
        groups.dedup();
        if groups.len() == own.len() && groups.iter().all(|group| own.contains(group)) {
            return Ok(());
        }
        let raw = (!groups.is_empty())
            .then(|| format!("{:#}", Value::array(groups.into_iter().map(Value::String).collect())));
        let id = self.writable_section(&Target::Node(path.into()))?;
        self.scene.doc.set_field(id, "groups", raw.as_deref())?;
        self.drop_if_empty(id)
    }
}
