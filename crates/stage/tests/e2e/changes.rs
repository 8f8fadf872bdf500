//! `spatial_delta`, `logs` and `new_errors`.

use crate::support::*;
use serde_json::json;

#[test]
fn a_delta_has_only_what_changed_for_each_caller() {
    let agent = arena();
    let first = agent.call("spatial_snapshot", json!({}))["cursor"].clone();
    agent.sandbox.command("spatial_snapshot", json!({}));
    assert!(tokens(&agent.text("spatial_delta", json!({}))) < 40);
    agent.eval("$Player.take_damage(5); $Coins/Coin2.free(); $Enemies.add_child(load('res://enemy.tscn').instantiate()); $Level/WallSouth.position.x = 1");
    let delta = agent.call("spatial_delta", json!({}));
    assert_eq!(delta["changed"]["World/Player"], json!({ "state": { "health": 95 } }));
    assert_eq!(delta["changed"]["World/Level/WallSouth"], json!({ "global_position": [1, 1, 12] }));
    assert_eq!((&delta["removed"], keys(&delta["added"])[0]), (&json!(["World/Coins/Coin2"]), "World/Enemies/Enemy"));
    assert_eq!(
        delta["events"][0],
        json!({ "frame": 2, "type": "signal", "node": "World/Player", "name": "hit", "args": [5] })
    );
    assert_eq!(keys(&agent.call("spatial_delta", json!({}))), ["frame", "cursor"]);
    assert_eq!(
        keys(&agent.call("spatial_delta", json!({ "since": first, "groups": ["player"] }))["changed"]),
        ["World/Player"]
    );

    // The command's own baseline is untouched, and what a small reply leaves out comes with the next.
    let mut changed = Vec::new();
    for _ in 0..8 {
        changed.extend(
            keys(&agent.sandbox.command("spatial_delta", json!({ "token_budget": 110 }))["changed"])
                .into_iter()
                .map(String::from),
        );
    }
    assert_eq!(changed, keys(&delta["changed"]));

    (0..32).for_each(|_| drop(agent.call("spatial_delta", json!({}))));
    assert_mentions(&agent.error("spatial_delta", json!({ "since": first })), &["expired"]);
    agent.call("spatial_action", json!({ "action": "change_scene", "scene": "res://coin.tscn" }));
    let after = agent.call("spatial_delta", json!({}));
    assert_eq!(
        (&after["scene_changed"], keys(&agent.call("spatial_snapshot", json!({}))["nodes"])),
        (&json!("Coin"), vec!["Coin"])
    );
    agent.call("game", json!({ "action": "restart" }));
    assert_mentions(&agent.error("spatial_delta", json!({ "since": after["cursor"] })), &["dead", "restart"]);
    assert_eq!(agent.call("spatial_delta", json!({}))["restarted"], true);
}

#[test]
fn logs_start_at_the_first_line_count_repeats_and_outlive_a_crash() {
    let agent = playing(
        "extends Node
var failing = false
var score = 0
func _init():
	print('first line')
func _ready():
	var thread = Thread.new()
	thread.start(func(): push_warning('from a thread'))
	thread.wait_to_finish()
func _physics_process(_delta):
	if failing:
		score += 1
		fail()
func fail():
	var nothing = null
	nothing.explode()
",
    );
    agent.eval("failing = true");
    let step = agent.step(3000);
    let errors = &step["new_errors"];
    assert_eq!(
        (&errors["count"], &errors["file"], &errors["line"]),
        (&json!(3000), &json!("res://main.gd"), &json!(16))
    );
    assert_eq!(step["variables"], json!({ "Main": { "score": 3000 } }));
    let logs = agent.call("logs", json!({}));
    assert!(
        logs.get("new_errors").is_none() && agent.sandbox.command("logs", json!({}))["new_errors"]["count"] == 3000
    );
    assert_eq!(column(&logs["entries"], "level"), ["print", "warning", "error"]);
    let error = &logs["entries"][2];
    assert_eq!(
        (&error["count"], &error["backtrace"]),
        (&json!(3000), &json!(["res://main.gd:16 fail", "res://main.gd:13 _physics_process"]))
    );
    for (filter, levels) in [
        (json!({ "level": "warning" }), vec!["warning", "error"]),
        (json!({ "contains": "FIRST" }), vec!["print"]),
        (json!({ "since": 9 }), vec!["error"]),
    ] {
        assert_eq!(column(&agent.call("logs", filter)["entries"], "level"), levels);
    }

    let crash = agent.error(
        "spatial_action",
        json!({ "action": "eval", "code": "print('last words'); OS.kill(OS.get_process_id())" }),
    );
    assert_mentions(&crash, &["crashed", "signal: 9", "last words"]);
    assert_mentions(&agent.error("spatial_snapshot", json!({})), &["crashed", "game restart"]);
    let after = agent.call("logs", json!({}));
    assert_eq!((&after["entries"][2], &after["entries"][3]["message"]), (error, &json!("last words")));
    assert_eq!(agent.call("game", json!({ "action": "restart" }))["frame"], 2);
}
