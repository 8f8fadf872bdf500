//! `stage init` and its undoing, on agents' settings as people really save them.

use crate::support::*;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

const CLAUDE: &str = "user/.claude.json";
const CURSOR: &str = "user/.cursor/mcp.json";
pub const CODEX: &str = "user/.codex/config.toml";
pub const GEMINI: &str = "user/.gemini/settings.json";
const VS_CODE: &str = match () {
    _ if cfg!(windows) => "data/Code/User/mcp.json",
    _ if cfg!(target_os = "macos") => "user/Library/Application Support/Code/User/mcp.json",
    _ => "config/Code/User/mcp.json",
};
pub const PROGRAM: &str = env!("CARGO_BIN_EXE_stage");

/// A sandbox in which every agent's settings are its own.
pub fn newcomer() -> Sandbox {
    let sandbox = Sandbox::new();
    let user = sandbox.path("user");
    fs::create_dir(&user).unwrap();
    let sandbox = sandbox.with_variable("HOME", user.display()).with_variable("USERPROFILE", user.display());
    ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"].iter().fold(sandbox, |all, name| all.with_variable(name, ""))
}

/// Runs a command that must exit with this status, and gives what it printed.
#[track_caller]
pub fn printed(sandbox: &Sandbox, status: i32, args: &[&str]) -> String {
    let (found, text) = sandbox.run(args);
    assert_eq!(found, status, "{args:?}: {text}");
    text.as_str().unwrap().into()
}

fn with_project() -> Sandbox {
    let sandbox = newcomer();
    sandbox.project("cwd", "extends Node", "");
    sandbox
}

/// Every file and folder but Stage's own.
pub fn everything(sandbox: &Sandbox) -> BTreeMap<PathBuf, Option<String>> {
    let entries = walkdir::WalkDir::new(sandbox.path("")).into_iter().filter_entry(|entry| entry.file_name() != "home");
    let text = |bytes: Vec<u8>| bytes.escape_ascii().to_string();
    entries.flatten().map(|entry| (entry.path().into(), fs::read(entry.path()).ok().map(text))).collect()
}

pub fn text(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.path(file)).unwrap()
}

pub fn servers(sandbox: &Sandbox, file: &str) -> Value {
    let text = text(sandbox, file);
    let root = jsonc_parser::cst::CstRootNode::parse(text.trim_start_matches('\u{feff}'), &Default::default()).unwrap();
    root.to_serde_value().unwrap()[if file == VS_CODE { "servers" } else { "mcpServers" }].take()
}

fn assert_all_registered(sandbox: &Sandbox) {
    for file in [CLAUDE, CURSOR, VS_CODE, GEMINI] {
        let entry = &servers(sandbox, file)["stage"];
        assert_eq!((&entry["command"], &entry["args"]), (&json!(PROGRAM), &json!(["serve"])), "{file}");
    }
    let codex: toml_edit::DocumentMut = text(sandbox, CODEX).parse().unwrap();
    assert_eq!(codex["mcp_servers"]["stage"]["command"].as_str(), Some(PROGRAM));
    assert_eq!(codex["mcp_servers"]["stage"]["args"][0].as_str(), Some("serve"));
}

/// Init, init again, whatever `check` wants, and undo.
pub fn round_trip(sandbox: &Sandbox, flags: &[&str], check: impl FnOnce(&str)) {
    let before = everything(sandbox);
    let said = printed(sandbox, 0, &[&["init", "--yes"], flags].concat());
    let after = everything(sandbox);
    assert!(!printed(sandbox, 0, &[&["init"], flags].concat()).contains("done"));
    assert_eq!(everything(sandbox), after, "a second init changed something");
    check(&said);
    printed(sandbox, 0, &["init", "--undo", "--yes"]);
    assert_eq!(everything(sandbox), before);
}

#[test]
fn a_clean_machine_is_set_up_and_left_clean() {
    let sandbox = with_project();
    let flags = ["claude", "cursor", "vscode", "codex", "gemini"].map(|agent| ["--agent", agent]).concat();
    round_trip(&sandbox, &flags, |said| {
        assert_mentions(said, &[".claude.json", "config.toml", "override.cfg", ".stage"]);
        assert_all_registered(&sandbox);
    });
    round_trip(&sandbox, &[], |said| assert_mentions(said, &["No agent was found", "\"mcpServers\""]));
}

