//! What keeps a node from taking a left click on the point that `play` would click.

use super::collider::{self, Collider};
use super::report::{Cause, cause};
use super::scene::Scene;
use super::scene::ancestry::Reach;
use super::sight::{self, Sight};
use super::visibility::{self, CLEAR};
use super::{cover, shapes};
use crate::engine::geometry::flat;
use crate::objects::pointer;
use godot::classes::control::{MouseBehaviorRecursive, MouseFilter};
use godot::classes::input::MouseMode;
use godot::classes::{Control, Input};
use godot::prelude::*;
use stage_model::Result;
use stage_model::node::{Family, NodeId, ROOT, Space};

pub const BUTTON_SIGNALS: &[&str] = &["pressed", "toggled", "button_down", "button_up", "gui_input"];
/// Controls that do something of their own with a click.
const SELF_SERVING: &[&str] =
    &["OptionButton", "MenuButton", "ColorPickerButton", "SplitContainer", "SubViewportContainer"];

pub struct Target {
    id: NodeId,
    /// `None` for a body or area, which gets its clicks from physics picking.
    pub control: Option<Gd<Control>>,
    /// In the main window's pixels.
    pub point: Result<Vector2>,
    /// The controls that the click reaches, the one on top first.
    pub reached: Vec<NodeId>,
}

impl Target {
    pub fn new(scene: &Scene, id: NodeId) -> Self {
        let point = pointer::click_point(scene.index, id);
        let top = point.as_ref().ok().and_then(|&point| pointer::receiver(scene.index, point));
        // A control answers for its internal parts, whatever they do with the click.
        let first = top.and_then(|top| pointer::shown_node(scene.index, top.upcast()));
        let passed =
            first.and_then(|first| scene.cast::<Control>(first).cloned()).into_iter().flat_map(pointer::passed_to);
        let above =
            passed.filter_map(|control| scene.index.id_of(control.instance_id())).filter(|&id| Some(id) != first);
        Self { id, control: scene.cast(id).cloned(), point, reached: first.into_iter().chain(above).collect() }
    }

    /// The control that ends the click's way before it gets here.
    fn interceptor(&self, scene: &Scene) -> Option<NodeId> {
        let stops = |&id: &NodeId| scene.cast(id).is_some_and(|control| filter(control) == MouseFilter::STOP);
        let is_holder = |id: NodeId| scene.is(id, "SubViewportContainer") && scene.holds(id, self.id);
        match self.control {
            _ if self.reached.contains(&self.id) => None,
            Some(_) if self.reached.iter().any(|&id| scene.holds(self.id, id)) => self.reached.last().copied(),
            Some(_) => self.reached.first().copied(),
            None => self.reached.iter().copied().take_while(|&id| !is_holder(id)).find(stops),
        }
    }
}

fn filter(control: &Gd<Control>) -> MouseFilter {
    control.get_mouse_filter_with_override()
}

pub fn shown(point: Vector2) -> serde_json::Value {
    stage_model::show::vector(&point.to_array(), 0)
}

pub fn hidden(scene: &Scene, target: &Target) -> Vec<Cause> {
    visibility::hidden(scene, &target.id)
}

pub fn ignores_mouse(scene: &Scene, target: &Target) -> Option<Cause> {
    let control = target.control.as_ref().filter(|control| filter(control) == MouseFilter::IGNORE)?;
    if control.get_mouse_filter() == MouseFilter::IGNORE {
        return Some(cause(target.id, "mouse_filter", "ignore", "It lets every click through.", "Set it to stop."));
    }
    let mutes = |&id: &NodeId| {
        scene
            .cast::<Control>(id)
            .is_some_and(|it| it.get_mouse_behavior_recursive() == MouseBehaviorRecursive::DISABLED)
    };
    let why = "It and the controls below it ignore the mouse.";
    Some(cause(
        scene.line(target.id, Reach::Run).find(mutes)?,
        "mouse_behavior_recursive",
        "disabled",
        why,
        "Set it to inherited.",
    ))
}

