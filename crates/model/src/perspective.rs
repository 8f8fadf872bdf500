//! Where a query looks from, and which nodes that leaves in sight.

use crate::filter::Filter;
use crate::frame::{Frame, Place};
use crate::node::{Family, NodeId, ROOT, Space};
use crate::view::{View, World, audience};
use crate::{Result, fail, refuse};
use glam::Vec3;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

const RADIUS_3D: f32 = 50.0;
const CARRIERS_OF_A_CAMERA: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Perspective {
    Camera,
    Node,
    Point,
}

/// The parameters that snapshots and deltas share.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scope {
    /// Listed first, the rest by distance
    pub focal_node: Option<String>,
    /// To look from
    ///
    /// As [x, y] or [x, y, z]
    pub focal_point: Option<Vec<f32>>,
    /// Default: by focal_*, else camera
    ///
    /// That is, node with focal_node, and point with focal_point
    pub perspective: Option<Perspective>,
    /// In world units
    ///
    /// Nodes beyond it are left out
    pub radius: Option<f32>,
    pub include_offscreen: Option<bool>,
    #[serde(flatten)]
    pub filter: Filter,
}

impl Scope {
    pub fn check(&self) -> Result<()> {
        if let Some(radius) = self.radius.filter(|radius| *radius < 0.0) {
            refuse!("`radius` must be 0 or more, not {radius}.");
        }
        if self.focal_point.as_ref().is_some_and(|point| !(2..=3).contains(&point.len())) {
            refuse!("`focal_point` is [x, y] in 2D or [x, y, z] in 3D.");
        }
        match self.perspective {
            Some(Perspective::Node) if self.focal_node.is_none() => refuse!("Perspective \"node\" needs `focal_node`."),
            Some(Perspective::Point) if self.focal_point.is_none() => {
                refuse!("Perspective \"point\" needs `focal_point`.")
            }
            _ => Ok(()),
        }
    }

    /// The nodes beyond the tracked ones whose state this scope needs.
    pub fn untracked(&self, frame: &Frame) -> Result<Vec<NodeId>> {
        let mut ids = self.filter.untracked(frame);
        ids.extend(self.focal(frame)?);
        Ok(ids)
    }

    fn focal(&self, frame: &Frame) -> Result<Option<NodeId>> {
        self.focal_node.as_deref().map(|reference| frame.resolve(reference)).transpose()
    }
}

/// A position in a known world.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub world: World,
    pub position: Vec3,
}

impl Spot {
    pub fn of_node(frame: &Frame, id: NodeId) -> Option<Self> {
        let place = frame.place(id)?;
        Some(Self { world: frame.world(&place)?, position: place.physical.position })
    }

