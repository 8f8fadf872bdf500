//! The ops that change a scene's tree.

use anyhow::{Context, Result, bail, ensure};
use stage_value::{Value, quote};

use super::moves::Moves;
use super::op::Op;
use super::{Editor, Target};
use crate::files::extension;
use crate::node_path::{self, ROOT};
use crate::scene::{creates, has_unique_name, path_field, path_fields, path_of};
use crate::schema::Schema;
use crate::stale::BACKUPS;
use crate::text::Id;
use crate::text::scan::Pointer;
use crate::uid;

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

impl<'a> Editor<'a> {
    pub(super) fn scene_create(&mut self, op: &Op) -> Result<()> {
        let path = self.scene.path.clone();
        ensure!(self.scene.doc.order().is_empty(), "{path} already exists; leave out scene_create to edit it");
        ensure!(extension(&path) == "tscn", "a scene's path ends in .tscn; resource_set makes a .tres");
        self.scene.insert(0, &format!("[gd_scene format=3 uid=\"{}\"]", uid::random()))?;
        self.create_node(op, None, "inherits")
    }

    pub(super) fn node_add(&mut self, op: &Op) -> Result<()> {
        let parent = self.project.find(&self.scene, &op.text("parent")?.unwrap_or(ROOT.into()))?;
        self.create_node(op, Some(&parent), "scene")
    }

