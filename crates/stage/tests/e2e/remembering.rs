//! The recorder: `history`, `spatial_watch`, and clips.

use crate::support::*;
use serde_json::{Value, json};

fn history(agent: &Agent, action: &str, mut arguments: Value) -> Value {
    arguments["action"] = action.into();
    agent.call("history", arguments)
}

#[test]
fn recorded_frames_are_what_was_seen_live_and_a_clip_needs_no_game() {
    let agent = arena();
    let look = |extra: Value| {
        let queries = [
            ("spatial_snapshot", json!({ "detail": "full", "token_budget": 9000 })),
            ("scene_tree", json!({ "action": "subtree", "depth": 9, "token_budget": 9000 })),
        ];
        queries.map(|(tool, mut arguments)| {
            arguments.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
            let mut reply = agent.call(tool, arguments);
            reply.as_object_mut().unwrap().remove("cursor");
            reply
        })
    };
    let live = ["move_forward", "jump", "move_left", "move_left"].map(|action| {
        agent.call("play", json!({ "frames": 45, "input": [{ "action": action, "hold": 45 }] }));
        look(json!({}))
    });
    agent.step(100);
    live.iter().for_each(|seen| assert_eq!(&look(json!({ "at_frame": seen[0]["frame"] })), seen));
    assert_mentions(&agent.error("spatial_snapshot", json!({ "at_frame": 999 })), &["frames 1 to 282"]);
    assert_mentions(
        &agent.error("spatial_snapshot", json!({ "at_frame": 5, "focal_node": "Gun" })),
        &["not recorded", "spatial_watch"],
    );

    assert_eq!(history(&agent, "save", json!({ "clip": "walk" }))["to_frame"], 282);
    assert_mentions(&agent.error("history", json!({ "action": "save", "clip": "walk" })), &["already"]);
    assert_mentions(&agent.error("history", json!({ "action": "save", "clip": "../walk" })), &["letters"]);
    agent.call("game", json!({ "action": "restart" }));
    agent.call("play", json!({ "frames": 60, "input": [{ "action": "move_forward", "hold": 30 }] }));
    let parted = history(&agent, "compare", json!({ "clip": "walk" }))["difference"].take();
    assert_eq!(
        (&parted["frame"], &parted["node"], &parted["field"]),
        (&json!(33), &json!("World/Player"), &json!("global_position"))
    );
    agent.call("game", json!({ "action": "stop" }));
    assert_eq!(look(json!({ "clip": "walk", "at_frame": live[2][0]["frame"] })), live[2]);
    assert_eq!(column(&history(&agent, "list", json!({}))["clips"], "clip"), ["walk"]);
    history(&agent, "delete", json!({ "clip": "walk" }));
    assert_mentions(&agent.error("spatial_snapshot", json!({ "clip": "walk" })), &["Unknown clip"]);
}

#[test]
fn history_says_when_and_who_and_watches_record_more() {
    let agent = arena();
    let watch = |arguments| agent.call("spatial_watch", arguments);
    let unrecorded = json!({ "action": "track", "node": "WeaponPivot", "properties": ["rotation:y"] });
    assert_mentions(&agent.error("history", unrecorded.clone()), &["not recorded", "spatial_watch"]);
    watch(json!({ "action": "add", "node": "WeaponPivot", "properties": ["rotation:y"] }));
    assert_mentions(
        &agent.error("spatial_watch", json!({ "action": "add", "node": "Player", "properties": ["helth"] })),
        &["\"health\""],
    );
    let hurt = watch(json!({ "action": "add", "condition": "node('Player').health < 100", "freeze": true }));

    let input = json!([{ "action": "jump" }, { "action": "move_left", "at": 80, "hold": 60 }, { "action": "move_forward", "at": 80, "hold": 60 }]);
    let stopped = agent.call("play", json!({ "frames": 900, "input": input }));
    assert_eq!(stopped["ended"], format!("watch {} froze the game", hurt["id"]));
    assert_eq!(watch(json!({ "action": "list" }))["watches"][1]["fired_at"], stopped["frame"]);
    agent.step(10);

    let found = history(&agent, "find", json!({ "condition": "emitted('Player', 'hit')" }));
    assert_eq!(found["frames"], json!([[stopped["frame"], stopped["frame"]]]));
    let airborne =
        history(&agent, "find", json!({ "condition": "!node('Player').on_floor", "from_frame": 3 }))["frames"].take();
    assert!(airborne.as_array().unwrap().len() == 1 && airborne[0][0] == 3, "{airborne}");
    let contacts =
        history(&agent, "events", json!({ "node": "Enemy_0", "types": ["contact"], "from_frame": 10 }))["events"]
            .take();
    assert_eq!((&contacts[0]["name"], &contacts[0]["other"]), (&json!("body_entered"), &json!("World/Player")));

    // However few samples there is room for, the top of the jump is among them.
    let heights = |budget: u32| {
        let samples = history(
            &agent,
            "track",
            json!({ "node": "Player", "properties": ["global_position:y"], "token_budget": budget }),
        )["samples"]
            .take();
        samples.as_array().unwrap().iter().map(|sample| sample[1].as_f64().unwrap()).collect::<Vec<_>>()
    };
    let (few, all) = (heights(110), heights(5000));
    assert!(
        few.len() < 12
            && all.len() > 60
            && few.iter().copied().fold(0.0, f64::max) == all.iter().copied().fold(0.0, f64::max)
    );
    assert_near(
        &agent.call("history", unrecorded)["samples"].as_array().unwrap().last().unwrap()[1],
        &json!(0.785),
        0.001,
    );
    assert_eq!(history(&agent, "track", json!({}))["columns"], json!(["frame", "frame_ms", "node_count"]));
    assert_mentions(
        &agent.error("history", json!({ "action": "find", "condition": "node('Playr').health < 5" })),
        &["World/Player"],
    );
    assert_eq!(watch(json!({ "action": "remove" }))["removed"], json!([1, 2]));
}

