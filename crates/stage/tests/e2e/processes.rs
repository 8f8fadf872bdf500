//! Starting, finding, sharing and ending games.

use crate::support::*;
use serde_json::{Value, json};
use stage_home::Home;
use stage_home::game_dir::Record;
use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;

const IDLE: &str = "extends Node2D\nvar ticks = 0\nfunc _physics_process(_delta):\n\tticks += 1\n";

fn running(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.command("game", json!({ "action": "list" }))["games"].as_array().unwrap().clone()
}

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.map(|file| (file.path().display().to_string(), fs::read(file.path()).unwrap())).collect()
}

/// Of the sandbox's only game.
fn record(sandbox: &Sandbox) -> Record {
    Home::at(sandbox.path("home")).games()[0].read().unwrap()
}

pub fn framed(message: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    stage_wire::framing::write(&mut bytes, message, usize::MAX).unwrap();
    bytes
}

fn hello(key: &str) -> Vec<u8> {
    framed(&json!({ "key": key, "caller": "test", "resident": false }))
}

fn send(record: &Record, bytes: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(record.address).unwrap();
    stream.set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
    stream.set_nodelay(true).and_then(|()| stream.write_all(bytes)).unwrap();
    stream
}

/// A connection of the test's own to the agent's game.
pub fn connect(agent: &Agent) -> TcpStream {
    let record = record(&agent.sandbox);
    send(&record, &hello(&record.key))
}

#[test]
fn several_games_and_callers_keep_apart() {
    let sandbox = Sandbox::new();
    let (one, other) = (sandbox.project("one é", IDLE, ""), sandbox.project("other", IDLE, ""));
    let by_command = sandbox.command("game", json!({ "action": "launch", "project": one, "args": ["--level", "3"] }));
    let (owner, guest) = (sandbox.agent(), sandbox.agent());
    let owned = [(); 2].map(|()| owner.call("game", json!({ "action": "launch", "project": other, "frozen": true })));
    let ids = [&by_command, &owned[0], &owned[1]].map(|game| game["game"].as_str().unwrap());
    assert_mentions(&guest.error("spatial_snapshot", json!({})), &ids);
    let eval = |game: &Value, code: &str| {
        guest.call("spatial_action", json!({ "action": "eval", "code": code, "game": game["game"] }))["value"].take()
    };
    [&by_command, &owned[0], &owned[1]]
        .iter()
        .for_each(|game| assert_eq!(eval(game, "OS.get_process_id()"), game["pid"]));
    assert_eq!(eval(&by_command, "OS.get_cmdline_user_args()"), json!(["--level", "3"]));
    let from_inside = sandbox.stage().current_dir(&one).args(["game", "--action", "status"]).output().unwrap().stdout;
    assert_eq!(serde_json::from_slice::<Value>(&from_inside).unwrap()["game"], by_command["game"]);

    // A server's own games end with it, even if it is killed; one that it only froze goes on, with nothing held.
    owner.call("play", json!({ "game": ids[0], "frames": 2, "input": [{ "key": "A", "hold": 1000 }] }));
    let mut owner = owner;
    owner.server.start_kill().unwrap();
    eventually("the server's games end", || running(&sandbox).len() == 1);
    eventually("the other runs on", || eval(&by_command, "Input.is_key_pressed(KEY_A)") == false);
    assert_eq!(sandbox.command("game", json!({ "action": "status" }))["frozen"], false);
    sandbox.command("game", json!({ "action": "stop" }));
    assert_mentions(&guest.error("spatial_snapshot", json!({})), &["not running", "launch"]);
}

#[test]
fn a_closed_server_ends_its_own_game_and_thaws_one_that_it_only_froze() {
    let owner = playing(IDLE);
    let guest = owner.sandbox.standing_in(&owner.sandbox.path("game")).agent();
    guest.step(1);
    drop(guest);
    eventually("the game runs on", || owner.call("game", json!({ "action": "status" }))["frozen"] == false);
    let sandbox = owner.sandbox.clone();
    drop(owner);
    eventually("the game ends", || running(&sandbox).is_empty());
}

#[test]
fn a_forgotten_game_ends_by_itself() {
    let sandbox = Sandbox::new().with_variable("STAGE_IDLE_SECONDS", 8);
    let game = sandbox.command("game", json!({ "action": "launch", "project": sandbox.project("game", IDLE, "") }));
    eventually("it ends", || {
        sandbox.path(&format!("home/games/{}/exit.json", game["game"].as_str().unwrap())).exists()
    });
    assert_mentions(sandbox.run(&["spatial_snapshot"]).1["error"].as_str().unwrap(), &["8 s without a call"]);
}

