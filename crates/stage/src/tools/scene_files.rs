//! What `scene_read` and `scene_edit` share.

use crate::client::call::Call;
use crate::project::Project;
use crate::project::godot::Godot;
use stage_director::Director;
use stage_model::{Failure, Result};
use std::path::Path;

pub fn failure(error: anyhow::Error) -> Failure {
    Failure::new(format!("{error:#}"))
}

/// A caller outside any project may name one by an absolute `scene_path`.
pub fn open(call: &Call, project: Option<&str>, scene_path: Option<&str>) -> Result<(Project, Director)> {
    let by_path = scene_path.map(Path::new).filter(|path| path.is_absolute() && project.is_none());
    let project = match by_path.filter(|_| call.caller.workspace().only_project().is_none()).and_then(Project::around) {
        Some(root) => Project::at(&root)?,
        None => call.caller.project(project)?,
    };
    let (home, root) = (call.caller.home.clone(), project.root.clone());
    let cache = home.folder("cache")?.join("director");
    let director = Director::new(&project.root, &cache, move || Ok(Godot::for_files(&home, &root)?.path));
    Ok((project, director))
}
