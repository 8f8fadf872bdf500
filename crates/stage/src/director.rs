//! What `scene_read` and `scene_edit` share.

use crate::godot::Godot;
use crate::project::Project;
use crate::tool::Call;
use stage_director::Director;
use stage_model::{Failure, Result};
use stage_wire::home::Home;
use std::path::Path;

pub fn failure(error: anyhow::Error) -> Failure {
    Failure::new(format!("{error:#}"))
}

/// The project that is named, or that an absolute `scene_path` lies in, or that of the working directory.
pub fn open(call: &Call, project: Option<&str>, scene_path: Option<&str>) -> Result<(Project, Director)> {
    let folders = scene_path.map(Path::new).filter(|path| path.is_absolute()).into_iter().flat_map(Path::ancestors);
    let around_file = || folders.into_iter().find(|folder| folder.join("project.godot").is_file())?.to_str();
    // Only a caller outside any project may pick one by a file's path.
    let implied = || Project::around_working_dir().is_none().then(around_file).flatten();
    let project = Project::open(project.or_else(implied))?;
    let home = Home::at(call.caller.home.path().into());
    let cache = home.folder("cache")?.join("director");
    let root = project.root.clone();
    let director =
        Director::new(&project.root, &cache, move || Ok(Godot::for_files(&home, &root)?.path)).map_err(failure)?;
    Ok((project, director))
}
