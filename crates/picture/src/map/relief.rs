//! The solids of a 3D world, lighter where they are nearer, and cut open where they would hide the focus.

use super::figures::Footprints;
use super::margins::Layout;
use crate::canvas::{Canvas, Outline, polygon};
use crate::rect::Rect;
use crate::{hull, palette};
use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use stage_model::node::NodeId;
use stage_wire::shot::{Figure, Form, Ink, Plan, Side};

/// Neighbouring pixels whose depths differ by more than this many pixels have an edge between them.
const CLIFF: f32 = 3.0;
/// In metres: how far below a ceiling the cut runs, and the least depth that the shades span.
const UNDER_CEILING: f32 = 0.05;
const LEAST_SPAN: f32 = 2.0;

/// In the sheet's depth.
#[derive(Clone, Copy)]
pub struct Relief {
    pub nearest: f32,
    pub farthest: f32,
    pub cut: Option<f32>,
}

/// The nearest surface at a pixel.
#[derive(Clone, Copy)]
struct Sample {
    depth: f32,
    /// 1 where it faces the viewer, 0 edge on, and below 0 where a mesh is seen from inside.
    facing: f32,
    owner: NodeId,
}

struct Solids<'a> {
    layout: &'a Layout,
    plan: &'a Plan,
    /// By shape.
    hulls: FxHashMap<u32, Vec<Vec3>>,
}

impl Solids<'_> {
    fn is_convex(&self, figure: &Figure) -> bool {
        self.hulls.contains_key(&figure.shape)
    }

    /// In pixels, clockwise from outside.
    fn triangles(&self, figure: &Figure) -> impl Iterator<Item = [Vec3; 3]> {
        let shape = &self.plan.shapes[figure.shape as usize];
        let own = if shape.form == Form::Triangles { &shape.points[..] } else { &[] };
        let corners = self.hulls.get(&figure.shape).map_or(own, Vec::as_slice);
        let to_pixels = self.layout.to_pixels() * figure.transform;
        let mirrored = to_pixels.matrix3.determinant() < 0.0;
        corners.as_chunks().0.iter().map(move |&[a, b, c]| {
            if mirrored { [a, c, b] } else { [a, b, c] }.map(|corner| to_pixels.transform_point3(corner))
        })
    }

    /// From the top the cut is under the ceiling, if the focus has one. From a side it runs through the focus.
    fn cut(&self, figures: &[&Figure]) -> Option<f32> {
        let focus = self.layout.to_pixels().transform_point3(self.plan.focus);
        if self.plan.from != Some(Side::Top) {
            // Not exactly, for that is often just where two blocks meet.
            return Some(focus.z + 0.001 * self.layout.scale);
        }
        let over_focus = |[a, b, c]: [Vec3; 3]| {
            let sides = [(a, b), (b, c), (c, a)].map(|(p, q)| (q - p).truncate().perp_dot((focus - p).truncate()));
            let normal = (b - a).cross(c - a);
            let covers = sides.iter().all(|side| *side >= 0.0) || sides.iter().all(|side| *side <= 0.0);
            Some(a.z - normal.truncate().dot((focus - a).truncate()) / normal.z)
                .filter(|depth| covers && depth.is_finite())
        };
        let depths = figures.iter().flat_map(|figure| self.triangles(figure)).filter_map(over_focus);
        let ceiling = depths.filter(|depth| *depth < focus.z - UNDER_CEILING * self.layout.scale).reduce(f32::max)?;
        Some(ceiling + UNDER_CEILING * self.layout.scale)
    }
}

pub fn draw(
    canvas: &mut Canvas,
    layout: &Layout,
    plan: &Plan,
    figures: &[&Figure],
    footprints: &mut Footprints,
) -> Option<Relief> {
    let mut solids = Solids { layout, plan, hulls: FxHashMap::default() };
    for figure in figures {
        let shape = &plan.shapes[figure.shape as usize];
        if shape.form == Form::Hull {
            solids.hulls.entry(figure.shape).or_insert_with(|| hull::faces(&shape.points));
        }
    }
    let cut = solids.cut(figures).filter(|cut| cut.is_finite());
    let (limit, width) = (cut.unwrap_or(f32::NEG_INFINITY), layout.size[0] as usize);
    let mut samples = vec![Sample { depth: f32::INFINITY, facing: 0.0, owner: 0 }; canvas.pixels().len()];
    let (mut sections, mut section_lines) = (Vec::new(), Outline::default());
    for figure in figures {
        footprints.add(figure.owner, None);
        let (is_convex, mut crossings) = (solids.is_convex(figure), Vec::new());
        for triangle in solids.triangles(figure) {
            let [a, b, c] = triangle;
            let edges = [(a, b), (b, c), (c, a)].into_iter().filter(|(p, q)| (p.z < limit) != (q.z < limit));
            crossings.extend(edges.map(|(p, q)| p.lerp(q, (limit - p.z) / (q.z - p.z)).truncate()));
            let normal = (b - a).cross(c - a).normalize_or_zero();
            if normal.z > 1e-4 || (normal.z < -1e-4 && !is_convex) {
                let facing = if cut.is_some() { normal.z } else { normal.z.abs() };
                // Where two blocks touch, the inside of the one that is cut wins over the outside of the next.
                let bias = if facing < 0.0 { 0.01 * layout.scale } else { 0.0 };
                scan(triangle, normal, layout.plot, |x, y, depth| {
                    let sample = &mut samples[y * width + x];
                    if depth >= limit && depth - bias < sample.depth {
                        *sample = Sample { depth: depth - bias, facing, owner: figure.owner };
                    }
                });
            }
        }
        if !is_convex {
            crossings.chunks_exact(2).for_each(|ends| _ = section_lines.line(ends));
        } else if !crossings.is_empty() {
            sections.push((figure.owner, hull::outline(crossings)));
        }
    }
    let span = shade(canvas, &samples, width, LEAST_SPAN * layout.scale);
    for (owner, section) in &sections {
        canvas.fill(&polygon(section), palette::SECTION);
        canvas.stroke(&polygon(section), palette::colour(Ink::Solid), 1.0);
        footprints.add(*owner, Rect::around(section.iter().copied()));
    }
    canvas.stroke(&section_lines.finish(), palette::colour(Ink::Solid), 1.5);
    showing(&samples, width).for_each(|(owner, rect)| footprints.add(owner, Some(rect)));
    let [nearest, farthest] = span.or(cut.map(|cut| [cut; 2]))?.map(|depth| depth / layout.scale);
    Some(Relief { nearest, farthest, cut: cut.map(|cut| cut / layout.scale) })
}

