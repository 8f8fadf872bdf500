//! A file as a sequence of steps, each of which shows a little more, so that any budget gets the most useful part.
//!
//! The order is: the file's own nodes level by level with runs of like siblings folded, connections, the values that
//! the file sets, the nodes that instances and base scenes bring, the folded runs, and last the inherited values.

mod outline;
mod values;

use std::borrow::Cow;
use std::collections::VecDeque;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value as Json, json};

use crate::Director;
use crate::files::{Files, PROJECT_FILE, extension, is_scene};
use crate::node_path::{self, ROOT};
use crate::scene::{Scene, path_field};
use crate::text::Dialect;
use crate::text::scan::Pointer;
use crate::tree::{Layers, Project};
pub use outline::Outline;
use outline::{Row, Step};
use values::{Entry, Shown};

/// JSON readers commonly refuse more than 128 levels, and each of ours takes two.
const DEEPEST: usize = 40;
const SHORTEST_RUN: usize = 4;
/// How many of the top node's values come before its children.
const FIRST_VALUES: usize = 12;

type Fields = Map<String, Json>;

#[derive(Default)]
pub struct Query<'a> {
    pub path: &'a str,
    /// A node, a built-in resource's id, or a section of `project.godot`.
    pub node: Option<&'a str>,
    pub depth: Option<usize>,
    /// How many of the top node's children, or of a resource's values, to skip.
    pub offset: usize,
    /// No more steps than this will be shown.
    pub most_steps: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    OwnNodes,
    Connections,
    OwnValues,
    Inherited,
    Folded,
    InheritedValues,
}

enum Task {
    Node { path: String, parent: usize, index: usize, similar: Option<(usize, String)> },
    Step(Step),
}

struct Builder<'a> {
    project: &'a Project<'a>,
    scene: &'a Scene,
    outline: Outline,
    most_steps: usize,
    queues: [VecDeque<Task>; 6],
}

impl Director {
    pub fn read(&self, query: &Query) -> Result<Outline> {
        let files = Files::open(&self.project)?;
        let path = files.existing(query.path)?;
        files.confined(&path)?;
        let project = Project::new(self, &files);
        let head = Fields::from_iter([("scene_path".into(), json!(path))]);
        let depth = query.depth.unwrap_or(DEEPEST).min(DEEPEST);
        let mut outline = Outline { head, offset: query.offset, depth, is_complete: true, ..Outline::default() };
        let shown = Shown { files: &files, longest: 4000 };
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
                    value: shown.raw(&nothing, raw, None, 0),
                    is_own: true,
                };
                entries.extend(section.properties().map(entry));
            }
            if let Some(name) = query.node.filter(|_| entries.is_empty()) {
                bail!(
                    "project.godot has no section `{name}`{}",
                    crate::did_you_mean(name, doc.iter().map(|(_, section)| section.tag()))
                );
            }
            return Ok(outline.flat("project", Fields::new(), entries.len(), entries));
        }
        ensure!(extension(&path) != "res", "{path} is a binary resource; save it as .tres in the editor to read it");
        ensure!(
            is_scene(&path) || extension(&path) == "tres",
            "{path} is not a scene, a .tres resource or project.godot"
        );
        let scene = project.scene(&path)?;
        let built_in = query.node.and_then(|id| scene.resource(Pointer::Sub, id.rsplit("::").next()?));
        if let Some(id) = built_in
            .filter(|_| !scene.creates(query.node.unwrap_or_default()))
            .or(scene.main_resource().filter(|_| query.node.is_none()))
        {
            let layers = Layers::of_resource(scene, &scene.doc[id]);
            let mut fields = Fields::from_iter([("type".into(), json!(scene.resource_class(id)))]);
            fields.extend(shown.script(&layers).map(|script| ("script".into(), json!(script))));
            let count = scene.doc[id].properties().filter(|(key, _)| key != "script").count();
            return Ok(outline.flat(
                "resource",
                fields,
                count,
                shown.entries(&layers, "", query.offset.saturating_add(query.most_steps)),
            ));
        }
        let top = project.find(scene, query.node.unwrap_or(ROOT))?;
        outline.label = "tree";
        outline.descendants = project.descendants(scene, &top);
        outline.head.insert("node_count".into(), json!(outline.descendants.saturating_add(1)));
        let mut builder =
            Builder { project: &project, scene, outline, most_steps: query.most_steps, queues: Default::default() };
        builder.queue_connections(&top)?;
        builder.queues[0].push_back(Task::Node { path: top, parent: 0, index: 0, similar: None });
        Ok(builder.run())
    }
}