#[test]
fn oddly_saved_settings_keep_what_they_had() {
    let json = "// mine\n{\n\t\"thème\": 1.50, /* why */\n\t\"KEY\": {\n\t\t\"other\": { \"command\": \"x\" }, // keep\n\t},\n}";
    let toml = "# mine\nmodel = 'o3'   # why\n\n[mcp_servers.other]\ncommand = \"x\" # keep\n\n[tui]\nthème = 1";
    let toml = toml.replace("thème", "\"thème\"");
    let savings: [fn(&str) -> String; 4] = [
        |text| format!("{text}\n"),
        |text| text.into(),
        |text| format!("\u{feff}{text}\n").replace('\n', "\r\n"),
        |text| format!("{text}\n\n").replacen('\n', "\r\n", 2),
    ];
    for (kind, saved) in savings.into_iter().enumerate() {
        let sandbox = with_project();
        for file in [CLAUDE, CURSOR, VS_CODE, GEMINI] {
            sandbox.write(file, saved(&json.replace("KEY", if file == VS_CODE { "servers" } else { "mcpServers" })));
        }
        sandbox.write(CODEX, saved(&toml));
        sandbox.write("cwd/override.cfg", saved("; mine\n[display] ; why\nwindow/size/mode=0 ; keep\n; thème"));
        round_trip(&sandbox, &[], |_| {
            assert_all_registered(&sandbox);
            assert_eq!(servers(&sandbox, CURSOR)["other"]["command"], "x");
            for file in [CLAUDE, VS_CODE, CODEX, "cwd/override.cfg"] {
                let text = text(&sandbox, file);
                assert_mentions(&text, &["mine", "why", "keep", "thème", "stage"]);
                let windows = text.starts_with('\u{feff}') && !text.replace("\r\n", "").contains('\n');
                assert_eq!(windows, kind == 2, "{text:?}");
            }
        });
    }
}

#[test]
fn empty_and_terse_settings_are_filled_in() {
    let sandbox = with_project();
    for (file, content) in [(CLAUDE, "{}"), (CURSOR, ""), (VS_CODE, "// none yet\n"), (GEMINI, "{\"mcpServers\":{}}")] {
        sandbox.write(file, content);
    }
    sandbox.write(CODEX, "mcp_servers = { other = { command = \"x\" } }\n");
    round_trip(&sandbox, &[], |_| assert_all_registered(&sandbox));
}

