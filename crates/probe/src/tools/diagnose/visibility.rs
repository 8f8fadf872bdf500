//! What keeps a node from being seen, wherever a camera is.

use super::report::{Cause, cause};
use super::scene::Scene;
use super::scene::ancestry::Reach;
use godot::classes::base_material_3d::Transparency;
use godot::classes::{BaseMaterial3D, CanvasItem, Control, Material, MeshInstance3D, RenderingServer, SpriteFrames};
use godot::prelude::*;
use stage_model::node::{Family, NodeId, ROOT, Space};

/// Less than one step of an 8-bit colour.
pub const CLEAR: f32 = 1.0 / 255.0;
/// The engine keeps a scale that was set to zero just above it.
const NO_SCALE: f32 = 2e-5;
const DECORATIONS: &[&str] = &["Panel", "PanelContainer", "Separator", "SubViewportContainer"];

/// By class, the property without which it draws nothing.
const CONTENT: &[(&str, &str)] = &[
    ("MeshInstance3D", "mesh"),
    ("MeshInstance2D", "mesh"),
    ("MultiMeshInstance3D", "multimesh"),
    ("MultiMeshInstance2D", "multimesh"),
    ("Sprite2D", "texture"),
    ("Sprite3D", "texture"),
    ("TextureRect", "texture"),
    ("NinePatchRect", "texture"),
    ("AnimatedSprite2D", "sprite_frames"),
    ("AnimatedSprite3D", "sprite_frames"),
    ("Polygon2D", "polygon"),
    ("Line2D", "points"),
    ("Label", "text"),
    ("Label3D", "text"),
    ("TileMapLayer", "tile_set"),
    ("TileMapLayer", "enabled"),
    ("GridMap", "mesh_library"),
    ("GPUParticles3D", "draw_pass_1"),
    ("CPUParticles3D", "mesh"),
    ("GPUParticles2D", "emitting"),
    ("GPUParticles3D", "emitting"),
    ("CPUParticles2D", "emitting"),
    ("CPUParticles3D", "emitting"),
];

fn draws_by_script(scene: &Scene, id: NodeId) -> bool {
    let has_script = scene.frame.kind(id).script.is_some();
    scene.space(id).dimensions() == 2 && has_script && scene.index.node(id).has_method("_draw")
}

pub fn draws(scene: &Scene, id: NodeId) -> bool {
    match scene.frame.kind(id).family {
        Family::Visual | Family::Map | Family::Widget => true,
        _ => scene.is_any(id, DECORATIONS) || draws_by_script(scene, id),
    }
}

pub fn hidden(scene: &Scene, &id: &NodeId) -> Vec<Cause> {
    let mut chain: Vec<NodeId> = scene.above(id, Reach::Run, |scene, node| scene.is_off(node, "visible")).collect();
    let top = scene.above(id, Reach::Run, |scene, node| scene.next_above(node, Reach::Run).is_none()).next();
    // A canvas layer hides only what hangs directly from it, a window all that it holds.
    let above = top.map_or(Some(id), |top| scene.parent(top).filter(|_| scene.space(id) != Space::World3D));
    chain.extend(above.filter(|&layer| scene.index.facts(layer).is_canvas_layer));
    chain.extend(scene.above(id, Reach::Tree, |scene, window| window != ROOT && scene.is(window, "Window")));
    let told = |hider: NodeId| {
        let why = if hider == id { "It is hidden." } else { "It is hidden, and so is all below it." };
        let in_tabs = scene.parent(hider).is_some_and(|parent| scene.is(parent, "TabContainer"));
        cause(hider, "visible", false, why, if in_tabs { "Switch to its tab." } else { "Set it to true." })
    };
    chain.into_iter().filter(|&node| scene.is_off(node, "visible")).map(told).collect()
}

fn clear(scene: &Scene, id: NodeId, property: &'static str, why: &'static str) -> Option<Cause> {
    (scene.get::<Color>(id, property)?.a < CLEAR)
        .then(|| cause(id, property, scene.shown(id, property), why, format!("Set {property}:a to 1.")))
}

