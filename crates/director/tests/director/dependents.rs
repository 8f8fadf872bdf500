//! An edit of a scene that others instance or inherit.

use std::fs;

use serde_json::{Value as Json, json};

use crate::support::{LEVEL, Project, add, assert_noted, connect, paths, remove, rename, reparent, set};

const ENEMY: &str = "enemy.tscn";
const HARD: &str = "hard.tscn";

/// The level counts on its enemy's nodes in every way, and so does a scene that inherits the level.
fn entangled() -> Project {
    let project = Project::new();
    project.edit(ENEMY, json!([set("Tail", json!({"position": [0, 0, 5], "unique_name_in_owner": true}))]));
    let ops = json!([
        set("Enemy/Body", json!({"position": [7, 0, 0]})),
        add("Enemy/Body", "Node3D", "Cap", json!({})),
        set("Player", json!({"target": "Enemy/Body/Mesh"})),
        set("Enemy", json!({"target": "Enemy/Tail"})),
        connect("Enemy/Tail", "renamed", "Wall", "hide"),
    ]);
    project.edit(LEVEL, ops);
    let level = project.text(LEVEL).replace("Player/Hat:visible", "Enemy/Body/Cap:visible");
    project.write(LEVEL, &level.replace("Wall:visible", "Enemy/%Tail:visible"));
    let ops = json!([
        {"op": "scene_create", "inherits": LEVEL},
        set("Cap", json!({"visible": false})),
        set("Tail", json!({"visible": false})),
        add("Mesh", "Node3D", "Scar", json!({})),
    ]);
    project.edit(HARD, ops);
    project
}

#[test]
fn renames_and_moves_are_followed_at_any_remove() {
    let project = entangled();
    let ops = json!([rename("Body", "Torso"), rename("Tail", "Body"), reparent("Torso", "Body")]);
    assert_noted(project.edit(ENEMY, ops), &["Also changed, to fit: res://level.tscn, res://hard.tscn"]);
    let loaded = &project.load(&[HARD], &["target", "visible", "global_position"])[HARD];
    let torso = "Enemy/Body/Torso";
    assert_eq!(loaded[torso]["global_position"], "(7.0, 0.0, 0.0)");
    assert_eq!(loaded[format!("{torso}/Cap")]["visible"], false);
    assert_eq!(loaded[format!("{torso}/Mesh/Scar")]["class"], "Node3D");
    assert_eq!(loaded["Player"]["target"], format!("{torso}/Mesh"));
    assert_eq!((&loaded["Enemy"]["target"], &loaded["Enemy/Body"]["visible"]), (&json!("Enemy/Body"), &json!(false)));
    assert_eq!(loaded["Enemy/Body"]["connections"], json!(["renamed Wall hide"]));
    assert_eq!(loaded["Animator"]["tracks"], json!([format!("{torso}/Cap"), "Enemy/Body"]));
}

#[test]
fn scenes_that_need_no_change_keep_their_bytes() {
    let project = entangled();
    let ops = json!([add("Body", "Node3D", "Arm", json!({})), rename("Body", "Torso"), rename("Torso", "Body")]);
    let edit = project.edit(ENEMY, ops);
    assert_eq!((edit.diffs.len(), &edit.notes), (1, &vec![]));
}

#[test]
fn a_removal_takes_values_connections_and_tracks_with_it_but_no_other_scenes_nodes() {
    let project = entangled();
    project.refuses(ENEMY, remove("Mesh"), "res://hard.tscn uses this scene");
    project.refuses(ENEMY, remove("Body"), "its own node `Enemy/Body/Cap`");
    let told = [
        "level.tscn: Removed [connection",
        "level.tscn: Removed 1 track",
        "Enemy:target",
        "hard.tscn: Removed the values",
    ];
    assert_noted(project.edit(ENEMY, json!([remove("Tail")])), &told);
    let loaded = &project.load(&[HARD], &["target"])[HARD];
    assert_eq!((&loaded["Animator"]["tracks"], loaded["Enemy"].get("target")), (&json!(["Enemy/Body/Cap"]), None));
}

