//! Turns the pixels or geometry that the probe gathered into a PNG.

mod canvas;
mod detail;
mod font;
mod hull;
mod labels;
mod map;
mod palette;
mod rect;
mod screen;

use stage_model::Result;
use stage_model::show::Fields;
use stage_wire::shot::Shot;

pub struct Drawing {
    pub png: Vec<u8>,
    pub size: [u32; 2],
    /// The text of each label that found room, most important first.
    pub labels: Vec<String>,
    /// What the reader must know to trust the picture.
    pub notes: Fields,
}

pub fn draw(shot: Shot, longest_side: u32) -> Result<Drawing> {
    match shot {
        Shot::Screen(screen) => screen::draw(screen),
        Shot::Map(plan) => map::draw(&plan, longest_side),
    }
}
