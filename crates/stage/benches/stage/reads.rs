//! The observing tools, on a running crowd.

use crate::measure::*;
use crate::support::{Agent, playing, tokens};
use serde_json::{Value, json};

/// Every read that is timed at each size.
fn reads() -> Vec<(&'static str, &'static str, Value)> {
    vec![
        ("Snapshot", "spatial_snapshot", json!({})),
        ("Snapshot around a node", "spatial_snapshot", json!({ "focal_node": "Player" })),
        ("Snapshot, full", "spatial_snapshot", json!({ "detail": "full" })),
        ("Outline of the whole tree", "scene_tree", json!({ "action": "subtree", "node": "/", "depth": 10 })),
        ("Find by group", "scene_tree", json!({ "action": "find", "find_by": "group", "find_value": "enemies" })),
        ("Inspect", "spatial_inspect", json!({ "node": "Player" })),
        ("Nearest", "spatial_query", json!({ "query_type": "nearest", "from": "Player" })),
        ("Within a radius", "spatial_query", json!({ "query_type": "radius", "from": "Player", "radius": 30 })),
        ("Within a box", "spatial_query", json!({ "query_type": "area", "from": [-20, -1, -20], "to": [20, 1, 0] })),
        ("Raycast", "spatial_query", json!({ "query_type": "raycast", "from": "Player", "to": "Enemy_1" })),
        ("Relationship", "spatial_query", json!({ "query_type": "relationship", "from": "Player", "to": "Enemy_1" })),
        ("Delta", "spatial_delta", json!({})),
        ("Logs", "logs", json!({})),
    ]
}

pub fn run() {
    for (nodes, limit) in [(100, 4.0), (10_000, 4.0), (100_000, 30.0)] {
        let agent = crowd(nodes);
        for (name, tool, arguments) in reads() {
            let mut on_main = Vec::new();
            let over_mcp = median_ms(41, || drop(agent.text(tool, arguments.clone())));
            row(&format!("{name}, {nodes} nodes, over MCP"), over_mcp, "ms", Some(limit));
            if nodes >= 10_000 && tool != "logs" {
                median_ms(15, || on_main.push((agent.text(tool, arguments.clone()), probe_cost(&agent).0).1));
                row("… on the main thread", median(on_main), "ms", (nodes == 10_000).then_some(1.5));
            }
        }
        let visit = median_ms(41, || drop(agent.text("spatial_watch", json!({ "action": "list" }))));
        row(&format!("An empty visit to the main thread, {nodes} nodes, over MCP"), visit, "ms", None);
        let command = median_ms(21, || drop(agent.sandbox.command("spatial_snapshot", json!({}))));
        row(&format!("Snapshot as a command, {nodes} nodes"), command, "ms", (nodes <= 10_000).then_some(60.0));
        if nodes == 10_000 {
            sizes(&agent);
        }
    }
    level_queries();
}

/// The crowd has no tiles and no navigation.
fn level_queries() {
    let agent = playing(include_str!("../../tests/e2e/scenes/ledge_2d.gd"));
    for (name, arguments) in [
        ("Tiles and the ledge", json!({ "query_type": "tiles", "from": "Hero" })),
        ("Path", json!({ "query_type": "path_distance", "from": "Hero", "to": [90, 90] })),
    ] {
        let over_mcp = median_ms(41, || drop(agent.text("spatial_query", arguments.clone())));
        row(&format!("{name}, in a small level, over MCP"), over_mcp, "ms", Some(4.0));
    }
}

fn sizes(agent: &Agent) {
    let outline = agent.text("scene_tree", json!({ "action": "subtree", "node": "/", "depth": 10 }));
    row("Outline of the whole tree, 10000 nodes", tokens(&outline) as f64, "tokens", Some(800.0));
    for (format, limit) in [("json", 55.0), ("text", 32.0)] {
        let reply = agent.text("spatial_snapshot", json!({ "format": format }));
        let (before_nodes, listed) = match serde_json::from_str::<Value>(&reply) {
            Ok(parsed) => (reply.find("\"nodes\":").unwrap(), parsed["included_nodes"].as_u64().unwrap() as usize),
            Err(_) => (reply.find("\nWorld/").unwrap(), reply.matches(" @").count()),
        };
        row(
            &format!("Tokens per listed node, {format}"),
            tokens(&reply[before_nodes..]) as f64 / listed as f64,
            "tokens",
            Some(limit),
        );
    }
    let mut worst: f64 = 0.0;
    for (_, tool, mut arguments) in reads() {
        for budget in [200, 333, 800, 5000, 20_000] {
            arguments["token_budget"] = budget.into();
            worst = worst.max(tokens(&agent.text(tool, arguments.clone())) as f64 / f64::from(budget));
        }
    }
    row("Worst reply against its budget", worst, "×", Some(1.0));
    let tools = crate::support::RUNTIME.block_on(agent.client().list_all_tools()).unwrap();
    row(&format!("Tool list, {} tools", tools.len()), tokens(&json!(tools).to_string()) as f64, "tokens", Some(4500.0));
}
