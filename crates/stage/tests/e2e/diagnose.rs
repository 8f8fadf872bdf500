//! `diagnose`: planted faults are named, and on generated scenes the engine agrees with it.

use crate::support::*;
use serde_json::{Value, json};

const BUILDER: &str = include_str!("diagnose/builder.gd");

fn launch(script: &str, settings: &str) -> Agent {
    let sandbox = Sandbox::new();
    sandbox.write("game/builder.gd", BUILDER);
    let project = sandbox.project("game", "extends Node", settings);
    sandbox.write("game/main.gd", script);
    sandbox.playing(&project)
}

fn faults(reply: &Value) -> Vec<String> {
    let [nodes, properties] = ["node", "property"].map(|field| column(&reply["causes"], field));
    let name = |node: &str| node.rsplit('/').find(|name| !name.is_empty()).unwrap_or("root").to_string();
    nodes.iter().zip(properties).map(|(node, property)| format!("{}.{property}", name(node))).collect()
}

/// Each case is `NODE [OTHER] -> FAULT…`, with every fault that must be told, in order.
#[track_caller]
fn check(agent: &Agent, question: &str, cases: &str) {
    let mut wrong = Vec::new();
    for (asked, expected) in cases.lines().filter_map(|case| case.split_once("->")) {
        let mut names = asked.split_whitespace();
        let text = agent.text("diagnose", json!({ "question": question, "node": names.next(), "other": names.next() }));
        let reply: Value = serde_json::from_str(&text).unwrap();
        let is_told = |cause: &Value| ["why", "fix"].iter().all(|field| cause[field].as_str().unwrap().ends_with('.'));
        if faults(&reply).join(" ") != expected.trim()
            || !reply["causes"].as_array().unwrap().iter().all(is_told)
            || reply.get("new_errors").is_some()
            || tokens(&text) >= 300
        {
            wrong.push(format!("{asked}->{expected}: {text}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// A whole list, however long.
fn listed<T: serde::de::DeserializeOwned>(agent: &Agent, code: &str) -> Vec<T> {
    serde_json::from_str(agent.eval(&format!("JSON.stringify({code})")).as_str().unwrap()).unwrap()
}

fn engine_agrees_on_pairs(dimensions: u32, engine: &str) {
    const PAIRS: usize = 400;
    let agent = launch(
        &format!("{}\nconst DIMENSIONS = {dimensions}\nconst PAIRS = {PAIRS}\n", include_str!("diagnose/pairs.gd")),
        &format!("[physics]\n{dimensions}d/physics_engine=\"{engine}\""),
    );
    agent.step(2);
    let ask = |pair: usize| {
        let reply = agent.call(
            "diagnose",
            json!({ "question": "collision", "node": format!("A{pair}"), "other": format!("B{pair}") }),
        );
        assert_eq!(reply["new_errors"], Value::Null);
        reply
    };
    let replies: Vec<Value> = (0..PAIRS).map(ask).collect();
    agent.eval("push_together()");
    agent.step(4);
    let met: Vec<bool> = listed(&agent, "verdicts()");
    let wrong: Vec<String> = (0..PAIRS)
        .filter(|&pair| faults(&replies[pair]).is_empty() != met[pair])
        .map(|pair| format!("met {}: {} {}", met[pair], agent.eval(&format!("recipes[{pair}]")), replies[pair]))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    let meetings = met.iter().filter(|met| **met).count();
    assert!((PAIRS / 5..PAIRS * 4 / 5).contains(&meetings), "only one outcome is tried: {meetings} met");
}

#[test]
fn no_cause_exactly_when_2d_pairs_meet() {
    engine_agrees_on_pairs(2, "GodotPhysics2D");
}

#[test]
fn no_cause_exactly_when_3d_pairs_meet() {
    engine_agrees_on_pairs(3, "GodotPhysics3D");
}

#[test]
fn no_cause_exactly_when_jolt_pairs_meet() {
    engine_agrees_on_pairs(3, "Jolt Physics");
}

#[test]
fn no_cause_exactly_when_a_real_click_presses() {
    const BUTTONS: usize = 150;
    let agent = launch(&format!("{}\nconst BUTTONS = {BUTTONS}\n", include_str!("diagnose/buttons.gd")), "");
    let click = |(button, point): (usize, [f32; 2])| {
        let reply = agent.call("diagnose", json!({ "question": "click", "node": format!("Button{button}") }));
        agent.call("play", json!({ "frames": 3, "input": [{ "click": json!(point).to_string() }] }));
        reply
    };
    let replies: Vec<Value> = listed(&agent, "middles()").into_iter().enumerate().map(click).collect();
    let pressed: Vec<usize> = listed(&agent, "pressed.keys()");
    let wrong: Vec<String> = (0..BUTTONS)
        .filter(|button| faults(&replies[*button]).is_empty() != pressed.contains(button))
        .map(|button| format!("{} {}", replies[button], agent.eval(&format!("recipes[{button}]"))))
        .collect();
    let presses = pressed.len();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!((BUTTONS / 5..BUTTONS * 4 / 5).contains(&presses), "only one outcome is tried: {presses} pressed");
}

#[test]
fn collision_faults_are_named() {
    let agent = launch(include_str!("diagnose/collisions.gd"), "[layer_names]\n2d_physics/layer_3=\"hero\"");
    agent.step(1);
    check(
        &agent,
        "collision",
        "Coin Hero ->
        Hero Coin ->
        Hero/Picture Coin ->
        Blind Hero -> Blind.collision_mask
        Hero Blind -> Blind.collision_mask
        Blind -> Blind.collision_mask
        Lonely -> Lonely.collision_mask
        Coin Ghost -> Ghost.collision_layer
        Ghost -> Ghost.collision_layer
        Deaf Hero -> Deaf.monitoring
        Unheard Hero -> Unheard.body_entered
        Unheard -> Unheard.body_entered
        Polled Hero ->
        Coin Unheard -> Coin.area_entered
        Shy Wall -> Shy.monitorable
        Bare -> Bare.children
        Off Hero -> OffShape.disabled
        Empty -> EmptyShape.shape
        Tiny -> TinyShape.shape
        Nested -> NestedShape.parent
        Coded ->
        Asleep Hero -> Sleepers.process_mode
        Friend Hero -> Friend.collision_exceptions
        Ball Wall -> Ball.contact_monitor Ball.max_contacts_reported
        Wall Ledge -> Wall.class
        Frozen Wall -> Frozen.freeze
        Hero Ledge -> LedgeShape.one_way_collision
        Hero Solid -> Solid.class
        Hero Elsewhere -> Island.world_2d
        Hero Painted -> Painted.tile_set
        Hero Unpainted -> Unpainted.tile_set
        Hero Grass -> Grass.tile_set
        Hero Rock ->
        Grid -> Grid.mesh_library
        Block -> Block.use_collision
        Far Hero -> Far.global_position
        Corner Hero -> Corner.global_position
        Ring Hero -> RingShape.build_mode
        Bullet Pane -> Bullet.linear_velocity
        Swept Pane -> Swept.global_position
        Short Far -> Short.collide_with_areas
        Short Pane -> Short.target_position
        Decoration -> Decoration.class",
    );
    let blind = agent.call("diagnose", json!({ "question": "collision", "node": "Blind", "other": "Hero" }));
    assert_eq!(blind["causes"][0]["value"], 0);
    assert_mentions(&blind["causes"][0].to_string(), &["Set it to 4", "3 hero"]);
    let far = agent.text("diagnose", json!({ "question": "collision", "node": "Far", "other": "Hero" }));
    assert_mentions(&far, &["at least 80 from Hero"]);

    // An area that another one listens for needs no connection of its own.
    agent.eval("heard($Coin, 'area_entered').collision_mask |= $Unheard.collision_layer");
    check(&agent, "collision", "Unheard ->");

    // A change shows before the engine has ticked.
    agent.eval("$Coin.set_collision_mask(0)");
    check(&agent, "collision", "Coin Hero -> Coin.collision_mask");
    agent.eval("get_tree().set_pause(true)");
    check(&agent, "collision", "Polled Hero -> root.paused");
}

#[test]
fn visibility_faults_are_named() {
    let agent = launch(include_str!("diagnose/sights.gd"), "");
    check(
        &agent,
        "visibility",
        "Seen ->
        Hidden/Child -> Hidden.visible
        Hidden/Gap/Free ->
        Faded/Child -> Faded.modulate
        Faded/Loose ->
        Faded/Gap/Free ->
        Squashed/Child -> Squashed.scale
        Lost/Child -> Lost.position
        Menu/Child -> Menu.visible
        Blank -> Blank.texture
        Mute -> Mute.text
        Pale -> Pale.self_modulate
        Flat -> Flat.size
        Unlayered -> Unlayered.visibility_layer
        Away -> Away.global_position
        Frame/Child -> Frame.clip_contents
        Under -> Lid.visible
        Over ->
        Raised ->
        Veiled ->
        Nothing -> Nothing.class
        Still/Child -> Still.render_target_update_mode
        Crate ->
        Hollow -> HollowMesh.mesh
        Glass -> Glass.material_override
        Shadow -> Shadow.cast_shadow
        Culled -> Culled.layers
        Behind -> Behind.global_position
        Distant -> Eye.far
        Ranged -> Ranged.visibility_range_end
        Walled -> Wall.global_position
        Fenced ->
        Unfilmed -> Dark.camera_3d",
    );
    let behind = agent.text("diagnose", json!({ "question": "visibility", "node": "Behind" }));
    assert_mentions(&behind, &["behind Eye"]);
    let partly = agent.call("diagnose", json!({ "question": "visibility", "node": "Partly" }));
    assert_eq!(partly["causes"], json!([]));
    assert_mentions(&partly["notes"].to_string(), &["through Tag", "Not shown: Figure"]);
}

#[test]
fn click_faults_are_named() {
    let agent = launch(include_str!("diagnose/clicks.gd"), "");
    check(
        &agent,
        "click",
        "Fine ->
        Covered -> Film.mouse_filter
        Layered -> Overlay.mouse_filter
        Iconed -> Icon.mouse_filter
        Badged ->
        Ignoring -> Ignoring.mouse_filter
        Muted -> Mutes.mouse_behavior_recursive
        Greyed -> Greyed.disabled
        RightOnly -> RightOnly.button_mask
        Tucked -> Drawer.visible
        Point -> Point.size
        Cut -> Frame.clip_contents
        Away -> Away.global_position
        Stopped -> Stopped.process_mode
        Unwired -> Unwired.pressed
        Field ->
        Chest ->
        Unpickable -> Unpickable.input_pickable
        Buried -> Backdrop.mouse_filter
        Picture -> Picture.class",
    );
    assert_eq!(
        agent.call("play", json!({ "input": [{ "click": "Badged" }] }))["clicks"][0]["received_by"],
        "Main/Badged"
    );
    agent.eval("$Dialog.popup()");
    check(&agent, "click", "Fine -> Dialog.exclusive");
    agent.eval("$Dialog.hide()");
    agent.eval("get_tree().set_pause(true)");
    check(&agent, "click", "Fine -> Fine.process_mode");
}

#[test]
fn the_sweep_groups_faults_and_passes_over_what_is_meant() {
    let agent = launch(include_str!("diagnose/sweep.gd"), "");
    assert_eq!(agent.call("diagnose", json!({}))["causes"], json!([]));
    agent.eval("plant.call_deferred()");
    agent.step(25 * 60);
    let reply = agent.call("diagnose", json!({ "token_budget": 2000 }));
    let told: Vec<String> = column(&reply["causes"], "kind")
        .iter()
        .zip(faults(&reply))
        .map(|(kind, fault)| format!("{kind} {fault}"))
        .collect();
    let expected = [
        "error Main.script",
        "not_finite Lost.position",
        "mask Coin0.collision_mask",
        "shape GemShape.disabled",
        "shape Stray.parent",
        "signal Ball.contact_monitor",
        "signal Ball.max_contacts_reported",
        "invisible Enemies.modulate",
        "blank Faceless.texture",
        "no_camera root.camera_3d",
        "click Film.mouse_filter",
        "falling Faller.global_position",
        "node_growth Litter.child_count",
    ];
    assert_eq!(told, expected, "{reply}");
    assert_eq!((&reply["causes"][2]["count"], &reply["causes"][2]["also"]), (&json!(30), &json!(["Coin1", "Coin2"])));
    assert_eq!(faults(&agent.call("diagnose", json!({ "node": "Coins" }))), ["Coin0.collision_mask"]);
    assert_eq!(agent.sandbox.command("diagnose", json!({ "token_budget": 2000 }))["causes"], reply["causes"]);

    let (mut paged, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let text = agent.text("diagnose", json!({ "token_budget": 200, "offset": offset }));
        assert!(tokens(&text) <= 200, "{text}");
        let mut page: Value = serde_json::from_str(&text).unwrap();
        paged.extend(faults(&page));
        offset = page["next_offset"].take();
    }
    assert_eq!(paged, faults(&reply));
}

/// If the cost were the depth times the width, the game would be told of as stalled.
#[test]
fn a_deep_and_wide_scene_is_answered() {
    let agent = launch(include_str!("diagnose/vast.gd"), "");
    assert_eq!(faults(&agent.call("diagnose", json!({}))), ["Film49.mouse_filter"]);
    assert_eq!(
        faults(&agent.call("diagnose", json!({ "question": "visibility", "node": "Chain" }))),
        ["Chain.modulate"]
    );
    let coins = agent.call("diagnose", json!({ "question": "collision", "node": "Coins" }));
    assert_eq!(faults(&coins), ["Coin0.collision_mask", "Coin1.process_mode"]);
    assert_eq!((&coins["causes"][0]["count"], &coins["causes"][1]["count"]), (&json!(200), &json!(100)));
}

#[test]
fn the_fault_in_the_example_is_found_and_wrong_calls_are_refused() {
    let agent = arena();
    assert_eq!(faults(&agent.call("diagnose", json!({}))), ["EnemyDetectionZone.collision_mask"]);
    for (arguments, mentions) in [
        (json!({ "question": "colision", "node": "Player" }), "collision"),
        (json!({ "question": "click" }), "`node`"),
        (json!({ "question": "visibility", "node": "Player", "other": "Player" }), "`other`"),
        (json!({ "question": "collision", "node": "Playr" }), "Player"),
        (json!({ "question": "collision", "node": "Player", "other": "Player" }), "two bodies"),
    ] {
        assert_mentions(&agent.error("diagnose", arguments), &[mentions]);
    }
}
