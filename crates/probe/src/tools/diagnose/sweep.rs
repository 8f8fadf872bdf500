//! The sweep. Games hide, disable and mask things on purpose, so it tells only of what contradicts itself: a
//! connected signal that cannot fire, a body in plain sight that cannot collide, a button under something unseen.

use super::click_blockers::ClickBlockers;
use super::collider::{self, Collider, Sort};
use super::report::{Cause, cause};
use super::scene::Scene;
use super::scene::ancestry::Reach;
use super::sight::{self, Sight};
use super::visibility::{self, CLEAR};
use super::{click, shapes};
use crate::clock::physics_rate;
use crate::display::mouse;
use crate::objects::pointer;
use godot::builtin::StringName;
use godot::classes::{CanvasItem, MeshInstance3D, Sprite2D};
use rustc_hash::{FxHashMap, FxHashSet};
use stage_model::log::LogMark;
use stage_model::node::{Family, NodeId, ROOT, Role, Space};
use stage_model::show::shorten;
use stage_model::state::Physical;

const RECENT_SECONDS: u64 = 60;
/// Counts that have risen for this long, and by this much, are no level being built.
const GROWTH_SECONDS: usize = 20;
const GROWTH_NODES: usize = 100;
/// Picking a control walks the whole UI, so only this many suspects are tried.
const MOST_BUTTONS: usize = 4;

/// The nodes under sweep, sorted once for all checks.
#[derive(Default)]
pub struct Census {
    top: NodeId,
    things: Vec<NodeId>,
    colliders: Vec<Collider>,
    shapes: Vec<NodeId>,
    buttons: Vec<NodeId>,
    bodies_visuals: Vec<NodeId>,
    visual_3d: Option<NodeId>,
}

impl Census {
    pub fn of(scene: &Scene, top: NodeId) -> Self {
        let mut census = Self { top, ..Self::default() };
        for id in scene.children.walk(top) {
            let kind = scene.frame.kind(id);
            if scene.frame.tag(id).role == Role::Tracked {
                census.things.push(id);
            }
            match kind.family {
                Family::Character | Family::RigidBody | Family::Area | Family::StaticBody => {
                    census.colliders.extend(Collider::of(scene, id));
                }
                Family::Shape => census.shapes.push(id),
                Family::Widget if kind.is_a("BaseButton") => census.buttons.push(id),
                Family::Visual => {
                    let node = scene.frame.tag(id);
                    if kind.space == Space::World3D && node.surface == ROOT {
                        census.visual_3d.get_or_insert(id);
                    }
                    if scene.frame.kind(node.parent).family.moves_or_senses() {
                        census.bodies_visuals.push(id);
                    }
                }
                _ => {}
            }
        }
        census
    }

    fn of_sort(&self, sorts: &'static [Sort]) -> impl Iterator<Item = &Collider> {
        self.colliders.iter().filter(|collider| sorts.contains(&collider.sort))
    }
}

/// What is hidden or disabled has been put aside, as pooled bullets are.
fn is_in_play(scene: &Scene, id: NodeId) -> bool {
    scene.is_visible(id) && scene.index.node(id).can_process()
}

/// From the capture that the sweep begins with, which is far cheaper than asking the engine again.
fn physical<'a>(scene: &'a Scene, id: NodeId) -> Option<&'a Physical> {
    scene.frame.states.get(id).map(|state| &state.physical)
}

pub fn error(scene: &Scene, census: &Census) -> Vec<Cause> {
    let log = &scene.game.shared.log.lock().0;
    let since = scene.frame.tick.saturating_sub(RECENT_SECONDS * u64::from(physics_rate()));
    let recent = log.errors_since(LogMark::default()).into_iter().filter(|entry| entry.last_frame >= since);
    // By script, the first node that runs it.
    let runners = std::cell::LazyCell::new(|| {
        let mut runners = FxHashMap::default();
        for (script, id) in
            scene.children.walk(census.top).filter_map(|id| Some((scene.frame.kind(id).script.as_ref()?, id)))
        {
            runners.entry(script).or_insert(id);
        }
        runners
    });
    let told = recent.filter_map(|entry| {
        let message = &entry.message;
        let node = runners.get(&message.file).copied().or((census.top == ROOT).then_some(ROOT))?;
        let why = format!("{} ({}×, last in frame {})", shorten(&message.text, 160), entry.count, entry.last_frame);
        let place =
            if message.file.is_empty() { "the engine".into() } else { format!("{}:{}", message.file, message.line) };
        Some(cause(node, "script", place, why, "logs has the backtrace."))
    });
    told.take(5).collect()
}

pub fn not_finite(scene: &Scene, census: &Census) -> Vec<Cause> {
    let broken = census.things.iter().filter(|&&id| physical(scene, id).is_some_and(|it| !it.transform().is_finite()));
    broken.filter_map(|id| visibility::not_finite(scene, id)).collect()
}

