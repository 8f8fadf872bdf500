//! Games that make up names and scripts without end, and scripts that are reloaded.

use crate::support::*;
use serde_json::json;

#[test]
fn made_up_groups_and_scripts_are_forgotten_and_the_past_keeps_its_own() {
    let agent = playing(
        r#"extends Node2D

var made := 0

func _physics_process(_delta):
	for child in get_children():
		child.free()
	for _number in 30:
		made += 1
		var script := GDScript.new()
		script.source_code = "extends Node2D\nvar v%d := %d" % [made, made]
		script.reload()
		var node: Node2D = script.new()
		node.name = "N%d" % made
		node.add_to_group("wave" + str(made))
		add_child(node)
"#,
    );
    agent.step(98);
    assert_mentions(&agent.error("spatial_snapshot", json!({ "groups": ["wave5"] })), &["wave5"]);
    assert_mentions(&agent.text("spatial_snapshot", json!({ "groups": ["wave3000"], "detail": "full" })), &["v3000"]);
    for (number, frame) in [(5, 1), (1500, 50), (2990, 100)] {
        let condition = format!("node('N{number}').v{number} == {number}");
        let found = agent.call("history", json!({ "action": "find", "condition": condition }));
        assert_eq!(found["frames"], json!([[frame, frame]]));
    }
}

#[test]
fn after_a_reload_new_variables_are_recorded_and_new_getters_are_not_run() {
    let agent = playing(
        r#"extends Node2D

func _ready():
	var script := GDScript.new()
	script.source_code = "extends Node2D\nvar hp := 5"
	script.reload()
	var hero: Node2D = script.new()
	hero.name = "Hero"
	add_child(hero)

func edit():
	var script: GDScript = $Hero.get_script()
	script.source_code = "extends Node2D\nvar mana := 0\nvar hp := 5:\n\tget:\n\t\tset_meta('run', true)\n\t\treturn 1"
	script.reload(true)
	$Hero.mana = 7
"#,
    );
    agent.eval("node('Main').edit()");
    agent.step(3);
    let found = agent.call("history", json!({ "action": "find", "condition": "node('Hero').mana == 7" }));
    assert_eq!(found["frames"], json!([[2, 5]]));
    assert_eq!(agent.eval("node('Hero').has_meta('run')"), false);
}
