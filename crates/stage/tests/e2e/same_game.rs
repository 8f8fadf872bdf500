//! A game runs under Stage as it does alone, however it is looked at.
//!
//! To guard another habit of GDScript, put a script in `same_game/idioms`. `STAGE_OTHER_GAMES` adds the projects under
//! a folder, which are imported where they lie.

use crate::support::*;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};
use walkdir::WalkDir;

const SPAWNER: &str = r#"extends Node

func _ready():
	for file in DirAccess.get_files_at("res://idioms"):
		var node = load("res://idioms/" + file).new()
		node.name = file.get_basename()
		add_child(node)
"#;
/// Navigation's threads would make two runs differ without Stage too.
const OVERRIDES: &str = r#"[application]
config/use_custom_user_dir=true
config/custom_user_dir_name="game"
[autoload]
Witness="res://witness.gd"
[navigation]
world/map_use_async_iterations=false
world/region_use_async_iterations=false
"#;

/// By file or stream.
type Traces = BTreeMap<String, String>;

fn add_witness(project: &Path) {
    fs::write(project.join("witness.gd"), include_str!("same_game/witness.gd")).unwrap();
    fs::write(project.join("override.cfg"), OVERRIDES).unwrap();
}

fn idioms(sandbox: &Sandbox) -> std::path::PathBuf {
    for idiom in fs::read_dir(repository().join("crates/stage/tests/e2e/same_game/idioms")).unwrap().flatten() {
        sandbox.write(&format!("game/idioms/{}", idiom.file_name().display()), fs::read(idiom.path()).unwrap());
    }
    let project =
        sandbox.project("game", SPAWNER, "[display]\nwindow/size/viewport_width=320\nwindow/size/viewport_height=240");
    add_witness(&project);
    project
}

/// Clears `user://` for the next run.
fn traces(sandbox: &Sandbox, project: &Path, output: &[u8]) -> Traces {
    let (saves, mut traces) = (sandbox.path("data/game"), Traces::new());
    for folder in [&saves, project] {
        let is_engines = |entry: &walkdir::DirEntry| {
            ["logs", "shader_cache", ".godot"].map(Some).contains(&entry.file_name().to_str())
        };
        for file in WalkDir::new(folder).into_iter().filter_entry(|entry| !is_engines(entry)).flatten() {
            let text = fs::read(file.path()).map(|bytes| String::from_utf8_lossy(&bytes).into());
            traces.extend(text.ok().map(|text| (file.path().display().to_string(), text)));
        }
    }
    fs::remove_dir_all(saves).unwrap();
    traces.insert("the output".into(), String::from_utf8_lossy(output).into());
    traces
}

fn alone(sandbox: &Sandbox, project: &Path, headless: bool, rate: &str) -> Traces {
    let output = fs::File::create(sandbox.path("output.txt")).unwrap();
    let mut godot = sandbox.program(godot());
    godot
        .arg("--path")
        .arg(project)
        .args(["--disable-vsync", "--fixed-fps", rate])
        .args(headless.then_some("--headless"));
    godot
        .args(["--audio-driver", "Dummy", "--no-header"])
        .stdout(output.try_clone().unwrap())
        .stderr(output)
        .status()
        .unwrap();
    traces(sandbox, project, &fs::read(sandbox.path("output.txt")).unwrap())
}

fn launch(agent: &Agent, project: &Path, headless: bool, user_data: &str) -> Result<Value, String> {
    let launch = json!({ "action": "launch", "project": project, "headless": headless, "frozen": true, "seed": 1,
        "user_data": user_data, "engine_args": ["--audio-driver", "Dummy"] });
    agent.attempt("game", launch).map(|reply| serde_json::from_str(&reply).unwrap())
}

