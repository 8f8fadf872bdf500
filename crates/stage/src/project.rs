//! A Godot project on disk, and the few settings that a launch depends on.

use stage_model::{Doing, Result, fail, suggest};
use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};
use walkdir::WalkDir;

const FILE: &str = "project.godot";

pub struct Project {
    pub root: PathBuf,
    /// By `section/key`, as written.
    settings: HashMap<String, String>,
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
        let mut settings = HashMap::new();
        read_settings(
            &String::from_utf8_lossy(&fs::read(root.join(FILE)).doing(format_args!("read {FILE}"))?),
            &mut settings,
        );
        read_settings(
            &String::from_utf8_lossy(&fs::read(root.join("override.cfg")).unwrap_or_default()),
            &mut settings,
        );
        Ok(Self { root: root.components().collect(), settings })
    }

    /// Like [`Self::open`], but it is no error if none is given and none is around.
    pub fn if_any(given: Option<&str>) -> Result<Option<Self>> {
        (given.is_some() || Self::around_working_dir().is_some()).then(|| Self::open(given)).transpose()
    }

    pub fn around_working_dir() -> Option<PathBuf> {
        let here = dunce::canonicalize(env::current_dir().ok()?).ok()?;
        let above = here.ancestors().find(|folder| folder.join(FILE).is_file()).map(PathBuf::from);
        above.or_else(|| <[PathBuf; 1]>::try_from(projects_below(&here)).ok().map(|[only]| only))
    }

    /// A string without its quotes, or any other value as written.
    pub fn setting(&self, key: &str) -> Option<String> {
        let written = self.settings.get(key)?;
        Some(
            stage_value::parse(written)
                .ok()
                .and_then(|value| value.as_str().map(String::from))
                .unwrap_or_else(|| written.clone()),
        )
    }

    pub fn physics_rate(&self) -> u32 {
        self.setting("physics/common/physics_ticks_per_second").and_then(|rate| rate.parse().ok()).unwrap_or(60)
    }

    pub fn uses_csharp(&self) -> bool {
        self.setting("application/config/features").is_some_and(|features| features.contains("\"C#\""))
    }

    /// Where Godot keeps what it has imported.
    pub fn data_dir(&self) -> PathBuf {
        let visible = self
            .setting("application/config/use_hidden_project_data_directory")
            .is_some_and(|hidden| hidden == "false");
        self.root.join(if visible { "godot" } else { ".godot" })
    }

    /// The files that Godot's own scan would see, each with its `res://` path.
    pub fn files(&self) -> impl Iterator<Item = (String, PathBuf)> {
        stage_wire::project_files::walk(&self.root)
    }

    /// Given a uid that no scene has, Godot would start with an empty tree.
    fn scene_with_uid(&self, uid: &str) -> Result<String> {
        let imported = stage_director::imported_uids(&self.data_dir())
            .into_iter()
            .filter(|(id, _)| stage_director::spell_uid(*id) == uid);
        let imported = imported.map(|(_, path)| (path.clone(), self.root.join(path.trim_start_matches("res://"))));
        let has_it = |(path, file): &(String, PathBuf)| {
            if path.ends_with(".tscn") { first_line(file).contains(&format!("\"{uid}\"")) } else { file.is_file() }
        };
        match imported.chain(self.files().filter(|(path, _)| path.ends_with(".tscn"))).find(has_it) {
            Some((path, _)) => Ok(path),
            None => fail!("No scene of the project has the id {uid}. Pass `scene` as a path."),
        }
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
            return self.scene_with_uid(&scene);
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

fn read_settings(text: &str, settings: &mut HashMap<String, String>) {
    let (mut section, mut open): (&str, Option<(String, String)>) = ("", None);
    for line in text.trim_start_matches('\u{feff}').lines() {
        let (key, value) = match (open.take(), line.trim()) {
            (Some((key, value)), _) => (key, format!("{value}\n{line}")),
            (None, heading) if heading.starts_with('[') => {
                section = heading[1..].split(']').next().unwrap_or_default();
                continue;
            }
            (None, entry) => match entry.split_once('=').filter(|_| !entry.starts_with(';')) {
                Some((key, value)) => (format!("{section}/{}", key.trim()), value.trim().into()),
                None => continue,
            },
        };
        // A description may run over several lines, and hold anything.
        if value.starts_with('"') && value.replace("\\\\", "").replace("\\\"", "").matches('"').count() == 1 {
            open = Some((key, value));
        } else {
            settings.insert(key, value);
        }
    }
}

/// Of a scene or resource, where its uid is.
pub fn first_line(path: &Path) -> String {
    File::open(path).ok().and_then(|file| BufReader::new(file.take(1024)).lines().next()?.ok()).unwrap_or_default()
}
