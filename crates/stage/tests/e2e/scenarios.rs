//! `stage test`, and exporting a run for it.

use crate::support::*;
use serde_json::json;
use std::fs;

#[track_caller]
fn test(sandbox: &Sandbox, args: &[&str], status: i32) -> String {
    let (found, output) = sandbox.run(&[&["test"], args].concat());
    assert_eq!(found, status, "{output}");
    output.as_str().unwrap().into()
}

#[test]
fn the_example_games_scenarios_pass() {
    let sandbox = Sandbox::new();
    let output = test(&sandbox, &[sandbox.copy_of("examples/arena").join("scenarios").to_str().unwrap()], 0);
    assert_mentions(&output, &["[2/2] ok", "2 passed, 0 failed"]);
}

#[test]
fn failures_have_a_line_a_clip_and_a_report() {
    let sandbox = Sandbox::new();
    let project = sandbox.project(
        "game",
        "extends Node2D\nvar word = '<a&b>\\u001b'\nfunc raise():\n\tpush_error('planted')\n",
        "",
    );
    for (name, steps) in [
        ("a-expect", "frames = 5\nexpect = 'node(\"Main\").word == \"\"'"),
        ("b-until", "until = 'frame > 100'\nframes = 3"),
        ("c-error", "action = 'eval'\ncode = 'raise.call_deferred()'\n[[steps]]\nframes = 2"),
        ("d-typo", "fraems = 3"),
        ("e-syntax", "frames = = 3"),
        ("f-absent", "expect = '!emitted(\"Mian\", \"ready\")'"),
    ] {
        sandbox.write(&format!("game/{name}.toml"), format!("version = 1\n\n[[steps]]\n{steps}\n"));
    }
    sandbox.write("game/g-newer.toml", "version = 2\n");
    let output = test(&sandbox, &[project.to_str().unwrap(), "--junit", "out/report.xml", "--clips", "out"], 1);
    let causes = [
        "line 3, frame 7: expected",
        "did not come true in 3 ticks",
        "res://main.gd:4: planted",
        "\"frames\"",
        "line 4:",
        "No node \"Mian\"",
        "version 2",
        "0 passed, 7 failed",
    ];
    assert_mentions(&output, &causes);
    let report = fs::read_to_string(sandbox.path("cwd/out/report.xml")).unwrap();
    assert_mentions(&report, &["tests=\"7\" failures=\"7\"", "&lt;a&amp;b&gt;"]);
    assert_eq!(sandbox.command("spatial_snapshot", json!({ "clip": "out/1-a-expect.stageclip" }))["frame"], 7);
    test(&sandbox, &["nowhere.toml"], 2);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("gone.toml", project.join("h-link.toml")).unwrap();
        assert_mentions(&test(&sandbox, &[project.to_str().unwrap()], 1), &["list the scenarios", "h-link.toml"]);
    }
}

#[test]
fn an_exported_run_replays_and_one_that_cannot_says_why() {
    let agent = arena();
    agent.call("play", json!({ "until": "!exists('Coin1')", "input": [{ "action": "move_forward", "hold": 999 }, { "key": "F", "at": 500 }] }));
    agent.call(
        "spatial_action",
        json!({ "action": "eval", "code": "$Player.position.x = randf_range(-5, -4)\n# \"quoted\" '''\\" }),
    );
    agent.call("play", json!({ "mode": "resume", "speed": 20 }));
    eventually("the enemy has won", || {
        agent.call("spatial_snapshot", json!({}))["nodes"]["Player"]["state"]["health"] == 0
    });
    agent.call("play", json!({ "input": [{ "click": "Restart" }, { "action": "jump", "at": 9 }], "frames": 20 }));
    let exported = agent.call("history", json!({ "action": "export" }));
    assert_eq!(exported["replay_matches"], true, "{exported}");
    let path = exported["path"].as_str().unwrap();
    assert_mentions(
        &fs::read_to_string(path).unwrap(),
        &["version = 1", "{ action = \"move_forward\", hold = 40 }", "node(\"Player\").health == 100"],
    );
    test(&agent.sandbox, &[path], 0);
    assert_mentions(&agent.error("history", json!({ "action": "export", "path": path })), &["exists already"]);

    let agent = playing(
        "extends Node2D\nfunc _physics_process(_delta):\n\tif Engine.get_physics_frames() == 6:\n\t\trandomize()\n\tposition.x = randf()\n",
    );
    agent.step(10);
    let exported = agent.call("history", json!({ "action": "export" }));
    assert_eq!(
        (&exported["difference"]["frame"], &exported["likely_cause"]),
        (&json!(6), &json!("res://main.gd:4 calls randomize()"))
    );

    // The script of the node that differs is suspected before others.
    let agent = playing("extends Node2D\nfunc _physics_process(_delta):\n\tposition.x = Time.get_ticks_usec()\n");
    agent.sandbox.write("game/unused.gd", "func _init():\n\trandomize()\n");
    let exported = agent.call("history", json!({ "action": "export" }));
    assert_eq!(exported["likely_cause"], "res://main.gd:3 reads the wall clock");
}

#[cfg(target_os = "linux")]
#[test]
fn a_persons_play_is_exported_exactly_and_their_key_saves_a_clip() {
    let sandbox = Sandbox::new().with_display();
    let script = "extends Node2D\nfunc _physics_process(_delta):\n\tposition += Input.get_vector('ui_left', 'ui_right', 'ui_up', 'ui_down') * randf()\n\
                  func _input(event):\n\tif event is InputEventMouseButton and event.pressed:\n\t\trotation = event.position.x\n";
    let project =
        sandbox.project("game", script, "[display]\nwindow/size/viewport_width=200\nwindow/size/viewport_height=200");
    let mut run = sandbox
        .stage()
        .args(["run", "--replayable"])
        .arg(&project)
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let agent = sandbox.standing_in(&project).agent();
    eventually("the game answers", || {
        agent
            .attempt(
                "spatial_watch",
                json!({ "action": "add", "condition": "node('Main').global_position.y > 3", "freeze": true }),
            )
            .is_ok()
    });
    let person =
        |keys: &str| assert!(sandbox.program("xdotool").args(keys.split(' ')).status().expect("xdotool").success());
    person("mousemove 1930 1080 sleep 0.2 click 1 keydown Right");
    eventually("they have walked", || {
        agent.call("spatial_snapshot", json!({}))["nodes"]["Main"]["global_position"][0].as_f64() > Some(3.0)
    });
    person("keyup Right key F4 keydown Down");
    eventually("the watch freezes the game", || agent.call("game", json!({ "action": "status" }))["frozen"] == true);
    person("keyup Down key Left keydown Up sleep 0.3");
    // What they held is let go, and what they pressed since does not count.
    let stood = agent.eval("position");
    agent.step(3);
    assert_eq!(agent.eval("position"), stood);
    assert_eq!(agent.eval("[Input.is_anything_pressed(), rotation > 0]"), json!([false, true]));
    eventually("the clip is there", || agent.call("history", json!({ "action": "list" }))["clips"] != json!([]));
    let exported = agent.call("history", json!({ "action": "export" }));
    assert!(exported["replay_matches"] == true && exported.get("approximate").is_none(), "{exported}");
    agent.call("game", json!({ "action": "stop" }));
    assert!(run.wait().unwrap().success());
}
