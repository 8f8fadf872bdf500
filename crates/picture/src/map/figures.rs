//! Colliders and bounds as flat outlines.

use super::margins::Layout;
use crate::canvas::{Canvas, Outline};
use crate::rect::Rect;
use crate::{hull, palette};
use glam::Vec2;
use rustc_hash::FxHashMap;
use stage_model::node::NodeId;
use stage_wire::shot::{Figure, Form, Ink, Mark, Plan};
use std::f32::consts::TAU;

/// Figures that are painted as one, so that no seam shows between them. More would slow the rasteriser.
const BATCH: usize = 2000;

/// By node, where each of its figures lies in the picture.
#[derive(Default)]
pub struct Footprints(FxHashMap<NodeId, Vec<Rect>>);

impl Footprints {
    pub fn add(&mut self, owner: NodeId, rect: Option<Rect>) {
        self.0.entry(owner).or_default().extend(rect);
    }

    /// Whether it has figures, even if all of them are hidden or cut away.
    pub fn knows(&self, owner: NodeId) -> bool {
        self.0.contains_key(&owner)
    }

    /// What a label points at. A level of many pieces may have nothing in its middle, so it gets the nearest piece.
    pub fn target(&self, mark: &Mark, plot: Rect) -> Option<Rect> {
        let pieces = self.0.get(&mark.owner)?.iter().map(|piece| piece.within(plot));
        let whole = pieces.clone().reduce(Rect::union)?;
        if mark.ink != Ink::Solid {
            return Some(whole);
        }
        pieces.min_by_key(|piece| piece.middle().distance_squared(whole.middle()).to_bits())
    }
}

pub fn draw(canvas: &mut Canvas, layout: &Layout, plan: &Plan, mut figures: Vec<&Figure>, footprints: &mut Footprints) {
    figures.sort_by_key(|figure| figure.ink);
    for same in figures.chunk_by(|a, b| a.ink == b.ink) {
        let ink = same[0].ink;
        let merges = matches!(ink, Ink::Solid | Ink::Decor);
        let batches = same.chunk_by(|a, b| merges && (ink == Ink::Solid || a.owner == b.owner));
        let mut paths = Vec::new();
        for batch in batches.flat_map(|batch| batch.chunks(BATCH)) {
            let (mut faces, mut lines) = (Outline::default(), Outline::default());
            for figure in batch {
                footprints.add(figure.owner, trace(layout, plan, figure, &mut faces, &mut lines));
            }
            paths.push((
                faces.finish(),
                lines.finish(),
                matches!(plan.shapes[batch[0].shape as usize].form, Form::Triangles),
            ));
        }
        let colour = palette::colour(ink);
        if ink == Ink::Solid {
            // Filling over the strokes leaves only the outline of the whole.
            paths.iter().for_each(|(faces, ..)| canvas.stroke(faces, colour.faded(0.85), 2.0));
        }
        for (faces, lines, is_mesh) in &paths {
            match ink {
                Ink::Solid => canvas.fill(faces, palette::SOLID),
                Ink::Decor => canvas.fill(faces, colour.faded(0.2)),
                _ if *is_mesh => canvas.fill(faces, colour.faded(0.25)),
                Ink::Visual => canvas.stroke(faces, colour.faded(0.45), 1.0),
                Ink::Disabled => canvas.dash(faces, colour, 1.0),
                Ink::Area | Ink::Control => {
                    canvas.fill(faces, colour.faded(0.07));
                    canvas.stroke(faces, colour.faded(0.8), 1.0);
                }
                _ => {
                    canvas.fill(faces, colour.faded(0.4));
                    canvas.stroke(faces, colour, 1.5);
                }
            }
            canvas.stroke(lines, colour, 1.5);
        }
    }
}

fn trace(layout: &Layout, plan: &Plan, figure: &Figure, faces: &mut Outline, lines: &mut Outline) -> Option<Rect> {
    let (shape, to_pixels) = (&plan.shapes[figure.shape as usize], layout.to_pixels() * figure.transform);
    let mut points: Vec<Vec2> =
        shape.points.iter().map(|point| to_pixels.transform_point3(*point).truncate()).collect();
    let footprint = Rect::around(points.iter().copied());
    match shape.form {
        Form::Polygon => _ = faces.polygon(clockwise(&mut points)),
        // A round body has hundreds of points, and a crowd has thousands of bodies a few pixels wide.
        Form::Hull if points.len() > 64 && footprint?.size().max_element() < 12.0 => {
            let extreme = |step: u8| {
                let direction = Vec2::from_angle(f32::from(step) * TAU / 8.0);
                points.iter().copied().max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)))
            };
            faces.polygon(&(0..8).filter_map(extreme).collect::<Vec<_>>());
        }
        Form::Hull => _ = faces.polygon(&hull::outline(points)),
        Form::Triangles => points.chunks_exact_mut(3).for_each(|corners| _ = faces.polygon(clockwise(corners))),
        Form::Segments => points.chunks_exact(2).for_each(|ends| _ = lines.line(ends)),
    }
    footprint
}

/// Or two that overlap would cancel each other out.
fn clockwise(points: &mut [Vec2]) -> &[Vec2] {
    if points.windows(2).map(|edge| (edge[0] - points[0]).perp_dot(edge[1] - points[0])).sum::<f32>() < 0.0 {
        points.reverse();
    }
    points
}
