//! `scene_read` and `scene_edit`. What the ops do to files is tested in the director crate.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::process::Stdio;

const PLAYER: &str = "extends CharacterBody3D
@export var speed := 1.0
var coins := 0
func _physics_process(delta: float) -> void:
	velocity = Vector3(Input.get_action_strength(\"walk\") * speed, velocity.y - 20.0 * delta, 0.0)
	move_and_slide()
";
const COIN: &str = "extends Area3D
func take(body: Node3D) -> void:
	body.coins += 1
	queue_free()
";

fn shape(parent: &str, shape: Value) -> Value {
    json!({ "op": "node_add", "parent": parent, "type": "CollisionShape3D", "properties": { "shape": shape } })
}

#[test]
fn a_level_built_from_nothing_can_be_played() {
    let sandbox = Sandbox::new();
    sandbox.write("game/project.godot", "config_version=5\n");
    sandbox.write("game/player.gd", PLAYER);
    sandbox.write("game/coin.gd", COIN);
    let (agent, project) = (sandbox.agent(), sandbox.path("game"));
    let edit = |file: &str, ops: Value| {
        agent.call("scene_edit", json!({ "project": project, "scene_path": file, "ops": ops }))
    };
    let coin = json!([
        { "op": "scene_create", "type": "Area3D", "script": "coin.gd", "groups": ["coins"], "properties": { "collision_mask": [2] } },
        shape(".", json!({ "type": "SphereShape3D" })),
        { "op": "signal_connect", "from": ".", "signal": "body_entered", "to": ".", "method": "take" },
    ]);
    edit("coin.tscn", coin);
    let level = json!([
        { "op": "scene_create", "type": "Node3D" },
        { "op": "node_add", "type": "StaticBody3D", "name": "Floor", "properties": { "position": [0, -0.5, 0] } },
        shape("Floor", json!({ "type": "BoxShape3D", "size": [40, 1, 4] })),
        { "op": "node_add", "type": "CharacterBody3D", "name": "Player", "script": "player.gd",
          "properties": { "speed": 6, "position": [0, 1.5, 0], "collision_layer": [2] } },
        shape("Player", json!({ "type": "CapsuleShape3D" })),
        { "op": "node_add", "parent": "Player", "type": "Camera3D", "properties": { "position": [0, 2, 12] } },
        { "op": "node_add", "scene": "coin.tscn", "properties": { "position": [3, 1, 0] } },
        { "op": "node_duplicate", "node": "Coin", "properties": { "position:x": 6 } },
        { "op": "project_set", "settings": { "application/run/main_scene": "level.tscn" }, "input": { "walk": ["D"] } },
    ]);
    let built = edit("level.tscn", level);
    assert_eq!((&built["written"], built.get("restart")), (&json!(true), None));

    let game = agent.call("game", json!({ "action": "launch", "project": project, "frozen": true }))["game"].take();
    let children = agent.call("scene_tree", json!({ "action": "children", "node": "Level" }));
    assert_eq!(column(&children["nodes"], "name"), ["Floor", "Player", "Coin", "Coin2"]);
    let walk = json!({ "frames": 120, "until": "count(\"coins\") == 0", "input": [{ "action": "walk", "hold": 120 }] });
    assert_eq!(agent.call("play", walk)["until_met"], true);
    let player = &agent.call("spatial_snapshot", json!({ "focal_node": "Player" }))["nodes"]["Player"];
    assert_eq!((&player["state"]["coins"], &player["on_floor"]), (&json!(2), &json!(true)));
    assert_eq!(agent.call("logs", json!({ "level": "warning" }))["entries"], json!([]));

    let added = edit("level.tscn", json!([{ "op": "node_add", "parent": "Floor", "type": "Area3D", "name": "Zone" }]));
    assert_eq!(added["restart"], json!([game]));
    agent.call("game", json!({ "action": "restart" }));
    let children = agent.call("scene_tree", json!({ "action": "children", "node": "Floor" }));
    assert_eq!(column(&children["nodes"], "name"), ["CollisionShape3D", "Zone"]);
}

#[test]
fn both_doors_edit_alike_and_a_dry_run_writes_nothing() {
    let sandbox = Sandbox::new();
    let (agent, project) = (sandbox.agent(), sandbox.project("game", PLAYER, ""));
    let scene = project.join("main.tscn");
    let before = fs::read_to_string(&scene).unwrap();
    let ops = r#"[{"op": "node_set", "node": "Main", "index": null, "properties": "{\"speed\": \"2\"}"}]"#;
    let dry = agent.call("scene_edit", json!({ "scene_path": scene, "ops": ops, "dry_run": "true" }));
    assert_eq!(
        dry,
        json!({ "written": false, "diff": ["[node name=\"Main\" type=\"CharacterBody3D\"]", "+speed = 2.0"] })
    );
    assert_eq!(fs::read_to_string(&scene).unwrap(), before);

    let (status, real) = sandbox.run(&["scene_edit", "--scene-path", scene.to_str().unwrap(), "--ops", ops]);
    assert_eq!((status, &real["written"], &real["diff"]), (0, &json!(true), &dry["diff"]), "{real}");
    assert_eq!(fs::read_to_string(&scene).unwrap(), before + "speed = 2.0\n");
    assert_eq!(fs::read_dir(&project).unwrap().count(), 3, "something was added to the project");
    assert!(!sandbox.path("data").exists(), "the user's own data folder was touched");

    let read = json!({ "project": project, "scene_path": "res://main.tscn" });
    let without_godot = sandbox.clone().with_variable("GODOT", "/nowhere").command("scene_read", read.clone());
    assert_eq!(without_godot["tree"]["properties"], json!({ "speed": 2 }));
    assert_eq!(agent.call("scene_read", read), without_godot);
    let wrong = json!({ "scene_path": scene, "ops": [{ "op": "node_set", "node": ".", "properties": { "sped": 1 } }] });
    assert_mentions(&agent.error("scene_edit", wrong), &["ops[0]", "sped", "Did you mean speed?"]);
}

#[test]
fn a_switch_may_stand_before_the_parameters() {
    let sandbox = Sandbox::new();
    let project = sandbox.copy_of("examples/arena");
    let edit = json!({ "project": project, "scene_path": "coin.tscn", "ops": [{ "op": "node_rename", "node": ".", "name": "Gem" }] });
    let (status, reply) = sandbox.run(&["scene_edit", "--dry-run", &edit.to_string()]);
    assert_eq!((status, &reply["written"]), (0, &json!(false)), "{reply}");
    assert_mentions(&reply["diff"].to_string(), &["Gem"]);
}

#[test]
fn an_asset_is_imported_when_an_edit_needs_it() {
    let sandbox = Sandbox::new();
    let project = sandbox.project("game", "extends Sprite2D\n", "");
    sandbox.write("game/dot.svg", r#"<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"/>"#);
    let model = r#"{"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"name": "Arm"}]}"#;
    sandbox.write("game/robot.gltf", model);
    let ops = json!([
        { "op": "node_set", "node": ".", "properties": { "texture": "res://dot.svg" } },
        { "op": "node_add", "scene": "robot.gltf", "name": "Robot" },
        { "op": "node_set", "node": "Arm", "properties": { "position": [1, 2, 3] } },
    ]);
    let reply = sandbox.command("scene_edit", json!({ "project": project, "scene_path": "main.tscn", "ops": ops }));
    assert_mentions(&reply.to_string(), &["imported", "Texture2D", "uid://", "editable"]);
    let agent = sandbox.playing(&project);
    let arm = agent.call("spatial_snapshot", json!({ "focal_node": "Arm" }));
    assert_mentions(&arm["nodes"]["Arm"].to_string(), &["[1,2,3]"]);
}

#[test]
fn replies_keep_to_any_budget_and_use_it() {
    let sandbox = Sandbox::new();
    let (agent, project) = (sandbox.agent(), sandbox.project("game", "extends Node3D\n", ""));
    let add = |node: usize| {
        let properties = json!({ "position": [node, 0, 0], "editor_description": "long ".repeat(node % 7 * 900) });
        json!({ "op": "node_add", "type": (["Marker3D", "Node3D"][node / 9 % 2]), "properties": properties })
    };
    let edit = json!({ "project": project, "scene_path": "main.tscn", "ops": (0..200).map(add).collect::<Value>() });
    let read = json!({ "project": project, "scene_path": "main.tscn" });
    for (tool, mut arguments) in [("scene_edit", edit), ("scene_read", read)] {
        for budget in [5000, 800, 333, 90] {
            arguments["token_budget"] = budget.into();
            arguments["dry_run"] = json!((tool == "scene_edit").then_some(budget != 90));
            let text = agent.text(tool, arguments.clone());
            assert!((budget * 4 / 5).min(budget - 80) <= tokens(&text) && tokens(&text) <= budget, "{budget}: {text}");
            assert_mentions(&text, &["\"truncated\":true", "omitted"]);
        }
    }
}

#[test]
fn the_tool_list_names_every_op_in_few_tokens() {
    let agent = Sandbox::new().agent();
    let mut tools = RUNTIME.block_on(agent.client().list_all_tools()).unwrap();
    tools.retain(|tool| ["scene_read", "scene_edit"].contains(&&*tool.name));
    let listed = json!(tools).to_string();
    assert_mentions(&listed, &stage_director::OPS.map(|(name, _)| name));
    assert!(tokens(&listed) < 850, "{}", tokens(&listed));
}

#[test]
fn an_edit_says_when_a_running_editor_has_the_file_open() {
    let sandbox = Sandbox::new();
    let [project, copy] = ["game", "copy"].map(|name| sandbox.project(name, "extends Node\n", ""));
    fs::copy(project.join("main.tscn"), project.join("closed.tscn")).unwrap();
    let mut command = sandbox.program(godot());
    command.args(["--headless", "--editor", "--dap-port", "0", "--lsp-port", "0", "--path", "game", "res://main.tscn"]);
    command.current_dir(sandbox.path("")).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let editor = Process(command.spawn().unwrap());
    let layout = ".godot/editor/editor_layout.cfg";
    let open_scenes = || fs::read_to_string(project.join(layout)).unwrap_or_default();
    eventually("the editor opens the scene", || open_scenes().contains("res://main.tscn"));
    sandbox.write(&format!("copy/{layout}"), open_scenes());

    let notes = |project: &Path, file: &str, op: &Value| {
        let mut reply = sandbox.command("scene_edit", json!({ "project": project, "scene_path": file, "ops": [op] }));
        assert_eq!(reply["written"], true, "{reply}");
        reply["notes"].take()
    };
    let add = json!({ "op": "node_add", "type": "Node" });
    assert_mentions(&notes(&project, "main.tscn", &add).to_string(), &["editor has res://main.tscn open", "reload"]);
    let bind = json!({ "op": "project_set", "input": { "jump": ["Space"] } });
    assert_mentions(&notes(&project, "main.tscn", &bind).to_string(), &["editor has res://project.godot open"]);
    assert_eq!([notes(&project, "closed.tscn", &add), notes(&copy, "main.tscn", &add)], [Value::Null, Value::Null]);
    drop(editor);
    assert_eq!(notes(&project, "main.tscn", &add), Value::Null);
}
