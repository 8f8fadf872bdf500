//! Games that a real editor starts and exports, after `stage init`.

use crate::init::{newcomer, printed};
use crate::support::*;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const FOLDER: &str = "Jeux vidéo $HOME";
const GAME: &str = r#"extends Node2D

func _ready() -> void:
	print("children of the root: %d" % get_tree().root.get_child_count())
	var args := OS.get_cmdline_args()
	var peer := ENetMultiplayerPeer.new()
	peer.set_bind_ip("127.0.0.1")
	if "--host" in args and peer.create_server(0) == OK:
		multiplayer.multiplayer_peer = peer
	if "--once" in args:
		ProjectSettings.save_custom("res://saved.godot")
		get_tree().quit()

func _process(_delta: float) -> void:
	if "--host" in OS.get_cmdline_args() and FileAccess.file_exists("res://.halt"):
		DirAccess.remove_absolute("res://.halt")
		breakpoint
	if FileAccess.file_exists("res://.crash"):
		OS.crash("on purpose")
"#;
const SETTINGS: &str = r#"[autoload]
Early="*res://early.gd"
[editor]
run/main_run_args="--headless"
[editor_plugins]
enabled=PackedStringArray("res://addons/driver/plugin.cfg")
"#;
const TWO_INSTANCES: &str = r#"[debug_options]
multiple_instances_enabled=true
run_instance_count=2.0
run_instances_config=Array[Dictionary]([
{"arguments": "--host", "features": "", "override_args": false, "override_features": false},
{"arguments": "", "features": "guest", "override_args": false, "override_features": false}])
"#;

struct Editor {
    sandbox: Sandbox,
    _process: Process,
}

fn set_up(sandbox: &Sandbox) -> PathBuf {
    let project = sandbox.project(FOLDER, GAME, SETTINGS);
    let plugin = "[plugin]\nname=\"Driver\"\ndescription=\"\"\nauthor=\"\"\nversion=\"1\"\nscript=\"driver.gd\"\n";
    for (file, content) in [
        ("early.gd", "extends Node\n\nfunc _init() -> void:\n\tprint(\"first words\")\n"),
        ("addons/driver/plugin.cfg", plugin),
        ("addons/driver/driver.gd", include_str!("editor_driver.gd")),
    ] {
        sandbox.write(&format!("{FOLDER}/{file}"), content);
    }
    printed(sandbox, 0, &["init", "--yes", project.to_str().unwrap()]);
    project
}

/// As from a desktop: with none of Stage's variables.
fn headless(sandbox: &Sandbox, program: &Path) -> Command {
    let mut command = sandbox.program(program);
    command.env_remove("STAGE_HOME").current_dir(sandbox.path(FOLDER)).arg("--headless").stdin(Stdio::null());
    command
}

impl Editor {
    fn open(sandbox: &Sandbox) -> Self {
        let log = fs::File::create(sandbox.path("editor.log")).unwrap();
        let mut editor = headless(sandbox, &godot());
        editor.args(["--editor", "--dap-port", "0", "--lsp-port", "0"]).stdout(log.try_clone().unwrap()).stderr(log);
        Self { sandbox: sandbox.clone(), _process: Process(editor.spawn().unwrap()) }
    }

    fn order(&self, words: &str) {
        let order = self.sandbox.path(FOLDER).join(".order");
        fs::rename(self.sandbox.write("order", words), &order).unwrap();
        eventually(words, || !order.exists());
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.sandbox.path("editor.log")).unwrap_or_default());
            // Its games would outlive it.
            self.sandbox.write(&format!("{FOLDER}/.crash"), "");
        }
    }
}

fn games(agent: &Agent) -> Vec<Value> {
    agent.call("game", json!({ "action": "list" }))["games"].as_array().unwrap().clone()
}

