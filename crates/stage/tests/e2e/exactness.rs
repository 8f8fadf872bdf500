//! Values and answers that are easy to get nearly right.

use crate::support::*;
use serde_json::{Value, json};

const VALUES: &str = r#"extends Node2D

enum State { IDLE, RUN, DEAD }

enum { LOW, HIGH = 4 }

const PRICES = {"SWORD": 10}

static var total := 7

var id := 76561198012345679
var state := State.IDLE
var loose = State.IDLE
var word := "RUN"
var inner := Inner.new()

class Inner:
	enum Mood { CALM, ANGRY }
	var mood: Mood

func _physics_process(_delta):
	if Engine.get_physics_frames() == 10:
		state = State.RUN
		id += 2

func echo(value):
	return value

func number_of(value: State):
	return value
"#;

fn holds(agent: &Agent, condition: &str) -> bool {
    agent.call("play", json!({ "until": condition, "frames": 1 }))["until_met"] == true
}

fn set(agent: &Agent, property: &str, value: Value) -> Value {
    agent.call(
        "spatial_action",
        json!({ "action": "set_property", "node": "Main", "property": property, "value": value }),
    )["value"]
        .take()
}

fn call(agent: &Agent, method: &str, argument: Value) -> Value {
    agent.call(
        "spatial_action",
        json!({ "action": "call_method", "node": "Main", "method": method, "args": [argument] }),
    )["value"]
        .take()
}

#[test]
fn conditions_keep_every_digit_know_enums_by_name_and_refuse_unlike_types() {
    let agent = playing(VALUES);
    assert!(!holds(&agent, "node('Main').id == 76561198012345681"));
    let met = agent.call("play", json!({ "until": "node('Main').state == 'RUN'" }));
    assert_eq!(met["until_met"], true);
    assert!(holds(
        &agent,
        "node('Main').id == 76561198012345681 && node('Main').state == 1 && node('Main').word == 'RUN'"
    ));
    assert!(holds(&agent, "node('Main').loose in ['IDLE', 'State.DEAD'] && 'ANGRY' != node('Main').inner.mood"));
    assert!(holds(&agent, "node('Main').process_mode == 'Inherit' && node('Main').total == 7"));
    for condition in ["node('Main').state == 'RUN'", "node('Main').id > 76561198012345680"] {
        assert_eq!(
            agent.call("history", json!({ "action": "find", "condition": condition }))["frames"][0][0],
            met["frame"]
        );
    }
    assert_mentions(&agent.error("play", json!({ "until": "node('Main').state == 'RUNS'" })), &["mean \"RUN\""]);
    assert_mentions(
        &agent.error("play", json!({ "until": "node('Main').state == 'NOT_RUN'" })),
        &["Unknown enum name"],
    );
    assert_mentions(
        &agent.error("play", json!({ "until": "node('Main').word == 1" })),
        &["compares text with a number"],
    );
}

#[test]
fn actions_know_enums_static_variables_and_text_that_looks_like_a_number() {
    let agent = playing(VALUES);
    for (property, given, expected) in [
        ("state", json!("DEAD"), 2),
        ("state", json!(-1), -1),
        ("loose", json!("RUN"), 1),
        ("inner:mood", json!("ANGRY"), 1),
        ("total", json!(9), 9),
    ] {
        assert_eq!(set(&agent, property, given), expected, "{property}");
    }
    assert_eq!([set(&agent, "loose", json!("HIGH")), set(&agent, "loose", json!("SWORD"))], [json!(4), json!("SWORD")]);
    assert_eq!(set(&agent, "id", json!("9007199254740993")), 9007199254740993_i64);
    assert_eq!(agent.eval("total + 1"), 10);
    assert_eq!(agent.call("spatial_inspect", json!({ "node": "Main" }))["state"]["total"], 9);
    assert_eq!(agent.call("spatial_snapshot", json!({}))["nodes"]["Main"]["state"]["total"], 9);
    assert_eq!(call(&agent, "number_of", json!("DEAD")), 2);
    assert_eq!([call(&agent, "echo", json!("007")), call(&agent, "echo", json!("7"))], [json!("007"), json!(7)]);
}

#[test]
fn any_endless_loop_in_eval_is_stopped_and_others_run_as_written() {
    let agent = playing("extends Node\nvar later\n");
    let eval = |code: &str| json!({ "action": "eval", "code": code });
    for code in [
        "for i: int in 1 << 60: pass",
        "var all = [1]\nfor i in all:\n  for j in 9: all.append(i)\n  all.resize(all.size() - 8)",
    ] {
        assert_mentions(&agent.error("spatial_action", eval(code)), &["loop was stopped"]);
    }
    assert_eq!(
        agent.eval("var n = 0\nfor a in {1: 2}: for b in [3, 4]: n += a * b\nwhile n < 9:\n\n\tn += 1 # up\nreturn n"),
        9
    );
    assert_mentions(&agent.error("spatial_action", eval("for i in 2:\n\tpass\nreturn [][0]")), &["code:3"]);
    agent.eval("var count = func():\n\tvar n = 0\n\twhile n < 3: n += 1\n\treturn n\nlater = count");
    assert_eq!(agent.eval("OS.delay_msec(1100)\nreturn later.call()"), 3);
}

const FOREST: &str = r#"extends Node3D

