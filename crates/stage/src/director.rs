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

/// The project that is named, or that of the working directory. A caller outside any project may imply one: by an
/// absolute `scene_path`, or by having launched games of only that project.
pub fn open(call: &Call, project: Option<&str>, scene_path: Option<&str>) -> Result<(Project, Director)> {
    let imply = || match scene_path.map(Path::new).filter(|path| path.is_absolute()) {
        Some(path) => Project::around(path),
        None => {
            let memory = call.caller.memory();
            let mut launched = memory.leashes.iter().filter_map(|(game, _)| game.project());
            launched.next().filter(|first| launched.all(|other| other == *first))
        }
    };
    let implied = (project.is_none() && Project::around_working_dir().is_none()).then(imply).flatten();
    let project = Project::open(project.or(implied.as_deref().and_then(Path::to_str)))?;
    let (home, root) = (call.caller.home.clone(), project.root.clone());
    let cache = home.folder("cache")?.join("director");
    let director = Director::new(&project.root, &cache, move || Ok(Godot::for_files(&home, &root)?.path));
    Ok((project, director))
}
