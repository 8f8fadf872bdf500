//! Whether the game's input map has an action.

use godot::classes::InputMap;
use godot::prelude::*;
use stage_model::{Failure, Result, suggest};

pub fn check_action(name: &str) -> Result<()> {
    let map = InputMap::singleton();
    if !map.has_action(name) {
        let names: Vec<String> = map.get_actions().iter_shared().map(|action| action.to_string()).collect();
        let plausible =
            names.iter().map(String::as_str).filter(|known| name.starts_with("ui") || !known.starts_with("ui_"));
        return Err(Failure::new(suggest::unknown("input action", name, plausible)));
    }
    Ok(())
}
