//! Holds a stick toward a goal, as a player does who watches the screen.

use super::actions::check_action;
use super::device::{Device, Switch};
use crate::index::Index;
use glam::{Vec2, Vec3, Vec3Swizzles};
use stage_model::entry::point;
use stage_model::node::Space;
use stage_model::reference::Binding;
use stage_model::show::{self, Fields};
use stage_model::view::audience;
use stage_model::{Result, fail, fields, refuse};
use stage_wire::free::Free;

enum Goal {
    Node(Binding),
    Point(Vec<f32>),
}

pub struct Steering {
    walker: Binding,
    goal: Goal,
    /// Left, right, up and down, each with the strength that it has now.
    actions: [(String, f32); 4],
    strength: f32,
    pub approach: Option<Approach>,
}

/// How near the walker has come.
#[derive(Clone, Copy)]
pub struct Approach {
    space: Space,
    /// From the walker to the goal, as last seen.
    way: Vec3,
    /// The least distance so far, and its tick.
    nearest: (f32, u64),
}

impl Approach {
    pub fn shown(&self) -> Fields {
        let least = show::rounded(self.nearest.0, self.space.decimals());
        fields! { "goal_offset": point(self.space, self.way), "least_distance": least, "no_nearer_since": self.nearest.1 }
    }
}

impl Steering {
    pub fn new(goal: &Free, walker: Option<&str>, actions: Option<&str>, strength: f32) -> Result<Self> {
        let names: Vec<(String, f32)> =
            actions.unwrap_or_default().split(',').map(|name| (name.trim().into(), 0.0)).collect();
        let (Some(walker), Ok(actions)) = (walker, <[_; 4]>::try_from(names)) else {
            refuse!(
                "`toward` needs `node`, which walks, and `action`: four names with commas, for left, right, forward (up) and back (down)."
            );
        };
        actions.iter().try_for_each(|(name, _)| check_action(name))?;
        let goal = goal.point()?.map_or_else(|| Goal::Node(Binding::new(goal.text())), Goal::Point);
        Ok(Self { walker: Binding::new(walker.into()), goal, actions, strength, approach: None })
    }

    pub fn check(&self, index: &Index) -> Result<()> {
        let goal = if let Goal::Node(goal) = &self.goal { Some(goal) } else { None };
        [Some(&self.walker), goal]
            .into_iter()
            .flatten()
            .try_for_each(|node| index.frame().resolve(&node.reference).map(drop))
    }

    /// To the right and down the screen; `None` while the walker or the goal is not there.
    fn direction(&mut self, index: &mut Index) -> Result<Option<Vec2>> {
        let Some(walker) = self.walker.get(index.frame())? else { return Ok(None) };
        let Some(from) = index.spot(walker) else { fail!("{} has no position.", self.walker.reference) };
        let to = match &mut self.goal {
            Goal::Point(point) if point.len() == from.world.dimensions => {
                Vec3::new(point[0], point[1], *point.get(2).unwrap_or(&0.0))
            }
            Goal::Point(_) => fail!("`toward` takes {} coordinates here.", from.world.dimensions),
            Goal::Node(goal) => match goal.get(index.frame())?.map(|id| index.spot(id)) {
                None => return Ok(None),
                Some(Some(spot)) if spot.world == from.world => spot.position,
                Some(_) => fail!("{} is not in the walker's world.", goal.reference),
            },
        };
        let (frame, way) = (index.frame(), to - from.position);
        let space = if from.world.dimensions == 3 { Space::World3D } else { Space::World2D };
        // Creeping along a wall is no progress.
        let earlier = self.approach.map(|approach| approach.nearest).filter(|(least, _)| way.length() > least * 0.99);
        self.approach = Some(Approach { space, way, nearest: earlier.unwrap_or((way.length(), frame.tick)) });
        let Some(own) = frame.anchor(walker).and_then(|anchor| frame.view(frame.node(anchor).surface)) else {
            return Ok(None);
        };
        if from.world.dimensions == 2 {
            return Ok(way.xy().try_normalize());
        }
        // The frustum's side planes face left and right, whichever way the camera is tilted.
        let camera = audience(&frame.views, own, Space::World3D)[0].camera_3d.as_ref();
        let right = camera
            .and_then(|camera| (camera.frustum[4] - camera.frustum[2]).truncate().xz().try_normalize())
            .unwrap_or(Vec2::X);
        Ok(Vec2::new(way.xz().dot(right), way.xz().dot(right.perp())).try_normalize())
    }

    pub fn steer(&mut self, index: &mut Index, device: &mut Device) -> Result<()> {
        let stick = self.direction(index)?.unwrap_or_default() * self.strength;
        self.hold(stick, device);
        Ok(())
    }

    pub fn hold(&mut self, stick: Vec2, device: &mut Device) {
        for ((name, held), wanted) in self.actions.iter_mut().zip([-stick.x, stick.x, -stick.y, stick.y]) {
            let wanted = (wanted.max(0.0) * 100.0).round() / 100.0;
            if std::mem::replace(held, wanted) != wanted {
                device.set(&Switch::Action(name.clone(), wanted), wanted > 0.0);
            }
        }
    }
}
