//! Keeps NodePaths, in properties and in animations, leading to the same nodes when the tree changes.

use anyhow::{Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::moves::Moves;
use super::rewriter::{PathChange, PathRewriter};
use crate::edit::editor::{SceneEditor, Target};
use crate::node_path::ROOT;
use crate::project::RootedProperty;
use crate::scene::{Scene, path_of};
use crate::schema::Schema;
use crate::text::SectionId;
use crate::text::scan::{self, LinkKind, links, replace_links};

struct Relink<'a> {
    moves: &'a Moves,
    /// The sections that are to follow, if they are copies and all others stay.
    copies: Option<FxHashSet<SectionId>>,
}

impl Relink<'_> {
    fn affects(&self, node: SectionId) -> bool {
        self.copies.as_ref().is_none_or(|copies| copies.contains(&node))
    }
}

fn track_count(text: &str) -> usize {
    text.matches("/path = ").count()
}

impl SceneEditor<'_> {
    /// The path that a node has by default, and would lose by moving, with where it leads.
    pub fn default_root(&self, path: &str, schema: &Schema) -> Result<Option<(&'static str, String)>> {
        let key = [("AnimationMixer", "root_node"), ("MultiplayerSynchronizer", "root_path")];
        let key = key.into_iter().find(|(class, _)| schema.extends(class)).map(|(_, key)| key);
        let follows_player = self.project.layers(&self.scene, path)?.get("anim_player").is_some();
        Ok(key.filter(|_| !follows_player).and_then(|key| Some((key, self.project.root_of(&self.scene, path, key)?))))
    }

    fn rewriter<'s>(&'s self, change: &'s Relink) -> PathRewriter<'s> {
        PathRewriter {
            project: self.project,
            scene: &self.scene,
            moves: change.moves,
            is_copy: change.copies.is_some(),
        }
    }

    /// Rewrites the paths in all node sections, or in the `copies`. It must run before the headers change.
    pub fn relink(&mut self, moves: &Moves, copies: Option<&[SectionId]>) -> Result<()> {
        let change = Relink { moves, copies: copies.map(|ids| ids.iter().copied().collect()) };
        let mut rooted_properties = self.project.rooted_properties(&self.scene);
        rooted_properties.retain(|property| moves.follow(&path_of(&self.scene.doc[property.node])).is_some());
        // The first user of a shared resource keeps it.
        rooted_properties.sort_by_key(|property| change.affects(property.node));
        let lost =
            self.relink_files(&change, &rooted_properties)? + self.relink_built_ins(&change, rooted_properties)?;
        if lost > 0 {
            self.note(format!("Removed {lost} track(s) that led to the removed node"));
        }

        let (rewriter, mut mended) = (self.rewriter(&change), Vec::new());
        for (id, node) in self.scene.doc.tagged("node").filter(|(id, _)| change.affects(*id)) {
            for (key, raw) in node.properties().filter(|(_, raw)| raw.contains("NodePath(")) {
                let path = path_of(node);
                let base = self.project.base_of(&self.scene, &path, &key);
                let Some(base) = base.filter(|_| moves.follow(&path).is_some()) else { continue };
                let new = Some(rewriter.mend(&base, raw)).filter(|new| new != raw);
                mended.extend(new.map(|new| (id, path, key.to_string(), new, rewriter.dangles(&base, raw))));
            }
        }
        for (id, path, key, new, dangles) in mended {
            self.scene.doc.set(id, &key, &new, |_| true)?;
            if dangles {
                self.note(format!("{path}:{key} led to the removed node and is now empty"));
                let target = Target::Node(path);
                if self.layers(&target)?.inherited().get(&key).is_none() {
                    self.unstore(&target, &key)?;
                }
            }
        }
        Ok(())
    }

    /// Mends the animations and the like that are files of their own. Says how many tracks they lost.
    fn relink_files(&mut self, change: &Relink, rooted_properties: &[RootedProperty]) -> Result<usize> {
        let (rewriter, mut wanted, mut doubts) = (self.rewriter(change), FxHashMap::default(), Vec::new());
        for property in rooted_properties {
            let held = self.project.held(&self.scene, &property.raw);
            if change.copies.is_none() && change.moves.changes_below(&property.base) {
                for path in &held.unreadable {
                    doubts.extend(self.check_binary(&rewriter, &property.base, path)?);
                }
            }
            for (file, id) in held.resources.into_iter().filter(|(file, _)| file.path != self.scene.path) {
                let resource = &self.linked_files.get(&file.path).unwrap_or(file).doc[id];
                let mended = change.affects(property.node).then(|| rewriter.mend_resource(&property.base, resource));
                let mended = mended.filter(|text| text != resource.text());
                ensure!(
                    wanted.insert((file.path.clone(), id), mended.clone()).is_none_or(|other| other == mended),
                    "two nodes would need different paths in {}; give one of them a copy of that file first",
                    file.path
                );
            }
        }
        let mut lost = 0;
        for ((path, id), text) in wanted.into_iter().filter_map(|(place, text)| Some((place, text?))) {
            let mut file = self
                .linked_files
                .remove(&path)
                .map_or_else(|| Scene::parse(&path, self.project.source(&path)?.unwrap_or_default()), Ok)?;
            lost += track_count(file.doc[id].text()) - track_count(&text);
            file.doc.replace(id, &text)?;
            self.linked_files.insert(path, file);
        }
        doubts.into_iter().for_each(|note| self.note(note));
        Ok(lost)
    }

    /// A binary file cannot be mended, so the edit must not need that. Gives a note if it is left with less to drive.
    fn check_binary(&self, rewriter: &PathRewriter, base: &str, path: &str) -> Result<Option<String>> {
        let Some(tracks) = self.project.engine.binary_file(path).ok().and_then(|file| file.tracks) else {
            return Ok(Some(format!("{path} cannot be read, so any paths in it to the changed nodes were not mended")));
        };
        let mut note = None;
        for track in tracks {
            match rewriter.change_of(base, &track) {
                PathChange::Becomes(_) => {
                    bail!("the track `{track}` is in {path}, which is binary; save that as .tres in the editor first")
                }
                PathChange::Dangles => {
                    note = Some(format!("{path} is binary, and keeps its track `{track}` to the removed node"))
                }
                PathChange::Stays => {}
            }
        }
        Ok(note)
    }

    /// The built-in resources that hold paths, or hold a resource that does.
    fn path_bearers(&self) -> FxHashSet<SectionId> {
        let mut bearers = FxHashSet::default();
        for (id, resource) in self.scene.doc.tagged("sub_resource") {
            let bears = |link: scan::Link| {
                link.kind == LinkKind::NodePath
                    || self.scene.resource(link.kind, &link.target).is_some_and(|inner| bearers.contains(&inner))
            };
            if resource.get("filters").is_some() || links(resource.text()).any(bears) {
                bearers.insert(id);
            }
        }
        bearers
    }

    /// What each resource under one property of a node should become, where its paths start at `base`.
    fn resource_texts(
        &self,
        rewriter: Option<&PathRewriter>,
        base: &str,
        raw: &str,
        bearers: &FxHashSet<SectionId>,
    ) -> FxHashMap<SectionId, String> {
        let inside = |text| {
            links(text)
                .filter_map(|link| self.scene.resource(link.kind, &link.target))
                .filter(|id| bearers.contains(id))
        };
        let (mut texts, mut pending) = (FxHashMap::default(), inside(raw).collect::<Vec<_>>());
        while let Some(id) = pending.pop() {
            let resource = &self.scene.doc[id];
            if !texts.contains_key(&id) && resource.get("viewport_path").is_none() {
                texts.insert(
                    id,
                    rewriter.map_or_else(|| resource.text().into(), |rewriter| rewriter.mend_resource(base, resource)),
                );
                pending.extend(inside(resource.text()));
            }
        }
        texts
    }

    /// Says how many tracks they lost. A user that needs other paths in a shared one gets a copy.
    fn relink_built_ins(&mut self, change: &Relink, rooted_properties: Vec<RootedProperty>) -> Result<usize> {
        let (mut bearers, mut wanted) = (self.path_bearers(), FxHashMap::<SectionId, String>::default());
        for RootedProperty { node, key, raw, base } in rooted_properties {
            let texts_under = |editor: &Self, raw: &str, bearers: &FxHashSet<SectionId>| {
                editor.resource_texts(
                    change.affects(node).then(|| editor.rewriter(change)).as_ref(),
                    &base,
                    raw,
                    bearers,
                )
            };
            let mut texts = texts_under(self, &raw, &bearers);
            if texts.iter().any(|(resource, text)| wanted.get(resource).is_some_and(|other| other != text)) {
                let (user, mut copies) = (Target::Node(ROOT.into()), FxHashMap::default());
                let raw = replace_links(&raw, |link| {
                    let Some(shared) = self.scene.resource(link.kind, &link.target).filter(|id| texts.contains_key(id))
                    else {
                        return anyhow::Ok(None);
                    };
                    let copy =
                        self.copy_built_in(None, shared, &user, &|inner| texts.contains_key(&inner), &mut copies)?;
                    Ok(self.scene.doc[copy].field("id").map(|id| LinkKind::Sub.spell(&id)))
                })?;
                self.scene.doc.set(node, &key, &raw, |_| true)?;
                bearers.extend(copies.values());
                texts = texts_under(self, &raw, &bearers);
            }
            wanted.extend(texts);
        }
        if change.copies.is_none() {
            // A ViewportTexture's path starts at the scene's root.
            let viewports = bearers.iter().filter(|id| self.scene.doc[**id].get("viewport_path").is_some());
            wanted.extend(viewports.map(|id| (*id, self.rewriter(change).mend(ROOT, self.scene.doc[*id].text()))));
        }
        let lost = wanted.iter().map(|(id, text)| track_count(self.scene.doc[*id].text()) - track_count(text)).sum();
        wanted.iter().try_for_each(|(id, text)| self.scene.doc.replace(*id, text))?;
        Ok(lost)
    }
}
