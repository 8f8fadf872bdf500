//! The same work without Stage, for scale.

use crate::measure::*;
use crate::support::godot;
use serde_json::Value;

pub fn run() {
    let sandbox = crowd_sandbox(10_000);
    let last_report = |args: &[&str]| -> Value {
        let mut engine = sandbox.program(godot());
        let output = engine
            .args(["--headless", "--fixed-fps", "60", "--path"])
            .arg(sandbox.path("crowd"))
            .args(args)
            .env("CROWD_FRAMES", "600")
            .output();
        serde_json::from_str(String::from_utf8(output.unwrap().stdout).unwrap().lines().last().unwrap()).unwrap()
    };
    row("Bare game's frame, 10000 nodes", last_report(&[])["median_frame_ms"].as_f64().unwrap(), "ms", None);
    let collector = sandbox.write("collector.gd", include_str!("collector.gd"));
    let report = last_report(&["--script", collector.to_str().unwrap(), "res://world.tscn"]);
    for job in ["snapshot", "outline"] {
        let times = serde_json::from_value(report[job].clone()).unwrap();
        row(&format!("GDScript collector's {job}, 10000 nodes, on the main thread"), median(times), "ms", None);
    }
}
