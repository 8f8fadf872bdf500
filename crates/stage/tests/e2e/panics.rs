//! A panic in the probe fails one call, and leaves all else sound.

use crate::support::*;
use serde_json::json;

const THINNING: &str = r#"extends Node2D

var ticks := 0

func _ready():
	for number in 20:
		var body := CharacterBody2D.new()
		body.name = "Body%d" % number
		add_child(body)

func _physics_process(_delta):
	ticks = Engine.get_physics_frames()
	if ticks == 10:
		for number in 19:
			get_child(0).free()
"#;

fn panicking_in(place: &str) -> Agent {
    let sandbox = Sandbox::new().with_variable("STAGE_TEST_PANIC", format!("{place}@10"));
    sandbox.playing(&sandbox.project("game", THINNING, ""))
}

#[test]
fn in_until_it_ends_the_step_and_lets_go_of_keys() {
    let agent = panicking_in("until");
    let step = agent.call("play", json!({ "input": [{ "action": "ui_left", "hold": 600 }], "until": "frame > 50" }));
    assert_mentions(&step["ended"].to_string(), &["Stage failed"]);
    assert_eq!(agent.step(2)["frame"], 12);
    assert_eq!(agent.eval("Input.is_action_pressed('ui_left')"), false);
}

#[test]
fn in_a_watch_it_keeps_the_watches() {
    let agent = panicking_in("watch");
    agent.call("spatial_watch", json!({ "action": "add", "condition": "node('Main').ticks == 15", "freeze": true }));
    assert_eq!(agent.step(30)["frame"], 15);
}

#[test]
fn in_the_index_it_leaves_no_freed_node_there() {
    let agent = panicking_in("sync");
    assert_eq!(agent.step(20)["frame"], 22);
    let bodies = |frame: Option<u64>| {
        let arguments = json!({ "class_filter": ["CharacterBody2D"], "include_offscreen": true, "at_frame": frame });
        agent.call("spatial_snapshot", arguments)["included_nodes"].take()
    };
    assert_eq!([bodies(None), bodies(Some(9)), bodies(Some(11))], [1, 20, 1]);
    assert_mentions(&agent.text("history", json!({ "action": "events", "types": ["marker"] })), &["whole tree anew"]);
}
