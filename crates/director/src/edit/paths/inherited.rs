//! Paths that an instance or the base scene brings, and that lead to nodes of the edited scene.

use std::rc::Rc;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::moves::Moves;
use super::rewriter::{PathChange, PathRewriter};
use crate::edit::editor::{SceneEditor, Target};
use crate::edit::values::store::StoreOptions;
use crate::files::extension;
use crate::node_path::{self, ROOT, split_subnames};
use crate::project::{Project, base_property};
use crate::scene::{Scene, path_of};
use crate::text::scan::{LinkKind, decode, links};

/// One NodePath in a node's property, or in the animations that the property holds.
#[derive(Clone)]
struct InheritedPath<'a> {
    /// The file that sets the property.
    file: &'a str,
    holder: String,
    key: String,
    text: String,
    /// Where it leads.
    end: String,
}

impl<'a> InheritedPath<'a> {
    /// As a scene sees it that has the file's root at `top`.
    fn under(&self, top: &str) -> InheritedPath<'a> {
        let end = node_path::resolve_plain(top, &self.end).unwrap_or_default();
        InheritedPath { holder: node_path::join(top, &self.holder), end, ..self.clone() }
    }
}

struct Search<'a> {
    project: &'a Project<'a>,
    moves: &'a Moves,
    /// By file: the paths that leave it. Only those matter where nothing inside an instance changes.
    outward: FxHashMap<&'a str, Rc<[InheritedPath<'a>]>>,
}

impl<'a> Search<'a> {
    /// Those of the scenes inside `scene`. `top` is its place in the edited scene, if anything under that changes.
    fn brought(&mut self, scene: &Scene, top: Option<&str>) -> Vec<InheritedPath<'a>> {
        let (project, mut paths) = (self.project, Vec::new());
        for (_, node) in scene.doc.tagged("node") {
            let file = project.instanced(scene, node).ok().flatten().filter(|file| extension(file) == "tscn");
            let Some(inner) = file.and_then(|file| project.scene(file).ok()) else { continue };
            let path = path_of(node);
            let found = match top.map(|top| node_path::join(top, &path)).filter(|top| self.moves.changes_below(top)) {
                // Only a scene that inherits itself has no end.
                Some(top) if project.layers(inner, ROOT).is_ok() => self.all(inner, Some(&top)).into(),
                _ => self.leaving(inner),
            };
            paths.extend(found.iter().map(|inner| inner.under(&path)));
        }
        paths
    }

    fn leaving(&mut self, scene: &'a Scene) -> Rc<[InheritedPath<'a>]> {
        if !self.outward.contains_key(scene.path.as_str()) {
            // Entered first, so that a scene that instances itself ends the search.
            self.outward.insert(&scene.path, Rc::new([]));
            let leaving = self.all(scene, None).into_iter().filter(|lead| lead.end.starts_with("..")).collect();
            self.outward.insert(&scene.path, leaving);
        }
        self.outward[scene.path.as_str()].clone()
    }

    fn all(&mut self, scene: &'a Scene, top: Option<&str>) -> Vec<InheritedPath<'a>> {
        let (project, mut paths) = (self.project, self.brought(scene, top));
        for (_, node) in scene.doc.tagged("node") {
            for (key, raw) in
                node.properties().filter(|(key, raw)| base_property(key).is_some() || raw.contains("NodePath("))
            {
                let holder = path_of(node);
                let Some(base) = project.base_of(scene, &holder, &key) else { continue };
                let held = project.held(scene, raw).resources;
                let texts = [raw].into_iter().chain(held.iter().map(|(file, id)| file.doc[*id].text()));
                for path in texts.flat_map(links).filter(|link| link.kind == LinkKind::NodePath) {
                    let Some(end) = project.resolve(scene, &base, split_subnames(&path.target).0) else { continue };
                    paths.push(InheritedPath {
                        file: &scene.path,
                        holder: holder.clone(),
                        key: key.to_string(),
                        text: path.target.into(),
                        end,
                    });
                }
            }
        }
        paths
    }
}

impl SceneEditor<'_> {
    /// As [`SceneEditor::relink`], for a change of this file's own nodes. A path that another scene brings is overridden
    /// where it must change. One inside that scene's animation cannot be, so that is refused.
    pub fn relink_all(&mut self, moves: &Moves) -> Result<()> {
        let (project, mut overrides, mut notes) = (self.project, Vec::new(), Vec::new());
        let rewriter = PathRewriter { project, scene: &self.scene, moves, is_copy: false };
        let mut search = Search { project, moves, outward: FxHashMap::default() };
        for InheritedPath { file, holder, key, text, end } in search.brought(&self.scene, Some(ROOT)) {
            let Some(base) = moves.follow(&holder).and(project.base_of(&self.scene, &holder, &key)) else { continue };
            let change_of = rewriter.change_of(&base, &text);
            if matches!(change_of, PathChange::Stays) || project.lacks(&self.scene, &end) {
                continue;
            }
            let layers = project.layers(&self.scene, &holder)?;
            let Some((_, raw)) = layers.get(&key).filter(|(setter, _)| setter.path == file) else { continue };
            if matches!(change_of, PathChange::Dangles) {
                notes.push(format!(
                    "{holder}:{key}, which {file} sets, still has the path `{text}` to the removed node"
                ));
                continue;
            }
            ensure!(
                links(raw).all(|link| link.kind == LinkKind::NodePath),
                "{holder}:{key} has the path `{text}` from {file}, which other scenes may count on; \
                 change it there first"
            );
            notes.push(format!("{holder}:{key}, which {file} sets, is now overridden here to lead to the same node"));
            let keep = StoreOptions { default: None, as_nodes: layers.holds_nodes(&key) };
            overrides.push((Target::Node(holder), key, decode(&rewriter.mend(&base, raw))?, keep));
        }
        // Neither step may read what the other has already rewritten.
        self.relink(moves, None)?;
        notes.into_iter().for_each(|note| self.note(note));
        overrides
            .iter()
            .try_for_each(|(target, key, value, keep)| self.store(target, &self.schema(target)?, key, value, *keep))
    }
}
