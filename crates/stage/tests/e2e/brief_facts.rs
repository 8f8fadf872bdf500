//! The recording has what was so for one tick, or says that it cannot tell.

use crate::support::*;
use serde_json::{Value, json};

const BRIEF: &str = r#"extends Node2D

signal opened(level)
signal spark
signal finished
signal loaded(count, name, items)

var story := "word ".repeat(100)
var novel := "word ".repeat(1000)
var numbers := range(500)

func _ready():
	for number in 40:
		var line := RichTextLabel.new()
		line.name = "Line%d" % number
		add_child(line)
	opened.emit(3)

func _physics_process(_delta):
	match Engine.get_physics_frames():
		10:
			story += "END"
			novel += "END"
			numbers[499] = -1
		20:
			$Line7.text = "Hello"
		21:
			$Line7.text = "Bye"
		30:
			for _number in 25000:
				spark.emit()
			finished.emit()
		40:
			var thread := Thread.new()
			thread.start(func():
				Thread.set_thread_safety_checks_enabled(false)
				loaded.emit(7, "cave", [1]))
			thread.wait_to_finish()
"#;

fn find(agent: &Agent, condition: &str) -> Value {
    agent.call("history", json!({ "action": "find", "condition": condition }))
}

#[test]
fn brief_text_and_rare_signals_are_found() {
    let agent = playing(BRIEF);
    agent.step(48);
    assert_eq!(find(&agent, "node('Main').story.contains('END')")["frames"], json!([[10, 50]]));
    assert_eq!(find(&agent, "node('Line7').text == 'Hello'")["frames"], json!([[20, 20]]));
    assert_eq!(find(&agent, "emitted('Main', 'finished')")["frames"], json!([[30, 30]]));
    assert_eq!(find(&agent, "emitted('Main', 'opened')")["frames"], json!([[1, 1]]));
    let loaded = find(&agent, "emitted('Main', 'loaded')");
    assert_eq!(loaded["events_at_first"][0]["args"], json!([7, "cave", "<not recorded>"]));
    // That tick had more signals than are kept.
    assert_eq!(loaded["unknown"]["frames"], json!([30, 30]));
    assert_eq!(find(&agent, "node('Main').novel.contains('END')")["unknown"]["frames"], json!([1, 50]));
}

#[test]
fn a_condition_reads_the_whole_of_a_long_value() {
    let agent = playing(BRIEF);
    let until = "node('Main').novel.contains('END') && -1 in node('Main').numbers";
    assert_eq!(agent.call("play", json!({ "until": until, "frames": 20 }))["frame"], 10);
    agent.eval("node('Main').numbers = range(100000)");
    let refusal = agent.attempt("play", json!({ "until": until, "frames": 1 })).unwrap_or_else(|error| error);
    assert_mentions(&refusal, &["too large"]);
}

#[test]
fn a_still_node_of_a_large_scene_is_unknown_unless_it_is_watched() {
    let agent = playing(
        r#"extends Node2D

class Crate extends Node2D:
	var hp := 5

func _ready():
	for number in 4500:
		var crate := Crate.new()
		crate.name = "Crate%d" % number
		add_child(crate)

func _physics_process(_delta):
	for crate in [$Crate10, $Crate2500]:
		crate.hp = 0 if Engine.get_physics_frames() == 101 else 5
"#,
    );
    agent.call("spatial_watch", json!({ "action": "add", "node": "Crate2500", "properties": ["hp"] }));
    agent.step(110);
    let watched = find(&agent, "node('Crate2500').hp == 0");
    assert_eq!((&watched["frames"], &watched["unknown"]), (&json!([[101, 101]]), &Value::Null));
    let still = find(&agent, "node('Crate10').hp == 0");
    assert!(still["frames"] == json!([]) && still["unknown"]["frames"][1] == 112, "{still}");
}

#[test]
fn a_watch_that_fails_or_is_shortened_misleads_no_search() {
    let agent = playing(
        r#"extends Node2D

var target = {"hp": 3}
var bag := [1]
var numbers := range(500)

func _physics_process(_delta):
	if Engine.get_physics_frames() == 5:
		target = null
		bag = [2]
"#,
    );
    agent.call(
        "spatial_watch",
        json!({ "action": "add", "node": "Main", "properties": ["target:hp", "bag", "numbers"] }),
    );
    agent.step(8);
    assert_eq!(find(&agent, "2 in node('Main').bag")["frames"], json!([[5, 10]]));
    let hurt = find(&agent, "node('Main').target.hp == 3");
    assert!(hurt["frames"] == json!([[2, 4]]) && hurt["unknown"]["frames"][1] == 10, "{hurt}");
    assert_eq!(find(&agent, "node('Main').numbers.size == 500")["unknown"]["frames"][1], 10);
}

#[test]
fn a_node_that_goes_with_its_parent_is_not_said_to_have_stayed_as_it_was() {
    let agent = playing(
        r#"extends Node2D

class Foe extends Node2D:
	var hp := 5

func _ready():
	spawn()

func spawn():
	var squad := Node2D.new()
	squad.name = "Squad"
	var foe := Foe.new()
	foe.name = "Foe"
	squad.add_child(foe)
	add_child(squad)

func _physics_process(_delta):
	match Engine.get_physics_frames():
		4, 14:
			$Squad/Foe.hide()
		8:
			$Squad/Foe.hp = 0
			$Squad.queue_free()
		12:
			spawn()
"#,
    );
    agent.call("spatial_watch", json!({ "action": "add", "condition": "emitted('Foe', 'hidden')" }));
    agent.call("spatial_watch", json!({ "action": "add", "condition": "node('Foe').hp <= 0" }));
    agent.step(14);
    let watches = agent.call("spatial_watch", json!({ "action": "list" }));
    assert_eq!(watches["watches"][1]["unknown"]["frames"], json!([8, 8]));
    assert_eq!(find(&agent, "node('Foe').hp <= 0")["unknown"]["frames"], json!([8, 8]));
    assert_eq!(find(&agent, "emitted('Foe', 'hidden')")["frames"], json!([[4, 4], [14, 14]]));
    assert_mentions(&find(&agent, "exists('Fo')")["note"].to_string(), &["No node"]);
    let events = agent.call("history", json!({ "action": "events", "node": "Foe", "types": ["free", "spawn"] }));
    assert_eq!(column(&events["events"], "type"), ["free", "spawn"]);
    let events = agent.call("history", json!({ "action": "events", "node": "Foe", "from_frame": 12, "to_frame": 12 }));
    assert_eq!(column(&events["events"], "type"), ["spawn"]);
}

#[test]
fn a_global_group_is_known_before_any_node_joins_it() {
    let sandbox = Sandbox::new();
    let agent = sandbox.playing(&sandbox.project("game", "extends Node2D", "[global_group]\n\nbosses=\"\""));
    assert_eq!(agent.call("spatial_snapshot", json!({ "groups": ["bosses"] }))["included_nodes"], 0);
}
