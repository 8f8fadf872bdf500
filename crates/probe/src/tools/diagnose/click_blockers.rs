//! Controls that show nothing and do nothing with a click, yet take it, and the buttons under them.

use super::click::{handles_input, is_unseen};
use super::cover::canvas_layer;
use super::scene::Scene;
use godot::classes::Control;
use godot::classes::control::MouseFilter;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use stage_model::node::{Family, NodeId, ROOT, Space};

/// The greater is offered the mouse first: it is on a higher canvas layer, or later in the tree.
type Precedence = (i64, usize);

pub struct ClickBlockers {
    pub controls: FxHashSet<NodeId>,
    /// The buttons whose middle is in a trap that comes before them.
    pub over: FxHashSet<NodeId>,
}

impl ClickBlockers {
    pub fn find(scene: &Scene) -> Self {
        let (mut blockers, mut buttons, mut blank) = (Vec::new(), Vec::new(), FxHashMap::default());
        for (place, id) in scene.children.walk(ROOT).enumerate().filter(|&(_, id)| scene.space(id) == Space::Ui) {
            let takes_mouse = |control: &Gd<Control>| {
                control.get_mouse_filter() != MouseFilter::IGNORE && control.is_visible_in_tree()
            };
            if scene.frame.kind(id).family == Family::Widget {
                buttons.extend(scene.is(id, "BaseButton").then_some((id, place)));
            } else if scene.cast(id).is_some_and(takes_mouse)
                && is_all_blank(scene, id, &mut blank)
                && !handles_input(scene, id)
            {
                blockers.push((id, place));
            }
        }
        let over = if blockers.is_empty() { FxHashSet::default() } else { buttons_under(scene, &blockers, &buttons) };
        Self { controls: blockers.into_iter().map(|(id, _)| id).collect(), over }
    }
}

/// Asked in tree order, so that what one search learns saves those below it theirs.
fn is_all_blank(scene: &Scene, top: NodeId, known: &mut FxHashMap<NodeId, bool>) -> bool {
    if let Some(&is_blank) = known.get(&top) {
        return is_blank;
    }
    let seen = scene.children.walk(top).find(|&part| !is_unseen(scene, part) && scene.is_visible(part));
    match seen {
        Some(part) => known.extend(scene.frame.lineage(part).take_while(|&id| id != top).map(|id| (id, false))),
        None => known.extend(scene.children.walk(top).skip(1).map(|id| (id, true))),
    }
    seen.is_none()
}

/// Both lists hold each control's place in the tree.
fn buttons_under(scene: &Scene, blockers: &[(NodeId, usize)], buttons: &[(NodeId, usize)]) -> FxHashSet<NodeId> {
    let mut layers = FxHashMap::default();
    let mut on_screen = |&(id, place): &(NodeId, usize)| -> Option<(Rect2, Precedence, NodeId)> {
        let control = scene.cast::<Control>(id)?;
        let rect = control.get_global_transform_with_canvas() * Rect2::new(Vector2::ZERO, control.get_size());
        let layer = *layers.entry(scene.frame.node(id).surface).or_insert_with(|| canvas_layer(scene, id));
        rect.is_finite().then_some((rect, (layer, place), id))
    };
    let middles: Vec<_> = buttons
        .iter()
        .filter_map(&mut on_screen)
        .map(|(rect, precedence, id)| (rect.center(), precedence, id))
        .collect();
    let sorted = [0, 1].map(|axis| {
        let mut middles = middles.clone();
        middles.sort_unstable_by(|a, b| a.0.to_array()[axis].total_cmp(&b.0.to_array()[axis]));
        middles
    });
    let mut under = FxHashSet::default();
    for (rect, precedence, _) in blockers.iter().filter_map(on_screen) {
        // Only the buttons in its row or its column, whichever has fewer.
        let [column, row] = [0, 1].map(|axis| {
            let before =
                |corner: Vector2| sorted[axis].partition_point(|it| it.0.to_array()[axis] < corner.to_array()[axis]);
            &sorted[axis][before(rect.position)..before(rect.end())]
        });
        let near = if row.len() < column.len() { row } else { column };
        under.extend(near.iter().filter(|it| it.1 < precedence && rect.contains_point(it.0)).map(|it| it.2));
    }
    under
}