#[test]
fn a_stalled_game_says_so_and_can_be_read_and_stopped() {
    let agent = playing(
        "extends Node2D\nfunc _physics_process(_delta):\n\tposition.x += 1\n\twhile position.x == 6:\n\t\tOS.delay_msec(10)\n",
    );
    assert_mentions(&agent.error("play", json!({ "frames": 100 })), &["stalled since frame 6"]);
    assert_mentions(&agent.error("play", json!({ "input": [{ "key": "A" }] })), &["stalled", "Nothing was done"]);
    assert_eq!(agent.call("history", json!({ "action": "track", "node": "Main" }))["to_frame"], 5);
    assert_mentions(running(&agent.sandbox)[0]["trouble"].as_str().unwrap(), &["stalled"]);
    agent.call("game", json!({ "action": "stop" }));
    assert!(running(&agent.sandbox).is_empty());
}

#[test]
fn a_launch_that_fails_names_the_cause() {
    let sandbox = Sandbox::new();
    let failure = |sandbox: &Sandbox, arguments: Value| {
        let (status, reply) = sandbox.run(&["game", &arguments.to_string(), "--action", "launch"]);
        assert!(status == 1 && running(sandbox).is_empty(), "{reply}");
        reply["error"].as_str().unwrap().to_string()
    };
    sandbox.write("autoload/bad.gd", "extends Node\n\nfunc _ready(:\n");
    let autoload = sandbox.project("autoload", IDLE, "[autoload]\nBad=\"*res://bad.gd\"");
    assert_mentions(&failure(&sandbox, json!({ "project": autoload })), &["res://bad.gd:3", "Parse Error"]);
    let quits =
        sandbox.project("quits", "extends Node\nfunc _ready():\n\tprint('no save file')\n\tget_tree().quit(3)\n", "");
    assert_mentions(&failure(&sandbox, json!({ "project": quits })), &["exit status 3", "no save file"]);
    let sharp = sandbox.project("sharp", IDLE, "[application]\nconfig/features=PackedStringArray(\"4.6\", \"C#\")");
    assert_mentions(&failure(&sandbox, json!({ "project": sharp })), &["C#", ".NET"]);
    assert_mentions(&failure(&sandbox, json!({ "project": quits, "scene": "mian.tscn" })), &["\"res://main.tscn\""]);
    assert_mentions(&failure(&sandbox, json!({})), &["project.godot"]);
    assert_mentions(
        &failure(&sandbox.clone().with_variable("GODOT", "/no/godot"), json!({ "project": quits })),
        &["GODOT", "/no/godot"],
    );
    #[cfg(unix)]
    {
        let old = sandbox.write("old-godot", "#!/bin/sh\necho 4.4.1.stable\n");
        fs::set_permissions(&old, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        assert_mentions(
            &failure(&sandbox.clone().with_variable("GODOT", old.display()), json!({ "project": quits })),
            &["4.4.1", "4.5 or newer"],
        );
    }
}

#[test]
fn a_project_is_imported_when_it_must_be_and_keeps_its_own_main_loop() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "game/loop.gd",
        "class_name OwnLoop\nextends SceneTree\nvar made = false\nfunc _init():\n\tmade = true\n",
    );
    sandbox.write("game/dot.svg", "<svg xmlns='http://www.w3.org/2000/svg' width='4' height='4'/>");
    let project = sandbox.project(
        "game",
        "extends Node\nvar dot = preload('res://dot.svg')\n",
        "[application]\nrun/main_loop_type=\"OwnLoop\"",
    );
    // As the editor names the main scene.
    for (file, old, new) in [
        ("project.godot", "res://main.tscn", "uid://bstage1main"),
        ("main.tscn", "format=3", "format=3 uid=\"uid://bstage1main\""),
    ] {
        sandbox.write(&format!("game/{file}"), fs::read_to_string(project.join(file)).unwrap().replace(old, new));
    }
    let agent = sandbox.agent();
    let first = agent.call("game", json!({ "action": "launch", "project": project }));
    assert_eq!(first["scene"], "res://main.tscn");
    assert_eq!(first["imported"][0], "res://.godot/");
    assert_eq!(agent.eval("[dot.get_width(), get_tree().made]"), json!([4, true]));
    assert!(agent.call("game", json!({ "action": "restart" })).get("imported").is_none());
    sandbox.write("game/later.gd", "class_name Later\n");
    assert!(agent.call("game", json!({ "action": "restart" })).get("imported").is_some());
    assert_eq!(agent.eval("Later.new() != null"), true);
}