#[test]
fn what_another_scene_makes_already_is_refused() {
    let project = entangled();
    project.edit(
        "boss.tscn",
        json!([
            {"op": "scene_create", "inherits": ENEMY},
            add(".", "Node3D", "Crown", json!({"unique_name_in_owner": true})),
            set("Tail", json!({"visible": false})),
            connect("Body", "renamed", ".", "hide"),
        ]),
    );
    for (op, cause) in [
        (add("Body", "Node3D", "Cap", json!({})), "make a node `Enemy/Body/Cap`"),
        (add("Mesh", "Node3D", "Scar", json!({})), "res://hard.tscn uses this scene"),
        (rename("Mesh", "Cap"), "`Enemy/Body/Cap`"),
        (rename("Tail", "Crown"), "its own node `Crown`"),
        (json!({"op": "node_duplicate", "node": "Mesh", "name": "Cap"}), "`Enemy/Body/Cap`"),
        (add("Body", "Node3D", "Crown", json!({"unique_name_in_owner": true})), "have a %Crown"),
        (connect("Body", "renamed", ".", "hide"), "connect Body:renamed to .:hide"),
    ] {
        project.refuses(ENEMY, op, cause);
    }
}

#[test]
fn another_class_or_script_keeps_the_values_that_still_fit() {
    let project = entangled();
    project.edit(
        LEVEL,
        json!([set("Enemy", json!({"speed": 9})), set("Mesh", json!({"visible": false, "cast_shadow": 0}))]),
    );
    project.edit(ENEMY, json!([{"op": "signal_disconnect", "from": ".", "signal": "hit"}]));
    let ops = json!([remove("Mesh"), add("Body", "Marker3D", "Mesh", json!({})), {"op": "script_set", "node": ".", "script": null}]);
    let told = [
        "level.tscn: Removed cast_shadow = 0",
        "level.tscn: Removed speed = 9.0",
        "level.tscn: The connection of Player:hit",
    ];
    assert_noted(project.edit(ENEMY, ops), &told);
    let loaded = &project.load(&[HARD], &["visible"])[HARD];
    assert_eq!(
        (&loaded["Enemy/Body/Mesh"]["class"], &loaded["Enemy/Body/Mesh"]["visible"]),
        (&json!("Marker3D"), &json!(false))
    );
    assert!(paths(loaded).contains(&"Enemy/Body/Mesh/Scar"));

    let swap = [remove("Enemy"), add(".", "Node3D", "Enemy", json!({}))];
    let refusal = project.director.edit(Some(LEVEL), &swap).err().unwrap();
    assert!(format!("{refusal:#}").contains("its own node `Enemy/Body/Mesh/Scar`"), "{refusal:#}");
}

#[test]
fn a_node_stays_behind_the_sibling_that_it_followed() {
    let project = Project::new();
    project.edit(LEVEL, json!([{"op": "node_add", "parent": "Enemy", "type": "Node3D", "name": "Mine", "index": 1}]));
    project.edit(ENEMY, json!([{"op": "node_add", "type": "Node3D", "name": "First", "index": 0}]));
    let order = ["Enemy/First", "Enemy/Body", "Enemy/Body/Mesh", "Enemy/Mine", "Enemy/Tail"];
    assert_eq!(paths(&project.load(&[LEVEL], &[])[LEVEL])[7..12], order);
}

#[test]
fn all_scenes_are_written_or_none() {
    let project = entangled();
    let (enemy, hard) = (project.text(ENEMY), project.text(HARD));
    let edit = project.director.edit(Some(ENEMY), &[rename("Body", "Torso")]).unwrap();
    project.write(HARD, &format!("{hard}<<<<<<< ours\n=======\n>>>>>>> theirs\n"));
    assert!(edit.commit().unwrap_err().to_string().starts_with("conflict: res://hard.tscn"));
    assert_eq!(project.text(ENEMY), enemy);
    drop(edit);
    project.refuses(ENEMY, rename("Body", "Torso"), "res://hard.tscn uses this scene");
}

