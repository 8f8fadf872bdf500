//! A plan of a world: solids at the back, then trails, bodies and arrows, then labels.

mod figures;
mod margins;
mod relief;

use crate::canvas::{Canvas, Outline, polygon};
use crate::detail::Detail;
use crate::labels::{self, Label, Obstacle};
use crate::rect::Rect;
use crate::{Drawing, font, hull, palette};
use figures::Footprints;
use glam::{Affine3A, Vec2, Vec3};
use margins::Layout;
use stage_model::Result;
use stage_model::show::{Fields, shorten};
use stage_wire::shot::{Ink, Mark, Plan};

/// An arrow ends where the body would be after this long.
const ARROW_SECONDS: f32 = 0.5;
const SHORTEST_ARROW: f32 = 6.0;
/// In 3D, what is this many metres nearer or farther than the focus has its third coordinate written beside it.
const OTHER_FLOOR: f32 = 2.0;
/// A thing that covers more of the map than this is something to write on, not something to keep clear.
const BACKGROUND_SHARE: f32 = 0.02;

pub fn draw(plan: &Plan, longest_side: u32) -> Result<Drawing> {
    let layout = Layout::new(plan, longest_side);
    let mut canvas = Canvas::new(layout.size, palette::PAPER)?;
    let mut footprints = Footprints::default();
    let (behind, before): (Vec<_>, Vec<_>) = plan.figures.iter().partition(|figure| figure.ink <= Ink::Solid);
    let mut key = margins::Key::default();
    if plan.from.is_some() {
        let (solids, rest): (Vec<_>, Vec<_>) = behind.into_iter().partition(|figure| figure.ink == Ink::Solid);
        key.relief = relief::draw(&mut canvas, &layout, plan, &solids, &mut footprints);
        figures::draw(&mut canvas, &layout, plan, rest, &mut footprints);
    } else {
        figures::draw(&mut canvas, &layout, plan, behind, &mut footprints);
    }
    layout.draw_grid(&mut canvas);
    for sight in &plan.sights {
        let outline = polygon(&hull::outline(sight.iter().map(|corner| layout.pixel(*corner)).collect()));
        canvas.fill(&outline, palette::colour(Ink::Camera).faded(if plan.from.is_some() { 0.07 } else { 0.02 }));
        canvas.dash(&outline, palette::colour(Ink::Camera).faded(0.7), 1.0);
    }
    plan.marks.iter().rev().for_each(|mark| key.trails |= trail(&mut canvas, &layout, mark));
    figures::draw(&mut canvas, &layout, plan, before, &mut footprints);

    let (mut wanted, mut obstacles) = (Vec::new(), Vec::new());
    for mark in &plan.marks {
        let position = layout.pixel(mark.position);
        let as_point = || {
            let stands_for_it = !footprints.knows(mark.owner) && layout.plot.holds(position);
            stands_for_it.then(|| Rect::centred(position, Vec2::splat(8.0)))
        };
        let Some(target) = footprints.target(mark, layout.plot).or_else(as_point) else { continue };
        if mark.ink == Ink::Control {
            obstacles.push(Obstacle::of(mark.ink, target));
            caption(&mut canvas, mark, target);
        } else if mark.ink != Ink::Solid {
            let is_small = target.size().element_product() < layout.plot.size().element_product() * BACKGROUND_SHARE;
            obstacles.extend((is_small || mark.ink >= Ink::Rigid).then(|| Obstacle::of(mark.ink, target)));
            key.arrows |= origin_and_velocity(&mut canvas, &layout, mark, target);
        }
        wanted.extend(mark.name.as_ref().map(|name| Label {
            text: labels::spelling(name, layout.plot),
            remark: depth_remark(plan, mark),
            ink: mark.ink,
            target,
            minor: name.minor,
        }));
    }
    let detail = Detail::of(&mut canvas);
    let placed = labels::arrange(&wanted, &obstacles, layout.plot, |_, place| detail.under(place));
    let texts = labels::draw(&mut canvas, &placed);
    layout.draw_margins(&mut canvas, plan, &key);
    let cut = plan.from.zip(key.relief.and_then(|relief| relief.cut));
    let notes: Fields =
        cut.map(|(from, depth)| ("cut_at".into(), margins::plane(from, depth, 2).into())).into_iter().collect();
    canvas.finish(texts, notes)
}

