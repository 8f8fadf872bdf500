//! Where the picture of each viewport and canvas layer ends up.

use crate::engine::geometry::{affine2, from_3d};
use crate::index::Index;
use glam::{Affine2, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};
use godot::classes::{CanvasLayer, SubViewportContainer, Viewport, Window};
use stage_model::frame::{Frame, Place};
use stage_model::node::{NodeId, ROOT, Space};
use stage_model::state::{Physical, flag};
use stage_model::view::View;

/// A view, with its place in the outermost viewport that is known to hold it.
pub struct Outlet {
    pub view: View,
    /// The root, a window of its own, or a SubViewport that is only used as a texture.
    pub top: NodeId,
    pub viewport_to_top: Affine2,
    pub shown: bool,
    world_to_clip: Option<Mat4>,
}

pub fn outlets(index: &Index, frame: &Frame) -> Vec<Outlet> {
    frame.views.iter().filter_map(|view| outlet(index, view)).collect()
}

fn outlet(index: &Index, view: &View) -> Option<Outlet> {
    let (viewport, mut shown) = match index.node(view.surface).clone().try_cast::<CanvasLayer>() {
        Ok(layer) => (layer.get_viewport()?, layer.is_visible()),
        Err(node) => (node.try_cast::<Viewport>().ok()?, true),
    };
    let (mut top, mut viewport_to_top) = (viewport.clone(), Affine2::IDENTITY);
    while let Some(parent) = top.get_parent() {
        let placed = match (top.clone().try_cast::<Window>(), parent.clone().try_cast::<SubViewportContainer>()) {
            (Ok(window), _) => {
                shown &= window.is_visible();
                let position = window.get_position();
                window.is_embedded().then(|| Affine2::from_translation(Vec2::new(position.x as f32, position.y as f32)))
            }
            (_, Ok(container)) => {
                shown &= container.is_visible_in_tree();
                let shrink = if container.is_stretch_enabled() { container.get_stretch_shrink() } else { 1 };
                Some(
                    affine2(container.get_global_transform_with_canvas())
                        * Affine2::from_scale(Vec2::splat(shrink as f32)),
                )
            }
            _ => None,
        };
        let Some(placed) = placed else { break };
        viewport_to_top = placed * affine2(top.get_final_transform()) * viewport_to_top;
        let is_window = top.is_class("Window");
        top = parent.get_viewport()?;
        // A window's position is in the viewport that embeds it, which need not be the nearest.
        while is_window && !top.is_embedding_subwindows() {
            top = top.get_parent()?.get_viewport()?;
        }
    }
    let world_to_clip = view.camera_3d.as_ref().and_then(|_| viewport.get_camera_3d()).map(|camera| {
        let projection = camera.get_camera_projection().cols.map(|column| [column.x, column.y, column.z, column.w]);
        Mat4::from_cols_array_2d(&projection) * Mat4::from(from_3d(camera.get_camera_transform()).inverse())
    });
    Some(Outlet { view: view.clone(), top: index.id_of(top.instance_id())?, viewport_to_top, shown, world_to_clip })
}

/// Corner `i` and corner `i ^ 1`, `i ^ 2` or `i ^ 4` share an edge.
fn box_corners(physical: &Physical) -> [Vec3; 8] {
    let (centre, [x, y, z]) = physical.world_box();
    let sign = |corner: usize, bit: usize| if corner & bit == 0 { -1.0 } else { 1.0 };
    std::array::from_fn(|corner| centre + x * sign(corner, 1) + y * sign(corner, 2) + z * sign(corner, 4))
}

pub fn around_2d(points: impl IntoIterator<Item = Vec2>) -> Option<[Vec2; 2]> {
    points.into_iter().map(|point| [point; 2]).reduce(|[low, high], [point, _]| [low.min(point), high.max(point)])
}

pub fn overlap([low, high]: [Vec2; 2], [other_low, other_high]: [Vec2; 2]) -> Option<[Vec2; 2]> {
    let meets = low.cmple(other_high).all() && high.cmpge(other_low).all();
    meets.then(|| [low.max(other_low), high.min(other_high)])
}

impl Outlet {
    /// The part of the top viewport that a node covers here.
    fn covered(&self, Place { space, physical, .. }: Place) -> Option<[Vec2; 2]> {
        let whole = [Vec2::ZERO, self.view.size];
        let corners = box_corners(physical);
        let own = if physical.has(flag::UNBOUNDED) {
            whole
        } else if space == Space::World3D {
            let world_to_clip = self.world_to_clip.filter(|_| self.view.shows(space, physical))?;
            let to_pixels = |clip: Vec4| (clip.xy() / clip.w * Vec2::new(0.5, -0.5) + 0.5) * self.view.size;
            around_2d(before_near_plane(corners.map(|corner| world_to_clip * corner.extend(1.0))).map(to_pixels))?
        } else {
            around_2d(corners.map(|corner| self.view.canvas_to_viewport.transform_point2(corner.truncate())))?
        };
        around_2d(overlap(own, whole)?.map(|corner| self.viewport_to_top.transform_point2(corner)))
    }
}

/// The corners of what is left of a box once the part behind the camera is cut off.
fn before_near_plane(corners: [Vec4; 8]) -> impl Iterator<Item = Vec4> {
    let ahead = |corner: Vec4| corner.z + corner.w;
    (0..8).filter(move |&corner| ahead(corners[corner]) >= 0.0).flat_map(move |corner| {
        let from = corners[corner];
        let behind = [1, 2, 4].map(|bit| corners[corner ^ bit]).into_iter().filter(move |to| ahead(*to) < 0.0);
        behind.map(move |to| from.lerp(to, ahead(from) / (ahead(from) - ahead(to)))).chain([from])
    })
}

/// Each top viewport that draws the node, with the part of it that the node covers; the main window first.
pub fn appearances(frame: &Frame, outlets: &[Outlet], id: NodeId) -> Vec<(NodeId, [Vec2; 2])> {
    let drawn = |place: &Place| place.physical.has(flag::VISIBLE) && !place.physical.has(flag::CLIPPED);
    let Some(place) = frame.place(id).filter(drawn) else { return Vec::new() };
    let (world, in_layer) = (frame.world(&place), frame.kind(place.surface).is_a("CanvasLayer"));
    let shares_world = |view: &View| {
        !in_layer && Some(view.world(place.space)) == world && !frame.kind(view.surface).is_a("CanvasLayer")
    };
    let mut through: Vec<&Outlet> = (outlets.iter())
        .filter(|outlet| outlet.shown && (outlet.view.surface == place.surface || shares_world(&outlet.view)))
        .collect();
    through.sort_by_key(|outlet| outlet.top != ROOT);
    through.into_iter().filter_map(|outlet| Some((outlet.top, outlet.covered(place)?))).collect()
}