    fn create_node(&mut self, op: &Op, parent: Option<&str>, scene_key: &str) -> Result<()> {
        let (mut class, mut instance) = (None, None);
        let natural = match (op.text("type")?, op.text(scene_key)?) {
            (Some(name), None) => {
                class = Some(Schema::creatable(self.project, &name, "Node")?);
                name_from_file(&name)
            }
            (None, Some(file)) => {
                instance = Some(Pointer::Ext.spell(&self.refer_to(&file, "PackedScene")?));
                self.project.scene(&self.project.files.existing(&file)?)?.root_name().into()
            }
            _ => bail!("give either `type` or `{scene_key}`"),
        };
        let name = match (op.text("name")?, parent) {
            (Some(name), _) => name,
            (None, Some(parent)) => self.free_name(parent, &natural)?,
            (None, None) => name_from_file(&self.scene.path),
        };
        check_name(&name)?;
        let siblings = op
            .int("index")?
            .zip(parent)
            .map(|(index, parent)| anyhow::Ok((self.child_names(parent)?, index)))
            .transpose()?;
        if let Some(parent) = parent {
            self.check_vacant(parent, &name)?;
            self.open_instances(parent)?;
        }
        let has_ids = match self.scene.node(ROOT) {
            Some(root) => self.scene.doc[root].raw_field("unique_id").is_some(),
            None => self.project.engine.build()?.minor >= 6,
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
        if let Some(script) = op.get("script") {
            self.set_script(&target, script)?;
        }
        if let Some(groups) = op.names("groups")? {
            self.store_groups(&path, groups)?;
        }
        self.set_properties(&target, &op.object("properties")?)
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
    fn own_node(&self, op: &Op) -> Result<String> {
        let path = self.node(op, "node")?;
        if !self.scene.creates(&path) {
            let origin = self.project.layers(&self.scene, &path)?.origin().map_or("", |scene| &scene.path);
            bail!("`{path}` belongs to {origin}; edit that scene, or override its properties here");
        }
        Ok(path)
    }

    pub(super) fn node_remove(&mut self, op: &Op) -> Result<()> {
        let path = self.own_node(op)?;
        let (parent, name) = node_path::split(&path).context("the root cannot be removed")?;
        let siblings = self.left_behind(parent, name)?;
        self.relink_all(&Moves::one(&path, None))?;
        self.remove_sections(self.scene.involving(&path))?;
        self.relieve(parent);
        self.departed.push(path.clone());
        siblings.map_or(Ok(()), |siblings| self.restore_order(parent, &siblings))
    }

    pub(super) fn node_rename(&mut self, op: &Op) -> Result<()> {
        let (old, name) = (self.own_node(op)?, op.required("name")?);
        check_name(&name)?;
        let id = self.writable_section(&Target::Node(old.clone()))?;
        let old_name = self.scene.doc[id].field("name").unwrap_or_default().into_owned();
        if old_name == name {
            return Ok(());
        }
        match node_path::split(&old) {
            Some((parent, _)) => {
                self.check_vacant(parent, &name)?;
                if has_unique_name(&self.scene.doc[id]) {
                    self.check_unique(&old, &name)?;
                }
                let moves = Moves::one(&old, Some(&node_path::join(parent, &name)));
                self.relink_all(&moves)?;
                self.repath(self.scene.involving(&old), &moves, false)?;
                self.departed.push(old);
            }
            None => self.departed.push(format!("/root/{old_name}")),
        }
        self.scene.doc.set_field(id, "name", Some(&quote(&name)))?;
        self.scene.reindex()
    }

    /// Rewrites the paths in these sections' headers, and drops the ids behind a path that now means another node.
    pub(super) fn repath(&mut self, ids: Vec<Id>, moves: &Moves, are_copies: bool) -> Result<()> {
        for id in ids {
            let section = &self.scene.doc[id];
            let own = (section.tag() == "node").then(|| path_of(section)).and_then(|old| moves.follow(&old));
            let own = own.as_deref().and_then(node_path::split);
            for field in path_fields(section) {
                let Some(old) = path_field(&self.scene.doc[id], field).map(String::from) else { continue };
                let same_node = moves.follow(&old).unwrap_or(old.clone());
                let new = own.filter(|_| *field == "parent").map_or(same_node.as_str(), |(parent, _)| parent);
                if new != old {
                    self.scene.doc.set_field(id, field, Some(&quote(new)))?;
                }
                let is_other_node = new != same_node || are_copies && new != old;
                if let Some((_, backup)) = BACKUPS.iter().find(|(path, _)| path == field && is_other_node) {
                    self.scene.doc.set_field(id, backup, None)?;
                }
            }
            if let Some((_, name)) = own.filter(|(_, name)| self.scene.doc[id].field("name").as_deref() != Some(name)) {
                self.scene.doc.set_field(id, "name", Some(&quote(name)))?;
            }
        }
        self.relieved = self.relieved.iter().filter_map(|path| moves.follow(path)).collect();
        Ok(())
    }

    pub(super) fn node_move(&mut self, op: &Op) -> Result<()> {
        let old = self.own_node(op)?;
        let (old_parent, name) = node_path::split(&old).context("the root cannot be moved")?;
        ensure!(op.get("parent").or(op.get("index")).is_some(), "give `parent`, `index` or both");
        let parent = if op.get("parent").is_some() { self.node(op, "parent")? } else { old_parent.into() };
        if parent == old_parent {
            let others = self.child_names(old_parent)?.into_iter().filter(|other| other != name).collect();
            return op.int("index")?.map_or(Ok(()), |index| self.place(&old, others, index));
        }
        let left_behind = self.left_behind(old_parent, name)?;
        ensure!(!node_path::within(&parent, &old), "`{old}` cannot go inside itself");
        self.check_vacant(&parent, name)?;
        let (new, siblings) = (node_path::join(&parent, name), self.child_names(&parent)?);
        let schema = self.node_schema(&old)?;
        let world = if op.flag("keep_local")? { None } else { self.world_to_keep(&old, &parent, &schema)? };
        let reach = self.implied_reach(&old, &schema)?;
        let id = self.writable_section(&Target::Node(old.clone()))?;

        let moves = Moves::one(&old, Some(&new));
        self.relink_all(&moves)?;
        self.open_instances(&parent)?;
        let (sections, end) = (self.scene.subtree(&old), self.end_of_subtree(&parent));
        self.scene.doc.relocate(&sections, end);
        self.repath(self.scene.involving(&old), &moves, false)?;
        // The editor gives every node of an inherited scene an index.
        let inherits = self.scene.node(ROOT).is_some_and(|root| self.scene.doc[root].raw_field("instance").is_some());
        if !inherits {
            self.scene.doc.set_field(id, "index", None)?;
        }
        self.scene.reindex()?;
        self.place(&new, siblings, op.int("index")?.unwrap_or(-1))?;
        left_behind.map_or(Ok(()), |siblings| self.restore_order(old_parent, &siblings))?;
        self.relieve(old_parent);

        if let Some((key, end)) = reach {
            let value = Value::NodePath(node_path::relative(&new, &moves.follow(&end).unwrap_or(end)));
            let target = Target::Node(new.clone());
            self.unstore(&target, key)?;
            self.store_plain(&target, &schema, key, &value)?;
        }
        if let Some(world) = world {
            self.put_in_world(&new, &schema, world)?;
            self.anchored.insert(id);
        }
        self.departed.push(old.clone());
        Ok(())
    }

    pub(super) fn node_duplicate(&mut self, op: &Op) -> Result<()> {
        let old = self.own_node(op)?;
        let (old_parent, old_name) =
            node_path::split(&old).context("the root cannot be duplicated; instance the scene instead")?;
        let parent = if op.get("parent").is_some() { self.node(op, "parent")? } else { old_parent.into() };
        ensure!(!node_path::within(&parent, &old), "the copy cannot go inside `{old}`");
        let name = op.text("name")?.map_or_else(|| self.free_name(&parent, old_name), Ok)?;
        check_name(&name)?;
        self.check_vacant(&parent, &name)?;
        self.open_instances(&parent)?;
        let new = node_path::join(&parent, &name);

        let nodes = self.scene.subtree(&old);
        let starts_inside = |id: &Id| {
            let section = &self.scene.doc[*id];
            let start = path_fields(section).first().and_then(|field| path_field(section, field));
            section.tag() != "node" && start.is_some_and(|start| node_path::within(&start, &old))
        };
        let others: Vec<Id> = self.scene.involving(&old).into_iter().filter(starts_inside).collect();
        let (end, mut copies) = (self.end_of_subtree(&parent), Vec::new());
        for (count, id) in nodes.iter().chain(&others).enumerate() {
            let section = self.scene.doc[*id].clone();
            let position = if count < nodes.len() { end + count } else { self.scene.doc.after_last(&[section.tag()]) };
            copies.push(self.scene.doc.insert(position, section.body())?);
        }
        // The copies still have the originals' paths, which is what their NodePaths start from.
        let moves = Moves::one(&old, Some(&new));
        self.relink(&moves, Some(&copies))?;
        self.repath(copies.clone(), &moves, true)?;
        self.scene.doc.set_field(copies[0], "index", None)?;
        for &id in copies[..nodes.len()].iter() {
            if creates(&self.scene.doc[id]) {
                self.scene.doc.unset(id, "unique_name_in_owner")?;
                let fresh = self.scene.doc[id].raw_field("unique_id").map(|_| unique_id());
                self.scene.doc.set_field(id, "unique_id", fresh.as_deref())?;
            }
        }
        self.scene.reindex()?;
        self.set_properties(&Target::Node(new), &op.object("properties")?)
    }
}
