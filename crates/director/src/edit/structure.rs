//! Where node sections stand in the file, and the overrides and marks that instances need.

use anyhow::{Result, ensure};
use stage_value::quote;

use super::editor::{SceneEditor, Target};
use crate::node_path::{self, ROOT};
use crate::scene::{creates, path_field, path_of};
use crate::text::SectionId;

impl SceneEditor<'_> {
    /// Where a new last child of `parent` goes: after all that is under it, as Godot writes a tree.
    pub fn end_of_subtree(&self, parent: &str) -> usize {
        let doc = &self.scene.doc;
        let last_under = |top: &str| doc.order().iter().rposition(|id| self.scene.is_within(*id, top));
        node_path::upwards(parent).find_map(last_under).map_or(doc.order().len(), |last| last + 1)
    }

    /// The target's section; for a node that another file makes, a new override if need be.
    pub fn writable_section(&mut self, target: &Target) -> Result<SectionId> {
        let path = match (self.section(target), target) {
            (Some(id), _) | (None, &Target::Resource(id)) => return Ok(id),
            (None, Target::Node(path)) => path,
        };
        let (parent, name) = node_path::split(path).unwrap_or_default();
        let first_below = self.scene.subtree(path).first().map(|id| self.scene.doc.position(*id));
        let position = first_below.unwrap_or_else(|| self.end_of_subtree(parent));
        self.make_editable(path)?;
        self.scene.insert(position, &format!("[node name={} parent={}]", quote(name), quote(parent)))
    }

    fn editable(&self, path: &str) -> Option<SectionId> {
        let mut marks = self.scene.doc.iter().rev().take_while(|(_, section)| section.tag() != "node");
        marks
            .find(|(_, mark)| mark.tag() == "editable" && path_field(mark, "path").as_deref() == Some(path))
            .map(|(id, _)| id)
    }

    /// The instances that a node is inside of, up to the first that this file makes.
    fn enclosing_instances(&self, path: &str) -> Result<Vec<String>> {
        let layers = self.project.layers(&self.scene, path)?;
        let tops = layers.0.iter().take_while(|layer| layer.path != ROOT).map(|layer| layer.top(path));
        let mut instances: Vec<String> = tops.filter(|top| *top != ROOT).map(str::to_owned).collect();
        instances.dedup();
        Ok(instances)
    }

    /// Turns on Editable Children around a node: without it, the editor drops changes there at its next save.
    pub fn make_editable(&mut self, path: &str) -> Result<()> {
        for instance in self.enclosing_instances(path)? {
            let is_placeholder = self
                .scene
                .node(&instance)
                .is_some_and(|id| self.scene.doc[id].raw_field("instance_placeholder").is_some());
            ensure!(!is_placeholder, "`{instance}` loads as a placeholder, so its children cannot be changed here");
            if self.editable(&instance).is_none() {
                self.scene.insert(self.scene.doc.order().len(), &format!("[editable path={}]", quote(&instance)))?;
            }
        }
        Ok(())
    }

    /// Notes that this file has one thing less to say about a node.
    pub fn recheck_editable(&mut self, path: &str) {
        if !self.scene.creates(path) {
            self.editables_to_check.extend(self.enclosing_instances(path).unwrap_or_default());
        }
    }

    /// Removes an override that no longer says anything.
    pub fn drop_if_empty(&mut self, id: SectionId) -> Result<()> {
        let section = &self.scene.doc[id];
        if section.tag() == "node"
            && !creates(section)
            && section.field_count() == 2
            && section.properties().next().is_none()
        {
            self.recheck_editable(&path_of(section));
            self.remove_sections([id])?;
        }
        Ok(())
    }

    pub fn drop_needless_editables(&mut self) -> Result<()> {
        let is_needed = |instance: &str| {
            let inside =
                |path: &str| path != instance && node_path::within(path, instance) && !self.scene.creates(path);
            self.scene.doc.iter().any(|(_, section)| match section.tag() {
                "node" => {
                    inside(&path_of(section)) || path_field(section, "parent").is_some_and(|parent| inside(&parent))
                }
                "connection" => {
                    ["from", "to"].iter().filter_map(|end| path_field(section, end)).any(|end| inside(&end))
                }
                _ => false,
            })
        };
        let needless = self
            .editables_to_check
            .iter()
            .filter(|instance| !is_needed(instance))
            .filter_map(|instance| self.editable(instance));
        self.remove_sections(needless.collect::<Vec<_>>())
    }

    pub fn child_names(&self, parent: &str) -> Result<Vec<String>> {
        Ok(self.project.children(&self.scene, parent)?.into_iter().map(String::from).collect())
    }

    /// The other children of a node's parent, unless they will stay in order by themselves once it has gone.
    pub fn left_behind(&self, parent: &str, name: &str) -> Result<Option<Vec<String>>> {
        if self.has_file_order(parent)? {
            return Ok(None);
        }
        Ok(Some(self.child_names(parent)?.into_iter().filter(|other| other != name).collect()))
    }

    /// Whether all the children are this file's, and stand as their sections do.
    fn has_file_order(&self, parent: &str) -> Result<bool> {
        Ok(self.project.layers(&self.scene, parent)?.0.len() == 1 && !self.has_indices(parent))
    }

    fn has_indices(&self, parent: &str) -> bool {
        self.scene.own_children(parent).iter().any(|id| self.scene.doc[*id].raw_field("index").is_some())
    }

    /// Puts a node of this file at `index` among its siblings, which were `siblings` without it. -1 is last.
    pub fn place(&mut self, path: &str, mut siblings: Vec<String>, index: i64) -> Result<()> {
        let (parent, name) = node_path::split(path).unwrap_or_default();
        let count = siblings.len() as i64 + 1;
        ensure!((-count..count).contains(&index), "`index` must be from 0 to {}, or count back from -1", count - 1);
        let index = index.rem_euclid(count) as usize;
        let position = match siblings[index..].iter().find_map(|name| self.scene.node(&node_path::join(parent, name))) {
            Some(next) => self.scene.doc.position(next),
            None => self.end_of_subtree(parent),
        };
        let sections = self.scene.subtree(path);
        self.scene.doc.relocate(&sections, position);
        self.scene.reindex()?;
        siblings.insert(index, name.into());
        self.restore_order(parent, &siblings)
    }

    /// Among children that another file makes, this file's own stand where their `index` says.
    pub fn restore_order(&mut self, parent: &str, wanted: &[String]) -> Result<()> {
        if !self.has_indices(parent) && self.project.children(&self.scene, parent)? == wanted {
            return Ok(());
        }
        let own =
            |name: &String| self.scene.node(&node_path::join(parent, name)).filter(|id| creates(&self.scene.doc[*id]));
        let places: Vec<Option<SectionId>> = wanted.iter().map(own).collect();
        let last_foreign = places.iter().rposition(Option::is_none);
        // The indices count on the sections being in the same order as the nodes.
        if places.iter().flatten().ne(self.scene.own_children(parent)) {
            for name in wanted.iter().zip(&places).filter(|(_, own)| own.is_some()).map(|(name, _)| name) {
                let (sections, end) = (self.scene.subtree(&node_path::join(parent, name)), self.end_of_subtree(parent));
                self.scene.doc.relocate(&sections, end);
            }
            self.scene.reindex()?;
        }
        for (index, id) in places.into_iter().enumerate().filter_map(|(index, id)| Some((index, id?))) {
            if Some(index) < last_foreign || self.scene.doc[id].raw_field("index").is_some() {
                self.scene.doc.set_field(id, "index", Some(&format!("\"{index}\"")))?;
            }
        }
        Ok(())
    }
}
