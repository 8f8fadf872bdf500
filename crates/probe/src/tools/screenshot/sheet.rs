//! Which world a map shows, and how much of it.

use super::naming;
use super::viewports::{Outlet, around_2d, overlap};
use crate::engine::geometry::{Corners, transformed, union};
use glam::{Affine2, Affine3A, Vec2, Vec3, Vec3A};
use rustc_hash::FxHashMap;
use stage_model::frame::Frame;
use stage_model::node::{Family, NodeId, ROOT, Space};
use stage_model::perspective::Spot;
use stage_model::state::Physical;
use stage_model::view::{View, audience};
use stage_model::{Result, fail};
use stage_wire::shot::Side;
use stage_wire::tools::screenshot::ScreenshotQuery;
use std::ops::Range;

/// How far a 3D map reaches, in metres: over a level, and around a node.
const LEVEL_REACH: f32 = 50.0;
const NODE_REACH: f32 = 10.0;
/// How far a 2D map of a level reaches, in sizes of the camera's picture.
const SCREENS: f32 = 1.25;

pub struct MapSheet {
    /// `None` in 2D.
    pub from: Option<Side>,
    pub area: [Vec2; 2],
    pub focus: Vec3,
    /// The views through which the player sees this world.
    pub views: Vec<View>,
    /// By surface, how its nodes come onto the sheet, and whether only its controls do.
    surfaces: FxHashMap<NodeId, (Affine3A, bool)>,
}

/// A node that lies in the sheet's world.
pub struct Placed<'a> {
    pub physical: &'a Physical,
    pub to_sheet: Affine3A,
}

impl Placed<'_> {
    fn bounds(&self) -> Corners {
        transformed(self.physical.bounds, self.to_sheet * self.physical.transform())
    }

    pub fn corners(&self) -> [Vec2; 2] {
        self.bounds().map(Vec3::truncate)
    }

    pub fn position(&self) -> Vec3 {
        self.to_sheet.transform_point3(self.physical.position)
    }

    fn middle(&self) -> Vec3 {
        self.to_sheet.transform_point3(self.physical.world_box().0)
    }
}

impl MapSheet {
    /// `parts` are those of the node asked for, which comes first.
    pub fn choose(frame: &Frame, outlets: &[Outlet], query: &ScreenshotQuery, parts: &[NodeId]) -> Result<Self> {
        let (own, space) = world(frame, parts)?;
        let from = match (space, query.from) {
            (Space::World3D, from) => Some(from.unwrap_or(Side::Top)),
            (_, None) => None,
            (_, Some(_)) => fail!("`from` is for 3D, and this map is 2D. Leave it out."),
        };
        let views: Vec<View> = audience(&frame.views, own, space).into_iter().cloned().collect();
        let turn = from.map_or(Affine3A::IDENTITY, |from| Affine3A::from_mat3(from.to_sheet()));
        let canvas_to_top = |outlet: &Outlet| outlet.viewport_to_top * outlet.view.canvas_to_viewport;
        let main = outlets.iter().find(|outlet| outlet.view.surface == views[0].surface);
        let surfaces = outlets.iter().filter_map(|outlet| {
            if outlet.view.world(space) == own.world(space) {
                return Some((outlet.view.surface, (turn, false)));
            }
            // Controls on other layers lie over the part of the world that the camera shows.
            let main = main.filter(|main| from.is_none() && outlet.shown && outlet.top == main.top)?;
            Some((outlet.view.surface, (lifted(canvas_to_top(main).inverse() * canvas_to_top(outlet)), true)))
        });
        let mut sheet = Self { from, area: Default::default(), focus: Vec3::ZERO, surfaces: surfaces.collect(), views };
        let eye = turn.transform_point3(sheet.views[0].eye(space));
        let (hero, asked) = (sheet.hero(frame, eye).map(|hero| hero.middle()), sheet.extent(frame, parts));
        let centre = match asked {
            Some([low, high]) => (low + high) / 2.0,
            None => hero.filter(|_| from.is_some()).unwrap_or(eye),
        };
        sheet.focus = match asked {
            // A level, or a part of one, is seen as the player in it would need it; with nobody in it, from outside.
            Some([low, high]) if !naming::moves_or_senses(frame, parts[0]) => {
                let within = |hero: &Vec3| overlap([hero.truncate(); 2], [low, high].map(Vec3::truncate)).is_some();
                hero.filter(within).unwrap_or(if from == Some(Side::Top) { centre.with_z(low.z) } else { centre })
            }
            _ => centre,
        };
        let centre = centre.truncate();
        sheet.area = match (query.radius, asked) {
            (Some(radius), _) => [centre - radius, centre + radius],
            (None, None) => sheet.around_level(frame, centre, eye),
            (None, Some(corners)) if space == Space::Ui => {
                let corners = corners.map(Vec3::truncate).into_iter().chain(Self::sight(&sheet.views[0]));
                padded(around_2d(corners).unwrap_or_default())
            }
            (None, Some(corners)) => {
                let reach = if from.is_some() { Vec2::splat(NODE_REACH) } else { sheet.screen_size() / 2.0 };
                let [low, high] = padded(corners.map(Vec3::truncate));
                [low.min(centre - reach), high.max(centre + reach)]
            }
        };
        let [low, high] = sheet.area;
        if !(low.is_finite() && (high - low).is_finite() && low.cmplt(high).all()) {
            let name = parts.first().map_or("The camera".into(), |&id| frame.key(id));
            fail!("{name} is at NaN, INF or too far out to draw. Give another `node`, or a greater `radius`.");
        }
        Ok(sheet)
    }

