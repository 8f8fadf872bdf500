//! The import's own process.

use super::memo::{Memo, MemoFile, fingerprint};
use super::settings_guard::SettingsGuard;
use super::survey::{self, Survey, survey};
use crate::launch::user_data;
use crate::project::Project;
use crate::wait::wait_until;
use stage_home::Home;
use stage_home::game_dir::DATA_VARIABLE;
use stage_model::{Doing, Failure, Result, fail};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

const IMPORT_LIMIT: Duration = Duration::from_secs(30 * 60);
const NO_BLENDER: &str = "Blender path is invalid";

pub fn work(project: &Path, godot: &Path) -> Result<()> {
    let (home, project) = (Home::locate()?, Project::at(project)?);
    let memo_file = MemoFile::of(&home, &project)?;
    memo_file.lock.lock().doing("take the import lock")?;
    if !memo_file.is_needed(&project, &survey(&project)) {
        return Ok(());
    }
    let versions = || project.files().map(|(path, file)| (path, survey::modified(&file))).collect::<BTreeSet<_>>();
    let before = versions();
    let mut written: Vec<String> = (!project.data_dir().exists()).then(|| "res://.godot/".into()).into_iter().collect();
    let imported = import(&home, godot, &project, &memo_file.lock);
    written.extend(versions().difference(&before).map(|(path, _)| path.clone()));
    // Only the first few are shown, and these two kinds surprise nobody.
    written.sort_by_key(|path| path.ends_with(".import") || path.ends_with(".uid"));
    // What came too late for Godot to see is still to be tried.
    let left = imported.as_ref().ok().map(|tried| {
        let mut left = survey(&project);
        left.reasons.retain(|reason| tried.reasons.contains(reason));
        fingerprint(&left)
    });
    memo_file.write(&Memo { left, outcome: Some(imported.map(|_| written)) })?;
    // A process that Godot started may still have the file open.
    memo_file.lock.unlock().doing("release the import lock")
}

/// Gives what its last run was to mend.
fn import(home: &Home, godot: &Path, project: &Project, lock: &File) -> Result<Survey> {
    let scratch = tempfile::tempdir_in(home.folder("cache")?).doing("create a folder for the import")?;
    let [data, errors, script] = ["data", "errors.txt", "marker.gd"].map(|name| scratch.path().join(name));
    user_data::copy_editor_settings(&data)?;
    fs::write(&script, include_str!("marker.gd")).doing("write a script for the import")?;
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
