//! Director reads and edits a Godot project's `.tscn`, `.tres` and `project.godot` files.
//!
//! It changes text and never saves through the engine, which rewrites a whole scene and silently drops what it cannot
//! load. The user's own Godot is only asked what is valid.

// A module uses only those in the groups above its own.
mod errors;
mod node_path;
mod text;

mod files;

mod engine;
mod scene;

mod project;

mod schema;
mod transform;

mod json_view;

mod edit;
mod read;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value as Json;

pub use edit::{Edit, OPS, op_parameters, op_usage};
use engine::Godot;
pub use engine::global_classes::declared;
pub use errors::MayNeedImport;
pub use files::uid::{imported_uids, own_uid};
pub use files::{Settings, is_scene};
pub use read::{Outline, Query};

pub struct Director {
    project: PathBuf,
    godot: Godot,
}

impl Director {
    /// `cache` keeps what Godot has said. `godot` finds the program, and is called only once it is needed.
    pub fn new(project: &Path, cache: &Path, godot: impl Fn() -> Result<PathBuf> + 'static) -> Director {
        Director { project: project.into(), godot: Godot { find_program: Box::new(godot), cache: cache.into() } }
    }

    pub fn read(&self, query: &Query) -> Result<Outline> {
        read::outline(&self.project, &self.godot, query)
    }

    /// Applies `ops` to the scene or resource at `scene_path`, and `project_set` ops to `project.godot`.
    pub fn edit(&self, scene_path: Option<&str>, ops: &[Json]) -> Result<Edit> {
        edit::prepare(&self.project, &self.godot, scene_path, ops)
    }
}

/// The `res://` path of the project's file that has this uid, imported or not.
pub fn path_of_uid(project: &Path, uid: &str) -> Option<String> {
    files::Files::open(project).ok()?.path_of_uid(uid)
}
