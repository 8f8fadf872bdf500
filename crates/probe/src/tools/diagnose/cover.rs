//! Opaque controls that are drawn over a node.

use super::report::{Cause, cause};
use super::scene::Scene;
use super::scene::ancestry::Reach;
use super::scene::memos::Filled;
use super::sight::{Sight, clippers};
use super::visibility::{CLEAR, tinted};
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
    let counts = |scene: &Scene, node| scene.raw(node, "z_index").booleanize() || scene.is_off(node, "z_as_relative");
    for carrier in scene.above(id, Reach::Carriers, counts) {
        total += scene.get(carrier, "z_index").unwrap_or(0);
        if scene.is_off(carrier, "z_as_relative") {
            break;
        }
    }
    total
}

/// Whether, of two canvas items of one layer and z index, the first is drawn later.
fn is_later(scene: &Scene, first: NodeId, second: NodeId) -> bool {
    const BEHIND: u8 = 0;
    const ITSELF: u8 = 1;
    const IN_FRONT: u8 = 2;
    let starts_anew = |scene: &Scene, node| scene.next_above(node, Reach::Carriers).is_none();
    let tops = [first, second].map(|id| scene.above(id, Reach::Carriers, starts_anew).next().unwrap_or(id));
    let is_one_piece = tops[0] == tops[1];
    let lines = if is_one_piece { [first, second] } else { tops }.map(|id| scene.frame.lineage(id).collect::<Vec<_>>());
    let shared = lines[0].iter().rev().zip(lines[1].iter().rev()).take_while(|(a, b)| a == b).count();
    // Of each, the branch in which it parts from the other.
    let [first, second] = lines.map(|line| match line.into_iter().nth_back(shared) {
        None => (ITSELF, 0),
        Some(id) if is_one_piece && scene.is_on(id, "show_behind_parent") => (BEHIND, scene.frame.node(id).order),
        Some(id) => (IN_FRONT, scene.frame.node(id).order),
    });
    first > second
}

/// Only where the order is certain.
fn is_drawn_over(scene: &Scene, cover: NodeId, id: NodeId) -> bool {
    if scene.space(id) == Space::World3D {
        return canvas_layer(scene, cover) >= 0;
    }
    if scene.frame.node(cover).surface != scene.frame.node(id).surface {
        return canvas_layer(scene, cover) > canvas_layer(scene, id);
    }
    let is_y_sorted =
        || scene.above(cover, Reach::Carriers, |scene, it| scene.is_on(it, "y_sort_enabled")).next().is_some();
    let (above, below) = (z_index(scene, cover), z_index(scene, id));
    above > below || above == below && !is_y_sorted() && is_later(scene, cover, id)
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
    let tints = tinted(scene, id).map(|carrier| (carrier, "modulate")).chain([(id, "self_modulate")]);
    (!is_shaded).then(|| {
        tints.filter_map(|(node, tint)| scene.get::<Color>(node, tint)).fold(own, |alpha, tint| alpha * tint.a)
    })
}

pub fn covered(scene: &Scene, sight: &Sight) -> Option<Cause> {
    let (id, viewport) = (sight.id, scene.viewport(sight.view.surface));
    let area = sight.on_screen(scene)?.map(|corner| corner.clamp(Vec3::ZERO, sight.view.size.extend(0.0)));
    let covers = |&cover: &NodeId| {
        cover != id
            && scene.viewport(cover) == viewport
            && fill_alpha(scene, cover).is_some_and(|alpha| alpha > 1.0 - CLEAR)
            && clippers(scene, cover).all(|above| Filled::new(scene, above).is_some_and(|clipper| clipper.holds(area)))
            && is_drawn_over(scene, cover, id)
    };
    let filled = scene.filled_controls.get_or_init(|| {
        let controls = scene.frame.of_kind(|kind| FILLED.iter().any(|class| kind.is_a(class)));
        controls.filter(|&id| scene.is_visible(id)).filter_map(|id| Filled::new(scene, id)).collect()
    });
    let cover = filled.iter().filter(|filled| filled.holds(area)).map(|filled| filled.id).find(covers)?;
    let why = format!("It is opaque, and drawn over all of {}.", scene.key(id));
    Some(cause(
        cover,
        "visible",
        true,
        why,
        "Hide it, or put it behind: earlier in the tree, or on a lower z_index or layer.",
    ))
}
