//! A random game: nodes come, go, move, are renamed and change their variables.

use fastrand::Rng;
use glam::{Affine2, Vec2, Vec3};
use stage_model::event::{Event, EventKind};
use stage_model::frame::{Change, Frame};
use stage_model::node::{Family, Kind, Node, NodeId, ROOT, Role, Space};
use stage_model::recording::Update;
use stage_model::state::{Physical, Scalar, State, flag};
use stage_model::view::View;
use std::sync::Arc;

const NAMES: [&str; 7] = ["A", "B", "Mesh", "two words", "\"q\"", "敵", "root"];

pub struct World {
    pub frame: Frame,
    pub random: Rng,
    serials: u64,
}

fn kind(id: u32, class: &str, space: Space, family: Family, variables: &[&str]) -> Change {
    let (script, variables) = (
        (!variables.is_empty()).then(|| "res://body.gd".into()),
        variables.iter().map(|name| name.to_string()).collect(),
    );
    Change::Kind(
        id,
        Arc::new(Kind {
            class: class.into(),
            script,
            class_name: None,
            lineage: vec![class.into()],
            space,
            family,
            readouts: vec![],
            variables,
            signals: vec!["hit".into()],
            ..Kind::default()
        }),
    )
}

impl World {
    /// With its first step.
    pub fn new(seed: u64) -> (Self, Update) {
        let root = Node {
            serial: 1,
            name: "root".into(),
            parent: ROOT,
            order: 0,
            kind: 0,
            groups: vec![],
            role: Role::Plain,
            surface: ROOT,
        };
        let view = View {
            surface: ROOT,
            world_2d: 1,
            world_3d: 2,
            size: Vec2::splat(100.0),
            canvas_to_viewport: Affine2::IDENTITY,
            camera_2d: None,
            camera_3d: None,
        };
        let changes = vec![
            kind(0, "Window", Space::Nowhere, Family::Other, &[]),
            kind(1, "CharacterBody3D", Space::World3D, Family::Character, &["stats.health", "mood"]),
            kind(2, "Area2D", Space::World2D, Family::Area, &[]),
            Change::Node(ROOT, root),
            Change::Views(Arc::new(vec![view])),
        ];
        let (mut frame, step) = (Frame::default(), Update { tick: 1, changes, ..Update::default() });
        frame.advance(&step);
        (Self { frame, random: Rng::with_seed(seed), serials: 1 }, step)
    }

    fn any_node(&mut self) -> NodeId {
        self.random.choice(self.frame.nodes.iter().map(|(id, _)| id).collect::<Vec<_>>()).unwrap()
    }

    fn free_name(&mut self, parent: NodeId) -> String {
        let name = NAMES[self.random.usize(..NAMES.len())];
        let taken = self.frame.nodes.iter().any(|(id, node)| id != ROOT && node.parent == parent && node.name == name);
        self.serials += 1;
        if taken { format!("@Node@{}", self.serials) } else { name.into() }
    }

    fn state(&mut self, id: NodeId) -> Arc<State> {
        let mut state = self.frame.states.get(id).map_or_else(State::default, |state| (**state).clone());
        let Physical { position, velocity, .. } = &mut state.physical;
        match self.random.u8(..12) {
            0 => position.x = self.random.choice([f32::NAN, f32::INFINITY, -0.0, 1.0]).unwrap(),
            1..=3 => *velocity = Vec3::new(self.random.f32(), 0.0, 0.0),
            4 => state.physical.flags ^= flag::VISIBLE | flag::ON_WALL,
            5 | 6 => position.y += 0.001,
            _ => *position += Vec3::new(self.random.f32(), self.random.f32(), 0.0),
        }
        if !self.frame.kind(id).variables.is_empty() && (state.values.is_empty() || self.random.bool()) {
            let mood = [
                Scalar::Absent,
                Scalar::Text("é".into()),
                Scalar::Text("éa".into()),
                Scalar::TextHead("è".into()),
                Scalar::Vector3i([-1, 0, 9]),
                Scalar::Float(f64::NAN),
                Scalar::Bool(true),
            ];
            state.values = [Scalar::Int(self.random.i64(0..3)), self.random.choice(mood).unwrap()].into();
        }
        Arc::new(state)
    }

    pub fn tick(&mut self) -> Update {
        let mut step = Update {
            tick: self.frame.tick + 1,
            time_ms: self.frame.time_ms + 16.0,
            figures: Some([1; 5]),
            ..Update::default()
        };
        for _ in 0..self.random.usize(..4) {
            let id = self.any_node();
            let is_leaf = id != ROOT && self.frame.nodes.iter().all(|(_, node)| node.parent != id);
            let change = match self.random.u8(..8) {
                0..=2 if is_leaf => Change::Gone(id),
                3 if id != ROOT => Change::Node(
                    id,
                    Node { name: self.free_name(self.frame.node(id).parent).into(), ..self.frame.node(id).clone() },
                ),
                _ if self.frame.nodes.len() < 30 => {
                    let (slot, name) =
                        ((1..).find(|slot| self.frame.nodes.get(*slot).is_none()).unwrap(), self.free_name(id).into());
                    let (serial, kind) = (self.serials, self.random.u32(1..3));
                    let groups = if kind == 1 { vec!["enemies".into()] } else { vec![] };
                    Change::Node(
                        slot,
                        Node {
                            serial,
                            name,
                            parent: id,
                            order: serial as u32,
                            kind,
                            groups,
                            role: Role::Tracked,
                            surface: ROOT,
                        },
                    )
                }
                _ => continue,
            };
            self.frame.apply(&change);
            step.changes.push(change);
        }
        for id in self.frame.nodes.iter().map(|(id, _)| id).filter(|id| *id != ROOT).collect::<Vec<_>>() {
            if self.frame.states.get(id).is_none() || self.random.u8(..4) == 0 {
                step.states.push((id, self.state(id)));
            }
        }
        step.events.extend(self.random.bool().then(|| Event::new(step.tick, EventKind::Marker, "mark")));
        self.frame.advance(&Update { changes: Vec::new(), ..step.clone() });
        step
    }
}