fn depth_remark(plan: &Plan, mark: &Mark) -> String {
    let apart = (mark.position.z - plan.focus.z).abs() > OTHER_FLOOR && !matches!(mark.ink, Ink::Solid | Ink::Camera);
    plan.from.filter(|_| apart).map_or(String::new(), |from| format!(" {}", margins::plane(from, mark.position.z, 1)))
}

/// Whether there was one to draw.
fn trail(canvas: &mut Canvas, layout: &Layout, mark: &Mark) -> bool {
    const FADE_STEPS: usize = 6;
    let points: Vec<Vec2> = mark.trail.iter().chain([&mark.position]).map(|point| layout.pixel(*point)).collect();
    if Rect::around(points.iter().copied()).is_none_or(|reach| reach.size().max_element() < 2.0) {
        return false;
    }
    // What went further than this in one tick was put there, and crossed nothing.
    let jump = layout.plot.size().max_element() / 8.0;
    for step in 0..FADE_STEPS {
        let [first, last] = [step, step + 1].map(|step| step * (points.len() - 1) / FADE_STEPS);
        let opacity = 0.25 + 0.6 * step as f32 / FADE_STEPS as f32;
        let mut stretch = Outline::default();
        points[first..=last].chunk_by(|a, b| a.distance(*b) < jump).for_each(|run| _ = stretch.line(run));
        canvas.stroke(&stretch.finish(), palette::colour(mark.ink).faded(opacity), 2.0);
    }
    true
}

/// Writes a control's text on it.
fn caption(canvas: &mut Canvas, mark: &Mark, target: Rect) {
    let size = (target.size().y - 3.0).min(12.0);
    let room = font::capacity(target.size().x - 6.0, size);
    if size >= 7.0 && room >= 2 {
        let text = shorten(&mark.text, if mark.text.chars().count() > room { room - 1 } else { room });
        canvas.text(&text, target.low + Vec2::new(4.0, (target.size().y / 2.0).min(14.0)), size, palette::TEXT);
    }
}

/// Whether there was an arrow to draw.
fn origin_and_velocity(canvas: &mut Canvas, layout: &Layout, mark: &Mark, target: Rect) -> bool {
    let (position, colour) = (layout.pixel(mark.position), palette::colour(mark.ink));
    // A part with no label of its own, such as a hit box, would only hide its body's origin.
    if mark.name.is_some() || mark.ink >= Ink::Rigid || target.size().max_element() <= 8.0 {
        let radius = if mark.ink == Ink::Camera { 4.0 } else { 2.0 };
        canvas.fill(&Outline::default().circle(position, radius).finish(), colour);
    }
    // However fast it is, the part of the arrow that matters is in the picture.
    let flight =
        (mark.velocity.truncate() * ARROW_SECONDS * layout.scale).clamp_length_max(layout.plot.size().length());
    let moves = flight.length() >= SHORTEST_ARROW;
    if moves {
        canvas.arrow(position, position + flight, colour.mixed(palette::TEXT, 0.6));
    }
    moves
}

impl Layout {
    /// From the sheet to pixels. Depth is scaled too, so that slopes keep their angle.
    fn to_pixels(&self) -> Affine3A {
        Affine3A::from_translation(self.offset.extend(0.0)) * Affine3A::from_scale(Vec3::splat(self.scale))
    }

    fn pixel(&self, point: Vec3) -> Vec2 {
        point.truncate() * self.scale + self.offset
    }
}
