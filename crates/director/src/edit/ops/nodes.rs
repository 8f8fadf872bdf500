//! The ops that make, change and remove nodes.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;
use stage_model::show::Fields;
use stage_value::{Value, quote};

use super::SceneOp;
use crate::edit::editor::{SceneEditor, Target};
use crate::edit::op::op;
use crate::edit::paths::moves::Moves;
use crate::files::{extension, uid};
use crate::node_path::{self, ROOT};
use crate::scene::{creates, has_unique_name, path_field, path_fields, path_of};
use crate::schema::Schema;
use crate::text::SectionId;
use crate::text::scan::LinkKind;

op! {
    name: "scene_create",
    usage: "type|inherits",
    struct SceneCreate {
        r#type: Option<String>,
        inherits: Option<String>,
        name: Option<String>,
        script: Option<Json>,
        groups: Option<Vec<String>>,
        properties: Option<Fields>,
    }
}

impl SceneOp for SceneCreate {
    fn apply(self, editor: &mut SceneEditor) -> Result<()> {
        let path = editor.scene.path.clone();
        ensure!(editor.scene.doc.order().is_empty(), "{path} already exists; leave out scene_create to edit it");
        ensure!(extension(&path) == "tscn", "a scene's path ends in .tscn; resource_set makes a .tres");
        editor.scene.insert(0, &format!("[gd_scene format=3 uid=\"{}\"]", uid::random()))?;
        let Self { r#type: class, inherits: scene, name, script, groups, properties } = self;
        editor.create_node(None, NewNode { class, scene, name, index: None, script, groups, properties })
    }

    fn may_create_file(&self) -> bool {
        true
    }
}

op! {
    name: "node_add",
    usage: "parent type|scene name index script groups properties",
    struct NodeAdd {
        parent: Option<String>,
        r#type: Option<String>,
        scene: Option<String>,
        name: Option<String>,
        index: Option<i64>,
        script: Option<Json>,
        groups: Option<Vec<String>>,
        properties: Option<Fields>,
    }
}

impl SceneOp for NodeAdd {
    fn apply(self, editor: &mut SceneEditor) -> Result<()> {
        let Self { r#type: class, scene, name, script, groups, properties, parent, index } = self;
        let parent = editor.find(parent.as_deref().unwrap_or(ROOT))?;
        editor.create_node(Some(&parent), NewNode { class, scene, name, index, script, groups, properties })
    }
}

op! {
    name: "node_set",
    usage: "node properties",
    struct NodeSet {
        node: String,
        properties: Fields,
    }
}

impl SceneOp for NodeSet {
    fn apply(self, editor: &mut SceneEditor) -> Result<()> {
        editor.set_properties(&Target::Node(editor.find(&self.node)?), &self.properties)
    }
}

op! {
    name: "node_remove",
    usage: "node",
    struct NodeRemove {
        node: String,
    }
}

impl SceneOp for NodeRemove {
    fn apply(self, editor: &mut SceneEditor) -> Result<()> {
        let path = editor.own_node(&self.node)?;
        let (parent, name) = node_path::split(&path).context("the root cannot be removed")?;
        let siblings = editor.left_behind(parent, name)?;
        editor.relink_all(&Moves::one(&path, None))?;
        editor.remove_sections(editor.scene.involving(&path))?;
        editor.recheck_editable(parent);
        editor.former_paths.push(path.clone());
        siblings.map_or(Ok(()), |siblings| editor.restore_order(parent, &siblings))
    }
}

op! {
    name: "node_rename",
    usage: "node name",
    struct NodeRename {
        node: String,
        name: String,
    }
}

impl SceneOp for NodeRename {
    fn apply(self, editor: &mut SceneEditor) -> Result<()> {
        let (old, name) = (editor.own_node(&self.node)?, self.name);
        check_name(&name)?;
        let id = editor.writable_section(&Target::Node(old.clone()))?;
        let old_name = editor.scene.doc[id].field("name").unwrap_or_default().into_owned();
        if old_name == name {
            return Ok(());
        }
        match node_path::split(&old) {
            Some((parent, _)) => {
                editor.check_vacant(parent, &name)?;
                if has_unique_name(&editor.scene.doc[id]) {
                    editor.check_unique(&old, &name)?;
                }
                let moves = Moves::one(&old, Some(&node_path::join(parent, &name)));
                editor.relink_all(&moves)?;
                editor.rewrite_headers(editor.scene.involving(&old), &moves, false)?;
                editor.former_paths.push(old);
            }
            None => editor.former_paths.push(format!("/root/{old_name}")),
        }
        editor.scene.doc.set_field(id, "name", Some(&quote(&name)))?;
        editor.scene.reindex()
    }
}

op! {
    name: "node_move",
    usage: "node parent index",
    struct NodeMove {
        node: String,
        parent: Option<String>,
        index: Option<i64>,
        keep_local: Option<bool>,
    }
}

impl SceneOp for NodeMove {
    fn apply(self, editor: &mut SceneEditor) -> Result<()> {
        let old = editor.own_node(&self.node)?;
        let (old_parent, name) = node_path::split(&old).context("the root cannot be moved")?;
        ensure!(self.parent.is_some() || self.index.is_some(), "give `parent`, `index` or both");
        let parent = self.parent.map_or(Ok(old_parent.into()), |parent| editor.find(&parent))?;
        if parent == old_parent {
            let others = editor.child_names(old_parent)?.into_iter().filter(|other| other != name).collect();
            return self.index.map_or(Ok(()), |index| editor.place(&old, others, index));
        }
        let left_behind = editor.left_behind(old_parent, name)?;
        ensure!(!node_path::within(&parent, &old), "`{old}` cannot go inside itself");
        editor.check_vacant(&parent, name)?;
        let (new, siblings) = (node_path::join(&parent, name), editor.child_names(&parent)?);
        let schema = editor.node_schema(&old)?;
        let world = if self.keep_local == Some(true) { None } else { editor.world_to_keep(&old, &parent, &schema)? };
        let root = editor.default_root(&old, &schema)?;
        let id = editor.writable_section(&Target::Node(old.clone()))?;

        let moves = Moves::one(&old, Some(&new));
        editor.relink_all(&moves)?;
        editor.make_editable(&parent)?;
        let (sections, end) = (editor.scene.subtree(&old), editor.end_of_subtree(&parent));
        editor.scene.doc.relocate(&sections, end);
        editor.rewrite_headers(editor.scene.involving(&old), &moves, false)?;
        // The editor gives every node of an inherited scene an index.
        let inherits =
            editor.scene.node(ROOT).is_some_and(|root| editor.scene.doc[root].raw_field("instance").is_some());
        if !inherits {
            editor.scene.doc.set_field(id, "index", None)?;
        }
        editor.scene.reindex()?;
        editor.place(&new, siblings, self.index.unwrap_or(-1))?;
        left_behind.map_or(Ok(()), |siblings| editor.restore_order(old_parent, &siblings))?;
        editor.recheck_editable(old_parent);

        if let Some((key, end)) = root {
            let value = Value::NodePath(node_path::relative(&new, &moves.follow(&end).unwrap_or(end)));
            let target = Target::Node(new.clone());
            editor.unstore(&target, key)?;
            editor.store_plain(&target, &schema, key, &value)?;
        }
        if let Some(world) = world {
            editor.put_in_world(&new, &schema, world)?;
            editor.kept_in_place.insert(id);
        }
        editor.former_paths.push(old.clone());
        Ok(())
    }
}

op! {
    name: "node_duplicate",
    usage: "node name properties",
    struct NodeDuplicate {
        node: String,
        name: Option<String>,
        parent: Option<String>,
        properties: Option<Fields>,
    }
}

impl SceneOp for NodeDuplicate {
    fn apply(self, editor: &mut SceneEditor) -> Result<()> {
        let old = editor.own_node(&self.node)?;
        let (old_parent, old_name) =
            node_path::split(&old).context("the root cannot be duplicated; instance the scene instead")?;
        let parent = self.parent.map_or(Ok(old_parent.into()), |parent| editor.find(&parent))?;
        ensure!(!node_path::within(&parent, &old), "the copy cannot go inside `{old}`");
        let name = self.name.map_or_else(|| editor.free_name(&parent, old_name), Ok)?;
        check_name(&name)?;
        editor.check_vacant(&parent, &name)?;
        editor.make_editable(&parent)?;
        let new = node_path::join(&parent, &name);

        let nodes = editor.scene.subtree(&old);
        let starts_inside = |id: &SectionId| {
            let section = &editor.scene.doc[*id];
            let start = path_fields(section).first().and_then(|field| path_field(section, field));
            section.tag() != "node" && start.is_some_and(|start| node_path::within(&start, &old))
        };
        let others: Vec<SectionId> = editor.scene.involving(&old).into_iter().filter(starts_inside).collect();
        let (end, mut copies) = (editor.end_of_subtree(&parent), Vec::new());
        for (count, id) in nodes.iter().chain(&others).enumerate() {
            let section = editor.scene.doc[*id].clone();
            let position =
                if count < nodes.len() { end + count } else { editor.scene.doc.after_last(&[section.tag()]) };
            copies.push(editor.scene.doc.insert(position, section.body())?);
        }
        // The copies still have the originals' paths, which is what their NodePaths start from.
        let moves = Moves::one(&old, Some(&new));
        editor.relink(&moves, Some(&copies))?;
        editor.rewrite_headers(copies.clone(), &moves, true)?;
        editor.scene.doc.set_field(copies[0], "index", None)?;
        for &id in copies[..nodes.len()].iter() {
            if creates(&editor.scene.doc[id]) {
                editor.scene.doc.unset(id, "unique_name_in_owner")?;
                let fresh = editor.scene.doc[id].raw_field("unique_id").map(|_| unique_id());
                editor.scene.doc.set_field(id, "unique_id", fresh.as_deref())?;
            }
        }
        editor.scene.reindex()?;
        editor.set_properties(&Target::Node(new), &self.properties.unwrap_or_default())
    }
}

/// What `scene_create` and `node_add` both take.
struct NewNode {
    class: Option<String>,
    scene: Option<String>,
    name: Option<String>,
    index: Option<i64>,
    script: Option<Json>,
    groups: Option<Vec<String>>,
    properties: Option<Fields>,
}

fn check_name(name: &str) -> Result<()> {
    let valid = !name.trim().is_empty() && !name.contains(|c: char| ".:@/\"%".contains(c) || c.is_control());
    ensure!(valid, "{} cannot name a node: a name is not empty and has none of . : @ / \" %", quote(name));
    Ok(())
}

/// `enemy_spawner.tscn` gives `EnemySpawner`.
fn name_from_file(path: &str) -> String {
    let stem = std::path::Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
    let words = stem.split(|c: char| !c.is_alphanumeric()).map(str::chars);
    words.flat_map(|mut word| word.next().into_iter().flat_map(char::to_uppercase).chain(word)).collect()
}

fn unique_id() -> String {
    fastrand::i32(1..).to_string()
}

impl SceneEditor<'_> {
    /// With no parent, the root.
    fn create_node(&mut self, parent: Option<&str>, new: NewNode) -> Result<()> {
        let (mut class, mut instance) = (None, None);
        let natural = match (new.class, new.scene) {
            (Some(name), None) => {
                class = Some(Schema::creatable(self.project, &name, "Node")?);
                name_from_file(&name)
            }
            (None, Some(file)) => {
                instance = Some(LinkKind::Ext.spell(&self.refer_to(&file, "PackedScene")?));
                self.project.scene(&self.project.files.existing(&file)?)?.root_name().into()
            }
            _ => bail!("give either `type` or `{}`", if parent.is_some() { "scene" } else { "inherits" }),
        };
        let name = match (new.name, parent) {
            (Some(name), _) => name,
            (None, Some(parent)) => self.free_name(parent, &natural)?,
            (None, None) => name_from_file(&self.scene.path),
        };
        check_name(&name)?;
        let siblings =
            new.index.zip(parent).map(|(index, parent)| anyhow::Ok((self.child_names(parent)?, index))).transpose()?;
        if let Some(parent) = parent {
            self.check_vacant(parent, &name)?;
            self.make_editable(parent)?;
        }
        let has_ids = match self.scene.node(ROOT) {
            Some(root) => self.scene.doc[root].raw_field("unique_id").is_some(),
            None => self.project.engine.info()?.minor >= 6,
        };
        let fields = [
            ("name", Some(quote(&name))),
            ("type", class.as_ref().map(|schema| quote(schema.class()))),
            ("parent", parent.map(quote)),
            ("unique_id", has_ids.then(unique_id)),
            ("instance", instance),
        ];
        let fields: String = fields.into_iter().filter_map(|(key, raw)| Some(format!(" {key}={}", raw?))).collect();
        let position = parent.map_or(self.scene.doc.order().len(), |parent| self.end_of_subtree(parent));
        let id = self.scene.insert(position, &format!("[node{fields}]"))?;
        let path = path_of(&self.scene.doc[id]);
        if let Some((siblings, index)) = siblings {
            self.place(&path, siblings, index)?;
        }
        let target = Target::Node(path.clone());
        if let Some(schema) = &class {
            self.attach_class_script(&target, schema)?;
        }
        if let Some(script) = &new.script {
            self.set_script(&target, script)?;
        }
        if let Some(groups) = new.groups {
            self.store_groups(&path, groups)?;
        }
        self.set_properties(&target, &new.properties.unwrap_or_default())
    }

    fn check_vacant(&self, parent: &str, name: &str) -> Result<()> {
        let path = node_path::join(parent, name);
        ensure!(!self.project.exists(&self.scene, &path)?, "`{path}` already exists; choose another name");
        Ok(())
    }

    /// The name itself, or else with the next free number.
    fn free_name(&self, parent: &str, name: &str) -> Result<String> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let first = name[stem.len()..].parse::<u32>().map_or(2, |number| u64::from(number) + 1);
        for candidate in std::iter::once(name.to_owned()).chain((first..).map(|number| format!("{stem}{number}"))) {
            if !self.project.exists(&self.scene, &node_path::join(parent, &candidate))? {
                return Ok(candidate);
            }
        }
        bail!("no name is free")
    }

    /// A node that this file makes, and so may rename, move, copy or remove.
    fn own_node(&self, reference: &str) -> Result<String> {
        let path = self.find(reference)?;
        if !self.scene.creates(&path) {
            let origin = self.project.layers(&self.scene, &path)?.origin().map_or("", |scene| &scene.path);
            bail!("`{path}` belongs to {origin}; edit that scene, or override its properties here");
        }
        Ok(path)
    }
}
