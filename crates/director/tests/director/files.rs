use std::fs;

use serde_json::json;

use crate::support::{LEVEL, Project, add, assert_noted, set};

#[test]
fn one_property_is_one_line_and_nothing_is_no_byte() {
    let project = Project::new();
    let before = project.text(LEVEL);
    let same = json!([
        set(
            "Player",
            json!({"speed": 5, "position": [1, 2, 3], "rotation_degrees": [0, 90, 0], "visible": true, "target": "Wall"})
        ),
        set("Shape", json!({"shape": {"type": "BoxShape3D", "size": [4, 2, 1]}})),
        set("Enemy", json!({"speed": 3})),
        set("Mesh", json!({"mesh:size": [1, 1, 1]})),
    ]);
    assert_eq!(project.edit(LEVEL, same).diffs, []);
    assert_eq!(project.text(LEVEL), before);

    let diffs = project.edit(LEVEL, json!([set("Player", json!({"speed": 6}))])).diffs;
    assert_eq!(diffs[0].1[1..], ["-speed = 5.0", "+speed = 6.0"]);
    assert_eq!(project.text(LEVEL), before.replace("speed = 5.0", "speed = 6.0"));
}

#[test]
fn line_ends_and_odd_names_are_kept() {
    let project = Project::new();
    let clean = project.text(LEVEL).replace(" unique_id=1]", "]");
    let ops = json!([
        set("Player", json!({"speed": 6, "visible": false})),
        add("Wall", "Node3D", "New", json!({"visible": false})),
        {"op": "node_rename", "node": "Hat", "name": "Cap"},
        {"op": "node_remove", "node": "Enemy"},
    ]);
    project.write(LEVEL, &clean);
    project.edit(LEVEL, ops.clone());
    let expected = project.text(LEVEL);
    let savers: [fn(&str) -> String; 2] = [|text| text.replace('\n', "\r\n"), |text| text.trim_end().into()];
    for save in savers {
        project.write("уровень 1.tscn", &save(&clean));
        project.edit("res://уровень 1.tscn", ops.clone());
        assert_eq!(project.text("уровень 1.tscn"), save(&expected));
    }
}

#[test]
fn a_byte_order_mark_is_reported_and_an_edit_removes_it() {
    let project = Project::new();
    project.write(LEVEL, &format!("\u{feff}{}", project.text(LEVEL)));
    let warnings = project.read(stage_director::Query { path: LEVEL, ..Default::default() })["warnings"].take();
    assert!(warnings[0].as_str().unwrap().contains("byte-order mark"));
    assert_noted(project.edit(LEVEL, json!([set("Player", json!({"speed": 6}))])), &["byte-order mark"]);
    assert_eq!(project.load(&[LEVEL], &["speed"])[LEVEL]["Player"]["speed"], 6.0);
}

#[test]
fn files_that_cannot_be_edited_are_named() {
    let project = Project::new();
    let op = || set("Player", json!({"speed": 6}));
    let conflict = "<<<<<<< HEAD\nspeed = 5.0\n=======\nspeed = 7.0\n>>>>>>> other";
    project.write("merged.tscn", &project.text(LEVEL).replace("speed = 5.0", conflict));
    project.refuses("merged.tscn", op(), "line 30: there is a merge conflict");
    project.write("cut.tscn", &project.text(LEVEL).replace("Vector3(4, 2, 1)", "Vector3(4, 2"));
    project.refuses("cut.tscn", op(), "line 18: this bracket is never closed");
    project.write("old.tscn", "[gd_scene format=2]\n");
    project.refuses("old.tscn", op(), "Godot 3");
    project.refuses("packed.scn", op(), "res://packed.scn is binary");
    project.refuses("levle.tscn", op(), "Did you mean res://level.tscn?");
    project.refuses(LEVEL, json!({"op": "scene_create", "type": "Node"}), "already exists");
}

