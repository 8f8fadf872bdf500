//! Finds room for labels, so that none covers another and few cover what they name.

use crate::canvas::{Canvas, Outline, line};
use crate::font;
use crate::palette;
use crate::rect::Rect;
use glam::Vec2;
use stage_model::reference::by_serial;
use stage_wire::shot::{Ink, Name};

const SIZE: f32 = 12.5;
const PADDING: Vec2 = Vec2::new(4.0, 2.25);
const LONGEST_TEXT: usize = 56;
/// Between a label and what it names, in the order tried.
const GAPS: [f32; 4] = [5.0, 16.0, 32.0, 56.0];
/// Labels stop once they cover this share of the picture, or are this many.
const MOST_COVER: f32 = 0.14;
const MOST_LABELS: usize = 48;
/// A minor label that would cost more is left out.
const MINOR_COST: f32 = 80.0;
/// Of each square of detail that a label hides.
const DETAIL_COST: f32 = 14.0;
/// Of a line that passes over something else, and might be taken to end there.
const CROSSING_COST: f32 = 60.0;
const BODY_WEIGHT: f32 = 8.0;

pub struct Label {
    pub text: String,
    /// Follows the text, fainter; it is no part of the reference.
    pub remark: String,
    pub ink: Ink,
    pub target: Rect,
    pub minor: bool,
}

/// Something that labels keep clear of, by how bad it is to cover a pixel of it.
pub struct Obstacle {
    pub rect: Rect,
    pub weight: f32,
}

impl Obstacle {
    pub fn of(ink: Ink, rect: Rect) -> Self {
        let weight = match ink {
            Ink::Character | Ink::Rigid | Ink::Camera => BODY_WEIGHT,
            Ink::Area => 3.0,
            Ink::Control => 0.8,
            _ => 0.2,
        };
        Self { rect: rect.grown(2.0), weight }
    }
}

/// A reference to the node that can be drawn whole.
pub fn spelling(name: &Name, room: Rect) -> String {
    let fits = font::capacity(room.size().x - 2.0 * PADDING.x, SIZE).min(LONGEST_TEXT);
    if font::can_draw(&name.key) && name.key.chars().count() <= fits {
        return name.key.clone();
    }
    let own_name = name.key.rsplit('/').next().unwrap_or_default();
    let hint = own_name.chars().take_while(|character| *character != '#' && font::can_draw(&character.to_string()));
    by_serial(&hint.take(fits.saturating_sub(10).min(20)).collect::<String>(), name.serial)
}

impl Label {
    fn size(&self) -> Vec2 {
        (Vec2::new(font::width(&self.text, SIZE) + font::width(&self.remark, SIZE), SIZE) + 2.0 * PADDING).ceil()
    }

    /// Whether the target is a surface with room for the label on it.
    fn fits_inside(&self, room: Rect) -> bool {
        let slack = self.target.within(room).size() - self.size();
        matches!(self.ink, Ink::Solid | Ink::Visual | Ink::Control) && slack.cmpge(Vec2::new(6.0, -1.0)).all()
    }

    /// Places with their cost.
    fn options(&self, room: Rect) -> impl Iterator<Item = (Rect, f32)> {
        let (size, target) = (self.size(), self.target.within(room));
        let slack = target.size() - size;
        let roomy = self.fits_inside(room);
        let shares = [0.5, 0.25, 0.75, 0.0, 1.0];
        let inside = shares.into_iter().flat_map(move |y| shares.map(|x| Vec2::new(x, y))).filter(move |_| roomy);
        let inside =
            inside.map(move |share| (target.low + slack / 2.0 + (share - 0.5) * (slack - 6.0).max(Vec2::ZERO), 0.0));
        // At its end, a long wall meets other walls.
        let is_upright_wall = self.ink == Ink::Solid && target.size().y > (4.0 * target.size().x).max(3.0 * size.y);
        let directions = [(0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1)];
        let outside = GAPS.into_iter().flat_map(move |gap| {
            directions.into_iter().filter(move |(_, y)| !is_upright_wall || *y == 0).zip(0u8..).map(
                move |((x, y), order)| {
                    let offset = Vec2::new(x as f32, y as f32) * ((target.size() + size) / 2.0 + gap);
                    (target.middle() + offset - size / 2.0, 4.0 * gap + f32::from(order))
                },
            )
        });
        let fits = size.cmple(room.size()).all();
        inside.chain(outside).filter(move |_| fits).map(move |(low, cost)| {
            let inside = low.min(room.high - size).max(room.low);
            (Rect::at(inside.floor(), size), cost + 2.0 * inside.distance(low))
        })
    }

    /// From the label's edge to the target's.
    fn leader(&self, place: Rect) -> [Vec2; 2] {
        let from = place.nearest(self.target.middle());
        [from, self.target.nearest(from)]
    }
}

