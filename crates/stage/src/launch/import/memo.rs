//! What a caller and the import's process leave for each other.

use super::survey::Survey;
use crate::launch::user_data;
use crate::project::Project;
use serde::{Deserialize, Serialize};
use stage_home::replace::write_atomically;
use stage_home::{Home, hash, path_hash};
use stage_model::{Doing, Result};
use std::fs::{self, File};
use std::path::PathBuf;

/// What a project's last import came to.
#[derive(Default, Serialize, Deserialize)]
pub struct Memo {
    /// Of what it could not mend, such as a broken image, which is no reason to try again.
    pub left: Option<u64>,
    /// Until a caller has been told.
    pub outcome: Option<Result<Vec<String>>>,
}

pub struct MemoFile {
    path: PathBuf,
    /// Two imports of one project at once spoil each other.
    pub lock: File,
}

impl MemoFile {
    pub fn of(home: &Home, project: &Project) -> Result<Self> {
        let path = home.swept_folder("cache")?.join(format!("import-{:x}.json", path_hash(&project.root)));
        Ok(Self { lock: File::create(path.with_extension("lock")).doing("create the import lock")?, path })
    }

    pub fn read(&self) -> Memo {
        fs::read(&self.path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn write(&self, memo: &Memo) -> Result<()> {
        write_atomically(&self.path, &serde_json::to_vec(memo).doing("note the import")?)
    }

    pub fn is_needed(&self, project: &Project, survey: &Survey) -> bool {
        !survey.reasons.is_empty() && (!project.data_dir().exists() || self.read().left != Some(fingerprint(survey)))
    }
}

/// The editor's settings count, since they say where Blender is.
pub fn fingerprint(survey: &Survey) -> u64 {
    let has_blend = survey.unimported.iter().any(|asset| asset.ends_with(".blend"));
    let settings = has_blend.then(user_data::editor_settings).into_iter().flatten();
    let text: String = settings.filter_map(|file| fs::read_to_string(file).ok()).collect();
    hash((&survey.reasons, text.lines().filter(|line| line.contains("blender")).collect::<Vec<_>>()))
}
