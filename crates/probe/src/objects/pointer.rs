//! Where a node is in the window, and which control the engine gives a click there to. Nothing here changes the game.

use crate::index::Index;
use godot::classes::control::MouseFilter;
use godot::classes::{CanvasItem, Control, SubViewport, SubViewportContainer, Viewport, Window};
use godot::prelude::*;
use rustc_hash::FxHashSet;
use stage_model::node::{NodeId, ROOT, Space};
use stage_model::{Result, fail};

/// The middle of a control, or the origin of any other node, in the main window's pixels.
pub fn click_point(index: &Index, id: NodeId) -> Result<Vector2> {
    let (node, path) = (index.node(id).clone(), index.frame().path(id));
    let Some(viewport) = node.get_viewport() else { fail!("{path} is in no viewport.") };
    let point = godot::classes::match_class! { node,
        control @ Control => control.get_global_transform_with_canvas() * (control.get_size() / 2.0),
        item @ CanvasItem => item.get_global_transform_with_canvas().origin,
        spatial @ Node3D => match viewport.get_camera_3d() {
            Some(camera) if !camera.is_position_behind(spatial.get_global_position()) => camera.unproject_position(spatial.get_global_position()),
            _ => fail!("{path} is not in front of a camera."),
        },
        _ => fail!("{path} has no place on screen."),
    };
    let unshown = |above: NodeId| {
        index.frame().kind(above).is_a("SubViewport")
            && !index.frame().kind(index.frame().node(above).parent).is_a("SubViewportContainer")
    };
    if let Some(texture) = index.frame().lineage(id).find(|&above| unshown(above)) {
        fail!(
            "{path} is in {}, which the game draws somewhere of its own choosing. Click a point.",
            index.frame().path(texture)
        );
    }
    Ok(viewport.get_screen_transform() * point)
}

/// The control that a click at this point of the main window goes to first.
pub fn receiver(index: &Index, point: Vector2) -> Option<Gd<Control>> {
    let root = index.node(ROOT).clone().cast::<Viewport>();
    in_viewport(index, &root, root.get_final_transform().affine_inverse() * point)
}

/// The controls that a click on this one is sent to: it goes on to parents until one stops it.
pub fn passed_to(first: Gd<Control>) -> impl Iterator<Item = Gd<Control>> {
    let filter =
        |item: &Gd<CanvasItem>| Some(item.clone().try_cast::<Control>().ok()?.get_mouse_filter_with_override());
    // One that is paused is sent nothing, and so hands nothing on.
    let is_running = first.can_process();
    let items = std::iter::successors(Some(first.upcast::<CanvasItem>()), move |item| {
        let hands_on = is_running && !item.is_set_as_top_level() && filter(item) != Some(MouseFilter::STOP);
        item.get_parent().filter(|_| hands_on)?.try_cast().ok()
    });
    items.filter(move |item| filter(item) != Some(MouseFilter::IGNORE)).filter_map(|item| item.try_cast().ok())
}

/// The control that keeps mouse events at this point from the game's unhandled input.
pub fn stopper(index: &Index, point: Vector2) -> Option<Gd<Control>> {
    passed_to(receiver(index, point)?).last().filter(|last| last.get_mouse_filter_with_override() == MouseFilter::STOP)
}

