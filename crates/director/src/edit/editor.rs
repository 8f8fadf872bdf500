//! The scene or resource file that ops work on, and what they leave to be done at the end.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use serde_json::Value as Json;
use stage_value::Value;

use crate::engine::Property;
use crate::project::{Layers, Project};
use crate::scene::{Scene, has_unique_name};
use crate::schema::Schema;
use crate::text::scan::shorten;
use crate::text::{Section, SectionId};

/// What has properties.
#[derive(Clone)]
pub enum Target {
    Node(String),
    Resource(SectionId),
}

/// Values that a real object in Godot must confirm before the edit is written.
pub struct Trial {
    pub label: String,
    pub request: Json,
    pub expected: Vec<(String, Value)>,
}

pub struct SceneEditor<'a> {
    pub project: &'a Project<'a>,
    pub scene: Scene,
    /// Names the op in hand, for a failure that shows only later.
    pub label: String,
    pub notes: Vec<String>,
    pub trials: Vec<Trial>,
    /// Properties that only a trial showed, by class, shader and key.
    pub discovered: FxHashMap<(String, String), Property>,
    /// The former paths of nodes that were renamed, moved or removed, and each `%Name` that was turned off.
    pub former_paths: Vec<String>,
    /// Instances whose children lost an override or a connection.
    pub editables_to_check: FxHashSet<String>,
    /// The file's own nodes as they were read, each with whether it had a unique name.
    pub original_nodes: Vec<(SectionId, Rc<str>, bool)>,
    /// Nodes that got another parent and were kept where they were in the world.
    pub kept_in_place: FxHashSet<SectionId>,
    /// Animations and the like in files of their own, as this scene needs them to become.
    pub linked_files: BTreeMap<String, Scene>,
    /// The animations that ops have written to, each with the first such op and what it found.
    pub animations: BTreeMap<SectionId, (String, Section)>,
    /// The files of animations and their libraries that ops have put to use.
    pub attached_files: BTreeSet<String>,
}

impl<'a> SceneEditor<'a> {
    /// A file that does not exist is an empty one.
    pub fn open(project: &'a Project<'a>, path: &str) -> Result<SceneEditor<'a>> {
        let mut scene = Scene::parse(path, project.source(path)?.unwrap_or_default())?;
        let recovered = project.recover(&mut scene)?;
        let original_nodes = scene.own_nodes().map(|(id, path)| (id, path, has_unique_name(&scene.doc[id]))).collect();
        let mut editor = SceneEditor {
            project,
            scene,
            original_nodes,
            label: String::new(),
            notes: Vec::new(),
            trials: Vec::new(),
            discovered: FxHashMap::default(),
            former_paths: Vec::new(),
            editables_to_check: FxHashSet::default(),
            kept_in_place: FxHashSet::default(),
            linked_files: BTreeMap::new(),
            animations: BTreeMap::new(),
            attached_files: BTreeSet::new(),
        };
        for (old, new) in recovered {
            editor.note(format!("`{old}` is gone and Godot finds it by id as `{new}`, so the file now says that"));
        }
        Ok(editor)
    }

    /// Changes when anything does that other scenes may count on: the nodes, their order and kinds, and connections.
    pub fn structure_hash(&self) -> u64 {
        let mut hasher = FxHasher::default();
        for (_, section) in self.scene.doc.iter().filter(|(_, section)| matches!(section.tag(), "node" | "connection"))
        {
            (section.head(), section.get("script"), section.get("unique_name_in_owner")).hash(&mut hasher);
        }
        hasher.finish()
    }

    pub fn expect_scripts(&self, ops: &[Json]) {
        let attached = self.scene.doc.tagged("ext_resource").filter_map(|(_, file)| file.field("path"));
        let named = ops.iter().filter_map(|op| self.project.files.normalize(op.get("script")?.as_str()?).ok());
        self.project
            .engine
            .expect_scripts(attached.map(String::from).chain(named).filter(|path| path.ends_with(".gd")));
    }

    pub fn note(&mut self, note: String) {
        let note = shorten(&note, 300).into_owned();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The path of the node that a user means.
    pub fn find(&self, reference: &str) -> Result<String> {
        self.project.find(&self.scene, reference)
    }

    pub fn layers(&self, target: &Target) -> Result<Layers<'_>> {
        match target {
            Target::Node(path) => self.project.layers(&self.scene, path),
            Target::Resource(id) => Ok(Layers::of_resource(&self.scene, &self.scene.doc[*id])),
        }
    }

    pub fn schema(&self, target: &Target) -> Result<Schema<'a>> {
        let layers = self.layers(target)?;
        let class = match target {
            Target::Node(path) => layers.class().with_context(|| format!("`{path}` has no class"))?.into(),
            Target::Resource(id) => self.scene.resource_class(*id),
        };
        Schema::of(self.project, &class, &layers)
    }

    pub fn node_schema(&self, path: &str) -> Result<Schema<'a>> {
        self.schema(&Target::Node(path.into()))
    }

    /// The target's section in this file, if it has one.
    pub fn section(&self, target: &Target) -> Option<SectionId> {
        match target {
            Target::Node(path) => self.scene.node(path),
            Target::Resource(id) => Some(*id),
        }
    }

    pub fn remove_sections(&mut self, ids: impl IntoIterator<Item = SectionId>) -> Result<()> {
        let gone: FxHashSet<SectionId> = ids.into_iter().collect();
        if gone.is_empty() {
            return Ok(());
        }
        self.scene.doc.remove(&gone)?;
        self.scene.reindex()
    }
}