/// Visits each pixel whose middle the triangle covers, with its depth there.
fn scan(mut corners: [Vec3; 3], normal: Vec3, plot: Rect, mut visit: impl FnMut(usize, usize, f32)) {
    corners.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
    let [top, middle, bottom] = corners;
    let pixels = |from: f32, to: f32, axis: usize| {
        let [from, to] = [from, to].map(|edge| (edge - 0.5).ceil().clamp(plot.low[axis], plot.high[axis]) as usize);
        from..to
    };
    let slope = -normal.truncate() / normal.z;
    for row in pixels(top.y, bottom.y, 1) {
        let y = row as f32 + 0.5;
        let crossing = |a: Vec3, b: Vec3| a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y);
        let (long, short) =
            (crossing(top, bottom), if y < middle.y { crossing(top, middle) } else { crossing(middle, bottom) });
        for column in pixels(long.min(short), long.max(short), 0) {
            visit(column, row, top.z + slope.dot(Vec2::new(column as f32 + 0.5, y) - top.truncate()));
        }
    }
}

/// Paints the samples, and gives the depths of the lightest and the darkest shade.
fn shade(canvas: &mut Canvas, samples: &[Sample], width: usize, least_span: f32) -> Option<[f32; 2]> {
    let depths = samples.iter().filter(|sample| sample.facing > 0.0).map(|sample| [sample.depth; 2]);
    let span = depths.reduce(|[near, far], [depth, _]| [near.min(depth), far.max(depth)]);
    let span = span.map(|[near, far]| [near.min(far - least_span), far]);
    let ([near, far], [dark, light]) = (span.unwrap_or([0.0, 1.0]), palette::RELIEF);
    for (index, (pixel, sample)) in canvas.pixels().iter_mut().zip(samples).enumerate() {
        if sample.depth.is_infinite() {
            continue;
        }
        let neighbours = [index + 1, index.wrapping_sub(1), index + width, index.wrapping_sub(width)];
        let is_edge = neighbours.into_iter().filter_map(|index| samples.get(index)).any(|other| {
            other.depth - sample.depth > CLIFF || (other.owner > sample.owner && sample.depth - other.depth < CLIFF)
        });
        let surface = dark.mixed(light, (far - sample.depth) / (far - near));
        let colour = match sample.facing {
            ..0.0 => palette::SECTION,
            _ if is_edge => surface.mixed(palette::colour(Ink::Solid), 0.6),
            facing => palette::PAPER.mixed(surface, 0.45 + 0.55 * facing),
        };
        pixel[..3].copy_from_slice(&colour.rgb);
    }
    span
}

/// For each solid that shows, the rectangle around the longest run of its pixels, grown up and down while it still shows.
fn showing(samples: &[Sample], width: usize) -> impl Iterator<Item = (NodeId, Rect)> {
    let owner = |sample: &Sample| sample.depth.is_finite().then_some(sample.owner);
    let mut longest: FxHashMap<NodeId, (usize, usize)> = FxHashMap::default();
    let mut start = 0;
    for run in samples.chunks(width).flat_map(|row| row.chunk_by(|a, b| owner(a) == owner(b))) {
        if let Some(best) =
            owner(&run[0]).map(|owner| longest.entry(owner).or_default()).filter(|best| run.len() > best.1)
        {
            *best = (start, run.len());
        }
        start += run.len();
    }
    longest.into_iter().map(move |(id, (start, length))| {
        let shows = |index: &usize| samples.get(*index).is_some_and(|sample| owner(sample) == Some(id));
        let middle = start + length / 2;
        let below = (middle..).step_by(width).take_while(shows).count();
        let above = (0..=middle).rev().step_by(width).take_while(shows).count() - 1;
        let corner = Vec2::new((start % width) as f32, (start / width - above) as f32);
        (id, Rect::at(corner, Vec2::new(length as f32, (above + below) as f32)))
    })
}
