use serde_json::json;

use crate::support::{LEVEL, Project, add, assert_noted, paths, remove, rename, reparent, set};

#[test]
fn an_edit_and_its_inverse_give_back_the_file() {
    let project = Project::new();
    let before = project.text(LEVEL);
    let connection = |op| json!({"op": op, "from": "Player", "signal": "hit", "to": "Enemy", "method": "on_hit"});
    for (edit, inverse) in [
        (set("Player", json!({"position": [9, 9, 9]})), set("Player", json!({"position": [1, 2, 3]}))),
        (set("Wall", json!({"visible": false})), set("Wall", json!({"visible": true}))),
        (set("Enemy", json!({"speed": 1, "target": "Wall"})), set("Enemy", json!({"speed": 3, "target": null}))),
        (set("Mesh", json!({"position:x": 1})), set("Mesh", json!({"position": null}))),
        (rename("Player", "Héro 1"), rename("Héro 1", "Player")),
        (add("Enemy/Body", "CollisionShape3D", "New", json!({"shape": {"type": "BoxShape3D"}})), remove("New")),
        (json!({"op": "node_duplicate", "node": "Player"}), remove("Player2")),
        (
            json!({"op": "node_move", "node": "Wall", "parent": "Enemy", "index": 0}),
            json!({"op": "node_move", "node": "Wall", "parent": ".", "index": 2}),
        ),
        (
            json!({"op": "node_move", "node": "Animator", "parent": "Wall"}),
            json!({"op": "node_move", "node": "Animator", "parent": "."}),
        ),
        (
            json!({"op": "groups_set", "node": "Enemy", "add": ["a"]}),
            json!({"op": "groups_set", "node": "Enemy", "remove": "a"}),
        ),
        (connection("signal_disconnect"), connection("signal_connect")),
    ] {
        project.edit(LEVEL, json!([edit]));
        assert_ne!(project.text(LEVEL), before, "{edit}");
        project.edit(LEVEL, json!([inverse]));
        assert_eq!(project.text(LEVEL), before, "{edit}");
    }
}

#[test]
fn removing_clears_what_led_to_the_node() {
    let project = Project::new();
    let notes = project
        .edit(LEVEL, json!([{"op": "node_remove", "node": "Wall"}, {"op": "node_remove", "node": "Enemy"}]))
        .notes;
    assert_eq!(notes.len(), 2, "{notes:?}");
    let text = project.text(LEVEL);
    for gone in ["Wall", "BoxShape3D", "enemy.tscn", "node_paths", "connection"] {
        assert!(!text.contains(gone), "{gone} in {text}");
    }
    assert!(text.starts_with("[gd_scene load_steps=4 "));
    assert_eq!(project.load(&[LEVEL], &[])[LEVEL]["Animator"]["tracks"], json!(["Player/Hat"]));
}

#[test]
fn a_shared_animation_follows_only_the_renamed_copy() {
    let project = Project::new();
    let into_rig = |node| json!({"op": "node_move", "node": node, "parent": "Rig"});
    let ops = json!([
        add(".", "Node3D", "Rig", json!({})), into_rig("Player"), into_rig("Wall"), into_rig("Animator"),
        {"op": "node_duplicate", "node": "Rig"},
        {"op": "node_rename", "node": "Rig2/Wall", "name": "Door"},
    ]);
    project.edit(LEVEL, ops);
    let loaded = &project.load(&[LEVEL], &["target"])[LEVEL];
    assert_eq!(loaded["Rig/Animator"]["tracks"], json!(["Rig/Player/Hat", "Rig/Wall"]));
    assert_eq!(loaded["Rig2/Animator"]["tracks"], json!(["Rig2/Player/Hat", "Rig2/Door"]));
    assert_eq!(loaded["Rig2/Player"]["target"], "Rig2/Door");
    assert_eq!(loaded["Rig2/Player"]["connections"], json!(["hit Enemy on_hit"]));
}

#[test]
fn an_inherited_scene_overrides_and_extends_its_base() {
    let project = Project::new();
    let ops = json!([
        {"op": "scene_create", "inherits": "res://level.tscn"},
        set("Player", json!({"speed": 8})),
        set("Enemy/Body/Mesh", json!({"visible": false})),
        {"op": "node_add", "type": "Node3D", "name": "First", "index": 0},
        {"op": "node_add", "parent": "Enemy", "scene": "enemy.tscn", "name": "Pet", "index": 1, "groups": ["pets"]},
        {"op": "signal_connect", "from": "Pet", "signal": "hit", "to": "Player", "method": "on_nothing", "unbinds": 1, "flags": ["deferred"]},
    ]);
    project.edit("hard.tscn", ops);
    assert!(project.text("hard.tscn").ends_with("\n\n[editable path=\"Enemy\"]\n"), "{}", project.text("hard.tscn"));
    let loaded = &project.load(&["hard.tscn"], &["speed", "visible", "target"])["hard.tscn"];
    assert_eq!(paths(loaded)[..3], [".", "First", "Sign"]);
    assert_eq!(paths(loaded)[7..11], ["Enemy", "Enemy/Body", "Enemy/Body/Mesh", "Enemy/Pet"]);
    assert_eq!((&loaded["Player"]["speed"], &loaded["Player"]["target"]), (&json!(8.0), &json!("Wall")));
    assert_eq!(loaded["Enemy/Body/Mesh"]["visible"], false);
    assert_eq!(loaded["Enemy/Pet"]["groups"], json!(["enemies", "pets"]));
    assert_eq!(loaded["Enemy/Pet"]["connections"].as_array().unwrap().len(), 2);

    let mentions = project.edit("enemy.tscn", json!([{"op": "node_rename", "node": "Body", "name": "Torso"}])).mentions;
    assert_eq!(mentions, ["res://actor.gd:23: $Body/Mesh.hide()"]);
}

#[test]
fn a_moved_2d_node_stays_where_it_was() {
    let project = Project::new();
    let ops = json!([
        {"op": "scene_create", "type": "Node2D"},
        add(".", "Node2D", "Arm", json!({"position": [10, 0], "rotation_degrees": 90, "scale": [2, 2]})),
        add(".", "Node2D", "Kept", json!({"position": [5, 5]})),
        add(".", "Node2D", "Carried", json!({"position": [5, 5]})),
        {"op": "node_move", "node": "Kept", "parent": "Arm"},
        {"op": "node_move", "node": "Carried", "parent": "Arm", "keep_local": true},
    ]);
    project.edit("flat.tscn", ops);
    let loaded = &project.load(&["flat.tscn"], &["global_position", "global_transform:x"])["flat.tscn"];
    assert_eq!(loaded["Arm/Kept"]["global_position"], "(5.0, 5.0)");
    assert_eq!(loaded["Arm/Kept"]["global_transform:x"], "(1.0, 0.0)");
    assert_eq!(loaded["Arm/Carried"]["global_position"], "(0.0, 10.0)");
}

#[test]
fn a_move_that_cannot_keep_the_place_says_so() {
    let project = Project::new();
    let ops = json!([
        {"op": "scene_create", "type": "Node2D"},
        add(".", "Control", "Panel", json!({"position": [50, 0]})),
        add(".", "Node2D", "Dot", json!({})),
        reparent("Dot", "Panel"),
    ]);
    assert_noted(project.edit("flat.tscn", ops), &["`Dot` keeps its local position"]);
}
