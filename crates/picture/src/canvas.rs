//! The few strokes that pictures are made of.

use crate::Drawing;
use crate::font;
use crate::palette::Colour;
use crate::rect::Rect;
use glam::Vec2;
use stage_model::show::Fields;
use stage_model::{Doing, Failure, Result};
use tiny_skia::{FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash, Transform};

/// Dashing a longer outline, such as a world boundary's, would take long.
const LONGEST_DASHED: f32 = 20_000.0;

/// Always opaque.
pub struct Canvas(Pixmap);

/// Polygons and lines that are painted together.
#[derive(Default)]
pub struct Outline(PathBuilder);

impl Outline {
    pub fn line(&mut self, points: &[Vec2]) -> &mut Self {
        if let [first, rest @ ..] = points
            && points.iter().all(|point| point.is_finite())
        {
            self.0.move_to(first.x, first.y);
            rest.iter().for_each(|point| self.0.line_to(point.x, point.y));
        }
        self
    }

    pub fn polygon(&mut self, points: &[Vec2]) -> &mut Self {
        self.line(points).0.close();
        self
    }

    pub fn circle(&mut self, centre: Vec2, radius: f32) -> &mut Self {
        self.0.push_circle(centre.x, centre.y, radius);
        self
    }

    pub fn finish(&mut self) -> Option<Path> {
        std::mem::take(&mut self.0).finish()
    }
}

pub fn line(points: &[Vec2]) -> Option<Path> {
    Outline::default().line(points).finish()
}

pub fn polygon(points: &[Vec2]) -> Option<Path> {
    Outline::default().polygon(points).finish()
}

fn paint(Colour { rgb: [red, green, blue], opacity }: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (opacity * 255.0) as u8);
    paint
}

impl Canvas {
    pub fn new([width, height]: [u32; 2], Colour { rgb: [red, green, blue], .. }: Colour) -> Result<Self> {
        let mut pixmap = Pixmap::new(width, height).ok_or_else(|| Failure::new("The picture has no size."))?;
        pixmap.fill(tiny_skia::Color::from_rgba8(red, green, blue, 255));
        Ok(Self(pixmap))
    }

    pub fn whole(&self) -> Rect {
        Rect::at(Vec2::ZERO, Vec2::new(self.0.width() as f32, self.0.height() as f32))
    }

    /// Row by row; the fourth byte must stay 255.
    pub fn pixels(&mut self) -> &mut [[u8; 4]] {
        self.0.data_mut().as_chunks_mut().0
    }

    pub fn fill(&mut self, path: &Option<Path>, colour: Colour) {
        if let Some(path) = path {
            self.0.fill_path(path, &paint(colour), FillRule::Winding, Transform::identity(), None);
        }
    }

    pub fn fill_rect(&mut self, rect: Rect, colour: Colour) {
        let (low, high) = (rect.low.round(), rect.high.round());
        if let Some(rect) = tiny_skia::Rect::from_ltrb(low.x, low.y, high.x, high.y) {
            self.0.fill_rect(rect, &Paint { anti_alias: false, ..paint(colour) }, Transform::identity(), None);
        }
    }

    pub fn stroke(&mut self, path: &Option<Path>, colour: Colour, width: f32) {
        self.stroke_as(path, colour, Stroke { width, line_cap: LineCap::Round, ..Stroke::default() });
    }

    pub fn dash(&mut self, path: &Option<Path>, colour: Colour, width: f32) {
        let short = path.as_ref().is_some_and(|path| path.bounds().width() + path.bounds().height() < LONGEST_DASHED);
        let dash = StrokeDash::new(vec![5.0, 4.0], 0.0).filter(|_| short);
        self.stroke_as(path, colour, Stroke { width, dash, ..Stroke::default() });
    }

    fn stroke_as(&mut self, path: &Option<Path>, colour: Colour, stroke: Stroke) {
        if let Some(path) = path {
            let stroke = Stroke { line_join: LineJoin::Round, ..stroke };
            self.0.stroke_path(path, &paint(colour), &stroke, Transform::identity(), None);
        }
    }

    pub fn arrow(&mut self, from: Vec2, to: Vec2, colour: Colour) {
        let along = (to - from).normalize_or_zero() * 8.0;
        let (base, wing) = (to - along, along.perp() * 0.5);
        self.stroke(&line(&[from, base]), colour, 1.6);
        self.fill(&polygon(&[to, base + wing, base - wing]), colour);
    }

    /// `start` is the left end of the line's middle. Gives the x where the text ends.
    pub fn text(&mut self, text: &str, start: Vec2, size: f32, colour: Colour) -> f32 {
        self.fill(&font::outline(text, start, size), colour);
        start.x + font::width(text, size)
    }

    pub fn finish(mut self, labels: Vec<String>, notes: Fields) -> Result<Drawing> {
        let size = [self.0.width(), self.0.height()];
        let rgb: Vec<[u8; 3]> = self.pixels().iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, size[0], size[1]);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(rgb.as_flattened()));
        written.doing("encode the picture")?;
        Ok(Drawing { png, size, labels, notes })
    }
}
