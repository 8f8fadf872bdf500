//! Tells which files a running editor holds a copy of, which it would save over an edit.

use std::path::Path;

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::engine::Godot;
use crate::files::{Files, PROJECT_FILE};
use crate::text::scan::strings;
use crate::text::{Dialect, Document};

/// The editor keeps this list up to date while it runs, and leaves it behind when it quits.
fn last_open_scenes(files: &Files) -> Option<Vec<String>> {
    let text = std::fs::read_to_string(files.settings.data_dir().join("editor/editor_layout.cfg")).ok()?;
    let layout = Document::parse(&text, Dialect::Config).ok()?;
    Some(layout.tagged("EditorNode").filter_map(|(_, section)| section.get("open_scenes")).flat_map(strings).collect())
}

fn same_file(a: &Path, b: &Path) -> bool {
    dunce::canonicalize(a).is_ok_and(|a| dunce::canonicalize(b).is_ok_and(|b| a == b))
}

/// Those of `paths` that a running editor has open.
pub fn open_in_editor<'p>(godot: &Godot, files: &Files, paths: impl Iterator<Item = &'p str>) -> Vec<&'p str> {
    let Some(scenes) = last_open_scenes(files) else { return Vec::new() };
    let open: Vec<&str> =
        paths.filter(|path| *path == PROJECT_FILE || scenes.iter().any(|scene| scene == path)).collect();
    if open.is_empty() {
        return open;
    }
    // The editor holds no lock and leaves no mark, so only its process shows that it runs.
    let (mut system, always) = (System::new(), UpdateKind::Always);
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(always).with_cwd(always).with_exe(always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    if system.processes().values().any(|process| is_editor_of(godot, &files.root, process)) { open } else { Vec::new() }
}

fn is_editor_of(godot: &Godot, root: &Path, process: &Process) -> bool {
    let arguments: Vec<&Path> = process.cmd().iter().map(Path::new).collect();
    let has = |flags: [&str; 2]| flags.iter().any(|flag| arguments.contains(&Path::new(flag)));
    let project_file = arguments.iter().find(|argument| argument.ends_with("project.godot"));
    if !(has(["-e", "--editor"]) || project_file.is_some()) || has(["--import", "--quit"]) {
        return false;
    }
    // Godot enters the project's folder as it starts, but a dialog may take it elsewhere.
    let named = arguments.iter().skip_while(|argument| **argument != Path::new("--path")).nth(1).copied();
    let named = named.or(project_file.and_then(|file| file.parent())).filter(|folder| folder.is_absolute());
    let is_godot = |program: &Path| {
        program.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains("godot"))
            || (godot.find_program)().is_ok_and(|godot| same_file(&godot, program))
    };
    named.or(process.cwd()).is_some_and(|folder| same_file(folder, root)) && process.exe().is_some_and(is_godot)
}
