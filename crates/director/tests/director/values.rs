use serde_json::json;

use crate::support::{LEVEL, Project, add, assert_noted, set};

#[test]
fn every_kind_of_value_reads_back_in_godot() {
    let project = Project::new();
    let title = "42 \"quoted\"\n[node name=\"Injected\" type=\"Node\" parent=\".\"]\n<<<<<<< a\n=======\n\\ é😀";
    let ops = json!([
        {"op": "scene_create", "type": "Node3D"},
        add(".", "Node3D", "Goal", json!({"position": {"x": 1, "y": 2, "z": 3}, "rotation_degrees": [10, 20, 30], "scale": "Vector3(2, 3, 4)"})),
        add(".", "Actor", "Hero", json!({
            "title": title, "speed": "2.5", "mood": "angry", "tint": "red", "target": "Goal", "friends": ["Goal", "."],
            "stats": {"type": "Stats", "health": 7}, "spares": [{"type": "Stats"}], "route": [[1, 2, 3]], "prices": {"a": 1},
            "process_mode": "PROCESS_MODE_ALWAYS", "metadata/note": "hi", "position:y": 4,
        })),
        add(".", "MeshInstance3D", "Lamp", json!({
            "surface_material_override/0": {"type": "ShaderMaterial", "shader_parameter/glow": "#00ff00", "shader": "res://glow.gdshader"},
            "mesh": {"type": "BoxMesh"},
        })),
        add(".", "Area2D", "Zone", json!({"rotation_degrees": 90, "collision_mask": [1, 3]})),
        add(".", "Control", "Menu", json!({"size": [200, 100], "position": [10, 20]})),
        add("Menu", "ColorRect", "Fill", json!({"anchors_preset": "full_rect"})),
        add("Menu", "Panel", "Corner", json!({"size": [40, 30], "anchors_preset": "PRESET_BOTTOM_RIGHT"})),
        add("Menu", "Label", "Score", json!({"text": "42", "theme_override_font_sizes/font_size": 30})),
        add("Menu", "OptionButton", "Choice", json!({"popup/item_0/text": "Easy", "item_count": 1})),
    ]);
    project.edit("new.tscn", ops);
    assert!(!project.path("autoload_ran").exists() && !project.path(".godot").exists(), "asking Godot left a trace");

    let glow = "surface_material_override/0:shader_parameter/glow";
    let expected = [
        ("Goal", "position", json!("(1.0, 2.0, 3.0)")),
        ("Goal", "rotation_degrees", json!("(10.0, 20.0, 30.0)")),
        ("Goal", "scale", json!("(2.0, 3.0, 4.0)")),
        ("Hero", "title", json!(title)),
        ("Hero", "speed", json!(2.5)),
        ("Hero", "mood", json!(5)),
        ("Hero", "tint", json!("(1.0, 0.0, 0.0, 1.0)")),
        ("Hero", "target", json!("Goal")),
        ("Hero", "friends", json!(["Goal", "."])),
        ("Hero", "stats:health", json!(7)),
        ("Hero", "spares", json!(["Resource"])),
        ("Hero", "prices", json!({"a": 1})),
        ("Hero", "process_mode", json!(3)),
        ("Hero", "metadata/note", json!("hi")),
        ("Hero", "position", json!("(0.0, 4.0, 0.0)")),
        ("Lamp", glow, json!("(0.0, 1.0, 0.0, 1.0)")),
        ("Zone", "collision_mask", json!(5)),
        ("Zone", "transform:x", json!("(0.0, 1.0)")),
        ("Menu/Fill", "size", json!("(200.0, 100.0)")),
        ("Menu/Corner", "global_position", json!("(170.0, 90.0)")),
        ("Menu/Score", "text", json!("42")),
        ("Menu/Score", "theme_override_font_sizes/font_size", json!(30)),
        ("Menu/Choice", "popup/item_0/text", json!("Easy")),
    ];
    let loaded = project.load(&["new.tscn"], &expected.each_ref().map(|(_, key, _)| *key));
    for (node, key, value) in expected {
        assert_eq!(loaded["new.tscn"][node][key], value, "{node}:{key}\n{}", project.text("new.tscn"));
    }
    assert_eq!(loaded["new.tscn"].get("Injected"), None);
}

