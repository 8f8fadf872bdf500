//! Carries an edit into the scenes that instance or inherit the edited one, at any remove.

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::{SceneEditor, Target};
use super::paths::moves::Moves;
use crate::node_path::{self, ROOT};
use crate::project::Project;
use crate::scene::{creates, has_unique_name, path_field, path_fields, path_of};
use crate::schema::{Schema, Script};
use crate::text::SectionId;
use crate::transform::PARTS_3D;

type ClassAndScript = (String, Option<String>);

pub struct Dependents<'a> {
    before: &'a Project<'a>,
    after: &'a Project<'a>,
    pending: FxHashSet<&'a str>,
    /// What happens to the paths of each scene that has been dealt with.
    moves: FxHashMap<String, Moves>,
    /// Each with whether its own text had to change.
    mended: Vec<(SceneEditor<'a>, bool)>,
}

impl<'a> Dependents<'a> {
    /// `names` are the paths by which the `users` know the edited scene. `after` has not been asked for anything yet.
    pub fn mend(
        edited: &SceneEditor<'a>,
        names: &[&str],
        users: &[&'a str],
        after: &'a Project<'a>,
    ) -> Result<Vec<(SceneEditor<'a>, bool)>> {
        let (pending, moves, mended) = (users.iter().copied().collect(), FxHashMap::default(), Vec::new());
        let mut dependents = Dependents { before: edited.project, after, pending, moves, mended };
        for name in names {
            after.assume(name, edited.scene.doc.render());
            dependents.moves.insert(name.to_string(), edited.net_moves()?);
        }
        users.iter().try_for_each(|user| dependents.mend_scene(user))?;
        Ok(dependents.mended)
    }

    /// The scenes inside it go first.
    fn mend_scene(&mut self, path: &str) -> Result<()> {
        if !self.pending.remove(path) {
            return Ok(());
        }
        let refused = || format!("{path} uses this scene, and cannot be made to fit the edit");
        let (mut editor, mut moves) = (SceneEditor::open(self.before, path).with_context(refused)?, Moves::default());
        for (_, node) in editor.scene.doc.tagged("node") {
            if let Ok(Some(inner)) = self.before.instanced(&editor.scene, node) {
                self.mend_scene(inner)?;
                self.moves.get(inner).into_iter().for_each(|inner| moves.nest(&path_of(node), inner));
            }
        }
        // What was stale in it already is not this edit's news.
        editor.notes.clear();
        let unmended = editor.scene.doc.render();
        editor.follow(&moves, self.after).with_context(refused)?;
        let text = editor.scene.doc.render();
        self.mended.push((editor, text != unmended));
        self.after.assume(path, text);
        self.moves.insert(path.into(), moves);
        Ok(())
    }
}

impl<'a> SceneEditor<'a> {
    /// What all the ops together did to the paths. A node that was added in the place of a removed one stands for it.
    fn net_moves(&self) -> Result<Moves> {
        let mut moves = Moves::default();
        for (id, old, _) in &self.original_nodes {
            moves.kept_in_place.extend(self.kept_in_place.contains(id).then(|| old.to_string()));
            if let Some(new) = self.scene.path_at(*id) {
                moves.add(old, Some(new.into()));
                continue;
            }
            let is_added = |path: &String| self.scene.node(path).is_some_and(|id| self.scene.doc.is_new(id));
            let is_replaced = moves.follow(old).is_some_and(|path| is_added(&path) && self.scene.creates(&path));
            if is_replaced { self.lose_inner_nodes(old, &mut moves)? } else { moves.add(old, None) }
        }
        for (_, old, _) in self.original_nodes.iter().filter(|(.., was_unique)| *was_unique) {
            let now = moves.follow(old).and_then(|new| self.scene.node(&new));
            moves
                .lost_unique_name
                .extend(now.filter(|id| !has_unique_name(&self.scene.doc[*id])).map(|_| old.to_string()));
        }
        Ok(moves)
    }

