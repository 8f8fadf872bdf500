//! The project's files: which paths are inside it, and how they are read.

mod references;
mod settings;
pub mod uid;

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::errors::suggestion;
use crate::text::{Dialect, Document};
pub use references::References;
pub use settings::Settings;
use uid::Uids;

pub const PROJECT_FILE: &str = "res://project.godot";
const LARGEST_FILE: u64 = 512 << 20;

/// Lives for one call, so what it keeps is never stale.
pub struct Files {
    pub root: PathBuf,
    pub settings: Settings,
    uids: Uids,
}

pub fn extension(path: &str) -> String {
    Path::new(path).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Files {
    pub fn open(project: &Path) -> Result<Files> {
        let open = || {
            let root = dunce::canonicalize(project)?;
            anyhow::Ok(Files { settings: Settings::read(&root)?, root, uids: Uids::default() })
        };
        open().with_context(|| format!("{} has no project.godot that can be read", project.display()))
    }

    /// Where a `res://` path lies, unchecked: for reading what the project itself refers to.
    pub fn disk(&self, path: &str) -> PathBuf {
        self.root.join(path.trim_start_matches("res://").trim_start_matches('/'))
    }

    pub fn res_path(&self, disk: &Path) -> Option<String> {
        let names: Option<Vec<&str>> = disk.strip_prefix(&self.root).ok()?.iter().map(|name| name.to_str()).collect();
        Some(format!("res://{}", names?.join("/")))
    }

    /// The `res://` form of a path that a user gave: that, a `uid://`, relative to the project, or absolute.
    pub fn normalize(&self, given: &str) -> Result<String> {
        if given.starts_with("uid://") {
            return self.path_of_uid(given).with_context(|| format!("no file in the project has {given}"));
        }
        let outside = || anyhow!("{given} is outside the project {}", self.root.display());
        let given = given.replace('\\', "/");
        let joined = if given.starts_with("res://") { self.disk(&given) } else { self.root.join(&given) };
        let mut plain = PathBuf::new();
        for part in joined.components() {
            match part {
                Component::ParentDir => drop(plain.pop()),
                other => plain.push(other),
            }
        }
        let inside = self.res_path(&plain).or_else(|| self.res_path(&follow_links(&plain).ok()?));
        inside.filter(|_| !given.trim_start_matches("res://").contains("://")).ok_or_else(outside)
    }

    /// As [`Files::normalize`], for a path written in the file `from`, where it may be relative.
    pub fn beside(&self, from: &str, written: &str) -> Option<String> {
        let folder = from.rsplit_once('/').map_or("", |(folder, _)| folder);
        self.normalize(&if written.contains("://") { written.into() } else { format!("{folder}/{written}") }).ok()
    }

    /// As [`Files::normalize`], for a file that must be there.
    pub fn existing(&self, given: &str) -> Result<String> {
        let path = self.normalize(given)?;
        if !self.disk(&path).is_file() {
            bail!("{path} does not exist{}", self.suggest(&path));
        }
        Ok(path)
    }

    pub fn suggest(&self, path: &str) -> String {
        let all = self.walk(&[&extension(path)]);
        let name = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
        let names: Vec<String> = all.iter().map(|path| name(path)).collect();
        let near = crate::errors::nearest(&name(path), names.iter().map(String::as_str));
        suggestion(all.iter().find(|other| Some(name(other).as_str()) == near).map(String::as_str))
    }

    /// The real file behind a path, which must be inside the project even after links are followed.
    pub fn confined(&self, path: &str) -> Result<PathBuf> {
        let real = follow_links(&self.disk(path)).with_context(|| format!("{path} cannot be reached"))?;
        ensure!(real.starts_with(&self.root), "{path} is a link to {}, outside the project", real.display());
        Ok(real)
    }

    /// `None` if there is no such file.
    pub fn read(&self, path: &str) -> Result<Option<String>> {
        let disk = self.disk(path);
        match fs::metadata(&disk) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Ok(about) if !about.is_file() => bail!("{path} is not a file"),
            Ok(about) if about.len() > LARGEST_FILE => bail!("{path} is over the limit of {} MB", LARGEST_FILE >> 20),
            _ => {}
        }
        fs::read_to_string(&disk).map(Some).with_context(|| format!("{path} cannot be read as UTF-8 text"))
    }

    /// Empty if it cannot be read.
    pub fn text(&self, path: &str) -> String {
        self.read(path).ok().flatten().unwrap_or_default()
    }

    pub fn document(&self, path: &str, dialect: Dialect) -> Result<Option<Document>> {
        self.read(path)?.map(|text| Document::parse(&text, dialect).context(path.to_owned())).transpose()
    }

    /// The files that Godot sees, with one of these extensions, in a stable order.
    pub fn walk(&self, extensions: &[&str]) -> Vec<String> {
        let paths = stage_home::project_files::walk(&self.root).map(|(path, _)| path);
        let mut paths: Vec<String> = paths.filter(|path| extensions.contains(&extension(path).as_str())).collect();
        paths.sort_unstable();
        paths
    }
}

/// Resolves links in as much of the path as exists.
fn follow_links(path: &Path) -> std::io::Result<PathBuf> {
    let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(path);
    let mut real = dunce::canonicalize(existing)?;
    real.extend(path.strip_prefix(existing).into_iter().flatten());
    Ok(real)
}

/// Size and modification time, to notice a change without reading.
pub fn stamp(path: &Path) -> String {
    fs::metadata(path).map(|about| format!("{} {:?}", about.len(), about.modified().ok())).unwrap_or_default()
}

/// Whether loading the file gives a scene.
pub fn is_scene(path: &str) -> bool {
    ["tscn", "scn", "escn", "glb", "gltf", "blend", "fbx", "dae"].contains(&extension(path).as_str())
}