#[test]
fn a_cut_or_garbled_file_never_panics() {
    let project = Project::new();
    let (text, mut random) = (project.text(LEVEL), fastrand::Rng::with_seed(3));
    let ops =
        [json!({"op": "node_rename", "node": "Player", "name": "P"}), json!({"op": "node_remove", "node": "Wall"})];
    let mut edited = 0;
    for _ in 0..400 {
        let (at, piece) =
            (random.usize(..text.len()), random.choice(["", "\"", "[", "]", "\\", "=", "é", "\n", ";", "("]).unwrap());
        project.write(LEVEL, &[&text[..at], piece, &text[(at + random.usize(..12)).min(text.len())..]].concat());
        edited += usize::from(project.director.edit(Some(LEVEL), &ops).is_ok());
        project.director.read(&stage_director::Query { path: LEVEL, most_items: 99, ..Default::default() }).ok();
    }
    assert!((50..350).contains(&edited), "{edited}");
}

#[test]
fn nothing_is_written_unless_all_is() {
    let project = Project::new();
    let (level, settings) = (project.text(LEVEL), project.text("project.godot"));
    let good = [set("Player", json!({"speed": 6})), json!({"op": "project_set", "input": {"jump": "Space"}})];
    let error = project.director.edit(Some(LEVEL), &[&good[..], &[set("Nobody", json!({}))]].concat()).err().unwrap();
    assert!(format!("{error:#}").starts_with("ops[2] node_set: "), "{error:#}");

    let edit = project.director.edit(Some(LEVEL), &good).unwrap();
    project.write("project.godot", &format!("{settings}; saved meanwhile\n"));
    assert!(edit.commit().unwrap_err().to_string().starts_with("conflict: res://project.godot"));
    assert_eq!(project.text(LEVEL), level);
    assert!(project.text("project.godot").ends_with("meanwhile\n"));
    let mut names = fs::read_dir(project.folder.path()).unwrap().flatten().map(|file| file.file_name());
    assert!(!names.any(|name| name.to_string_lossy().starts_with(".stage")));
}

#[test]
fn a_write_replaces_the_file_instead_of_changing_it() {
    let project = Project::new();
    let before = project.text(LEVEL);
    fs::hard_link(project.path(LEVEL), project.path("old bytes")).unwrap();
    project.edit(LEVEL, json!([set("Player", json!({"speed": 6}))]));
    // No moment exists at which an interruption could leave the old file half written.
    assert_eq!(project.text("old bytes"), before);
    assert_ne!(project.text(LEVEL), before);
}

#[test]
fn edits_stay_inside_the_project() {
    let (project, elsewhere) = (Project::new(), tempfile::tempdir().unwrap());
    let create = || json!({"op": "scene_create", "type": "Node"});
    for path in
        ["../out.tscn", "res://../out.tscn", "user://out.tscn", elsewhere.path().join("out.tscn").to_str().unwrap()]
    {
        project.refuses(path, create(), "outside the project");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(elsewhere.path(), project.path("linked")).unwrap();
        project.refuses("linked/deep/out.tscn", create(), "outside the project");
        std::os::unix::fs::symlink(project.path(LEVEL), project.path("alias.tscn")).unwrap();
        project.edit("alias.tscn", json!([set("Player", json!({"speed": 6}))]));
        assert!(project.path("alias.tscn").is_symlink() && project.text(LEVEL).contains("speed = 6.0"));
    }
    assert_eq!(fs::read_dir(elsewhere.path()).unwrap().count(), 0);
}

#[test]
fn a_uid_leads_to_its_file_wherever_that_went() {
    let project = Project::new();
    let settings = "[application]\nconfig/use_hidden_project_data_directory=false\n";
    project.write("project.godot", &(project.text("project.godot") + settings));
    let entry =
        |id: u64, path: &str| [&id.to_le_bytes()[..], &(path.len() as u32).to_le_bytes(), path.as_bytes()].concat();
    fs::create_dir(project.path("godot")).unwrap();
    let cache = [2u32.to_le_bytes().into(), entry(1, "res://packed.scn"), entry(2, "res://a.gd")].concat();
    fs::write(project.path("godot/uid_cache.bin"), cache).unwrap();
    project.write("packed.scn", "RSRC");
    project.write("a.gd.uid", "uid://c\n");
    project.write("stats.gd.uid", "uid://c\n");
    let found = ["uid://b", "uid://c", "uid://d"].map(|uid| stage_director::path_of_uid(project.folder.path(), uid));
    assert_eq!(found, [Some("res://packed.scn".into()), Some("res://stats.gd".into()), None]);
}