#[test]
fn what_godot_would_lose_is_refused() {
    let project = Project::new();
    let material = json!({"type": "ShaderMaterial", "shader": "res://glow.gdshader", "shader_parameter/powr": 2});
    for (op, cause) in [
        (set("Player", json!({"sped": 1})), "Did you mean speed?"),
        (set("Playr", json!({"speed": 1})), "Did you mean Player?"),
        (set("Player", json!({"mood": 3.5})), "Calm (0)"),
        (set("Wall", json!({"collision_layer": 3.5})), "32-bit mask"),
        (set("Player", json!({"secret": 1})), "@export"),
        (set("Player", json!({"global_position": [1, 2, 3]})), "set position"),
        (set("Player", json!({"target": "Animator"})), "expected Node3D, got AnimationPlayer"),
        (set("Player", json!({"stats": {"type": "BoxMesh"}})), "expected Stats"),
        (set("Shape", json!({"shape": "res://box.tres"})), "does not exist"),
        (set("Shape", json!({"shape": {"type": "BoxShape2D"}})), "Did you mean BoxShape3D?"),
        (set("Shape", json!({"shape": {"type": "Shape3D"}})), "abstract"),
        (set("Shape", json!({"shape:size": [-1, 1, 1]})), "Godot rejects"),
        (set("Shape", json!({"shape": {"type": "CapsuleShape3D", "radius": 2, "height": 1}})), "would turn"),
        (set("Mesh", json!({"material_override": material})), "Did you mean shader_parameter/power?"),
        (set("Mesh", json!({"surface_material_override/3": {"type": "StandardMaterial3D"}})), "no property"),
        (add(".", "ProgressBar", "Bar", json!({"value": 500})), "into 100.0"),
        (add(".", "Node", "Wall", json!({})), "already exists"),
        (add(".", "Node", "a/b", json!({})), "cannot name a node"),
        (add(".", "BoxMesh", "Box", json!({})), "not a Node"),
        (json!({"op": "node_add", "scene": "res://level.tscn"}), "neither would load"),
        (json!({"op": "node_remove", "node": "Enemy/Body"}), "belongs to res://enemy.tscn"),
        (json!({"op": "node_move", "node": "Player", "parent": "Hat"}), "inside itself"),
        (json!({"op": "node_add", "typ": "Node"}), "Did you mean type?"),
        (json!({"op": "node_delete"}), "there is no op"),
        (json!({"op": "script_set", "node": "Animator", "script": "actor.gd"}), "extends Node3D"),
        (json!({"op": "groups_set", "node": "Enemy", "groups": []}), "from the scene that it comes from"),
        (
            json!({"op": "signal_connect", "from": "Player", "signal": "hitt", "to": "Enemy", "method": "on_hit"}),
            "Did you mean hit?",
        ),
        (
            json!({"op": "signal_connect", "from": "Player", "signal": "hit", "to": "Enemy", "method": "on_nothing"}),
            "would get 1",
        ),
        (
            json!({"op": "signal_connect", "from": "Enemy", "signal": "hit", "to": "Enemy", "method": "on_hit"}),
            "already makes",
        ),
        (json!({"op": "signal_disconnect", "from": "Enemy", "signal": "hit"}), "disconnect it there"),
    ] {
        project.refuses(LEVEL, op, cause);
    }
    project.edit(LEVEL, json!([add(".", "HBoxContainer", "Row", json!({}))]));
    project.refuses(LEVEL, add("Row", "Button", "Go", json!({"position": [1, 2]})), "lays it out");
}

#[test]
fn a_shared_or_inherited_resource_is_copied_before_it_changes() {
    let project = Project::new();
    let ops = json!([
        {"op": "node_duplicate", "node": "Wall"},
        {"op": "node_duplicate", "node": "Wall"},
        {"op": "resource_set", "node": "Wall2/Shape", "property": "shape", "properties": {"size": [1, 1, 9]}},
        {"op": "resource_set", "id": "BoxShape3D_wall", "properties": {"size:x": 8}},
        set("Enemy/Body/Mesh", json!({"mesh:size": [2, 2, 2]})),
    ]);
    project.edit(LEVEL, ops);
    project.edit("data/boss.tres", json!([{"op": "resource_set", "type": "Stats", "properties": {"health": 99}}]));
    project.edit(LEVEL, json!([set("Player", json!({"stats": "res://data/boss.tres"}))]));
    project.refuses(LEVEL, set("Player", json!({"stats:health": 1})), "edit it as `scene_path`");

    let loaded = project.load(&[LEVEL, "enemy.tscn"], &["shape:size", "mesh:size", "stats:health"]);
    let sizes = ["Wall/Shape", "Wall2/Shape", "Wall3/Shape"].map(|node| loaded[LEVEL][node]["shape:size"].clone());
    assert_eq!(sizes, ["(8.0, 2.0, 1.0)", "(1.0, 1.0, 9.0)", "(8.0, 2.0, 1.0)"]);
    assert_eq!(loaded[LEVEL]["Enemy/Body/Mesh"]["mesh:size"], "(2.0, 2.0, 2.0)");
    assert_eq!(loaded["enemy.tscn"]["Body/Mesh"]["mesh:size"], "(1.0, 1.0, 1.0)");
    assert_eq!(loaded[LEVEL]["Player"]["stats:health"], 99);
}