pub fn mask(scene: &Scene, census: &Census) -> Vec<Cause> {
    let is_blind = |area: &&Collider| {
        physical(scene, area.id).is_some_and(|it| it.collision_mask == 0)
            && is_in_play(scene, area.id)
            && area.is_heard(scene)
    };
    census.of_sort(&[Sort::Area]).filter(is_blind).map(|area| collider::empty_mask(area.id)).collect()
}

pub fn shape(scene: &Scene, census: &Census) -> Vec<Cause> {
    let [disabled, resource] = ["disabled", "shape"].map(StringName::from);
    // Nearly all are sound, and can be told so without a cast.
    let is_sound = |shape: NodeId| {
        let node = scene.index.node(shape);
        scene.frame.kind(shape).script.is_none()
            && node.get(&resource).booleanize()
            && !node.get(&disabled).booleanize()
            || shapes::fault(scene, shape).is_none()
    };
    let is_bare =
        |collider: &&Collider| !shapes::nodes(scene, collider.id).any(is_sound) && is_in_play(scene, collider.id);
    // A hit box is switched on only for the blow, so disabled shapes count only in what is seen and has a part to play.
    let is_meant = |collider: &Collider, cause: &Cause| {
        cause.property == "disabled"
            && (collider.sort == Sort::Area && !collider.is_heard(scene)
                || !is_drawn(scene, collider.id)
                || scene.script_mentions(collider.id, &["disabled", "Disabled"]))
    };
    let bare = census.colliders.iter().filter(is_bare).flat_map(|collider| {
        shapes::no_working_shape(scene, collider).into_iter().filter(|cause| !is_meant(collider, cause))
    });
    // A script may add a shape with no body at all, to have it drawn for debugging.
    let is_for_a_body = |cause: &Cause| {
        scene.index.node(cause.node).get_owner().is_some()
            || scene
                .above(cause.node, Reach::Tree, |scene, above| Collider::of(scene, above).is_some())
                .next()
                .is_some()
    };
    bare.chain(census.shapes.iter().filter_map(|&shape| shapes::misplaced(scene, shape)).filter(is_for_a_body))
        .collect()
}

fn is_drawn(scene: &Scene, id: NodeId) -> bool {
    scene.children.walk(id).take(64).any(|part| visibility::draws(scene, part) && scene.is_visible(part))
}

pub fn signal(scene: &Scene, census: &Census) -> Vec<Cause> {
    let is_heard = |body: &&Collider| {
        scene.index.node(body.id).has_signal("body_entered")
            && scene.is_heard(body.id, collider::BODY_SIGNALS)
            && is_in_play(scene, body.id)
    };
    census
        .of_sort(&[Sort::Rigid])
        .filter(is_heard)
        .flat_map(|body| collider::contact_switches(scene, body.id))
        .collect()
}

/// What plays its part in the game unseen, though it is not hidden.
pub fn invisible(scene: &Scene, census: &Census) -> Vec<Cause> {
    let is_clear = |id: NodeId| scene.cast::<CanvasItem>(id).is_some_and(|item| item.get_modulate().a < CLEAR);
    let mut by_parent = FxHashMap::default();
    let suspects = census.of_sort(&[Sort::Character, Sort::Rigid, Sort::Area]).map(|body| body.id).filter(|&id| {
        let parent = scene.frame.tag(id).parent;
        let is_shrunk = physical(scene, id).is_some_and(|it| it.transform().matrix3.determinant().abs() < 1e-4);
        let is_faded = scene.space(id) == Space::World2D
            && (*by_parent.entry(parent).or_insert_with(|| !visibility::transparent(scene, &parent).is_empty())
                || is_clear(id));
        (is_shrunk || is_faded) && is_in_play(scene, id)
    });
    let (mut causes, mut told) = (Vec::new(), FxHashSet::default());
    for id in suspects {
        if !scene.line(id, Reach::Run).any(|above| told.contains(&above)) && is_drawn(scene, id) {
            let found = visibility::transparent(scene, &id).into_iter().chain(visibility::zero_scale(scene, &id));
            // A script that touches the property is fading or growing it.
            let found =
                found.filter(|cause| told.insert(cause.node) && !scene.script_mentions(cause.node, &[cause.property]));
            causes.extend(found);
        }
    }
    causes
}

/// The sprite or mesh of a body, with nothing in it and no script to fill it.
pub fn blank(scene: &Scene, census: &Census) -> Vec<Cause> {
    let is_blank = |&&id: &&NodeId| match scene.space(id) {
        Space::World3D => scene.cast::<MeshInstance3D>(id).is_some_and(|it| !it.get_base().is_valid()),
        _ => scene.cast::<Sprite2D>(id).is_some_and(|it| it.get_texture().is_none()),
    };
    let blanks = census.bodies_visuals.iter().filter(is_blank).filter(|&&id| scene.is_visible(id));
    let causes = blanks.filter_map(|id| visibility::nothing_to_draw(scene, id));
    causes.filter(|cause| !scene.is_seen_to(cause.node, &[cause.property])).collect()
}

