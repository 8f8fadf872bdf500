//! `spatial_inspect`.

use crate::support::*;
use serde_json::{Value, json};

#[track_caller]
fn inspect(agent: &Agent, node: &str) -> Value {
    let reply = agent.call("spatial_inspect", json!({ "node": node, "token_budget": 4000 }));
    assert!(reply.get("new_errors").is_none(), "{reply}");
    reply
}

#[test]
fn a_player_is_told_as_the_engine_has_it() {
    let agent = arena();
    agent.step(30);
    agent.eval("$Player.take_damage(30)");
    agent.step(3);
    let player = inspect(&agent, "Player");
    assert_eq!((&player["script"], &player["groups"]), (&json!("res://player.gd"), &json!(["player"])));
    assert_eq!(player["transform"]["global_position"], agent.eval("$Player.global_position"));
    assert_eq!((&player["state"]["health"], &player["state"]["coins"]), (&json!(70), &json!(0)));
    assert_eq!(player["state"]["_weapon"], "World/Player/WeaponPivot");
    let physics = &player["physics"];
    assert_eq!(physics["collision_mask"], json!(["1 world", "2 enemies"]));
    assert_eq!(physics["stands_on"]["node"], "World/Level/Ground");
    assert_eq!(
        (&physics["shapes"][0]["type"], &physics["shapes"][0]["radius"]),
        (&json!("CapsuleShape3D"), &json!(0.4))
    );
    let animation = &player["animation"]["AnimationPlayer"];
    assert_eq!(animation["animation"], "hurt");
    assert_eq!(animation["position"], agent.eval("$Player/AnimationPlayer.current_animation_position"));
    assert_eq!(player["signals"]["hit"], json!(["World/UI:_on_player_hit"]));
    assert_eq!(keys(&player["signals"]), ["hit", "died", "scored"]);
    assert_mentions(
        &inspect(&agent, "UI")["signals"]["incoming"].to_string(),
        &["World/Player:died -> _on_player_died"],
    );
    for (key, class) in player["children"].as_object().unwrap() {
        assert_eq!(inspect(&agent, key)["class"], *class);
    }

    let enemy = inspect(&agent, "Enemy_2");
    assert_eq!(
        (&enemy["non_default"], &enemy["physics"]["collision_mask"]),
        (&json!({ "motion_mode": "Floating" }), &json!([]))
    );
    let agent_state = &enemy["navigation"]["Enemy_2/NavigationAgent3D"];
    assert_eq!(agent_state["target_position"], agent.eval("$Enemies/Enemy_2/NavigationAgent3D.target_position"));
    let gun = inspect(&agent, "Gun");
    assert_eq!(gun["resources"]["mesh"], json!({ "type": "BoxMesh", "size": [0.12, 0.12, 0.7] }));
    let camera = inspect(&agent, "Camera3D");
    assert_eq!((&camera["camera"]["current"], &camera["camera"]["fov"]), (&json!(true), &json!(65)));
    let health = inspect(&agent, "Health")["ui"].take();
    assert_eq!((&health["rect"], &health["value"]), (&agent.eval("$UI/HUD/Health.get_global_rect()"), &json!(70)));
    let restart = inspect(&agent, "Restart");
    assert_eq!((&restart["ui"]["text"], &restart["ui"]["mouse_filter"]), (&json!("Restart"), &json!("stop")));

    let named = json!({ "node": "Player/CollisionShape3D", "properties": ["shape:radius", "position:y"] });
    let mut named = agent.sandbox.command("spatial_inspect", named);
    assert_eq!(keys(&named), ["project", "frame", "path", "class", "properties"]);
    assert_eq!(named["properties"].take(), json!({ "shape:radius": 0.4, "position:y": 0.8 }));
    let only = agent.call("spatial_inspect", json!({ "node": "Player", "include": ["state", "timer"] }));
    assert_eq!((keys(&only), &only["timer"]), (vec!["frame", "path", "class", "timer", "state"], &json!({})));
    for (arguments, expected) in [
        (json!({ "node": "Playr" }), ["Playr", "World/Player"]),
        (json!({ "node": "CollisionShape3D" }), ["matches", "more of the path"]),
        (json!({ "node": "Player", "properties": ["helth"] }), ["helth", "\"health\""]),
        (json!({ "node": "Player", "properties": ["position:w"] }), ["\"w\"", "x, y, z"]),
        (json!({ "node": "Player", "include": ["fysics"] }), ["fysics", "\"physics\""]),
        (json!({}), ["`node`", "required"]),
    ] {
        assert_mentions(&agent.error("spatial_inspect", arguments), &expected);
    }

    agent.eval("get_tree().reload_current_scene()");
    agent.step(2);
    assert_eq!(inspect(&agent, "Player")["state"]["health"], 100);
}

