//! Scenes that no longer fit the scene inside them, because that was changed by other means.

use serde_json::{Value as Json, json};
use stage_director::Query;

use crate::support::{Project, assert_noted, paths, reparent, set};

const GUN: &str = r#"[gd_scene format=3]

[node name="Gun" type="Node3D" unique_id=10]

[node name="Grip" type="Node3D" parent="." unique_id=11]

[node name="Barrel" type="Node3D" parent="Grip" unique_id=12]

[node name="Clock" type="Timer" parent="." unique_id=13]
"#;

/// Made when the gun had `Handle`, `Pipe`, `Cooler` and `Sight`.
const RACK: &str = r#"[gd_scene format=3]

[ext_resource type="PackedScene" path="res://gun.tscn" id="1"]

[node name="Rack" type="Node3D" unique_id=1]

[node name="Gun" parent="." unique_id=2 instance=ExtResource("1")]

[node name="Handle" parent="Gun" index="0" unique_id=11]
visible = false

[node name="Tape" type="Node3D" parent="Gun/Handle" unique_id=3]

[node name="Knot" type="Node3D" parent="Gun/Handle/Tape" unique_id=4]

[node name="Flash" type="Node3D" parent="Gun/Pipe" parent_id_path=PackedInt32Array(2, 12) unique_id=5]

[node name="Sight" parent="Gun" unique_id=99]
visible = false

[connection signal="timeout" from="Gun/Cooler" to="." method="hide" from_uid_path=PackedInt32Array(2, 13)]
[connection signal="renamed" from="Gun/Sight" to="." method="show"]

[editable path="Gun"]
"#;

fn rack() -> Project {
    let project = Project::new();
    project.write("gun.tscn", GUN);
    project.write("rack.tscn", RACK);
    project
}

/// Each node's path and whether it is visible, in the tree's order.
fn flatten(node: &Json, path: &str) -> Vec<(String, bool)> {
    let below = node["children"].as_array().into_iter().flatten().flat_map(|child| {
        flatten(child, format!("{path}/{}", child["name"].as_str().unwrap()).trim_start_matches("./"))
    });
    [(path.to_owned(), node["properties"]["visible"] != false)].into_iter().chain(below).collect()
}

#[test]
fn reading_agrees_with_godot_where_that_goes_by_ids_or_gives_up() {
    let project = rack();
    let read = project.read(Query { path: "rack.tscn", ..Query::default() });
    let loaded = &project.load_anyhow(&["rack.tscn"], &["visible"]).0["rack.tscn"];
    let nodes: Vec<_> =
        paths(loaded).into_iter().map(|path| (path.to_owned(), loaded[path]["visible"] != false)).collect();
    assert_eq!(flatten(&read["tree"], "."), nodes);
    assert!(nodes.contains(&("Gun/Grip".into(), false)) && nodes.contains(&("Gun/Grip/Barrel/Flash".into(), true)));
    assert_eq!(read["node_count"], nodes.len());
    assert_eq!(loaded["Gun/Clock"]["connections"], json!(["timeout . hide"]));
    assert_eq!(read["connections"], json!([{"from": "Gun/Clock", "signal": "timeout", "to": ".", "method": "hide"}]));
    assert_eq!(read["warnings"].as_array().unwrap().len(), 4, "{}", read["warnings"]);
}

#[test]
fn an_edit_writes_the_paths_that_godot_finds_and_can_bring_back_a_lost_node() {
    let project = rack();
    let edit = project.edit("rack.tscn", json!([set("Grip", json!({"visible": true})), reparent("Tape", "Grip")]));
    assert_noted(edit, &["`Gun/Handle` is gone and Godot finds it by id as `Gun/Grip`"]);
    let (loaded, complaints) = project.load_anyhow(&["rack.tscn"], &["visible"]);
    assert_eq!(loaded["rack.tscn"]["Gun/Grip"]["visible"], true);
    assert!(paths(&loaded["rack.tscn"]).contains(&"Gun/Grip/Tape/Knot"));
    assert!(complaints.contains("Gun/Sight") && !complaints.contains("Handle"), "{complaints}");
}

#[test]
fn two_siblings_of_one_name_are_reported() {
    let project = rack();
    project.write(
        "rack.tscn",
        &RACK.replace("\"Flash\" type=\"Node3D\" parent=\"Gun/Pipe\"", "\"Clock\" type=\"Node3D\" parent=\"Gun\""),
    );
    let warnings = project.read(Query { path: "rack.tscn", ..Query::default() })["warnings"].to_string();
    assert!(warnings.contains("both it and res://gun.tscn make a node `Gun/Clock`"), "{warnings}");
}

#[test]
fn a_uid_that_godot_knows_counts_for_more_than_the_path_beside_it() {
    let project = rack();
    project.write("gun.tscn", &GUN.replace("format=3]", "format=3 uid=\"uid://b\"]"));
    project.write(
        "level.tscn",
        &project.text("level.tscn").replace("path=\"res://enemy.tscn\"", "uid=\"uid://b\" path=\"res://enemy.tscn\""),
    );
    std::fs::create_dir(project.path(".godot")).unwrap();
    let cache = [&1u32.to_le_bytes()[..], &1u64.to_le_bytes(), &14u32.to_le_bytes(), b"res://gun.tscn"].concat();
    std::fs::write(project.path(".godot/uid_cache.bin"), cache).unwrap();
    assert!(paths(&project.load(&["level.tscn"], &[])["level.tscn"]).contains(&"Enemy/Grip"));
    assert_eq!(
        project.read(Query { path: "level.tscn", node: Some("Enemy"), ..Query::default() })["tree"]["instance"],
        "res://gun.tscn"
    );
}