#[test]
fn a_changed_script_or_base_script_is_noticed() {
    let project = Project::new();
    project.write("base.gd", "extends Node3D\n@export var first := 1\n");
    project.write("child.gd", "extends \"base.gd\"\n");
    project.edit(LEVEL, json!([{"op": "script_set", "node": "Hat", "script": "child.gd", "properties": {"first": 2}}]));
    project.refuses(LEVEL, set("Hat", json!({"second": 2})), "no such property");
    project.write("base.gd", "extends Node3D\n@export var first := 1\n@export var second := 1\n");
    project.edit(LEVEL, json!([set("Hat", json!({"second": 2}))]));
    assert!(project.text(LEVEL).contains("first = 2\nsecond = 2\n"));

    let edit = project.edit(LEVEL, json!([{"op": "script_set", "node": "Hat", "script": null}]));
    assert!(edit.notes[0].contains("Removed first = 2"), "{:?}", edit.notes);
    assert_eq!(project.text(LEVEL), Project::new().text(LEVEL));
}

#[test]
fn a_broken_or_csharp_script_keeps_its_values() {
    for (script, cause) in [("actor.gd", "actor.gd:2"), ("Actor.cs", "C#")] {
        let project = Project::new();
        project.write(script, "extends Node3D\nfunc (\n");
        let before = project.text(LEVEL).replace("actor.gd", script);
        project.write(LEVEL, &before);
        let edit = project.edit(LEVEL, json!([set("Player", json!({"visible": false, "speed": 6}))]));
        assert_noted(edit, &["`speed` was checked only against the value that it had"]);
        let expected =
            before.replace("3)\nscript", "3)\nvisible = false\nscript").replace("speed = 5.0", "speed = 6.0");
        assert_eq!(project.text(LEVEL), expected);
        project.refuses(LEVEL, set("Player", json!({"title": "x"})), cause);
    }
}

#[test]
fn animations_sprite_frames_and_tile_sets_can_be_built() {
    let project = Project::new();
    let animation = |values| {
        json!({"libraries/": {"type": "AnimationLibrary", "_data": {"bob": {
            "type": "Animation", "tracks/0/type": "value", "tracks/0/path": "Hero:position",
            "tracks/0/keys": {"times": [0, 1], "transitions": [1, 1], "values": values},
        }}}})
    };
    let texture = json!({"type": "PlaceholderTexture2D", "size": [32, 32]});
    let frames = json!([{"name": "run", "loop": true, "speed": 5, "frames": [{"duration": 1, "texture": texture}]}]);
    let points = "0:0/0/physics_layer_0/polygon_0/points";
    let source =
        json!({"type": "TileSetAtlasSource", "texture": texture, "0:0/0": 0, points: [[-8, -8], [8, -8], [8, 8]]});
    let ops = json!([
        {"op": "scene_create", "type": "Node2D"},
        add(".", "AnimatedSprite2D", "Hero", json!({"sprite_frames": {"type": "SpriteFrames", "animations": frames}, "animation": "run"})),
        add(".", "AnimationPlayer", "Animator", animation(json!(["Vector2(0, 0)", "Vector2(5, 5)"]))),
        add(".", "TileMapLayer", "Tiles", json!({"tile_set": {"type": "TileSet", "physics_layer_0/collision_layer": 1, "sources/0": source}})),
    ]);
    project.edit("art.tscn", ops);
    project.refuses("art.tscn", set("Hero", json!({"animation": "walk"})), "walk");
    assert!(project.text("art.tscn").contains("polygon_0/points = PackedVector2Array(-8, -8, 8, -8, 8, 8)"));
    let loaded = &project.load(&["art.tscn"], &["sprite_frames:animations", "tile_set:sources/0"])["art.tscn"];
    assert_eq!(loaded["Animator"]["tracks"], json!(["Hero"]));
    assert!(loaded["Hero"]["sprite_frames:animations"].to_string().contains("<PlaceholderTexture2D#"));
    assert_eq!(loaded["Tiles"]["tile_set:sources/0"], "TileSetAtlasSource");
}