#[test]
fn users_are_found_however_they_name_the_scene() {
    let project = Project::new();
    project.write(ENEMY, &project.text(ENEMY).replace("format=3]", "format=3 uid=\"uid://b\"]"));
    fs::create_dir(project.path("deep")).unwrap();
    let user = |resource: &str, field: &str| {
        format!(
            "[gd_scene format=3]\n\n{resource}\n\n[node name=\"Top\" type=\"Node\"]\nmetadata/way = NodePath(\"E/Tail\")\n\n[node name=\"E\" parent=\".\" {field}]\n"
        )
    };
    let instance = |names: &str| {
        user(&format!("[ext_resource type=\"PackedScene\" {names} id=\"1\"]"), "instance=ExtResource(\"1\")")
    };
    let users = [
        ("deep/relative.tscn", instance("path=\"../enemy.tscn\"")),
        ("deep/moved.tscn", instance("uid=\"uid://b\" path=\"res://old.tscn\"").replace('\n', "\r\n")),
        ("deep/later.tscn", user("", "instance_placeholder=\"res://enemy.tscn\"")),
    ];
    users.iter().for_each(|(file, text)| project.write(file, text));
    project.write("packed.scn", "RSRC");
    assert_noted(project.edit(ENEMY, json!([rename("Tail", "Fin")])), &["Binary scenes are not checked"]);
    users.iter().for_each(|(file, text)| assert_eq!(project.text(file), text.replace("Tail", "Fin")));
}

#[test]
fn paths_that_other_scenes_bring_still_reach_this_ones_nodes() {
    let project = Project::new();
    let aimed = project.text(ENEMY).replace(" groups=", " node_paths=PackedStringArray(\"target\") groups=");
    project.write(ENEMY, &aimed.replace("speed = 3.0", "target = NodePath(\"../Wall\")"));
    let ops = json!([rename("Wall", "Door"), reparent("Enemy", "Player")]);
    assert_noted(project.edit(LEVEL, ops), &["Enemy:target, which res://enemy.tscn sets, is now overridden"]);
    assert_eq!(project.load(&[LEVEL], &["target"])[LEVEL]["Player/Enemy"]["target"], "Door");

    project.write(LEVEL, &project.text(LEVEL).replace("Door:visible", "Extra:visible"));
    project.edit(HARD, json!([{"op": "scene_create", "inherits": LEVEL}, add(".", "Node3D", "Extra", json!({}))]));
    project.refuses(HARD, rename("Extra", "Other"), "has the path `Extra:visible` from res://level.tscn");
    assert_noted(project.edit(HARD, json!([remove("Extra")])), &["still has the path `Extra:visible`"]);
}

/// Moves the level's animation into a file, and its library into another.
fn with_library_file() -> Project {
    let project = Project::new();
    let level = project.text(LEVEL);
    let (start, end) = (level.find("[sub_resource").unwrap(), level.find("[sub_resource type=\"BoxShape3D").unwrap());
    let file = |class: &str, path: &str| format!("[ext_resource type=\"{class}\" path=\"res://{path}\" id=\"x\"]\n\n");
    let tracks = level[start..end].split("\n\n").next().unwrap().split_once('\n').unwrap().1;
    project.write("bob.tres", &format!("[gd_resource type=\"Animation\" format=3]\n\n[resource]\n{tracks}\n"));
    let library = format!("{}[resource]\n_data = {{&\"bob\": ExtResource(\"x\")}}\n", file("Animation", "bob.tres"));
    project.write("moves.tres", &format!("[gd_resource type=\"AnimationLibrary\" format=3]\n\n{library}"));
    let level = [&level[..start], &file("AnimationLibrary", "moves.tres"), &level[end..]].concat();
    project.write(LEVEL, &level.replace("SubResource(\"AnimationLibrary_all\")", "ExtResource(\"x\")"));
    project
}

#[test]
fn animations_in_files_follow_unless_another_scene_needs_them_as_they_are() {
    let project = with_library_file();
    let ops = json!([rename("Player", "Hero"), rename("Hat", "Cap"), remove("Wall")]);
    assert_noted(project.edit(LEVEL, ops), &["Also changed, to fit: res://bob.tres", "Removed 1 track"]);
    assert_eq!(project.load(&[LEVEL], &[])[LEVEL]["Animator"]["tracks"], json!(["Hero/Cap"]));

    project.write("twin.tscn", &project.text(LEVEL));
    project.refuses(LEVEL, rename("Cap", "Hat"), "res://bob.tres would have to change, but res://twin.tscn needs");
    project.edit(LEVEL, json!([rename("Sign", "Board")]));
}

