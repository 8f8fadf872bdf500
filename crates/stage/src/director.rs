//! What `scene_read` and `scene_edit` share.

use crate::godot::Godot;
use crate::project::Project;
use crate::tool::Call;
use stage_director::Director;
use stage_model::{Failure, Result};
use std::path::Path;

pub fn failure(error: anyhow::Error) -> Failure {
    Failure::new(format!("{error:#}"))
}

/// The project that is named, or that an absolute `scene_path` lies in, or that of the working directory.
pub fn open(call: &Call, project: Option<&str>, scene_path: Option<&str>) -> Result<(Project, Director)> {
    // Only a caller outside any project may pick one by a file's path.
    let may_pick = |path: &&Path| project.is_none() && path.is_absolute() && Project::around_working_dir().is_none();
    let implied = scene_path.map(Path::new).filter(may_pick).and_then(Project::around);
    let project = Project::open(project.or(implied.as_deref().and_then(Path::to_str)))?;
    let (home, root) = (call.caller.home.clone(), project.root.clone());
    let cache = home.folder("cache")?.join("director");
    let director = Director::new(&project.root, &cache, move || Ok(Godot::for_files(&home, &root)?.path));
    Ok((project, director))
}
