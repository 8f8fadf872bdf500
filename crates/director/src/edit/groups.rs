//! A node's groups.

use anyhow::{Result, bail, ensure};
use stage_value::Value;

use super::op::Op;
use super::{Editor, Target};
use crate::did_you_mean;
use crate::scene::string_list;

impl Editor<'_> {
    pub(super) fn groups_set(&mut self, op: &Op) -> Result<()> {
        let path = self.node(op, "node")?;
        let (all, added, removed) = (op.names("groups")?, op.names("add")?, op.names("remove")?);
        ensure!(all.is_some() || added.is_some() || removed.is_some(), "give `groups`, `add` or `remove`");
        let layers = self.project.layers(&self.scene, &path)?;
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
        self.store_groups(&path, groups)
    }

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
