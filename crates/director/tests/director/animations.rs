//! Tracks are checked against the nodes that they drive.

use serde_json::{Value as Json, json};

use crate::support::{LEVEL, Project, add, assert_noted, remove, rename, set};

/// Each track has two keys, a second apart.
fn animation(tracks: &[(&str, Json)]) -> Json {
    let mut animation = json!({"type": "Animation"});
    for (number, (path, values)) in tracks.iter().enumerate() {
        animation[format!("tracks/{number}/type")] = "value".into();
        animation[format!("tracks/{number}/path")] = json!(path);
        animation[format!("tracks/{number}/keys")] = json!({"times": [0, 1], "transitions": [1, 1], "values": values});
    }
    animation
}

fn play(animation: Json) -> Json {
    set("Animator", json!({"libraries": null, "libraries/": {"type": "AnimationLibrary", "_data": {"bob": animation}}}))
}

#[test]
fn keys_take_the_type_of_their_property() {
    let project = Project::new();
    let tracks = [
        ("Sign:modulate:a", json!([1, 0])),
        ("Sign:modulate", json!(["black", [1, 1, 1]])),
        ("Player:speed", json!([0, 1])),
        ("Player:position", json!([[0, 0, 0], [1, 0, 0]])),
        ("Wall/Shape:shape:size:x", json!([1, 2])),
        ("Later:material_override:shader_parameter/power", json!([0, 3])),
    ];
    let material = json!({"material_override": {"type": "ShaderMaterial", "shader": "res://glow.gdshader"}});
    project.edit(LEVEL, json!([play(animation(&tracks)), add(".", "MeshInstance3D", "Later", material)]));
    let halfway = json!(["0.5", "Color(0.5, 0.5, 0.5, 1)", "0.5", "Vector3(0.5, 0, 0)", "1.5", "1.5"]);
    assert_eq!(project.load(&[LEVEL], &[])[LEVEL]["Animator"]["halfway"], halfway);
}

#[test]
fn a_track_that_leads_nowhere_is_refused_with_the_nearest_that_does() {
    let project = Project::new();
    for (path, cause) in [
        ("Playr/Hat:visible", "Did you mean Player/Hat:visible?"),
        ("Mesh:visible", "Did you mean Enemy/Body/Mesh:visible?"),
        ("%Hatt:visible", "Did you mean Player/Hat:visible?"),
        ("Player:sped", "Did you mean speed?"),
        ("Player:position:w", "it has [x, y, z]"),
        ("Wall/Shape:shape:sise", "Did you mean size?"),
        ("Player", "needs a property"),
        ("Player:position", "key 0: expected Vector3"),
    ] {
        project.refuses(LEVEL, play(animation(&[(path, json!([1, 0]))])), cause);
    }
    let by_id = |properties| json!({"op": "resource_set", "id": "Animation_bob", "properties": properties});
    project.refuses(LEVEL, by_id(json!({"tracks/1/path": "Wal:visible"})), "Did you mean Wall:visible?");
    let keys = json!({"times": [0], "transitions": [1], "values": [{"method": "on_nothin", "args": []}]});
    let call = json!({"tracks/2/type": "method", "tracks/2/path": "Player", "tracks/2/keys": keys});
    project.refuses(LEVEL, by_id(call), "Did you mean on_nothing?");

    // What was wrong before is not this edit's business.
    project.write(LEVEL, &project.text(LEVEL).replace("Wall:visible", "Gone:visible"));
    project.edit(LEVEL, json!([by_id(json!({"length": 2}))]));
}

#[test]
fn an_animation_file_is_checked_against_the_scenes_that_play_it() {
    let project = Project::new();
    let write = |path: &str, values: Json| {
        let mut properties = animation(&[(path, values)]);
        json!({"op": "resource_set", "type": properties.as_object_mut().unwrap().shift_remove("type"), "properties": properties})
    };
    project.refuses("fade.tres", write("Sign:position", json!([[0, 0, 0], [1, 1, 1]])), "must say its type");
    assert_noted(project.edit("fade.tres", json!([write("Sign:modulate:a", json!([1, 1]))])), &["was not checked"]);
    project.edit(LEVEL, json!([play("res://fade.tres".into())]));
    project.refuses("fade.tres", write("Sing:modulate:a", json!([1, 0])), "Did you mean Sign:modulate:a?");
    project.edit("fade.tres", json!([write("Sign:modulate:a", json!([1, 0]))]));
    assert_eq!(project.load(&[LEVEL], &[])[LEVEL]["Animator"]["halfway"], json!(["0.5"]));
}

#[test]
fn a_path_in_a_key_starts_at_the_node_that_the_track_drives() {
    let project = Project::new();
    let tracks = [
        ("Sign:visible", json!([true, true])),
        ("Remote:remote_path", json!(["../Wall", "../Wall"])),
        ("Remote:remote_path", json!(["Wall", "Wall"])),
    ];
    let nodes = [add(".", "RemoteTransform3D", "Remote", json!({})), add("Remote", "Node3D", "Wall", json!({}))];
    project.edit(LEVEL, json!([nodes[0], nodes[1], play(animation(&tracks))]));
    project.edit(LEVEL, json!([remove("Sign"), rename("Wall", "Door")]));
    let halfway = json!(["NodePath(\"../Door\")", "NodePath(\"Wall\")"]);
    assert_eq!(project.load(&[LEVEL], &[])[LEVEL]["Animator"]["halfway"], halfway);
}