fn in_viewport(index: &Index, viewport: &Gd<Viewport>, point: Vector2) -> Option<Gd<Control>> {
    if viewport.is_input_disabled() {
        return None;
    }
    for window in viewport.get_embedded_subwindows().iter_shared().collect::<Vec<Gd<Window>>>().into_iter().rev() {
        let inside = point - window.get_position().to_vector2();
        if Rect2::new(Vector2::ZERO, window.get_size().to_vector2()).contains_point(inside) {
            return in_viewport(
                index,
                &window.clone().upcast(),
                window.get_final_transform().affine_inverse() * inside,
            );
        }
        if window.is_exclusive() {
            return None;
        }
    }
    let found = gui_roots(index, viewport).into_iter().rev().find_map(|root| under(root.upcast(), point))?;
    let Ok(container) = found.clone().try_cast::<SubViewportContainer>() else { return Some(found) };
    let shrink = if container.is_stretch_enabled() { container.get_stretch_shrink() as f32 } else { 1.0 };
    let inside = container.get_global_transform_with_canvas().affine_inverse() * point / shrink;
    let mut nested = container
        .get_children()
        .iter_shared()
        .filter_map(|child| child.try_cast::<SubViewport>().ok())
        .collect::<Vec<_>>()
        .into_iter();
    nested
        .find_map(|nested| {
            in_viewport(index, &nested.clone().upcast(), nested.get_final_transform().affine_inverse() * inside)
        })
        .or(Some(found))
}

fn children_of(node: &Gd<Node>) -> Vec<Gd<Node>> {
    node.get_children_ex().include_internal(true).done().iter_shared().collect()
}

/// The controls that no other control carries, in the order that they are drawn.
fn gui_roots(index: &Index, viewport: &Gd<Viewport>) -> Vec<Gd<Control>> {
    // Most of a level holds no control, and the index knows which part.
    let mut holders = FxHashSet::default();
    for id in index.frame().of_kind(|kind| kind.space == Space::Ui) {
        index.frame().lineage(id).take_while(|&above| holders.insert(above)).for_each(drop);
    }
    let may_hold = |node: &Gd<Node>| index.id_of(node.instance_id()).is_none_or(|id| holders.contains(&id));
    let (mut roots, mut stack) = (Vec::new(), vec![(viewport.clone().upcast::<Node>(), false)]);
    while let Some((node, mut carried)) = stack.pop() {
        carried &= node.clone().try_cast::<CanvasItem>().is_ok_and(|item| !item.is_set_as_top_level());
        let control = node.clone().try_cast::<Control>().ok();
        let carries = carried || control.is_some();
        roots.extend(control.filter(|control| !carried && control.is_visible_in_tree()));
        stack.extend(
            children_of(&node)
                .into_iter()
                .rev()
                .filter(|child| may_hold(child) && !child.is_class("Viewport"))
                .map(|child| (child, carries)),
        );
    }
    roots.sort_by_key(|root| root.get_canvas_layer_node().map_or(0, |layer| layer.get_layer()));
    roots
}

/// The topmost control at or below `top` that takes the mouse at this point.
fn under(top: Gd<CanvasItem>, point: Vector2) -> Option<Gd<Control>> {
    let mut stack = vec![(top, false)];
    while let Some((item, children_done)) = stack.pop() {
        let (transform, control) = (item.get_global_transform_with_canvas(), item.clone().try_cast::<Control>().ok());
        if !item.is_visible() || transform.determinant() == 0.0 {
            continue;
        }
        let has_point = |control: &Gd<Control>| {
            Rect2::new(Vector2::ZERO, control.get_size()).contains_point(transform.affine_inverse() * point)
        };
        if children_done {
            match control
                .filter(|control| control.get_mouse_filter_with_override() != MouseFilter::IGNORE && has_point(control))
            {
                Some(control) => return Some(control),
                None => continue,
            }
        }
        if control.as_ref().is_none_or(|control| !control.is_clipping_contents() || has_point(control)) {
            let children =
                children_of(&item.clone().upcast()).into_iter().filter_map(|child| child.try_cast::<CanvasItem>().ok());
            let children: Vec<_> =
                children.filter(|child| !child.is_set_as_top_level()).map(|child| (child, false)).collect();
            stack.push((item, true));
            stack.extend(children);
        }
    }
    None
}

/// The node itself or, for one of the engine's internal ones, the node that it is part of.
pub fn shown_node(index: &Index, node: Gd<Node>) -> Option<NodeId> {
    std::iter::successors(Some(node), |node| node.get_parent()).find_map(|node| index.id_of(node.instance_id()))
}