pub fn no_camera(scene: &Scene, census: &Census) -> Option<Cause> {
    let id = census.visual_3d.filter(|&id| scene.is_visible(id))?;
    let views = stage_model::view::audience(&scene.frame.views, scene.view(id)?, Space::World3D);
    sight::no_camera(scene, &Sight::new(scene, id, views.first()?))
}

pub fn click(scene: &Scene, census: &Census) -> Vec<Cause> {
    if !census.buttons.iter().any(|&id| scene.is_heard(id, click::BUTTON_SIGNALS)) {
        return Vec::new();
    }
    let blockers = ClickBlockers::find(scene);
    let is_suspect = |&&id: &&NodeId| {
        blockers.over.contains(&id)
            && is_in_play(scene, id)
            && scene.is_off(id, "disabled")
            && scene.is_heard(id, click::BUTTON_SIGNALS)
    };
    let suspects = census.buttons.iter().filter(is_suspect).take(MOST_BUTTONS);
    suspects
        .filter_map(|&id| click::swallowed(scene, id))
        .filter(|cause| blockers.controls.contains(&cause.node))
        .collect()
}

pub fn mouse_look(scene: &Scene, census: &Census) -> Option<Cause> {
    mouse::is_captured().then_some(())?;
    let stopper = pointer::stopper(scene.index, mouse::centre())?;
    let id = pointer::shown_node(scene.index, stopper.upcast()).filter(|&id| !click::handles_input(scene, id))?;
    let looks_around = |&other: &NodeId| {
        scene.frame.kind(other).script.is_some()
            && scene.index.node(other).is_processing_unhandled_input()
            && scene.script_mentions(other, &["InputEventMouseMotion"])
    };
    let listener = scene.children.walk(ROOT).find(looks_around)?;
    let why = format!(
        "A captured mouse is in the middle of the screen, on this control, which takes its motion before _unhandled_input of {}.",
        scene.key(listener)
    );
    (scene.holds(census.top, id) || scene.holds(census.top, listener))
        .then(|| cause(id, "mouse_filter", "Stop", why, "Set it to Ignore."))
}

/// Bodies that are below everything solid, and still on their way down.
pub fn falling(scene: &Scene, census: &Census) -> Vec<Cause> {
    let mut causes = Vec::new();
    for (space, down, speed) in [(Space::World3D, -1.0, 20.0), (Space::World2D, 1.0, 500.0)] {
        let movers = census.of_sort(&[Sort::Character, Sort::Rigid]).filter(|body| scene.space(body.id) == space);
        let is_falling = |body: &&Collider| {
            physical(scene, body.id)
                .is_some_and(|it| it.velocity.y * down > speed && it.collision_layer | it.collision_mask != 0)
        };
        let mut falling = movers.filter(is_falling).peekable();
        if falling.peek().is_none() {
            continue;
        }
        let ground = Collider::all(scene, space).filter(|ground| ground.sort >= Sort::Static);
        let depths =
            ground.filter_map(|ground| shapes::world_box(scene, &ground)).flatten().map(|corner| corner.y * down);
        let Some(lowest) = depths.reduce(f32::max) else { continue };
        // A second's fall past the lowest ground, since a game may catch its player in a pit.
        let lost = falling.filter(|body| scene.transform(body.id).translation.y * down > lowest + speed);
        let why = "It is below all solid ground, and still falling.";
        let fix = "Ask question collision with the floor as `other`, or free what falls off.";
        causes.extend(lost.map(|body| cause(body.id, "global_position", scene.position(body.id), why, fix)));
    }
    causes
}

pub fn node_growth(scene: &Scene, census: &Census) -> Option<Cause> {
    let counts: Vec<usize> = scene.game.node_counts().iter().rev().map(|&(_, count)| count).collect();
    let rising = counts.windows(2).take_while(|pair| pair[0] >= pair[1]).count();
    let recent = counts.get(..=GROWTH_SECONDS).filter(|_| rising >= GROWTH_SECONDS && census.top == ROOT)?;
    // Steadily: in each quarter of that time, not in one burst.
    let is_steady = recent.iter().step_by(GROWTH_SECONDS / 4).is_sorted_by(|later, earlier| later > earlier);
    (is_steady && recent[0] - recent[GROWTH_SECONDS] >= GROWTH_NODES).then_some(())?;
    let mut newest: Vec<_> = scene.frame.tags.iter().map(|(_, node)| (node.serial, node.parent)).collect();
    let older = newest.len().saturating_sub(recent[0] - recent[GROWTH_SECONDS]).min(newest.len() - 1);
    let (_, &mut (first_new, _), newest) = newest.select_nth_unstable(older);
    let mut parents: Vec<NodeId> =
        newest.iter().map(|&(_, parent)| parent).filter(|&parent| scene.frame.tag(parent).serial < first_new).collect();
    parents.sort_unstable();
    let parent = parents.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or(ROOT, |run| run[0]);
    let why = format!(
        "The tree grew from {} to {} nodes in {GROWTH_SECONDS} s and never shrank, mostly here.",
        recent[GROWTH_SECONDS], recent[0]
    );
    Some(cause(parent, "child_count", scene.children.of(parent).len(), why, "Free what is done with: queue_free()."))
}
