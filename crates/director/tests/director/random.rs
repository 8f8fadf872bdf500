//! Random sequences of ops are applied to a file and to a plain model; Godot must then see what the model holds.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::support::{LEVEL, Project, paths, set};

#[derive(Clone, Default)]
struct Node {
    name: String,
    parent: Option<usize>,
    children: Vec<usize>,
    /// Made by an instance or the base scene.
    is_foreign: bool,
    is_actor: bool,
    offset: i32,
    groups: BTreeSet<String>,
    target: Option<usize>,
    listeners: BTreeSet<usize>,
}

struct Model {
    nodes: Vec<Node>,
    random: Rng,
    tracks: Vec<usize>,
}

impl Model {
    fn add(&mut self, parent: Option<usize>, name: &str, node: Node) -> usize {
        let id = self.nodes.len();
        self.nodes.push(Node { name: name.into(), parent, children: Vec::new(), ..node });
        parent.into_iter().for_each(|parent| self.nodes[parent].children.push(id));
        id
    }

    /// Makes a node what enemy.tscn is.
    fn fill_enemy(&mut self, id: usize) {
        let foreign = || Node { is_foreign: true, ..Node::default() };
        let body = self.add(Some(id), "Body", foreign());
        self.add(Some(body), "Mesh", foreign());
        self.add(Some(id), "Tail", foreign());
        let node = &mut self.nodes[id];
        (node.is_actor, node.groups, node.listeners) = (true, ["enemies".into()].into(), [id].into());
    }

    fn path(&self, id: usize) -> String {
        match self.nodes[id].parent {
            None => ".".into(),
            Some(0) => self.nodes[id].name.clone(),
            Some(parent) => format!("{}/{}", self.path(parent), self.nodes[id].name),
        }
    }

    fn subtree(&self, id: usize) -> Vec<usize> {
        [id].into_iter().chain(self.nodes[id].children.iter().flat_map(|child| self.subtree(*child))).collect()
    }

    fn global(&self, id: usize) -> i32 {
        self.nodes[id].offset + self.nodes[id].parent.map_or(0, |parent| self.global(parent))
    }

    fn pick(&mut self, fits: impl Fn(&Node) -> bool) -> Option<usize> {
        let ids: Vec<usize> = self.subtree(0).into_iter().filter(|id| fits(&self.nodes[*id])).collect();
        self.random.choice(ids)
    }

    fn detach(&mut self, id: usize) {
        let parent = self.nodes[id].parent.unwrap();
        self.nodes[parent].children.retain(|child| *child != id);
    }

    fn attach(&mut self, id: usize, parent: usize) -> usize {
        let index = self.random.usize(..=self.nodes[parent].children.len());
        self.nodes[parent].children.insert(index, id);
        self.nodes[id].parent = Some(parent);
        index
    }

    /// One op, which the model has then undergone.
    fn step(&mut self, serial: usize) -> Option<Json> {
        let name = format!("{}{serial}", self.random.choice(["N", "Body", "a b", "é\\'", "[x]="]).unwrap());
        let (any, own) = (self.pick(|_| true)?, self.pick(|node| !node.is_foreign && node.parent.is_some()));
        let path = self.path(any);
        Some(match self.random.u8(..12) {
            kind @ 0..=2 => {
                let id = self.add(None, &name, Node { is_actor: kind == 1, ..Node::default() });
                let mut op = json!({"op": "node_add", "parent": path, "name": name, "index": self.attach(id, any)});
                if kind == 2 {
                    self.fill_enemy(id);
                }
                op[if kind == 2 { "scene" } else { "type" }] = ["Node3D", "Actor", "enemy.tscn"][kind as usize].into();
                op
            }
            3 => {
                self.nodes[any].offset = self.random.i32(-2..3);
                set(&path, json!({"position": [self.nodes[any].offset, 0, 0]}))
            }
            4 => {
                let actor = self.pick(|node| node.is_actor)?;
                self.nodes[actor].target = Some(any);
                set(&self.path(actor), json!({"target": path}))
            }
            5 => {
                let op = json!({"op": "node_rename", "node": self.path(own?), "name": name});
                self.nodes[own?].name = name;
                op
            }
            6 | 7 => {
                let id = own.filter(|id| !self.subtree(*id).contains(&any))?;
                let clashes = |child: &usize| *child != id && self.nodes[*child].name == self.nodes[id].name;
                let old = (!self.nodes[any].children.iter().any(clashes)).then(|| self.path(id))?;
                self.nodes[id].offset = self.global(id) - self.global(any);
                self.detach(id);
                json!({"op": "node_move", "node": old, "parent": path, "index": self.attach(id, any)})
            }
            8 => {
                let (op, gone) = (json!({"op": "node_remove", "node": self.path(own?)}), self.subtree(own?));
                self.detach(own?);
                self.tracks.retain(|id| !gone.contains(id));
                for node in &mut self.nodes {
                    node.target = node.target.filter(|id| !gone.contains(id));
                    node.listeners.retain(|id| !gone.contains(id));
                }
                op
            }
            9 => {
                let (originals, first) = (self.subtree(own?), self.nodes.len());
                let copy_of = |id: usize| originals.iter().position(|other| *other == id).map_or(id, |at| first + at);
                for node in originals.iter().map(|id| self.nodes[*id].clone()).collect::<Vec<_>>() {
                    let (target, listeners) =
                        (node.target.map(copy_of), node.listeners.iter().copied().map(copy_of).collect());
                    self.add(node.parent.map(copy_of), &node.name.clone(), Node { target, listeners, ..node });
                }
                self.nodes[first].name.clone_from(&name);
                json!({"op": "node_duplicate", "node": self.path(own?), "name": name})
            }
            10 => {
                self.nodes[any].groups.insert(name.clone());
                json!({"op": "groups_set", "node": path, "add": [name]})
            }
            _ => {
                let (from, to) = (self.pick(|node| node.is_actor)?, self.pick(|node| node.is_actor)?);
                let listeners = &mut Some(&mut self.nodes[from]).filter(|_| from != to)?.listeners;
                let op =
                    if listeners.insert(to) || !listeners.remove(&to) { "signal_connect" } else { "signal_disconnect" };
                json!({"op": op, "from": self.path(from), "signal": "hit", "to": self.path(to), "method": "on_hit"})
            }
        })
    }
}

