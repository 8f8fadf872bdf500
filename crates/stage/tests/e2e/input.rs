//! `play`: input.

use crate::support::*;
use serde_json::{Value, json};

const LISTENER: &str = "extends Node2D
var edges = {'physics': 0, 'process': 0, 'input': 0, 'released': 0, 'held': 0}
var seen = []
func _ready():
	Input.use_accumulated_input = false
	var key = InputEventKey.new()
	key.physical_keycode = KEY_J
	var axis = InputEventJoypadMotion.new()
	axis.axis_value = -1
	for action in ['jump', 'lean', 'unbound']:
		InputMap.add_action(action)
	InputMap.action_add_event('jump', key)
	InputMap.action_add_event('lean', axis)
func _physics_process(_delta):
	edges.physics += int(Input.is_action_just_pressed('jump'))
	edges.held += int(Input.is_physical_key_pressed(KEY_J))
func _process(_delta):
	edges.process += int(Input.is_action_just_pressed('jump'))
	edges.released += int(Input.is_action_just_released('jump'))
func _input(event):
	edges.input += int(event.is_action_pressed('jump'))
	if event is InputEventMouseMotion:
		seen.append(event.relative)
	elif event.is_action_pressed('lean') or event.is_action_pressed('unbound'):
		seen.append(snapped(Input.get_action_strength('lean') + Input.get_action_strength('unbound'), 0.01))
	elif event.is_pressed() and not event.is_action('jump'):
		seen.append(event.as_text().get_slice(' (', 0))
";

#[test]
fn each_tap_is_one_edge_everywhere_and_each_device_is_there() {
    let agent = playing(LISTENER);
    let taps: Vec<Value> = (0..100).map(|tap| json!({ "action": "jump", "at": tap * 2 })).collect();
    assert_eq!(agent.call("play", json!({ "input": taps }))["stepped"], 200);
    assert_eq!(
        agent.eval("edges"),
        json!({ "physics": 100, "process": 100, "input": 100, "released": 100, "held": 100 })
    );
    agent.call("play", json!({ "frames": 10, "input": [{ "action": "jump", "hold": 500 }] }));
    agent.step(5);
    assert_eq!(agent.eval("[edges.held, edges.released]"), json!([110, 101]));

    let input = json!([
        { "key": "ctrl+s" }, { "joy_button": "start", "at": 2 }, { "action": "lean", "strength": 0.5, "at": 4 }, { "action": "unbound", "at": 6 },
        { "move": [30, 40], "hold": 2, "at": 8 }, { "look": [-5, 0], "at": 11 }, { "scroll": -1, "at": 12 }, { "click": "[30, 40]", "button": "right", "at": 13 },
    ]);
    assert_eq!(agent.call("play", json!({ "input": input }))["clicks"][0]["received_by"], Value::Null);
    let seen = json!([
        "Ctrl",
        "Ctrl+S",
        "Joypad Button 6",
        0.5,
        1,
        [15, 20],
        [15, 20],
        [-5, 0],
        "Mouse Wheel Up",
        [0, 0],
        "Right Mouse Button"
    ]);
    assert_eq!((agent.eval("seen"), agent.eval("get_viewport().get_mouse_position()")), (seen, json!([30, 40])));

    let frame = agent.eval("Engine.get_physics_frames()");
    for (input, cause) in [
        (json!({ "action": "jmup" }), "\"jump\""),
        (json!({ "key": "Spcae" }), "\"Space\""),
        (json!({ "key": "A", "click": [1, 2] }), "exactly one"),
        (json!({ "acton": "jump" }), "\"action\""),
        (json!({ "click": "Nobody" }), "No node"),
        (json!({ "key": "A", "at": 5 }), "never be given"),
    ] {
        assert_mentions(&agent.error("play", json!({ "frames": 5, "input": [input] })), &[cause]);
    }
    assert_eq!(agent.eval("Engine.get_physics_frames()"), frame);
}

const MENU: &str = "extends Control
var presses = 0
func make(node, title, rect):
	node.name = title
	add_child(node)
	node.position = rect.position
	node.size = rect.size
	return node
