//! Running Godot's import, which takes seconds or hours, only when the project has outgrown the last one.
//!
//! It runs in a process of its own, so that it goes on when a call ends or a client gives up.

mod settings_guard;
mod survey;

use super::user_data;
use crate::games::wait_until;
use crate::godot::Godot;
use crate::project::Project;
use crate::tool::Call;
use serde::{Deserialize, Serialize};
use settings_guard::SettingsGuard;
use stage_home::game_dir::DATA_VARIABLE;
use stage_home::replace::write_atomically;
use stage_home::{Home, hash};
use stage_model::{Doing, Failure, Result, fail};
use stage_wire::message::PROGRESS_INTERVAL;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use survey::{Survey, survey};

const IMPORT_LIMIT: Duration = Duration::from_secs(30 * 60);
const NO_BLENDER: &str = "Blender path is invalid";

pub struct Imported {
    /// If an import ran, the files and folders that it added to the project or rewrote.
    pub written: Option<Vec<String>>,
    /// The assets that Godot could not import.
    pub unimported: Vec<String>,
}

/// What a project's last import came to.
#[derive(Default, Serialize, Deserialize)]
struct Memo {
    /// Of what it could not mend, such as a broken image, which is no reason to try again.
    left: Option<u64>,
    /// Until a caller has been told.
    outcome: Option<Result<Vec<String>>>,
}

struct Files {
    memo: PathBuf,
    /// Two imports of one project at once spoil each other.
    lock: File,
}

impl Files {
    fn of(home: &Home, project: &Project) -> Result<Self> {
        let memo = home.swept_folder("cache")?.join(format!("import-{:x}.json", hash(&project.root)));
        Ok(Self { lock: File::create(memo.with_extension("lock")).doing("create the import lock")?, memo })
    }

