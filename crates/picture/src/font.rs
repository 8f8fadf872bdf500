//! Text as outlines, in one monospaced font that tells `l` from `1` and `O` from `0`.

use glam::Vec2;
use std::sync::LazyLock;
use tiny_skia::{Path, PathBuilder};
use ttf_parser::{Face, OutlineBuilder};

/// The width of a character, in font sizes.
const ADVANCE: f32 = 0.6;

static FACE: LazyLock<Face> =
    LazyLock::new(|| Face::parse(epaint_default_fonts::HACK_REGULAR, 0).expect("the built-in font is valid"));

pub fn can_draw(text: &str) -> bool {
    text.chars().all(|character| !character.is_control() && FACE.glyph_index(character).is_some())
}

pub fn width(text: &str, size: f32) -> f32 {
    text.chars().count() as f32 * ADVANCE * size
}

/// How many characters fit.
pub fn capacity(width: f32, size: f32) -> usize {
    (width / (ADVANCE * size)) as usize
}

/// `start` is the left end of the line's middle.
pub fn outline(text: &str, start: Vec2, size: f32) -> Option<Path> {
    let origin = Vec2::new(start.x, (start.y + size * 0.36).round());
    let mut pen = Pen { path: PathBuilder::new(), origin, scale: size / f32::from(FACE.units_per_em()) };
    for character in text.chars().map(|character| if character.is_whitespace() { ' ' } else { character }) {
        FACE.outline_glyph(FACE.glyph_index(character).unwrap_or_default(), &mut pen);
        pen.origin.x += ADVANCE * size;
    }
    pen.path.finish()
}

struct Pen {
    path: PathBuilder,
    origin: Vec2,
    scale: f32,
}

impl Pen {
    fn at(&self, x: f32, y: f32) -> Vec2 {
        self.origin + Vec2::new(x, -y) * self.scale
    }
}

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        let to = self.at(x, y);
        self.path.move_to(to.x, to.y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let to = self.at(x, y);
        self.path.line_to(to.x, to.y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let (handle, to) = (self.at(x1, y1), self.at(x, y));
        self.path.quad_to(handle.x, handle.y, to.x, to.y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let (first, second, to) = (self.at(x1, y1), self.at(x2, y2), self.at(x, y));
        self.path.cubic_to(first.x, first.y, second.x, second.y, to.x, to.y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