impl Builder<'_> {
    fn run(mut self) -> Outline {
        let phases = [
            Phase::OwnNodes,
            Phase::Connections,
            Phase::OwnValues,
            Phase::Inherited,
            Phase::Folded,
            Phase::InheritedValues,
        ];
        while let Some((phase, task)) =
            phases.into_iter().find_map(|phase| Some((phase, self.queues[phase as usize].pop_front()?)))
        {
            if self.outline.steps.len() > self.most_steps {
                self.outline.is_complete = false;
                break;
            }
            match task {
                Task::Step(step) => self.outline.steps.push(step),
                Task::Node { path, parent, index, similar } => self.add_node(phase, path, parent, index, similar),
            }
        }
        self.outline
    }

    /// The connections from or to nodes under `top`, in this file and in those that `top` comes from.
    fn queue_connections(&mut self, top: &str) -> Result<()> {
        let layers = self.project.layers(self.scene, top).map_or(Vec::new(), |layers| layers.0);
        for layer in layers {
            let mut found: Vec<_> = layer.scene.connections().map(|(_, section)| section).collect();
            found.reverse();
            for section in found {
                let ends = ["from", "to"].map(|end| path_field(section, end).unwrap_or_default());
                if !ends.iter().any(|end| node_path::within(end, &layer.path)) {
                    continue;
                }
                let [from, to] =
                    ends.map(|end| node_path::resolve(top, &node_path::relative(&layer.path, &end), &|_| None));
                let mut fields = json!({"from": from, "signal": section.field("signal"), "to": to, "method": section.field("method")});
                let shown = Shown { files: self.project.files, longest: 200 };
                for extra in ["flags", "unbinds", "binds"] {
                    section
                        .raw_field(extra)
                        .into_iter()
                        .for_each(|raw| fields[extra] = shown.raw(layer.scene, raw, None, 0));
                }
                if !std::ptr::eq(layer.scene, self.scene) {
                    fields["in"] = json!(layer.scene.path);
                }
                self.outline.connection_count += 1;
                self.queues[Phase::Connections as usize].push_back(Task::Step(Step::Connection(fields)));
            }
        }
        Ok(())
    }

    fn add_node(&mut self, phase: Phase, path: String, parent: usize, index: usize, similar: Option<(usize, String)>) {
        let (project, scene, row) = (self.project, self.scene, self.outline.rows.len());
        let depth = self.outline.rows.get(parent).map_or(0, |parent| parent.depth + 1);
        let name = node_path::split(&path).map_or_else(|| scene.root_name(), |(_, name)| name.into());
        let mut fields = Fields::from_iter([("name".into(), json!(name))]);
        fields.extend((row == 0 && path != ROOT).then(|| ("path".into(), json!(path))));
        let own = scene.node(&path).map(|id| &scene.doc[id]);
        let (layers, problem) = match project.layers(scene, &path) {
            Ok(layers) => (layers, None),
            Err(error) => (
                Layers(vec![crate::tree::Layer { scene, path: path.clone(), section: own }]),
                Some(format!("{error:#}")),
            ),
        };
        let shown = Shown { files: project.files, longest: if row == 0 { 2000 } else { 240 } };
        let instance = layers.sections().find_map(|(scene, section)| project.instanced(scene, section).ok()?);
        let groups = layers.groups();
        let about = [
            ("class", layers.class().map(|class| json!(class))),
            (if path == ROOT { "inherits" } else { "instance" }, instance.map(|file| json!(file))),
            // The file that makes the node, where that is not the nearest instance above it.
            ("from", self.change_of_origin(&path, &layers, row == 0).map(|file| json!(file))),
            ("script", shown.script(&layers).map(|script| json!(script))),
            ("groups", (!groups.is_empty()).then(|| json!(groups))),
            ("unreadable", problem.map(|problem| json!(problem))),
        ];
        fields.extend(about.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
        self.outline.steps.push(Step::Node(row));

        let entries =
            if row == 0 && self.outline.offset > 0 { Vec::new() } else { shown.entries(&layers, &path, usize::MAX) };
        let value_count = entries.len();
        for (count, Entry { key, value, is_own }) in entries.into_iter().enumerate() {
            let step = Step::Value(row, key, value);
            if row == 0 && count < FIRST_VALUES || phase == Phase::Folded && is_own {
                self.outline.steps.push(step);
            } else {
                let phase = phase.max(if is_own || row == 0 { Phase::OwnValues } else { Phase::InheritedValues });
                self.queues[phase as usize].push_back(Task::Step(step));
            }
        }
        let names = project.readable_children(scene, &path);
        if depth < self.outline.depth {
            self.queue_children(phase, row, &path, &names);
        }
        self.outline.rows.push(Row {
            child_count: names.len(),
            path,
            parent,
            depth,
            index,
            fields,
            value_count,
            similar,
        });
    }

    fn change_of_origin<'s>(&self, path: &str, layers: &Layers<'s>, is_top: bool) -> Option<&'s str> {
        let origin = &layers.origin()?.path;
        let above = self.project.layers(self.scene, node_path::split(path)?.0).ok()?;
        let instanced = above.sections().find_map(|(scene, node)| self.project.instanced(scene, node).ok()?);
        let expected = if is_top { &self.scene.path } else { instanced.unwrap_or(&above.origin()?.path) };
        (origin != expected).then_some(origin)
    }

    fn queue_children(&mut self, phase: Phase, row: usize, path: &str, names: &[Cow<str>]) {
        let (project, scene) = (self.project, self.scene);
        let layers = project.layers(scene, path).map_or(Vec::new(), |layers| layers.0);
        let shape = |name: &str| {
            layers.iter().find_map(|layer| {
                let path = node_path::join(&layer.path, name);
                let node = layer
                    .scene
                    .node(&path)
                    .map(|id| &layer.scene.doc[id])
                    .filter(|node| crate::scene::creates(node))?;
                let kind =
                    [node.raw_field("type"), node.raw_field("instance"), node.raw_field("groups"), node.get("script")];
                Some((&layer.scene.path, kind, layer.scene.own_children(&path).len()))
            })
        };
        let skipped = if row == 0 { self.outline.offset } else { 0 };
        let children: Vec<_> =
            names.iter().enumerate().skip(skipped).map(|(index, name)| (index, name, shape(name))).collect();
        // Whoever asks for an offset is going through the children one by one.
        for run in children.chunk_by(|a, b| a.2 == b.2 && skipped == 0) {
            let is_own = run[0].2.is_none_or(|(file, ..)| *file == scene.path);
            let folds = run.len() >= SHORTEST_RUN;
            for (place, (index, name, _)) in run.iter().enumerate().take(self.most_steps) {
                let path = node_path::join(path, name);
                let leads_to_own = is_own || phase == Phase::OwnNodes && scene.has_section_within(&path);
                let phase = match folds && place > 0 {
                    true => Phase::Folded,
                    false => phase.max(if leads_to_own || row == 0 { Phase::OwnNodes } else { Phase::Inherited }),
                };
                let similar =
                    (folds && place + 1 < run.len()).then(|| (run.len() - place - 1, run[run.len() - 1].1.to_string()));
                if self.queues[phase as usize].len() <= self.most_steps {
                    self.queues[phase as usize].push_back(Task::Node { path, parent: row, index: *index, similar });
                }
            }
        }
    }
}
