//! How a game ends: asked to, by itself, or by force.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

/// Saves for two seconds as it leaves, which is longer than a stall.
const SLOW_SAVER: &str = r#"extends Node

func _notification(what):
	if what == NOTIFICATION_WM_CLOSE_REQUEST:
		FileAccess.open("user://asked.txt", FileAccess.WRITE).store_string("yes")

func _exit_tree():
	var save = FileAccess.open("user://world.txt", FileAccess.WRITE)
	OS.delay_msec(2000)
	save.store_string("whole")
"#;
const REFUSER: &str = r#"extends Node

var asked = 0

func _ready():
	get_tree().auto_accept_quit = false
	get_window().close_requested.connect(func(): asked += 1)

func _exit_tree():
	FileAccess.open("res://left.txt", FileAccess.WRITE).store_string("asked %d times" % asked)
"#;
const QUITTER: &str = r#"extends Button

func _ready():
	text = "Quit"
	pressed.connect(get_tree().quit.bind(3))
"#;
const OWN_FOLDER: &str = "[application]\nconfig/use_custom_user_dir=true\nconfig/custom_user_dir_name=\"saves\"";

fn launch(agent: &Agent, project: &Path, user_data: &str) -> Value {
    agent.call("game", json!({ "action": "launch", "project": project, "frozen": true, "user_data": user_data }))
}

/// Takes the files away, for the next time.
fn has_saved(sandbox: &Sandbox) -> bool {
    let files = ["asked.txt", "world.txt"].map(|name| sandbox.path("data/saves").join(name));
    let saved = files.iter().map(|file| fs::read_to_string(file).unwrap_or_default()).eq(["yes", "whole"]);
    saved && files.iter().all(|file| fs::remove_file(file).is_ok())
}

#[test]
fn a_slow_save_is_finished_on_restart_on_stop_and_when_the_caller_goes() {
    let sandbox = Sandbox::new();
    let (project, agent) = (sandbox.project("game", SLOW_SAVER, OWN_FOLDER), sandbox.agent());
    launch(&agent, &project, "real");
    agent.call("game", json!({ "action": "restart" }));
    assert!(has_saved(&sandbox));
    assert_eq!(agent.call("game", json!({ "action": "stop" })).as_object().unwrap().len(), 2);
    assert!(has_saved(&sandbox));
    launch(&agent, &project, "real");
    drop(agent);
    eventually("the save", || has_saved(&sandbox));
}

#[cfg(unix)]
#[test]
fn a_slow_save_is_finished_on_ctrl_c_and_when_the_supervisor_is_killed() {
    let sandbox = Sandbox::new();
    let project = sandbox.project("game", SLOW_SAVER, OWN_FOLDER);
    let signal =
        |name: &str, pid: String| assert!(sandbox.program("kill").args([name, &pid]).status().unwrap().success());
    let mut run = sandbox.stage();
    run.arg("run").arg(&project).stdout(std::process::Stdio::null()).stderr(std::process::Stdio::piped());
    let mut run = run.spawn().unwrap();
    let mut said = std::io::BufRead::lines(std::io::BufReader::new(run.stderr.take().unwrap()));
    assert_mentions(&said.next().unwrap().unwrap(), &["Ctrl+C"]);
    signal("-INT", run.id().to_string());
    assert!(run.wait().unwrap().success());
    assert!(has_saved(&sandbox));

    let agent = sandbox.agent();
    let game = launch(&agent, &project, "real")["pid"].to_string();
    let parent = sandbox.program("ps").args(["-o", "ppid=", "-p", &game]).output().unwrap().stdout;
    signal("-KILL", String::from_utf8(parent).unwrap().trim().into());
    eventually("the save", || has_saved(&sandbox));
}

#[test]
fn a_game_with_real_saves_that_will_not_close_is_ended_only_by_force() {
    let sandbox = Sandbox::new();
    let (project, agent) = (sandbox.project("game", REFUSER, ""), sandbox.agent());
    let pid = launch(&agent, &project, "real")["pid"].take();
    for action in ["stop", "restart"] {
        assert_mentions(
            &agent.error("game", json!({ "action": action, "seed": 77 })),
            &["runs on", "real saves", "`force`"],
        );
    }
    let status = agent.call("game", json!({ "action": "status" }));
    assert!(status["pid"] == pid && status["seed"] != 77, "{status}");
    agent.call("game", json!({ "action": "restart", "force": true, "user_data": "copy" }));
    assert_eq!(fs::read_to_string(project.join("left.txt")).unwrap(), "asked 1 times");
    // Nothing of the player's is at stake now, and it still leaves in good order.
    agent.call("game", json!({ "action": "stop" }));
    assert_eq!(fs::read_to_string(project.join("left.txt")).unwrap(), "asked 1 times");
}

#[test]
fn a_game_that_crashes_as_it_closes_is_not_said_to_have_simply_stopped() {
    let agent = playing("extends Node\nfunc _exit_tree():\n\tOS.crash('in the middle of a save')\n");
    for action in ["restart", "stop"] {
        assert_mentions(agent.call("game", json!({ "action": action }))["ending"].as_str().unwrap(), &["crashed"]);
    }
}

#[test]
fn a_step_in_which_the_game_quits_has_the_frame_and_the_status() {
    let agent = playing(QUITTER);
    let reply = agent.call("play", json!({ "input": [{ "click": "Main" }], "frames": 30 }));
    assert_eq!(json!([reply["frame"], reply["quit"], reply["exit_status"]]), json!([4, true, 3]), "{reply}");
    assert_mentions(&reply["events"].to_string(), &["pressed"]);
    assert_mentions(&agent.error("spatial_snapshot", json!({})), &["quit at frame 4 with exit status 3"]);
}

#[test]
fn a_scenario_can_expect_the_game_to_quit() {
    let sandbox = Sandbox::new();
    sandbox.project("game", QUITTER, "");
    for (step, status, said) in [
        ("input = [{ click = 'Main' }]\nexit_status = 3", 0, "1 passed"),
        ("input = [{ click = 'Main' }]\nexit_status = 0", 1, "with exit status 3"),
        ("input = [{ click = 'Main' }]", 1, "quit at frame 4"),
        ("exit_status = 3", 1, "runs on"),
        ("exit_status = 3\n[[steps]]\nframes = 1", 1, "No step can follow"),
    ] {
        let file = sandbox.write("game/quit.toml", format!("version = 1\n[[steps]]\n{step}\n"));
        let (found, output) = sandbox.run(&["test", file.to_str().unwrap()]);
        assert!(found == status && output.to_string().contains(said), "{step}: {output}");
    }
}

#[test]
fn a_game_that_quits_at_once_is_said_to_have_with_what_it_printed() {
    let sandbox = Sandbox::new();
    let script = "extends Node\nfunc _ready():\n\tNode2D.new()\n\tprint('Usage: game LEVEL')\n\tget_tree().quit()\n";
    let error =
        sandbox.agent().error("game", json!({ "action": "launch", "project": sandbox.project("game", script, "") }));
    assert_mentions(&error, &["quit", "exit status 0", "Usage: game LEVEL"]);
    assert!(!error.contains("leak"), "{error}");
}
