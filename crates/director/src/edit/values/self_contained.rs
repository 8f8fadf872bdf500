//! Values with their resources spelt out, to compare them or to hand them to Godot.

use anyhow::{Result, ensure};
use stage_value::quote;

use crate::edit::editor::SceneEditor;
use crate::scene::Scene;
use crate::text::scan::{LinkKind, replace_links};

const DEEPEST_RESOURCE: usize = 64;

impl SceneEditor<'_> {
    /// A value in text that `str_to_var` reads with no file around it. `room` bounds its size.
    pub fn self_contained(&self, scene: &Scene, raw: &str, room: &mut usize) -> Result<String> {
        self.self_contained_at(scene, raw, room, 0)
    }

    fn self_contained_at(&self, scene: &Scene, raw: &str, room: &mut usize, depth: usize) -> Result<String> {
        ensure!(depth < DEEPEST_RESOURCE && raw.len() < *room, "its resources are too large to be checked");
        *room -= raw.len();
        replace_links(raw, |link| {
            let Some(id) = scene.resource(link.kind, &link.target) else { return Ok(None) };
            if link.kind == LinkKind::Ext {
                return Ok(Some(format!("Resource({})", quote(&scene.ext_path(self.project.files, id)))));
            }
            let entry = |(key, raw): (std::borrow::Cow<str>, _)| {
                Ok(format!("{}:{}", quote(&key), self.self_contained_at(scene, raw, room, depth + 1)?))
            };
            let entries: Vec<String> = scene.doc[id].properties().map(entry).collect::<Result<_>>()?;
            Ok(Some(format!("Object({},{})", scene.resource_class(id), entries.join(","))))
        })
    }
}
