//! Scenes that a tool could choke on, or be wrong about.

use crate::looking::assert_adds_up;
use crate::support::*;
use serde_json::json;

#[test]
fn odd_values_are_shortened_and_getters_do_not_run() {
    let agent = playing(
        "extends Node2D
class Inner extends Node2D:
	var reads = 0
	var hidden_getter: int: get = count
	func count():
		reads += 1
		return reads
var reads = 0
var inline: int:
	get:
		reads += 1
		return reads
var named: int = 0: get = count # var decoy
var cycle = [1]
var table = {}
var many = range(200000)
var huge = 'x'.repeat(24_000_000)
var broken = NAN
var dead = Node.new()
func count():
	reads += 1
	return reads
func _ready():
	cycle.append(cycle)
	table.me = table
	dead.free()
	for spec in [['Lost', Vector2(NAN, INF)], ['Fine', Vector2(5, 6)]]:
		var node = Inner.new()
		node.name = spec[0]
		node.position = spec[1]
		add_child(node)
	var field = LineEdit.new()
	field.secret = true
	field.text = 'hunter2'
	add_child(field)
func _exit_tree():
	cycle.clear()
	table.clear()
",
    );
    agent.step(5);
    let text = agent.text("spatial_snapshot", json!({ "detail": "full" }));
    let nodes = &serde_json::from_str::<serde_json::Value>(&text).unwrap()["nodes"];
    assert_eq!(
        (keys(&nodes["Main"]["state"]), &nodes["Main"]["state"]["broken"]),
        (vec!["reads", "huge", "broken"], &json!("NaN"))
    );
    assert!(nodes["Main"]["state"]["huge"].as_str().unwrap().ends_with("x…") && !text.contains("hunter2"));
    assert!(nodes["Lost"]["global_position"][0] == "NaN" && nodes["Fine"]["global_position"] == json!([5, 6]));
    assert_eq!(agent.eval("[reads, $Fine.reads]"), json!([0, 0]));

    let text = agent.text(
        "scene_tree",
        json!({ "action": "subtree", "properties": ["cycle", "table", "many", "huge", "dead", "inline", "text"] }),
    );
    assert_mentions(&text, &["<cycle>", " more", "24000000 characters", "<freed>", "\"inline\":1", "<secret>"]);
    assert!(tokens(&text) <= 800);
}