func _ready():
	process_mode = PROCESS_MODE_ALWAYS
	var corner = make(TextureButton.new(), 'Corner', Rect2(get_viewport_rect().size - Vector2(8, 8), Vector2(8, 8)))
	corner.pressed.connect(func():
		presses += 1
		get_tree().paused = not get_tree().paused)
	make(Button.new(), 'Covered', Rect2(0, 0, 60, 40))
	make(ColorRect.new(), 'Cover', Rect2(0, 0, 60, 40))
	make(LineEdit.new(), 'Field', Rect2(100, 0, 100, 40))
	make(LineEdit.new(), 'Password', Rect2(100, 50, 100, 40)).secret = true
	make(HSlider.new(), 'Slider', Rect2(0, 100, 200, 20))
";

fn clicks_land(sandbox: &Sandbox, stretch: &str) -> Agent {
    let settings = format!(
        "[display]\nwindow/size/viewport_width=320\nwindow/size/viewport_height=180\nwindow/size/window_width_override=800\n\
         window/size/window_height_override=600\nwindow/stretch/mode=\"{stretch}\""
    );
    let agent = sandbox.playing(&sandbox.project("game", MENU, &settings));
    let click =
        |node: &str| agent.call("play", json!({ "input": [{ "click": node }] }))["clicks"][0]["received_by"].take();
    // The first click opens the game's own pause menu, and the second closes it.
    for paused in [true, false] {
        assert_eq!(click("Corner"), "Main/Corner", "{stretch}");
        assert_eq!(agent.call("game", json!({ "action": "status" }))["paused"], paused, "{stretch}");
    }
    assert_eq!(click("Covered"), "Main/Cover");
    agent
}

#[test]
fn clicks_typing_and_drags_land_under_each_stretch_mode() {
    for stretch in ["disabled", "canvas_items", "viewport"] {
        let agent = clicks_land(&Sandbox::new(), stretch);
        let input = json!([
            { "click": "Field" }, { "text": "Hé 1", "at": 2 }, { "click": "Password", "at": 4 }, { "text": "hunter2", "at": 4 },
            { "click": [4, 110], "at": 6, "hold": 5 }, { "move": [199, 110], "at": 7, "hold": 3 },
        ]);
        agent.call("play", json!({ "input": input }));
        assert_eq!(agent.eval("[$Field.text, $Password.text.length(), $Slider.value]"), json!(["Hé 1", 7, 100]));
        let clip = agent.call("history", json!({ "action": "save" }));
        let stored = String::from_utf8_lossy(&std::fs::read(clip["path"].as_str().unwrap()).unwrap()).into_owned();
        let events = agent.text("history", json!({ "action": "events", "types": ["input"] }));
        assert!(
            stored.contains("Hé 1")
                && !stored.contains("hunter2")
                && events.contains("<secret>")
                && !events.contains("hunter2")
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn clicks_land_in_a_window_too() {
    let sandbox = Sandbox::new().with_display();
    for stretch in ["disabled", "canvas_items", "viewport"] {
        let agent = clicks_land(&sandbox, stretch);
        assert_near(&agent.eval("get_viewport().get_mouse_position()"), &json!([30, 20]), 1.0);
        assert_eq!(agent.call("game", json!({ "action": "status" }))["headless"], false);
    }
}

#[test]
fn toward_walks_to_a_goal_however_the_camera_turns() {
    let agent = playing(
        "extends Node3D
var camera = Camera3D.new()
func _ready():
	add_child(camera)
	camera.top_level = true
func _physics_process(_delta):
	camera.rotation = Vector3(-1, camera.rotation.y + 0.05, 0)
	var stick = Input.get_vector('ui_left', 'ui_right', 'ui_up', 'ui_down')
	position += Vector3(stick.x, 0, stick.y).rotated(Vector3.UP, camera.rotation.y) * 0.1
",
    );
    let input =
        json!({ "toward": [6, 0, -8], "node": "Main", "action": "ui_left,ui_right,ui_up,ui_down", "hold": 100 });
    agent.call("play", json!({ "input": [input], "frames": 120 }));
    assert_near(&agent.eval("position"), &json!([6, 0, -8]), 0.3);
    assert_eq!(agent.eval("Input.is_anything_pressed()"), false);
    let mut overhead = input.clone();
    overhead["toward"] = json!([6, 5, -8]);
    let missed = agent.call("play", json!({ "input": [overhead], "frames": 50 }))["toward"].take();
    assert_near(&missed["goal_offset"], &json!([0, 5, 0]), 0.3);
    assert_eq!(missed["no_nearer_since"], 122);
    assert_eq!(agent.call("history", json!({ "action": "export" }))["replay_matches"], true);
    assert_mentions(
        &agent.error("play", json!({ "input": [{ "toward": "Main", "action": "ui_up" }] })),
        &["four names"],
    );
}