#[test]
fn games_started_by_the_editor_answer() {
    let sandbox = newcomer();
    set_up(&sandbox);
    sandbox.write(&format!("{FOLDER}/.godot/editor/project_metadata.cfg"), TWO_INSTANCES);
    let (editor, agent) = (Editor::open(&sandbox), sandbox.agent());
    editor.order("play");
    eventually("both instances run", || games(&agent).iter().filter(|game| game["scene"].is_string()).count() == 2);

    let mut both = games(&agent);
    both.sort_by_key(|game| game["features"].is_string());
    let told_apart = |game: &Value| json!([game["started_by"], game["args"], game["features"], game["peer"]]);
    assert_eq!(told_apart(&both[0]), json!(["editor", "--host", null, 1]));
    assert_eq!(told_apart(&both[1]), json!(["editor", null, "guest", null]));
    let (host, guest) = (json!({ "game": both[0]["game"] }), json!({ "game": both[1]["game"] }));
    assert_mentions(&agent.error("spatial_snapshot", json!({})), &["Several games", both[0]["game"].as_str().unwrap()]);
    assert_eq!(keys(&agent.call("spatial_snapshot", host.clone())["nodes"]), ["Main"]);
    let roots = agent.call("scene_tree", json!({ "action": "roots", "game": guest["game"] }));
    assert_eq!(column(&roots["nodes"], "name"), ["Early", "Main"]);
    let logs = agent.call("logs", guest.clone());
    assert_mentions(&logs.to_string(), &["first words", "children of the root: 2"]);
    assert!(logs["entries"].as_array().unwrap().iter().all(|entry| entry["level"] != "error"), "{logs}");
    #[cfg(target_os = "linux")]
    assert_eq!(exports::footprint(both[1]["pid"].as_u64().unwrap() as u32), (true, true));

    let play = |arguments: Value| agent.call("play", arguments)["frame"].as_u64().unwrap();
    let frozen_at = play(json!({ "game": host["game"], "mode": "freeze" }));
    assert_eq!(play(json!({ "game": host["game"], "frames": 7 })), frozen_at + 7);
    play(json!({ "game": host["game"], "mode": "resume" }));

    let ask = |tool: &str, mut arguments: Value| {
        arguments["game"] = guest["game"].clone();
        agent.attempt(tool, arguments)
    };
    assert_mentions(&ask("spatial_action", json!({ "action": "eval", "code": "1 +" })).unwrap_err(), &["Parse Error"]);
    for (tool, arguments, expected) in [
        ("spatial_watch", json!({ "action": "add", "node": "Main", "properties": ["z_index"] }), "\"z_index\":0"),
        ("spatial_action", json!({ "action": "eval", "code": "move_local_x(7)" }), "\"value\":null"),
        ("spatial_action", json!({ "action": "eval", "code": "get_path().get_name(1).to_upper()" }), "MAIN"),
        ("spatial_delta", json!({}), "[7,0]"),
        ("spatial_inspect", json!({ "node": "Main" }), "[7,0]"),
        ("spatial_query", json!({ "query_type": "nearest", "from": [0, 0] }), "\"distance\":7"),
        ("history", json!({ "action": "track", "node": "Main" }), "[7,0]"),
        ("diagnose", json!({}), "\"causes\":[]"),
        ("screenshot", json!({ "view": "map" }), ".png"),
    ] {
        assert_mentions(&ask(tool, arguments).unwrap(), &[expected]);
    }

    let halt = sandbox.write(&format!("{FOLDER}/.halt"), "");
    eventually("the breakpoint is hit", || !halt.exists());
    assert_mentions(&agent.error("spatial_snapshot", host.clone()), &["stalled", "halted in the editor's debugger"]);
    agent.call("spatial_snapshot", guest);
    editor.order("continue");
    agent.call("spatial_snapshot", host.clone());

    editor.order("stop");
    eventually("both have ended", || games(&agent).is_empty());
    assert_mentions(&agent.error("spatial_snapshot", host), &["not running", "editor stops it"]);
}

#[test]
fn a_crash_under_the_play_button_is_told_from_a_stop() {
    let sandbox = newcomer();
    set_up(&sandbox);
    sandbox.write(&format!("{FOLDER}/.crash"), "");
    assert!(!headless(&sandbox, &godot()).output().unwrap().status.success());
    assert_mentions(&sandbox.agent().error("spatial_snapshot", json!({})), &["crashed", "Play in the editor"]);
}

#[test]
fn the_set_up_is_silent_without_stage_and_follows_an_upgrade() {
    let sandbox = newcomer();
    let project = set_up(&sandbox);
    let seen_by_stage = || {
        fs::remove_dir_all(sandbox.path("home/games")).ok();
        let output = headless(&sandbox, &godot()).arg("--once").output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            said.contains("children of the root: 2") && !said.contains("ERROR") && !said.contains("WARNING"),
            "{said}"
        );
        assert!(!fs::read_to_string(project.join("saved.godot")).unwrap().contains("StageLoader"));
        sandbox.path("home/games").exists()
    };
    // As another version left it.
    sandbox.write("home/probe/current.txt", "/old/stage.gdextension");
    assert!(seen_by_stage());

    fs::remove_dir_all(sandbox.path("home/games")).unwrap();
    let tool = sandbox.write("tool.gd", "extends SceneTree\n\nfunc _initialize() -> void:\n\tquit()\n");
    assert!(headless(&sandbox, &godot()).arg("-s").arg(tool).output().unwrap().status.success());
    assert!(!sandbox.path("home/games").exists(), "a script is no game");

    let agent = sandbox.playing(&project);
    assert_eq!(games(&agent).len(), 1, "a launched game loads one probe");
    assert_eq!(column(&agent.call("scene_tree", json!({ "action": "roots" }))["nodes"], "name"), ["Early", "Main"]);
    drop(agent);

    let installation = format!("{FOLDER}/.stage/installation.json");
    sandbox.write(&installation, json!({ "program": "/uninstalled/stage", "home": sandbox.path("home") }).to_string());
    assert!(!seen_by_stage());
    // A teammate's clone has override.cfg at most.
    fs::remove_dir_all(project.join(".stage")).unwrap();
    assert!(!seen_by_stage());
}

