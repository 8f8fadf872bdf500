//! Upright rectangles.

use glam::Vec2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub low: Vec2,
    pub high: Vec2,
}

impl Rect {
    pub fn at(low: Vec2, size: Vec2) -> Self {
        Self { low, high: low + size }
    }

    pub fn centred(middle: Vec2, size: Vec2) -> Self {
        Self::at(middle - size / 2.0, size)
    }

    pub fn around(points: impl IntoIterator<Item = Vec2>) -> Option<Self> {
        points.into_iter().map(|point| Self::at(point, Vec2::ZERO)).reduce(Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn within(self, other: Self) -> Self {
        Self { low: other.nearest(self.low), high: other.nearest(self.high) }
    }

    pub fn grown(self, margin: f32) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    pub fn size(self) -> Vec2 {
        self.high - self.low
    }

    pub fn middle(self) -> Vec2 {
        (self.low + self.high) / 2.0
    }

    pub fn nearest(self, point: Vec2) -> Vec2 {
        point.max(self.low).min(self.high)
    }

    pub fn holds(self, point: Vec2) -> bool {
        self.nearest(point) == point
    }

    pub fn shared_area(self, other: Self) -> f32 {
        self.within(other).size().element_product()
    }

    pub fn corners(self) -> [Vec2; 4] {
        [self.low, Vec2::new(self.high.x, self.low.y), self.high, Vec2::new(self.low.x, self.high.y)]
    }
}