    /// Removes the nodes that an instance brought, and its replacement does not.
    fn lose_inner_nodes(&self, old: &str, moves: &mut Moves) -> Result<()> {
        let original = self.project.scene(&self.scene.path)?;
        let children = self.project.readable_children(original, old);
        for child in children.iter().map(|name| node_path::join(old, name)).filter(|child| !original.creates(child)) {
            match moves.follow(&child) {
                Some(new) if !self.project.lacks(&self.scene, &new) => self.lose_inner_nodes(&child, moves)?,
                _ => moves.add(&child, None),
            }
        }
        Ok(())
    }

    /// Fits this scene to those inside it, which have undergone `moves` and are now as `after` has them.
    fn follow(&mut self, moves: &Moves, after: &'a Project<'a>) -> Result<()> {
        let old_clashes: FxHashSet<SectionId> =
            self.project.clashes(&self.scene).into_iter().map(|(id, _)| id).collect();
        let (kinds, orders) = (self.foreign_kinds(), self.mixed_orders());
        let mut worlds = Vec::new();
        for old in moves.kept_in_place.iter().filter(|old| self.places_itself(old)) {
            worlds.extend(moves.follow(old).zip(self.world_under(old, &self.node_schema(old)?)?));
        }
        if !moves.is_empty() {
            self.relink(moves, None)?;
            self.drop_removed(moves)?;
        }
        let before = std::mem::replace(&mut self.project, after);
        if !moves.is_empty() {
            self.follow_headers(moves)?;
        }
        if let Some((_, clash)) = after.clashes(&self.scene).into_iter().find(|(id, _)| !old_clashes.contains(id)) {
            bail!(clash);
        }
        for (old, kind) in kinds {
            if let Some(path) = moves.follow(&old).filter(|path| self.kind(path) != kind) {
                let Some((class, script)) = kind else { continue };
                self.refit(&path, &Schema::new(before, &class, script.map(Script::File))?)?;
            }
        }
        for (parent, names) in orders {
            self.keep_order(&parent, &names, moves)?;
        }
        for (path, world) in worlds {
            self.put_in_world(&path, &self.node_schema(&path)?, world)?;
        }
        self.finish()
    }

    /// Found without asking Godot.
    fn kind(&self, path: &str) -> Option<ClassAndScript> {
        let layers = self.project.layers(&self.scene, path).ok()?;
        let script =
            layers.get("script").map(|(scene, raw)| scene.file_in(self.project.files, raw).unwrap_or(raw.into()));
        Some((layers.class()?.into(), script))
    }

    /// Those of the nodes of other files that this one connects, or sets values on.
    fn foreign_kinds(&self) -> Vec<(String, Option<ClassAndScript>)> {
        let nodes = self.scene.doc.tagged("node").filter(|(_, node)| node.properties().next().is_some());
        let ends = self.scene.connections().flat_map(|(_, section)| ["from", "to"].map(|end| path_field(section, end)));
        let paths = nodes.filter_map(|(id, _)| self.scene.path_at(id).map(Into::into)).chain(ends.flatten());
        let is_own =
            |path: &str| self.scene.node(path).is_some_and(|id| self.scene.doc[id].raw_field("type").is_some());
        let mut seen = FxHashSet::default();
        let foreign = paths.filter(|path| !is_own(path) && seen.insert(path.clone()));
        foreign.map(|path| (path.to_string(), self.kind(&path))).collect()
    }

    /// After the node's class or script has changed under this file's values and connections.
    fn refit(&mut self, path: &str, former: &Schema) -> Result<()> {
        let schema = self.node_schema(path)?;
        if let Ok(Some(script)) = schema.script_class() {
            ensure!(schema.extends(&script.parent), "it gives `{path}` a script that extends {}", script.parent);
        }
        self.refit_variables(&Target::Node(path.into()), former, &schema)?;
        self.note_broken_connections(path, &schema);
        Ok(())
    }

