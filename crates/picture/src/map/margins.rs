//! Where the world lies in the picture, and what is around it: coordinates, the key and the scale.

use super::ARROW_SECONDS;
use super::relief::Relief;
use crate::canvas::{Canvas, line, polygon};
use crate::rect::Rect;
use crate::{font, palette};
use glam::Vec2;
use stage_model::show;
use stage_wire::shot::{FLAT_AXES, Ink, Plan, Side};
use std::collections::BTreeSet;

const TEXT_SIZE: f32 = 11.5;
const ROW: f32 = 22.0;
/// A smaller picture is all map.
const SMALLEST_WITH_MARGINS: u32 = 320;
const LEAST_GRID_GAP: f32 = 64.0;

pub struct Layout {
    pub size: [u32; 2],
    /// The part of the picture that is map.
    pub plot: Rect,
    /// A point of the sheet is at `point * scale + offset`.
    pub scale: f32,
    pub offset: Vec2,
    grid_step: f32,
}

/// What the key must explain besides the inks.
#[derive(Default)]
pub struct Key {
    pub arrows: bool,
    pub trails: bool,
    pub relief: Option<Relief>,
}

/// Such as `y=3.5`.
pub fn plane(from: Side, depth: f32, decimals: i32) -> String {
    let (axis, sign) = from.axes()[2];
    format!("{axis}={}", show::rounded(depth * sign, decimals))
}