    pub fn place<'a>(&self, frame: &'a Frame, id: NodeId) -> Option<Placed<'a>> {
        let place = frame.place(id).filter(|place| (place.space == Space::World3D) == self.from.is_some())?;
        let &(to_sheet, only_controls) = self.surfaces.get(&place.surface)?;
        (!only_controls || place.space == Space::Ui).then_some(Placed { physical: place.physical, to_sheet })
    }

    pub fn things<'a>(&'a self, frame: &'a Frame) -> impl Iterator<Item = (NodeId, Placed<'a>)> {
        frame.things().filter_map(|(id, _)| Some((id, self.place(frame, id)?)))
    }

    /// From a side, the map is as deep as it is wide.
    pub fn depths(&self) -> Range<f32> {
        let reach = (self.area[1].x - self.area[0].x) / 2.0;
        match self.from {
            Some(Side::Front | Side::Side) => self.focus.z - reach..self.focus.z + reach,
            _ => f32::MIN..f32::MAX,
        }
    }

    /// The body that carries the camera, or else the one nearest to it.
    fn hero<'a>(&'a self, frame: &'a Frame, eye: Vec3) -> Option<Placed<'a>> {
        let camera = self.views[0].camera(if self.from.is_some() { Space::World3D } else { Space::World2D });
        let carriers: Vec<NodeId> = camera.into_iter().flat_map(|camera| frame.lineage(camera)).collect();
        let bodies =
            frame.of_kind(|kind| kind.family.has_velocity()).filter_map(|id| Some((id, self.place(frame, id)?)));
        let bodies = bodies.filter(|(_, placed)| placed.physical.position.is_finite());
        let rank = |(id, placed): &(NodeId, Placed)| {
            (!carriers.contains(id), frame.kind(*id).family, placed.position().distance_squared(eye).to_bits())
        };
        bodies.min_by_key(rank).map(|(_, placed)| placed)
    }

    /// What a 2D camera shows.
    pub fn sight(view: &View) -> [Vec2; 4] {
        let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
        corners.map(|corner| view.canvas_to_viewport.inverse().transform_point2(corner * view.size))
    }

    fn screen_size(&self) -> Vec2 {
        around_2d(Self::sight(&self.views[0])).map_or(Vec2::ONE, |[low, high]| high - low)
    }

    fn around_level(&self, frame: &Frame, centre: Vec2, eye: Vec3) -> [Vec2; 2] {
        let reach = if self.from.is_some() { Vec2::splat(LEVEL_REACH) } else { self.screen_size() * SCREENS };
        let within = |(id, placed): (NodeId, Placed)| {
            let counts = frame.kind(id).family != Family::Light && frame.kind(id).space != Space::Ui;
            (counts && naming::has_size(frame, id))
                .then(|| overlap(placed.corners(), [centre - reach, centre + reach]))?
        };
        let level = self.things(frame).filter_map(within).flatten();
        let seen: Vec<Vec2> = match self.from {
            None => self.views.iter().flat_map(Self::sight).collect(),
            Some(_) => vec![centre - 2.0, centre + 2.0, eye.truncate().clamp(centre - reach, centre + reach)],
        };
        padded(around_2d(level.chain(seen)).unwrap_or_default())
    }

    /// The box around those of the nodes that have a size, or else the first one's position.
    fn extent(&self, frame: &Frame, ids: &[NodeId]) -> Option<Corners> {
        let sized = ids.iter().filter(|&&id| naming::has_size(frame, id)).filter_map(|&id| self.place(frame, id));
        let boxes =
            sized.map(|placed| placed.bounds()).filter(|corners| corners.iter().all(|corner| corner.is_finite()));
        boxes.reduce(union).or_else(|| ids.iter().find_map(|&id| Some([self.place(frame, id)?.position(); 2])))
    }
}