#[test]
fn half_an_emoji_and_a_repeated_key_are_read_as_javascript_reads_them() {
    let odd = r#""history": ["cut \ud83d", "\uDE00 \ud83d\ude00", "C:\\ud83d \uFDD0"]"#;
    let (dead, live) = (r#""mcpServers": {"stage": {"url": "dead"}}"#, "\"mcpServers\": {\n    \"other\": {}\n  }");
    let original = format!("{{\n  \"starts\": 1,\n  {dead},\n  {odd},\n  {live}\n}}\n");
    let sandbox = with_project();
    sandbox.write(CLAUDE, &original);
    round_trip(&sandbox, &[], |_| {
        let written = text(&sandbox, CLAUDE);
        let (before, after) = written.split_once(odd).unwrap();
        assert!(original.starts_with(before), "{written}");
        assert_mentions(after, &["other", "serve"]);
        assert_mentions(&printed(&sandbox, 0, &["doctor"]), &["Claude Code: registered"]);
    });
    printed(&sandbox, 0, &["init", "--yes"]);
    sandbox.write(CLAUDE, text(&sandbox, CLAUDE).replacen('1', "2", 1));
    printed(&sandbox, 0, &["init", "--undo", "--yes"]);
    assert_eq!(text(&sandbox, CLAUDE), original.replacen('1', "2", 1));
}

#[test]
fn an_entry_made_by_hand_keeps_its_options() {
    let sandbox = with_project();
    let by_hand =
        |command| json!({ "mcpServers": { "stage": { "command": command, "args": ["serve", "--read-only"] } } });
    sandbox.write(CLAUDE, by_hand(PROGRAM).to_string());
    sandbox.write(CURSOR, by_hand("/gone/stage").to_string());
    round_trip(&sandbox, &[], |said| {
        assert_mentions(said, &["Claude Code: already set up", "Cursor: update"]);
        for file in [CLAUDE, CURSOR] {
            assert_eq!(servers(&sandbox, file), by_hand(PROGRAM)["mcpServers"]);
        }
    });
}

#[test]
fn undo_keeps_what_others_wrote_since() {
    let sandbox = with_project();
    let files = [
        (CLAUDE, "{\n  \"starts\": 1,\n  \"mcpServers\": {\n    \"other\": {}\n  }\n}\n"),
        (CODEX, "starts = 1\n"),
        ("cwd/override.cfg", "[game]\nstarts=1\n"),
    ];
    files.iter().for_each(|(file, content)| drop(sandbox.write(file, content)));
    printed(&sandbox, 0, &["init", "--yes"]);
    files.iter().for_each(|(file, _)| drop(sandbox.write(file, text(&sandbox, file).replacen('1', "22", 1))));
    printed(&sandbox, 0, &["init", "--undo", "--yes"]);
    for (file, content) in files {
        assert_eq!(text(&sandbox, file), content.replace('1', "22"));
    }
}

#[test]
fn what_cannot_be_merged_is_named_and_left_alone() {
    let sandbox = newcomer();
    sandbox.project("cwd", "extends Node", "[application]\nconfig/project_settings_override=\"user://options.cfg\"");
    sandbox.write(CLAUDE, "{\n\"a\": 1\n\"b\": 2}");
    sandbox.write(CURSOR, r#"{"mcpServers": {"stage": {"url": "https://staging.invalid"}}}"#);
    sandbox.write(VS_CODE, r#"{"servers": []}"#);
    sandbox.write(GEMINI, b"\xff\xfe{\0}\0");
    sandbox.write(CODEX, "a = 1\ntoken = secret\n");
    let before = everything(&sandbox);
    let said = printed(&sandbox, 1, &["init", "--yes"]);
    assert_mentions(
        &said,
        &["line 2", "something else", "servers is not an object", "UTF-8", "options.cfg", "stage run"],
    );
    assert!(said.matches("FAIL").count() == 6 && !said.contains("secret"), "{said}");
    assert_eq!(everything(&sandbox), before);
}

#[test]
fn without_yes_or_a_terminal_it_only_tells() {
    let sandbox = with_project();
    sandbox.write(CLAUDE, "{}");
    let before = everything(&sandbox);
    assert_mentions(&printed(&sandbox, 2, &["init"]), &[".claude.json", "override.cfg", "--yes"]);
    assert_eq!(everything(&sandbox), before);
}

#[test]
fn agents_keep_stage_until_the_last_project_is_undone() {
    let sandbox = with_project();
    sandbox.write(CLAUDE, "{}");
    let second = sandbox.project("second", "extends Node", "");
    printed(&sandbox, 0, &["init", "--yes"]);
    // As if a teammate had committed it.
    let shared = text(&sandbox, "cwd/override.cfg");
    sandbox.write("second/override.cfg", &shared);
    printed(&sandbox, 0, &["init", "--yes", second.to_str().unwrap()]);
    assert_mentions(&printed(&sandbox, 0, &["init", "--undo", "--yes"]), &["second", "still set up"]);
    assert!(servers(&sandbox, CLAUDE)["stage"].is_object() && !sandbox.path("cwd/.stage").exists());
    printed(&sandbox, 0, &["init", "--undo", "--yes", second.to_str().unwrap()]);
    assert_eq!((text(&sandbox, CLAUDE), text(&sandbox, "second/override.cfg")), ("{}".into(), shared));
}

#[cfg(unix)]
#[test]
fn a_linked_private_file_stays_linked_and_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = with_project();
    let real = sandbox.write("dotfiles/claude.json", "{}");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, sandbox.path(CLAUDE)).unwrap();
    round_trip(&sandbox, &[], |_| {
        assert!(sandbox.path(CLAUDE).is_symlink() && text(&sandbox, "dotfiles/claude.json").contains("serve"));
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    });
}
