//! `spatial_snapshot` and `scene_tree` on the example game.

use crate::support::*;
use serde_json::{Value, json};

#[track_caller]
pub fn assert_adds_up(snapshot: &Value) {
    let omitted: u64 = snapshot["omitted"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum();
    assert_eq!(snapshot["included_nodes"], keys(&snapshot["nodes"]).len());
    assert_eq!(snapshot["node_count"], snapshot["included_nodes"].as_u64().unwrap() + omitted, "{snapshot}");
}

#[test]
fn snapshots_have_each_detail_filter_and_perspective() {
    let agent = arena();
    let snapshot = |arguments| {
        let reply = agent.call("spatial_snapshot", arguments);
        assert_adds_up(&reply);
        reply
    };
    let standard = snapshot(json!({}));
    assert_eq!(
        (&standard["frame"], &standard["timestamp_ms"], keys(&standard["nodes"])[0]),
        (&json!(2), &json!(33), "Player")
    );
    let player = json!({
        "class": "CharacterBody3D", "path": "World/Player", "global_position": [0, 0, 4], "velocity": [0, 0, 0],
        "on_floor": true, "state": { "health": 100, "coins": 0 },
    });
    assert_eq!(standard["nodes"]["Player"], player);
    assert_eq!(standard["nodes"]["HUD/Coins"]["text"], "Coins: 0");
    assert_eq!(
        standard["nodes"],
        agent
            .sandbox
            .standing_in(&agent.sandbox.path("arena"))
            .command("spatial_snapshot", json!({ "token_budget": 800 }))["nodes"]
            .clone()
    );

    let summary = snapshot(json!({ "detail": "summary" }));
    assert!(
        summary["clusters"]
            .as_array()
            .unwrap()
            .contains(&json!({ "label": "enemy.gd", "count": 3, "nearest": "Enemy_1" })),
        "{summary}"
    );
    for cluster in summary["clusters"].as_array().unwrap() {
        assert_eq!(snapshot(json!({ "expand": cluster["label"] }))["included_nodes"], cluster["count"], "{cluster}");
    }
    assert_mentions(&agent.error("spatial_snapshot", json!({ "expand": "enemy" })), &["\"enemy.gd\""]);

    let focused = snapshot(json!({ "detail": "summary", "focal_node": "World/Player", "token_budget": 1000 }));
    assert_eq!(keys(&focused["nodes"]["Player"]), ["class", "path", "global_position", "velocity"]);
    let distances: Vec<f64> =
        focused["nodes"].as_object().unwrap().values().filter_map(|node| node["distance"].as_f64()).collect();
    assert!(distances.len() > 10 && distances.is_sorted());
    assert_eq!(keys(&snapshot(json!({ "focal_node": "Enemy_2", "token_budget": 1 }))["nodes"]), ["Enemy_2"]);

    let full =
        snapshot(json!({ "detail": "full", "class_filter": ["CharacterBody3D", "RigidBody3D"], "token_budget": 3000 }));
    assert_eq!(keys(&full["nodes"]).len(), 4);
    let expected = [
        "class",
        "path",
        "global_position",
        "velocity",
        "rotation_deg",
        "scale",
        "visible",
        "collision_layer",
        "collision_mask",
        "on_floor",
        "on_wall",
        "state",
        "groups",
        "script",
        "children",
    ];
    assert_eq!(keys(&full["nodes"]["Player"]), expected);
    assert_eq!(
        (&full["nodes"]["Player"]["collision_mask"], &full["nodes"]["Enemy_2"]["collision_mask"]),
        (&json!(3), &json!(0))
    );

    let agents = snapshot(json!({ "class_filter": "[\"NavigationAgent3D\"]", "radius": "100", "groups": null }));
    assert_eq!(agents["nodes"]["Enemy_1/NavigationAgent3D"]["global_position"], json!([7, 0, -1]));
    assert_eq!(
        keys(&snapshot(json!({ "groups": ["coins"], "focal_point": [8, 0, -7], "radius": 3 }))["nodes"]),
        ["Coin3"]
    );
    let around = |extra: Value| {
        snapshot(json!({ "focal_node": "Player", "class_filter": ["StaticBody3D"], "include_offscreen": extra }))
    };
    assert!(
        around(Value::Null)["nodes"].get("WallSouth").is_some()
            && around(json!(false))["nodes"].get("WallSouth").is_none()
    );

    let text = agent.text("spatial_snapshot", json!({ "format": "text" }));
    assert_mentions(&text, &["frame=2 ", "World/\n Player CharacterBody3D @0,0,4 ", "health=100", "text=\"Coins: 0\""]);
    for (arguments, advice) in [
        (json!({ "class_filter": ["CharacterBody3d"] }), "\"CharacterBody3D\""),
        (json!({ "groups": ["enemys"] }), "\"enemies\""),
        (json!({ "focal_node": "Playr" }), "World/Player"),
        (json!({ "focal_node": "EnemyDetectionZone" }), "World/Enemies/Enemy_1/EnemyDetectionZone"),
    ] {
        assert_mentions(&agent.error("spatial_snapshot", arguments), &[advice]);
    }
}

#[test]
fn the_tree_has_each_action() {
    let agent = arena();
    let tree = |arguments| agent.call("scene_tree", arguments);
    let roots = tree(json!({ "action": "roots" }));
    assert_eq!(column(&roots["nodes"][0]["children"], "name"), ["Player", "Enemies", "Coins", "Level", "UI"]);
    assert_eq!(
        column(&tree(json!({ "action": "children", "node": "/root/World/Enemies" }))["nodes"], "name"),
        ["Enemy_0", "Enemy_1", "Enemy_2"]
    );
    assert_eq!(
        column(&tree(json!({ "action": "ancestors", "node": "Gun" }))["nodes"], "path"),
        ["World/Player/WeaponPivot", "World/Player", "World", "/"]
    );
    let player = tree(json!({ "action": "subtree", "node": "Player", "depth": 3 }));
    assert_eq!(
        player["tree"]["children"][4]["children"][1],
        json!({ "name": "MuzzleFlash", "class": "GPUParticles3D", "children": [] })
    );
    assert_eq!(
        tree(json!({ "action": "subtree", "node": "Player", "depth": 1 }))["tree"]["children"][4],
        json!({ "name": "WeaponPivot", "class": "Node3D", "child_count": 2 })
    );
    let enemies =
        tree(json!({ "action": "subtree", "node": "Enemies", "depth": 2, "include": ["class", "groups", "visible"] }));
    let enemy = &enemies["tree"]["children"][0];
    assert_eq!(
        (&enemy["groups"], &enemy["visible"], &enemy["children"][3]["groups"]),
        (&json!(["enemies"]), &json!(true), &json!([]))
    );

    let find = |by: &str, value: &str| tree(json!({ "action": "find", "find_by": by, "find_value": value }));
    for (by, value, total) in [
        ("class", "NavigationAgent3D", 3),
        ("class", "PhysicsBody3D", 10),
        ("group", "enemies", 3),
        ("name", "Wall*", 4),
        ("name", "enemy_?", 3),
        ("script", "coin.gd", 3),
    ] {
        assert_eq!(find(by, value)["total"], total, "{by} {value}");
    }
    assert_eq!(find("name", "MuzzleFlash")["nodes"][0]["path"], "World/Player/WeaponPivot/MuzzleFlash");
    assert_eq!(column(&find("text", "restart")["nodes"], "path"), ["World/UI/HUD/Restart"]);
    assert_eq!(
        tree(json!({ "action": "find", "find_by": "class", "find_value": "Area3D", "node": "Coins" }))["total"],
        3
    );

    let flags = [
        "scene_tree",
        "--action",
        "find",
        "--find-by",
        "group",
        "--find-value",
        "enemies",
        "--properties",
        "collision_layer,collision_mask",
    ];
    let masks: Vec<Value> = agent.sandbox.run(&flags).1["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|node| node["collision_mask"].clone())
        .collect();
    assert_eq!(masks, [1, 1, 0]);
    // Siblings whose values differ must not fold into one another.
    let audit =
        tree(json!({ "action": "subtree", "node": "Enemies", "properties": ["collision_mask"], "token_budget": 140 }));
    assert_eq!(
        (column(&audit["tree"]["children"], "name"), &audit["tree"]["children"][0]["similar"]["last"]),
        (vec!["Enemy_0", "Enemy_2"], &json!("Enemy_1"))
    );
    assert_mentions(
        &agent.error("scene_tree", json!({ "action": "roots", "properties": ["colision_mask"] })),
        &["\"collision_mask\""],
    );

    agent.eval("$Enemies.hide(); $Enemies.move_child($Enemies/Enemy_2, 0); $Enemies/Enemy_2.process_mode = 4; $Coins.add_to_group('late_%d' % 1)");
    let hidden =
        tree(json!({ "action": "children", "node": "Enemies", "include": ["visible", "script", "process_mode"] }));
    let expected = json!({
        "name": "Enemy_2", "path": "World/Enemies/Enemy_2", "script": "res://enemy.gd", "visible": false, "hidden_by": "World/Enemies",
        "process_mode": "disabled", "child_count": 4,
    });
    assert_eq!(hidden["nodes"][0], expected);
    assert_eq!(find("group", "late_1")["total"], 1);
}

#[test]
fn positions_and_sight_are_the_engines() {
    let agent = playing(
        "extends Node3D
func _ready():
	var camera = Camera3D.new()
	camera.rotation = Vector3(0.3, 1.1, 0.2)
	add_child(camera)
	var eye = Camera2D.new()
	eye.position = Vector2(300, -200)
	eye.zoom = Vector2(2, 2)
	add_child(eye)
	var parent = Node3D.new()
	parent.rotation = Vector3(0.5, 0.2, 1.0)
	parent.scale = Vector3.ONE * 1.5
	add_child(parent)
	for i in 60:
		var solid = Area3D.new()
		solid.position = Vector3(randf_range(-9, 9), randf_range(-9, 9), randf_range(-9, 9))
		solid.rotation = Vector3(randf(), randf() * 3, randf())
		parent.add_child(solid)
		var flat = Area2D.new()
		flat.position = Vector2(randf_range(-200, 800), randf_range(-500, 100))
		flat.rotation = randf_range(-3, 3)
		add_child(flat)
func truth():
	var all = {}
	for node in find_children('*', 'Area3D', true, false):
		all[str(node.name)] = [node.global_position, node.global_rotation_degrees, get_viewport().get_camera_3d().is_position_in_frustum(node.global_position)]
	for node in find_children('*', 'Area2D', true, false):
		all[str(node.name)] = [node.global_position, node.global_rotation_degrees, get_viewport().get_visible_rect().has_point(node.get_global_transform_with_canvas().origin)]
	return all
",
    );
    let all = agent.call("spatial_snapshot", json!({ "include_offscreen": true, "token_budget": 20000 }));
    let seen = agent.call("spatial_snapshot", json!({ "token_budget": 20000 }));
    let truth = agent.eval("truth()");
    assert!(
        keys(&truth).len() == 120
            && seen["omitted"]["offscreen"].as_u64() > Some(30)
            && seen["included_nodes"].as_u64() > Some(20)
    );
    for (name, facts) in truth.as_object().unwrap() {
        assert_near(&all["nodes"][name]["global_position"], &facts[0], 0.051);
        assert_near(&all["nodes"][name]["rotation_deg"], &facts[1], 0.06);
        assert_eq!(facts[2], seen["nodes"].get(name).is_some(), "{name}");
    }
}

#[test]
fn no_reply_passes_its_budget_and_cut_lists_continue_in_their_frame() {
    let sandbox = Sandbox::new().with_variable("CROWD_NODES", 1500);
    let agent = sandbox.playing(&sandbox.copy_of("games/crowd"));
    agent.eval("for i in 200: push_warning('敵 %d' % i)");
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..120 {
        let format = random.choice(["json", "text"]).unwrap();
        let (tool, mut arguments, is_list) = match random.u8(..7) {
            0 => (
                "spatial_snapshot",
                json!({ "detail": random.choice(["summary", "standard", "full"]), "format": format }),
                true,
            ),
            1 => (
                "spatial_snapshot",
                json!({ "focal_node": "Player", "include_offscreen": true, "format": format }),
                true,
            ),
            2 => ("scene_tree", json!({ "action": "subtree", "depth": random.u8(1..6), "format": format }), false),
            3 => (
                "scene_tree",
                json!({ "action": "find", "find_by": "name", "find_value": "*", "format": format }),
                true,
            ),
            4 => ("play", json!({ "frames": 2 }), true),
            5 => ("logs", json!({}), true),
            _ => ("history", json!({ "action": "track", "node": "Enemy_3" }), false),
        };
        let budget = 130 + random.usize(..40).pow(2);
        arguments["token_budget"] = budget.into();
        let reply = agent.text(tool, arguments.clone());
        assert!(tokens(&reply) <= budget, "{tool} {arguments}: {} tokens", tokens(&reply));
        if is_list && budget > 600 && ["\"truncated\":true", "truncated=true"].iter().any(|cut| reply.contains(cut)) {
            assert!(tokens(&reply) * 5 >= budget * 4, "{tool} {arguments}: only {} tokens", tokens(&reply));
        }
    }

    let outline = agent.call("scene_tree", json!({ "action": "subtree", "node": "World", "depth": 9 }));
    assert_eq!(outline["tree"]["children"][0]["children"][0]["similar"], json!({ "count": 99, "last": "Enemy_99" }));
    let walkers = json!({ "action": "find", "find_by": "group", "find_value": "enemies", "properties": ["position"] });
    for (tool, query) in [
        ("spatial_snapshot", json!({ "groups": ["enemies"], "focal_point": [0, 0, 0], "radius": 1000 })),
        ("scene_tree", walkers),
    ] {
        let with = |extra: Value| {
            agent.call(
                tool,
                Value::Object(
                    query.as_object().unwrap().clone().into_iter().chain(extra.as_object().unwrap().clone()).collect(),
                ),
            )
        };
        let rows = |reply: &Value| {
            reply["nodes"]
                .as_array()
                .cloned()
                .unwrap_or_else(|| reply["nodes"].as_object().unwrap().values().cloned().collect())
        };
        let (whole, mut page) = (with(json!({ "token_budget": 20000 })), with(json!({ "token_budget": 1500 })));
        let mut paged = rows(&page);
        while page["truncated"] == true {
            agent.step(3);
            page = with(json!({ "token_budget": 1500, "cursor": page["cursor"], "offset": paged.len() }));
            assert_eq!(page["frame"], whole["frame"]);
            paged.extend(rows(&page));
        }
        assert!(paged.len() == 100 && paged == rows(&whole));
    }
}