/// With a margin, and no thinner than leaves room for labels.
fn padded([low, high]: [Vec2; 2]) -> [Vec2; 2] {
    let longest = (high - low).max_element();
    let half = ((high - low) / 2.0 + longest * 0.03).max(Vec2::splat(longest * 0.18));
    [(low + high) / 2.0 - half, (low + high) / 2.0 + half]
}

fn lifted(flat: Affine2) -> Affine3A {
    let [x, y, origin] = [flat.matrix2.x_axis, flat.matrix2.y_axis, flat.translation].map(|v| v.extend(0.0).into());
    Affine3A::from_cols(x, y, Vec3A::Z, origin)
}

/// The world of the node asked for, or else the one where the game is played.
fn world<'a>(frame: &'a Frame, parts: &[NodeId]) -> Result<(&'a View, Space)> {
    if let Some(&asked) = parts.first().filter(|&&id| id != ROOT) {
        // Its own place counts; having none, that of what it holds, and only then that of what holds it.
        let placed = parts.iter().filter(|&&id| frame.kind(id).space != Space::Nowhere);
        let telling = placed.min_by_key(|&&id| (id != asked, frame.kind(id).space == Space::Ui)).unwrap_or(&asked);
        return match frame.place(*telling).and_then(|place| Some((frame.view(place.surface)?, place.space))) {
            Some(world) => Ok(world),
            None => fail!("{} has no position, nor has anything below it. Leave out `node`.", frame.key(asked)),
        };
    }
    let Some(root) = frame.view(ROOT) else { fail!("The game has no window yet. Call again.") };
    let count = |space| frame.things().filter(|(id, _)| frame.kind(*id).space == space).count();
    let in_3d = root.camera_3d.is_some() || count(Space::World3D) > count(Space::World2D);
    let space = if in_3d { Space::World3D } else { Space::World2D };
    let fullest = Spot::of_point(frame, &[0.0; 3][..space.dimensions()])
        .ok()
        .filter(|_| frame.things().any(|(id, _)| frame.kind(id).space == space));
    let view = fullest.and_then(|spot| frame.views.iter().find(|view| view.world(space) == spot.world));
    Ok((view.unwrap_or(root), space))
}
