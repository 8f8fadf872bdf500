//! Help for people on the parameters that an agent understands by name, and is spared the tokens for.

use crate::tool::{BUDGET_CEILING, Tool};
use serde_json::Value;

const SHARED: &[(&str, &str)] = &[
    ("game", "A game's id. Default: the only one running in this project, or at all"),
    ("format", "text: the same facts as an outline, in fewer tokens"),
    ("clip", "A clip's name or file, to read in place of the live game"),
    ("offset", "How many items of a cut list to skip"),
    ("node", "A path, unique path tail or name"),
    ("focal_node", "Listed first, with the others by their distance from it"),
    ("focal_point", "[x, y] or [x, y, z] to look from"),
    ("perspective", "Default: node with focal_node, point with focal_point, else camera"),
    ("radius", "A greatest distance, in world units"),
    ("include_offscreen", "Whether to keep what no camera shows"),
    ("class_filter", "Classes, with their subclasses, or class_name scripts; brings in parts and containers too"),
    ("groups", "Nodes in any of these groups"),
    ("scene", "Default: the main scene"),
    ("seed", "Of the game's random numbers. Default: chosen and reported"),
    ("include", "Which facts to show"),
    ("view", "screen (default): what the player sees. map: a plan that Stage draws"),
    ("labels", "Whether to name the nodes. Default: only on a map"),
    ("contains", "Text that the message or file must hold"),
    ("query_type", "What to ask"),
    ("to", "A node or a point: the target, a box's other corner, or the map for tiles"),
    ("k", "The most results. Default 5 for nearest, else all"),
    ("collision_mask", "The layers that rays hit, as bits. Default: all, or for the ground the body's own mask"),
];

impl Tool {
    pub fn help_for(&self, name: &str, property: &Value) -> String {
        if name == "token_budget" {
            return format!(
                "The most tokens that the reply may take. Default {}, at most {BUDGET_CEILING}",
                self.default_budget
            );
        }
        let shared = || SHARED.iter().find(|(shared, _)| *shared == name).map(|(_, help)| *help);
        property["description"].as_str().or_else(shared).unwrap_or_default().into()
    }
}
