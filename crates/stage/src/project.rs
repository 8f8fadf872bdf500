//! A Godot project on disk, and the few settings that a launch depends on.

use stage_director::Settings;
use stage_model::{Doing, Result, fail, suggest};
use std::env;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const FILE: &str = "project.godot";

pub struct Project {
    pub root: PathBuf,
    pub settings: Settings,
}

impl Project {
    /// The project at `given`, or else the one that the working directory is in or holds.
    pub fn open(given: Option<&str>) -> Result<Self> {
        let root = match given {
            Some(given) => {
                let path = dunce::canonicalize(given).doing(format_args!("open the project {given:?}"))?;
                if path.ends_with(FILE) { path.with_file_name("") } else { path }
            }
            None => Self::around_working_dir().or_else(|| dunce::canonicalize(".").ok()).unwrap_or_default(),
        };
        if !root.join(FILE).is_file() {
            let below: Vec<String> =
                projects_below(&root).iter().take(8).map(|path| path.display().to_string()).collect();
            let found = if below.is_empty() { String::new() } else { format!(" Below it are: {}.", below.join(", ")) };
            fail!("There is no {FILE} in {}. Pass `project`: the folder that has it.{found}", root.display());
        }
        let root: PathBuf = root.components().collect();
        Ok(Self { settings: Settings::read(&root).doing(format_args!("read {FILE}"))?, root })
    }

    /// Like [`Self::open`], but it is no error if none is given and none is around.
    pub fn if_any(given: Option<&str>) -> Result<Option<Self>> {
        (given.is_some() || Self::around_working_dir().is_some()).then(|| Self::open(given)).transpose()
    }

    /// The folder of the project that `path` lies in.
    pub fn around(path: &Path) -> Option<PathBuf> {
        path.ancestors().find(|folder| folder.join(FILE).is_file()).map(PathBuf::from)
    }

    pub fn around_working_dir() -> Option<PathBuf> {
        let here = dunce::canonicalize(env::current_dir().ok()?).ok()?;
        Self::around(&here).or_else(|| <[PathBuf; 1]>::try_from(projects_below(&here)).ok().map(|[only]| only))
    }

    /// A string without its quotes, or any other value as written.
    pub fn setting(&self, key: &str) -> Option<String> {
        self.settings.get(key)
    }

    pub fn uses_csharp(&self) -> bool {
        self.setting("application/config/features").is_some_and(|features| features.contains("\"C#\""))
    }

    /// Where Godot keeps what it has imported.
    pub fn data_dir(&self) -> PathBuf {
        self.settings.data_dir()
    }

    /// The files that Godot's own scan would see, each with its `res://` path.
    pub fn files(&self) -> impl Iterator<Item = (String, PathBuf)> {
        stage_wire::project_files::walk(&self.root)
    }

    /// The scene to start, as Godot takes it.
    pub fn scene(&self, given: Option<&str>) -> Result<String> {
        let Some(scene) = given
            .map(String::from)
            .or_else(|| self.setting("application/run/main_scene"))
            .filter(|scene| !scene.is_empty())
        else {
            fail!("The project has no main scene. Pass `scene`.");
        };
        if scene.starts_with("uid://") {
            // Given a uid that no scene has, Godot would start with an empty tree.
            return match stage_director::path_of_uid(&self.root, &scene).filter(|path| stage_director::is_scene(path)) {
                Some(path) => Ok(path),
                None => fail!("No scene of the project has the id {scene}. Pass `scene` as a path."),
            };
        }
        let path = Path::new(scene.strip_prefix("res://").unwrap_or(&scene));
        let relative = path.strip_prefix(&self.root).unwrap_or(path);
        let scene = format!("res://{}", relative.to_string_lossy().replace('\\', "/"));
        if !self.root.join(relative).is_file() || !scene.ends_with("scn") {
            let scenes: Vec<String> = self.files().map(|(path, _)| path).filter(|path| path.ends_with("scn")).collect();
            fail!("{}", suggest::unknown("scene", &scene, scenes.iter().map(String::as_str)));
        }
        Ok(scene)
    }
}

/// One level only, since this runs before every call that names no game.
fn projects_below(folder: &Path) -> Vec<PathBuf> {
    let children = WalkDir::new(folder).min_depth(1).max_depth(1).into_iter().flatten().take(200);
    children
        .filter(|child| child.file_type().is_dir())
        .map(|child| child.into_path())
        .filter(|child| child.join(FILE).is_file())
        .collect()
}
