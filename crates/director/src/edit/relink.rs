//! Keeps NodePaths, in properties and in animations, leading to the same nodes when the tree changes.

use std::borrow::Cow;
use std::convert::Infallible;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use stage_value::quote;

use super::{Editor, Target};
use crate::node_path::{self, ROOT, split_subnames};
use crate::scene::path_of;
use crate::schema::Schema;
use crate::text::scan::{self, Pointer, links, replace_links, sole_link};
use crate::text::{Id, Section};

/// What happens to the node at the first path; the second is its new one.
pub enum Change<'a> {
    Rename(&'a str, &'a str),
    Move(&'a str, &'a str),
    Copy(&'a str, &'a str),
    Remove(&'a str),
}

enum Fate {
    Stays,
    Becomes(String),
    Dangles,
}

struct Follower<'a> {
    change: &'a Change<'a>,
    unique: FxHashMap<String, String>,
}

impl Follower<'_> {
    /// What becomes of the NodePath `text`, read from `base`.
    fn fate(&self, base: &str, text: &str) -> Fate {
        let unique = |name: &str| self.unique.get(name).cloned();
        let (nodes, subnames) = split_subnames(text);
        let Some(end) = node_path::resolve(base, nodes, &unique).filter(|_| !nodes.is_empty()) else {
            return Fate::Stays;
        };
        let (old, new) = match *self.change {
            Change::Remove(old) if node_path::within(&end, old) => return Fate::Dangles,
            Change::Remove(old) => (old, None),
            Change::Rename(old, new) => {
                let (mut at, new_name) = (base.to_owned(), node_path::split(new).map_or(new, |(_, name)| name));
                let renamed = nodes.split('/').map(|name| {
                    at = node_path::step(&at, name, &unique).unwrap_or_default();
                    match at == old && !matches!(name, "" | "." | "..") {
                        true => [if name.starts_with('%') { "%" } else { "" }, new_name].concat(),
                        false => name.to_owned(),
                    }
                });
                let renamed = renamed.collect::<Vec<_>>().join("/");
                return if renamed == nodes { Fate::Stays } else { Fate::Becomes(renamed + subnames) };
            }
            Change::Move(old, new) | Change::Copy(old, new) => (old, Some(new)),
        };
        let moved = |path: &str| node_path::rebase(path, old, new.unwrap_or(old));
        let is_copy = matches!(self.change, Change::Copy(..));
        let unique_after = |name: &str| unique(name).map(|path| if is_copy { path } else { moved(&path) });
        // A path may also pass through the node on its way elsewhere.
        let mut way = nodes.split('/').scan(moved(base), |at, name| {
            *at = node_path::step(at, name, &unique_after)?;
            Some(at.clone())
        });
        let is_open = is_copy || !way.any(|at| node_path::within(&at, old));
        let was_shortest = node_path::relative(base, &end) == nodes;
        let shortest = node_path::relative(&moved(base), &moved(&end));
        if shortest == nodes
            || !was_shortest && is_open && node_path::resolve(&moved(base), nodes, &unique_after) == Some(moved(&end))
        {
            return Fate::Stays;
        }
        Fate::Becomes(shortest + subnames)
    }

    /// `text` with its NodePaths mended, and those that dangle emptied.
    fn mend(&self, base: &str, text: &str) -> String {
        let Ok(mended) = replace_links(text, |link| {
            Ok::<_, Infallible>(match (link.kind == Pointer::NodePath).then(|| self.fate(base, &link.target)) {
                Some(Fate::Becomes(path)) => Some(Pointer::NodePath.spell(&path)),
                Some(Fate::Dangles) => Some(Pointer::NodePath.spell("")),
                _ => None,
            })
        });
        mended
    }

    fn dangles(&self, base: &str, raw: &str) -> bool {
        sole_link(raw).is_some_and(|link| {
            link.kind == Pointer::NodePath && matches!(self.fate(base, &link.target), Fate::Dangles)
        })
    }

    /// An animation's or replication's text, without the numbered entries whose node is gone.
    fn mend_resource(&self, base: &str, resource: &Section) -> String {
        fn numbered(key: &str) -> Option<(&str, usize, &str)> {
            let mut parts = key.splitn(3, '/');
            Some((parts.next()?, parts.next()?.parse().ok()?, parts.next()?))
        }
        let dead = resource.properties().filter(|(key, raw)| key.ends_with("/path") && self.dangles(base, raw));
        let dead: Vec<usize> = dead.filter_map(|(key, _)| Some(numbered(&key)?.1)).collect();
        let filters =
            resource.get("filters").filter(|raw| !raw.contains("NodePath(")).map(scan::strings).unwrap_or_default();
        let mended = filters.iter().filter_map(|filter| match self.fate(base, filter) {
            Fate::Stays => Some(filter.clone()),
            Fate::Becomes(path) => Some(path),
            Fate::Dangles => None,
        });
        let mended: Vec<String> = mended.collect();
        if mended != filters {
            let quoted: Vec<String> = mended.iter().map(|filter| quote(filter)).collect();
            return resource.with_value("filters", &format!("[{}]", quoted.join(", "))).unwrap_or_default();
        }
        let renumbered = resource.with_keys(|key| match numbered(&key).filter(|_| !dead.is_empty()) {
            Some((_, number, _)) if dead.contains(&number) => None,
            Some((list, number, rest)) => Some(Cow::Owned(format!(
                "{list}/{}/{rest}",
                number - dead.iter().filter(|gone| **gone < number).count()
            ))),
            None => Some(key),
        });
        self.mend(base, &renumbered)
    }
}