pub fn not_pickable(scene: &Scene, target: &Target) -> Vec<Cause> {
    let (id, viewport) = (target.id, scene.viewport(target.id));
    let Some(collider) = Collider::of(scene, id) else { return Vec::new() };
    let switches = [(id, "input_pickable"), (id, "input_ray_pickable"), (viewport, "physics_object_picking")];
    let off = switches.into_iter().filter(|&(node, property)| scene.is_off(node, property));
    let mut causes: Vec<Cause> = off
        .map(|(node, property)| cause(node, property, false, "Picking is switched off.", "Set it to true."))
        .collect();
    if collider.layer(scene) == 0 {
        causes.push(cause(id, "collision_layer", 0, "Picking finds only what is on a layer.", "Put it on one."));
    }
    causes.extend(shapes::no_working_shape(scene, &collider));
    causes
}

pub fn disabled(scene: &Scene, target: &Target) -> Option<Cause> {
    let id = target.id;
    if scene.is_on(id, "disabled") {
        return Some(cause(id, "disabled", true, "A disabled button cannot be pressed.", "Set it to false."));
    }
    if scene.is_off(id, "editable") {
        return Some(cause(id, "editable", false, "It takes the click, but cannot be changed.", "Set it to true."));
    }
    let mask = scene.get::<i64>(id, "button_mask").filter(|mask| mask & 1 == 0)?;
    Some(cause(
        id,
        "button_mask",
        mask,
        "It does not answer the left mouse button.",
        format!("Set it to {}.", mask | 1),
    ))
}

pub fn no_area(scene: &Scene, target: &Target) -> Option<Cause> {
    let id = target.id;
    (!target.reached.contains(&id)).then_some(())?;
    visibility::no_size(scene, id)
        .or_else(|| visibility::zero_scale(scene, &id))
        .or_else(|| visibility::not_finite(scene, &id))
}

pub fn not_processed(scene: &Scene, target: &Target) -> Option<Cause> {
    let id = Some(target.id).filter(|&id| !scene.index.node(id).can_process())?;
    if let Some(owner) = collider::disabler(scene, id) {
        return Some(collider::disabled_processing(scene, owner, "What is disabled gets no input.".into()));
    }
    if scene.game.tree.is_paused() {
        let (why, fix) = ("The game is paused, and it pauses with it.", "Set it to always, here or on its menu.");
        return Some(cause(
            id,
            "process_mode",
            scene.index.node(id).get_process_mode().as_str().to_lowercase(),
            why,
            fix,
        ));
    }
    let (owner, _) = collider::process_owner(scene, id)?;
    Some(cause(
        owner,
        "process_mode",
        "when_paused",
        "It gets input only while the game is paused.",
        "Set it to always.",
    ))
}

pub fn input_off(scene: &Scene, target: &Target) -> Option<Cause> {
    if let Some(viewport) = scene.frame.lineage(target.id).find(|&above| scene.is_on(above, "gui_disable_input")) {
        return Some(cause(viewport, "gui_disable_input", true, "The viewport takes no input.", "Set it to false."));
    }
    let windows = scene.frame.views.iter().map(|view| view.surface).filter(|&window| window != ROOT);
    let modal = windows.filter(|&window| scene.is_on(window, "visible") && scene.is_on(window, "exclusive"));
    let innermost = modal.max_by_key(|&window| scene.frame.lineage(window).count());
    if let Some(window) = innermost.filter(|&window| !scene.holds(window, target.id)) {
        return Some(cause(
            window,
            "exclusive",
            true,
            "While this window is open, nothing behind it gets input.",
            "Close it.",
        ));
    }
    let why = "The mouse is captured, so a person has no pointer.";
    (Input::singleton().get_mouse_mode() == MouseMode::CAPTURED)
        .then(|| cause(ROOT, "Input.mouse_mode", "captured", why, "Set it to visible."))
}

pub fn out_of_reach(scene: &Scene, target: &Target) -> Option<Cause> {
    let id = Some(target.id).filter(|&id| scene.is_visible(id) && no_area(scene, target).is_none())?;
    let mut middle = Sight::new(scene, id, scene.view(id)?);
    middle.shrink_to(target.control.as_ref().map_or(glam::Vec3::ZERO, |control| flat(control.get_size() / 2.0)));
    let is_clipped =
        || sight::clipped(scene, &middle).filter(|_| target.control.is_some() && !target.reached.contains(&id));
    // The rest of it may well be in view.
    let of_point =
        |cause: Cause| Cause { why: cause.why.replacen("It is", "The point to click is", 1).into(), ..cause };
    is_clipped()
        .or_else(|| sight::no_camera(scene, &middle))
        .or_else(|| sight::out_of_view(scene, &middle).map(of_point))
}

