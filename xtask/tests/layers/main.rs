//! Modules import only downward.

mod imports;

use std::fs;
use std::path::Path;

#[track_caller]
fn assert_layered(name: &str, layers: &[&[&str]]) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates").join(name).join("src");
    let faults = imports::faults(&source, layers);
    assert!(faults.is_empty(), "in crates/{name}:\n{}", faults.join("\n"));
}

#[test]
fn the_program_is_layered() {
    assert_layered(
        "stage",
        &[
            &["cli"],
            &["mcp"],
            &["tools"],
            &["scenario", "setup"],
            &["launch"],
            &["client"],
            &["project", "parameters", "reply", "wait"],
        ],
    );
}

#[test]
fn the_probe_is_layered() {
    assert_layered(
        "probe",
        &[
            &["startup"],
            &["server"],
            &["tools"],
            &["runtime"],
            &["input", "events"],
            &["display", "clock"],
            &["physics"],
            &["objects"],
            &["index"],
            &["engine"],
        ],
    );
    assert_layered(
        "probe-core",
        &[
            &["clips"],
            &["shared"],
            &["callers", "cursors", "project_scan", "recorder", "rewriting"],
            &["lock", "panics", "patience"],
        ],
    );
}

#[test]
fn director_is_layered() {
    assert_layered(
        "director",
        &[
            &["edit", "read"],
            &["json_view"],
            &["schema", "transform"],
            &["project"],
            &["scene", "engine"],
            &["files"],
            &["text", "node_path", "errors"],
        ],
    );
}

#[test]
fn the_wire_is_layered() {
    assert_layered("wire", &[&["message"], &["tools"], &["free", "shot", "framing", "remote"]]);
}

#[test]
fn the_home_is_layered() {
    assert_layered(
        "home",
        &[
            &["clips", "saves", "transcript", "log_file"],
            &["home"],
            &["game_dir"],
            &["replace", "hash", "project_files"],
        ],
    );
}

#[test]
fn upward_imports_circles_and_unplaced_modules_are_found() {
    let source = tempfile::tempdir().unwrap();
    fs::create_dir(source.path().join("high")).unwrap();
    for (file, code) in [
        ("lib.rs", "use crate::high::Top;"),
        ("high.rs", "use crate::{high::one::One, low::{self, Low}};"),
        ("high/one.rs", "use super::{Top, two::Two};"),
        ("high/two.rs", "mod tests { use super::super::one; }"),
        ("low.rs", "// crate::stray::Comment\npub(crate) fn low() { println!(\"{}\", crate::high::NAME) }"),
        ("stray.rs", "use crate::low::Low;"),
    ] {
        fs::write(source.path().join(file), code).unwrap();
    }
    assert_eq!(
        imports::faults(source.path(), &[&["high"], &["low", "gone"]]),
        [
            "a circle: high::one -> high::two -> high::one",
            "gone is no module",
            "low uses high::NAME, which is above it",
            "stray is in no layer",
        ]
    );
}
