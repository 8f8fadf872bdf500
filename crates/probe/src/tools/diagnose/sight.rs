//! What keeps a camera, or a 2D view, from showing a node that draws.

use super::report::{Cause, cause};
use super::scene::Scene;
use super::scene::ancestry::Reach;
use crate::engine::geometry::{Corners, around, transformed};
use crate::physics::vector3;
use glam::{Vec3, Vec4};
use godot::classes::Camera3D;
use serde_json::Value;
use stage_model::node::{NodeId, Space};
use stage_model::show;
use stage_model::state::{Physical, flag};
use stage_model::view::View;

pub struct Sight {
    pub id: NodeId,
    pub view: View,
    /// Unbounded where its size is not known.
    pub physical: Physical,
}

impl Sight {
    pub fn new(scene: &Scene, id: NodeId, view: &View) -> Self {
        let is_guess =
            scene.is_any(id, &["GPUParticles3D", "CPUParticles3D", "Sprite3D", "AnimatedSprite3D", "Label3D"]);
        let bounds = scene.own_box(id).filter(|[low, high]| high.x < 1e20 && (low != high || !is_guess));
        let mut physical = Physical { bounds: bounds.unwrap_or_default(), ..Physical::default() };
        physical.set_transform(scene.transform(id));
        physical.set(flag::UNBOUNDED, bounds.is_none() && !is_guess);
        Self { id, view: view.clone(), physical }
    }

    /// To one point of its own space.
    pub fn shrink_to(&mut self, point: Vec3) {
        self.physical.bounds = [point; 2];
        self.physical.set(flag::UNBOUNDED, false);
    }

    pub fn camera(&self, scene: &Scene) -> Option<NodeId> {
        self.view.camera(Space::World3D).filter(|_| scene.space(self.id) == Space::World3D)
    }

    /// The corners of its bounds in the world, drawn in towards the middle by `share`.
    pub fn corners(&self, share: f32) -> Option<[Vec3; 8]> {
        let (centre, axes) = self.physical.world_box();
        let side = |corner: usize, axis: usize| axes[axis] * if corner >> axis & 1 == 1 { share } else { -share };
        let corners = std::array::from_fn(|corner| centre + (0..3).map(|axis| side(corner, axis)).sum::<Vec3>());
        (!self.physical.has(flag::UNBOUNDED)).then_some(corners)
    }

    /// In its viewport's pixels.
    pub fn on_screen(&self, scene: &Scene) -> Option<Corners> {
        let corners = self.corners(1.0)?;
        let Some(camera) = self.camera(scene).and_then(|camera| scene.cast::<Camera3D>(camera)) else {
            return around(
                corners.map(|corner| self.view.canvas_to_viewport.transform_point2(corner.truncate()).extend(0.0)),
            );
        };
        let corners = corners.map(vector3);
        if corners.iter().any(|&corner| camera.is_position_behind(corner)) {
            return Some([Vec3::ZERO, self.view.size.extend(0.0)]);
        }
        around(corners.map(|corner| crate::engine::geometry::flat(camera.unproject_position(corner))))
    }
}

pub fn no_camera(scene: &Scene, sight: &Sight) -> Option<Cause> {
    (scene.space(sight.id) == Space::World3D && sight.view.camera_3d.is_none()).then_some(())?;
    let (viewport, why) = (sight.view.surface, "With no current camera, no 3D is drawn.");
    let is_spare = |&id: &NodeId| scene.is(id, "Camera3D") && scene.viewport(id) == viewport;
    Some(match scene.children.walk(viewport).find(is_spare) {
        Some(camera) => cause(camera, "current", false, why, "Set it to true."),
        None => cause(viewport, "camera_3d", Value::Null, why, "Add a Camera3D."),
    })
}

pub fn camera_culled(scene: &Scene, sight: &Sight) -> Option<Cause> {
    let camera = sight.camera(scene)?;
    let (layers, mask) = (scene.get::<u32>(sight.id, "layers")?, scene.get::<u32>(camera, "cull_mask")?);
    (layers & mask == 0).then(|| {
        let why = format!("It shares no bit with {}'s cull_mask, {mask}.", scene.key(camera));
        cause(sight.id, "layers", layers, why, "Give the two a layer in common.")
    })
}

