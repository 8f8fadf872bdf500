//! The resources that a file refers to or has built in.

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use stage_model::show::Fields;
use stage_value::{Kind, Object, Type, Value, quote};

use super::store::StoreOptions;
use crate::edit::editor::{SceneEditor, Target};
use crate::errors::did_you_mean;
use crate::files::extension;
use crate::json_view::MORE;
use crate::node_path;
use crate::scene::Scene;
use crate::schema::{Schema, Script};
use crate::text::SectionId;
use crate::text::scan::{LinkKind, replace_links};

fn reference(kind: LinkKind, id: &str) -> Value {
    Value::Call(kind.name().into(), vec![Value::String(id.into())])
}

/// As `scene_read` names a resource that is built into another file.
pub fn is_inherited(id: &str) -> bool {
    id.starts_with("res://") && id.contains("::")
}

impl SceneEditor<'_> {
    /// Makes a new node or resource an instance of the script class that it was asked to be.
    pub fn attach_class_script(&mut self, target: &Target, schema: &Schema) -> Result<()> {
        match &schema.script {
            Some(Script::File(path)) => self.set_script(target, &path.as_str().into()),
            _ => Ok(()),
        }
    }

    pub fn built_in(&self, id: &str) -> Result<SectionId> {
        let own = id.strip_prefix(&self.scene.path).and_then(|rest| rest.strip_prefix("::"));
        self.scene.resource(LinkKind::Sub, own.unwrap_or(id)).with_context(|| {
            let near = did_you_mean(id, self.scene.resource_ids(LinkKind::Sub));
            format!("{} has no built-in resource `{id}`{near}", self.scene.path)
        })
    }

    /// Picks out the resources in untyped containers. The engine's containers, such as a SpriteFrames' `animations`,
    /// hold no paths as text. A script's may, so there a file is `Resource("res://…")` and only an `id` marks the rest.
    pub fn find_resources(&self, container: &mut Value, is_engines: bool) {
        let members: Vec<&mut Value> = match container {
            Value::Array { element: Type::Any, items } => items.iter_mut().collect(),
            Value::Dictionary { types, entries } if types.1 == Type::Any => {
                entries.iter_mut().map(|(_, value)| value).collect()
            }
            _ => return,
        };
        let resource = Type::Object { role: stage_value::Role::Resource, classes: String::new() };
        for member in members {
            let found = stage_value::coerce(member, &resource).ok().filter(|found| match found {
                Value::Object { object: Object::Inline { properties, .. }, .. } if !is_engines => properties
                    .get("id")
                    .and_then(|id| id.as_str())
                    .is_some_and(|id| is_inherited(id) || self.built_in(id).is_ok()),
                found => is_engines && *found != Value::Nil,
            });
            match found {
                Some(found) => *member = found,
                None => self.find_resources(member, is_engines),
            }
        }
    }

    /// Replaces the resources and nodes in a value with what a file holds for them.
    pub fn materialize(&mut self, owner: &Target, value: Value) -> Result<Value> {
        // A container of a script class or of nodes is written untyped; Godot types it as it loads.
        let engine = &self.project.engine;
        let nameable = |of: Type| match &of {
            Type::Object { role: stage_value::Role::Resource, classes }
                if matches!(engine.class(classes), Ok(Some(_))) =>
            {
                of
            }
            _ if of.kind() == Kind::Object => Type::Any,
            _ => of,
        };
        Ok(match value {
            Value::Array { element, items } => {
                let items = items.into_iter().map(|item| self.materialize(owner, item)).collect::<Result<_>>()?;
                Value::Array { element: nameable(element), items }
            }
            Value::Dictionary { types, entries } => {
                let entry = |(key, value)| Ok((self.materialize(owner, key)?, self.materialize(owner, value)?));
                let entries = entries.into_iter().map(entry).collect::<Result<_>>()?;
                Value::Dictionary { types: Box::new((nameable(types.0), nameable(types.1))), entries }
            }
            Value::Object { classes, object: Object::Node(given) } => {
                let Target::Node(from) = owner else { bail!("a resource cannot hold a node") };
                let relative = node_path::resolve_plain(from, &given).filter(|_| given.starts_with(".."));
                let to = self.project.find(&self.scene, relative.as_ref().unwrap_or(&given))?;
                self.node_schema(&to)?.require(&classes)?;
                Value::NodePath(node_path::relative(from, &to))
            }
            Value::Object { classes, object: Object::Path(given) } => {
                reference(LinkKind::Ext, &self.refer_to(&given, &classes)?)
            }
            Value::Object { classes, object: Object::Inline { class, mut properties } } => {
                let name = properties.get("id").and_then(|id| id.as_str()).map(str::to_owned);
                let id = self.named_resource(name.as_deref(), &class, owner, &mut properties)?;
                if !self.schema(&Target::Resource(id))?.property("id").is_ok_and(|own| own.is_some())
                    || name.is_some_and(|name| is_inherited(&name) || self.built_in(&name).is_ok())
                {
                    properties.shift_remove("id");
                }
                self.set_properties(&Target::Resource(id), &properties).context(class)?;
                self.schema(&Target::Resource(id))?.require(&classes)?;
                self.reference_to(id)
            }
            plain => plain,
        })
    }

    /// This file's resource of that name, a copy of another file's, or else a new one.
    pub fn named_resource(
        &mut self,
        name: Option<&str>,
        class: &str,
        user: &Target,
        properties: &mut Fields,
    ) -> Result<SectionId> {
        let is_partial = properties.shift_remove(MORE).is_some();
        let id = match name.map(|name| (name, self.built_in(name))) {
            Some((_, Ok(id))) => {
                let precedes = self.scene.doc.position(id) < self.resource_position(user);
                ensure!(precedes, "that resource comes later in the file; leave out `id` to make a new one");
                id
            }
            Some((name, _)) if is_inherited(name) => self.copy_named(name, user, properties)?,
            _ => {
                ensure!(
                    !is_partial,
                    "`{MORE}` stands for values that are missing; give the `id` as FILE::ID to copy them"
                );
                let schema = Schema::creatable(self.project, class, "Resource")?;
                let id = self.add_built_in(self.resource_position(user), schema.class(), "")?;
                return self.attach_class_script(&Target::Resource(id), &schema).map(|()| id);
            }
        };
        self.schema(&Target::Resource(id))?.require(class).map(|()| id)
    }

    pub fn reference_to(&self, id: SectionId) -> Value {
        reference(LinkKind::Sub, &self.scene.doc[id].field("id").unwrap_or_default())
    }

    /// A built-in resource must stand before whatever uses it.
    fn resource_position(&self, user: &Target) -> usize {
        match user {
            Target::Resource(id) => self.scene.doc.position(*id),
            Target::Node(_) => self.scene.resources_end(),
        }
    }

    fn fresh_id(&self, kind: LinkKind, prefix: &str) -> String {
        loop {
            let suffix: String = std::iter::repeat_with(|| fastrand::digit(36)).take(5).collect();
            let id = format!("{prefix}_{suffix}");
            if self.scene.resource(kind, &id).is_none() {
                return id;
            }
        }
    }

    /// `lines` starts with the line break after the header.
    fn add_built_in(&mut self, position: usize, class: &str, lines: &str) -> Result<SectionId> {
        let id = self.fresh_id(LinkKind::Sub, class);
        self.scene.insert(position, &format!("[sub_resource type={} id={}]{lines}", quote(class), quote(&id)))
    }

    /// The id under which this file refers to another, which must be one of `classes`.
    pub fn refer_to(&mut self, given: &str, classes: &str) -> Result<String> {
        let files = self.project.files;
        let path = files.existing(given)?;
        let schema = Schema::of_file(self.project, &path)?;
        schema.require(classes).context(path.clone())?;
        if schema.extends("Animation") || schema.extends("AnimationLibrary") {
            self.attached_files.insert(path.clone());
        }
        let doc = &self.scene.doc;
        let listed = || doc.iter().skip(1).take_while(|(_, section)| section.tag() == "ext_resource");
        if let Some((_, known)) = listed().find(|(_, file)| file.field("path").as_deref() == Some(&path)) {
            return Ok(known.field("id").unwrap_or_default().into());
        }
        ensure!(
            !self.leads_back(&path, &mut FxHashSet::default())?,
            "{path} uses {}, so neither would load",
            self.scene.path
        );
        let count = listed().count();
        let id = self.fresh_id(LinkKind::Ext, &(count + 1).to_string());
        let general = ["Texture2D", "AudioStream"].into_iter().find(|class| schema.extends(class));
        let class = quote(general.unwrap_or(schema.class()));
        let uid = files.imported_uid(&path).map(|uid| format!(" uid={}", quote(&uid))).unwrap_or_default();
        self.scene
            .insert(count + 1, &format!("[ext_resource type={class}{uid} path={} id={}]", quote(&path), quote(&id)))?;
        Ok(id)
    }

    fn leads_back(&self, path: &str, seen: &mut FxHashSet<String>) -> Result<bool> {
        if path == self.scene.path {
            return Ok(true);
        }
        if matches!(extension(path).as_str(), "tscn" | "tres") && seen.insert(path.into()) {
            for used in self.project.files.dependencies(path) {
                if self.leads_back(&used, seen)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Changes the resource in one property of `owner`, and for that owner alone.
    pub fn set_in_resource(&mut self, owner: &Target, key: &str, properties: &Fields) -> Result<()> {
        let held = self.layers(owner)?.get(key).filter(|(_, raw)| *raw != "null");
        let (scene, raw) = held.with_context(|| format!("`{key}` is empty; set it to {{\"type\": CLASS, …}} first"))?;
        if let Some(file) = scene.file_in(self.project.files, raw) {
            bail!("`{key}` is the file {file}, which others may use; edit it as `scene_path`, or replace `{key}`");
        }
        let id =
            scene.built_in(raw).with_context(|| format!("`{key}` is not a resource of a text file; set it whole"))?;
        let (is_own, raw, source) = (std::ptr::eq(scene, &self.scene), raw.to_owned(), scene.path.clone());
        let finder = memchr::memmem::Finder::new(&raw);
        if is_own
            && self
                .scene
                .doc
                .iter()
                .flat_map(|(_, section)| finder.find_iter(section.text().as_bytes()))
                .nth(1)
                .is_none()
        {
            return self.set_properties(&Target::Resource(id), properties);
        }
        let source = if is_own { None } else { Some(self.project.scene(&source)?) };
        let copy = self.copy_built_in(source, id, owner, &|_| !is_own, &mut FxHashMap::default())?;
        self.set_properties(&Target::Resource(copy), properties)?;
        let (schema, value) = (self.schema(owner)?, self.reference_to(copy));
        self.store(owner, &schema, key, &value, StoreOptions::default())?;
        if self.layers(owner)?.get(key).is_some_and(|(_, now)| now == value.to_string()) {
            self.note(format!(
                "`{key}` was shared, so it now has its own copy; resource_set by `id` changes all its users"
            ));
        }
        Ok(())
    }

    /// Copies a built-in resource of `source`, or of this file, with those inside it that `also` picks.
    pub fn copy_built_in(
        &mut self,
        source: Option<&Scene>,
        id: SectionId,
        user: &Target,
        also: &dyn Fn(SectionId) -> bool,
        copies: &mut FxHashMap<SectionId, SectionId>,
    ) -> Result<SectionId> {
        if let Some(copy) = copies.get(&id) {
            return Ok(*copy);
        }
        let from = source.unwrap_or(&self.scene);
        let (class, section) = (from.resource_class(id), from.doc[id].clone());
        let lines = replace_links(&section.body()[section.head().len()..], |link| {
            let inner = source.unwrap_or(&self.scene).resource(link.kind, &link.target);
            anyhow::Ok(match (link.kind, inner, source) {
                (LinkKind::Sub, Some(inner), _) if also(inner) => {
                    let from = &source.unwrap_or(&self.scene).doc;
                    ensure!(from.position(inner) < from.position(id), "a built-in resource uses one that follows it");
                    let copy = self.copy_built_in(source, inner, user, also, copies)?;
                    Some(self.reference_to(copy).to_string())
                }
                (LinkKind::Ext, Some(inner), Some(source)) => {
                    Some(LinkKind::Ext.spell(&self.refer_to(&source.ext_path(self.project.files, inner), "")?))
                }
                _ => None,
            })
        })?;
        let lines =
            if source.is_some() { lines.replace("\r\n", "\n").replace('\n', self.scene.doc.newline()) } else { lines };
        let copy = self.add_built_in(self.resource_position(user), &class, &lines)?;
        copies.insert(id, copy);
        Ok(copy)
    }
}
