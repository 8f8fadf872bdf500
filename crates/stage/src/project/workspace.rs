//! Where a caller stands, and so which project it means when it names none.

use crate::project::Project;
use serde_json::json;
use stage_model::{Result, fail};
use std::env;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const REPOSITORY_MARKS: [&str; 4] = [".git", ".jj", ".hg", ".svn"];
/// How far below a repository's or a client's folder its project may lie.
const DEEPEST_PROJECT: usize = 2;
const LISTED_PROJECTS: usize = 8;

pub struct Workspace {
    working_dir: PathBuf,
    /// The folders that an MCP client has open.
    roots: Vec<PathBuf>,
}

impl Workspace {
    pub fn of_working_dir() -> Self {
        Self::with_roots(Vec::new())
    }

    pub fn with_roots(roots: Vec<PathBuf>) -> Self {
        let roots = roots.into_iter().filter_map(|root| dunce::canonicalize(root).ok()).collect();
        Self { working_dir: dunce::canonicalize(".").unwrap_or_default(), roots }
    }

    /// The projects that the caller stands in.
    pub fn projects(&self) -> Vec<PathBuf> {
        let open: Vec<PathBuf> = self.roots.iter().filter_map(|root| self.project_at(root)).collect();
        // A client can move to another checkout, and leave its server behind in the first.
        match self.project_at(&self.working_dir) {
            Some(started_in) if open.is_empty() || open.contains(&started_in) => vec![started_in],
            _ => open,
        }
    }

    pub fn only_project(&self) -> Option<PathBuf> {
        only(self.projects())
    }

    /// The project at `given`, or else the only one that the caller stands in.
    pub fn open(&self, given: Option<&str>) -> Result<Project> {
        let root = given.map(|given| self.resolve(given)).or_else(|| self.only_project());
        if let Some(root) = root.as_ref().filter(|root| !root.is_dir() || Project::is_at(root)) {
            return Project::at(root);
        }
        let (folder, offered) = match &root {
            Some(folder) => (folder, projects_below(folder, 1)),
            None => (&self.folders()[0], self.candidates()),
        };
        let choices: Vec<_> = offered
            .iter()
            .take(LISTED_PROJECTS)
            .map(|root| format!("\"project\":{}", json!(root.to_string_lossy())))
            .collect();
        let remedy = if choices.is_empty() { "`project`: the folder that has it".into() } else { choices.join(" or ") };
        if root.is_none() && self.projects().len() > 1 {
            fail!("Several projects are open. Pass {remedy}.");
        }
        fail!("There is no project.godot in {}. Pass {remedy}.", folder.display())
    }

    /// Like [`Self::open`], but it is no error if the caller neither names a project nor stands in one.
    pub fn open_if_any(&self, given: Option<&str>) -> Result<Option<Project>> {
        (given.is_some() || self.only_project().is_some()).then(|| self.open(given)).transpose()
    }

    /// The projects nearby, for the caller to choose from.
    pub fn candidates(&self) -> Vec<PathBuf> {
        let at = |folder: &PathBuf| match Project::around(folder) {
            Some(project) => vec![project],
            None => projects_below(folder, if self.holds_one_work(folder) { DEEPEST_PROJECT } else { 1 }),
        };
        self.folders().iter().flat_map(at).collect()
    }

    /// A path as the caller means it, since a server may have been started anywhere.
    pub fn resolve(&self, path: &str) -> PathBuf {
        let readings: Vec<PathBuf> = self.folders().iter().map(|folder| folder.join(path)).collect();
        readings.iter().find(|reading| reading.exists()).unwrap_or(&readings[0]).clone()
    }

    /// Never empty.
    fn folders(&self) -> &[PathBuf] {
        let projects = self.projects();
        let works_where_started = self.roots.is_empty()
            || self.roots.contains(&self.working_dir)
            || self.project_at(&self.working_dir).is_some_and(|project| projects.contains(&project));
        if works_where_started { std::slice::from_ref(&self.working_dir) } else { &self.roots }
    }

    fn project_at(&self, folder: &Path) -> Option<PathBuf> {
        let held = || self.holds_one_work(folder).then(|| only(projects_below(folder, DEEPEST_PROJECT)))?;
        Project::around(folder).or_else(held)
    }

    /// Whether what lies below the folder belongs together, as in a repository and unlike in the home folder.
    fn holds_one_work(&self, folder: &Path) -> bool {
        let home = env::home_dir().and_then(|home| dunce::canonicalize(home).ok()).unwrap_or_default();
        let is_repository = |folder: &Path| REPOSITORY_MARKS.iter().any(|mark| folder.join(mark).exists());
        let mut below_home = folder.ancestors().take_while(|folder| !home.starts_with(folder));
        below_home.any(|above| is_repository(above) || self.roots.iter().any(|root| root == above))
    }
}

/// The project, if they are all the same one.
pub fn only(projects: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    let mut projects = projects.into_iter();
    projects.next().filter(|first| projects.all(|other| other == *first))
}

/// Those of the first level that has any.
fn projects_below(folder: &Path, deepest: usize) -> Vec<PathBuf> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || entry.file_type().is_dir() && !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let at_level = |level| {
        let folders = WalkDir::new(folder).max_depth(level).sort_by_file_name().into_iter().filter_entry(is_shown);
        folders.flatten().map(|entry| entry.into_path()).filter(|path| Project::is_at(path)).collect::<Vec<_>>()
    };
    (1..=deepest).map(at_level).find(|found| !found.is_empty()).unwrap_or_default()
}
