//! The game's own picture, with a frame and a label for each node.

use crate::canvas::{Canvas, polygon};
use crate::detail::Detail;
use crate::labels::{self, Label, Obstacle};
use crate::rect::Rect;
use crate::{Drawing, palette};
use stage_model::Result;
use stage_model::show::Fields;
use stage_wire::shot::{Ink, Screen, Tag};

pub fn draw(screen: Screen) -> Result<Drawing> {
    let mut canvas = Canvas::new(screen.size, palette::MARGIN)?;
    let channels = (screen.pixels.len() / canvas.pixels().len()).max(3);
    for (pixel, source) in canvas.pixels().iter_mut().zip(screen.pixels.chunks_exact(channels)) {
        pixel[..3].copy_from_slice(&source[..3]);
    }
    let room = canvas.whole();
    let label = |&Tag { ref name, ink, corners: [low, high] }: &Tag| Label {
        text: labels::spelling(name, room),
        remark: String::new(),
        ink,
        target: Rect { low: low.floor() - 0.5, high: high.ceil() + 0.5 }.within(room.grown(-0.5)),
        minor: name.minor,
    };
    let wanted: Vec<Label> = screen.tags.iter().map(label).collect();
    let obstacles: Vec<Obstacle> = wanted.iter().map(|label| Obstacle::of(label.ink, label.target)).collect();
    // A game's art is detail all over; among controls, detail is text.
    let detail = wanted.iter().any(|label| label.ink == Ink::Control).then(|| Detail::of(&mut canvas));
    let hides = |label: &Label, place| {
        detail.as_ref().filter(|_| label.ink == Ink::Control).map_or(0, |detail| detail.under(place))
    };
    let placed = labels::arrange(&wanted, &obstacles, room, hides);
    for (label, _) in &placed {
        let frame = polygon(&label.target.corners());
        canvas.stroke(&frame, palette::MARGIN.faded(0.45), 3.5);
        canvas.stroke(&frame, palette::colour(label.ink), 1.5);
    }
    let texts = labels::draw(&mut canvas, &placed);
    canvas.finish(texts, Fields::new())
}
