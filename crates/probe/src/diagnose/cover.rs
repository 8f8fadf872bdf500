//! Opaque controls that are drawn over a node.

use super::report::{Cause, cause};
use super::scene::Scene;
use super::sight::Sight;
use super::visibility::CLEAR;
use crate::geometry::Corners;
use glam::Vec3;
use godot::classes::{Control, StyleBoxFlat};
use godot::prelude::*;
use stage_model::node::{NodeId, Space};

const FILLED: &[&str] = &["ColorRect", "Panel", "PanelContainer"];

pub fn canvas_layer(scene: &Scene, id: NodeId) -> i64 {
    scene.get(scene.frame.node(id).surface, "layer").unwrap_or(0)
}

fn z_index(scene: &Scene, id: NodeId) -> i64 {
    let mut total = 0;
    for carrier in scene.carriers(id) {
        total += scene.get(carrier, "z_index").unwrap_or(0);
        if scene.is_off(carrier, "z_as_relative") {
            break;
        }
    }
    total
}

/// Sorts canvas items of one layer and z index as they are drawn.
fn tree_order(scene: &Scene, id: NodeId) -> (Vec<u32>, Vec<(u8, u32)>) {
    const BEHIND: u8 = 0;
    const ITSELF: u8 = 1;
    const IN_FRONT: u8 = 2;
    let mut carriers: Vec<NodeId> = scene.carriers(id).collect();
    let mut top: Vec<u32> =
        scene.frame.lineage(carriers.pop().unwrap_or(id)).map(|id| scene.frame.node(id).order).collect();
    top.reverse();
    let place = |&id: &NodeId| {
        (if scene.is_on(id, "show_behind_parent") { BEHIND } else { IN_FRONT }, scene.frame.node(id).order)
    };
    (top, carriers.iter().rev().map(place).chain([(ITSELF, 0)]).collect())
}

/// Whether a control is offered the mouse before another: on a higher layer, or later in the tree.
pub fn may_precede(scene: &Scene, control: NodeId, other: NodeId) -> bool {
    let place = |id: NodeId| {
        let mut orders: Vec<u32> = scene.frame.lineage(id).map(|above| scene.frame.node(above).order).collect();
        orders.reverse();
        (canvas_layer(scene, id), orders)
    };
    place(control) > place(other)
}

/// Only where the order is certain.
fn is_drawn_over(scene: &Scene, cover: NodeId, id: NodeId) -> bool {
    if scene.space(id) == Space::World3D {
        return canvas_layer(scene, cover) >= 0;
    }
    if scene.frame.node(cover).surface != scene.frame.node(id).surface {
        return canvas_layer(scene, cover) > canvas_layer(scene, id);
    }
    let is_y_sorted = || scene.carriers(cover).any(|carrier| scene.is_on(carrier, "y_sort_enabled"));
    let (above, below) = (z_index(scene, cover), z_index(scene, id));
    above > below || above == below && !is_y_sorted() && tree_order(scene, cover) > tree_order(scene, id)
}

/// The alpha of what a plain control fills its rectangle with; `None` where that is not known.
pub fn fill_alpha(scene: &Scene, id: NodeId) -> Option<f32> {
    let own = if scene.is(id, "ColorRect") {
        scene.get::<Color>(id, "color")?.a
    } else {
        let panel = scene.cast::<Control>(id).filter(|_| scene.is_any(id, FILLED))?;
        let style = panel.get_theme_stylebox("panel")?.try_cast::<StyleBoxFlat>().ok()?;
        style.is_draw_center_enabled().then(|| style.get_bg_color().a)?
    };
    let is_shaded = scene.raw(id, "material").booleanize() || scene.is_on(id, "use_parent_material");
    let tints = scene.carriers(id).map(|carrier| (carrier, "modulate")).chain([(id, "self_modulate")]);
    (!is_shaded).then(|| {
        tints.filter_map(|(node, tint)| scene.get::<Color>(node, tint)).fold(own, |alpha, tint| alpha * tint.a)
    })
}

/// Whether the control's rectangle holds this part of the screen.
fn holds(scene: &Scene, control: NodeId, [low, high]: Corners) -> bool {
    let Some(control) = scene.cast::<Control>(control) else { return false };
    let to_screen = control.get_global_transform_with_canvas();
    let rect = Rect2::new(Vector2::ZERO, control.get_size()).grow(0.01);
    let corners = [(low.x, low.y), (low.x, high.y), (high.x, low.y), (high.x, high.y)].map(Vector2::from_tuple);
    to_screen.determinant() != 0.0
        && corners.iter().all(|&corner| rect.contains_point(to_screen.affine_inverse() * corner))
}

pub fn covered(scene: &Scene, sight: &Sight) -> Option<Cause> {
    let (id, viewport) = (sight.id, scene.viewport(sight.view.surface));
    let area = sight.on_screen(scene)?.map(|corner| corner.clamp(Vec3::ZERO, sight.view.size.extend(0.0)));
    let covers = |&cover: &NodeId| {
        cover != id
            && holds(scene, cover, area)
            && scene.viewport(cover) == viewport
            && fill_alpha(scene, cover).is_some_and(|alpha| alpha > 1.0 - CLEAR)
            && scene.carriers(cover).all(|above| !scene.is_on(above, "clip_contents") || holds(scene, above, area))
            && is_drawn_over(scene, cover, id)
    };
    let filled = scene.filled_controls.get_or_init(|| {
        let controls = scene.frame.nodes.iter().map(|(id, _)| id).filter(|&id| scene.space(id) == Space::Ui);
        controls.filter(|&id| scene.is_any(id, FILLED) && scene.is_visible(id)).collect()
    });
    let cover = filled.iter().copied().find(covers)?;
    let why = format!("It is opaque, and drawn over all of {}.", scene.key(id));
    Some(cause(
        cover,
        "visible",
        true,
        why,
        "Hide it, or put it behind: earlier in the tree, or on a lower z_index or layer.",
    ))
}