impl Layout {
    pub fn new(plan: &Plan, longest_side: u32) -> Self {
        let [low, high] = plan.area;
        let digits = low.y.abs().max(high.y.abs()).max(10.0).log10().floor() + 2.0;
        let (before, after) = match longest_side {
            SMALLEST_WITH_MARGINS.. => (
                Vec2::new((digits * font::width("0", TEXT_SIZE)).ceil() + 12.0, 10.0),
                Vec2::new(10.0, 3.0 * ROW + 4.0),
            ),
            _ => (Vec2::ZERO, Vec2::ZERO),
        };
        let scale = ((longest_side as f32 - before - after) / (high - low)).min_element();
        let plot = Rect::at(before, ((high - low) * scale).round().max(Vec2::ONE));
        let least_step = LEAST_GRID_GAP / scale;
        let steps = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * 10f32.powf(least_step.log10().floor()));
        let grid_step = steps.into_iter().find(|step| *step >= least_step).unwrap_or(least_step);
        let size = (plot.high + after).as_uvec2().into();
        Self { size, plot, scale, offset: before - low * scale, grid_step }
    }

    /// The grid lines across one axis: the sheet's coordinate, and the pixel.
    fn grid_lines(&self, axis: usize) -> impl Iterator<Item = (f64, f32)> {
        let (step, scale, offset) = (f64::from(self.grid_step), f64::from(self.scale), f64::from(self.offset[axis]));
        let first = ((f64::from(self.plot.low[axis]) - offset) / scale / step).ceil();
        let lines = (0..64).map(move |line| (first + f64::from(line)) * step);
        let lines = lines.map(move |value| (value, (value * scale + offset).floor() as f32));
        lines.take_while(move |(_, pixel)| *pixel < self.plot.high[axis])
    }

    pub fn draw_grid(&self, canvas: &mut Canvas) {
        for axis in 0..2 {
            for (_, pixel) in self.grid_lines(axis) {
                let mut line = self.plot;
                (line.low[axis], line.high[axis]) = (pixel, pixel + 1.0);
                canvas.fill_rect(line, palette::TEXT.faded(0.06));
            }
        }
    }

    pub fn draw_margins(&self, canvas: &mut Canvas, plan: &Plan, key: &Key) {
        let (whole, Rect { low, high }) = (canvas.whole(), self.plot);
        if low == Vec2::ZERO {
            return;
        }
        let (start, end) = (whole.low, whole.high);
        for (low, high) in [
            (start, end.with_y(low.y)),
            (start, end.with_x(low.x)),
            (start.with_x(high.x), end),
            (start.with_y(high.y), end),
        ] {
            canvas.fill_rect(Rect { low, high }, palette::MARGIN);
        }
        canvas.stroke(&polygon(&self.plot.grown(0.5).corners()), palette::SOLID, 1.0);
        let [(across, _), (down, sign), _] = plan.from.map_or(FLAT_AXES, Side::axes);
        let decimals = (-self.grid_step.log10()).ceil().max(0.0) as i32;
        for (value, x) in self.grid_lines(0) {
            let text = show::rounded(value, decimals).to_string();
            let width = font::width(&text, TEXT_SIZE);
            if x + width / 2.0 < high.x - 14.0 {
                canvas.text(&text, Vec2::new(x - width / 2.0, high.y + 12.0), TEXT_SIZE, palette::FAINT_TEXT);
            }
        }
        for (value, y) in self.grid_lines(1).filter(|(_, y)| *y > low.y + 20.0) {
            let text = show::rounded(value * f64::from(sign), decimals).to_string();
            canvas.text(
                &text,
                Vec2::new(low.x - 6.0 - font::width(&text, TEXT_SIZE), y),
                TEXT_SIZE,
                palette::FAINT_TEXT,
            );
        }
        canvas.text(across, Vec2::new(high.x - 8.0, high.y + 12.0), TEXT_SIZE, palette::TEXT);
        canvas.text(down, low + Vec2::new(-13.0, 5.0), TEXT_SIZE, palette::TEXT);
        self.draw_inks(&mut Row::new(canvas, low.x, high.y + 1.5 * ROW + 1.0), plan);
        self.draw_measures(&mut Row::new(canvas, low.x, high.y + 2.5 * ROW - 1.0), plan, key);
    }

    fn draw_inks(&self, row: &mut Row, plan: &Plan) {
        let mut inks: BTreeSet<Ink> = plan.figures.iter().map(|figure| figure.ink).collect();
        inks.extend(plan.sights.first().map(|_| Ink::Camera));
        if plan.left_out > 0 {
            row.item(0.0, &format!("INCOMPLETE: {} shapes left out", plan.left_out), |_, _| {});
        }
        for ink in inks.into_iter().rev() {
            row.item(11.0, palette::legend(ink), |canvas, chip| {
                canvas.fill_rect(chip, palette::colour(ink).faded(0.35));
                canvas.stroke(&polygon(&chip.corners()), palette::colour(ink), 1.0);
            });
        }
    }

    fn draw_measures(&self, row: &mut Row, plan: &Plan, key: &Key) {
        let ends = |chip: Rect| [chip.low, chip.high].map(|end| end.with_y(chip.middle().y));
        let unit = if plan.from.is_some() { "m" } else { "px" };
        let step = show::significant(self.grid_step.into());
        row.item(self.grid_step * self.scale, &format!("{step} {unit}"), |canvas, chip| {
            let [left, right] = ends(chip).map(|end| end + Vec2::Y * 3.0);
            canvas.stroke(&line(&[left - Vec2::Y * 6.0, left, right, right - Vec2::Y * 6.0]), palette::TEXT, 1.0);
        });
        if let Some((from, cut)) = plan.from.zip(key.relief.and_then(|relief| relief.cut)) {
            row.item(11.0, &format!("cut at {}", plane(from, cut, 2)), |canvas, chip| {
                canvas.fill_rect(chip, palette::SECTION)
            });
        }
        if key.arrows {
            row.item(24.0, &format!("next {ARROW_SECONDS} s"), |canvas, chip| {
                canvas.arrow(ends(chip)[0], ends(chip)[1], palette::TEXT);
            });
        }
        if key.trails {
            row.item(24.0, &format!("last {} s", stage_model::recording::TRAIL_SECONDS), |canvas, chip| {
                canvas.stroke(&line(&ends(chip)), palette::colour(Ink::Character).faded(0.7), 2.0);
            });
        }
        if let Some((from, relief)) = plan.from.zip(key.relief).filter(|(_, relief)| relief.nearest < relief.farthest) {
            let (axis, sign) = from.axes()[2];
            let [far, near] = [relief.farthest, relief.nearest].map(|depth| show::rounded(depth * sign, 1));
            row.item(40.0, &format!("{axis} {far} to {near}"), |canvas, chip| {
                for step in 0..8u8 {
                    let band = Rect::at(chip.low + Vec2::X * 5.0 * f32::from(step), chip.size().with_x(5.0));
                    canvas.fill_rect(band, palette::RELIEF[0].mixed(palette::RELIEF[1], f32::from(step) / 7.0));
                }
            });
        }
    }
}

/// One line of the key. What does not fit is left out.
struct Row<'a> {
    canvas: &'a mut Canvas,
    pen: Vec2,
}

impl<'a> Row<'a> {
    fn new(canvas: &'a mut Canvas, x: f32, y: f32) -> Self {
        Self { canvas, pen: Vec2::new(x, y) }
    }

    fn item(&mut self, chip_width: f32, text: &str, draw_chip: impl FnOnce(&mut Canvas, Rect)) {
        let start = self.pen + Vec2::X * (chip_width + 7.0);
        if start.x + font::width(text, TEXT_SIZE) <= self.canvas.whole().high.x {
            draw_chip(self.canvas, Rect::at((self.pen - Vec2::Y * 6.0).round() + 0.5, Vec2::new(chip_width, 11.0)));
            self.pen.x = self.canvas.text(text, start, TEXT_SIZE, palette::FAINT_TEXT) + 18.0;
        }
    }
}
