//! The steps that show a scene.
//!
//! The order is: the file's own nodes level by level with runs of like siblings folded, connections, the values that
//! the file sets, the nodes that instances and base scenes bring, the folded runs, and last the inherited values.

use std::borrow::Cow;
use std::collections::VecDeque;

use serde_json::json;

use super::Fields;
use super::outline::{Outline, Row, Step};
use super::values::{Entry, LONGEST_AT_TOP, LONGEST_BELOW, Shown};
use crate::node_path::{self, ROOT};
use crate::scene::{Scene, path_field};
use crate::tree::{Layers, Project};

const SHORTEST_RUN: usize = 4;
/// How many of the top node's values come before its children.
const FIRST_VALUES: usize = 12;
const FIRST_WARNINGS: usize = 3;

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

pub fn outline<'a>(
    project: &'a Project<'a>,
    scene: &'a Scene,
    top: String,
    mut outline: Outline,
    most_steps: usize,
) -> Outline {
    outline.label = "tree";
    outline.descendants = project.descendants(scene, &top);
    outline.head.insert("node_count".into(), json!(outline.descendants.saturating_add(1)));
    let mut builder = Builder { project, scene, outline, most_steps, queues: Default::default() };
    builder.queue_connections(&top);
    builder.queues[0].push_back(Task::Node { path: top, parent: 0, index: 0, similar: None });
    builder.queue_warnings();
    builder.run()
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

    /// Of every file that the tree comes from. The first few go before the top node's children.
    fn queue_warnings(&mut self) {
        for scene in self.project.scenes() {
            let clashes = self.project.clashes(scene).into_iter().map(|(_, clash)| clash);
            for warning in scene.warnings.iter().cloned().chain(clashes) {
                let phase =
                    if self.outline.warning_count < FIRST_WARNINGS { Phase::OwnNodes } else { Phase::Inherited };
                self.queues[phase as usize].push_back(Task::Step(Step::Warning(format!("{}: {warning}", scene.path))));
                self.outline.warning_count += 1;
            }
        }
    }

    /// The connections from or to nodes under `top`, in this file and in those that `top` comes from.
    fn queue_connections(&mut self, top: &str) {
        let layers = self.project.layers(self.scene, top).map_or(Vec::new(), |layers| layers.0);
        for layer in layers {
            let mut found: Vec<_> = layer.scene.connections().map(|(_, section)| section).collect();
            found.reverse();
            for section in found {
                let ends = ["from", "to"].map(|end| path_field(section, end).unwrap_or_default());
                if !ends.iter().any(|end| node_path::within(end, &layer.path)) {
                    continue;
                }
                let [from, to] = ends.map(|end| node_path::resolve_plain(top, &node_path::relative(&layer.path, &end)));
                let mut fields = json!({"from": from, "signal": section.field("signal"), "to": to, "method": section.field("method")});
                let shown = Shown { files: self.project.files, path: &self.scene.path, longest: 200 };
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
        let shown = Shown {
            files: project.files,
            path: &scene.path,
            longest: if row == 0 { LONGEST_AT_TOP } else { LONGEST_BELOW },
        };
        let instance = layers.sections().find_map(|(scene, section)| project.instanced(scene, section).ok()?);
        let groups = layers.groups();
        let is_placeholder =
            layers.sections().any(|(scene, node)| !scene.imported && node.raw_field("instance_placeholder").is_some());
        let about = [
            ("class", layers.class().map(|class| json!(class))),
            (if path == ROOT { "inherits" } else { "instance" }, instance.map(|file| json!(file))),
            ("placeholder", is_placeholder.then_some(json!(true))),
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