#[test]
fn hostile_values_and_trees_are_bounded_and_run_no_script() {
    let agent = playing(include_str!("scenes/hostile.gd"));
    agent.step(3);
    let runs = || {
        agent.call("spatial_inspect", json!({ "node": "Main", "properties": ["runs"] }))["properties"]["runs"].take()
    };
    let before = runs().as_i64().unwrap();
    let main = inspect(&agent, "Main");
    assert_eq!(runs(), before);
    let state = &main["state"];
    assert_eq!((&state["loop"], &state["ring"]), (&json!(["<cycle>"]), &json!({ "me": "<cycle>" })));
    assert_mentions(&state["many"].to_string(), &["[0,1,2,", "more"]);
    assert_mentions(state["huge"].as_str().unwrap(), &["…", "24000000 characters"]);
    assert_eq!((&state["not_a_number"], &state["gone"]), (&json!("NaN"), &json!("<freed>")));
    assert_eq!((&state["precise"], keys(&state["twins"]).len()), (&json!(0.123456789012), 2));
    assert_mentions(&format!("{} {}", state["inline"], state["named"]), &["\"<getter", " \"<getter"]);
    assert_eq!(main["signals"]["unheard"], json!([]));
    assert_eq!(
        main["signals"]["rang"],
        json!(["Main:count_run", "<res://main.gd>:<lambda>", "Main/Password:set_text"])
    );
    assert_eq!(main["signals"]["incoming"], json!(["Main/Password:text_changed -> count_run"]));
    let getters = agent.call("spatial_inspect", json!({ "node": "Main", "properties": ["inline", "named", "doom"] }));
    assert_eq!((&getters["properties"], runs()), (&json!({ "inline": 7, "named": 8, "doom": 1 }), json!(before + 2)));
    assert_mentions(&agent.error("spatial_inspect", json!({ "node": "Doomed" })), &["No node"]);

    assert_eq!(inspect(&agent, "Lost")["transform"]["global_position"][0], "NaN");
    assert_eq!(inspect(&agent, "it's 敵 (1)")["transform"]["global_position"], json!([1, 0, 0]));
    let deepest = inspect(&agent, "Deepest");
    assert_eq!(inspect(&agent, deepest["path"].as_str().unwrap()), deepest);
    let crowd = inspect(&agent, "Crowd");
    assert_eq!(keys(&crowd["children"]).len() as u64 + crowd["omitted"]["children"].as_u64().unwrap(), 37_000);
    assert_eq!(inspect(&agent, keys(&crowd["children"])[5])["class"], "Marker3D");
    assert_eq!(keys(&inspect(&agent, "Mayflies")["children"]).len(), 1);
    let password = agent.call("spatial_inspect", json!({ "node": "Password", "properties": ["text"] }));
    let shown = format!("{password} {} {main}", inspect(&agent, "Password"));
    assert!(!shown.contains("hunter2"), "{shown}");
    assert_mentions(&shown, &["<secret>", "\"theme_override_colors/font_color\":[1,0,0,1]"]);

    let nearest = agent
        .call("spatial_query", json!({ "query_type": "nearest", "from": [5, 0, 0], "class_filter": ["Camera3D"] }));
    assert_eq!(column(&nearest["results"], "path"), [deepest["path"].as_str().unwrap(), "Main/it's 敵 (1)"]);
    assert_mentions(
        &agent.error("spatial_query", json!({ "query_type": "nearest", "from": "Lost" })),
        &["Lost", "NaN"],
    );

    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..6 {
        let budget = random.usize(100..3000);
        let markers = json!({ "query_type": "radius", "from": [0, 0, 0], "radius": 1, "class_filter": ["Marker3D"] });
        let reads = [json!({ "node": "Main" }), json!({ "node": "Crowd" })].map(|node| ("spatial_inspect", node));
        for (tool, mut arguments) in reads.into_iter().chain([("spatial_query", markers)]) {
            arguments["token_budget"] = budget.into();
            let reply = agent.text(tool, arguments);
            assert!(tokens(&reply) <= budget, "{budget}: {reply}");
        }
        for name in ["many", "huge", "faces"] {
            let reply = agent
                .text("spatial_inspect", json!({ "node": "Main", "properties": [name], "token_budget": budget + 50 }));
            assert!(tokens(&reply) <= budget + 50 && reply.contains(name), "{budget}: {reply}");
        }
    }
}

