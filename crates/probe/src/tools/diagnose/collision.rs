//! The question `collision`: which nodes are meant, and which of them has to notice the other.

use super::checks::{self, ALONE, APART, COLLIDER, HEARD, HOPELESS, PAIR};
use super::collider::{AREA_SIGNALS, Collider, Sort, layers_in_words};
use super::pair::Pair;
use super::report::{Cause, Report, cause};
use super::scene::Scene;
use super::shapes;
use stage_model::node::{Family, NodeId};
use stage_model::{Result, refuse};

/// Of the colliders in a container, how many are examined.
const MOST_MEMBERS: usize = 200;

/// The node itself if it collides, else the body that it is a part of, else those that it holds.
fn meant_by(scene: &Scene, id: NodeId) -> Vec<Collider> {
    if let Some(collider) = Collider::of(scene, id) {
        return vec![collider];
    }
    let (mut held, mut stack) = (Vec::new(), vec![id]);
    while let Some(below) = stack.pop() {
        let member = Collider::of(scene, below);
        // A ray or hit box inside a member is not itself a member.
        if member.is_none_or(|member| member.sort == Sort::Level) {
            stack.extend(scene.children.of(below).iter().rev());
        }
        held.extend(member);
    }
    if held.is_empty() {
        held.extend(scene.frame.lineage(id).find_map(|above| Collider::of(scene, above)));
    }
    held
}

fn no_collider(scene: &Scene, id: NodeId) -> Cause {
    let misplaced = (scene.frame.kind(id).family == Family::Shape).then(|| shapes::misplaced(scene, id)).flatten();
    misplaced.unwrap_or_else(|| {
        let why = "It is no body or area, holds none and is part of none.";
        cause(id, "class", scene.frame.kind(id).class.as_str(), why, "Give it a body or area with a shape.")
    })
}

pub fn ask(scene: &Scene, node: NodeId, other: Option<NodeId>, report: &mut Report) -> Result<()> {
    let sides: Vec<(NodeId, Vec<Collider>)> =
        [Some(node), other].into_iter().flatten().map(|id| (id, meant_by(scene, id))).collect();
    report.causes.extend(sides.iter().filter(|(_, meant)| meant.is_empty()).map(|(id, _)| no_collider(scene, *id)));
    match &sides[..] {
        _ if !report.causes.is_empty() => {}
        [(_, members)] => alone(scene, node, members, report),
        [(_, ours), (other, theirs)] => {
            let place = |collider: &Collider| scene.transform(collider.id).translation;
            let nearest = |among: &[Collider], to: &Collider| {
                let others = among.iter().filter(|member| member.id != to.id);
                let from = place(to);
                others
                    .map(|member| (place(member).distance(from), *member))
                    .min_by(|a, b| a.0.total_cmp(&b.0))
                    .map(|found| found.1)
            };
            let first = if ours.len() == 1 { Some(ours[0]) } else { nearest(ours, &theirs[0]) };
            let Some((first, second)) = first.and_then(|first| Some((first, nearest(theirs, &first)?))) else {
                refuse!("`node` and `other` both lead to {}. Name two bodies or areas.", scene.key(ours[0].id));
            };
            together(scene, first, second, report);
            for (asked, taken) in [(node, first.id), (*other, second.id)].into_iter().filter(|(a, b)| a != b) {
                report.notes.push(format!("{} stands for {}.", scene.key(taken), scene.key(asked)));
            }
        }
        _ => unreachable!("one node or two"),
    }
    Ok(())
}

fn alone(scene: &Scene, asked: NodeId, members: &[Collider], report: &mut Report) {
    for member in members.iter().take(MOST_MEMBERS) {
        report.causes.extend(checks::run(COLLIDER, scene, member));
        report.causes.extend(checks::run(ALONE, scene, member));
    }
    if scene.game.shared.scan.get().is_none_or(|scan| scan.makes_server_bodies) {
        let is_doubtful = |cause: &mut Cause| cause.check == "mask_matches_nothing" && cause.value != 0;
        let doubtful: Vec<Cause> = report.causes.extract_if(.., is_doubtful).collect();
        let unknown = "Whether a body made on the physics server is, as this project's scripts make some, is unknown.";
        report.notes.extend(doubtful.first().map(|cause| format!("{} {unknown}", cause.why)));
    }
    if members.len() > MOST_MEMBERS {
        report.notes.push(format!("Examined the first {MOST_MEMBERS} of {} colliders in it.", members.len()));
    }
    if let ([only], true) = (members, report.causes.is_empty()) {
        let [layer, mask] = [only.layer(scene), only.mask(scene)].map(|bits| layers_in_words(scene, only.id, bits));
        let subject = if only.id == asked { "It".into() } else { scene.key(only.id) };
        report.notes.push(format!("{subject} is on {layer} and scans {mask}. Give `other` to check a pair."));
    }
}

/// `first` is the sensor unless only `second` can be, or, of two areas, only `second` is listened to.
fn facing(scene: &Scene, first: Collider, second: Collider) -> Pair {
    let claim = |collider: &Collider| match collider.sort {
        Sort::Cast => 0,
        Sort::Area if scene.is_heard(collider.id, AREA_SIGNALS) => 1,
        Sort::Area => 2,
        _ if collider.senses(scene) => 3,
        _ => 4,
    };
    let (sensor, target) = if claim(&second) < claim(&first) { (second, first) } else { (first, second) };
    Pair { sensor, target }
}

fn together(scene: &Scene, first: Collider, second: Collider, report: &mut Report) {
    let pair = facing(scene, first, second);
    report.causes = checks::first(HOPELESS, scene, &pair);
    if !report.causes.is_empty() {
        return;
    }
    let [sensor, target] = [pair.sensor.id, pair.target.id].map(|id| scene.key(id));
    let own = [first, second].into_iter().flat_map(|collider| checks::run(COLLIDER, scene, &collider));
    report.causes = own.chain(checks::run(PAIR, scene, &pair)).collect();
    if report.causes.is_empty() && pair.in_contact(scene) {
        let when = if scene.game.display.acted_since_frame { "as of the last tick" } else { "now" };
        report.notes.push(format!("Godot has {sensor} in contact with {target} {when}."));
    } else if report.causes.is_empty() {
        report.causes = checks::first(APART, scene, &pair);
        if report.causes.is_empty() {
            let when = match pair.sensor.sort {
                Sort::Rigid => "",
                Sort::Area | Sort::Cast => " Godot reports a new overlap after a tick or two.",
                _ => " It is stopped only when moved by move_and_slide or move_and_collide.",
            };
            report.notes.push(format!("Nothing keeps {sensor} from meeting {target}.{when}"));
        }
    }
    report.causes.extend(checks::run(HEARD, scene, &pair));
    let reverse = Pair { sensor: pair.target, target: pair.sensor };
    if reverse.sensor.senses(scene)
        && reverse.sensor.is_body() == pair.sensor.is_body()
        && pair.sensor.sort != Sort::Cast
    {
        match (pair.scans(scene), reverse.scans(scene)) {
            (true, false) => report.notes.push(format!("One way only: {target}'s mask lacks {sensor}'s layer.")),
            (false, true) => report.notes.push(format!("{target}'s mask does have {sensor}'s layer.")),
            _ => {}
        }
    }
}
