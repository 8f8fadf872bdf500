//! The question `visibility`: through which nodes something is seen, and what keeps each from showing.

use super::checks::{self, BRANCH, DRAWING, SIGHT};
use super::report::{Cause, Report, cause};
use super::scene::Scene;
use super::sight::Sight;
use super::visibility::draws;
use stage_model::node::{Family, NodeId};
use stage_model::view::audience;

const PARTICLES: &[&str] = &["GPUParticles2D", "GPUParticles3D", "CPUParticles2D", "CPUParticles3D"];
/// Of the nodes that draw for something, how many are examined.
const MOST_PARTS: usize = 64;

/// The nodes through which it is seen: itself if it draws, else those below it that do.
fn parts(scene: &Scene, id: NodeId) -> Vec<NodeId> {
    if draws(scene, id) || scene.frame.kind(id).family == Family::Light {
        return vec![id];
    }
    let viewport = scene.viewport(id);
    let below = scene.children.walk(id).filter(|&part| draws(scene, part) && scene.viewport(part) == viewport);
    let (effects, solid): (Vec<_>, Vec<_>) =
        below.take(MOST_PARTS + 1).partition(|&part| scene.is_any(part, PARTICLES));
    if solid.is_empty() { effects } else { solid }
}

fn faults(scene: &Scene, part: NodeId) -> Vec<Cause> {
    // What is in a SubViewport shows through the container that holds it.
    let holders = std::iter::successors(Some(part), |&inner| {
        scene.parent(scene.viewport(inner)).filter(|&holder| scene.is(holder, "SubViewportContainer"))
    });
    let mut causes: Vec<Cause> = holders.flat_map(|node| checks::run(BRANCH, scene, &node)).collect();
    causes.extend(checks::run(DRAWING, scene, &part));
    // Where a hidden control is says nothing: containers lay out only what is visible.
    if causes.is_empty() {
        causes = sight_faults(scene, part);
    }
    causes
}

/// None if any of the player's views shows it, else what is wrong in the first.
fn sight_faults(scene: &Scene, id: NodeId) -> Vec<Cause> {
    let views = scene.view(id).map_or(Vec::new(), |own| audience(&scene.frame.views, own, scene.space(id)));
    let by_view: Vec<_> = views.iter().map(|view| checks::first(SIGHT, scene, &Sight::new(scene, id, view))).collect();
    if by_view.iter().any(Vec::is_empty) { Vec::new() } else { by_view.into_iter().next().unwrap_or_default() }
}

pub fn ask(scene: &Scene, node: NodeId, report: &mut Report) {
    let parts = parts(scene, node);
    if parts.is_empty() {
        report.causes = checks::run(BRANCH, scene, &node);
        let (why, fix) = ("Neither it nor anything below it draws.", "Add a mesh, sprite or label as its child.");
        return report.causes.push(cause(node, "class", scene.frame.kind(node).class.as_str(), why, fix));
    }
    let examined = parts.iter().take(MOST_PARTS).map(|&part| (part, faults(scene, part)));
    let (shown, unseen): (Vec<_>, Vec<_>) = examined.partition(|(_, causes)| causes.is_empty());
    let causes = unseen.into_iter().flat_map(|(_, causes)| causes);
    match shown.first() {
        None => report.causes.extend(causes),
        Some(&(part, _)) => {
            let through = if part == node { String::new() } else { format!(" through {}", scene.key(part)) };
            report.notes.push(format!("It is in view{through}. Shaders, lighting and pixels are not examined."));
            let told = |cause: Cause| {
                format!("Not shown: {} ({} {}). {}", scene.key(cause.node), cause.property, cause.value, cause.why)
            };
            let mut unseen: Vec<String> = causes.take(3).map(told).collect();
            unseen.dedup();
            report.notes.extend(unseen);
        }
    }
    if parts.len() > MOST_PARTS {
        report.notes.push(format!("Examined the first {MOST_PARTS} nodes that draw in it."));
    }
}
