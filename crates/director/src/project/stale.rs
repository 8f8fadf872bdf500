//! What Godot makes of a scene that no longer fits the scenes inside it, because those were changed elsewhere.

use anyhow::Result;
use rustc_hash::FxHashSet;
use stage_value::{Value, quote};

use super::Project;
use crate::node_path::{self, ROOT};
use crate::scene::{Scene, connection_fields, creates, path_field, path_of};
use crate::text::scan::decode;
use crate::text::{Section, SectionId};

/// Header fields that hold a path, each with the field whose ids Godot falls back on.
pub const ID_FALLBACKS: [(&str, &str); 4] =
    [("parent", "parent_id_path"), ("owner", "owner_uid_path"), ("from", "from_uid_path"), ("to", "to_uid_path")];

fn with_id<'s>(files: &[&'s Scene], id: &str) -> Option<(&'s Scene, &'s Section)> {
    let has_it = |node: &Section| node.raw_field("unique_id") == Some(id) && creates(node);
    files.iter().find_map(|file| file.doc.tagged("node").find(|(_, node)| has_it(node)).map(|(_, node)| (*file, node)))
}

impl Project<'_> {
    /// Each id but the last is that of an instance, inside which the next is looked for.
    fn by_id_path(&self, scene: &Scene, raw: &str) -> Option<String> {
        let Ok(Value::Packed(_, ids)) = decode(raw) else { return None };
        let (mut path, mut inside) = (None::<String>, Some(scene));
        for id in ids {
            let (file, node) = with_id(&self.rooted_at(inside?, ROOT), &id.to_string())?;
            path = Some(node_path::join(path.as_deref().unwrap_or(ROOT), &path_of(node)));
            inside = self.instanced(file, node).ok().flatten().and_then(|file| self.scene(file).ok());
        }
        path.filter(|path| !self.lacks(scene, path))
    }

    /// An overridden node is looked for among those of the nearest instance at or above its parent.
    fn by_own_id(&self, scene: &Scene, node: &Section, parent: &str) -> Option<String> {
        let mut above = node_path::upwards(parent).map(|top| (top, self.rooted_at(scene, top)));
        let (top, files) = above.find(|(_, files)| !files.is_empty())?;
        Some(node_path::join(top, &path_of(with_id(&files, node.raw_field("unique_id")?)?.1)))
    }

    /// Rewrites the paths of one section that lead nowhere to those that Godot finds by id. Says which, old and new.
    fn recover_section(&self, scene: &mut Scene, id: SectionId) -> Result<Vec<(String, String)>> {
        let mut recovered = Vec::new();
        for (field, fallback) in ID_FALLBACKS {
            let section = &scene.doc[id];
            let Some((ids, old)) = section.raw_field(fallback).zip(path_field(section, field)) else { continue };
            let Some(new) = self.lacks(scene, &old).then(|| self.by_id_path(scene, ids)).flatten() else { continue };
            if section.field("name").is_none_or(|name| scene.node(&node_path::join(&new, &name)).is_none()) {
                recovered.push((old.into_owned(), new.clone()));
                scene.doc.set_field(id, field, Some(&quote(&new)))?;
                scene.reindex()?;
            }
        }
        let section = &scene.doc[id];
        if let Some(old) = scene.path_at(id).filter(|path| !creates(section) && self.lacks(scene, path))
            && let Some((parent, _)) = node_path::split(old).filter(|(parent, _)| !self.lacks(scene, parent))
            && let Some(new) = self.by_own_id(scene, section, parent).filter(|new| scene.node(new).is_none())
        {
            recovered.push((old.into(), new.clone()));
            scene.set_path(id, &new)?;
            scene.reindex()?;
        }
        Ok(recovered)
    }

    /// Gives the whole file the paths that Godot finds by id. That changes nothing in what it loads.
    pub fn recover(&self, scene: &mut Scene) -> Result<Vec<(String, String)>> {
        let mut recovered = Vec::new();
        for id in scene.dependent_sections() {
            recovered.extend(self.recover_section(scene, id)?);
        }
        Ok(recovered)
    }

    /// As [`Project::recover`], and what still leads nowhere is put aside or dropped as Godot does. Not to write.
    pub(super) fn settle(&self, scene: &mut Scene) -> Result<()> {
        let mut dropped = FxHashSet::default();
        for id in scene.dependent_sections() {
            self.recover_section(scene, id)?;
            let section = &scene.doc[id];
            let Some(lost) = self.lost_end(scene, id) else { continue };
            let warning = match scene.path_at(id).map(str::to_owned) {
                Some(path) if creates(section) => {
                    let name = format!("{}#{}", lost.replace('/', "_"), section.field("name").unwrap_or_default());
                    if scene.node(&name).is_none() {
                        scene.set_path(id, &name)?;
                        scene.reindex()?;
                    }
                    format!(
                        "the parent of `{path}` is gone, so Godot puts it under the root as `{name}`, \
                         and a release build drops it; node_move `{path}`"
                    )
                }
                Some(path) => {
                    dropped.insert(id);
                    // With its parent gone, Godot looks for the node from the root.
                    let name = section.field("name").unwrap_or_default();
                    let at_root = || self.exists(scene, &name).ok()?.then(|| name.to_string());
                    match (lost != path).then(|| at_root().or_else(|| self.by_own_id(scene, section, ROOT))).flatten() {
                        Some(other) => format!(
                            "`{lost}` is gone, so Godot gives the values set on `{path}` to `{other}`, \
                             and puts `{}#` before its name",
                            lost.replace('/', "_")
                        ),
                        None => format!("`{path}` is gone, so Godot drops the values set on it"),
                    }
                }
                None => {
                    dropped.insert(id);
                    let [from, signal, to, method] = connection_fields(section);
                    format!("`{lost}` is gone, so Godot does not connect {from}:{signal} to {to}:{method}")
                }
            };
            scene.warnings.push(warning);
        }
        if dropped.is_empty() {
            return Ok(());
        }
        scene.doc.remove(&dropped)?;
        scene.reindex()
    }

    /// The first node that a section needs and the scene does not have.
    fn lost_end(&self, scene: &Scene, id: SectionId) -> Option<String> {
        let named = ["parent", "from", "to"].into_iter().filter_map(|field| path_field(&scene.doc[id], field));
        named.chain(scene.path_at(id).map(Into::into)).find(|path| self.lacks(scene, path)).map(Into::into)
    }
}
