//! Where a picture has text, outlines or other sharp detail that a label would hide.

use crate::canvas::Canvas;
use crate::rect::Rect;
use glam::USizeVec2;

const SQUARE: usize = 4;
/// More than a map's grid has.
const CONTRAST: u8 = 28;

/// For each corner between squares, how many squares with detail lie above and to the left of it.
pub struct Detail {
    sums: Vec<u32>,
    squares: USizeVec2,
}

impl Detail {
    pub fn of(canvas: &mut Canvas) -> Self {
        let size = canvas.whole().high.as_usizevec2();
        let (pixels, squares) = (canvas.pixels(), (size - 1) / SQUARE);
        let stride = squares.x + 1;
        let mut sums = vec![0; stride * (squares.y + 1)];
        for row in 0..squares.y {
            for column in 0..squares.x {
                let corner = (row * size.x + column) * SQUARE;
                let green = |step: usize| pixels[corner + step / (SQUARE + 1) * size.x + step % (SQUARE + 1)][1];
                let busy = (1..(SQUARE + 1).pow(2)).any(|step| green(step).abs_diff(green(0)) > CONTRAST);
                let at = row * stride + column;
                sums[at + stride + 1] = sums[at + stride] + sums[at + 1] - sums[at] + u32::from(busy);
            }
        }
        Self { sums, squares }
    }

    /// How many squares with detail it covers.
    pub fn under(&self, rect: Rect) -> u32 {
        let [low, high] =
            [rect.low, rect.high].map(|corner| (corner / SQUARE as f32).round().as_usizevec2().min(self.squares));
        let sum = |x: usize, y: usize| self.sums[y * (self.squares.x + 1) + x];
        sum(high.x, high.y) + sum(low.x, low.y) - sum(low.x, high.y) - sum(high.x, low.y)
    }
}
