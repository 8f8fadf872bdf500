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
fn contacts_of_unmonitored_bodies_are_said_to_be_missing() {
    let agent = playing(&format!(
        "extends Node3D
func _ready():
	add(add(self, StaticBody3D.new(), 'Road'), CollisionShape3D.new(), 'Shape').shape = WorldBoundaryShape3D.new()
	var car = VehicleBody3D.new()
	car.position.y = 0.8
	add(car, CollisionShape3D.new(), 'Shape').shape = BoxShape3D.new()
	add(self, car, 'Car')
{ADD}"
    ));
    agent.step(40);
    let contacts = |node| agent.call("history", json!({ "action": "events", "types": ["contact"], "node": node }));
    let of_car = contacts("Car");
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
	for body_name in ['Reaching', 'Coded', 'Far']:
		var body = add(self, StaticBody3D.new(), body_name)
		body.position.x = 500
		add(body, MeshInstance3D.new(), 'Mesh').mesh = BoxMesh.new()
		add(body, CollisionShape3D.new(), 'Shape').shape = BoxShape3D.new()
	$Reaching/Shape.position.x = -496
	var owner_id = $Coded.create_shape_owner($Coded)
	$Coded.shape_owner_add_shape(owner_id, BoxShape3D.new())
	$Coded.shape_owner_set_transform(owner_id, Transform3D().translated(Vector3(-504, 0, 0)))
{ADD}"
    ));
    let map = agent.call("screenshot", json!({ "view": "map", "node": "Player" }));
    let labels = map["labels"].as_array().unwrap();
    assert_eq!(["Reaching", "Coded", "Far"].map(|name| labels.contains(&json!(name))), [true, true, false], "{map}");
}

#[test]
fn a_folded_signal_keeps_its_changing_arguments_and_what_ended_a_step_comes_first() {
    let agent = playing(&format!(
        "extends Node2D
signal became(state)
func _ready():
	for place in 30: add(self, Area2D.new(), 'Mob%d' % place).position.x = place * 100
	$Mob29.add_user_signal('hit')
func _physics_process(_delta):
	var tick = Engine.get_physics_frames()
	for mob in get_children(): mob.position.y += 1
	if tick in [4, 5, 6, 7]: became.emit(['move', 'move', 'jump', 'move'][tick - 4])
	if tick == 9: $Mob29.emit_signal('hit')
{ADD}"
    ));
    let step = agent.call("play", json!({ "until": "emitted('Mob29', 'hit')", "token_budget": 300 }));
    let became = &step["events"][0];
    assert_eq!((&became["args"], &became["later_args"]), (&json!(["move"]), &json!([[6, ["jump"]], [7, ["move"]]])));
    assert_eq!((keys(&step["changed"])[0], &step["truncated"]), ("Main/Mob29", &json!(true)));
}

#[test]
fn a_scene_is_read_from_the_launched_project_and_nodes_whose_values_were_cut_say_so() {
    let agent = arena();
    let read = agent.call("scene_read", json!({ "scene_path": "world.tscn", "token_budget": 400 }));
    assert!(read["omitted"]["values"].is_u64() && read.to_string().contains("more_values"), "{read}");
}

#[test]
fn cheap_changes_and_long_variables_leave_no_room_unused() {
    let variables: String =
        (0..12).map(|place| format!("var line{place} = '{}'\n", "so it goes, ".repeat(6))).collect();
    let agent = playing(&format!(
        "extends Node
{variables}
func _ready():
	for place in 100: add(self, Sprite2D.new(), 'S%d' % place)
	add(self, Node2D.new(), 'Member').add_to_group('club')
{ADD}"
    ));
    assert!(tokens(&agent.text("spatial_snapshot", json!({ "token_budget": 300 }))) >= 240);

    // Too little to show is no earlier change.
    agent.eval("for child in get_children(): child.position.x += 0.0001");
    agent.call("spatial_delta", json!({ "class_filter": ["Camera2D"] }));
    assert_eq!(agent.step(1).get("earlier_changes"), None);

    // What was listed is said to be gone, though it had stopped being a thing.
    agent.eval("$Member.remove_from_group('club')");
    agent.call("spatial_delta", json!({}));
    agent.eval("$Member.free()");
    assert_eq!(agent.call("spatial_delta", json!({}))["removed"], json!(["Main/Member"]));

    agent.eval("for child in get_children(): child.hide()");
    assert!(tokens(&agent.text("spatial_delta", json!({ "token_budget": 500 }))) >= 400);
}
