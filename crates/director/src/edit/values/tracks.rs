//! Checks the tracks that an edit wrote against the nodes that they drive, and gives their keys the properties' types.
//! Godot loads a track that leads nowhere, and does not blend between integers.

use std::cell::LazyCell;
use std::collections::VecDeque;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashSet;
use stage_value::{Kind, Type, Value, coerce};

use super::guess::type_of;
use super::properties::check_typed;
use crate::edit::editor::SceneEditor;
use crate::errors::{did_you_mean, nearest, suggestion};
use crate::files::{References, extension};
use crate::node_path;
use crate::project::{HeldResources, Layers, RootedProperty};
use crate::scene::Scene;
use crate::schema::Schema;
use crate::text::scan::{decode, unquote};
use crate::text::{Section, SectionId};

const MOST_SUGGESTED_FROM: usize = 2000;

#[derive(Default)]
struct Track {
    number: String,
    kind: String,
    path: String,
    keys: String,
}

fn tracks(animation: &Section) -> Vec<Track> {
    let numbers = animation
        .properties()
        .filter_map(|(key, _)| Some(key.strip_prefix("tracks/")?.strip_suffix("/type")?.to_owned()));
    let track = |number: String| {
        let raw = |part: &str| animation.get(&format!("tracks/{number}/{part}")).unwrap_or_default();
        Track { kind: unquote(raw("type")).into(), path: unquote(raw("path")).into(), keys: raw("keys").into(), number }
    };
    numbers.map(track).collect()
}

/// The list of a track's keys that holds their values.
fn values(keys: &mut Value) -> Option<&mut Vec<Value>> {
    let Value::Dictionary { entries, .. } = keys else { return None };
    match entries.iter_mut().find(|(name, _)| name.as_str() == Some("values"))? {
        (_, Value::Array { items, .. }) => Some(items),
        _ => None,
    }
}

/// Of a vector, rectangle, matrix or colour, with those that Godot computes.
fn member_type(kind: Kind, name: &str) -> Result<Type> {
    let computed: &[(&str, Kind)] = match kind {
        Kind::Color if name.ends_with('8') => {
            &[("r8", Kind::Int), ("g8", Kind::Int), ("b8", Kind::Int), ("a8", Kind::Int)]
        }
        Kind::Color if name.starts_with("ok_hsl_") => {
            &[("ok_hsl_h", Kind::Float), ("ok_hsl_s", Kind::Float), ("ok_hsl_l", Kind::Float)]
        }
        Kind::Color => &[("h", Kind::Float), ("s", Kind::Float), ("v", Kind::Float)],
        Kind::Rect2 => &[("end", Kind::Vector2)],
        Kind::Rect2i => &[("end", Kind::Vector2i)],
        Kind::Aabb => &[("end", Kind::Vector3)],
        Kind::Plane => Kind::Vector3.members(),
        _ => &[],
    };
    let members = || kind.members().iter().chain(computed);
    let names: Vec<&str> = members().map(|(name, _)| *name).collect();
    let found = members().find(|(member, _)| *member == name).map(|(_, kind)| Type::of(*kind));
    found.with_context(|| format!("a {} has no `{name}`; it has [{}]", kind.name(), names.join(", ")))
}

/// A node that plays animations.
struct Player<'a> {
    scene: &'a Scene,
    /// The node that the tracks start at.
    base: String,
    held: HeldResources<'a>,
}

