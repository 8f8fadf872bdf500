//! `stage doctor`, and how Godot is found.

use crate::init::{newcomer, printed};
use crate::support::*;

#[test]
fn it_passes_a_sound_set_up_and_names_each_remedy() {
    let sandbox = newcomer();
    sandbox.project("cwd", "extends Node3D", "");
    sandbox.write("user/.claude.json", "{}");
    let before = printed(&sandbox, 0, &["doctor"]);
    assert_mentions(
        &before,
        &["ok    Godot: 4.", "note  Play button", "note  Claude Code", "stage init", "ok    Trial"],
    );
    printed(&sandbox, 0, &["init", "--yes"]);
    let after = printed(&sandbox, 0, &["doctor"]);
    assert!(after.lines().all(|line| line.starts_with("ok")), "{after}");
    assert_eq!(sandbox.run(&["game", "--action", "list"]).1["games"], serde_json::json!([]));

    sandbox.write("cwd/main.gd", "extends Node3D\n\nfunc broken(\n");
    sandbox.write("user/.claude.json", r#"{"mcpServers": {"stage": {"command": "/gone/stage"}}}"#);
    std::fs::remove_file(sandbox.path("cwd/override.cfg")).unwrap();
    let broken = printed(&sandbox, 1, &["doctor"]);
    assert_mentions(&broken, &["FAIL  Play button", "FAIL  Claude Code", "/gone/stage", "FAIL  Trial", "main.gd:"]);
    assert_mentions(&printed(&sandbox, 1, &["doctor", "nowhere"]), &["FAIL  Project", "nowhere"]);
    let lost = printed(&sandbox.with_variable("GODOT", "/nowhere"), 1, &["doctor"]);
    assert_mentions(&lost, &["FAIL  Godot", "/nowhere"]);
}

#[cfg(unix)]
#[test]
fn godot_is_found_where_people_keep_it() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = newcomer().with_variable("GODOT", "").with_variable("PATH", "");
    // Stand-ins that only tell their version, each newer than any real one on this machine.
    let install = |place: &str, version: &str| {
        let path = sandbox.write(place, format!("#!/bin/sh\necho {version}\n"));
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    };
    let found = |flags: &[&str]| {
        let (_, report) = sandbox.run(&[&["doctor"], flags].concat());
        report.as_str().unwrap().lines().find(|line| line.contains("Godot:")).unwrap().to_string()
    };
    let library =
        format!("\"libraryfolders\"\n{{\n\t\"1\"\n\t{{\n\t\t\"path\"\t\t\"{}\"\n", sandbox.path("D").display());
    sandbox.write("user/.steam/steam/steamapps/libraryfolders.vdf", library);
    install("user/Downloads/godot_platformer.x86_64", "4.99.stable");
    for (minor, place) in (50..).zip([
        "user/Downloads/Godot_v4.50-stable_linux.x86_64",
        "user/Desktop/Godot_v4.51-stable_mono_linux_x86_64/Godot_v4.51-stable_mono_linux.x86_64",
        "user/Applications/Godot 4.app/Contents/MacOS/Godot",
        "user/.local/share/flatpak/exports/bin/org.godotengine.Godot",
        "user/.local/share/Steam/steamapps/common/Godot Engine/godot.x11.opt.tools.64",
        "D/steamapps/common/Godot Engine/godot.x11.opt.tools.64",
    ]) {
        install(place, &format!("4.{minor}.stable{}", if place.contains("mono") { ".mono" } else { "" }));
        assert_mentions(&found(&[]), &["ok", place]);
    }
    for (features, expected) in [("\"4.52\"", "Godot 4.app"), ("\"4.52\", \"C#\"", "mono")] {
        sandbox.write("cwd/project.godot", format!("[application]\nconfig/features=PackedStringArray({features})\n"));
        assert_mentions(&found(&[]), &["ok", expected]);
    }

    sandbox.write("cwd/project.godot", "");
    install("old/godot", "4.4.1.stable");
    assert_mentions(&found(&["--godot", "../old/godot"]), &["FAIL", "4.4.1", "4.5 or newer"]);
    install("mine/Godot.app/Contents/MacOS/Godot", "4.5.stable");
    found(&["--godot", "../mine/Godot.app"]);
    assert_mentions(&found(&[]), &["ok", "4.5.stable", "as chosen"]);
    std::fs::remove_dir_all(sandbox.path("mine")).unwrap();
    assert_mentions(&found(&[]), &["note", "4.55.stable", "is gone"]);
}
