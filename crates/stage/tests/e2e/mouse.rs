//! The game's mouse behaves as a real one, and is the caller's alone.

use crate::support::*;
use serde_json::{Value, json};

const SHOOTER: &str = r#"extends Node3D

var yaw = 0.0
var shots = []

func _ready():
	add_child(Camera3D.new())
	for part in [["Crosshair", ColorRect.new(), Vector2(572, 320)], ["Menu", Button.new(), Vector2(50, 50)]]:
		part[1].name = part[0]
		part[1].position = part[2]
		part[1].size = Vector2(8, 8)
		add_child(part[1])

func _unhandled_input(event):
	if event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		yaw += event.relative.x
	if event is InputEventMouseButton and event.pressed:
		if Input.get_mouse_mode() == Input.MOUSE_MODE_CAPTURED:
			shots.append(event.position)
		Input.set_mouse_mode(Input.MOUSE_MODE_CAPTURED)
"#;
const AIMER: &str = r#"extends Node2D

var aim = Vector2()
var travelled = Vector2()
var hovers = 0

func _ready():
	var button = Button.new()
	button.size = Vector2(200, 200)
	button.mouse_entered.connect(func(): hovers += 1)
	button.mouse_exited.connect(func(): hovers += 100)
	add_child(button)

func _physics_process(_delta):
	aim = get_global_mouse_position()

func _input(event):
	if event is InputEventMouseMotion:
		travelled += event.relative
"#;
const DOUBLED: &str = r#"[display]
window/size/viewport_width=320
window/size/viewport_height=240
window/size/window_width_override=640
window/size/window_height_override=480
window/stretch/mode="canvas_items""#;

fn give(agent: &Agent, input: Value) -> Value {
    agent.call("play", json!({ "input": [input] }))
}

fn shoots_and_looks(agent: &Agent) {
    give(agent, json!({ "click": [5, 5] }));
    assert_eq!(
        agent.eval("[Input.mouse_mode, DisplayServer.mouse_get_mode(), get_viewport().get_mouse_position()]"),
        json!([2, 2, [576, 324]])
    );
    assert_eq!(give(agent, json!({ "look": [40, 0] }))["look"]["received_by"], "Main/Crosshair");
    assert_eq!(agent.eval("yaw"), 0);
    let causes = agent.call("diagnose", json!({}))["causes"].take();
    assert_eq!(json!([causes[0]["kind"], causes[0]["node"]]), json!(["mouse_look", "Crosshair"]), "{causes}");
    assert_mentions(&agent.error("play", json!({ "input": [{ "click": "Menu" }] })), &["captured"]);

    agent.eval("$Crosshair.mouse_filter = Control.MOUSE_FILTER_IGNORE");
    assert_eq!(give(agent, json!({ "look": [40, 0] }))["look"], Value::Null);
    give(agent, json!({ "click": [5, 5] }));
    assert_eq!(agent.eval("[yaw, shots]"), json!([40, [[576, 324]]]));
    assert_eq!(agent.call("diagnose", json!({}))["causes"], json!([]));
}

fn aims(agent: &Agent, meanwhile: impl Fn()) {
    give(agent, json!({ "move": [100, 50] }));
    meanwhile();
    agent.step(5);
    assert_eq!(agent.eval("[aim, travelled, hovers]"), json!([[100, 50], [100, 50], 1]));
    agent.eval("get_viewport().warp_mouse(Vector2(30, 20))");
    agent.step(2);
    assert_eq!(agent.eval("[aim, travelled]"), json!([[30, 20], [30, 20]]));
}

#[test]
fn headless_it_is_captured_in_the_middle_and_polled_where_it_was_put() {
    shoots_and_looks(&playing(SHOOTER));
    let sandbox = Sandbox::new();
    aims(&sandbox.playing(&sandbox.project("game", AIMER, DOUBLED)), || {});
}

#[cfg(target_os = "linux")]
#[test]
fn in_a_window_it_is_the_same_and_the_persons_pointer_is_left_alone() {
    let sandbox = Sandbox::new().with_display();
    let xdotool = |args: &str| {
        String::from_utf8(sandbox.program("xdotool").args(args.split(' ')).output().unwrap().stdout).unwrap()
    };
    xdotool("mousemove 7 9");
    shoots_and_looks(&sandbox.playing(&sandbox.project("shooter", SHOOTER, "")));
    assert_mentions(&xdotool("getmouselocation"), &["x:7 y:9"]);

    let agent = sandbox.playing(&sandbox.project("aimer", AIMER, DOUBLED));
    let corner = agent.eval("get_window().position");
    let into_window = |by: i64| {
        xdotool(&format!("mousemove --sync {} {}", corner[0].as_i64().unwrap() + by, corner[1].as_i64().unwrap() + by))
    };
    aims(&agent, || {
        into_window(450);
        agent.step(1);
        xdotool("mousemove --sync 7 9");
    });
    assert_mentions(&xdotool("getmouselocation"), &["x:7 y:9"]);
    agent.call("play", json!({ "mode": "resume" }));
    eventually("the person aims", || {
        into_window(430);
        into_window(440);
        agent.eval("aim") == json!([220, 220])
    });
}
