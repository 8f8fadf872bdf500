//! What recording costs, and how fast a game steps with it on.

use crate::measure::*;
use crate::support::{Sandbox, godot};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

/// Another game to time stepping on, such as one of Godot's demos.
const OTHER_PROJECT: &str = "STAGE_BENCH_PROJECT";

pub fn run() {
    for (nodes, megabytes, limit) in [(10_000, 0, 0.01), (1000, 64, 0.12), (10_000, 64, 1.0)] {
        let sandbox = crowd_sandbox(nodes).with_variable("STAGE_RECORDING_MB", megabytes);
        let agent = sandbox.playing(&sandbox.path("crowd"));
        let state = if megabytes == 0 { "off" } else { "on" };
        agent.step(400);
        row(
            &format!("Probe per tick, recording {state}, {nodes} nodes, flat out"),
            probe_cost(&agent).1,
            "ms",
            Some(limit),
        );
        row("… the game's own frame", game_frame_ms(&agent), "ms", None);
        agent.call("play", json!({ "mode": "resume" }));
        std::thread::sleep(Duration::from_millis(2500));
        row("… in real time", probe_cost(&agent).1, "ms", Some(limit));
        row("… the game's own frame", game_frame_ms(&agent), "ms", None);
    }

    let sandbox = crowd_sandbox(1000);
    let agent = sandbox.playing(&sandbox.path("crowd"));
    agent.step(3598);
    row(
        "Recording per tick, 1000 nodes",
        agent.call("history", json!({ "action": "save" }))["bytes"].as_f64().unwrap() / 3600.0,
        "bytes",
        Some(1024.0),
    );
    let search = json!({ "action": "find", "condition": "node('Enemy_7').velocity.x > 0.9 && distance('Player', 'Enemy_7') < 99" });
    row(
        "Search over 60 s, 1000 nodes",
        median_ms(11, || drop(agent.text("history", search.clone()))),
        "ms",
        Some(20.0),
    );
    row(
        "Snapshot of a past frame, 1000 nodes",
        median_ms(11, || drop(agent.text("spatial_snapshot", json!({ "at_frame": 1800 })))),
        "ms",
        None,
    );
    drop(agent);

    // A small cap, so that it is reached early in the hour.
    let agent = sandbox.clone().with_variable("STAGE_RECORDING_MB", 2).playing(&sandbox.path("crowd"));
    let pid = agent.call("game", json!({ "action": "status" }))["pid"].as_u64().unwrap();
    let memory_at = |minutes: u64| {
        while agent.call("play", json!({ "until": format!("frame >= {}", minutes * 3600), "seconds": 3600 }))["until_met"]
            != true
        {}
        megabytes(pid)
    };
    let (filled, later) = (memory_at(10), memory_at(60));
    row("Memory growth from game minute 10 to 60, 1000 nodes", later - filled, "MB", Some(5.0));
}

pub fn stepping() {
    let sandbox = crowd_sandbox(1000);
    let other = std::env::var_os(OTHER_PROJECT).map(|project| (PathBuf::from(project), 10_000));
    for (project, ticks) in
        [(sandbox.copy_of("examples/arena"), 20_000), (sandbox.path("crowd"), 5000)].into_iter().chain(other)
    {
        let agent = sandbox.playing(&project);
        let rate = agent.call("game", json!({ "action": "status" }))["physics_rate"].to_string();
        let runs = (0..3).map(|_| {
            (
                bare_ms(&sandbox, &project, &rate, ticks) - bare_ms(&sandbox, &project, &rate, 1),
                milliseconds(|| drop(agent.step(ticks))),
            )
        });
        let (bare, staged): (Vec<f64>, Vec<f64>) = runs.unzip();
        let (name, bare, staged) = (project.file_name().unwrap().display(), median(bare), median(staged));
        row(&format!("Stepping {name}, recording on"), ticks as f64 / staged * 1000.0, "ticks/s", None);
        row("… time against the bare engine", staged / bare, "×", Some(1.66));
    }
}

fn bare_ms(sandbox: &Sandbox, project: &Path, rate: &str, frames: u64) -> f64 {
    let mut engine = sandbox.program(godot());
    engine.args(["--headless", "--fixed-fps", rate, "--quit-after", &frames.to_string(), "--path"]).arg(project);
    milliseconds(|| assert!(engine.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success()))
}
