//! Applies ops to documents in memory. Nothing reaches the disk until all of them have been applied and checked.

mod control;
mod groups;
mod guess;
mod input_map;
mod nodes;
mod op;
mod portable;
mod properties;
mod relink;
mod resources;
mod scripts;
mod settings;
mod signals;
mod spatial;
mod store;
mod structure;
mod trial;
mod unused;
mod write;

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use crate::engine::{Property, digest};
use crate::files::{Files, PROJECT_FILE, extension};
use crate::scene::Scene;
use crate::schema::Schema;
use crate::text::scan::shorten;
use crate::text::{Dialect, Document, Id};
use crate::tree::{Layers, Project};
use crate::{Director, mentions};
pub use op::OPS;
use op::Op;
use write::Replacement;

const MOST_OPS: usize = 2000;
/// Some MCP clients give up after a minute, and must not find the edit written after all.
const PATIENCE: Duration = Duration::from_secs(40);

/// A checked edit that has not been written. Other edits of the project wait until it is dropped.
pub struct Edit {
    /// The changed lines of each file that changes, by its `res://` path.
    pub diffs: Vec<(String, Vec<String>)>,
    /// What the ops did beyond what was asked.
    pub notes: Vec<String>,
    /// Lines of other files that name a node that was renamed, moved or removed.
    pub mentions: Vec<String>,
    replacements: Vec<Replacement>,
    _lock: fs::File,
}

impl Edit {
    /// Writes all the files or none; none if one has changed since it was read.
    pub fn commit(&self) -> Result<()> {
        write::replace_all(&self.replacements)
    }

    fn add(&mut self, project: &Project, path: &str, old: Option<String>, doc: &Document) -> Result<()> {
        let new = doc.render();
        if old.as_deref().unwrap_or_default() != new {
            self.diffs.push((path.into(), doc.diff()));
            self.replacements.push(Replacement { path: path.into(), disk: project.files.confined(path)?, old, new });
        }
        Ok(())
    }
}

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
    /// The former paths of nodes that were renamed, moved or removed.
    departed: Vec<String>,
    /// Instances whose children lost an override or a connection.
    relieved: FxHashSet<String>,
}

impl Director {
    /// Applies `ops` to the scene or resource at `scene_path`, and `project_set` ops to `project.godot`.
    pub fn edit(&self, scene_path: Option<&str>, ops: &[Json]) -> Result<Edit> {
        ensure!((1..=MOST_OPS).contains(&ops.len()), "`ops` must have from 1 to {MOST_OPS} entries");
        let parsed = ops.iter().enumerate().map(|(at, op)| Op::parse(op).with_context(|| format!("ops[{at}]")));
        let parsed = parsed.collect::<Result<Vec<_>>>()?;
        let labelled = parsed.iter().enumerate().map(|(at, op)| (format!("ops[{at}] {}", op.name), op));
        let (project_ops, scene_ops): (Vec<_>, Vec<_>) = labelled.partition(|(_, op)| op.name == "project_set");

        let files = Files::open(&self.project)?;
        fs::create_dir_all(&self.cache).with_context(|| format!("{} cannot be made", self.cache.display()))?;
        let lock = fs::File::create(self.cache.join(digest(&files.root) + ".lock"))?;
        lock.lock()?;
        let (diffs, notes, mentions, replacements) = Default::default();
        let mut edit = Edit { diffs, notes, mentions, replacements, _lock: lock };
        let (project, started) = (Project::new(self, &files), Instant::now());

        if !scene_ops.is_empty() {
            let path = files.normalize(scene_path.context("`scene_path` is missing")?)?;
            match extension(&path).as_str() {
                "tscn" | "tres" => files.confined(&path)?,
                "scn" | "res" => {
                    bail!("{path} is binary and cannot be edited; save it as .tscn or .tres in the editor")
                }
                _ => bail!(
                    "{path} is not a .tscn or .tres file. To change an imported scene, inherit it with scene_create"
                ),
            };
            let old = files.read(&path)?;
            let mut editor = Editor::new(&project, Scene::parse(&path, old.as_deref().unwrap_or_default())?);
            if old.as_ref().is_some_and(|old| old.starts_with('\u{feff}')) {
                editor.note(format!(
                    "{path} starts with a byte-order mark, and Godot loads no such file; save it as plain UTF-8"
                ));
            }
            editor.expect_scripts(ops);
            for (label, op) in scene_ops {
                ensure!(
                    started.elapsed() < PATIENCE,
                    "{label}: out of time, so nothing was written; send fewer ops at once"
                );
                editor.label.clone_from(&label);
                editor.apply(op).context(label)?;
            }
            editor.finish()?;
            edit.mentions = mentions::find(&files, &editor.scene, &editor.departed);
            edit.notes = editor.notes;
            edit.add(&project, &path, old, &editor.scene.doc)?;
        }
        if !project_ops.is_empty() {
            let old = files.read(PROJECT_FILE)?;
            let doc = Document::parse(old.as_deref().unwrap_or_default(), Dialect::Config).context(PROJECT_FILE)?;
            let created = edit.replacements.first().map(|file| file.path.clone());
            let mut settings = settings::SettingsEditor { project: &project, doc, created, notes: &mut edit.notes };
            for (label, op) in project_ops {
                settings.apply(op).context(label)?;
            }
            let doc = settings.doc;
            edit.add(&project, PROJECT_FILE, old, &doc)?;
        }
        Ok(edit)
    }
}

impl<'a> Editor<'a> {
    fn new(project: &'a Project<'a>, scene: Scene) -> Editor<'a> {
        let (label, notes, trials, discovered, departed, relieved) = Default::default();
        Editor { project, scene, label, notes, trials, discovered, departed, relieved }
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
        self.drop_unused_resources()
    }

    fn note(&mut self, note: String) {
        self.notes.push(shorten(&note, 300).into());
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