#[test]
fn a_binary_animation_file_stops_only_the_edits_that_would_break_it() {
    let project = with_library_file();
    project.write(LEVEL, &project.text(LEVEL).replace("moves.tres", "moves.res"));
    assert_noted(project.edit(LEVEL, json!([rename("Sign", "Board")])), &["res://moves.res cannot be read"]);
    let saver =
        "extends Node\nfunc _init() -> void:\n\tResourceSaver.save(load(\"res://moves.tres\"), \"res://moves.res\")\n";
    project.write("score.gd", &format!("{saver}var points := 0\n"));
    project.load(&[], &[]);

    project.refuses(LEVEL, rename("Hat", "Cap"), "`Player/Hat:visible` is in res://moves.res, which is binary");
    assert_eq!(project.edit(LEVEL, json!([rename("Board", "Sign")])).notes, [""; 0]);
    assert_noted(project.edit(LEVEL, json!([remove("Wall")])), &["keeps its track `Wall:visible`"]);
}

/// By each node's `editor_description`: its parent's, and those of the nodes that it refers to.
fn ties(loaded: &Json) -> Json {
    let mark = |path: &str| loaded[path]["editor_description"].clone();
    let describe = |(path, node): (&String, &Json)| {
        let listeners = node["connections"]
            .as_array()
            .unwrap()
            .iter()
            .map(|link| mark(link.as_str().unwrap().split(' ').nth(1).unwrap()));
        let parent = path.rsplit_once('/').map_or(".", |(parent, _)| parent);
        let ties = json!({"parent": mark(parent), "target": node["target"].as_str().map(mark), "listeners": listeners.collect::<Json>()});
        (mark(path).as_str().unwrap().to_owned(), ties)
    };
    loaded.as_object().unwrap().iter().map(describe).collect()
}

#[test]
fn random_edits_of_a_base_keep_all_that_its_users_hang_on_it() {
    let project = Project::new();
    let marked = |mark: String| json!({"editor_description": mark});
    let files = |seed: u64| ["base", "middle", "top"].map(|name| format!("{name}_{seed}.tscn"));
    for seed in 0..20 {
        let ([base, middle, top], mut random) = (files(seed), fastrand::Rng::with_seed(seed));
        let mut ops = vec![json!({"op": "scene_create", "type": "Node3D", "name": "B0"})];
        ops.extend((1..7).map(|n| add(&format!("B{}", random.u8(..n)), "Node3D", &format!("B{n}"), json!({}))));
        project.edit(&base, ops.into());
        let mut ops = vec![json!({"op": "scene_create", "inherits": base, "properties": marked("B0".into())})];
        ops.extend((1..7).map(|n| set(&format!("B{n}"), marked(format!("B{n}")))));
        project.edit(&middle, ops.into());
        let mut ops = vec![json!({"op": "scene_create", "type": "Node3D"}), json!({"op": "node_add", "scene": middle})];
        let mut any = || format!("B{}", random.u8(1..7));
        for name in ["T1", "T2", "T3"] {
            ops.push(add(&any(), "Actor", name, json!({"editor_description": name, "target": any()})));
            ops.push(connect(&any(), "renamed", name, "on_nothing"));
        }
        project.edit(&top, ops.into());
    }
    let tops: Vec<String> = (0..20).map(|seed| files(seed)[2].clone()).collect();
    let load = || project.load(&tops.iter().map(String::as_str).collect::<Vec<_>>(), &["editor_description", "target"]);
    let (before, mut applied) = (load(), 0);
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..12 {
            let mut any = || format!("B{}", random.u8(1..10));
            let mut op = || if any() < any() { rename(&any(), &any()) } else { reparent(&any(), &any()) };
            // Some name a node that is not there, or clash; those are refused.
            let edit = project.director.edit(Some(&files(seed)[0]), &[op(), op()][..1 + seed as usize % 2]);
            applied += edit.map_or(0, |edit| edit.commit().map(|()| 1).unwrap());
        }
    }
    assert!(applied > 30, "{applied}");
    let after = load();
    for top in &tops {
        let [mut before, mut after] = [&before, &after].map(|loaded| ties(&loaded[top]));
        for mark in (1..7).map(|n| format!("B{n}")) {
            (before[&mark]["parent"], after[&mark]["parent"]) = (Json::Null, Json::Null);
        }
        assert_eq!(after, before, "{}", project.text(top));
    }
}

