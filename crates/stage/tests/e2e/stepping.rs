//! `play`: time.

use crate::support::*;
use rmcp::model::{CallToolRequest, CallToolRequestParams, ClientRequest};
use serde_json::json;
use std::process::Stdio;

const COUNTER: &str = "extends Node2D
signal rang(times)
var ticks = 0
var luck = 0
func _ready():
	var child = Area2D.new()
	child.name = 'Brief'
	add_child(child)
func _physics_process(_delta):
	ticks += 1
	luck = randi() % 1000
	position.x += randf()
	if ticks % 50 == 0:
		rang.emit(ticks / 50)
	if ticks == 400:
		$Brief.queue_free()
";

#[track_caller]
fn assert_exact(agent: &Agent, steps: &[u64]) {
    for &frames in steps {
        let before = agent.eval("ticks").as_u64().unwrap();
        let reply = agent.step(frames);
        std::thread::sleep(std::time::Duration::from_millis(60));
        assert_eq!((&reply["stepped"], agent.eval("ticks")), (&json!(frames), json!(before + frames)));
        assert_eq!(reply["frame"], before + frames);
    }
}

#[test]
fn steps_are_exact_at_any_rate_even_one_that_changes() {
    let sandbox = Sandbox::new();
    let agent = sandbox.playing(&sandbox.project("game", COUNTER, "[physics]\ncommon/physics_ticks_per_second=120"));
    assert_exact(&agent, &[1, 7, 500]);
    assert_eq!(agent.call("play", json!({ "seconds": 0.5 }))["stepped"], 60);
    for rate in [360, 50] {
        agent.eval(&format!("Engine.physics_ticks_per_second = {rate}"));
        assert_exact(&agent, &[1, 1, 5, 31]);
    }
    let frozen_at = agent.call("play", json!({ "mode": "resume" }))["frame"].as_u64();
    eventually("it runs", || agent.eval("ticks").as_u64() > frozen_at);
    assert_eq!(agent.call("play", json!({ "mode": "freeze" }))["frame"], agent.eval("ticks"));
}

#[test]
fn steps_are_exact_on_the_engines_own_clock() {
    let sandbox = Sandbox::new();
    let project = sandbox.project("game", COUNTER, "[application]\nrun/max_fps=20");
    let mut run = sandbox.stage().arg("run").arg(&project).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let agent = sandbox.standing_in(&project).agent();
    eventually("the game answers", || agent.attempt("play", json!({ "mode": "freeze" })).is_ok());
    assert_exact(&agent, &[1, 2, 7]);
    agent.call("game", json!({ "action": "stop" }));
    assert!(run.wait().unwrap().success());
}

#[test]
fn until_ends_on_the_first_true_tick_and_a_bad_one_before_time_moves() {
    let agent = playing(COUNTER);
    for (condition, cause) in [
        ("node('Main').tikcs > 5", "\"ticks\""),
        ("false && node('Mian').ticks > 5", "Main"),
        ("emitted('Main', 'rung')", "\"rang\""),
        ("node('Main').ticks", "not true or false"),
        ("node('Main').ticks >", "column"),
    ] {
        assert_mentions(&agent.error("play", json!({ "until": condition })), &[cause]);
    }
    assert_eq!(agent.eval("ticks"), 2);
    let until = |condition: &str| agent.call("play", json!({ "until": condition }));
    assert_eq!(
        until("node('Main').ticks >= 20 && node('Main').position.x > 0 && distance('Main', 'Brief') < 1.5")["frame"],
        20
    );
    let rang = until("emitted('Main', 'rang')");
    assert_eq!(rang["events"], json!([{ "frame": 50, "type": "signal", "node": "Main", "name": "rang", "args": [1] }]));
    let missed = agent.call("play", json!({ "until": "node('Main').ticks < 0", "frames": 10 }));
    assert_eq!((&missed["until_met"], &missed["read"]), (&json!(false), &json!("Main.ticks = 60")));
    let freed = until("node('Brief').global_position.y > 5");
    assert!(freed["frame"] == 400 && freed["until_met"] == false && freed["ended"].as_str().unwrap().contains("Brief"));
    assert_eq!(until("!exists('Brief') && count('nothing') == 0")["stepped"], 1);
}