/// For a property whose paths do not start at its own node, the property that says where they do.
fn base_property(key: &str) -> Option<&'static str> {
    match key {
        "replication_config" => Some("root_path"),
        "tree_root" | "root_motion_track" => Some("root_node"),
        _ => key.starts_with("libraries").then_some("root_node"),
    }
}

impl Editor<'_> {
    /// Where a node's `root_node` or `root_path` leads. Both default to the parent.
    fn reach(&self, path: &str, key: &str, unique: &FxHashMap<String, String>) -> Option<String> {
        let follow = |from: &str, key: &str, default: &str| {
            let layers = self.project.layers(&self.scene, from).ok()?;
            let text = layers.get(key).map_or(default.into(), |(_, raw)| scan::unquote(raw));
            node_path::resolve(from, &text, &|name| unique.get(name).cloned()).filter(|_| !text.is_empty())
        };
        // An AnimationTree takes its root from its player.
        follow(&follow(path, "anim_player", "").unwrap_or(path.into()), key, "..")
    }

    /// The path that a node has by default, and would lose by moving, with where it leads.
    pub(super) fn implied_reach(&self, path: &str, schema: &Schema) -> Result<Option<(&'static str, String)>> {
        let key = [("AnimationMixer", "root_node"), ("MultiplayerSynchronizer", "root_path")];
        let key = key.into_iter().find(|(class, _)| schema.extends(class)).map(|(_, key)| key);
        let follows_player = self.project.layers(&self.scene, path)?.get("anim_player").is_some();
        Ok(key
            .filter(|_| !follows_player)
            .and_then(|key| Some((key, self.reach(path, key, &self.scene.unique_names())?))))
    }

    /// Rewrites the paths in all node sections, or in `only`. It must run before the headers change.
    pub(super) fn relink(&mut self, change: &Change, only: Option<&[Id]>) -> Result<()> {
        let follower = Follower { change, unique: self.scene.unique_names() };
        let is_gone = |id: Id| matches!(change, Change::Remove(old) if self.scene.is_within(id, old));
        let has_paths = |node: &Section| {
            node.properties().any(|(key, raw)| base_property(&key).is_some() || raw.contains("NodePath("))
        };
        let nodes = self.scene.doc.tagged("node").filter(|(id, node)| has_paths(node) && !is_gone(*id));
        let nodes: Vec<Id> = nodes.map(|(id, _)| id).collect();
        let only: Option<FxHashSet<Id>> = only.map(|ids| ids.iter().copied().collect());
        let is_affected = |id: Id| only.as_ref().is_none_or(|only| only.contains(&id));
        self.relink_resources(&follower, &nodes, &is_affected)?;

        let mut mended = Vec::new();
        for id in nodes.into_iter().filter(|id| is_affected(*id)) {
            let path = path_of(&self.scene.doc[id]);
            for (key, raw) in self.scene.doc[id].properties().filter(|(_, raw)| raw.contains("NodePath(")) {
                let base =
                    base_property(&key).map_or(Some(path.clone()), |base| self.reach(&path, base, &follower.unique));
                let Some(base) = base else { continue };
                let new = Some(follower.mend(&base, raw)).filter(|new| new != raw);
                mended.extend(new.map(|new| (id, path.clone(), key.to_string(), new, follower.dangles(&base, raw))));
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

    /// The built-in resources that hold paths, or hold a resource that does.
    fn path_bearers(&self) -> FxHashSet<Id> {
        let mut bearers = FxHashSet::default();
        for (id, resource) in self.scene.doc.tagged("sub_resource") {
            let bears = |link: scan::Link| {
                link.kind == Pointer::NodePath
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
        follower: Option<&Follower>,
        base: &str,
        raw: &str,
        bearers: &FxHashSet<Id>,
    ) -> FxHashMap<Id, String> {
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
                    follower.map_or_else(|| resource.text().into(), |follower| follower.mend_resource(base, resource)),
                );
                pending.extend(inside(resource.text()));
            }
        }
        texts
    }

    fn relink_resources(&mut self, follower: &Follower, nodes: &[Id], is_affected: &dyn Fn(Id) -> bool) -> Result<()> {
        let mut bearers = self.path_bearers();
        let mut users = Vec::new();
        for &id in nodes {
            let path = path_of(&self.scene.doc[id]);
            for (key, raw) in self.scene.doc[id].properties() {
                if let Some(base) = base_property(&key).and_then(|base| self.reach(&path, base, &follower.unique)) {
                    users.push((id, key.into_owned(), raw.to_owned(), base));
                }
            }
        }
        // The first user of a shared resource keeps it. One that needs other paths in it gets a copy.
        let mut wanted = FxHashMap::<Id, String>::default();
        users.sort_by_key(|(id, ..)| is_affected(*id));
        for (id, key, raw, base) in users {
            let follower = Some(follower).filter(|_| is_affected(id));
            let mut texts = self.resource_texts(follower, &base, &raw, &bearers);
            if texts.iter().any(|(resource, text)| wanted.get(resource).is_some_and(|other| other != text)) {
                let (user, mut copies) = (Target::Node(ROOT.into()), FxHashMap::default());
                let raw = replace_links(&raw, |link| {
                    let Some(shared) = self.scene.resource(link.kind, &link.target).filter(|id| texts.contains_key(id))
                    else {
                        return anyhow::Ok(None);
                    };
                    let copy =
                        self.copy_built_in(None, shared, &user, &|inner| texts.contains_key(&inner), &mut copies)?;
                    Ok(self.scene.doc[copy].field("id").map(|id| Pointer::Sub.spell(&id)))
                })?;
                self.scene.doc.set(id, &key, &raw, |_| true)?;
                bearers.extend(copies.values());
                texts = self.resource_texts(follower, &base, &raw, &bearers);
            }
            wanted.extend(texts);
        }
        if !matches!(follower.change, Change::Copy(..)) {
            // A ViewportTexture's path starts at the scene's root.
            let viewports = bearers.iter().filter(|id| self.scene.doc[**id].get("viewport_path").is_some());
            wanted.extend(viewports.map(|id| (*id, follower.mend(ROOT, self.scene.doc[*id].text()))));
        }
        let tracks = |text: &str| text.matches("/path = ").count();
        let lost: usize = wanted.iter().map(|(id, text)| tracks(self.scene.doc[*id].text()) - tracks(text)).sum();
        if lost > 0 {
            self.note(format!("Removed {lost} track(s) that led to the removed node"));
        }
        wanted.iter().try_for_each(|(id, text)| self.scene.doc.replace(*id, text))
    }
}
