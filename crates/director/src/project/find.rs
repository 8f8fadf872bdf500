//! Finds the node that a user means.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::Project;
use crate::errors::{nearest, suggestion};
use crate::node_path::{self, ROOT};
use crate::scene::{Scene, creates, path_of};

const MOST_FOUND: usize = 1 << 20;

impl Project<'_> {
    /// The path of a node given by its path from the root (with or without the root's name), `%Name` or a unique tail.
    pub fn find(&self, scene: &Scene, reference: &str) -> Result<String> {
        ensure!(scene.node(ROOT).is_some(), "{} has no nodes", scene.path);
        let given = reference.strip_prefix("/root/").unwrap_or(reference).trim_start_matches(['$', '/']);
        let direct = [Some(given), node_path::below(given, &scene.root_name())];
        for path in direct.into_iter().flatten().filter_map(|path| self.resolve(scene, ROOT, path)) {
            if self.exists(scene, &path)? {
                return Ok(path);
            }
        }
        let tail = format!("/{}", given.trim_start_matches('%'));
        let name = tail.rsplit('/').next().unwrap_or_default();
        let mut searched = FxHashMap::default();
        let mut found = self.named(scene, name, &mut searched);
        found.retain(|path| path.ends_with(&tail));
        match found.len() {
            1 => Ok(found.remove(0)),
            0 => {
                let scenes = searched.keys().filter_map(|file| self.scenes.get(file)).chain([scene]);
                let children = scenes.flat_map(|scene| scene.doc.tagged("node").skip(1));
                let names: Vec<Cow<str>> = children.filter_map(|(_, node)| node.field("name")).collect();
                let near = nearest(name, names.iter().map(Cow::as_ref));
                let near = near.and_then(|near| self.named(scene, near, &mut FxHashMap::default()).into_iter().next());
                bail!("{} has no node `{reference}`{}", scene.path, suggestion(near.as_deref()))
            }
            count => {
                let more = if count > 6 { ", …" } else { "" };
                bail!("`{reference}` is ambiguous; give one of {}{more}", found[..count.min(6)].join(", "))
            }
        }
    }

    /// The paths of the nodes with this name below the root. Each instanced file is searched once.
    fn named(&self, scene: &Scene, name: &str, searched: &mut FxHashMap<String, Vec<String>>) -> Vec<String> {
        let mut found = Vec::new();
        for (_, node) in scene.doc.tagged("node") {
            if node.field("name").as_deref() == Some(name) && creates(node) && node.raw_field("parent").is_some() {
                found.push(path_of(node));
            }
            let Ok(Some(file)) = self.instanced(scene, node) else { continue };
            if !searched.contains_key(file) {
                // Entered first, so that a scene that instances itself ends the search.
                searched.insert(file.into(), Vec::new());
                let inside = self.scene(file).map(|inner| self.named(inner, name, searched));
                searched.insert(file.into(), inside.unwrap_or_default());
            }
            let room = MOST_FOUND.saturating_sub(found.len());
            found.extend(searched[file].iter().take(room).map(|inner| node_path::join(&path_of(node), inner)));
        }
        found
    }
}
