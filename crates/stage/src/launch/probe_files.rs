//! The probe that this program carries, unpacked where a game can load it.

use stage_model::Result;
use stage_wire::home::{Home, write_atomically};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/probe"));

/// Returns the `.gdextension` file. The folder is named by content, so versions never overwrite each other.
pub fn unpack(home: &Home) -> Result<PathBuf> {
    let folder = home.folder(concat!("probe/", env!("STAGE_PROBE_HASH")))?;
    let (extension, library) = (folder.join("stage.gdextension"), format!("{DLL_PREFIX}stage_probe{DLL_SUFFIX}"));
    if !folder.join(&library).exists() {
        write_atomically(&folder.join(&library), LIBRARY)?;
    }
    if !extension.exists() {
        let text =
            include_str!("stage.gdextension").replace("SYSTEM", std::env::consts::OS).replace("LIBRARY", &library);
        write_atomically(&extension, text.as_bytes())?;
    }
    Ok(extension)
}

/// The script that loads the probe. It stands in for the project's main loop, so it extends that.
pub fn boot_script(main_loop: &str) -> String {
    include_str!("boot.gd").replacen("extends SceneTree", &format!("extends {main_loop}"), 1)
}