#[test]
fn every_class_is_read_without_an_error_or_a_random_number() {
    let agent = playing(
        r#"extends Node
var resources = {}
func _ready():
	for type in ClassDB.get_class_list():
		var is_plain = ClassDB.class_get_api_type(type) == ClassDB.API_CORE and not "XR" in type
		if is_plain and ClassDB.is_parent_class(type, "Node") and ClassDB.can_instantiate(type):
			var node = ClassDB.instantiate(type)
			node.name = type
			add_child(node)
		elif is_plain and ClassDB.is_parent_class(type, "Resource") and ClassDB.can_instantiate(type):
			resources[type] = ClassDB.instantiate(type)
	var machine = AnimationNodeStateMachine.new()
	var idle = AnimationNodeAnimation.new()
	var library = AnimationLibrary.new()
	library.add_animation("idle", Animation.new())
	idle.animation = "idle"
	machine.add_node("Idle", idle)
	$AnimationTree.add_animation_library("", library)
	$AnimationTree.tree_root = machine
	$AnimationTree["parameters/playback"].start("Idle")
	$Timer.start(5)
	$AudioStreamPlayer.stream = AudioStreamGenerator.new()
	$AudioStreamPlayer.play()
	$OptionButton.add_item("Easy")
	$OptionButton.add_item("Hard")
	$OptionButton.select(1)
	$Sprite2D.material = ShaderMaterial.new()
	$Sprite2D.material.shader = Shader.new()
	$Sprite2D.material.shader.code = "shader_type canvas_item; uniform float glow;"
	$Sprite2D.material.set_shader_parameter("glow", 0.5)
	$Sprite2D.set_meta("kind", "gem")
func first_random():
	seed(5)
	var first = randi()
	seed(5)
	return first
"#,
    );
    agent.step(6);
    let first = agent.eval("first_random()");
    let all = agent.call("spatial_inspect", json!({ "node": "Main", "include": ["children"], "token_budget": 20000 }));
    assert!(keys(&all["children"]).len() > 200, "{all}");
    let resources = agent.eval("resources.keys().map(func(type): return 'resources:' + type)");
    let resources = resources.as_array().unwrap().iter().map(|path| json!({ "node": "Main", "properties": [path] }));
    let reads = keys(&all["children"]).into_iter().map(|class| json!({ "node": class })).chain(resources);
    let mut replies: Vec<String> = reads.map(|arguments| agent.text("spatial_inspect", arguments)).collect();
    // Only the engine's own connections have "::" in their names.
    replies.retain(|reply| reply.contains("new_errors") || reply.contains("::"));
    assert!(replies.is_empty(), "{replies:#?}");
    assert_eq!(inspect(&agent, "/").get("signals"), None);
    assert_eq!(agent.eval("randi()"), first);
    assert_eq!(inspect(&agent, "AnimationTree")["animation"]["parameters/playback"]["state"], "Idle");
    assert_eq!(inspect(&agent, "Timer")["timer"]["time_left"], agent.eval("$Timer.time_left"));
    assert_eq!(inspect(&agent, "AudioStreamPlayer")["audio"]["playing"], true);
    let menu = inspect(&agent, "OptionButton")["ui"].take();
    assert_eq!((&menu["items"], &menu["selected"]), (&json!(["Easy", "Hard"]), &json!([1])));
    let sprite = inspect(&agent, "Sprite2D");
    assert_eq!(sprite["resources"]["material"]["parameters"], json!({ "glow": 0.5 }));
    assert_eq!(sprite["non_default"], json!({ "metadata/kind": "gem" }));
}
