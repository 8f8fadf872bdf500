//! Checks the tracks that an edit wrote against the nodes that they drive, and gives their keys the properties' types.
//! Godot loads a track that leads nowhere, and does not blend between integers.

use std::collections::VecDeque;

use anyhow::{Context, Result, bail, ensure};
use stage_value::{Kind, Type, Value, coerce};

use super::Editor;
use super::guess::type_of;
use super::properties::check_typed;
use crate::scene::Scene;
use crate::schema::Schema;
use crate::text::scan::{decode, unquote};
use crate::text::{Id, Section};
use crate::tree::Layers;
use crate::users::Users;
use crate::{did_you_mean, nearest, node_path, suggestion};

const MOST_SUGGESTED_FROM: usize = 2000;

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

impl Editor<'_> {
    /// Runs after all ops, so that a track may come before its node.
    pub(super) fn check_tracks(&mut self) -> Result<()> {
        let (animations, positions) = (std::mem::take(&mut self.animations), self.scene.doc.positions());
        for (id, (label, before)) in animations.into_iter().filter(|(id, _)| positions[*id].is_some()) {
            let (old, mut written) = (tracks(&before), tracks(&self.scene.doc[id]));
            written.retain(|new| {
                !old.iter().any(|old| (&old.kind, &old.path, &old.keys) == (&new.kind, &new.path, &new.keys))
            });
            if written.is_empty() {
                continue;
            }
            let players = self.players(id);
            let driven = |track: &Track| {
                let mut outcomes = players.iter().map(|(scene, base)| self.driven_type(scene, base, track));
                let first = outcomes.next().unwrap_or(Ok(None));
                first.or_else(|error| outcomes.find(Result::is_ok).unwrap_or(Err(error)))
            };
            let types: Vec<_> = written.iter().map(driven).collect();
            for (track, declared) in written.iter().zip(types) {
                let typed = declared.and_then(|declared| self.type_keys(id, track, declared));
                typed.with_context(|| format!("{label}: track {} `{}`", track.number, track.path))?;
            }
        }
        Ok(())
    }

    /// Each scene that plays an animation of this file, with the node that the tracks start at.
    fn players(&self, animation: Id) -> Vec<(&Scene, String)> {
        let (project, is_file) = (self.project, self.scene.main_resource().is_some());
        let scenes = match is_file {
            true => {
                let users = Users::scan(project.files, &["tscn", "tres"]);
                users.scenes_using(&self.scene.path).into_iter().filter_map(|user| project.scene(user).ok()).collect()
            }
            false => vec![&self.scene],
        };
        let is_it = |(file, id): &(&Scene, Id)| file.path == self.scene.path && (is_file || *id == animation);
        let mut found = Vec::new();
        for scene in scenes {
            let players = project.drivers(scene).into_iter();
            let players = players.filter(|driver| project.held(scene, &driver.raw).resources.iter().any(is_it));
            found.extend(players.map(|driver| (scene, driver.base)));
        }
        found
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

    fn type_keys(&mut self, animation: Id, track: &Track, declared: Option<Type>) -> Result<()> {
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
