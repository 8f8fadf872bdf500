//! Every check, in the order that its causes are told. A check is one function that gives no, one or several causes.

mod occlusion;

use super::click::{self, Target};
use super::collider::{self, Collider};
use super::pair::{self, Pair};
use super::report::Cause;
use super::scene::Scene;
use super::sight::{self, Sight};
use super::sweep::{self, Census};
use super::{cover, shapes, tiles, visibility};
use stage_model::node::NodeId;

pub struct Check<Subject> {
    name: &'static str,
    find: fn(&Scene, &Subject) -> Vec<Cause>,
}

macro_rules! checks {
    ($($module:ident::$name:ident),* $(,)?) => {
        &[$(Check { name: stringify!($name), find: |scene, subject| $module::$name(scene, subject).into_iter().collect() }),*]
    };
}

/// Whether something takes part in physics at all.
pub static COLLIDER: &[Check<Collider>] = checks![
    collider::switched_off,
    collider::out_of_physics,
    shapes::no_working_shape,
    tiles::no_tile_physics,
    collider::broken_transform,
    collider::physics_paused,
];

/// Asked when no second node is given.
pub static ALONE: &[Check<Collider>] = checks![
    collider::not_monitoring,
    collider::mask_matches_nothing,
    collider::on_no_layer,
    collider::contacts_unreported,
    collider::nothing_listens,
];

/// Where one of these is so, no setting of the two matters.
pub static HOPELESS: &[Check<Pair>] = checks![pair::different_worlds, pair::neither_senses];

pub static PAIR: &[Check<Pair>] = checks![
    pair::mask_misses_layer,
    pair::not_monitoring,
    pair::not_monitorable,
    pair::cast_skips_it,
    pair::excepted,
    pair::not_processed,
    pair::contacts_unreported,
];

/// Asked of a pair that is set right, and that the engine does not have in contact. The first cause settles it.
pub static APART: &[Check<Pair>] =
    checks![pair::cast_misses, pair::passable_tile, pair::one_way, pair::tunnels, pair::gap];

pub static HEARD: &[Check<Pair>] = checks![pair::nothing_listens];

/// What hides a node together with all below it.
pub static BRANCH: &[Check<NodeId>] = checks![
    visibility::hidden,
    visibility::transparent,
    visibility::zero_scale,
    visibility::not_finite,
    visibility::canvas_culled,
    visibility::viewport_not_drawn,
];

/// What keeps one node from drawing.
pub static DRAWING: &[Check<NodeId>] =
    checks![visibility::nothing_to_draw, visibility::see_through, visibility::zero_size];

/// What keeps one view from showing it. The first cause settles it.
pub static SIGHT: &[Check<Sight>] = checks![
    sight::no_camera,
    sight::camera_culled,
    sight::out_of_view,
    sight::out_of_range,
    sight::clipped,
    cover::covered,
    occlusion::blocked,
];

pub static CLICK: &[Check<Target>] = checks![
    click::hidden,
    click::ignores_mouse,
    click::not_pickable,
    click::disabled,
    click::no_area,
    click::not_processed,
    click::input_off,
    click::out_of_reach,
    click::intercepted,
    click::nothing_listens,
];

pub static SWEEP: &[Check<Census>] = checks![
    sweep::error,
    sweep::not_finite,
    sweep::mask,
    sweep::shape,
    sweep::signal,
    sweep::invisible,
    sweep::blank,
    sweep::no_camera,
    sweep::click,
    sweep::mouse_look,
    sweep::falling,
    sweep::node_growth,
];

fn each<Subject>(checks: &[Check<Subject>], scene: &Scene, subject: &Subject) -> impl Iterator<Item = Vec<Cause>> {
    let named = |check: &Check<Subject>| {
        (check.find)(scene, subject).into_iter().map(|cause| Cause { check: check.name, ..cause }).collect()
    };
    checks.iter().map(named)
}

pub fn run<Subject>(checks: &[Check<Subject>], scene: &Scene, subject: &Subject) -> Vec<Cause> {
    each(checks, scene, subject).flatten().collect()
}

/// The causes from the first check that has any.
pub fn first<Subject>(checks: &[Check<Subject>], scene: &Scene, subject: &Subject) -> Vec<Cause> {
    each(checks, scene, subject).find(|causes| !causes.is_empty()).unwrap_or_default()
}
