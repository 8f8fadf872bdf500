//! Editing and reading scene files, from a small one to 50 MB.

use crate::measure::*;
use crate::support::Sandbox;
use serde_json::json;
use std::fmt::Write;

fn scene(nodes: usize) -> String {
    let mut text =
        String::from("[gd_scene format=3]\n\n[ext_resource type=\"Script\" path=\"res://main.gd\" id=\"1\"]\n\n");
    text.push_str("[node name=\"World\" type=\"Node3D\"]\n");
    for node in 0..nodes {
        let transform = format!("Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, {node}.25, 0.125, 12.5)");
        let head = format!("[node name=\"Thing{node}\" type=\"Node3D\" parent=\".\" unique_id={}]", node + 1);
        write!(text, "\n{head}\ntransform = {transform}\nscript = ExtResource(\"1\")\n").unwrap();
    }
    text
}

pub fn run() {
    let sandbox = Sandbox::new();
    let (agent, project) = (sandbox.agent(), sandbox.project("game", "extends Node3D\n@export var speed := 0.0\n", ""));
    let mut speed = 0;
    let mut edit = || {
        speed += 1;
        let op =
            json!({ "op": "node_set", "node": "Thing7", "properties": { "speed": speed, "position": [speed, 0, 0] } });
        json!({ "project": project, "scene_path": "level.tscn", "ops": [op] })
    };
    let read = json!({ "project": project, "scene_path": "level.tscn" });

    sandbox.write("game/level.tscn", scene(1000));
    row("First scene edit, asking Godot", milliseconds(|| drop(agent.call("scene_edit", edit()))), "ms", None);
    row("Scene edit over MCP, 1000 nodes", median_ms(21, || drop(agent.call("scene_edit", edit()))), "ms", Some(20.0));
    row("Scene edit as a command", median_ms(21, || drop(sandbox.command("scene_edit", edit()))), "ms", Some(60.0));
    row("Scene read over MCP", median_ms(21, || drop(agent.call("scene_read", read.clone()))), "ms", Some(20.0));
    row(
        "Scene read as a command",
        median_ms(21, || drop(sandbox.command("scene_read", read.clone()))),
        "ms",
        Some(60.0),
    );

    let costs = [30_000, 300_000].map(|nodes| {
        let text = scene(nodes);
        let megabytes = text.len() as f64 / 1e6;
        sandbox.write("game/level.tscn", text);
        let editing = median_ms(3, || drop(agent.call("scene_edit", edit())));
        row(&format!("Scene edit, {megabytes:.0} MB"), editing, "ms", None);
        row(
            &format!("Scene read, {megabytes:.0} MB"),
            median_ms(3, || drop(agent.call("scene_read", read.clone()))),
            "ms",
            None,
        );
        editing / megabytes
    });
    row("Scene edit's time per byte, large against small", costs[1] / costs[0], "×", Some(2.0));
}