const UNTOUCHED: &str =
    "\n; Left alone.\n[node name=\"Animator\"  type=\"AnimationPlayer\" parent=\".\"]\nspeed_scale=1.50 ; fast\n";

/// A scene with an animation of two nodes. Every other one inherits enemy.tscn.
fn start(project: &Project, file: &str, seed: u64) -> Model {
    let mut model = Model { nodes: Vec::new(), random: Rng::with_seed(seed), tracks: Vec::new() };
    let level = project.text(LEVEL);
    let resources = &level[..level.find("[sub_resource type=\"BoxShape3D\"").unwrap()];
    let root = model.add(None, "Top", Node::default());
    let kind = if seed.is_multiple_of(2) {
        "type=\"Node3D\""
    } else {
        model.fill_enemy(root);
        "instance=ExtResource(\"2_enemy\")"
    };
    let [player, wall] = ["Player", "Wall"].map(|name| model.add(Some(root), name, Node::default()));
    model.tracks = vec![model.add(Some(player), "Hat", Node::default()), wall];
    let nodes = [("Player", "."), ("Hat", "Player"), ("Wall", ".")];
    let nodes =
        nodes.map(|(name, parent)| format!("\n[node name=\"{name}\" type=\"Node3D\" parent=\"{parent}\"]\n")).concat();
    let libraries = "libraries = {&\"\": SubResource(\"AnimationLibrary_all\")}\n";
    project.write(file, &format!("{resources}[node name=\"Top\" {kind}]\n{nodes}{UNTOUCHED}{libraries}"));
    model
}

#[test]
fn godot_loads_what_random_ops_describe() {
    let project = Project::new();
    let seeds = std::env::var("DIRECTOR_SEEDS").map_or(40, |count| count.parse().unwrap());
    let files: Vec<String> = (0..seeds).map(|seed| format!("random_{seed}.tscn")).collect();
    let mut models = Vec::new();
    for (file, seed) in files.iter().zip(0..) {
        let mut model = start(&project, file, seed);
        let mut ops: Vec<Json> = (0..40).filter_map(|serial| model.step(serial)).collect();
        // The model has no Animator, which stays the root's last child.
        let animator_last = json!({"op": "node_move", "node": "Animator", "index": -1});
        ops = ops.into_iter().flat_map(|op| [op, animator_last.clone()]).collect();
        ops.chunks(1 + seed as usize % 5 * 7).for_each(|ops| drop(project.edit(file, ops.into())));
        assert!(project.text(file).contains(UNTOUCHED), "{}", project.text(file));
        models.push(model);
    }
    let loaded = project.load(&files.iter().map(String::as_str).collect::<Vec<_>>(), &["global_position:x", "target"]);
    for (file, model) in files.iter().zip(models) {
        let (scene, text) = (&loaded[file], project.text(file));
        let expected: Vec<String> =
            model.subtree(0).into_iter().map(|id| model.path(id)).chain(["Animator".into()]).collect();
        assert_eq!(paths(scene), expected, "{file}\n{text}");
        assert_eq!(
            scene["Animator"]["tracks"],
            model.tracks.iter().map(|id| model.path(*id)).collect::<Json>(),
            "{file}\n{text}"
        );
        for id in model.subtree(0) {
            let (node, seen) = (&model.nodes[id], &scene[model.path(id)]);
            let heard: BTreeSet<String> = serde_json::from_value(seen["connections"].clone()).unwrap();
            let listeners: BTreeSet<_> =
                node.listeners.iter().map(|to| format!("hit {} on_hit", model.path(*to))).collect();
            let expected =
                json!([f64::from(model.global(id)), node.groups, node.target.map(|id| model.path(id)), listeners]);
            assert_eq!(
                json!([seen["global_position:x"], seen["groups"], seen["target"], heard]),
                expected,
                "{} in {file}\n{text}",
                model.path(id)
            );
        }
    }
}