    /// The nodes among whose children this file places its own by `index`, with all their children's names.
    fn mixed_orders(&self) -> Vec<(String, Vec<String>)> {
        let placed = self.scene.own_nodes().filter(|(id, _)| self.scene.doc[*id].raw_field("index").is_some());
        let parents: FxHashSet<String> =
            placed.filter_map(|(_, path)| Some(node_path::split(&path)?.0.into())).collect();
        parents.into_iter().filter_map(|parent| self.child_names(&parent).ok().map(|names| (parent, names))).collect()
    }

    /// Keeps each of this file's children behind the sibling that it followed, and so drawn over it.
    fn keep_order(&mut self, old_parent: &str, old_names: &[String], moves: &Moves) -> Result<()> {
        let Some(parent) = moves.follow(old_parent) else { return Ok(()) };
        let paths = old_names.iter().filter_map(|name| moves.follow(&node_path::join(old_parent, name)));
        let name_here =
            |path: String| node_path::split(&path).filter(|(at, _)| *at == parent).map(|(_, name)| name.to_owned());
        let (stayed, now): (Vec<String>, _) = (paths.filter_map(name_here).collect(), self.child_names(&parent)?);
        let is_own = |name: &String| self.scene.creates(&node_path::join(&parent, name));
        let mut wanted: Vec<String> = now.iter().filter(|name| !is_own(name)).cloned().collect();
        let mut next = 0;
        for name in &stayed {
            if is_own(name) {
                wanted.insert(next, name.clone());
            }
            next = wanted.iter().position(|other| other == name).map_or(next, |at| at + 1);
        }
        let has_stayed = |name: &&String| stayed.contains(name);
        if wanted.iter().filter(has_stayed).eq(now.iter().filter(has_stayed)) {
            return Ok(());
        }
        self.restore_order(&parent, &wanted)
    }

    fn places_itself(&self, path: &str) -> bool {
        let keys = self.scene.node(path).into_iter().flat_map(|id| self.scene.doc[id].properties());
        keys.map(|(key, _)| key).any(|key| matches!(&*key, "transform" | "skew") || PARTS_3D.contains(&&*key))
    }

    /// Values and connections go with their node. Nodes of this file are not an edit of another's to remove.
    fn drop_removed(&mut self, moves: &Moves) -> Result<()> {
        let (mut gone, mut notes) = (Vec::new(), Vec::new());
        for (id, section) in self.scene.doc.iter() {
            let fields = path_fields(section).iter().filter_map(|field| path_field(section, field));
            let mut named = self.scene.path_at(id).map(Into::into).into_iter().chain(fields);
            let Some(path) = named.find(|path| moves.follow(path).is_none()) else { continue };
            ensure!(
                !creates(section),
                "it has its own node `{path}` under one that is removed; move or remove it there first"
            );
            gone.push(id);
            notes.extend(match section.tag() {
                "connection" => Some(format!("Removed {}, as `{path}` is gone", section.head())),
                _ => section.properties().next().map(|_| format!("Removed the values set on `{path}`, which is gone")),
            });
        }
        notes.into_iter().for_each(|note| self.note(note));
        self.remove_sections(gone)
    }

    fn follow_headers(&mut self, moves: &Moves) -> Result<()> {
        let (mut taken, mut reparented) = (FxHashSet::default(), Vec::new());
        for old in self.scene.doc.tagged("node").filter_map(|(id, _)| self.scene.path_at(id)) {
            let new = moves.follow(old).unwrap_or_default();
            let parent = |path| node_path::split(path).map_or(ROOT, |(parent, _)| parent);
            reparented
                .extend((moves.follow(parent(old)).as_deref() != Some(parent(&new))).then(|| parent(&new).to_owned()));
            ensure!(taken.insert(new.clone()), "it has its own node `{new}`; rename that there first");
        }
        self.rewrite_headers(self.scene.doc.order().to_vec(), moves, false)?;
        self.scene.reindex()?;
        reparented.iter().try_for_each(|parent| self.make_editable(parent))
    }
}