    fn read(&self) -> Memo {
        fs::read(&self.memo).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    fn write(&self, memo: &Memo) -> Result<()> {
        write_atomically(&self.memo, &serde_json::to_vec(memo).doing("note the import")?)
    }

    fn is_needed(&self, project: &Project, survey: &Survey) -> bool {
        !survey.reasons.is_empty() && (!project.data_dir().exists() || self.read().left != Some(fingerprint(survey)))
    }
}

/// The editor's settings count, since they say where Blender is.
fn fingerprint(survey: &Survey) -> u64 {
    let has_blend = survey.unimported.iter().any(|asset| asset.ends_with(".blend"));
    let settings = has_blend.then(user_data::editor_settings).into_iter().flatten();
    let text: String = settings.filter_map(|file| fs::read_to_string(file).ok()).collect();
    hash((&survey.reasons, text.lines().filter(|line| line.contains("blender")).collect::<Vec<_>>()))
}

/// Past the deadline it fails, and the import goes on.
pub fn ensure(call: &Call, godot: &Godot, project: &Project, deadline: Option<Instant>) -> Result<Imported> {
    let files = Files::of(&call.caller.home, project)?;
    let wait_for = |done: &mut dyn FnMut() -> bool| {
        while !wait_until(PROGRESS_INTERVAL, &mut *done) {
            if !(call.progress)(0, 0) || deadline.is_some_and(|deadline| Instant::now() > deadline) {
                fail!("Godot is still importing the project, in the background. Make this call again to wait for it.");
            }
        }
        Ok(())
    };
    wait_for(&mut || files.lock.try_lock().is_ok())?;
    let mut found = survey(project);
    if files.is_needed(project, &found) {
        files.lock.unlock().doing("release the import lock")?;
        let mut command = super::own_program(&call.caller.home)?;
        command.arg("import").arg(&project.root).arg(&godot.path).stdin(Stdio::null()).stdout(Stdio::null());
        let mut worker = command.spawn().doing("start the import")?;
        let worker = std::thread::spawn(move || worker.wait());
        wait_for(&mut || worker.is_finished() && files.lock.try_lock().is_ok())?;
        if !worker.join().is_ok_and(|status| status.is_ok_and(|status| status.success())) {
            fail!("The project's import was cut short. Make this call again to go on with it.");
        }
        found = survey(project);
    }
    let mut memo = files.read();
    let outcome = memo.outcome.take();
    if outcome.is_some() {
        files.write(&memo)?;
    }
    Ok(Imported { written: outcome.transpose()?, unimported: found.unimported.into_iter().collect() })
}

/// The import's own process.
pub fn work(project: &Path, godot: &Path) -> Result<()> {
    let (home, project) = (Home::locate()?, Project::at(project)?);
    let files = Files::of(&home, &project)?;
    files.lock.lock().doing("take the import lock")?;
    if !files.is_needed(&project, &survey(&project)) {
        return Ok(());
    }
    let versions = || project.files().map(|(path, file)| (path, survey::modified(&file))).collect::<BTreeSet<_>>();
    let before = versions();
    let mut written: Vec<String> = (!project.data_dir().exists()).then(|| "res://.godot/".into()).into_iter().collect();
    let imported = import(&home, godot, &project, &files.lock);
    written.extend(versions().difference(&before).map(|(path, _)| path.clone()));
    // Only the first few are shown, and these two kinds surprise nobody.
    written.sort_by_key(|path| path.ends_with(".import") || path.ends_with(".uid"));
    // What came too late for Godot to see is still to be tried.
    let left = imported.as_ref().ok().map(|tried| {
        let mut left = survey(&project);
        left.reasons.retain(|reason| tried.reasons.contains(reason));
        fingerprint(&left)
    });
    files.write(&Memo { left, outcome: Some(imported.map(|_| written)) })?;
    // A process that Godot started may still have the file open.
    files.lock.unlock().doing("release the import lock")
}

/// Gives what its last run was to mend.
fn import(home: &Home, godot: &Path, project: &Project, lock: &File) -> Result<Survey> {
    let scratch = tempfile::tempdir_in(home.folder("cache")?).doing("create a folder for the import")?;
    let [data, errors, script] = ["data", "errors.txt", "marker.gd"].map(|name| scratch.path().join(name));
    user_data::copy_editor_settings(&data)?;
    fs::write(&script, include_str!("import/marker.gd")).doing("write a script for the import")?;
    let (mut settings, mut lacks_blender) = (SettingsGuard::new(&project.root)?, false);
    let mut run = |lacks_blender: bool| {
        let mut command = Command::new(godot);
        command.args(["--headless", "--import", "--path"]).arg(&project.root).arg("--script").arg(&script);
        command.env(DATA_VARIABLE, &data).envs(lacks_blender.then_some(("STAGE_NO_BLENDER", "1")));
        // As its standard input, the lock lasts as long as the import, even if this process is killed.
        command.stdin(lock.try_clone().doing("share the import lock")?).stdout(Stdio::null());
        command.stderr(File::create(&errors).doing("keep the import's errors")?);
        let mut import = command.spawn().doing("run Godot's import")?;
        let ended = wait_until(IMPORT_LIMIT, || settings.check().is_err() || !matches!(import.try_wait(), Ok(None)));
        import.kill().and_then(|()| import.wait()).ok();
        settings.check()?;
        if !ended {
            fail!("The project's import was ended after 30 minutes. Make this call again to go on with it.");
        }
        Ok::<_, Failure>(String::from_utf8_lossy(&fs::read(&errors).unwrap_or_default()).contains(NO_BLENDER))
    };
    let mut tried = survey(project);
    if run(lacks_blender)? {
        lacks_blender = true;
        run(lacks_blender)?;
    }
    // The files of a plugin's own types are known to Godot only from the run after the one that found the plugin.
    let left = survey(project);
    if left.reasons.iter().any(|(path, _)| !path.ends_with(".blend")) {
        tried = left;
        run(lacks_blender)?;
    }
    if !project.data_dir().exists() {
        fail!("Godot could not import {}. Is the folder writable?", project.root.display());
    }
    Ok(tried)
}