func _ready():
	var trees = MultiMeshInstance3D.new()
	trees.name = "Trees"
	trees.multimesh = MultiMesh.new()
	trees.multimesh.transform_format = MultiMesh.TRANSFORM_3D
	trees.multimesh.mesh = BoxMesh.new()
	trees.multimesh.instance_count = 1
	trees.multimesh.set_instance_transform(0, Transform3D(Basis(), Vector3(200, 0, 0)))
	add_child(trees)
"#;

fn near_the_trees(sandbox: &Sandbox) -> Value {
    let agent = sandbox.playing(&sandbox.project("game", FOREST, ""));
    agent.call("spatial_query", json!({ "query_type": "radius", "from": [200, 0, 0], "radius": 5 }))
}

#[test]
fn headless_a_multimesh_is_unknown_rather_than_absent() {
    assert_eq!(near_the_trees(&Sandbox::new())["unknown"]["nodes"], json!(["Main/Trees"]));
}

#[cfg(target_os = "linux")]
#[test]
fn in_a_window_a_multimesh_is_found_by_its_instances() {
    let reply = near_the_trees(&Sandbox::new().with_display());
    assert!(column(&reply["results"], "path") == ["Main/Trees"] && reply["unknown"].is_null(), "{reply}");
}

#[cfg(target_os = "linux")]
#[test]
fn the_pictures_of_a_fast_step_are_drawn_outside_the_games_frames() {
    let sandbox = Sandbox::new().with_display();
    let agent = sandbox.playing(&sandbox.project("game", "extends Node\nfunc _process(_d):\n\tOS.delay_msec(5)\n", ""));
    let drawn = || agent.eval("Engine.get_frames_drawn()");
    let before = drawn();
    agent.step(150);
    assert_eq!(drawn(), before);
    agent.call("play", json!({ "frames": 10, "speed": 1 }));
    assert_ne!(drawn(), before);
}

#[test]
fn spawns_that_a_reply_had_no_room_for_are_not_told_as_new_later() {
    let agent = playing(
        "extends Node2D\nfunc _physics_process(_d):\n\tfor child in get_children():\n\t\tchild.position.x += 1\n",
    );
    agent.call("spatial_snapshot", json!({}));
    agent.eval("for i in 300: add_child(Area2D.new())");
    let told = agent.step(1)["added"].as_object().unwrap().len();
    let later = agent.step(1);
    assert!(later["added"].is_null() && later["earlier_changes"] == 300 - told, "{later}");
    let rest = agent.call("spatial_delta", json!({}))["added"].take();
    assert!(rest.as_object().unwrap().values().all(|node| node["earlier"] == true), "{rest}");
}

const UNLISTED: &str = r#"extends Node2D

class Round:
	extends Button

	func _has_point(point):
		return point.length() < 5

func _ready():
	PhysicsServer2D.free_rid(PhysicsServer2D.body_create())
	for part in [["Sensor", Area2D.new()], ["Wall", StaticBody2D.new()]]:
		var shape = CollisionShape2D.new()
		shape.shape = CircleShape2D.new()
		part[1].name = part[0]
		part[1].add_child(shape)
		add_child(part[1])
	$Sensor.body_entered.connect(func(_body): pass)
	for part in [["Under", Button.new()], ["Round", Round.new()]]:
		part[1].name = part[0]
		part[1].size = Vector2(100, 100)
		part[1].pressed.connect(hide)
		add_child(part[1])
"#;

#[test]
fn what_the_engine_cannot_tell_is_said_to_be_unknown() {
    let sandbox = Sandbox::new();
    let agent = sandbox.playing(&sandbox.project("game", UNLISTED, "occlusion_culling/use_occlusion_culling=true"));
    assert_mentions(&agent.text("game", json!({ "action": "status" })), &["occluders"]);
    assert_mentions(&agent.text("screenshot", json!({ "view": "map" })), &["shape_unknown", "physics server"]);
    let overlaps = || {
        let query = agent.call("spatial_query", json!({ "query_type": "area", "from": "Sensor" }));
        [query, agent.call("spatial_inspect", json!({ "node": "Sensor" }))].map(|reply| reply["note"].is_string())
    };
    assert_eq!(overlaps(), [false; 2]);
    agent.eval("$Sensor.collision_mask = 4");
    assert_eq!(overlaps(), [true; 2]);
    for (question, node) in [("collision", "Sensor"), ("click", "Under")] {
        let reply = agent.call("diagnose", json!({ "question": question, "node": node }));
        let blamed = ["collision_mask", "mouse_filter"].iter().any(|it| reply["causes"].to_string().contains(it));
        assert!(!blamed && reply["notes"].to_string().contains("unknown"), "{reply}");
    }
}

#[test]
fn a_watch_follows_a_value_inside_an_untyped_variable() {
    let agent = playing(VALUES);
    agent.eval("loose = Inner.new()");
    agent.call("spatial_watch", json!({ "action": "add", "node": "Main", "properties": ["loose:mood"] }));
    agent.step(1);
    agent.eval("loose.mood = 1");
    assert_eq!(agent.step(1)["watched"]["Main:loose:mood"], 1);
}

#[test]
fn a_node_that_only_leaves_the_tree_is_not_said_to_be_freed() {
    let leaks = r#"extends Node2D

func _physics_process(_delta):
	get_children().map(remove_child)
	var preview = Area2D.new()
	preview.name = "Preview"
	add_child(preview)
"#;
    let events = playing(leaks).step(20)["events"].take();
    assert_eq!(column(&events, "name"), ["left the tree, not freed", ""]);
    assert_eq!(events[0]["count"], 20);
}