pub fn intercepted(scene: &Scene, target: &Target) -> Option<Cause> {
    let id = target.id;
    // What lies behind a control that lets the click through is not to blame.
    let is_in_the_way = scene.is_visible(id)
        && ignores_mouse(scene, target).is_none()
        && no_area(scene, target).is_none()
        && out_of_reach(scene, target).is_none();
    let (name, point) = (scene.key(id), *target.point.as_ref().ok().filter(|_| is_in_the_way)?);
    let lies_over = |&window: &NodeId| {
        let rect = scene.get::<Vector2i>(window, "position").zip(scene.get::<Vector2i>(window, "size"));
        let inside = crate::engine::window::root_of(&scene.game.tree).get_final_transform().affine_inverse() * point;
        !scene.holds(window, id)
            && scene.is_on(window, "visible")
            && rect.is_some_and(|(corner, size)| Rect2i::new(corner, size).to_rect2().contains_point(inside))
    };
    if let Some(window) = scene.frame.views.iter().map(|view| view.surface).find(lies_over) {
        return Some(cause(window, "visible", true, format!("This window lies over {name}."), "Close or move it."));
    }
    let Some((other, control)) =
        target.interceptor(scene).and_then(|other| Some((other, scene.cast::<Control>(other)?)))
    else {
        let is_lost = target.control.is_some() && !target.reached.contains(&id) && input_off(scene, target).is_none();
        let why = format!("A click at {} does not get to it.", shown(point));
        return is_lost.then(|| cause(id, "global_position", scene.position(id), why, "Close what is open over it."));
    };
    let (layer, own_layer) = (cover::canvas_layer(scene, other), cover::canvas_layer(scene, id));
    let how = match scene.space(id) {
        Space::Ui if scene.holds(id, other) => "as its child".into(),
        Space::Ui if layer != own_layer => format!("from canvas layer {layer}, above {own_layer}"),
        Space::Ui => "by tree order, which z_index does not change".into(),
        _ => "as controls come before picking".into(),
    };
    let unseen = if is_unseen(scene, other) { "Though invisible, this" } else { "This" };
    let why = format!("{unseen} {} takes the click meant for {name}, {how}.", scene.frame.kind(other).class);
    let value = if filter(control) == MouseFilter::STOP { "stop" } else { "pass" };
    Some(cause(other, "mouse_filter", value, why, "Set it to ignore, or hide or move it."))
}

pub fn is_unseen(scene: &Scene, id: NodeId) -> bool {
    !visibility::draws(scene, id)
        || !visibility::transparent(scene, &id).is_empty()
        || cover::fill_alpha(scene, id).is_some_and(|alpha| alpha < CLEAR)
}

/// For the sweep: why a button that looks free does not get its click.
pub fn swallowed(scene: &Scene, id: NodeId) -> Option<Cause> {
    intercepted(scene, &Target::new(scene, id)).filter(|_| visibility::transparent(scene, &id).is_empty())
}

pub fn handles_input(scene: &Scene, id: NodeId) -> bool {
    let handlers = ["_gui_input", "_input_event", "_pressed", "_toggled", "_get_drag_data", "_can_drop_data"];
    scene.is_heard(id, BUTTON_SIGNALS)
        || scene.is_heard(id, &["input_event"])
        || scene.is_any(id, SELF_SERVING)
        || handlers.iter().any(|&handler| scene.index.node(id).has_method(handler))
}

pub fn nothing_listens(scene: &Scene, target: &Target) -> Option<Cause> {
    let id = target.id;
    let signal = match scene.frame.kind(id).family {
        _ if target.control.is_none() => "input_event",
        // A toggle keeps its state for whoever asks, and a link opens by itself.
        Family::Widget if scene.is_off(id, "toggle_mode") && !scene.raw(id, "uri").booleanize() => "pressed",
        Family::Widget if !scene.is(id, "Label") => return None,
        _ => "gui_input",
    };
    let is_passed_on =
        || target.reached.iter().skip_while(|&&reached| reached != id).any(|&above| handles_input(scene, above));
    let is_polled = || signal == "pressed" && scene.is_seen_to(id, &["button_pressed", "ButtonPressed"]);
    (!handles_input(scene, id) && !is_passed_on() && !is_polled()).then(|| {
        cause(
            id,
            signal,
            "not connected",
            "Nothing is connected to it, so a click does nothing.",
            format!("Connect {signal} to a handler."),
        )
    })
}
