//! All that `scene_read` gives, `scene_edit` takes.

use serde_json::{Value as Json, json};
use stage_director::Query;

use crate::support::{LEVEL, Project, add, set};

fn shown(project: &Project, path: &str, node: &str) -> Json {
    project.read(Query { path, node: Some(node), ..Query::default() })["tree"]["properties"].take()
}

#[test]
fn tile_data_of_any_length_can_be_written_back_and_to_another_layer() {
    let project = Project::new();
    // In base64: the format's number and the cell (1, 0), then the cell (2, 0) over and over.
    let layer = |name: &str, repeats: usize| {
        let data = format!("AAABAAAAAAAAAAAAAAAC{}AAAAAAAAAAAAAAA=", "AAAAAAAAAAAAAAAC".repeat(repeats));
        format!(
            "\n[node name=\"{name}\" type=\"TileMapLayer\" parent=\".\"]\ntile_map_data = PackedByteArray(\"{data}\")\n"
        )
    };
    project.write(
        "map.tscn",
        &format!(
            "[gd_scene format=4]\n\n[node name=\"Map\" type=\"Node2D\"]\n{}{}",
            layer("Small", 0),
            layer("Large", 400)
        ),
    );
    for (node, copy) in [("Small", "SmallCopy"), ("Large", "LargeCopy")] {
        let properties = shown(&project, "map.tscn", node);
        assert_eq!(project.edit("map.tscn", json!([set(node, properties.clone())])).diffs, []);
        project.edit("map.tscn", json!([add(".", "TileMapLayer", copy, properties)]));
        let loaded = &project.load(&["map.tscn"], &["tile_map_data"])["map.tscn"];
        assert_eq!(loaded[copy], loaded[node]);
        assert!(loaded[copy]["tile_map_data"].to_string().contains("2, 0"), "{loaded}");
    }
}

#[test]
fn a_shortened_value_never_replaces_the_whole() {
    let project = Project::new();
    project.edit(LEVEL, json!([set("Sign", json!({"text": "long ".repeat(900)}))]));
    let from_above =
        project.read(Query { path: LEVEL, ..Query::default() })["tree"]["children"][0]["properties"].take();
    for properties in [shown(&project, LEVEL, "Sign"), from_above] {
        assert_eq!(project.edit(LEVEL, json!([set("Sign", properties.clone())])).diffs, []);
        project.refuses("enemy.tscn", add(".", "Label3D", "Copy", properties), "only the start of a long value");
    }
}

#[test]
fn a_line_that_says_null_stays() {
    let project = Project::new();
    project.write(LEVEL, &project.text(LEVEL).replace("speed = 5.0", "title = null"));
    assert_eq!(project.edit(LEVEL, json!([set("Player", shown(&project, LEVEL, "Player"))])).diffs, []);
}

#[test]
fn libraries_as_older_files_hold_them_can_be_given_to_a_new_player() {
    let project = Project::new();
    project.edit(LEVEL, json!([add(".", "AnimationPlayer", "Second", shown(&project, LEVEL, "Animator"))]));
    assert_eq!(project.load(&[LEVEL], &[])[LEVEL]["Second"]["tracks"], json!(["Player/Hat", "Wall"]));
}

#[test]
fn a_resource_shown_in_part_keeps_the_rest() {
    let project = Project::new();
    let mut mesh: Json = (0..20).map(|number| (format!("metadata/m{number}"), number)).collect();
    mesh["type"] = "BoxMesh".into();
    project.edit("enemy.tscn", json!([set("Mesh", json!({"mesh": mesh}))]));
    for (file, size) in [(LEVEL, 2), ("enemy.tscn", 3)] {
        let mut properties = shown(&project, file, "Mesh");
        assert_eq!(properties["mesh"]["…"], "8 more");
        assert_eq!(project.edit(file, json!([set("Mesh", properties.clone())])).diffs, []);
        properties["mesh"]["size"] = json!([size, 1, 1]);
        project.edit(file, json!([set("Mesh", properties)]));
    }
    let loaded = project.load(&[LEVEL, "enemy.tscn"], &["mesh:size:x", "mesh:metadata/m19"]);
    for (mesh, size) in [(&loaded[LEVEL]["Enemy/Body/Mesh"], 2.0), (&loaded["enemy.tscn"]["Body/Mesh"], 3.0)] {
        assert_eq!((&mesh["mesh:size:x"], &mesh["mesh:metadata/m19"]), (&json!(size), &json!(19)));
    }
    let elsewhere = add(".", "MeshInstance3D", "Copy", shown(&project, "enemy.tscn", "Mesh"));
    project.refuses(LEVEL, elsewhere, "give the `id` as FILE::ID");
}

#[test]
fn a_built_in_script_is_taken_by_the_name_that_it_is_shown_with() {
    let project = Project::new();
    let script = "[sub_resource type=\"GDScript\" id=\"Own\"]\nscript/source = \"extends Node\nvar mark := 7\n\"\n";
    project.write(
        "own.tscn",
        &format!("[gd_scene format=3]\n\n{script}\n[node name=\"Top\" type=\"Node\"]\nscript = SubResource(\"Own\")\n"),
    );
    let name = project.read(Query { path: "own.tscn", ..Query::default() })["tree"]["script"].take();
    assert_eq!(project.edit("own.tscn", json!([set(".", json!({"script": name}))])).diffs, []);
    project.edit(LEVEL, json!([set("Hat", json!({"script": name}))]));
    assert_eq!(project.load(&[LEVEL], &["mark"])[LEVEL]["Player/Hat"]["mark"], 7);
}

#[test]
fn settings_actions_and_autoloads_go_back_under_the_names_that_they_are_shown_with() {
    let (project, other) = (Project::new(), Project::new());
    let input = json!({"jump": ["Space", {"mouse_button": "left"}], "ui_accept": [{"joy_button": "x"}]});
    project.edit(LEVEL, json!([{"op": "project_set", "input": input, "autoloads": {"Level": LEVEL}}]));
    let read = |project: &Project| {
        project.read(Query { path: "project.godot", ..Query::default() })["project"]["properties"].take()
    };
    let write_back = json!([{"op": "project_set", "settings": read(&project)}]);
    assert_eq!(project.edit(LEVEL, write_back.clone()).diffs, []);
    other.edit(LEVEL, write_back);
    assert_eq!(read(&other), read(&project));
}