#[test]
fn a_killed_game_leaves_a_clip() {
    let agent = playing("extends Node2D\nfunc _physics_process(_delta):\n\tposition.x += 1\n");
    agent.step(3000);
    let journal = agent.sandbox.path("home/games").read_dir().unwrap().next().unwrap().unwrap().path().join("journal");
    let holds_the_end = |file: std::fs::DirEntry| {
        stage_home::clips::read(&file.path()).is_ok_and(|part| part.recording.clamp(Some(3002), None).is_ok())
    };
    eventually("the journal catches up", || {
        journal.read_dir().unwrap().flatten().any(holds_the_end) && journal.join("about").exists()
    });
    let crash = agent.error("spatial_action", json!({ "action": "eval", "code": "OS.kill(OS.get_process_id())" }));
    let clip = history(&agent, "list", json!({}))["clips"][0]["clip"].take();
    assert_mentions(&crash, &[clip.as_str().unwrap()]);
    assert_eq!(
        history(&agent, "track", json!({ "clip": clip, "node": "Main", "from_frame": 3002 }))["samples"],
        json!([[3002, [3002, 0]]])
    );
    assert_eq!(
        agent.call("spatial_snapshot", json!({ "clip": clip, "at_frame": 9 }))["nodes"]["Main"]["global_position"],
        json!([9, 0])
    );
}

#[test]
fn a_large_scene_says_that_still_nodes_may_lag() {
    let agent = playing(
        "extends Node2D\nfunc _ready():\n\tfor i in 5000:\n\t\tadd_child(Sprite2D.new())\nfunc _physics_process(_delta):\n\tif Engine.get_physics_frames() == 70:\n\t\tget_child(4000).hide()\n",
    );
    agent.step(75);
    let hidden = format!("!node('{}').visible", agent.eval("get_child(4000).name").as_str().unwrap());
    let found = history(&agent, "find", json!({ "condition": hidden }));
    assert!(
        (70..=72).contains(&found["frames"][0][0].as_u64().unwrap())
            && found["note"].as_str().unwrap().contains("2 ticks late"),
        "{found}"
    );
}

#[test]
fn what_was_stored_in_version_1_still_opens() {
    let (sandbox, stored) = (Sandbox::new(), repository().join("crates/stage/tests/stored"));
    let clip = stored.join("version-1.stageclip");
    let player = sandbox.command("spatial_snapshot", json!({ "clip": clip, "at_frame": 42 }))["nodes"]["Player"].take();
    assert_eq!(
        (&player["global_position"], &player["state"]),
        (&json!([0, 0, 0.67]), &json!({ "health": 100, "coins": 1 }))
    );
    let ask = |action: &str, mut arguments: Value| {
        (arguments["action"], arguments["clip"]) = (action.into(), json!(clip));
        sandbox.command("history", arguments)
    };
    assert_eq!(
        ask(
            "find",
            json!({ "condition": "emitted('Player', 'scored') && !exists('Coin1') && node('WeaponPivot').rotation.y == 0" })
        )["frames"],
        json!([[42, 42]])
    );
    assert_eq!(
        column(&ask("events", json!({ "types": ["input", "action"] }))["events"], "name"),
        ["action move_forward", "teleport"]
    );
    let damaged = sandbox.write("damaged.stageclip", &std::fs::read(&clip).unwrap()[..500]);
    assert_mentions(
        sandbox.run(&["spatial_snapshot", "--clip", damaged.to_str().unwrap()]).1["error"].as_str().unwrap(),
        &["damaged"],
    );

    sandbox.copy_of("examples/arena");
    let scenario = sandbox.write("a/b/c/d/version-1.toml", std::fs::read(stored.join("version-1.toml")).unwrap());
    std::fs::create_dir(sandbox.path("examples"))
        .and_then(|()| std::fs::rename(sandbox.path("arena"), sandbox.path("examples/arena")))
        .unwrap();
    let (status, output) = sandbox.run(&["test", scenario.to_str().unwrap()]);
    assert_eq!(status, 0, "{output}");
}

#[test]
fn what_was_stored_in_version_2_still_opens() {
    let clip = repository().join("crates/stage/tests/stored/version-2.stageclip");
    let snapshot = Sandbox::new().command("spatial_snapshot", json!({ "clip": clip, "detail": "full" }));
    assert_eq!(
        snapshot["nodes"]["Main"]["state"],
        json!({ "a": [1.5, 2], "b": [1, 2, 3.5], "c": [4, 5], "d": [6, 7, 8], "e": "text" })
    );
}
