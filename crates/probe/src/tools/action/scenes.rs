//! Bringing scenes and nodes into the tree.

use super::{Outcome, placing};
use crate::engine::window::root_of;
use crate::objects::variants;
use crate::runtime::Game;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use stage_model::failure::required;
use stage_model::node::NodeId;
use stage_model::{Failure, Result};
use stage_wire::tools::driving::Action;

fn instance_of(path: &str) -> Result<Gd<Node>> {
    let path = if path.contains("://") { path.into() } else { format!("res://{path}") };
    let scene = variants::load(&path)?.try_cast::<PackedScene>().ok();
    scene.and_then(|scene| scene.instantiate()).ok_or_else(|| Failure::new(format!("{path} is not a scene.")))
}

pub fn spawn(game: &mut Game, parent: NodeId, action: &Action) -> Result<Outcome> {
    let what = required(&action.scene, "scene", "spawn")?;
    let mut node = if what.contains(['.', '/']) {
        instance_of(what)?
    } else {
        variants::instantiate(&game.index, what, "Node")?.cast()
    };
    let position = action
        .position
        .as_ref()
        .map(|to| placing::position_for(game, &node, None, to))
        .transpose()
        .inspect_err(|_| node.clone().free())?;
    action.name.as_ref().inspect(|name| node.set_name(*name));
    let mut parent = game.index.node(parent).clone();
    // Placed first, so that its _ready and the physics engine never see it at the origin.
    position.as_ref().inspect(|position| placing::place_under(&parent, node.clone(), position));
    parent.add_child_ex(&node).force_readable_name(true).done();
    if node.is_instance_valid() {
        placing::tell_physics(&node);
    }
    Ok([("node", node.to_variant())].into_iter().chain(position.map(|position| ("position", position))).collect())
}

pub fn change(game: &mut Game, path: &str) -> Result<Outcome> {
    stage_probe_core::patience::patiently(|| {
        let scene = replace_scene(game, path)?;
        game.sync();
        Ok(vec![("value", scene.to_variant())])
    })
}

fn replace_scene(game: &mut Game, path: &str) -> Result<Gd<Node>> {
    // The engine's own way waits for the next frame, which a frozen game does not have.
    let scene = instance_of(path)?;
    let mut root = root_of(&game.tree);
    if let Some(mut old) = game.tree.get_current_scene() {
        old.queue_free();
        root.remove_child(&old);
    }
    let (mut tree, entering) = (game.tree.clone(), scene.clone());
    let make_current = Callable::from_fn("stage", move |_| tree.set_current_scene(&entering));
    scene.clone().connect_flags("tree_entered", &make_current, ConnectFlags::ONE_SHOT);
    root.add_child(&scene);
    game.tree.emit_signal("scene_changed", &[]);
    Ok(scene)
}