/// Every tool that only observes, about this node.
fn looks(node: &str, other: &str, headless: bool) -> Vec<(&'static str, Value)> {
    let mut calls = vec![
        ("spatial_snapshot", json!({ "detail": "full", "focal_node": node })),
        ("spatial_snapshot", json!({ "class_filter": ["Node"], "include_offscreen": true, "token_budget": 5000 })),
        ("scene_tree", json!({ "action": "subtree", "node": node, "include": ["script", "groups", "visible"] })),
        ("scene_tree", json!({ "action": "find", "find_by": "text", "find_value": "a" })),
        ("spatial_delta", json!({})),
        ("spatial_inspect", json!({ "node": node, "token_budget": 5000 })),
        ("spatial_query", json!({ "query_type": "radius", "from": node, "radius": 100 })),
        ("diagnose", json!({})),
        ("logs", json!({})),
        ("game", json!({ "action": "status" })),
        ("screenshot", json!({ "view": "map", "node": node, "max_size": 64 })),
        ("spatial_watch", json!({ "action": "add", "condition": format!("emitted({node:?}, 'tree_exiting')") })),
        ("history", json!({ "action": "track", "node": node, "properties": ["global_position"] })),
        ("history", json!({ "action": "events" })),
    ];
    for query in ["nearest", "area", "raycast", "relationship", "path_distance", "tiles"] {
        let to = Some(other).filter(|_| !["nearest", "area", "tiles"].contains(&query));
        calls.push(("spatial_query", json!({ "query_type": query, "from": node, "to": to })));
    }
    for (question, other) in [("collision", Some(other)), ("collision", None), ("visibility", None), ("click", None)] {
        calls.push(("diagnose", json!({ "question": question, "node": node, "other": other })));
    }
    calls.extend((!headless).then(|| ("screenshot", json!({ "labels": true, "max_size": 64 }))));
    calls
}