/// The labels that find room, with their places. `hides` counts the detail that a place would cover.
pub fn arrange<'a>(
    labels: &'a [Label],
    obstacles: &[Obstacle],
    room: Rect,
    hides: impl Fn(&Label, Rect) -> u32,
) -> Vec<(&'a Label, Rect)> {
    let mut taken: Vec<Rect> = Vec::new();
    let mut leaders: Vec<Obstacle> = Vec::new();
    let mut spare = room.size().element_product() * MOST_COVER;
    let mut place = |label: &Label| {
        if taken.len() >= MOST_LABELS || spare <= 0.0 {
            return None;
        }
        let reach = label.target.grown(GAPS[GAPS.len() - 1] + label.size().x);
        // What holds the whole target, such as a panel, is as much in the way in one place as in another.
        let is_ground = |other: &Obstacle| {
            other.weight < BODY_WEIGHT && other.rect.holds(label.target.low) && other.rect.holds(label.target.high)
        };
        let is_own = |other: Rect| !label.fits_inside(room) && other == label.target.grown(2.0);
        let counts =
            |other: &&Obstacle| other.rect.shared_area(reach) > 0.0 && (is_own(other.rect) || !is_ground(other));
        let near: Vec<&Obstacle> = obstacles.iter().chain(&leaders).filter(counts).collect();
        let free = label.options(room).filter(|(place, _)| taken.iter().all(|other| other.shared_area(*place) == 0.0));
        let costed = free.filter_map(|(place, cost)| {
            let [from, to] = label.leader(place);
            let crosses = |other: &Rect| (0..8).any(|step| other.holds(from.lerp(to, step as f32 / 8.0)));
            let crossed =
                near.iter().filter(|other| from != to && !is_own(other.rect) && crosses(&other.rect.grown(-2.0)));
            let covered: f32 = near.iter().map(|other| other.rect.shared_area(place) * other.weight).sum();
            let covered = covered + DETAIL_COST * hides(label, place) as f32;
            // A line that passes under another label would seem to be that one's.
            (!taken.iter().any(crosses)).then(|| (place, cost + covered + CROSSING_COST * crossed.count() as f32))
        });
        let (place, _) =
            costed.filter(|(_, cost)| !label.minor || *cost <= MINOR_COST).min_by(|a, b| a.1.total_cmp(&b.1))?;
        spare -= place.size().element_product();
        taken.push(place.grown(2.0));
        let [from, to] = label.leader(place);
        let stretch =
            |step: u8| Rect::centred(from.lerp(to, (f32::from(step) + 0.5) / 4.0), (to - from).abs() / 4.0 + 3.0);
        leaders.extend((0..4).map(|step| Obstacle { rect: stretch(step), weight: 20.0 }));
        Some(place)
    };
    // Earlier labels choose first, except that no label takes the room that a control has for its own.
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.sort_by_key(|&index| index > 0 && !(labels[index].ink == Ink::Control && labels[index].fits_inside(room)));
    let mut placed: Vec<_> = order.into_iter().filter_map(|index| Some((index, place(&labels[index])?))).collect();
    placed.sort_by_key(|(index, _)| *index);
    placed.into_iter().map(|(index, place)| (&labels[index], place)).collect()
}

/// Gives the texts, each once.
pub fn draw(canvas: &mut Canvas, placed: &[(&Label, Rect)]) -> Vec<String> {
    for (label, place) in placed {
        let colour = palette::colour(label.ink);
        let [from, to] = label.leader(*place);
        if from != to {
            canvas.stroke(&line(&[from, to]), palette::MARGIN.faded(0.5), 3.0);
            canvas.stroke(&line(&[from, to]), colour, 1.0);
        }
        if from.distance(to) > if label.ink == Ink::Control { 0.0 } else { 2.0 * GAPS[0] } {
            canvas.fill(&Outline::default().circle(to, 2.2).finish(), colour);
        }
    }
    let mut texts: Vec<String> = Vec::new();
    for &(label, place) in placed {
        canvas.fill_rect(place, palette::MARGIN.faded(0.86));
        let start = Vec2::new(place.low.x + PADDING.x, place.middle().y);
        let end = canvas.text(&label.text, start, SIZE, palette::colour(label.ink).mixed(palette::TEXT, 0.35));
        canvas.text(&label.remark, start.with_x(end), SIZE, palette::FAINT_TEXT);
        if !texts.contains(&label.text) {
            texts.push(label.text.clone());
        }
    }
    texts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_stay_in_the_picture_and_off_each_other() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..200 {
            let room =
                Rect::at(Vec2::new(40.0, 8.0), Vec2::new(random.u16(120..1200).into(), random.u16(40..900).into()));
            let spread = random.f32();
            let labels: Vec<Label> = (0..random.usize(1..80))
                .map(|_| {
                    let corner = room.low + room.size() * Vec2::new(random.f32(), random.f32()) * spread;
                    let target = Rect::at(corner, Vec2::new(random.f32(), random.f32()).powf(4.0) * 400.0);
                    let (text, ink) = ("x".repeat(random.usize(1..14)), [Ink::Area, Ink::Control][random.usize(..2)]);
                    Label { text, remark: String::new(), ink, target, minor: false }
                })
                .collect();
            let obstacles: Vec<_> = labels.iter().map(|label| Obstacle::of(Ink::Area, label.target)).collect();
            let placed = arrange(&labels, &obstacles, room, |_, _| 0);
            assert!(std::ptr::eq(placed[0].0, &labels[0]), "the most important label always has room");
            let places: Vec<Rect> = placed.into_iter().map(|(_, place)| place).collect();
            for (index, place) in places.iter().enumerate() {
                assert_eq!(place.within(room), *place);
                assert!(places[..index].iter().all(|other| other.shared_area(*place) == 0.0));
            }
        }
    }
}
