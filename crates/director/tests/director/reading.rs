use serde_json::{Value as Json, json};
use stage_director::Query;

use crate::support::{LEVEL, Project, add, set};

#[test]
fn it_sees_through_instances_and_inheritance() {
    let project = Project::new();
    project.edit(
        "hard.tscn",
        json!([{"op": "scene_create", "inherits": LEVEL}, set("Mesh", json!({"position": [0, 1, 0]}))]),
    );
    let reply = project.read(Query { path: "hard.tscn", ..Query::default() });
    assert_eq!((&reply["node_count"], &reply["tree"]["inherits"]), (&json!(11), &json!("res://level.tscn")));
    let player = json!({"position": [1, 2, 3], "rotation_degrees": [0, 90, 0], "speed": 5, "target": "Wall"});
    assert_eq!(reply["tree"]["children"][1]["properties"], player);
    assert_eq!(
        reply["connections"],
        json!([{"from": "Player", "signal": "hit", "to": "Enemy", "method": "on_hit", "in": "res://level.tscn"}])
    );
    assert_eq!(reply.get("truncated"), None);

    let enemy =
        &project.read(Query { path: "hard.tscn", node: Some("Enemy"), depth: Some(1), ..Query::default() })["tree"];
    assert_eq!(
        (&enemy["class"], &enemy["script"], &enemy["groups"]),
        (&json!("Node3D"), &json!("res://actor.gd"), &json!(["enemies"]))
    );
    assert_eq!(enemy["children"][0], json!({"name": "Body", "class": "Node3D", "child_count": 1}));
    let shape = project.read(Query { path: LEVEL, node: Some("BoxShape3D_wall"), ..Query::default() });
    assert_eq!(shape["resource"], json!({"type": "BoxShape3D", "properties": {"size": [4, 2, 1]}}));
    let settings = project.read(Query { path: "project.godot", node: Some("autoload"), ..Query::default() });
    assert_eq!(settings["project"]["properties"], json!({"autoload/Score": "*res://score.gd"}));
}

#[test]
fn what_it_shows_can_be_written_back_unchanged() {
    let project = Project::new();
    project.edit("enemy.tscn", json!([set("Tail", json!({"unique_name_in_owner": true, "scale": [1, 0.00001, 1]}))]));
    for node in ["Sign", "Player", "Shape", "Enemy", "Mesh", "Tail"] {
        let shown =
            project.read(Query { path: LEVEL, node: Some(node), ..Query::default() })["tree"]["properties"].take();
        assert_eq!(project.edit(LEVEL, json!([set(node, shown)])).diffs, [], "{node}");
    }
}

#[test]
fn a_property_of_any_type_keeps_the_type_that_it_is_shown_in() {
    let project = Project::new();
    project.write("free.gd", "extends Node\n@export var anything: Variant\n");
    let text = "[gd_scene format=3]\n\n[ext_resource type=\"Script\" path=\"res://free.gd\" id=\"1\"]\n\n\
        [node name=\"Top\" type=\"Node\"]\nscript = ExtResource(\"1\")\nanything = Vector2i(1, 2)\n\
        metadata/spot = Vector2(1, 2)\nmetadata/code = \"007\"\nmetadata/weight = 1.0\nmetadata/tag = &\"a\"\n";
    project.write("free.tscn", text);
    let shown = project.read(Query { path: "free.tscn", ..Query::default() })["tree"]["properties"].take();
    assert_eq!(project.edit("free.tscn", json!([set(".", shown)])).diffs, []);
    project.edit("free.tscn", json!([set(".", json!({"metadata/spot": [3, 4], "metadata/code": 7}))]));
    assert_eq!(project.text("free.tscn"), text.replace("Vector2(1, 2)", "Vector2(3, 4)").replace("\"007\"", "7"));
}

#[test]
fn an_inherited_resource_is_not_taken_for_this_files_of_the_same_id() {
    let project = Project::new();
    let own = json!({"mesh": {"type": "BoxMesh", "size": [7, 7, 7]}});
    project.edit(LEVEL, json!([add(".", "MeshInstance3D", "Crate", own)]));
    let node = |node| project.read(Query { path: LEVEL, node: Some(node), ..Query::default() });
    let id = node("Crate")["tree"]["properties"]["mesh"]["id"].take();
    project.write(LEVEL, &project.text(LEVEL).replace(id.as_str().unwrap(), "BoxMesh_body"));

    let mut shown = node("Mesh")["tree"]["properties"].take();
    assert_eq!(shown["mesh"]["id"], "res://enemy.tscn::BoxMesh_body");
    assert_eq!(node("res://enemy.tscn::BoxMesh_body")["resource"], json!({"type": "BoxMesh"}));
    shown["mesh"]["size"] = json!([2, 2, 2]);
    project.edit(LEVEL, json!([set("Mesh", shown)]));
    assert_eq!(node("Mesh")["tree"]["properties"]["mesh"]["size"], json!([2, 2, 2]));
    assert_eq!(node("Crate")["tree"]["properties"]["mesh"]["size"], json!([7, 7, 7]));
}

fn count(node: &Json) -> u64 {
    1 + node["children"].as_array().into_iter().flatten().map(count).sum::<u64>()
}

#[test]
fn every_step_accounts_for_every_node_and_runs_fold() {
    let project = Project::new();
    project.edit(LEVEL, vec![json!({"op": "node_add", "scene": "enemy.tscn", "parent": "Wall"}); 50].into());
    let outline = project.director.read(&Query { path: LEVEL, most_items: 1000, ..Query::default() }).unwrap();
    for steps in 0..=outline.step_count() {
        let reply = Json::from(outline.render(steps));
        assert_eq!(count(&reply["tree"]) + reply["omitted"]["nodes"].as_u64().unwrap_or(0), 211);
        assert_eq!(reply["truncated"] == true, steps < outline.step_count());
    }
    assert_eq!(
        outline.render(9)["tree"]["children"][2]["children"][1]["similar"],
        json!({"count": 49, "last": "Enemy50"})
    );
    let rest = project.read(Query { path: LEVEL, node: Some("Wall"), offset: 50, ..Query::default() });
    assert_eq!(rest["tree"]["children"][0]["name"], "Enemy50");
}

#[test]
fn missing_and_circular_instances_do_not_stop_it() {
    let project = Project::new();
    project.write("enemy.tscn", &project.text(LEVEL));
    assert!(project.read(Query { path: LEVEL, ..Query::default() })["tree"]["children"][3]["children"].is_array());
    std::fs::remove_file(project.path("enemy.tscn")).unwrap();
    let reply = project.read(Query { path: LEVEL, ..Query::default() });
    assert_eq!(reply["tree"]["children"][3]["unreadable"], "res://enemy.tscn does not exist");
}
