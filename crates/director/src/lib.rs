//! Director reads and edits a Godot project's `.tscn`, `.tres` and `project.godot` files.
//!
//! It changes text and never saves through the engine, which rewrites a whole scene and silently drops what it cannot
//! load. The user's own Godot is only asked what is valid.

mod edit;
mod engine;
mod files;
mod mentions;
mod node_path;
mod open_editor;
mod reach;
mod read;
mod scene;
mod schema;
mod settings;
mod stale;
mod text;
mod transform;
mod tree;
mod uid;
mod users;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use edit::{Edit, OPS};
pub use engine::global_classes::declared;
pub use files::is_scene;
pub use read::{Outline, Query};
pub use settings::Settings;
pub use uid::{imported_uids, own_uid};

pub struct Director {
    project: PathBuf,
    cache: PathBuf,
    godot: Box<dyn Fn() -> Result<PathBuf>>,
}

impl Director {
    /// `cache` keeps what Godot has said. `godot` finds the program, and is called only once it is needed.
    pub fn new(project: &Path, cache: &Path, godot: impl Fn() -> Result<PathBuf> + 'static) -> Director {
        Director { project: project.into(), cache: cache.into(), godot: Box::new(godot) }
    }
}

/// The `res://` path of the project's file that has this uid, imported or not.
pub fn path_of_uid(project: &Path, uid: &str) -> Option<String> {
    files::Files::open(project).ok()?.path_of_uid(uid)
}

/// A failure that importing the project may mend. Director never imports, as that writes into the project.
#[derive(Debug)]
pub struct MayNeedImport(String);

impl std::fmt::Display for MayNeedImport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for MayNeedImport {}

fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    stage_model::suggest::near_misses(wanted, names, 1).pop()
}

fn suggestion(near: Option<&str>) -> String {
    near.map(|near| format!(". Did you mean {near}?")).unwrap_or_default()
}

fn did_you_mean<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    suggestion(nearest(wanted, names))
}