#[cfg(target_os = "linux")]
mod exports {
    use super::*;
    use std::io::{BufRead, BufReader};

    /// Whether a process has the probe in its memory, and whether it listens on a port.
    pub fn footprint(pid: u32) -> (bool, bool) {
        let read = |file: &str| fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
        let files = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
        let open: Vec<PathBuf> = files.filter_map(|file| fs::read_link(file.path()).ok()).collect();
        let is_its_listener = |row: &str| {
            let columns: Vec<&str> = row.split_whitespace().collect();
            columns[3] == "0A" && open.contains(&format!("socket:[{}]", columns[9]).into())
        };
        (read("maps").contains("stage_probe"), (read("net/tcp") + &read("net/tcp6")).lines().any(is_its_listener))
    }

    /// It takes in every file that it can, and lands beside `override.cfg` and `.stage/`.
    fn greedy_preset() -> String {
        let folder = std::env::var_os("GODOT_TEMPLATES").map_or_else(|| godot().with_file_name(""), PathBuf::from);
        let templates = ["debug", "release"].map(|kind| {
            let template = folder.join(format!("godot-template-{kind}"));
            assert!(template.exists(), "no {}: run `cargo xtask test`", template.display());
            format!("custom_template/{kind}={}\n", json!(template))
        });
        format!(
            "[preset.0]\nname=\"Linux\"\nplatform=\"Linux\"\nrunnable=true\nexport_filter=\"all_resources\"\n\
             include_filter=\"*.cfg,*.json,*.gd,.stage/*\"\nexclude_filter=\"\"\n\
             [preset.0.options]\nbinary_format/architecture=\"{}\"\n{}",
            std::env::consts::ARCH.replace("aarch64", "arm64"),
            templates.concat()
        )
    }

    #[track_caller]
    fn assert_clean(sandbox: &Sandbox, export: &Path) {
        let pack = fs::read(export.with_extension("pck")).unwrap().escape_ascii().to_string();
        assert!(pack.contains("main.tscn") && pack.contains("override.cfg"));
        for trace in ["StageLoader", "loader.gd", "installation.json", "stage_probe", "gdextension"] {
            assert!(!pack.contains(trace), "{} holds {trace}", export.display());
        }
        let (output, input) = std::io::pipe().unwrap();
        let game = Process(headless(sandbox, export).stdout(input.try_clone().unwrap()).stderr(input).spawn().unwrap());
        let mut lines = BufReader::new(output).lines().map(Result::unwrap);
        let ready = lines.find(|line| line.contains("children") || line.contains("ERROR") || line.contains("WARNING"));
        assert_eq!(ready.unwrap(), "children of the root: 2");
        assert_eq!(footprint(game.0.id()), (false, false), "{}", export.display());
        assert!(!sandbox.path("home/games").exists());
        fs::remove_file(export).unwrap();
    }

    #[test]
    fn hold_no_probe_and_open_no_port() {
        let sandbox = newcomer();
        let project = set_up(&sandbox);
        sandbox.write(&format!("{FOLDER}/export_presets.cfg"), greedy_preset());
        let settings = fs::read_to_string(project.join("project.godot")).unwrap();
        fs::write(project.join("project.godot"), settings + "[application]\nrun/flush_stdout_on_print=true\n").unwrap();
        for kind in ["debug", "release"] {
            let export = project.join(format!("command-{kind}.bin"));
            let output =
                headless(&sandbox, &godot()).arg(format!("--export-{kind}")).arg("Linux").arg(&export).output();
            assert!(export.exists(), "{output:?}");
            assert_clean(&sandbox, &export);
        }
        let editor = Editor::open(&sandbox);
        for kind in ["debug", "release"] {
            let export = project.join(format!("editor-{kind}.bin"));
            editor.order(&format!("export {kind} {}", export.display()));
            fs::set_permissions(&export, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
            assert_clean(&sandbox, &export);
        }
        assert!(!fs::read_to_string(project.join("project.godot")).unwrap().to_lowercase().contains("stage"));
    }
}