pub fn out_of_view(scene: &Scene, sight: &Sight) -> Option<Cause> {
    let (id, view) = (sight.id, &sight.view);
    // A parallax layer repeats its children away from where they are.
    let is_parallax = |scene: &Scene, above| scene.is_any(above, &["Parallax2D", "ParallaxLayer"]);
    let repeats = scene.above(id, Reach::Run, is_parallax).next().is_some();
    (!repeats && !view.shows(scene.space(id), &sight.physical)).then_some(())?;
    let fix = "Move it or the camera.";
    let Some(camera) = view.camera_3d.as_ref().filter(|_| scene.space(id) == Space::World3D) else {
        let to_canvas = view.canvas_to_viewport.inverse();
        let seen = around([glam::Vec2::ZERO, view.size].map(|corner| to_canvas.transform_point2(corner).extend(0.0)))?;
        let [from, to] = seen.map(|corner| scene.point(id, corner.round()));
        let why = format!("It is off screen: the view spans {from} to {to}.");
        return Some(cause(
            id,
            "global_position",
            scene.position(id),
            why,
            if view.camera_2d.is_some() { fix } else { "Move it." },
        ));
    };
    let corners = sight.corners(1.0)?;
    let is_outside = |plane: &Vec4| corners.iter().all(|corner| plane.truncate().dot(*corner) > plane.w);
    let (name, to_middle) = (scene.key(camera.node), sight.physical.world_box().0 - camera.position);
    let depth = to_middle.dot(camera.frustum[1].truncate());
    let plane = |property: &'static str, fix: &'static str| {
        let why = format!("{} is {} ahead of the camera, outside this plane.", scene.key(id), show::rounded(depth, 2));
        Some(cause(camera.node, property, scene.shown(camera.node, property), why, fix))
    };
    // The planes are near, far, left, top, right and bottom.
    let place = match [2, 3, 4, 5, 0, 1].into_iter().find(|&plane| is_outside(&camera.frustum[plane]))? {
        _ if depth <= 0.0 => "behind",
        0 => return plane("near", "Lower it."),
        1 => return plane("far", "Raise it, or bring them closer."),
        2 => "left of the view of",
        3 => "above the view of",
        4 => "right of the view of",
        _ => "below the view of",
    };
    let why = format!("It is {place} {name}, which is at {}.", scene.position(camera.node));
    Some(cause(id, "global_position", scene.position(id), why, fix))
}

pub fn out_of_range(scene: &Scene, sight: &Sight) -> Option<Cause> {
    let id = sight.camera(scene).map(|_| sight.id)?;
    let distance = sight.physical.world_box().0.distance(sight.view.eye(Space::World3D));
    let limit = |property: &str| {
        let margin: f32 = scene.get(id, &format!("{property}_margin"))?;
        scene.get::<f32>(id, property).filter(|&limit| limit > 0.0).map(|limit| (limit, margin))
    };
    let (begin, end) = ("visibility_range_begin", "visibility_range_end");
    let too_near = limit(begin).filter(|(limit, margin)| distance < limit - margin).map(|_| begin);
    let property = too_near.or(limit(end).filter(|(limit, margin)| distance > limit + margin).map(|_| end))?;
    let why = format!("The camera is {} away, outside its range.", show::rounded(distance, 2));
    Some(cause(id, property, scene.shown(id, property), why, "Widen the range; 0 is no limit."))
}

/// Itself and those above it that cut off what is outside their rectangle.
pub fn clippers(scene: &Scene, id: NodeId) -> impl Iterator<Item = NodeId> {
    scene.above(id, Reach::Carriers, |scene, above| scene.is_on(above, "clip_contents"))
}

pub fn clipped(scene: &Scene, sight: &Sight) -> Option<Cause> {
    let corners = around(sight.corners(1.0)?)?;
    let cuts_away = |&above: &NodeId| {
        above != sight.id
            && scene.own_box(above).is_some_and(|[low, high]| {
                let [own_low, own_high] = transformed(corners, scene.transform(above).inverse());
                own_low.truncate().cmpge(high.truncate()).any() || own_high.truncate().cmple(low.truncate()).any()
            })
    };
    let clipper = clippers(scene, sight.id).find(cuts_away)?;
    let fix = match scene.is(clipper, "ScrollContainer") {
        true => "Scroll to it.",
        false => "Move it inside, or set clip_contents to false.",
    };
    Some(cause(
        clipper,
        "clip_contents",
        true,
        format!("It cuts off {}, outside its rectangle.", scene.key(sight.id)),
        fix,
    ))
}
