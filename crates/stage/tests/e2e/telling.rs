//! Replies that could mislead by what they leave out or put first.

use crate::support::*;
use serde_json::json;

const ADD: &str = "
func add(parent, node, node_name):
	node.name = node_name
	parent.add_child(node)
	return node
";

#[test]
fn vector_variables_are_recorded_and_a_thinned_track_keeps_its_peak() {
    let agent = playing(
        "extends Node2D
var direction = Vector2.LEFT
var cell := Vector2i(16777217, 0)
var speed = 0.0
func _physics_process(_delta):
	var tick = Engine.get_physics_frames()
	speed = 100.0 * sin(tick * 0.3) + (1.0 if tick == 110 else 0.0)
	if tick == 5: direction = Vector2(0.6, 0.8)
",
    );
    let state = |detail| agent.call("spatial_snapshot", json!({ "detail": detail }))["nodes"]["Main"]["state"].take();
    assert_eq!(state("full")["cell"], json!([16777217, 0]));
    assert_eq!(keys(&state("standard")), ["speed"]);
    assert_eq!(agent.step(200)["changed"]["Main"]["state"]["direction"], json!([0.6, 0.8]));
    let found = agent.call("history", json!({ "action": "find", "condition": "node('Main').direction.x > 0" }));
    assert_eq!(found["frames"][0][1], 202);

    let track = json!({ "action": "track", "node": "Main", "properties": ["speed"], "token_budget": 90 });
    let track = agent.call("history", track);
    let highest = track["samples"].as_array().unwrap().iter().filter_map(|sample| sample[1].as_f64()).reduce(f64::max);
    assert!(track["truncated"] == true && highest > Some(100.5), "{track}");
}

#[test]
fn a_step_counts_what_earlier_replies_had_no_room_for() {
    let agent = playing(&format!(
        "extends Node2D
var ticks = 0
func _ready():
	for place in 100: add(self, Area2D.new(), 'Tuft%d' % place)
func _physics_process(_delta):
	ticks += 1
	if ticks == 3: for tuft in get_children(): tuft.free()
{ADD}"
    ));
    let first = agent.call("play", json!({ "frames": 2, "token_budget": 200 }));
    let (left, next) = (&first["omitted"]["removed"], agent.step(1));
    assert_eq!((&next["earlier_changes"], keys(&next["changed"]), next.get("removed")), (left, vec!["Main"], None));
    let rest = agent.call("spatial_delta", json!({ "token_budget": 5000 }));
    assert_eq!(&json!(column(&rest["removed"], "").len()), left);
}

#[test]
fn contacts_of_wheels_are_events_and_those_of_unmonitored_bodies_are_said_to_be_missing() {
    let agent = playing(&format!(
        "extends Node3D
func _ready():
	add(add(self, StaticBody3D.new(), 'Road'), CollisionShape3D.new(), 'Shape').shape = WorldBoundaryShape3D.new()
	var car = VehicleBody3D.new()
	car.position.y = 0.8
	add(car, CollisionShape3D.new(), 'Shape').shape = BoxShape3D.new()
	add(car, VehicleWheel3D.new(), 'Wheel').position.y = -0.2
	add(self, car, 'Car')
{ADD}"
    ));
    agent.step(40);
    let contacts = |node| agent.call("history", json!({ "action": "events", "types": ["contact"], "node": node }));
    let of_car = contacts("Car");
    assert_eq!(
        (&of_car["events"][0]["node"], &of_car["events"][0]["other"]),
        (&json!("Main/Car/Wheel"), &json!("Main/Road"))
    );
    assert_mentions(of_car["contacts_not_recorded"].as_str().unwrap(), &["Main/Car:", "contact_monitor"]);
    agent.eval("$Car.contact_monitor = true");
    agent.step(2);
    assert_eq!(contacts("Car").get("contacts_not_recorded"), None);
}

#[test]
fn a_snapshot_leads_with_the_player_and_has_the_world_and_the_score_beside_many_controls() {
    let agent = playing(&format!(
        "extends Node
var score = 7
func _ready():
	for kind in [Label, Button, CheckBox, HSlider, LineEdit]:
		for place in 5: add(self, kind.new(), 'Option%d' % get_child_count())
	add(self, Area2D.new(), 'Coin').position = Vector2(9, 9)
	add(add(self, RigidBody2D.new(), 'Player'), Camera2D.new(), 'Camera')
	add(self, Sprite2D.new(), 'Tree')
{ADD}"
    ));
    let snapshot = agent.call("spatial_snapshot", json!({}));
    let listed = keys(&snapshot["nodes"]);
    assert!(listed.starts_with(&["Player", "Coin", "Camera"]) && listed.contains(&"Tree"), "{snapshot}");
    assert_eq!((&snapshot["variables"], &snapshot["truncated"]), (&json!({ "Main": { "score": 7 } }), &json!(true)));
    let find = json!({ "action": "find", "find_by": "script", "find_value": "*ain.gd" });
    assert_eq!(column(&agent.call("scene_tree", find)["nodes"], "path"), ["Main"]);
}

#[test]
fn a_scenes_own_script_is_in_sight_wherever_the_camera_goes() {
    let agent = playing(&format!(
        "extends Node2D
var level = 3
func _ready():
	add(self, Camera2D.new(), 'Camera').position.x = 9000
{ADD}"
    ));
    assert_eq!(agent.call("spatial_snapshot", json!({}))["nodes"]["Main"]["state"], json!({ "level": 3 }));
}

#[test]
fn a_map_shows_a_collider_that_reaches_it_from_a_body_far_away() {
    let agent = playing(&format!(
        "extends Node3D
func _ready():
	add(add(self, CharacterBody3D.new(), 'Player'), Camera3D.new(), 'Camera')
	for body_name in ['Reaching', 'Far']:
		var body = add(self, StaticBody3D.new(), body_name)
		body.position.x = 500
		add(body, MeshInstance3D.new(), 'Mesh').mesh = BoxMesh.new()
		add(body, CollisionShape3D.new(), 'Shape').shape = BoxShape3D.new()
	$Reaching/Shape.position.x = -496
{ADD}"
    ));
    let map = agent.call("screenshot", json!({ "view": "map", "node": "Player" }));
    let labels = map["labels"].as_array().unwrap();
    assert!(labels.contains(&json!("Reaching")) && !labels.contains(&json!("Far")), "{map}");
}
