//! Applies ops to documents in memory. Nothing reaches the disk until all of them have been applied and checked.

mod action;
mod brought_paths;
mod control;
mod dependents;
mod follower;
mod groups;
mod guess;
mod input_map;
mod moves;
mod nodes;
mod op;
mod portable;
mod properties;
mod relink;
mod resources;
mod scripts;
mod settings;
mod shown;
mod signals;
mod spatial;
mod store;
mod structure;
mod theme;
mod tracks;
mod transaction;
mod trial;
mod unique_names;
mod unused;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use serde_json::Value as Json;

use crate::engine::Property;
use crate::scene::{Scene, has_unique_name};
use crate::schema::Schema;
use crate::text::scan::shorten;
use crate::text::{Id, Section};
use crate::tree::{Layers, Project};
pub use op::OPS;
use op::Op;
pub use transaction::Edit;

/// What has properties.
#[derive(Clone)]
enum Target {
    Node(String),
    Resource(Id),
}

struct Editor<'a> {
    project: &'a Project<'a>,
    scene: Scene,
    /// Names the op in hand, for a failure that shows only later.
    label: String,
    notes: Vec<String>,
    trials: Vec<trial::Trial>,
    /// Properties that only a trial showed, by class, shader and key.
    discovered: FxHashMap<(String, String), Property>,
    /// The former paths of nodes that were renamed, moved or removed, and each `%Name` that was turned off.
    departed: Vec<String>,
    /// Instances whose children lost an override or a connection.
    relieved: FxHashSet<String>,
    /// The file's own nodes as they were read, each with whether it had a unique name.
    first_paths: Vec<(Id, Rc<str>, bool)>,
    /// Nodes that got another parent and were kept where they were in the world.
    anchored: FxHashSet<Id>,
    /// Animations and the like in files of their own, as this scene needs them to become.
    linked: BTreeMap<String, Scene>,
    /// The animations that ops have written to, each with the first such op and what it found.
    animations: BTreeMap<Id, (String, Section)>,
    /// The files of animations and their libraries that ops have put to use.
    attached: BTreeSet<String>,
}

impl<'a> Editor<'a> {
    /// A file that does not exist is an empty one.
    fn open(project: &'a Project<'a>, path: &str) -> Result<Editor<'a>> {
        let mut scene = Scene::parse(path, project.source(path)?.unwrap_or_default())?;
        let recovered = project.recover(&mut scene)?;
        let first_paths = scene.own_nodes().map(|(id, path)| (id, path, has_unique_name(&scene.doc[id]))).collect();
        let (label, notes, trials, discovered, departed, relieved, anchored, linked, animations) = Default::default();
        let mut editor = Editor {
            project,
            scene,
            label,
            notes,
            trials,
            discovered,
            departed,
            relieved,
            first_paths,
            anchored,
            linked,
            animations,
            attached: BTreeSet::new(),
        };
        for (old, new) in recovered {
            editor.note(format!("`{old}` is gone and Godot finds it by id as `{new}`, so the file now says that"));
        }
        Ok(editor)
    }

    /// Changes when anything does that other scenes may count on: the nodes, their order and kinds, and connections.
    fn shape(&self) -> u64 {
        let mut hasher = FxHasher::default();
        for (_, section) in self.scene.doc.iter().filter(|(_, section)| matches!(section.tag(), "node" | "connection"))
        {
            (section.head(), section.get("script"), section.get("unique_name_in_owner")).hash(&mut hasher);
        }
        hasher.finish()
    }

    fn expect_scripts(&self, ops: &[Json]) {
        let attached = self.scene.doc.tagged("ext_resource").filter_map(|(_, file)| file.field("path"));
        let named = ops.iter().filter_map(|op| self.project.files.normalize(op.get("script")?.as_str()?).ok());
        self.project
            .engine
            .expect_scripts(attached.map(String::from).chain(named).filter(|path| path.ends_with(".gd")));
    }

    fn apply(&mut self, op: &Op) -> Result<()> {
        let path = &self.scene.path;
        let creates = op.name == "scene_create" || op.name == "resource_set" && op.get("type").is_some();
        if self.scene.doc.order().is_empty() && !creates {
            let near = self.project.files.suggest(path);
            bail!(
                "{path} does not exist or is empty; scene_create makes a scene, and resource_set with `type` a .tres{near}"
            );
        }
        match op.name {
            "scene_create" => self.scene_create(op),
            "node_add" => self.node_add(op),
            "node_set" => self.node_set(op),
            "node_remove" => self.node_remove(op),
            "node_rename" => self.node_rename(op),
            "node_move" => self.node_move(op),
            "node_duplicate" => self.node_duplicate(op),
            "groups_set" => self.groups_set(op),
            "script_set" => self.script_set(op),
            "signal_connect" => self.signal_connect(op),
            "signal_disconnect" => self.signal_disconnect(op),
            "resource_set" => self.resource_set(op),
            other => bail!("{other} does not apply to a scene"),
        }
    }

    fn finish(&mut self) -> Result<()> {
        self.run_trials()?;
        self.drop_needless_editables()?;
        self.drop_unused_resources()?;
        self.note_attached_tracks();
        self.check_tracks()
    }

    fn note(&mut self, note: String) {
        let note = shorten(&note, 300).into_owned();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The path of the node that a parameter names.
    fn node(&self, op: &Op, key: &str) -> Result<String> {
        self.project.find(&self.scene, &op.required(key)?)
    }

    fn layers(&self, target: &Target) -> Result<Layers<'_>> {
        match target {
            Target::Node(path) => self.project.layers(&self.scene, path),
            Target::Resource(id) => Ok(Layers::of_resource(&self.scene, &self.scene.doc[*id])),
        }
    }

    fn schema(&self, target: &Target) -> Result<Schema<'a>> {
        let layers = self.layers(target)?;
        let class = match target {
            Target::Node(path) => layers.class().with_context(|| format!("`{path}` has no class"))?.into(),
            Target::Resource(id) => self.scene.resource_class(*id),
        };
        Schema::of(self.project, &class, &layers)
    }

    fn node_schema(&self, path: &str) -> Result<Schema<'a>> {
        self.schema(&Target::Node(path.into()))
    }

    /// The target's section in this file, if it has one.
    fn section(&self, target: &Target) -> Option<Id> {
        match target {
            Target::Node(path) => self.scene.node(path),
            Target::Resource(id) => Some(*id),
        }
    }

    fn remove_sections(&mut self, ids: impl IntoIterator<Item = Id>) -> Result<()> {
        let gone: FxHashSet<Id> = ids.into_iter().collect();
        if gone.is_empty() {
            return Ok(());
        }
        self.scene.doc.remove(&gone)?;
        self.scene.reindex()
    }
}
