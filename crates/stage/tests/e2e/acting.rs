//! `spatial_action`.

use crate::support::*;
use serde_json::{Value, json};

const TYPED: &str = "extends Node3D
signal rang(times: int)
enum Mood { CALM, ANGRY }
@export var mood: Mood
@export var friend: Node3D
var count: int = 1
var title: String
var tint: Color
var way: NodePath
var points: PackedVector2Array
var numbers: Array[int] = []
var prices: Dictionary[String, float] = {}
var shape: Shape3D
var source: Script
var loose = Vector2.ZERO
func _ready():
	rang.connect(func(times): count = times)
func add(a: Vector3, b: float = 1.0):
	return a * b
func raise():
	return [][3 + count]
const LIMIT = 5
var table = {1: 10, 2: Vector2.ZERO, \"rows\": [{\"price\": 1}, 7, BoxShape3D.new()]}
";

#[test]
fn values_are_converted_by_their_type_or_refused() {
    let agent = playing(TYPED);
    let act = |property: &str, value: &Value| json!({ "action": "set_property", "node": "Main", "property": property, "value": value });
    for (property, value, read_back) in [
        ("position", json!([1, 2, 3]), json!([1, 2, 3])),
        ("position", json!({ "x": 4, "y": 5, "z": 6 }), json!([4, 5, 6])),
        ("position", json!("Vector3(1,2,3.5)"), json!([1, 2, 3.5])),
        ("position:y", json!("7"), json!(7)),
        ("tint", json!("red"), json!([1, 0, 0, 1])),
        ("mood", json!("ANGRY"), json!(1)),
        ("title", json!("42"), json!("42")),
        ("way", json!("../A:b"), json!("../A:b")),
        ("points", json!([[1, 2], [3, 4]]), json!([[1, 2], [3, 4]])),
        ("numbers", json!("[1, 2]"), json!([1, 2])),
        ("prices", json!({ "a": 2 }), json!({ "a": 2 })),
        ("loose", json!([3, 4]), json!([3, 4])),
        ("friend", json!("Main"), json!("Main")),
        ("shape", json!({ "type": "SphereShape3D", "radius": 2 }), json!({ "type": "SphereShape3D", "radius": 2 })),
        ("shape:radius", json!(3), json!(3)),
        ("shape", json!("null"), Value::Null),
        ("process_mode", json!(3), json!("Always")),
        ("metadata/note", json!([1]), json!([1])),
        ("table:1", json!(11), json!(11)),
        ("table:rows:0:price", json!(2), json!(2)),
        ("table:rows:2:size:y", json!(3), json!(3)),
    ] {
        assert_eq!(agent.call("spatial_action", act(property, &value))["value"], read_back, "{property} = {value}");
    }
    assert_eq!(agent.call("spatial_action", act("source", &json!("res://main.gd")))["value"]["path"], "res://main.gd");
    for (property, value, cause) in [
        ("count", json!(3.5), "3.5"),
        ("shape", json!("res://missing.tres"), "no resource"),
        ("shape", json!("res://main.gd"), "Shape3D"),
        ("cuont", json!(1), "\"count\""),
        ("mood", json!("ANGYR"), r#"mean "Angry""#),
        ("position", json!([1, 2]), "Vector3"),
        ("table:2:x", json!(1), "whole"),
        ("table:rows:1", json!(1), "whole"),
        ("rotation_deg:y", json!(90), "\"rotation_deg\""),
        ("position:length", json!(1), "x, y, z"),
    ] {
        assert_mentions(&agent.error("spatial_action", act(property, &value)), &[cause]);
    }
    assert_eq!(agent.eval("[count, shape, mood, position]"), json!([1, null, 1, [1, 7, 3.5]]));
    assert_eq!(agent.eval("[table.keys(), table[1], table.rows[0].price]"), json!([[1, 2, "rows"], 11, 2]));
}

#[test]
fn a_property_path_reads_alike_in_every_tool() {
    let agent = playing(TYPED);
    agent.eval("position = Vector3(3, 4, 0); process_mode = 4; mood = 1");
    let expected = json!({
        "process_mode": "Disabled", "mood": 1, "position:length": 5, "table.rows.size": 3, "table:rows:0:price": 1, "shape": null,
    });
    let inspected = agent.call("spatial_inspect", json!({ "node": "Main", "properties": keys(&expected) }));
    let listed = agent.call("scene_tree", json!({ "action": "children", "node": "/", "properties": keys(&expected) }));
    assert_eq!(inspected["properties"], expected);
    for name in keys(&expected) {
        assert_eq!(listed["nodes"][0].get(name), expected.get(name), "{name}");
    }
    // A condition compares numbers.
    let step = agent.call("play", json!({ "until": "node('Main').process_mode == 4", "frames": 9 }));
    assert_eq!(step["stepped"], 1);
}

#[test]
fn calls_signals_and_code_give_their_value_or_their_error() {
    let agent = playing(TYPED);
    let call =
        |method: &str, args: Value| json!({ "action": "call_method", "node": "Main", "method": method, "args": args });
    assert_eq!(agent.call("spatial_action", call("add", json!(["[1, 2, 3]", 2])))["value"], json!([2, 4, 6]));
    assert_mentions(&agent.error("spatial_action", call("add", json!([]))), &["a: Vector3", "1 to 2"]);
    assert_mentions(&agent.error("spatial_action", call("ad", json!([]))), &["\"add\""]);
    assert_mentions(&agent.error("spatial_action", call("raise", json!([]))), &["res://main.gd:21"]);
    assert_eq!(
        agent.call("spatial_action", json!({ "action": "emit_signal", "node": "Main", "signal": "rang", "args": [9] }))
            ["receivers"],
        1
    );

    for (code, value) in [
        ("count * 2 # twice", json!(18)),
        ("hide()", Value::Null),
        ("[LIMIT % 3, count %LIMIT, Mood.ANGRY, PROCESS_MODE_DISABLED]", json!([2, 4, 1, 4])),
        ("{name = count, count = 1}", json!({ "name": 9, "count": 1 })),
        (
            "var it = Node.new()\nit.name = 'Gem'\nadd_child(it)\nit.owner = self\nit.unique_name_in_owner = true\n\
             %Gem.add_to_group('a')\nreturn [%Gem, %'Gem'.is_in_group('a'), '%d' % count]",
            json!(["Main/Gem", true, "9"]),
        ),
        (
            "var name = 'self $x'\nfor i in 2:\n    if true:\n        name += str(i)\nreturn [name, self.name]",
            json!(["self $x01", "Main"]),
        ),
        ("[1, 2].map(func(count): return count + 1)", json!([2, 3])),
        ("node('/root/Main') == get_tree().current_scene", json!(true)),
    ] {
        assert_eq!(agent.eval(code), value, "{code}");
    }
    for (code, cause) in [
        ("var a = 1\nreturn a +", "code:2"),
        ("var a = null\n\na.b()", "code:3"),
        ("while true or false: pass", "stopped"),
        ("await rang", "await"),
    ] {
        assert_mentions(&agent.error("spatial_action", json!({ "action": "eval", "code": code })), &[cause]);
    }
    let long = agent.text(
        "spatial_action",
        json!({ "action": "eval", "code": "range(9999).map(func(i): return '敵😀%f' % randf())", "token_budget": 100 }),
    );
    assert!(tokens(&long) <= 100 && long.contains(" more"), "{long}");
    assert!(agent.call("logs", json!({ "contains": "gdscript://" }))["entries"] == json!([]));
}

#[test]
fn a_frozen_game_shows_teleports_spawns_and_removals_at_once() {
    let agent = arena();
    let under = |x: i32| {
        let ray = format!("PhysicsRayQueryParameters3D.create(Vector3({x}, 9, 9), Vector3({x}, -9, 9))");
        agent.eval(&format!("get_world_3d().direct_space_state.intersect_ray({ray}).collider"))
    };
    for (node, x) in [("Player", 0), ("Cover", 7)] {
        assert_eq!(under(x), "World/Level/Ground");
        let reply = agent.call("spatial_action", json!({ "action": "teleport", "node": node, "position": [x, 1, 9] }));
        assert!(reply["value"] == json!([x, 1, 9]) && under(x).as_str().unwrap().ends_with(node));
    }
    let spawned = agent.call(
        "spatial_action",
        json!({ "action": "spawn", "scene": "res://enemy.tscn", "node": "Cover", "position": [-5, 0, 9] }),
    );
    assert_eq!((&spawned["node"], under(-5)), (&json!("World/Level/Cover/Enemy"), json!("World/Level/Cover/Enemy")));
    agent.call("spatial_action", json!({ "action": "remove", "node": "Cover" }));
    assert_eq!((under(-5), agent.eval("Engine.get_physics_frames()")), (json!("World/Level/Ground"), json!(2)));
    assert_mentions(
        &agent.error("spatial_action", json!({ "action": "teleport", "node": "Player", "position": [1, 2] })),
        &["3 coordinates"],
    );
    assert_mentions(&agent.error("spatial_action", json!({ "action": "spawn", "scene": "Area3d" })), &["\"Area3D\""]);
    assert!(agent.step(5).get("new_errors").is_none());
}

#[test]
fn a_scene_that_is_slow_to_start_is_waited_for() {
    let agent =
        playing("extends Node\nfunc _ready():\n\tOS.delay_msec(2200 if Engine.get_physics_frames() > 0 else 0)");
    assert_eq!(
        agent.call("spatial_action", json!({ "action": "change_scene", "scene": "main.tscn" }))["value"],
        "Main"
    );
}

#[test]
fn points_that_the_engine_declares_as_a_plain_array_read_back_equal() {
    let agent = playing("extends CollisionShape3D\nfunc _ready():\n\tshape = ConvexPolygonShape3D.new()\n");
    let points = json!([[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3]]);
    let set = json!({ "action": "set_property", "node": "Main", "property": "shape:points", "value": points });
    assert_eq!(agent.call("spatial_action", set)["value"], points);
}

#[test]
fn a_resource_is_set_by_its_uid() {
    let sandbox = Sandbox::new();
    sandbox.write("game/ball.tres", "[gd_resource type=\"SphereShape3D\" format=3]\n\n[resource]\nradius = 7.0\n");
    let agent = sandbox.playing(&sandbox.project("game", "extends Node\nvar shape: Shape3D\n", ""));
    agent.eval("ResourceUID.add_id(ResourceUID.text_to_id('uid://bstage1ball'), 'res://ball.tres')");
    let set = |uid: &str| json!({ "action": "set_property", "node": "Main", "property": "shape", "value": uid });
    assert_eq!(agent.call("spatial_action", set("uid://bstage1ball"))["value"]["path"], "res://ball.tres");
    assert_mentions(&agent.error("spatial_action", set("uid://bstage1none")), &["uid://bstage1none"]);
    assert_eq!(agent.eval("shape.radius"), 7);
}