/// Itself and those above it whose `modulate` changes its alpha.
pub fn tinted(scene: &Scene, id: NodeId) -> impl Iterator<Item = NodeId> {
    let tints = |scene: &Scene, node| scene.cast::<CanvasItem>(node).is_some_and(|item| item.get_modulate().a != 1.0);
    scene.above(id, Reach::Carriers, tints)
}

pub fn transparent(scene: &Scene, &id: &NodeId) -> Vec<Cause> {
    tinted(scene, id)
        .filter_map(|node| clear(scene, node, "modulate", "Alpha 0 makes it and all below it transparent."))
        .collect()
}

pub fn zero_scale(scene: &Scene, &id: &NodeId) -> Option<Cause> {
    fn is_flat(scale: &[f32]) -> bool {
        scale.iter().filter(|axis| axis.abs() < NO_SCALE).count() >= scale.len() - 1
    }
    let flattens = |scene: &Scene, node| match scene.get::<Transform3D>(node, "transform") {
        Some(transform) => is_flat(&transform.basis.to_cols().map(Vector3::length)),
        None => scene.get::<Vector2>(node, "scale").is_some_and(|scale| is_flat(&scale.to_array())),
    };
    let node = scene.above(id, Reach::Carriers, flattens).next()?;
    let why = "A scale of zero shrinks it and all below it to nothing.";
    Some(cause(node, "scale", scene.shown(node, "scale"), why, "Set it to 1 on each axis."))
}

pub fn not_finite(scene: &Scene, &id: &NodeId) -> Option<Cause> {
    (!scene.transform(id).is_finite()).then_some(())?;
    let is_own =
        |scene: &Scene, node| scene.next_above(node, Reach::Run).is_none_or(|it| scene.transform(it).is_finite());
    let source = scene.above(id, Reach::Run, is_own).next()?;
    let position = scene.raw(source, "position");
    let property = if position.call("is_finite", &[]).booleanize() { "transform" } else { "position" };
    let why = "With NaN or INF in its transform, it and all below it are nowhere.";
    Some(cause(source, property, scene.shown(source, property), why, "Look for a division by zero where it is moved."))
}

pub fn canvas_culled(scene: &Scene, &id: &NodeId) -> Option<Cause> {
    let own = scene.view(id).filter(|_| scene.space(id).dimensions() == 2)?;
    let views = stage_model::view::audience(&scene.frame.views, own, scene.space(id));
    let masks = views.iter().filter_map(|view| scene.get::<u32>(scene.viewport(view.surface), "canvas_cull_mask"));
    let mask = masks.fold(0, |all, mask| all | mask);
    let layer = |node: NodeId| scene.get::<u32>(node, "visibility_layer").unwrap_or(1);
    // One with its parent's layers is culled only if that is.
    let differs = |scene: &Scene, node| {
        let parent = scene.next_above(node, Reach::Carriers);
        parent.is_none_or(|parent| scene.raw(parent, "visibility_layer") != scene.raw(node, "visibility_layer"))
    };
    let mut suspects = [id].into_iter().chain(scene.above(id, Reach::Carriers, differs));
    let node = suspects.find(|&node| layer(node) & mask == 0)?;
    let why = format!("It shares no bit with the viewport's canvas_cull_mask, {mask}.");
    Some(cause(node, "visibility_layer", layer(node), why, "Give the two a layer in common."))
}

pub fn viewport_not_drawn(scene: &Scene, &id: &NodeId) -> Option<Cause> {
    let viewport = scene.viewport(id);
    if scene.space(id) == Space::World3D && scene.is_on(viewport, "disable_3d") {
        return Some(cause(viewport, "disable_3d", true, "The viewport draws no 3D.", "Set it to false."));
    }
    // A container switches its viewport off while it is hidden itself.
    let is_managed = scene.is(scene.parent(viewport)?, "SubViewportContainer");
    (!is_managed && scene.get(viewport, "render_target_update_mode") == Some(0)).then(|| {
        cause(viewport, "render_target_update_mode", "disabled", "The viewport is not redrawn.", "Set it to always.")
    })
}

