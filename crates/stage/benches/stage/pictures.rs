//! `screenshot`: maps of a running crowd, and the screen of a frozen game under software rendering.

use crate::measure::*;
use crate::support::Sandbox;
use serde_json::json;

pub fn run() {
    for nodes in [100, 10_000, 100_000] {
        let agent = crowd(nodes);
        let map = || drop(agent.text("screenshot", json!({ "view": "map" })));
        row(&format!("Map, {nodes} nodes, over MCP"), median_ms(11, map), "ms", None);
        row("… on the main thread", probe_cost(&agent).0, "ms", None);
    }
    let sandbox = Sandbox::new().with_display();
    let agent = sandbox.playing(&sandbox.copy_of("examples/arena"));
    for view in ["map", "screen"] {
        let arguments = json!({ "view": view, "labels": true });
        let over_mcp = median_ms(11, || drop(agent.text("screenshot", arguments.clone())));
        row(&format!("Labelled {view} of the arena, over MCP"), over_mcp, "ms", None);
        row("… on the main thread", probe_cost(&agent).0, "ms", None);
        row("… as a command", median_ms(11, || drop(sandbox.command("screenshot", arguments.clone()))), "ms", None);
    }
}
