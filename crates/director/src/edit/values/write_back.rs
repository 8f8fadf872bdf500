//! Takes back what `scene_read` gave, also where that left something out.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use stage_model::show::Fields;

use crate::edit::editor::{SceneEditor, Target};
use crate::json_view::JsonView;
use crate::scene::Scene;
use crate::text::SectionId;
use crate::text::scan::{LinkKind, decode, links};

pub const ONLY_ITS_START: &str =
    "this is only the start of a long value, as scene_read shortens it; give the whole value";

impl SceneEditor<'_> {
    fn shows(&self, scene: &Scene, raw: &str, base: Option<&str>, given: &Json) -> bool {
        JsonView::matches(self.project.files, &self.scene.path, scene, raw, base, given)
    }

    /// Whether `given` is what `scene_read` shows for this property now, so that writing it is to change nothing.
    pub fn is_as_shown(&self, target: &Target, key: &str, given: &Json) -> Result<bool> {
        let layers = self.layers(target)?;
        let Some((scene, raw)) = layers.get(key) else { return Ok(false) };
        if key == "script" && given.is_string() {
            let view = JsonView { files: self.project.files, path: &self.scene.path, longest: 0 };
            return Ok(view.script(&layers).as_deref() == given.as_str());
        }
        Ok(match target {
            Target::Node(path) if layers.holds_nodes(key) => self.shows(scene, raw, Some(path), given),
            // The path of a node export that lacks its mark in the header is lost until it is written again.
            Target::Node(_) if raw.starts_with(LinkKind::NodePath.name()) => false,
            _ => self.shows(scene, raw, None, given),
        })
    }

    /// The whole of a long value that this file has under the same key elsewhere, given by its start and its size.
    pub fn whole_value(&self, key: &str, given: &Json) -> Result<Json> {
        let held = self.scene.doc.iter().filter_map(|(_, section)| section.get(key));
        let mut alike = held.filter(|raw| self.shows(&self.scene, raw, None, given));
        let raw = alike.next().filter(|first| alike.all(|other| other == *first) && links(first).next().is_none());
        let value = decode(raw.context(ONLY_ITS_START)?)?;
        Ok(value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned).into())
    }

    /// Copies a resource that is built into another file, named as `FILE::ID`, and keeps of `properties` what differs.
    pub fn copy_named(&mut self, name: &str, user: &Target, properties: &mut Fields) -> Result<SectionId> {
        let (file, id) = name.rsplit_once("::").unwrap_or_default();
        let source = self.project.scene(&self.project.files.existing(file)?)?;
        let original =
            source.resource(LinkKind::Sub, id).with_context(|| format!("{file} has no built-in resource `{id}`"))?;
        properties.retain(|key, given| {
            !source.doc[original].get(key).is_some_and(|raw| self.shows(source, raw, None, given))
        });
        self.copy_built_in(Some(source), original, user, &|_| true, &mut FxHashMap::default())
    }
}
