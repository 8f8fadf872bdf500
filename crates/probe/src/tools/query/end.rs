//! `from` and `to`, placed in one world.

use crate::engine::geometry::{transformed, union};
use crate::index::Index;
use crate::physics::Rays;
use glam::Vec3;
use godot::prelude::*;
use serde_json::Value;
use stage_model::failure::required;
use stage_model::frame::Frame;
use stage_model::node::{Family, NodeId, Space};
use stage_model::perspective::Spot;
use stage_model::view::World;
use stage_model::{Failure, Result, fail, show};
use stage_wire::tools::examining::{SpatialQuery, Target};

/// A body with more children than this is a level, whose middle means nothing.
const SHAPES_OF_A_THING: i32 = 64;

#[derive(Clone, Copy)]
pub struct End {
    /// The node that was named or, if it has no position, its nearest ancestor with one.
    pub node: Option<NodeId>,
    pub position: Vec3,
}

pub struct Ends {
    pub world: World,
    pub from: End,
    pub to: Option<End>,
}

pub fn world_of(frame: &Frame, id: NodeId) -> Option<World> {
    Some(frame.view(frame.tag(id).surface)?.world(frame.kind(id).space))
}

impl End {
    fn new(index: &mut Index, target: &Target) -> Result<Self> {
        let reference = match target {
            Target::Point(point) => {
                return Ok(Self { node: None, position: Vec3::new(point[0], point[1], *point.get(2).unwrap_or(&0.0)) });
            }
            Target::Node(reference) => reference,
        };
        let id = index.frame().resolve(reference)?;
        let Some(anchor) = index.frame().anchor(id) else {
            fail!("{} has no position. Name a 2D or 3D node, or give a point.", index.frame().path(id))
        };
        let position = index.position(anchor);
        if !position.is_finite() {
            fail!("{} is at {position}, so nothing can be measured from it. Give a point.", index.frame().path(anchor));
        }
        Ok(Self { node: Some(anchor), position })
    }

    /// The middle of a body's shapes. Its origin is often at its feet, from where every ray grazes the floor.
    pub fn middle(&self, index: &Index) -> Vec3 {
        let body = self.node.map(|id| index.node(id)).filter(|node| node.get_child_count() <= SHAPES_OF_A_THING);
        let children = body.map(|body| body.get_children()).unwrap_or_default();
        let boxes = children.iter_shared().filter_map(|child| {
            let id = index.id_of(child.instance_id())?;
            let facts = index.facts(id);
            let is_disabled =
                || crate::engine::declarations::engine_property(&child.clone().upcast(), "disabled").booleanize();
            (facts.kind.family == Family::Shape && !is_disabled()).then_some(())?;
            let corners = (facts.extent?)(child.clone())
                .measure()
                .filter(|corners| *corners != crate::index::bounds::EVERYWHERE)?;
            Some(transformed(corners, index.transform(id)))
        });
        let middle = boxes.reduce(union).map(|[low, high]| (low + high) / 2.0);
        middle.filter(|middle| middle.is_finite()).unwrap_or(self.position)
    }
}

impl Ends {
    /// A point lies in the world of the other end, if that is a node.
    pub fn new(index: &mut Index, query: &SpatialQuery) -> Result<Self> {
        index.read_views();
        let mut targets = vec![Target::new("from", &query.from)?];
        targets.extend(query.to.as_ref().map(|to| Target::new("to", to)).transpose()?);
        let ends = targets.iter().map(|target| End::new(index, target)).collect::<Result<Vec<End>>>()?;
        let nodes: Vec<NodeId> = ends.iter().filter_map(|end| end.node).collect();
        let world = match (&nodes[..], &targets[0]) {
            (&[a, b], _) if world_of(index.frame(), a) != world_of(index.frame(), b) => fail!(
                "{} and {} are in different worlds (2D and 3D, or separate viewports or canvas layers). Give one as a point.",
                index.frame().path(a),
                index.frame().path(b)
            ),
            ([], Target::Point(point)) => Some(Spot::of_point(index.frame(), point)?.world),
            _ => world_of(index.frame(), nodes[0]),
        };
        let world = world.ok_or_else(|| Failure::new("That node is in no world."))?;
        for target in &targets {
            if let Target::Point(point) = target
                && point.len() != world.dimensions
            {
                fail!(
                    "The point {point:?} has {} coordinates, and the other end is in {}D.",
                    point.len(),
                    world.dimensions
                );
            }
        }
        Ok(Self { world, from: ends[0], to: ends.get(1).copied() })
    }

    pub fn to(&self) -> Result<End> {
        required(&self.to, "to", "This query").copied()
    }

    pub fn space(&self) -> Space {
        if self.world.dimensions == 3 { Space::World3D } else { Space::World2D }
    }

    /// A viewport or canvas layer that shows the world.
    pub fn surface<'a>(&self, index: &'a Index) -> &'a Gd<Node> {
        let view = index.frame().views.iter().find(|view| view.world(self.space()) == self.world);
        index.node(view.expect("the world came from a view").surface)
    }

    pub fn rays(&self, index: &Index) -> Result<Rays> {
        Rays::of(self.surface(index), self.world.dimensions)
    }

    pub fn show_point(&self, point: Vec3) -> Value {
        stage_model::entry::point(self.space(), point)
    }

    pub fn show_length(&self, length: f32) -> Value {
        show::rounded(length, self.space().decimals())
    }
}
