//! The probe that this program carries, unpacked where a game can load it.

use stage_home::Home;
use stage_home::replace::write_atomically;
use stage_model::Result;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/probe"));

/// Returns the `.gdextension` file. The folder is named by content, so versions never overwrite each other.
pub fn unpack(home: &Home) -> Result<PathBuf> {
    let folder = home.folder(concat!("probe/", env!("STAGE_PROBE_HASH")))?;
    check_that_programs_run(&folder)?;
    let (extension, library) = (folder.join("stage.gdextension"), format!("{DLL_PREFIX}stage_probe{DLL_SUFFIX}"));
    let text = include_str!("stage.gdextension").replace("SYSTEM", std::env::consts::OS).replace("LIBRARY", &library);
    write_unless(Path::exists, &folder.join(&library), LIBRARY)?;
    write_unless(Path::exists, &extension, text.as_bytes())?;
    Ok(extension)
}

/// Or Godot would only say that it did not find the library.
#[cfg(target_os = "linux")]
fn check_that_programs_run(folder: &Path) -> Result<()> {
    use rustix::fs::{StatVfsMountFlags, statvfs};
    if statvfs(folder).is_ok_and(|disk| disk.f_flag.contains(StatVfsMountFlags::NOEXEC)) {
        stage_model::fail!(
            "{} is on a disk mounted noexec, so no game can load Stage from it. Set STAGE_HOME to a folder on another.",
            folder.display()
        );
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn check_that_programs_run(_: &Path) -> Result<()> {
    Ok(())
}

/// Instances of a game start together, and Windows cannot replace a file that the quickest has written and opened.
fn write_unless(is_written: impl Fn(&Path) -> bool, path: &Path, bytes: &[u8]) -> Result<()> {
    if is_written(path) {
        return Ok(());
    }
    write_atomically(path, bytes).or_else(|failure| if is_written(path) { Ok(()) } else { Err(failure) })
}

/// Run by each game that the editor starts, which so gets the probe of whichever Stage is installed now.
pub fn prepare_for_editor() -> Result<()> {
    let home = Home::locate()?;
    let extension = unpack(&home)?.to_string_lossy().into_owned();
    let is_current = |pointer: &Path| std::fs::read_to_string(pointer).is_ok_and(|named| named == extension);
    write_unless(is_current, &home.path().join("probe/current.txt"), extension.as_bytes())
}

/// The script that loads the probe. It stands in for the project's main loop, so it extends that.
pub fn boot_script(main_loop: &str) -> String {
    include_str!("boot.gd").replacen("extends SceneTree", &format!("extends {main_loop}"), 1)
}