#[test]
fn deep_wide_and_churning_trees_answer_and_every_name_shown_is_a_reference() {
    let agent = playing(
        "extends Node2D
var churn = Node2D.new()
func _ready():
	var at = self
	for i in 2000:
		var next = Area2D.new() if i == 1999 else Node2D.new()
		next.name = 'N'
		at.add_child(next)
		at = next
	var wide = Node.new()
	wide.name = 'Wide'
	for i in 37000:
		wide.add_child(Node.new())
	add_child(wide)
	for parent in ['Left', 'Right']:
		var side = Node2D.new()
		side.name = parent
		add_child(side)
		for title in ['Twin', 'Twin', 'two words', \"it's\", '敵', 'true', 'x'.repeat(5000)]:
			var area = Area2D.new()
			area.name = title
			side.add_child(area)
	add_child(churn)
func _physics_process(_delta):
	for child in churn.get_children():
		child.free()
	churn.add_child(Area2D.new())
",
    );
    assert!(agent.step(10)["added"].is_object());
    let snapshot = agent.call("spatial_snapshot", json!({ "token_budget": 3000 }));
    assert_adds_up(&snapshot);
    assert_eq!(snapshot["included_nodes"], 17);
    for (key, node) in snapshot["nodes"].as_object().unwrap() {
        for reference in [key.as_str(), node["path"].as_str().unwrap()] {
            let found = agent.call("spatial_snapshot", json!({ "focal_node": reference, "token_budget": 1 }));
            assert_eq!(found["nodes"][key]["path"], node["path"]);
        }
    }
    let deepest = agent
        .call("scene_tree", json!({ "action": "find", "find_by": "class", "find_value": "Area2D", "node": "Main/N" }));
    assert_eq!(
        agent.call("scene_tree", json!({ "action": "ancestors", "node": deepest["nodes"][0]["path"] }))["total"],
        2001
    );
    let outline = agent.text("scene_tree", json!({ "action": "subtree", "depth": 5000 }));
    assert!(outline.contains("\"similar\":{\"count\":36999") && tokens(&outline) <= 800, "{outline}");
    assert_eq!(
        agent.call("scene_tree", json!({ "action": "children", "node": "Wide", "offset": 36990 }))["nodes"]
            .as_array()
            .unwrap()
            .len(),
        10
    );
}

#[test]
fn each_node_is_judged_by_its_bounds_its_own_camera_and_its_own_world() {
    let sandbox = Sandbox::new();
    sandbox.write("game/world.gd", "extends Node\nfunc _ready():\n\tvar body = StaticBody3D.new()\n\tbody.name = 'UnderAutoload'\n\tbody.position.z = -5\n\tadd_child(body)\n");
    let script = "extends Node
func make(parent, node, title, at = null):
	node.name = title
	if at != null:
		node.position = at
	parent.add_child(node)
	return node
func _ready():
	var left = make(self, SubViewport.new(), 'Left')
	make(left, Camera3D.new(), 'Eye')
	make(self, Area3D.new(), 'Ahead', Vector3(0, 0, -5))
	make(self, Area3D.new(), 'Behind', Vector3(0, 0, 5))
	var mesh = make(make(self, StaticBody3D.new(), 'Floor', Vector3(0, -2, 400)), MeshInstance3D.new(), 'Mesh')
	mesh.mesh = BoxMesh.new()
	mesh.mesh.size = Vector3(1000, 1, 1000)
	var apart = SubViewport.new()
	apart.own_world_3d = true
	make(self, apart, 'Apart')
	make(apart, Camera3D.new(), 'Turned').rotation.y = PI
	make(apart, Area3D.new(), 'Elsewhere', Vector3(0, 0, 5))
	var right = make(self, SubViewport.new(), 'Right')
	right.world_2d = left.world_2d
	make(left, Camera2D.new(), 'First')
	make(right, Camera2D.new(), 'Second', Vector2(5000, 0))
	for x in [0, 2500, 5000]:
		make(left, Area2D.new(), 'At%d' % x, Vector2(x, 0))
	var scroll = make(self, ScrollContainer.new(), 'Scroll')
	scroll.size = Vector2(100, 50)
	var list = make(scroll, VBoxContainer.new(), 'List')
	for row in 5:
		make(list, Label.new(), 'Row%d' % row).text = 'row'
	var beside = Area3D.new()
	beside.name = 'Beside'
	beside.position.z = -9
	get_tree().root.add_child.call_deferred(beside)
";
    let agent = sandbox.playing(&sandbox.project("game", script, "[autoload]\nWorld=\"*res://world.gd\""));
    let snapshot = agent.call("spatial_snapshot", json!({ "token_budget": 3000 }));
    let mut seen = keys(&snapshot["nodes"]);
    seen.sort();
    assert_eq!(
        seen,
        [
            "Ahead",
            "At0",
            "At5000",
            "Beside",
            "Elsewhere",
            "Eye",
            "First",
            "Floor",
            "Row0",
            "Row1",
            "Second",
            "Turned",
            "UnderAutoload"
        ]
    );
    let around = agent.call("spatial_snapshot", json!({ "focal_node": "Behind", "token_budget": 3000 }));
    assert!(around["nodes"]["Ahead"]["distance"] == 10 && around["nodes"]["Elsewhere"].get("distance").is_none());
    assert_eq!(
        column(&agent.call("scene_tree", json!({ "action": "children", "node": "Scroll" }))["nodes"], "name"),
        ["List"]
    );

    agent.eval("$Left/Eye.free(); $Floor/Mesh.position.z = 5000");
    let blind = agent.call("spatial_snapshot", json!({ "class_filter": ["Area3D"] }));
    assert!(blind["nodes"].get("Behind").is_some() && blind["looked_from"] == json!([0, 0, 0]), "{blind}");
    assert!(agent.call("spatial_snapshot", json!({ "focal_node": "Behind" }))["nodes"].get("Floor").is_none());
}

#[test]
fn every_tool_answers_on_a_deep_wide_and_churning_tree() {
    let agent = playing(include_str!("scenes/hostile.gd"));
    for (tool, arguments, expected) in [
        (
            "spatial_watch",
            json!({ "action": "add", "node": "Main", "properties": ["loop", "gone", "huge"] }),
            "<freed>",
        ),
        ("play", json!({ "until": "frame > 4 && exists('Deepest')" }), "\"until_met\":true"),
        ("spatial_action", json!({ "action": "teleport", "node": "Deepest", "position": [7, 0, 0] }), "[7,0,0]"),
        ("spatial_delta", json!({ "focal_node": "Deepest" }), "[7,0,0]"),
        ("history", json!({ "action": "track", "node": "Deepest" }), "[2,0,0]"),
        ("history", json!({ "action": "events", "node": "Mayflies" }), "spawn"),
        ("history", json!({ "action": "save", "clip": "hostile" }), "hostile"),
        ("spatial_snapshot", json!({ "clip": "hostile", "focal_node": "Deepest" }), "Deepest"),
        ("diagnose", json!({}), "causes"),
        ("diagnose", json!({ "question": "visibility", "node": "Deepest" }), "causes"),
        ("screenshot", json!({ "view": "map", "node": "Deepest" }), ".png"),
    ] {
        let reply = agent.text(tool, arguments);
        assert!(reply.contains(expected) && tokens(&reply) <= 800, "{tool}: {reply}");
    }
}