    /// A bare point lies in the main window's world if the game is there, else in the fullest one.
    pub fn of_point(frame: &Frame, point: &[f32]) -> Result<Self> {
        let mut population: FxHashMap<World, (bool, bool, usize)> = FxHashMap::default();
        for (_, node) in frame.things() {
            let space = frame.kinds[node.kind as usize].space;
            if let Some(view) = frame.view(node.surface).filter(|_| space.dimensions() == point.len()) {
                let (in_game, in_main_window, count) = population.entry(view.world(space)).or_default();
                *in_game |= space != Space::Ui;
                *in_main_window |= space != Space::Ui && node.surface == ROOT;
                *count += 1;
            }
        }
        match population.into_iter().max_by_key(|(world, rank)| (*rank, *world)) {
            Some((world, _)) => {
                Ok(Self { world, position: Vec3::new(point[0], point[1], *point.get(2).unwrap_or(&0.0)) })
            }
            None => fail!("The point has {0} coordinates, and this scene has nothing in {0}D.", point.len()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sight {
    In,
    Offscreen,
    OutsideRadius,
}

#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub sight: Sight,
    /// From the focal node or point if they share a world, else from the node's camera.
    pub distance: f32,
    pub shares_focus_world: bool,
}

/// A scope applied to one frame.
pub struct Vantage<'a> {
    frame: &'a Frame,
    pub focal: Option<NodeId>,
    /// What distances are measured from, where that is not the camera.
    pub focus: Option<Spot>,
    /// What the radius is measured from, where that is not the camera.
    centre: Option<Spot>,
    radius: Option<f32>,
    culls: bool,
    cameras: Vec<NodeId>,
    /// The nodes that cameras hang from.
    carriers: Vec<NodeId>,
    /// The scene's top node, if it only holds the scene's script: where it lies then means nothing.
    placeless: Option<NodeId>,
    audiences: FxHashMap<(NodeId, Space), Rc<Audience<'a>>>,
    /// Neighbours in a frame mostly share one.
    last_audience: Option<((NodeId, Space), Rc<Audience<'a>>)>,
    /// A 3D node had no camera to be judged by.
    pub lacked_camera: bool,
}

struct Audience<'a> {
    world: World,
    views: Vec<(&'a View, Vec3)>,
    has_camera: bool,
}

impl<'a> Vantage<'a> {
    pub fn new(frame: &'a Frame, scope: &Scope) -> Result<Self> {
        scope.check()?;
        let focal = scope.focal(frame)?;
        let node = focal.and_then(|id| Spot::of_node(frame, id));
        let point = scope.focal_point.as_deref().map(|point| Spot::of_point(frame, point)).transpose()?;
        let implied =
            if node.is_some() { Perspective::Node } else { point.map_or(Perspective::Camera, |_| Perspective::Point) };
        let (centre, focus) = match scope.perspective.unwrap_or(implied) {
            Perspective::Camera => (None, node.or(point)),
            Perspective::Node if node.is_none() => {
                fail!("The focal node has no position to look from. Leave out `perspective`.")
            }
            Perspective::Node => (node, node),
            Perspective::Point => (point, point),
        };
        let above = |camera| frame.lineage(camera).skip(1).take(CARRIERS_OF_A_CAMERA);
        let is_placeless = |&id: &NodeId| {
            let has_no_size = frame.states.get(id).is_some_and(|state| state.physical.bounds == [Vec3::ZERO; 2]);
            centre.is_none() && scope.radius.is_none() && frame.kind(id).family == Family::Other && has_no_size
        };
        Ok(Self {
            frame,
            focal,
            carriers: frame.cameras().flat_map(above).filter(|&id| frame.tag(id).parent != ROOT).collect(),
            placeless: frame.scene.filter(is_placeless),
            last_audience: None,
            focus,
            centre,
            radius: scope.radius,
            culls: !scope.include_offscreen.unwrap_or(centre.is_some()),
            cameras: frame.cameras().collect(),
            audiences: FxHashMap::default(),
            lacked_camera: false,
        })
    }

    pub fn is_camera(&self, id: NodeId) -> bool {
        self.cameras.contains(&id)
    }

    pub fn carries_camera(&self, id: NodeId) -> bool {
        self.carriers.contains(&id)
    }

    fn meet_audience(&mut self, key @ (surface, space): (NodeId, Space)) {
        let views = &self.frame.views;
        self.last_audience = self.frame.view(surface).map(|own| {
            let audience = self.audiences.entry(key).or_insert_with(|| {
                let views: Vec<_> =
                    audience(views, own, space).into_iter().map(|view| (view, view.eye(space))).collect();
                let has_camera = views.iter().any(|(view, _)| view.camera(space).is_some());
                Rc::new(Audience { world: own.world(space), views, has_camera })
            });
            (key, audience.clone())
        });
    }

    #[inline]
    pub fn sight(&mut self, id: NodeId, place: Option<Place>) -> Sighting {
        let key = place.map(|place| (place.surface, place.space));
        if let Some(key) = key.filter(|key| self.last_audience.as_ref().is_none_or(|(last, _)| last != key)) {
            self.meet_audience(key);
        }
        let (Some(Place { space, physical, .. }), Some((_, audience))) = (place, &self.last_audience) else {
            return Sighting { sight: Sight::In, distance: f32::INFINITY, shares_focus_world: false };
        };
        let here = |spot: Option<Spot>| spot.filter(|spot| spot.world == audience.world).map(|spot| spot.position);
        let eyes = audience.views.iter().map(|(_, eye)| *eye);
        let blind = space == Space::World3D && !audience.has_camera && self.centre.is_none();
        self.lacked_camera |= blind;

        let radius = self.radius.or((space == Space::World3D && !blind).then_some(RADIUS_3D));
        let outside_radius = match (self.centre, here(self.centre), radius) {
            (Some(_), None, _) => self.radius.is_some(),
            (_, _, None) => false,
            (_, Some(centre), Some(radius)) => physical.is_beyond(centre, radius),
            (None, None, Some(radius)) => space != Space::Ui && eyes.clone().all(|eye| physical.is_beyond(eye, radius)),
        };
        let is_camera = self.cameras.contains(&id);
        let sight = if self.focal == Some(id) || self.placeless == Some(id) || (is_camera && self.centre.is_none()) {
            Sight::In
        } else if outside_radius {
            Sight::OutsideRadius
        } else if self.culls && !is_camera && !audience.views.iter().any(|(view, _)| view.shows(space, physical)) {
            Sight::Offscreen
        } else {
            Sight::In
        };
        let focus = here(self.focus);
        let distance = focus.map_or_else(
            || eyes.map(|eye| eye.distance(physical.position)).reduce(f32::min).unwrap_or(0.0),
            |focus| focus.distance(physical.position),
        );
        Sighting { sight, distance, shares_focus_world: focus.is_some() }
    }
}
