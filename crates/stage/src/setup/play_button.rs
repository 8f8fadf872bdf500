//! Getting the probe into games that the editor starts.
//!
//! `override.cfg` names a second settings file, for the feature `editor_runtime` alone, which no export has. Godot
//! passes over that file in silence where it is missing, and neither scans nor exports its hidden folder. So
//! `override.cfg` may be committed or shipped, and all that belongs to this machine stays in `.stage/`.

use super::shared_file::SharedFile;
use super::{Change, Installation, same_file};
use crate::project::Project;
use serde_json::Value;
use stage_model::{Doing, Result, fail};
use std::fs;
use std::path::Path;

const FOLDER: &str = ".stage";
const INSTALLATION: &str = "installation.json";
const OWN_OVERRIDE: &str = "application/config/project_settings_override";
const HOOK: &str = "\
; Lets Stage see games run from the editor. Does nothing in an export, or without `stage init`.
[application]
config/project_settings_override.editor_runtime=\"res://.stage/editor.cfg\"
";
const FILES: [(&str, &str); 3] =
    [(".gitignore", "*\n"), ("editor.cfg", include_str!("editor.cfg")), ("loader.gd", include_str!("loader.gd"))];

pub fn is_set_up(project: &Path) -> bool {
    project.join(FOLDER).join(INSTALLATION).exists()
}

fn open(project: &Project) -> Result<SharedFile> {
    SharedFile::open(project.root.join("override.cfg"), project.root.join(FOLDER).join("undo.json"))
}

fn hook(project: &Project) -> Option<String> {
    project.setting(&format!("{OWN_OVERRIDE}.editor_runtime"))
}

fn check_possible(project: &Project) -> Result<()> {
    let ours = hook(project).is_some_and(|file| file.contains(FOLDER));
    let own = ["", ".editor", ".debug", ".editor_runtime"]
        .iter()
        .filter_map(|feature| project.setting(&format!("{OWN_OVERRIDE}{feature}")))
        .find(|file| !file.is_empty() && !file.contains(FOLDER));
    let remedy = "Play with `stage run` instead; agents can launch the game as ever.";
    match own {
        Some(own) if ours => fail!(
            "Stage's lines in override.cfg keep the editor's games from reading {own}. Remove them with `stage init --undo`."
        ),
        Some(own) => fail!("The project reads settings from {own}, and Godot takes only one such file. {remedy}"),
        None if project
            .setting("application/config/disable_project_settings_override")
            .is_some_and(|on| on == "true") =>
        {
            fail!("The project turns override.cfg off (disable_project_settings_override). {remedy}")
        }
        None => Ok(()),
    }
}

/// Whether Play loads this Stage. An older loader counts, so that an upgrade needs no second `init`.
pub fn works(project: &Project, stage: &Installation) -> Result<bool> {
    check_possible(project)?;
    let folder = project.root.join(FOLDER);
    let found = fs::read(folder.join(INSTALLATION)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let is_this = |found: Installation| same_file(&found.program, &stage.program) && found.home == stage.home;
    Ok(hook(project).is_some()
        && found.is_some_and(is_this)
        && FILES.iter().all(|(name, _)| folder.join(name).exists()))
}

/// `None` if there is nothing to do.
pub fn set_up(project: &Project, stage: &Installation) -> Result<Option<Change>> {
    if works(project, stage)? {
        return Ok(None);
    }
    let (folder, installation) = (project.root.join(FOLDER), serde_json::to_string(stage).doing("name this program")?);
    let settings = hook(project).is_none().then(|| open(project)).transpose()?;
    let mut description = format!("write {} (Git ignores it)", folder.display());
    description.extend(settings.iter().map(|file| format!(", and add three lines to {}", file.path.display())));
    Ok(Some(Change::new(description, move || {
        // The loader comes before the settings that name it, should a game start meanwhile.
        let mut files = FILES.into_iter().chain([(INSTALLATION, installation.as_str())]).rev();
        fs::create_dir_all(&folder)
            .and_then(|()| files.try_for_each(|(name, text)| fs::write(folder.join(name), text)))
            .doing(format_args!("write in {}", folder.display()))?;
        settings.map_or(Ok(()), |file| {
            let gap = if file.text().is_empty() || file.text().ends_with('\n') { "" } else { "\n" };
            let text = [file.text(), gap, HOOK].concat();
            file.change(&text, Value::Null)
        })
    })))
}

/// `None` if there is nothing to do. Lines in `override.cfg` that came from a teammate stay.
pub fn take_back(project: &Project) -> Result<Option<Change>> {
    if !is_set_up(&project.root) {
        return Ok(None);
    }
    let (folder, settings) = (project.root.join(FOLDER), Some(open(project)?).filter(|file| file.previous().is_some()));
    let mut description = format!("remove {}", folder.display());
    description.extend(settings.iter().map(|file| format!(", and Stage's lines from {}", file.path.display())));
    Ok(Some(Change::new(description, move || {
        if let Some(file) = settings {
            let text = without_hook(file.text());
            file.undo(&text)?;
        }
        for name in FILES.map(|(name, _)| name).into_iter().chain([INSTALLATION]) {
            fs::remove_file(folder.join(name)).ok();
        }
        fs::remove_dir(&folder).ok();
        Ok(())
    })))
}

/// The hook's heading stays if settings were added under it.
fn without_hook(text: &str) -> String {
    let is_hook = |line: &&str| HOOK.lines().any(|own| own == line.trim() && !own.starts_with('['));
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    if let Some(comment) = lines.iter().position(is_hook) {
        lines.retain(|line| !is_hook(line));
        let mut rest = lines.iter().skip(comment).map(|line| line.trim());
        if rest.next() == Some("[application]")
            && rest.find(|line| !line.is_empty()).is_none_or(|line| line.starts_with('['))
        {
            lines.remove(comment);
        }
    }
    lines.concat()
}
