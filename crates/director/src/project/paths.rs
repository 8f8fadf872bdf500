//! Where a scene's NodePaths lead, and which node those inside its animations start from.

use rustc_hash::FxHashSet;

use super::Project;
use crate::files::extension;
use crate::node_path::{self, ROOT};
use crate::scene::{Scene, path_of};
use crate::text::SectionId;
use crate::text::scan::{LinkKind, links, unquote};

/// A node's property whose paths start at another node, as an AnimationPlayer's `libraries` do at its `root_node`.
pub struct RootedProperty {
    pub node: SectionId,
    pub key: String,
    pub raw: String,
    /// The node that they start at.
    pub base: String,
}

/// The resources that a [`RootedProperty`] holds, at any depth.
#[derive(Default)]
pub struct HeldResources<'a> {
    pub resources: Vec<(&'a Scene, SectionId)>,
    /// Files that are binary or broken.
    pub unreadable: Vec<String>,
}

/// For a property whose paths do not start at its own node, the property that says where they do.
pub fn base_property(key: &str) -> Option<&'static str> {
    match key {
        "replication_config" => Some("root_path"),
        "tree_root" | "root_motion_track" => Some("root_node"),
        _ => key.starts_with("libraries").then_some("root_node"),
    }
}

impl Project<'_> {
    /// The files whose nodes the node at `top` owns: the scene that it is the root of, and that scene's bases.
    pub fn rooted_at<'s>(&'s self, scene: &'s Scene, top: &str) -> Vec<&'s Scene> {
        let own = |_| Vec::from_iter((top == ROOT).then_some(scene));
        let layers = self.layers(scene, top);
        layers.map_or_else(own, |layers| layers.0.iter().filter(|at| at.path == ROOT).map(|at| at.scene).collect())
    }

    /// The node that `%name` is from `from`: one that `from` owns, or else one that its owner does.
    pub fn unique_node(&self, scene: &Scene, from: &str, name: &str) -> Option<String> {
        let owned = |top: &str| {
            let found = self.rooted_at(scene, top).iter().find_map(|file| file.unique_node(name));
            found.map(|path| node_path::join(top, &path))
        };
        owned(from).or_else(|| match self.layers(scene, from) {
            Ok(layers) => owned(layers.0.iter().rfind(|layer| layer.path != ROOT)?.top(from)),
            Err(_) => owned(ROOT),
        })
    }

    /// Where a NodePath's nodes lead from `base`; `None` for an absolute path or an unknown `%Name`.
    pub fn resolve(&self, scene: &Scene, base: &str, nodes: &str) -> Option<String> {
        node_path::resolve(base, nodes, &|from, name| self.unique_node(scene, from, name))
    }

    /// Where a node's `root_node` or `root_path` leads. Both default to the parent.
    pub fn root_of(&self, scene: &Scene, path: &str, key: &str) -> Option<String> {
        let follow = |from: &str, key: &str, default: &str| {
            let text = self.layers(scene, from).ok()?.get(key).map_or(default.into(), |(_, raw)| unquote(raw));
            self.resolve(scene, from, &text).filter(|_| !text.is_empty())
        };
        // An AnimationTree takes its root from its player.
        follow(&follow(path, "anim_player", "").unwrap_or(path.into()), key, "..")
    }

    /// The node at which the paths in one property of the node at `path` start.
    pub fn base_of(&self, scene: &Scene, path: &str, key: &str) -> Option<String> {
        base_property(key).map_or(Some(path.into()), |base| self.root_of(scene, path, base))
    }

    pub fn rooted_properties(&self, scene: &Scene) -> Vec<RootedProperty> {
        let mut rooted_properties = Vec::new();
        for (node, section) in scene.doc.tagged("node") {
            for (key, raw) in section.properties().filter(|(key, _)| base_property(key).is_some()) {
                if let Some(base) = self.base_of(scene, &path_of(section), &key) {
                    rooted_properties.push(RootedProperty { node, key: key.into_owned(), raw: raw.into(), base });
                }
            }
        }
        rooted_properties
    }

    /// Of other files, only those of a kind that holds paths to nodes are entered.
    pub fn held<'s>(&'s self, scene: &'s Scene, raw: &'s str) -> HeldResources<'s> {
        let (mut held, mut seen, mut pending) = (HeldResources::default(), FxHashSet::default(), vec![(scene, raw)]);
        while let Some((scene, text)) = pending.pop() {
            for link in links(text) {
                let Some(id) = scene.resource(link.kind, &link.target) else { continue };
                let class = scene.resource_class(id);
                let found = if link.kind == LinkKind::Sub {
                    Some((scene, id))
                } else if class.starts_with("Animation") || class == "SceneReplicationConfig" {
                    let path = scene.ext_path(self.files, id);
                    let file = (extension(&path) == "tres").then(|| self.scene(&path).ok()).flatten();
                    held.unreadable.extend(file.is_none().then_some(path));
                    file.and_then(|file| Some((file, file.main_resource()?)))
                } else {
                    None
                };
                if let Some((file, id)) = found.filter(|(file, id)| seen.insert((&file.path, *id))) {
                    held.resources.push((file, id));
                    pending.push((file, file.doc[id].text()));
                }
            }
        }
        held
    }
}
