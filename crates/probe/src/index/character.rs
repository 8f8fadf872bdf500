//! A character body, held for asking on every tick what it ran into.

use super::{Index, direct};
use godot::classes::{CharacterBody2D, CharacterBody3D};
use godot::prelude::*;
use stage_model::node::NodeId;

enum Body {
    Flat(Gd<CharacterBody2D>),
    Solid(Gd<CharacterBody3D>),
}

pub struct CharacterBody {
    id: NodeId,
    serial: u64,
    body: Body,
    /// The tree version in which it was last found in the index.
    checked_in: u64,
}

impl Index {
    pub fn character_body(&self, id: NodeId) -> Option<CharacterBody> {
        let body = self.node(id).clone().try_cast().map(Body::Flat).or_else(|node| node.try_cast().map(Body::Solid));
        Some(CharacterBody {
            id,
            serial: self.frame.tag(id).serial,
            body: body.ok()?,
            checked_in: self.frame.tree_version,
        })
    }
}

impl CharacterBody {
    /// The instance ids of what its last move touched; `None` once it has left the tree.
    pub fn colliders(&mut self, index: &Index) -> Option<Vec<u64>> {
        if self.checked_in != index.frame.tree_version {
            index.frame.holds(self.id, self.serial).then_some(())?;
            self.checked_in = index.frame.tree_version;
        }
        Some(match &mut self.body {
            Body::Flat(body) => (0..direct::slides_2d(body) as i32)
                .filter_map(|slide| Some(body.get_slide_collision(slide)?.get_collider_id()))
                .collect(),
            Body::Solid(body) => (0..direct::slides_3d(body) as i32)
                .filter_map(|slide| Some(body.get_slide_collision(slide)?.get_collider_id()))
                .collect(),
        })
    }
}
