//! One call's ops, and all the files that they change. Nothing reaches the disk until all ops are applied and checked.

mod dependents;
mod editor;
mod finish;
mod mentions;
mod op;
mod open_editor;
mod ops;
mod paths;
mod settings;
mod structure;
mod values;
mod write;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;

use crate::engine::{Godot, digest};
use crate::files::{Files, PROJECT_FILE, References, extension};
use crate::project::Project;
use crate::text::{BYTE_ORDER_MARK, Dialect, Document};
use dependents::Dependents;
use editor::SceneEditor;
use open_editor::open_in_editor;
use ops::{Handler, Request};
pub use ops::{OPS, op_parameters, op_usage};
use settings::ProjectEditor;
use write::Replacement;

const MOST_OPS: usize = 2000;
const MOST_LISTED: usize = 4;
/// Some MCP clients give up after a minute, and must not find the edit written after all.
const TIME_LIMIT: Duration = Duration::from_secs(40);

/// A checked edit that has not been written. Other edits of the project wait until it is dropped.
pub struct Edit {
    /// The changed lines of each file that changes, by its `res://` path.
    pub diffs: Vec<(String, Vec<String>)>,
    /// What the ops did beyond what was asked.
    pub notes: Vec<String>,
    /// Lines of files left as they are that name a node that was renamed, moved or removed.
    pub mentions: Vec<String>,
    replacements: Vec<Replacement>,
    _lock: fs::File,
}

impl Edit {
    /// Writes all the files or none; none if one has changed since it was read.
    pub fn commit(&self) -> Result<()> {
        write::replace_all(&self.replacements)
    }

    fn add(&mut self, project: &Project, path: &str, doc: &Document) -> Result<()> {
        let (old, new) = (project.source(path)?, doc.render());
        if old.is_some_and(|old| old.starts_with(BYTE_ORDER_MARK)) {
            self.notes.push(format!("Removed the byte-order mark from {path}, as Godot cannot read one"));
        }
        if old.unwrap_or_default() != new {
            self.diffs.push((path.into(), doc.diff()));
            let (disk, old) = (project.files.confined(path)?, old.map(str::to_owned));
            self.replacements.push(Replacement { path: path.into(), disk, old, new });
        }
        Ok(())
    }

    /// Adds the edited scene and whatever must change with it.
    fn add_scene(&mut self, editor: &SceneEditor, is_reshaped: bool) -> Result<()> {
        let (project, path) = (editor.project, editor.scene.path.as_str());
        self.notes.extend_from_slice(&editor.notes);
        self.add(project, path, &editor.scene.doc)?;
        if !is_reshaped {
            return Ok(());
        }
        // Others may know the file by its real name, and the caller by a link or in other capitals.
        let real = project.files.res_path(&project.files.confined(path)?);
        let names: Vec<&str> = [path].into_iter().chain(real.as_deref().filter(|real| *real != path)).collect();
        // A new scene has no users, but the animation files that it plays may have to follow its nodes.
        let kinds: &[&str] = if project.source(path)?.is_some() { &["tscn", "scn"] } else { &[] };
        let (index, after) = (References::scan(project.files, kinds), project.unread_copy());
        let users: Vec<&str> = names.iter().flat_map(|name| index.scenes_using(name)).collect();
        let dependents = Dependents::mend(editor, &names, &users, &after)?;
        let editors: Vec<&SceneEditor> =
            [editor].into_iter().chain(dependents.iter().map(|(other, _)| other)).collect();
        for (other, is_changed) in &dependents {
            self.notes.extend(other.notes.iter().map(|note| format!("{}: {note}", other.scene.path)));
            if *is_changed {
                self.add(project, &other.scene.path, &other.scene.doc)?;
            }
        }
        self.add_linked(project, &names, &editors)?;

        let mended: Vec<&str> = self.diffs.iter().map(|(file, _)| file.as_str()).filter(|file| *file != path).collect();
        self.mentions = mentions::find(project.files, &editor.scene, &editor.former_paths, &users, &mended);
        self.notes.extend((!mended.is_empty()).then(|| format!("Also changed, to fit: {}", listed(&mended))));
        let binary: Vec<&str> = index.unread().collect();
        if !binary.is_empty() {
            self.notes.push(format!(
                "Binary scenes are not checked or mended, should they use this one: {}",
                listed(&binary)
            ));
        }
        Ok(())
    }

