//! What a launch gives the game: its arguments, settings, saves and imported assets.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

const PLAIN: &str = "extends Node\n";

fn launch(project: &Path) -> Value {
    json!({ "action": "launch", "project": project, "frozen": true })
}

fn square(side: u32) -> String {
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{side}" height="{side}"><rect width="4" height="4"/></svg>"#
    )
}

#[test]
fn the_game_sees_only_the_arguments_that_it_was_given() {
    let agent = playing("extends Node\nvar at_first = OS.get_cmdline_args()\n");
    let seen = || agent.eval("[at_first, OS.call('get_cmdline_args'), OS.get_cmdline_user_args(), Engine.time_scale]");
    assert_eq!(seen(), json!([[], [], [], 1]));
    let args = json!(["a", "--", "b"]);
    agent.call("game", json!({ "action": "restart", "args": args, "engine_args": ["--time-scale", "2", "--own"] }));
    assert_eq!(seen(), json!([["--own"], ["--own"], args, 2]));
    let export = agent.call("history", json!({ "action": "export" }));
    let scenario = fs::read_to_string(export["path"].as_str().unwrap()).unwrap();
    assert_mentions(&scenario, &[r#"engine_args = ["--time-scale", "2", "--own"]"#]);
}

#[test]
fn a_game_that_saves_its_settings_writes_none_of_stages() {
    let sandbox = crate::init::newcomer();
    let script = "extends Node\nfunc _init():\n\tProjectSettings.save()\nfunc _process(_d):\n\tif OS.get_cmdline_user_args():\n\t\tget_tree().quit()\n";
    let project = sandbox.project("game", script, "[autoload]\nEarly=\"res://main.gd\"");
    let play = || {
        assert!(
            sandbox
                .program(godot())
                .args(["--headless", "--path"])
                .arg(&project)
                .args(["--", "once"])
                .output()
                .unwrap()
                .status
                .success()
        )
    };
    let saved = || fs::read_to_string(project.join("project.godot")).unwrap();
    play();
    let alone = saved();
    crate::init::printed(&sandbox, 0, &["init", "--yes", project.to_str().unwrap()]);
    play();
    assert_eq!(saved(), alone);
    let agent = sandbox.playing(&project);
    assert_eq!(agent.eval("ProjectSettings.get('navigation/world/map_use_async_iterations')"), false);
    assert_eq!(saved(), alone);
}

#[test]
fn settings_with_a_feature_tag_count_as_they_do_in_the_game() {
    let sandbox = Sandbox::new();
    let settings = r#"[application]
config/use_custom_user_dir.editor=true
config/custom_user_dir_name="Shipped"
config/custom_user_dir_name.release="Release"
config/custom_user_dir_name.debug="Work"
run/main_scene.editor="res://other.tscn"
[physics]
common/physics_ticks_per_second.pc=30"#;
    let project = sandbox.project("game", PLAIN, settings);
    sandbox.write("game/other.tscn", "[gd_scene format=3]\n\n[node name=\"Other\" type=\"Node\"]\n");
    let save = sandbox.write("data/Work/save.txt", "level 3");
    let agent = sandbox.playing(&project);
    agent.step(10);
    let read = "[name, FileAccess.get_file_as_string('user://save.txt'), Engine.get_process_frames()]";
    assert_eq!(agent.eval(read), json!(["Other", "level 3", 11]));
    agent.eval("FileAccess.open('user://save.txt', FileAccess.WRITE).store_string('lost')");
    assert_eq!(fs::read_to_string(save).unwrap(), "level 3");
}

#[test]
fn a_project_that_locks_its_settings_is_told_the_line_that_lets_stage_in() {
    let (sandbox, locked) = (Sandbox::new(), "[application]\nconfig/disable_project_settings_override=true");
    let error = sandbox.agent().error("game", launch(&sandbox.project("game", PLAIN, locked)));
    let line = error.split('`').nth(1).unwrap();
    sandbox.playing(&sandbox.project("game", PLAIN, &format!("{locked}\n{line}")));
}

#[test]
fn an_older_asset_is_imported_too_and_what_cannot_be_is_named() {
    let sandbox = Sandbox::new();
    let (project, agent) = (sandbox.project("game", PLAIN, ""), sandbox.agent());
    let icon = sandbox.write("game/icon.svg", square(8));
    sandbox.write("game/broken.png", "no picture");
    sandbox.write("game/house.blend", "BLENDER");
    let settings = fs::read(project.join("project.godot")).unwrap();
    let first = agent.call("game", launch(&project));
    assert_eq!(first["unimported"], json!(["res://broken.png", "res://house.blend"]));
    assert_mentions(first["note"].as_str().unwrap(), &["Blender"]);
    assert_eq!(agent.eval("load('res://icon.svg').get_width()"), 8);
    let again = agent.call("game", json!({ "action": "restart" }));
    assert!(again["imported"].is_null() && again["unimported"] == first["unimported"], "{again}");

    fs::write(&icon, square(16)).unwrap();
    fs::File::options()
        .write(true)
        .open(&icon)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(86400))
        .unwrap();
    agent.call("game", json!({ "action": "restart" }));
    assert_eq!(agent.eval("load('res://icon.svg').get_width()"), 16);
    assert_eq!(fs::read(project.join("project.godot")).unwrap(), settings);
    assert!(!project.join("house.blend.import").exists());
}

/// A project that needs an import, with a plugin that runs this as the editor starts.
fn with_plugin(sandbox: &Sandbox, code: &str) -> std::path::PathBuf {
    let about = "[plugin]\nname=\"Own\"\ndescription=\"\"\nauthor=\"\"\nversion=\"1\"\nscript=\"own.gd\"\n";
    sandbox.write("game/addons/own/plugin.cfg", about);
    sandbox.write("game/addons/own/own.gd", format!("@tool\nextends EditorPlugin\nfunc _enter_tree():\n{code}\n"));
    sandbox.write("game/icon.svg", square(8));
    sandbox.project("game", PLAIN, "[editor_plugins]\nenabled=PackedStringArray(\"res://addons/own/plugin.cfg\")")
}

#[test]
fn an_import_leaves_the_settings_as_they_were_and_names_what_a_plugin_rewrote() {
    let sandbox = Sandbox::new();
    let code = r#"
	ProjectSettings.set_setting("application/config/name", "")
	ProjectSettings.save()
	FileAccess.open("res://notes.txt", FileAccess.WRITE)"#;
    let project = with_plugin(&sandbox, code);
    sandbox.write("game/notes.txt", "mine");
    let settings = fs::read_to_string(project.join("project.godot")).unwrap();
    let imported = sandbox.agent().call("game", launch(&project))["imported"].take();
    assert!(imported[1] == "res://notes.txt" && !imported.to_string().contains("project.godot"), "{imported}");
    assert_eq!(fs::read_to_string(project.join("project.godot")).unwrap(), settings);
}

#[test]
fn a_long_import_outlives_the_call_and_its_server() {
    let sandbox = Sandbox::new();
    let waits = r#"
	DirAccess.make_dir_absolute("res://.started-%d" % OS.get_process_id())
	while FileAccess.file_exists("res://.hold"):
		OS.delay_msec(20)"#;
    let project = with_plugin(&sandbox, waits);
    let hold = sandbox.write("game/.hold", "");
    assert_mentions(&sandbox.agent().error("game", launch(&project)), &["importing", "background", "again"]);
    let settings = fs::read_to_string(project.join("project.godot")).unwrap() + "; edited meanwhile\n";
    fs::write(project.join("project.godot"), &settings).unwrap();
    fs::remove_file(hold).unwrap();
    let agent = sandbox.agent();
    assert_mentions(&agent.call("game", launch(&project))["imported"].to_string(), &["res://.godot/"]);
    assert_eq!(agent.eval("load('res://icon.svg').get_width()"), 8);
    let starts =
        fs::read_dir(&project).unwrap().flatten().filter(|it| it.file_name().to_string_lossy().starts_with(".started"));
    assert_eq!(starts.count(), 1);
    assert_eq!(fs::read_to_string(project.join("project.godot")).unwrap(), settings);
}

/// What a shell script prints, with a small disk of its own at `disk`, and `$0` for Stage.
#[cfg(target_os = "linux")]
fn with_own_disk(sandbox: &Sandbox, options: &str, script: &str) -> String {
    let script = format!("mkdir disk && mount -t tmpfs -o {options} none disk && {{ {script}; }} 2>&1");
    let mut shell = sandbox.program("unshare");
    let output =
        shell.args(["--map-root-user", "--mount", "sh", "-c", &script, env!("CARGO_BIN_EXE_stage")]).output().unwrap();
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into()
}

#[cfg(target_os = "linux")]
#[test]
fn a_home_that_runs_no_programs_is_named_as_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.project("game", PLAIN, "");
    let said = with_own_disk(&sandbox, "noexec", r#"STAGE_HOME=disk "$0" game --action launch --project ../game"#);
    assert_mentions(&said, &["noexec", "STAGE_HOME"]);
}

#[cfg(target_os = "linux")]
#[test]
fn an_export_to_a_full_disk_names_the_cause_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let agent = sandbox.playing(&sandbox.project("game", PLAIN, ""));
    agent.call("history", json!({ "action": "save", "clip": "run" }));
    let script = r#"head -c 4096 /dev/zero > disk/filler; "$0" history --action export --clip run --path disk/new/run.toml; echo left: $(ls -A disk)."#;
    assert_mentions(&with_own_disk(&sandbox, "size=4k", script), &["No space left", "left: filler."]);
}
