use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value as Json, json};
use stage_director::{Director, Edit, Query};

pub const LEVEL: &str = "level.tscn";

fn godot() -> PathBuf {
    let named = std::env::var_os("GODOT").map(PathBuf::from);
    named.or_else(|| which::which("godot").ok()).expect("these tests need Godot: set GODOT, or put godot on PATH")
}

/// A private copy of the fixture project.
pub struct Project {
    pub folder: tempfile::TempDir,
    pub director: Director,
}

impl Project {
    pub fn new() -> Project {
        let folder = tempfile::Builder::new().prefix("my game é ").tempdir().unwrap();
        for file in
            fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/director/fixture")).unwrap().flatten()
        {
            fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
        }
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("director");
        Project { director: Director::new(folder.path(), &cache, || Ok(godot())), folder }
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn text(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::write(self.path(file), text).unwrap();
    }

    /// The edit holds the project's lock until it is dropped.
    #[track_caller]
    pub fn edit(&self, file: &str, ops: Json) -> Edit {
        let edit = self.director.edit(Some(file), ops.as_array().unwrap()).unwrap_or_else(|error| {
            panic!("{error:#}\n{ops}\n{}", fs::read_to_string(self.path(file)).unwrap_or_default())
        });
        edit.commit().unwrap();
        edit
    }

    #[track_caller]
    pub fn refuses(&self, file: &str, op: Json, cause: &str) {
        let Err(error) = self.director.edit(Some(file), std::slice::from_ref(&op)) else { panic!("{op} was accepted") };
        assert!(format!("{error:#}").contains(cause), "{op}: {error:#}");
    }

    pub fn read(&self, query: Query) -> Json {
        let outline = self.director.read(&Query { most_items: 10_000, ..query }).unwrap();
        outline.render(outline.step_count()).into()
    }

    /// By scene and node path: what Godot loads. Any error or warning fails the test.
    #[track_caller]
    pub fn load(&self, scenes: &[&str], properties: &[&str]) -> Json {
        let (loaded, complaints) = self.load_anyhow(scenes, properties);
        assert_eq!(complaints, "");
        loaded
    }

    /// What Godot loads, and its errors and warnings.
    pub fn load_anyhow(&self, scenes: &[&str], properties: &[&str]) -> (Json, String) {
        self.write("wanted.json", &json!({"scenes": scenes, "properties": properties}).to_string());
        // What an import would write, without its seconds.
        let class = |name, base, path| {
            format!(
                r#"{{"class": &"{name}", "base": &"{base}", "path": "res://{path}", "language": &"GDScript", "icon": "", "is_abstract": false, "is_tool": false}}"#
            )
        };
        fs::create_dir_all(self.path(".godot")).unwrap();
        let classes =
            format!("list=[{}, {}]", class("Actor", "Node3D", "actor.gd"), class("Stats", "Resource", "stats.gd"));
        self.write(".godot/global_script_class_cache.cfg", &classes);
        let mut command = Command::new(godot());
        command
            .args(["--headless", "--script", "res://dump.gd", "--log-file", "godot.log"])
            .current_dir(self.folder.path());
        let output = command.env("XDG_DATA_HOME", self.path(".godot")).output().unwrap();
        (serde_json::from_str(&self.text("dump.json")).unwrap(), String::from_utf8_lossy(&output.stderr).into())
    }
}

pub fn set(node: &str, properties: Json) -> Json {
    json!({"op": "node_set", "node": node, "properties": properties})
}

pub fn add(parent: &str, class: &str, name: &str, properties: Json) -> Json {
    json!({"op": "node_add", "parent": parent, "type": class, "name": name, "properties": properties})
}

pub fn rename(node: &str, name: &str) -> Json {
    json!({"op": "node_rename", "node": node, "name": name})
}

pub fn remove(node: &str) -> Json {
    json!({"op": "node_remove", "node": node})
}

pub fn reparent(node: &str, parent: &str) -> Json {
    json!({"op": "node_move", "node": node, "parent": parent})
}

pub fn connect(from: &str, signal: &str, to: &str, method: &str) -> Json {
    json!({"op": "signal_connect", "from": from, "signal": signal, "to": to, "method": method})
}

#[track_caller]
pub fn assert_noted(edit: Edit, words: &[&str]) {
    for words in words {
        assert!(edit.notes.iter().any(|note| note.contains(words)), "no {words:?} in {:#?}", edit.notes);
    }
}

pub fn paths(scene: &Json) -> Vec<&str> {
    scene.as_object().unwrap().keys().map(String::as_str).collect()
}
