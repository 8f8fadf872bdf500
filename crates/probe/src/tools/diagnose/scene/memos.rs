//! What checks work out once in a call, and the scene keeps for them.

use super::Scene;
use crate::engine::geometry::Corners;
use godot::classes::Control;
use godot::prelude::*;
use stage_model::node::NodeId;

/// The layers that at least one collider is on, and those that at least two are on.
#[derive(Clone, Copy, Default)]
pub struct LayersInUse {
    pub once: u32,
    pub twice: u32,
}

/// A control's rectangle on screen.
pub struct Filled {
    pub id: NodeId,
    from_screen: Transform2D,
    rect: Rect2,
}

impl Filled {
    pub fn new(scene: &Scene, id: NodeId) -> Option<Self> {
        let control = scene.cast::<Control>(id)?;
        let to_screen = Some(control.get_global_transform_with_canvas()).filter(|it| it.determinant() != 0.0)?;
        let rect = Rect2::new(Vector2::ZERO, control.get_size()).grow(0.01);
        Some(Self { id, from_screen: to_screen.affine_inverse(), rect })
    }

    pub fn holds(&self, [low, high]: Corners) -> bool {
        let corners = [(low.x, low.y), (low.x, high.y), (high.x, low.y), (high.x, high.y)].map(Vector2::from_tuple);
        corners.iter().all(|&corner| self.rect.contains_point(self.from_screen * corner))
    }
}
