//! A file as a list of items, the most useful first, so that any budget gets the best part of it.

mod nodes;
mod outline;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use stage_model::show::Fields;

use crate::engine::Godot;
use crate::files::{Files, PROJECT_FILE, extension, is_scene};
use crate::json_view::{Entry, JsonView, LONGEST_ALONE};
use crate::node_path::ROOT;
use crate::project::{Layers, Project};
use crate::scene::Scene;
use crate::text::Dialect;
use crate::text::scan::LinkKind;
pub use outline::Outline;

/// JSON readers commonly refuse more than 128 levels, and each of ours takes two.
const DEEPEST: usize = 40;

#[derive(Default)]
pub struct Query<'a> {
    pub path: &'a str,
    /// A node, a built-in resource's id, or a section of `project.godot`.
    pub node: Option<&'a str>,
    pub depth: Option<usize>,
    /// How many of the top node's children, or of a resource's values, to skip.
    pub offset: usize,
    /// No more nodes, values and connections than this will be view.
    pub most_items: usize,
}

pub fn outline(root: &Path, godot: &Godot, query: &Query) -> Result<Outline> {
    let files = Files::open(root)?;
    // A resource that an instance or the base scene brings is named with its file.
    let (path, node) = match query.node.and_then(|node| node.rsplit_once("::")) {
        Some((file, id)) => (file, Some(id)),
        None => (query.path, query.node),
    };
    let query = &Query { path, node, ..*query };
    let path = files.existing(query.path)?;
    files.confined(&path)?;
    let project = Project::new(godot, &files);
    let head = Fields::from_iter([("scene_path".into(), json!(path))]);
    let depth = query.depth.unwrap_or(DEEPEST).min(DEEPEST);
    let outline = Outline { head, offset: query.offset, depth, is_complete: true, ..Outline::default() };
    let view = JsonView { files: &files, path: &path, longest: LONGEST_ALONE };
    if path == PROJECT_FILE {
        let doc = files.document(&path, Dialect::Config)?.context("project.godot is gone")?;
        let sections = doc
            .iter()
            .map(|(_, section)| section)
            .filter(|section| query.node.is_none_or(|name| name == section.tag()));
        let (nothing, mut entries) = (Scene::parse(&path, "")?, Vec::new());
        for section in sections.filter(|section| !section.tag().is_empty()) {
            let entry = |(key, raw)| Entry {
                key: format!("{}/{key}", section.tag()),
                value: view.raw(&nothing, raw, None, 0),
                is_own: true,
            };
            entries.extend(section.properties().map(entry));
        }
        if let Some(name) = query.node.filter(|_| entries.is_empty()) {
            bail!(
                "project.godot has no section `{name}`{}",
                crate::errors::did_you_mean(name, doc.iter().map(|(_, section)| section.tag()))
            );
        }
        return Ok(outline.flat("project", Fields::new(), entries.len(), entries));
    }
    ensure!(extension(&path) != "res", "{path} is a binary resource; save it as .tres in the editor to read it");
    ensure!(is_scene(&path) || extension(&path) == "tres", "{path} is not a scene, a .tres resource or project.godot");
    let scene = project.scene(&path)?;
    let built_in = query.node.and_then(|id| scene.resource(LinkKind::Sub, id));
    if let Some(id) = built_in
        .filter(|_| !scene.creates(query.node.unwrap_or_default()))
        .or(scene.main_resource().filter(|_| query.node.is_none()))
    {
        let layers = Layers::of_resource(scene, &scene.doc[id]);
        let mut fields = Fields::from_iter([("type".into(), json!(scene.resource_class(id)))]);
        fields.extend(view.script(&layers).map(|script| ("script".into(), json!(script))));
        let count = scene.doc[id].properties().filter(|(key, _)| key != "script").count();
        return Ok(outline.flat(
            "resource",
            fields,
            count,
            view.entries(&layers, "", query.offset.saturating_add(query.most_items)),
        ));
    }
    let top = project.find(scene, query.node.unwrap_or(ROOT))?;
    Ok(nodes::outline(&project, scene, top, outline, query.most_items))
}
