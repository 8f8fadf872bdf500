//! `diagnose`, on a running crowd.

use crate::measure::*;
use serde_json::json;

pub fn run() {
    let agent = crowd(10_000);
    for (name, arguments) in [
        ("Sweep", json!({})),
        ("Why no collision", json!({ "question": "collision", "node": "Player", "other": "Crate_1" })),
        ("Why not seen", json!({ "question": "visibility", "node": "Crate_1" })),
    ] {
        let over_mcp = median_ms(21, || drop(agent.text("diagnose", arguments.clone())));
        row(&format!("{name}, 10000 nodes, over MCP"), over_mcp, "ms", None);
        let mut on_main = Vec::new();
        median_ms(21, || on_main.push((agent.text("diagnose", arguments.clone()), probe_cost(&agent).0).1));
        row("… on the main thread", median(on_main), "ms", Some(5.0));
    }
    let command = median_ms(21, || drop(agent.sandbox.command("diagnose", json!({}))));
    row("Sweep as a command, 10000 nodes", command, "ms", Some(60.0));
}