#[test]
fn a_seed_gives_the_same_run_whether_or_not_anything_looks() {
    let run = |seed: u32, looks: bool| {
        let sandbox = Sandbox::new().with_variable("STAGE_RECORDING_MB", if looks { 64 } else { 0 });
        let agent = sandbox.agent();
        let project = sandbox.copy_of("examples/arena");
        agent.call("game", json!({ "action": "launch", "project": project, "frozen": true, "seed": seed }));
        agent.eval("$Player.position.x = randf_range(-3, -2)");
        for action in ["move_forward", "move_left", "jump", "move_right"] {
            agent.call("play", json!({ "frames": 50, "input": [{ "action": action, "hold": 45 }] }));
            if looks {
                agent.call("spatial_snapshot", json!({ "detail": "full", "class_filter": ["Node"] }));
                agent.call("scene_tree", json!({ "action": "subtree", "include": ["visible"] }));
            }
        }
        agent.eval("var_to_bytes([randi(), $Player.health, find_children('*', 'CharacterBody3D').map(func(body): return body.global_transform)]).hex_encode()")
    };
    let observed = run(5, true);
    assert!(observed == run(5, false) && observed != run(6, false));
}

#[test]
fn a_long_step_can_be_cancelled_and_lets_go() {
    let agent = playing(COUNTER);
    let arguments = json!({ "frames": 1_000_000, "speed": 1, "input": [{ "key": "A", "hold": 1_000_000 }] });
    let request =
        CallToolRequest::new(CallToolRequestParams::new("play").with_arguments(arguments.as_object().unwrap().clone()));
    let handle = RUNTIME
        .block_on(agent.client().send_cancellable_request(ClientRequest::CallToolRequest(request), Default::default()))
        .unwrap();
    eventually("the key is down", || agent.eval("Input.is_key_pressed(KEY_A)") == true);
    assert_mentions(&agent.error("play", json!({})), &["Another call is stepping"]);
    RUNTIME.block_on(handle.cancel(None)).unwrap();
    eventually("it is frozen", || agent.call("game", json!({ "action": "status" }))["frozen"] == true);
    agent.step(1);
    assert_eq!(agent.eval("Input.is_key_pressed(KEY_A)"), false);
}

const RELIES_ON_DRAWING: &str = "extends Node2D
var told = []
var drawn = 0
var mover = VisibleOnScreenNotifier2D.new()
var solid = VisibleOnScreenNotifier3D.new()
var sleeper = Node2D.new()
func _ready():
	add_child(Camera3D.new())
	mover.position = Vector2(-105, 50)
	solid.position = Vector3(0, 0, 5)
	for notifier in [mover, solid]:
		notifier.screen_entered.connect(func(): told.append(['in', Engine.get_physics_frames(), notifier.is_on_screen()]))
		notifier.screen_exited.connect(func(): told.append(['out', Engine.get_physics_frames(), notifier.is_on_screen()]))
		add_child(notifier)
	sleeper.position = Vector2(-300, 50)
	sleeper.add_child(VisibleOnScreenEnabler2D.new())
	add_child(sleeper)
	for i in 30:
		await RenderingServer.frame_post_draw
		drawn += 1
func _physics_process(_delta):
	mover.position.x += 20
	sleeper.position.x += 5
	solid.position.z -= 0.5
";

#[cfg(target_os = "linux")]
#[test]
fn a_game_that_relies_on_drawing_plays_alike_headless_and_in_a_window() {
    for sandbox in [Sandbox::new(), Sandbox::new().with_display()] {
        let agent = sandbox.playing(&sandbox.project("game", RELIES_ON_DRAWING, ""));
        assert_eq!(agent.eval("sleeper.can_process()"), false);
        agent.step(80);
        let expected = json!([[["in", 5, true], ["in", 9, true], ["out", 64, false]], 30, true]);
        assert_eq!(agent.eval("[told, drawn, sleeper.can_process()]"), expected);
    }
}
