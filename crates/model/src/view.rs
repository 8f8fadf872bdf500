//! What each viewport and canvas layer shows.

use crate::node::{NodeId, ROOT, Space};
use crate::state::{Physical, flag};
use glam::{Affine2, Vec2, Vec3, Vec4};

#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// The viewport or canvas layer.
    pub surface: NodeId,
    /// Equal among views of one world.
    pub world_2d: u64,
    pub world_3d: u64,
    pub size: Vec2,
    pub canvas_to_viewport: Affine2,
    pub camera_2d: Option<NodeId>,
    pub camera_3d: Option<Camera>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    pub node: NodeId,
    pub position: Vec3,
    /// Outward normals, with the plane's distance from the origin in `w`.
    pub frustum: [Vec4; 6],
}

/// Positions can be compared only within one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct World {
    pub dimensions: usize,
    pub id: u64,
}

impl View {
    pub fn world(&self, space: Space) -> World {
        World {
            dimensions: space.dimensions(),
            id: if space == Space::World3D { self.world_3d } else { self.world_2d },
        }
    }

    pub fn camera(&self, space: Space) -> Option<NodeId> {
        if space == Space::World3D { self.camera_3d.as_ref().map(|camera| camera.node) } else { self.camera_2d }
    }

    /// Where it looks from: the camera in 3D, the middle of the picture in 2D.
    pub fn eye(&self, space: Space) -> Vec3 {
        match space {
            Space::World3D => self.camera_3d.as_ref().map_or(Vec3::ZERO, |camera| camera.position),
            _ => self.canvas_to_viewport.inverse().transform_point2(self.size / 2.0).extend(0.0),
        }
    }

    /// Whether any of the bounds is in the picture. NaN is never outside, so a broken node is not hidden.
    pub fn shows(&self, space: Space, physical: &Physical) -> bool {
        if physical.has(flag::UNBOUNDED) || !physical.position.is_finite() {
            return true;
        }
        // The controls of a closed menu would otherwise crowd out the game.
        if space == Space::Ui && physical.has(flag::HIDDEN_ABOVE) {
            return false;
        }
        let (centre, half_axes) = physical.world_box();
        if space == Space::World3D {
            let outside = |plane: &Vec4| {
                let normal = plane.truncate();
                normal.dot(centre) - plane.w > half_axes.iter().map(|axis| axis.dot(normal).abs()).sum()
            };
            return self.camera_3d.as_ref().is_none_or(|camera| !camera.frustum.iter().any(outside));
        }
        let centre = self.canvas_to_viewport.transform_point2(centre.truncate());
        let half: Vec2 =
            half_axes.iter().map(|axis| self.canvas_to_viewport.transform_vector2(axis.truncate()).abs()).sum();
        !(physical.has(flag::CLIPPED)
            || (centre - half).cmpgt(self.size).any()
            || (centre + half).cmplt(Vec2::ZERO).any())
    }
}

/// The views through which the player sees what `own` holds.
///
/// The main window's camera speaks for its own nodes, so a minimap does not put everything on screen.
/// Otherwise every camera on the same world counts, as in a split screen.
pub fn audience<'a>(views: &'a [View], own: &'a View, space: Space) -> Vec<&'a View> {
    let sharing = views.iter().filter(|view| view.world(space) == own.world(space) && view.camera(space).is_some());
    let sharing: Vec<&View> = sharing.collect();
    if sharing.is_empty() || (own.surface == ROOT && own.camera(space).is_some()) { vec![own] } else { sharing }
}
