//! The question `click`: which node is meant, and what becomes of a left click on it.

use super::checks::{self, CLICK};
use super::click::{Target, shown};
use super::report::{Report, cause};
use super::scene::Scene;
use super::scene::ancestry::Reach;
use stage_model::node::NodeId;

pub fn ask(scene: &Scene, node: NodeId, report: &mut Report) {
    let takes_clicks = |&id: &NodeId| scene.is_any(id, &["Control", "CollisionObject2D", "CollisionObject3D"]);
    let near = [node].into_iter().chain(scene.children.of(node).iter().copied());
    let Some(id) = near.into_iter().find(takes_clicks).or_else(|| scene.line(node, Reach::Run).find(takes_clicks))
    else {
        let why = "Only a control, body or area is sent clicks; any other node must test them in _input.";
        let fix = "Give it an area with a shape, and connect input_event.";
        return report.causes.push(cause(node, "class", scene.frame.kind(node).class.as_str(), why, fix));
    };
    let target = Target::new(scene, id);
    report.causes = checks::run(CLICK, scene, &target);
    report.notes.extend((id != node).then(|| format!("{} stands for {}.", scene.key(id), scene.key(node))));
    if let Some(&shaped) = target.reached.first().filter(|&&top| has_own_shape(scene, top)) {
        report.causes.retain(|cause| cause.check != "intercepted");
        let name = scene.key(shaped);
        return report
            .notes
            .push(format!("Whether the click hits {name} is unknown: it has a shape of its own. play tells."));
    }
    if !report.causes.is_empty() {
        return;
    }
    let unless = match target.control {
        Some(_) => "a script's _input handles it",
        None => "a script handles it, no shape is at that point, or in 3D a pickable body is in front",
    };
    report.notes.push(match target.point {
        Ok(point) => format!("A click at {} reaches {}, unless {unless}.", shown(point), scene.key(id)),
        Err(failure) => format!("What lies over it was not examined: {failure}"),
    });
}

fn has_own_shape(scene: &Scene, id: NodeId) -> bool {
    scene.index.node(id).has_method("_has_point")
        || (scene.is(id, "TextureButton") && scene.raw(id, "texture_click_mask").booleanize())
}
