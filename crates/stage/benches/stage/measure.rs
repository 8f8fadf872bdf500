//! Timing, and the rows of the report.

use crate::support::{Agent, Sandbox};
use serde_json::json;
use std::time::{Duration, Instant};

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

/// Calls come at odd moments, so that each meets a new frame, at any point of it.
pub fn median_ms(runs: usize, mut work: impl FnMut()) -> f64 {
    let timed = |_| {
        std::thread::sleep(Duration::from_micros(fastrand::u64(17_000..34_000)));
        milliseconds(&mut work)
    };
    median((0..runs).map(timed).collect())
}

pub fn row(measure: &str, result: f64, unit: &str, at_most: Option<f64>) {
    let decimals = if result.fract() == 0.0 || result >= 100.0 {
        0
    } else if result >= 0.1 {
        2
    } else {
        4
    };
    let target = at_most.map_or(String::new(), |limit| format!("≤ {limit}"));
    let verdict = at_most.map_or("", |limit| if result <= limit { "met" } else { "MISSED" });
    println!("| {measure} | {result:.decimals$} {unit} | {target} | {verdict} |");
}

pub fn crowd_sandbox(nodes: usize) -> Sandbox {
    let sandbox = Sandbox::new().with_variable("CROWD_NODES", nodes);
    sandbox.copy_of("games/crowd");
    sandbox
}

/// An agent whose crowd is running.
pub fn crowd(nodes: usize) -> Agent {
    let sandbox = crowd_sandbox(nodes);
    let agent = sandbox.agent();
    agent.call("game", json!({ "action": "launch", "project": sandbox.path("crowd") }));
    agent
}

/// What the probe says it has cost the main thread, in milliseconds: the last call, and the mean frame.
pub fn probe_cost(agent: &Agent) -> (f64, f64) {
    let status = agent.call("game", json!({ "action": "status" }));
    (status["stage_ms"]["last_call"].as_f64().unwrap(), status["stage_ms"]["per_frame"].as_f64().unwrap())
}

/// The game's own work on a frame: the median of the last two seconds.
pub fn game_frame_ms(agent: &Agent) -> f64 {
    agent.call("game", json!({ "action": "status" }))["frame_ms"].as_f64().unwrap()
}

/// The resident memory of a process, where the system has `ps`.
pub fn megabytes(pid: u64) -> f64 {
    let output = std::process::Command::new("ps").args(["-o", "rss=", "-p", &pid.to_string()]).output();
    output
        .ok()
        .and_then(|output| String::from_utf8_lossy(&output.stdout).trim().parse::<f64>().ok())
        .unwrap_or(f64::NAN)
        / 1024.0
}
