//! Every runtime tool through both doors, in every kind, shape and size of `games/throng`.

use crate::measure::*;
use crate::support::{Agent, Sandbox};
use serde_json::{Value, json};

/// Runs only the scenes whose name has all of these words, such as "2d 10000 deep".
const ONLY: &str = "STAGE_BENCH_SCENES";
const DEPTH: usize = 32;

fn calls(is_3d: bool) -> Vec<(&'static str, &'static str, Value)> {
    let radius = if is_3d { 30 } else { 900 };
    vec![
        ("snapshot", "spatial_snapshot", json!({})),
        ("full", "spatial_snapshot", json!({ "detail": "full", "focal_node": "Player" })),
        ("delta", "spatial_delta", json!({})),
        ("outline", "scene_tree", json!({ "action": "subtree", "node": "/", "depth": 10 })),
        ("find", "scene_tree", json!({ "action": "find", "find_by": "group", "find_value": "enemies" })),
        ("inspect", "spatial_inspect", json!({ "node": "Player" })),
        ("nearest", "spatial_query", json!({ "query_type": "nearest", "from": "Player" })),
        ("radius", "spatial_query", json!({ "query_type": "radius", "from": "Player", "radius": radius })),
        ("sweep", "diagnose", json!({})),
        ("why unseen", "diagnose", json!({ "question": "visibility", "node": "Thing_1" })),
        ("map", "screenshot", json!({ "view": "map" })),
        ("logs", "logs", json!({})),
        ("status", "game", json!({ "action": "status" })),
        (
            "action",
            "spatial_action",
            json!({ "action": "set_property", "node": "Thing_0", "property": "health", "value": 9 }),
        ),
        ("watches", "spatial_watch", json!({ "action": "list" })),
        ("track", "history", json!({ "action": "track", "node": "Thing_0" })),
        ("step", "play", json!({ "frames": 1 })),
    ]
}

pub fn run() {
    let only = std::env::var(ONLY).unwrap_or_default();
    let names: Vec<&str> = calls(true).into_iter().map(|(name, ..)| name).collect();
    println!(
        "\nMilliseconds over MCP / as a command; `frame` is the game's own, and `tick` is what Stage adds to it.\n"
    );
    println!("| Scene | frame | tick | {} |\n|{}", names.join(" | "), "---|".repeat(names.len() + 3));
    for nodes in [100, 10_000, 100_000] {
        for kind in ["3d", "2d", "ui"] {
            for (shape, depth) in [("wide", 1), ("deep", DEPTH)] {
                // A thousandth of the nodes are replaced in each tick, and at least one thing.
                for (life, spawns) in [("still", 0), ("spawning", (nodes / 3000).max(1))] {
                    let scene = format!("{kind} {nodes} {shape} {life}");
                    if only.split_whitespace().all(|word| scene.split(' ').any(|part| part == word)) {
                        let sandbox = (Sandbox::new().with_variable("THRONG_NODES", nodes))
                            .with_variable("THRONG_KIND", kind)
                            .with_variable("THRONG_DEPTH", depth)
                            .with_variable("THRONG_SPAWNS", spawns);
                        let project = sandbox.copy_of("games/throng");
                        let agent = sandbox.standing_in(&project).playing(&project);
                        println!("| {scene} | {} |", cells(&agent, kind == "3d").join(" | "));
                    }
                }
            }
        }
    }
}

fn cells(agent: &Agent, is_3d: bool) -> Vec<String> {
    // Past the second in which all things count as moving.
    agent.step(130);
    agent.call("play", json!({ "mode": "resume" }));
    std::thread::sleep(std::time::Duration::from_millis(1500));
    let mut cells = vec![format!("{:.1}", game_frame_ms(agent)), format!("{:.2}", probe_cost(agent).1)];
    cells.extend(calls(is_3d).into_iter().map(|(_, tool, arguments)| {
        let over_mcp = median_ms(7, || drop(agent.text(tool, arguments.clone())));
        let command = median_ms(3, || drop(agent.sandbox.command(tool, arguments.clone())));
        format!("{} / {command:.0}", if over_mcp < 10.0 { format!("{over_mcp:.1}") } else { format!("{over_mcp:.0}") })
    }));
    cells
}
