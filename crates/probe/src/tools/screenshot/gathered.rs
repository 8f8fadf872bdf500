//! The figures gathered for a sheet, with each shape kept once however often it is used.

use super::shapes;
use super::viewports::overlap;
use crate::engine::geometry::{Corners, around, transformed};
use glam::{Affine3A, Vec2};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use stage_model::node::NodeId;
use stage_wire::shot::{Figure, Ink, Shape};
use std::ops::Range;

const MOST_FIGURES: usize = 60_000;
const MOST_POINTS: usize = 3_000_000;

#[derive(Default)]
pub struct Gathered {
    pub area: [Vec2; 2],
    /// Solids hide what is behind them. All else shows through, so it is drawn only within these.
    pub depths: Range<f32>,
    /// With its bounds, and its number once a figure uses it.
    known: Vec<(Option<Shape>, Corners, Option<u32>)>,
    by_resource: FxHashMap<InstanceId, Option<usize>>,
    points: usize,
    pub shapes: Vec<Shape>,
    pub figures: Vec<Figure>,
    pub left_out: usize,
}

impl Gathered {
    pub fn new(area: [Vec2; 2], depths: Range<f32>) -> Self {
        Self { area, depths, ..Self::default() }
    }

    pub fn learn(&mut self, shape: Shape) -> Option<usize> {
        let bounds = around(shape.points.iter().copied())?;
        self.known.push((Some(shape), bounds, None));
        Some(self.known.len() - 1)
    }

    pub fn learn_resource(&mut self, resource: Gd<Resource>) -> Option<usize> {
        let id = resource.instance_id();
        self.by_resource.get(&id).copied().unwrap_or_else(|| {
            let known = shapes::of_resource(resource).and_then(|shape| self.learn(shape));
            self.by_resource.insert(id, known);
            known
        })
    }

    /// Adds a figure, if it is on the sheet.
    pub fn put(&mut self, known: usize, transform: Affine3A, ink: Ink, owner: NodeId) {
        let (unsent, bounds, number) = &mut self.known[known];
        let [low, high] = transformed(*bounds, transform);
        let in_depth = ink == Ink::Solid || (high.z >= self.depths.start && low.z <= self.depths.end);
        if !transform.is_finite() || !in_depth || overlap([low.truncate(), high.truncate()], self.area).is_none() {
            return;
        }
        let points = unsent.as_ref().map_or(0, |shape| shape.points.len());
        if self.figures.len() >= MOST_FIGURES || self.points + points > MOST_POINTS {
            self.left_out += 1;
            return;
        }
        self.points += points;
        let shape = *number.get_or_insert(self.shapes.len() as u32);
        self.shapes.extend(unsent.take());
        self.figures.push(Figure { shape, transform, ink, owner });
    }
}