#[cfg(target_os = "linux")]
#[test]
fn the_project_and_the_real_saves_are_left_as_they_were() {
    let sandbox = Sandbox::new();
    let script = "extends Node\nvar found = FileAccess.get_file_as_string('user://save') if FileAccess.file_exists('user://save') else ''\n\
                  func _init():\n\tFileAccess.open('user://save', FileAccess.WRITE).store_string('spoilt')\n";
    let project = sandbox.project("game", script, "[application]\nconfig/name=\"A: B?\"");
    // Saved as Windows editors do.
    sandbox
        .write("game/project.godot", fs::read_to_string(project.join("project.godot")).unwrap().replace('\n', "\r\n"));
    let save = sandbox.write("data/godot/app_userdata/A- B-/save", "precious");
    let (agent, before) = (sandbox.agent(), (files(&project), files(&sandbox.path("data"))));
    for (user_data, found) in [(Value::Null, "precious"), (json!("empty"), "")] {
        agent.call("game", json!({ "action": "launch", "project": project, "user_data": user_data }));
        assert_eq!(agent.eval("found"), found);
        agent.call("game", json!({ "action": "stop" }));
    }
    agent.call("game", json!({ "action": "launch", "project": project }));
    agent.error("spatial_action", json!({ "action": "eval", "code": "OS.crash('on purpose')" }));
    assert_eq!(before, (files(&project), files(&sandbox.path("data"))));
    agent.call("game", json!({ "action": "launch", "project": project, "user_data": "real" }));
    assert_eq!(fs::read_to_string(save).unwrap(), "spoilt");
}

#[test]
fn a_dead_games_record_is_cleared_and_its_port_is_left_alone() {
    let sandbox = Sandbox::new();
    let stranger = TcpListener::bind("127.0.0.1:0").unwrap();
    let left = json!({ "protocol": stage_wire::message::PROTOCOL, "address": stranger.local_addr().unwrap(), "key": "k", "pid": std::process::id(), "project": "/gone" });
    let record = sandbox.write("home/games/gone-100/record.json", left.to_string());
    assert!(running(&sandbox).is_empty() && !record.exists());
    assert_eq!(sandbox.run(&["spatial_snapshot", "--game", "gone-100"]).0, 1);
    stranger.set_nonblocking(true).unwrap();
    assert!(stranger.accept().is_err());
}

#[test]
fn connections_that_misbehave_are_dropped_and_the_game_goes_on() {
    let agent = playing(IDLE);
    let record = record(&agent.sandbox);
    assert!(record.address.ip().is_loopback());
    let (status, mut random) = (framed(&json!({ "budget": 100, "call": "Status" })), fastrand::Rng::with_seed(1));
    let after_hello = |bytes: &[u8]| [&hello(&record.key), bytes].concat();
    let mut attempts = vec![
        Vec::new(),
        [hello("wrong"), status.clone()].concat(),
        after_hello(&u32::MAX.to_le_bytes()),
        after_hello(&status[..9]),
        after_hello(&[&50_020u32.to_le_bytes(), &br#"{"budget":1,"other":"#[..], &[b'['; 50_000]].concat()),
    ];
    attempts
        .extend((0..40).map(|_| after_hello(&[vec![20, 0, 0, 0], (0..20).map(|_| random.u8(..)).collect()].concat())));
    let streams: Vec<TcpStream> = attempts.iter().map(|bytes| send(&record, bytes)).collect();
    assert_eq!(agent.step(5)["stepped"], 5);
    for mut stream in streams {
        assert!(
            stream
                .read(&mut [0])
                .map_or_else(|error| error.kind() == std::io::ErrorKind::ConnectionReset, |count| count == 0)
        );
    }
    // A reader that never reads: the game's writes block, and it hangs up.
    agent.eval("for i in 300: print(str(i).repeat(600))");
    let mut deaf = connect(&agent);
    let logs = framed(&json!({ "budget": 20000, "call": { "Tool": { "name": "logs", "parameters": {} } } }));
    eventually("the reader is dropped", || deaf.write_all(&logs).is_err());
    assert_eq!(agent.step(5)["stepped"], 5);
}

#[test]
fn a_read_only_server_changes_nothing() {
    let owner = playing(IDLE);
    let reader = owner
        .sandbox
        .standing_in(&owner.sandbox.path("game"))
        .agent_with(&["--read-only"], rmcp::service::ClientLifecycleMode::Initialize);
    let tools = RUNTIME.block_on(reader.client().list_all_tools()).unwrap();
    assert!(tools.iter().all(|tool| !["play", "spatial_action", "scene_edit"].contains(&&*tool.name)));
    for (tool, arguments) in [
        ("game", json!({ "action": "stop" })),
        ("history", json!({ "action": "save" })),
        ("spatial_watch", json!({ "action": "add", "condition": "true", "freeze": true })),
    ] {
        assert_mentions(&reader.error(tool, arguments), &["read-only"]);
    }
    assert_eq!(reader.call("spatial_watch", json!({ "action": "add", "condition": "frame > 5" }))["id"], 1);
}

#[test]
fn eight_callers_at_once_each_get_a_right_answer() {
    crate::soak::soak(&crate::soak::owner(&Sandbox::new()), |rounds| rounds < 3, |_, _| {});
}

#[test]
fn a_damaged_saved_game_does_not_fail_the_launch() {
    let agent = playing(
        "extends Node\nfunc _ready():\n\tFileAccess.open('user://save.tres', FileAccess.WRITE).store_string('[gd_resource')\n\tload('user://save.tres')\n",
    );
    assert_mentions(&agent.text("logs", json!({})), &["Parse Error"]);
}