impl SceneEditor<'_> {
    /// Runs after all ops, so that a track may come before its node.
    pub fn check_tracks(&mut self) -> Result<()> {
        let (animations, positions) = (std::mem::take(&mut self.animations), self.scene.doc.positions());
        let (all_players, mut checked) = (LazyCell::new(|| self.players()), Vec::new());
        for (id, (label, before)) in animations.into_iter().filter(|(id, _)| positions[*id].is_some()) {
            let old: FxHashSet<_> = tracks(&before).into_iter().map(|old| (old.kind, old.path, old.keys)).collect();
            let mut written = tracks(&self.scene.doc[id]);
            written.retain(|new| !old.contains(&(new.kind.clone(), new.path.clone(), new.keys.clone())));
            if written.is_empty() {
                continue;
            }
            let players = self.playing(&all_players, |held| {
                held.resources.iter().any(|(file, other)| file.path == self.scene.path && *other == id)
            });
            for track in written {
                let label = format!("{label}: track {} `{}`", track.number, track.path);
                checked.push((id, self.type_in_any(&players, &track).context(label.clone())?, track, label));
            }
        }
        drop(all_players);
        checked
            .into_iter()
            .try_for_each(|(id, declared, track, label)| self.type_keys(id, &track, declared).context(label))
    }

    /// A file may serve several scenes, not all of which have every node, so its dead tracks are no reason to refuse.
    pub fn note_attached_tracks(&mut self) {
        let (attached, mut notes) = (std::mem::take(&mut self.attached_files), Vec::new());
        let all_players = if attached.is_empty() { Vec::new() } else { self.players() };
        for path in &attached {
            let players = self.playing(&all_players, |held| {
                held.unreadable.contains(path) || held.resources.iter().any(|(file, _)| file.path == *path)
            });
            let (mut seen, mut found) = (FxHashSet::default(), self.tracks_in_file(path));
            // Each property that depends on others would take a start of Godot, so of those only the node is checked.
            for track in found.iter_mut().filter(|track| node_path::split_subnames(&track.path).1.contains('/')) {
                (track.kind, track.path) = (String::new(), node_path::split_subnames(&track.path).0.into());
            }
            let distinct =
                found.iter().filter(|track| track.kind == "method" || seen.insert((&track.kind, &track.path)));
            let mut dead = distinct.filter_map(|track| Some((track, self.type_in_any(&players, track).err()?)));
            if let Some((track, cause)) = dead.next() {
                let count = 1 + dead.count();
                notes.push(format!(
                    "{count} track(s) of {path} drive nothing here, such as `{}`: {cause:#}",
                    track.path
                ));
            }
        }
        notes.into_iter().for_each(|note| self.note(note));
    }

    /// Those of an animation or a library, as this edit leaves it. Of a binary file only the paths are known.
    fn tracks_in_file(&self, path: &str) -> Vec<Track> {
        let file = (extension(path) == "tres").then(|| self.project.scene(path).ok()).flatten();
        let held = match file.and_then(|file| Some((file, file.main_resource()?))) {
            Some((file, main)) => {
                let mut held = self.project.held(file, file.doc[main].text());
                held.resources.push((file, main));
                held
            }
            None => HeldResources { resources: Vec::new(), unreadable: vec![path.into()] },
        };
        let texts = held
            .resources
            .iter()
            .flat_map(|(file, id)| tracks(&self.linked_files.get(&file.path).unwrap_or(file).doc[*id]));
        let binary = held.unreadable.iter().filter_map(|path| self.project.engine.binary_file(path).ok()?.tracks);
        texts.chain(binary.flatten().map(|path| Track { path, ..Track::default() })).collect()
    }

    /// Those of this scene, or of the scenes that use this resource file.
    fn players(&self) -> Vec<Player<'_>> {
        let project = self.project;
        let scenes = match self.scene.main_resource() {
            Some(_) => {
                let users = References::scan(project.files, &["tscn", "tres"]);
                users.scenes_using(&self.scene.path).into_iter().filter_map(|user| project.scene(user).ok()).collect()
            }
            None => vec![&self.scene],
        };
        let mut players = Vec::new();
        for scene in scenes {
            for RootedProperty { node, key, base, .. } in project.rooted_properties(scene) {
                let held = project.held(scene, scene.doc[node].get(&key).unwrap_or_default());
                players.push(Player { scene, base, held });
            }
        }
        players
    }

    /// The `players` that hold something. Whoever plays a resource file plays all that is in it.
    fn playing<'p>(&self, players: &'p [Player<'p>], holds: impl Fn(&HeldResources) -> bool) -> Vec<&'p Player<'p>> {
        let is_file = self.scene.main_resource().is_some();
        let holds_file = |held: &HeldResources| held.resources.iter().any(|(file, _)| file.path == self.scene.path);
        players.iter().filter(|player| if is_file { holds_file(&player.held) } else { holds(&player.held) }).collect()
    }

    /// As [`SceneEditor::driven_type`], for the first of the `players` that the track suits.
    fn type_in_any(&self, players: &[&Player], track: &Track) -> Result<Option<Type>> {
        let mut outcomes = players.iter().map(|player| self.driven_type(player.scene, &player.base, track));
        let first = outcomes.next().unwrap_or(Ok(None));
        first.or_else(|error| outcomes.find(Result::is_ok).unwrap_or(Err(error)))
    }

    /// What a track's keys must be, where that can be known. An error if the track leads nowhere.
    fn driven_type(&self, scene: &Scene, base: &str, track: &Track) -> Result<Option<Type>> {
        ensure!(!track.path.is_empty(), "it needs a path, such as \"Sprite:position\"");
        let (nodes, subnames) = node_path::split_subnames(&track.path);
        let end = self.project.resolve(scene, base, nodes);
        if nodes.starts_with('/') || end.as_ref().is_some_and(|end| end.starts_with("..")) {
            return Ok(None);
        }
        let Some(end) = end.filter(|end| !self.project.lacks(scene, end)) else {
            let near = self.nearest_path(scene, base, nodes).map(|near| near + subnames);
            bail!("{} has no node `{nodes}` from `{base}`{}", scene.path, suggestion(near.as_deref()));
        };
        let layers = self.project.layers(scene, &end)?;
        let schema = Schema::of(self.project, &layers.class().unwrap_or_default(), &layers)?;
        let names: Vec<&str> = subnames.split(':').skip(1).collect();
        match (track.kind.as_str(), &names[..]) {
            ("value" | "bezier", []) => bail!("it needs a property, as in \"{nodes}:position\""),
            ("value" | "bezier", _) => return self.property_type(&layers, &schema, &names),
            ("method", _) => {
                for call in decode(&track.keys).ok().as_mut().and_then(values).into_iter().flatten() {
                    let Value::Dictionary { entries, .. } = call else { continue };
                    let method = entries.iter().find(|(key, _)| key.as_str() == Some("method"));
                    method.and_then(|(_, name)| name.as_str()).map(|name| schema.member("method", name)).transpose()?;
                }
            }
            (_, [bone]) if schema.extends("Skeleton3D") => {
                let named = layers
                    .values()
                    .into_iter()
                    .filter(|(_, key, _)| key.starts_with("bones/") && key.ends_with("/name"));
                let bones: Vec<_> = named.map(|(.., raw)| unquote(raw)).collect();
                let near = did_you_mean(bone, bones.iter().map(AsRef::as_ref));
                ensure!(bones.iter().any(|name| name == bone), "`{end}` has no bone `{bone}`{near}");
            }
            _ => {}
        }
        Ok(Some(Type::Any))
    }

    /// From `base`: the node that has the path's last name, or else the path that is spelt most like it.
    fn nearest_path(&self, scene: &Scene, base: &str, nodes: &str) -> Option<String> {
        let (mut paths, mut pending) = (Vec::new(), VecDeque::from([node_path::ROOT.to_owned()]));
        while let Some(path) = pending.pop_front().filter(|_| paths.len() < MOST_SUGGESTED_FROM) {
            pending
                .extend(self.project.readable_children(scene, &path).iter().map(|name| node_path::join(&path, name)));
            paths.push(node_path::relative(base, &path));
        }
        let last = |path| str::rsplit(path, ['/', '%']).next().unwrap_or_default();
        let name = nearest(last(nodes), paths.iter().map(|path| last(path)))?;
        let named = paths.iter().filter(|path| last(path) == name);
        named.min_by_key(|path| strsim::levenshtein(path, nodes)).cloned()
    }

    /// The type at the end of `names`, such as `modulate` and `a`, or `material` and `shader_parameter/glow`.
    fn property_type(&self, layers: &Layers, schema: &Schema, names: &[&str]) -> Result<Option<Type>> {
        let (key, rest) = (names[0], &names[1..]);
        let held = layers.get(key);
        let declared = match (schema.property(key), held) {
            (Ok(Some(property)), _) => match property.declared() {
                Type::Choice(kind, _) if schema.native(key).is_some() => Type::Plain(kind),
                Type::Any => held.map_or(Type::Any, |(_, raw)| type_of(raw)),
                declared => declared,
            },
            (_, Some((_, raw))) => type_of(raw),
            (Err(_), None) => return Ok(None),
            (Ok(None), None) if key.contains('/') || schema.has_dynamic_script() => {
                self.discover(layers, schema)?.find(schema, key)?.declared()
            }
            (Ok(None), None) => bail!("{schema} has no property `{key}`{}", did_you_mean(key, schema.property_names())),
        };
        match declared.kind() {
            Kind::Nil => Ok(None),
            Kind::Array | Kind::Dictionary if !rest.is_empty() => Ok(None),
            Kind::Object if !rest.is_empty() => {
                let Some((scene, raw)) = held else { return Ok(None) };
                let file = scene.file_in(self.project.files, raw).filter(|file| file.ends_with(".tres"));
                let (scene, id) = match file.map(|file| self.project.scene(&file)).transpose()? {
                    Some(file) => (file, file.main_resource()),
                    None => (scene, scene.built_in(raw)),
                };
                let Some(id) = id else { return Ok(None) };
                let layers = Layers::of_resource(scene, &scene.doc[id]);
                self.property_type(&layers, &Schema::of(self.project, &scene.resource_class(id), &layers)?, rest)
            }
            _ => rest.iter().try_fold(declared, |outer, name| member_type(outer.kind(), name)).map(Some),
        }
    }

    fn type_keys(&mut self, animation: SectionId, track: &Track, declared: Option<Type>) -> Result<()> {
        if declared.is_none() {
            self.note(format!(
                "Track `{}` was not checked, as no scene shows what it drives. \
                 Its keys are as given: a float needs 1.0, not 1",
                track.path
            ));
        }
        let Some(given) = decode(&track.keys).ok().filter(|_| track.kind == "value") else { return Ok(()) };
        let mut typed = given.clone();
        let Some(keys) = values(&mut typed) else { return Ok(()) };
        let Some(declared) = declared else { return check_typed(keys) };
        for (at, key) in keys.iter_mut().enumerate() {
            if declared.kind() == Kind::Object {
                ensure!(
                    matches!(key, Value::Call(..) | Value::Nil),
                    "key {at}: expected a resource or null, got {key:#}"
                );
            } else if key.is_plain() {
                *key = coerce(key, &declared).with_context(|| format!("key {at}"))?;
            }
        }
        if typed == given {
            return Ok(());
        }
        let text = self.scene.doc.spell(&typed);
        self.scene.doc.set(animation, &format!("tracks/{}/keys", track.number), &text, |_| true)
    }
}
