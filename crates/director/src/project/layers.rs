//! A node as the files that shape it: the scene that makes it, and each that overrides it.

use std::borrow::Cow;

use crate::node_path::ROOT;
use crate::scene::{Scene, creates, string_list};
use crate::text::Section;

/// What one file says about a node.
pub struct Layer<'a> {
    pub scene: &'a Scene,
    /// The node's path in that file.
    pub path: String,
    pub section: Option<&'a Section>,
}

impl Layer<'_> {
    /// Where this file's root is in the outermost file, in which the node is at `outermost`.
    pub fn top<'p>(&self, outermost: &'p str) -> &'p str {
        let top = if self.path == ROOT { outermost } else { outermost.strip_suffix(&self.path).unwrap_or_default() };
        Some(top.trim_end_matches('/')).filter(|top| !top.is_empty()).unwrap_or(ROOT)
    }
}

/// A node or resource through all the files that shape it, the outermost first.
pub struct Layers<'a>(pub Vec<Layer<'a>>);

impl<'a> Layers<'a> {
    pub fn of_resource(scene: &'a Scene, section: &'a Section) -> Layers<'a> {
        Layers(vec![Layer { scene, path: String::new(), section: Some(section) }])
    }

    pub fn sections(&self) -> impl DoubleEndedIterator<Item = (&'a Scene, &'a Section)> + '_ {
        self.0.iter().filter_map(|layer| Some((layer.scene, layer.section?)))
    }

    pub fn get(&self, key: &str) -> Option<(&'a Scene, &'a str)> {
        self.sections().find_map(|(scene, section)| Some((scene, section.get(key)?)))
    }

    /// Without what the outermost file says.
    pub fn inherited(mut self) -> Layers<'a> {
        self.0.remove(0);
        self
    }

    /// Each key with the value that wins, in the order in which Godot applies them.
    pub fn values(&self) -> Vec<(&'a Scene, Cow<'a, str>, &'a str)> {
        let mut seen = rustc_hash::FxHashSet::default();
        let all = self
            .sections()
            .flat_map(|(scene, section)| section.properties().rev().map(move |(key, raw)| (scene, key, raw)));
        let mut values: Vec<_> = all.filter(|(_, key, _)| seen.insert(key.clone())).collect();
        values.reverse();
        values
    }

    /// Whether the property's NodePaths stand for nodes.
    pub fn holds_nodes(&self, key: &str) -> bool {
        self.sections().any(|(_, section)| string_list(section, "node_paths").iter().any(|name| name == key))
    }

    pub fn class(&self) -> Option<Cow<'a, str>> {
        self.sections().find_map(|(_, section)| section.field("type"))
    }

    pub fn groups(&self) -> Vec<String> {
        let mut groups: Vec<String> = self.sections().flat_map(|(_, section)| string_list(section, "groups")).collect();
        groups.sort();
        groups.dedup();
        groups
    }

    /// The file that creates the node.
    pub fn origin(&self) -> Option<&'a Scene> {
        self.sections().find(|(_, section)| creates(section)).map(|(scene, _)| scene)
    }
}