/// Steps it to its end in random strides, and after each looks at a few nodes in turn.
fn observed(sandbox: &Sandbox, project: &Path, headless: bool, seed: u64) -> Traces {
    let (agent, mut random, mut turn) = (sandbox.agent(), fastrand::Rng::with_seed(seed), 0);
    let game = launch(&agent, project, headless, "real").unwrap();
    while agent.attempt("play", json!({ "frames": random.u64(1..12) })).is_ok_and(|it| !it.contains(r#""quit":true"#)) {
        let all = json!({ "action": "find", "find_by": "class", "find_value": "Node", "token_budget": 20000 });
        let found = agent.call("scene_tree", all);
        let nodes = column(&found["nodes"], "path");
        for _ in 0..3 {
            turn += nodes.len().div_ceil(60);
            for (tool, arguments) in looks(nodes[turn % nodes.len()], random.choice(&nodes).unwrap(), headless) {
                let reply = agent.attempt(tool, arguments.clone()).unwrap_or_else(|refusal| refusal);
                let is_slip = ["Stage failed", "Unknown parameter", "Unknown `"].iter().any(|it| reply.contains(it));
                assert!(!is_slip, "{tool} {arguments}: {reply}");
            }
        }
    }
    let output = sandbox.path("home/games").join(game["game"].as_str().unwrap()).join("output.txt");
    traces(sandbox, project, &fs::read(output).unwrap())
}

/// The first line that differs in each file or stream.
fn differences(alone: &Traces, other: &Traces) -> Vec<String> {
    let differs = |name: &String| {
        let [a, b] =
            [alone, other].map(|run| run.get(name).map_or("(no such file)", String::as_str).lines().chain(["(end)"]));
        a.zip(b).find(|(a, b)| a != b).map(|(a, b)| format!("{name}\n  alone: {a:.600}\n  then:  {b:.600}"))
    };
    alone.keys().chain(other.keys().filter(|name| !alone.contains_key(*name))).filter_map(differs).collect()
}

fn assert_same(sandbox: &Sandbox, headless: bool) {
    let project = idioms(sandbox);
    let expected = alone(sandbox, &project, headless, "60");
    assert_mentions(&expected["the output"], &["hooks ran"]);
    assert!(!expected["the output"].contains("ERROR"), "{}", expected["the output"]);
    for seed in 0..fuzz_times() as u64 {
        let found = differences(&expected, &observed(sandbox, &project, headless, seed));
        assert!(found.is_empty(), "seed {seed}:\n{}", found.join("\n"));
    }
}

/// What is wrong, unless the game does not start or differs from itself.
fn check_other(project: &Path, headless: bool) -> Result<Vec<String>, String> {
    let sandbox = if headless { Sandbox::new() } else { Sandbox::new().with_display() };
    add_witness(project);
    let rate = launch(&sandbox.agent(), project, true, "empty")?["physics_rate"].to_string();
    let [first, second] = [(); 2].map(|()| alone(&sandbox, project, headless, &rate));
    match differences(&first, &second).first() {
        Some(difference) => Err(format!("differs from itself in {difference}")),
        None => Ok(differences(&first, &observed(&sandbox, project, headless, 0))),
    }
}

#[test]
fn headless_it_has_the_same_state_names_output_and_files() {
    assert_same(&Sandbox::new(), true);
    let files =
        env::var_os("STAGE_OTHER_GAMES").into_iter().flat_map(|folder| WalkDir::new(folder).sort_by_file_name());
    let mut changed = Vec::new();
    for file in files.flatten().filter(|file| file.file_name() == "project.godot") {
        let project = file.path().parent().unwrap();
        // Alone and headless, a game has no visibility notifiers and no mouse, so a window settles any doubt.
        match check_other(project, true).and_then(|it| if it.is_empty() { Ok(it) } else { check_other(project, false) })
        {
            Ok(found) if found.is_empty() => println!("same: {}", project.display()),
            Ok(found) => {
                println!("CHANGED: {}: {}", project.display(), found.join("\n"));
                changed.push(project.to_owned());
            }
            Err(cause) => println!("not compared: {}: {cause}", project.display()),
        }
    }
    assert!(changed.is_empty(), "{changed:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn in_a_window_it_has_the_same_state_names_output_and_files() {
    assert_same(&Sandbox::new().with_display(), false);
}

#[test]
fn a_late_script_and_group_are_recorded_in_their_own_tick_wherever_steps_end() {
    let sandbox = Sandbox::new();
    let agent = sandbox.playing(&idioms(&sandbox));
    agent.step(60);
    let at = |frame: u64| {
        let tree = json!({ "action": "children", "node": "late_script", "include": ["groups"], "at_frame": frame });
        let snapshot = json!({ "focal_node": "late_script", "at_frame": frame, "token_budget": 5000 });
        (
            agent.text("spatial_snapshot", snapshot).contains(r#""health":5"#),
            agent.text("scene_tree", tree).contains("squad"),
        )
    };
    // The engine counts its ticks from 0 or 1, by version.
    let first = (8..13).find(|frame| at(*frame).0).unwrap();
    assert_eq!(agent.eval("Engine.get_physics_frames()"), 62 + 10 - first);
    let expected = [(true, false), (true, true), (true, true), (false, true)];
    assert_eq!([9, 10, 19, 20].map(|later| at(first + later)), expected);
}

#[test]
fn a_game_that_clears_a_signals_connections_is_still_heard() {
    let sandbox = Sandbox::new();
    let agent = sandbox.playing(&idioms(&sandbox));
    agent.step(30);
    let find = json!({ "action": "find", "condition": "emitted('connect_once', 'bought')", "from_frame": 2 });
    let frames = agent.call("history", find)["frames"].take();
    assert!(
        frames[0][0] == 2 && frames.as_array().unwrap().len() < 6 && frames.to_string().ends_with("32]]"),
        "{frames}"
    );
}

#[test]
fn with_the_public_api_alone_it_still_works_and_says_what_it_lacks() {
    let sandbox = Sandbox::new().with_variable("STAGE_PUBLIC_API_ONLY", 1);
    let project = idioms(&sandbox);
    let noticed = differences(&alone(&sandbox, &project, true, "60"), &observed(&sandbox, &project, true, 0));
    assert_mentions(&noticed.join("\n"), &["witness.txt", "--script"]);

    let agent = sandbox.playing(&sandbox.copy_of("examples/arena"));
    let status = agent.call("game", json!({ "action": "status" }));
    assert_mentions(&status["in_this_godot"].to_string(), &["connections", "groups", "command line", "pointer"]);
    agent.eval("node('Player').add_to_group('late')");
    assert_mentions(&agent.text("spatial_snapshot", json!({ "groups": ["late"] })), &["Player"]);
    let walk =
        json!({ "input": [{ "action": "move_forward", "hold": 600 }], "until": "emitted('Coin1', 'body_entered')" });
    assert_eq!(agent.call("play", walk)["until_met"], true);
}
