use serde_json::json;
use stage_director::Settings;

use crate::support::{LEVEL, Project, assert_noted};

#[test]
fn settings_actions_autoloads_and_layers_reach_godot_and_can_be_taken_back() {
    let project = Project::new();
    let before = project.text("project.godot");
    project.write("music.gd", "extends Node\n");
    let ops = json!([
        {"op": "scene_create", "type": "Node"},
        {
            "op": "project_set",
            "settings": {"application/run/main_scene": "start.tscn", "physics/3d/default_gravity": 20, "game/lives": 3},
            "input": {"jump": ["space", "Ctrl+S", {"mouse_button": "left"}, {"joy_button": "a"}, {"joy_axis": "left_x", "strength": -1}]},
            "autoloads": {"Music": "music.gd"},
            "layers": {"3d_physics": {"2": "Enemies"}},
        },
    ]);
    project.edit("start.tscn", ops);
    let keys = [
        "application/run/main_scene",
        "physics/3d/default_gravity",
        "game/lives",
        "autoload/Music",
        "layer_names/3d_physics/layer_2",
        "input/jump",
    ];
    let loaded = &project.load(&[], &keys)["settings"];
    let expected = [json!("res://start.tscn"), json!(20.0), json!(3), json!("*res://music.gd"), json!("Enemies")];
    assert_eq!(keys[..5].iter().map(|key| loaded[key].clone()).collect::<Vec<_>>(), expected);
    for (event, start) in
        ["Space", "Ctrl+S", "Left Mouse Button", "Joypad Button 0", "Joypad Motion on Axis 0"].iter().enumerate()
    {
        assert!(loaded["input/jump"][event].as_str().unwrap().starts_with(start), "{}", loaded["input/jump"]);
    }

    let undo = json!({
        "op": "project_set",
        "settings": {"application/run/main_scene": null, "physics/3d/default_gravity": 9.8, "game/lives": null},
        "input": {"jump": null},
        "autoloads": {"Music": null},
        "layers": {"3d_physics": {"2": ""}},
    });
    project.edit(LEVEL, json!([undo]));
    assert_eq!(project.text("project.godot"), before);
}

#[test]
fn built_in_events_stay_until_they_are_removed() {
    let project = Project::new();
    let input = |action: serde_json::Value| json!({"op": "project_set", "input": action});
    let events = |action: &str| {
        let key = format!("input/{action}");
        let all = project.load(&[], &[&key])["settings"][&key].take();
        all.as_array()
            .unwrap()
            .iter()
            .map(|text| text.as_str().unwrap().split(" (").next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let (accept, copy) = (events("ui_accept"), events("ui_copy"));
    assert!(accept.contains(&"Enter".into()) && accept.contains(&"Space".into()), "{accept:?}");

    let ops = json!([input(json!({"ui_accept": [{"joy_button": "x"}], "ui_copy": {"deadzone": 0.3}}))]);
    assert_noted(project.edit(LEVEL, ops), &["ui_accept keeps"]);
    assert_eq!(events("ui_accept"), [&accept[..], &["Joypad Button 2".into()]].concat());
    assert_eq!(events("ui_copy"), copy);

    project.edit(LEVEL, json!([input(json!({"ui_accept": {"remove": "Space"}, "ui_copy": {"remove": ["Ctrl+C"]}}))]));
    project.edit(LEVEL, json!([input(json!({"ui_accept": ["E"]}))]));
    let left: Vec<String> = accept.into_iter().filter(|event| event != "Space").collect();
    let now = events("ui_accept");
    assert!(now.starts_with(&left) && now.len() == left.len() + 1 && now[left.len()].starts_with('E'), "{now:?}");
    assert_eq!(events("ui_copy"), copy[1..]);
    project.refuses(LEVEL, input(json!({"ui_accept": {"remove": ["Space"]}})), "no event \"Space\" to remove");
}

#[test]
fn wrong_settings_are_refused() {
    let project = Project::new();
    for (key, given, cause) in [
        ("settings", json!({"physics/3d/default_gravty": 1}), "Did you mean physics/3d/default_gravity?"),
        ("settings", json!({"display/window/size/viewport_width": 1.5}), "expected int"),
        ("settings", json!({"application/run/main_scene": "res://none.tscn"}), "does not exist"),
        ("settings", json!({"a]\n[b/c": 1}), "section/name"),
        ("input", json!({"jump": ["Spaec"]}), "Did you mean Space?"),
        ("autoloads", json!({"Actor": "score.gd"}), "a class has this name"),
        ("autoloads", json!({"Data": "stats.gd"}), "expected Node"),
        ("layers", json!({"3d_physics": {"33": "x"}}), "no such setting"),
    ] {
        project.refuses(LEVEL, json!({"op": "project_set", key: given}), cause);
    }
}

#[test]
fn settings_are_looked_up_as_people_write_them() {
    let project = Project::new();
    project.write(
        "project.godot",
        "\u{feff}; a=1\r\n[a]\r\nrate = 120 ; fast\r\nabout=\"one\r\n[b]\r\nrate=1\"\r\nlist=[\r\n[1],\r\n]\r\n\
         not a setting é\r\nlast=1\r\n\"odd name\"=true",
    );
    project.write("override.cfg", "[a]\nlast=2\n");
    let settings = Settings::read(project.folder.path()).unwrap();
    let found =
        ["a/rate", "a/about", "a/last", "a/odd name", "b/rate"].map(|key| settings.get(key).unwrap_or_default());
    assert_eq!(found, ["120", "one\n[b]\nrate=1", "2", "true", ""]);
}

#[test]
fn a_setting_keeps_the_type_that_the_file_gives_it() {
    let project = Project::new();
    let text =
        "config_version=5\n\n[application]\n\nconfig/tags=PackedStringArray(\"a\")\n\n[game]\n\nspawn=Vector2(1, 2)\n";
    project.write("project.godot", text);
    let settings = json!({"application/config/tags": ["b"], "game/spawn": [3, 4]});
    project.edit(LEVEL, json!([{"op": "project_set", "settings": settings}]));
    assert_eq!(project.text("project.godot"), text.replace("\"a\"", "\"b\"").replace("1, 2", "3, 4"));
}
