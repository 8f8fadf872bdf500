//! A Godot project on disk, and the few settings that a launch depends on.

pub mod godot;
pub mod workspace;

use stage_director::Settings;
use stage_model::{Doing, Result, fail, suggest};
use std::path::{Path, PathBuf};

const FILE: &str = "project.godot";

pub struct Project {
    pub root: PathBuf,
    pub settings: Settings,
}

impl Project {
    /// `path` is the project's folder, or its `project.godot`.
    pub fn at(path: &Path) -> Result<Self> {
        let mut root = dunce::canonicalize(path).doing(format_args!("open the project {path:?}"))?;
        if root.ends_with(FILE) {
            root.pop();
        }
        if !Self::is_at(&root) {
            fail!("There is no {FILE} in {}.", root.display());
        }
        Ok(Self { settings: Settings::read(&root).doing(format_args!("read {FILE}"))?, root })
    }

    pub fn is_at(folder: &Path) -> bool {
        folder.join(FILE).is_file()
    }

    /// The folder of the project that `path` lies in.
    pub fn around(path: &Path) -> Option<PathBuf> {
        path.ancestors().find(|folder| Self::is_at(folder)).map(PathBuf::from)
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
        stage_home::project_files::walk(&self.root)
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