#[test]
fn paths_by_a_unique_name_outlive_it() {
    let off = |value: Json| set("Tail", json!({"unique_name_in_owner": value}));
    let anew = json!([remove("Tail"), add(".", "Node3D", "Tail", json!({}))]);
    for ops in [json!([off(false.into())]), json!([off(Json::Null)]), anew] {
        let project = entangled();
        project.refuses(LEVEL, off(false.into()), "only the scene that makes a node");
        project.edit(ENEMY, ops);
        assert_eq!(project.load(&[HARD], &[])[HARD]["Animator"]["tracks"], json!(["Enemy/Body/Cap", "Enemy/Tail"]));
    }

    let project = Project::new();
    let unique = |is_on: bool| json!([set("Hat", json!({"unique_name_in_owner": is_on}))]);
    project.edit(LEVEL, unique(true));
    project.write(LEVEL, &project.text(LEVEL).replace("Player/Hat:", "%Hat:").replace("../Wall", "%Hat"));
    project.write("actor.gd", &(project.text("actor.gd") + "\nfunc doff() -> void:\n\t%Hat.hide()\n\t$Hat.hide()\n"));
    let mentions = project.edit(LEVEL, unique(false)).mentions;
    assert!(matches!(&mentions[..], [only] if only.ends_with(": %Hat.hide()")), "{mentions:?}");
    let loaded = &project.load(&[LEVEL], &["target"])[LEVEL];
    assert_eq!(loaded["Player"]["target"], "Player/Hat");
    assert_eq!(loaded["Animator"]["tracks"], json!(["Player/Hat", "Wall"]));
}

/// A new scene that plays the library file, and has nodes with these names for its player and its wall.
fn stage_for_library(player: &str, wall: &str) -> Vec<Json> {
    vec![
        json!({"op": "scene_create", "type": "Node3D"}),
        add(".", "AnimationPlayer", "Animator", json!({"libraries/": "res://moves.tres"})),
        add(".", "Node3D", player, json!({})),
        add(player, "Node3D", "Hat", json!({})),
        add(".", "Node3D", wall, json!({})),
    ]
}

#[test]
fn an_animation_file_follows_a_scene_that_is_new() {
    let project = with_library_file();
    fs::remove_file(project.path(LEVEL)).unwrap();
    let ops = [stage_for_library("Player", "Wall"), vec![rename("Player", "Hero")]].concat();
    assert_eq!(project.edit("new.tscn", ops.into()).notes, ["Also changed, to fit: res://bob.tres"]);
    assert_eq!(project.load(&["new.tscn"], &[])["new.tscn"]["Animator"]["tracks"], json!(["Hero/Hat", "Wall"]));
}

#[test]
fn attaching_an_animation_file_names_its_dead_tracks() {
    let project = with_library_file();
    assert_eq!(project.edit("fits.tscn", stage_for_library("Player", "Wall").into()).notes, [""; 0]);
    assert_eq!(project.load(&["fits.tscn"], &[])["fits.tscn"]["Animator"]["tracks"], json!(["Player/Hat", "Wall"]));
    let told =
        ["1 track(s) of res://moves.tres drive nothing here, such as `Wall:visible`", "Did you mean Walls:visible?"];
    assert_noted(project.edit("misfits.tscn", stage_for_library("Player", "Walls").into()), &told);

    project.write("odd.tres", &project.text("bob.tres").replace("Wall:visible", "Wall:visibel"));
    let shelve = json!({"op": "resource_set", "properties": {"_data": {"odd": "res://odd.tres"}}});
    assert_noted(project.edit("moves.tres", json!([shelve])), &["res://odd.tres drive nothing"]);
}

#[test]
fn another_script_leaves_the_values_that_the_class_reads_without_listing_them() {
    let project = Project::new();
    project.write("plain.gd", "extends Node\n");
    project.edit(HARD, json!([{"op": "scene_create", "inherits": LEVEL}]));
    // As Godot wrote libraries before 4.6.
    let library = "[sub_resource type=\"AnimationLibrary\" id=\"more\"]\n\n[node ";
    let own = "\n[node name=\"Animator\" parent=\".\"]\nlibraries = {\n&\"more\": SubResource(\"more\")\n}\n";
    let hard = project.text(HARD).replace("[node ", library) + own;
    project.write(HARD, &hard);
    let edit = project.edit(LEVEL, json!([{"op": "script_set", "node": "Animator", "script": "plain.gd"}]));
    assert_eq!((edit.notes, project.text(HARD)), (vec![], hard));
    assert_eq!(project.load(&[LEVEL], &[])[LEVEL]["Animator"]["tracks"], json!(["Player/Hat", "Wall"]));
}
