//! The items that show a scene.
//!
//! The order is: the file's own nodes level by level with runs of like siblings folded, connections, the values that
//! the file sets, the nodes that instances and base scenes bring, the folded runs, and last the inherited values.

use std::borrow::Cow;
use std::collections::VecDeque;

use serde_json::json;
use stage_model::fold::{self, Row, Similar};
use stage_model::show::Fields;

use super::outline::{Item, Outline};
use crate::json_view::{Entry, JsonView, LONGEST_AT_TOP, LONGEST_BELOW};
use crate::node_path::{self, ROOT};
use crate::project::{Layer, Layers, Project};
use crate::scene::{Scene, creates, path_field};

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

/// A node that waits for its row.
#[derive(Default)]
struct Queued {
    path: String,
    parent: usize,
    index: usize,
    depth: usize,
    similar: Option<Similar>,
}

enum Task {
    Node(Queued),
    Item(Item),
}

struct Builder<'a> {
    project: &'a Project<'a>,
    scene: &'a Scene,
    outline: Outline,
    most_items: usize,
    queues: [VecDeque<Task>; 6],
}

pub fn outline<'a>(
    project: &'a Project<'a>,
    scene: &'a Scene,
    top: String,
    mut outline: Outline,
    most_items: usize,
) -> Outline {
    outline.label = "tree";
    outline.descendants = project.descendants(scene, &top);
    outline.head.insert("node_count".into(), json!(outline.descendants.saturating_add(1)));
    let mut builder = Builder { project, scene, outline, most_items, queues: Default::default() };
    builder.queue_connections(&top);
    builder.queues[0].push_back(Task::Node(Queued { path: top, ..Queued::default() }));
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
            if self.outline.items.len() > self.most_items {
                self.outline.is_complete = false;
                break;
            }
            match task {
                Task::Item(item) => self.outline.items.push(item),
                Task::Node(node) => self.add_node(phase, node),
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
                self.queues[phase as usize].push_back(Task::Item(Item::Warning(format!("{}: {warning}", scene.path))));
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
                let view = JsonView { files: self.project.files, path: &self.scene.path, longest: 200 };
                for extra in ["flags", "unbinds", "binds"] {
                    section
                        .raw_field(extra)
                        .into_iter()
                        .for_each(|raw| fields[extra] = view.raw(layer.scene, raw, None, 0));
                }
                if !std::ptr::eq(layer.scene, self.scene) {
                    fields["in"] = json!(layer.scene.path);
                }
                self.outline.connection_count += 1;
                self.queues[Phase::Connections as usize].push_back(Task::Item(Item::Connection(fields)));
            }
        }
    }

    fn add_node(&mut self, phase: Phase, Queued { path, parent, index, depth, similar }: Queued) {
        let (project, scene, row) = (self.project, self.scene, self.outline.rows.len());
        let name = node_path::split(&path).map_or_else(|| scene.root_name(), |(_, name)| name.into());
        let mut fields = Fields::from_iter([("name".into(), json!(name))]);
        fields.extend((row == 0 && path != ROOT).then(|| ("path".into(), json!(path))));
        let own = scene.node(&path).map(|id| &scene.doc[id]);
        let (layers, problem) = match project.layers(scene, &path) {
            Ok(layers) => (layers, None),
            Err(error) => (Layers(vec![Layer { scene, path: path.clone(), section: own }]), Some(format!("{error:#}"))),
        };
        let view = JsonView {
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
            ("script", view.script(&layers).map(|script| json!(script))),
            ("groups", (!groups.is_empty()).then(|| json!(groups))),
            ("unreadable", problem.map(|problem| json!(problem))),
        ];
        fields.extend(about.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
        self.outline.items.push(Item::Node);

        let entries =
            if row == 0 && self.outline.offset > 0 { Vec::new() } else { view.entries(&layers, &path, usize::MAX) };
        let value_count = entries.len();
        for (count, Entry { key, value, is_own }) in entries.into_iter().enumerate() {
            let item = Item::Value(row, key, value);
            if row == 0 && count < FIRST_VALUES || phase == Phase::Folded && is_own {
                self.outline.items.push(item);
            } else {
                let phase = phase.max(if is_own || row == 0 { Phase::OwnValues } else { Phase::InheritedValues });
                self.queues[phase as usize].push_back(Task::Item(item));
            }
        }
        let names = project.readable_children(scene, &path);
        if depth < self.outline.depth {
            self.queue_children(phase, row, depth + 1, &path, &names);
        }
        self.outline.rows.push(Row { parent, index, child_count: names.len(), fields, similar });
        self.outline.value_counts.push(value_count);
    }

    fn change_of_origin<'s>(&self, path: &str, layers: &Layers<'s>, is_top: bool) -> Option<&'s str> {
        let origin = &layers.origin()?.path;
        let above = self.project.layers(self.scene, node_path::split(path)?.0).ok()?;
        let instanced = above.sections().find_map(|(scene, node)| self.project.instanced(scene, node).ok()?);
        let expected = if is_top { &self.scene.path } else { instanced.unwrap_or(&above.origin()?.path) };
        (origin != expected).then_some(origin)
    }

    fn queue_children(&mut self, phase: Phase, row: usize, depth: usize, path: &str, names: &[Cow<str>]) {
        let (project, scene) = (self.project, self.scene);
        let layers = project.layers(scene, path).map_or(Vec::new(), |layers| layers.0);
        let shape = |name: &str| {
            layers.iter().find_map(|layer| {
                let path = node_path::join(&layer.path, name);
                let node = layer.scene.node(&path).map(|id| &layer.scene.doc[id]).filter(|node| creates(node))?;
                let kind =
                    [node.raw_field("type"), node.raw_field("instance"), node.raw_field("groups"), node.get("script")];
                Some((&layer.scene.path, kind, layer.scene.own_children(&path).len()))
            })
        };
        let skipped = if row == 0 { self.outline.offset } else { 0 };
        let children: Vec<_> = names.iter().skip(skipped).map(|name| (name, shape(name))).collect();
        // Whoever asks for an offset is going through the children one by one.
        for (start, run) in fold::runs(&children, |a, b| a.1 == b.1 && skipped == 0) {
            let is_own = run[0].1.is_none_or(|(file, ..)| *file == scene.path);
            let folds = run.len() >= SHORTEST_RUN;
            for (place, (name, _)) in run.iter().enumerate().take(self.most_items) {
                let path = node_path::join(path, name);
                let leads_to_own = is_own || phase == Phase::OwnNodes && scene.has_section_within(&path);
                let phase = match folds && place > 0 {
                    true => Phase::Folded,
                    false => phase.max(if leads_to_own || row == 0 { Phase::OwnNodes } else { Phase::Inherited }),
                };
                let rest = if folds { &run[place + 1..] } else { &[] };
                let similar = Similar::of(rest, |(name, _)| name.to_string());
                let node = Queued { path, parent: row, index: skipped + start + place, depth, similar };
                if self.queues[phase as usize].len() <= self.most_items {
                    self.queues[phase as usize].push_back(Task::Node(node));
                }
            }
        }
    }
}
