//! What Stage adds to a game's start and to its memory.

use crate::measure::*;
use crate::support::godot;
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

pub fn run() {
    let sandbox = crowd_sandbox(1000);
    let (agent, project) = (sandbox.agent(), sandbox.path("crowd"));
    let (mut bare, mut staged) = (Vec::new(), Vec::new());
    for _ in 0..9 {
        let mut engine = sandbox.program(godot());
        let mut engine = engine
            .args(["--headless", "--script"])
            .arg(sandbox.write("second_frame.gd", include_str!("second_frame.gd")));
        engine = engine.arg("--path").arg(&project).arg("res://world.tscn").stdout(Stdio::piped());
        let mut child = None;
        bare.push(milliseconds(|| {
            let output = child.insert(engine.spawn().unwrap()).stdout.as_mut().unwrap();
            assert!(BufReader::new(output).lines().any(|line| line.unwrap() == "second frame"));
        }));
        child.unwrap().wait().unwrap();
        staged.push(milliseconds(|| drop(agent.call("game", json!({ "action": "launch", "project": project })))));
        agent.call("game", json!({ "action": "stop" }));
    }
    let (bare, staged) = (median(bare), median(staged));
    row("Bare engine to its second frame, 1000 nodes", bare, "ms", None);
    row("Launch to first answer, beyond that", staged - bare, "ms", Some(150.0));

    for (cap, limit) in [(0, Some(30.0)), (64, None)] {
        memory(cap, limit);
    }
}

fn memory(recording_megabytes: u32, limit: Option<f64>) {
    let sandbox = crowd_sandbox(10_000).with_variable("STAGE_RECORDING_MB", recording_megabytes);
    let agent = sandbox.agent();
    agent.call("game", json!({ "action": "launch", "project": sandbox.path("crowd") }));
    let mut bare = agent.sandbox.program(godot());
    let mut bare =
        bare.args(["--headless", "--path"]).arg(agent.sandbox.path("crowd")).stdout(Stdio::null()).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(3));
    let pid = agent.call("game", json!({ "action": "status" }))["pid"].as_u64().unwrap();
    let state = if recording_megabytes == 0 { "off" } else { "on" };
    row(
        &format!("Probe's memory after 3 s, recording {state}, 10000 nodes"),
        megabytes(pid) - megabytes(bare.id().into()),
        "MB",
        limit,
    );
    bare.kill().and_then(|()| bare.wait()).unwrap();
}