    /// Adds the animation files whose paths were mended, if that suits every scene that uses them.
    fn add_linked(&mut self, project: &Project, names: &[&str], editors: &[&SceneEditor]) -> Result<()> {
        let mut index = None;
        for (path, file) in editors.iter().flat_map(|editor| &editor.linked_files) {
            if self.diffs.iter().any(|(added, _)| added == path) {
                continue;
            }
            let text = file.doc.render();
            let agrees = |user: &&str| {
                let user = if names.contains(user) { names[0] } else { user };
                let wanted = editors
                    .iter()
                    .find(|editor| editor.scene.path == user)
                    .and_then(|editor| editor.linked_files.get(path));
                wanted.is_some_and(|wanted| wanted.doc.render() == text)
            };
            let index = index.get_or_insert_with(|| References::scan(project.files, &["tscn", "tres"]));
            let others: Vec<&str> = index.scenes_using(path).into_iter().filter(|user| !agrees(user)).collect();
            ensure!(
                others.is_empty(),
                "the paths in {path} would have to change, but {} needs them as they are; \
                 use a copy of that file here first",
                listed(&others)
            );
            self.add(project, path, &file.doc)?;
        }
        Ok(())
    }
}

fn listed(paths: &[&str]) -> String {
    let (first, rest) = paths.split_at(paths.len().min(MOST_LISTED));
    first.join(", ") + &if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) }
}

fn editable_path(files: &Files, given: Option<&str>) -> Result<String> {
    let path = files.normalize(given.context("`scene_path` is missing")?)?;
    match extension(&path).as_str() {
        "tscn" | "tres" => files.confined(&path).map(|_| path),
        "scn" | "res" => bail!("{path} is binary and cannot be edited; save it as .tscn or .tres in the editor"),
        _ => bail!("{path} is not a .tscn or .tres file. To change an imported scene, inherit it with scene_create"),
    }
}

pub fn prepare(root: &Path, godot: &Godot, scene_path: Option<&str>, ops: &[Json]) -> Result<Edit> {
    ensure!((1..=MOST_OPS).contains(&ops.len()), "`ops` must have from 1 to {MOST_OPS} entries");
    let (mut scene_ops, mut project_ops) = (Vec::new(), Vec::new());
    for (at, op) in ops.iter().enumerate() {
        let Request { name, handler, arguments } = Request::parse(op).with_context(|| format!("ops[{at}]"))?;
        let label = format!("ops[{at}] {name}");
        match handler {
            Handler::Scene(apply) => scene_ops.push((label, apply, arguments)),
            Handler::Project(apply) => project_ops.push((label, apply, arguments)),
        }
    }

    let files = Files::open(root)?;
    fs::create_dir_all(&godot.cache).with_context(|| format!("{} cannot be made", godot.cache.display()))?;
    let lock = fs::File::create(godot.cache.join(digest(&[&files.root]) + ".lock"))?;
    lock.lock()?;
    let (diffs, notes, mentions, replacements) = Default::default();
    let mut edit = Edit { diffs, notes, mentions, replacements, _lock: lock };
    let (project, started) = (Project::new(godot, &files), Instant::now());

    if !scene_ops.is_empty() {
        let mut editor = SceneEditor::open(&project, &editable_path(&files, scene_path)?)?;
        let structure = editor.structure_hash();
        editor.expect_scripts(ops);
        for (label, apply, arguments) in scene_ops {
            ensure!(
                started.elapsed() < TIME_LIMIT,
                "{label}: out of time, so nothing was written; send fewer ops at once"
            );
            editor.label.clone_from(&label);
            apply(&mut editor, &arguments).context(label)?;
        }
        editor.finish()?;
        edit.add_scene(&editor, editor.structure_hash() != structure || !editor.former_paths.is_empty())?;
    }
    if !project_ops.is_empty() {
        let doc = Document::parse(project.source(PROJECT_FILE)?.unwrap_or_default(), Dialect::Config)
            .context(PROJECT_FILE)?;
        let created = edit.replacements.first().map(|file| file.path.clone());
        let mut settings = ProjectEditor { project: &project, doc, created, notes: &mut edit.notes };
        for (label, apply, arguments) in project_ops {
            apply(&mut settings, &arguments).context(label)?;
        }
        let doc = settings.doc;
        edit.add(&project, PROJECT_FILE, &doc)?;
    }
    let open = open_in_editor(godot, &files, edit.diffs.iter().map(|(path, _)| path.as_str()));
    if !open.is_empty() {
        let advice = "it must reload (\"Reload from disk\") before it saves, or its own copy replaces this edit";
        edit.notes.insert(0, format!("The Godot editor has {} open: {advice}", listed(&open)));
    }
    Ok(edit)
}