#[test]
fn properties_that_the_engine_misdeclares_get_their_real_type() {
    let project = Project::new();
    let curve = |points| json!({"curve": {"type": "Curve2D", "_data": {"points": points}}});
    let fade = |first| json!({"type": "Curve", "_data": [first, 0.0, 0.0, 0, 0, "Vector2(1, 0)", 0.0, 0.0, 0, 0]});
    let hull = json!({"type": "ConvexPolygonShape3D", "points": [[1, 0, 0], [0, 2, 0], [0, 0, 3], [0, 0, 0]]});
    let ops = json!([
        {"op": "scene_create", "type": "Node"},
        add(".", "CollisionShape3D", "Hull", json!({"shape": hull})),
        add(".", "Path2D", "Road", curve(json!("PackedVector2Array(0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 3, 4)"))),
        add(".", "Line2D", "Trail", json!({"width_curve": fade(json!("Vector2(0, 1)"))})),
        add(".", "TabContainer", "Tabs", json!({"current_tab": 1})),
        add("Tabs", "Control", "One", json!({"visible": false})),
        add("Tabs", "Control", "Two", json!({})),
    ]);
    project.edit("odd.tscn", ops);
    project.refuses("odd.tscn", set("Road", curve(json!([[0, 0], [0, 0], [1, 2]]))), "must say its type");
    project.refuses("odd.tscn", set("Trail", json!({"width_curve": fade(json!([0, 1]))})), "must say its type");
    let asked = ["shape:points", "curve:point_1/position", "width_curve:point_0/position", "current_tab"];
    let loaded = &project.load(&["odd.tscn"], &asked)["odd.tscn"];
    assert!(loaded["Hull"][asked[0]].to_string().contains("(0.0, 2.0, 0.0)"), "{loaded}");
    assert_eq!(loaded["Road"][asked[1]], "(3.0, 4.0)");
    assert_eq!(loaded["Trail"][asked[2]], "(0.0, 1.0)");
    assert_eq!(loaded["Tabs"][asked[3]], 1);
}

#[test]
fn a_setter_that_was_not_run_is_named() {
    let project = Project::new();
    let variables = "@export var plain := 1\n@export var inline := 1:\n\tget:\n\t\treturn inline\n\n\tset(value):\n\t\tinline = mini(value, 3)\n\
        @export var named := 1: set = limit\n@export var read := 1:\n\tget:\n\t\treturn read\n";
    project.write(
        "guarded.gd",
        &format!("extends Node3D\n{variables}func limit(value: int) -> void:\n\tset(\"plain\", value)\n"),
    );
    let properties = json!({"script": "guarded.gd", "plain": 9, "inline": 9, "named": 9, "read": 9});
    let notes = project.edit(LEVEL, json!([set("Hat", properties)])).notes;
    assert_eq!(notes.iter().map(|note| note.split('`').nth(1).unwrap()).collect::<Vec<_>>(), ["inline", "named"]);
}

#[test]
fn theme_keys_that_no_control_reads_are_refused() {
    let project = Project::new();
    let theme = |properties| json!({"op": "resource_set", "type": "Theme", "properties": properties});
    for (properties, cause) in [
        (json!({"Label/colors/font_colour": "red"}), "Did you mean Label/colors/font_color?"),
        (json!({"Label/colours/font_color": "red"}), "Did you mean Label/colors/font_color?"),
        (json!({"Label/constants/font_size": 3}), "no such item"),
        (json!({"Lable/colors/font_color": "red"}), "Did you mean Label?"),
        (json!({"Title/colors/font_colr": "red", "Title/base_type": "Label"}), "Did you mean Title/colors/font_color?"),
        (json!({"Title/colors/font_color": "red", "Title/base_type": "Lable"}), "Did you mean Label?"),
    ] {
        project.refuses("look.tres", theme(properties), cause);
    }
    let label = |properties| add(".", "Label", "Text", properties);
    project.refuses(
        LEVEL,
        label(json!({"theme_override_colors/font_colour": "red"})),
        "Did you mean theme_override_colors/font_color?",
    );
    project.refuses(
        LEVEL,
        label(json!({"theme_override_color/font_color": "red"})),
        "Did you mean theme_override_colors/font_color?",
    );

    let properties = json!({
        "Title/base_type": "Label", "Title/font_sizes/font_size": 90, "Control/colors/font_color": "red",
        "TooltipLabel/colors/font_color": "red", "Palette/colors/accent": "blue",
    });
    assert_noted(project.edit("look.tres", json!([theme(properties)])), &["Palette is none of Godot's controls"]);
    project
        .edit(LEVEL, json!([label(json!({"theme": "res://look.tres", "theme_type_variation": "Title", "text": "a"}))]));
    assert!(project.load(&[LEVEL], &["size:y"])[LEVEL]["Text"]["size:y"].as_f64().unwrap() > 90.0);
}
