//! The game's main window.

use godot::classes::{DisplayServer, Window};
use godot::prelude::*;

pub fn root_of(tree: &Gd<SceneTree>) -> Gd<Window> {
    tree.get_root().expect("a tree has a root")
}

pub fn is_headless() -> bool {
    DisplayServer::singleton().get_name() == "headless"
}