pub fn nothing_to_draw(scene: &Scene, &id: &NodeId) -> Option<Cause> {
    (!draws_by_script(scene, id)).then_some(())?;
    let is_empty = |(class, property): &&(&str, &str)| scene.is(id, class) && !scene.raw(id, property).booleanize();
    if let Some((_, property)) = CONTENT.iter().find(is_empty) {
        return Some(cause(
            id,
            property,
            scene.shown(id, property),
            "It has nothing to draw.",
            format!("Set {property}."),
        ));
    }
    let (frames, animation) =
        (scene.get::<Gd<SpriteFrames>>(id, "sprite_frames")?, scene.get::<StringName>(id, "animation")?);
    (!frames.has_animation(&animation) || frames.get_frame_count(&animation) == 0)
        .then(|| cause(id, "animation", animation.to_string(), "That animation has no frames.", "Choose one that has."))
}

/// The material of each surface, with the property that leads to it.
pub fn materials(scene: &Scene, id: NodeId) -> Vec<(&'static str, Option<Gd<Material>>)> {
    if let Some(material) = scene.get(id, "material_override") {
        return vec![("material_override", Some(material))];
    }
    let Some(instance) = scene.cast::<MeshInstance3D>(id) else { return vec![("material", scene.get(id, "material"))] };
    let surface = |place: i32| {
        let is_overridden = instance.get_surface_override_material(place).is_some();
        (if is_overridden { "surface_material_override" } else { "mesh" }, instance.get_active_material(place))
    };
    (0..instance.get_surface_override_material_count()).map(surface).collect()
}

/// Its own colour or material lets everything through.
pub fn see_through(scene: &Scene, &id: &NodeId) -> Option<Cause> {
    const SHADOWS_ONLY: i64 = 3;
    let why = "Alpha 0 makes it transparent.";
    let colours = ["self_modulate", "color", "default_color", "modulate"];
    let own = colours.into_iter().filter(|&colour| colour != "modulate" || scene.space(id) == Space::World3D);
    if let Some(found) = own.into_iter().find_map(|property| clear(scene, id, property, why)) {
        return Some(found);
    }
    if scene.get(id, "visible_characters") == Some(0) {
        return Some(cause(id, "visible_characters", 0, "None of its text is shown.", "Set it to -1."));
    }
    if scene.get(id, "cast_shadow") == Some(SHADOWS_ONLY) {
        return Some(cause(id, "cast_shadow", "shadows_only", "Only its shadow is drawn.", "Set it to on."));
    }
    let fades = || RenderingServer::singleton().get_current_rendering_method() == "forward_plus";
    if scene.get::<f32>(id, "transparency").is_some_and(|transparency| transparency > 1.0 - CLEAR) && fades() {
        return Some(cause(id, "transparency", 1, "It is wholly transparent.", "Set it to 0."));
    }
    let is_clear = |material: &Option<Gd<Material>>| {
        let standard = material.clone().and_then(|material| material.try_cast::<BaseMaterial3D>().ok());
        standard.is_some_and(|it| it.get_transparency() != Transparency::DISABLED && it.get_albedo().a < CLEAR)
    };
    let materials = materials(scene, id);
    let (property, _) = materials.first().filter(|_| materials.iter().all(|(_, material)| is_clear(material)))?;
    Some(cause(id, property, "albedo_color:a 0", why, "Set the material's albedo_color:a to 1."))
}

pub fn zero_size(scene: &Scene, &id: &NodeId) -> Option<Cause> {
    // Text and a script's drawing may reach past a control's rectangle.
    let overflows = draws_by_script(scene, id) || scene.is(id, "Label") && !scene.is_on(id, "clip_text");
    no_size(scene, id).filter(|_| !overflows)
}

pub fn no_size(scene: &Scene, id: NodeId) -> Option<Cause> {
    let size = scene.cast::<Control>(id)?.get_size();
    let is_laid_out = scene.is(scene.parent(id)?, "Container");
    let fix = if is_laid_out {
        "Set custom_minimum_size or expand flags: its container sizes it."
    } else {
        "Set its size or anchors."
    };
    (size.x <= 0.0 || size.y <= 0.0).then(|| cause(id, "size", scene.shown(id, "size"), "It has no area.", fix))
}
