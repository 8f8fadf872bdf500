//! The two ways in which Stage reaches a user, each tried as that user would, away from the checkout.

use crate::setup;
use anyhow::{Context, Result, ensure};
use std::env;
use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const CLONE: &str = "stage-try-install";

fn program() -> String {
    format!("stage{EXE_SUFFIX}")
}

/// The archive has no folder named by version, so that an upgrade lands where `stage init` found the program.
pub fn archive(sh: &Shell) -> Result<()> {
    cmd!(sh, "cargo build --locked --release --target-dir target").run()?;
    let (kind, program, tar) = (if cfg!(windows) { "zip" } else { "tar.gz" }, program(), setup::tar());
    let archive = sh.create_dir("target/dist")?.join(format!("stage-{}-{OS}-{ARCH}.{kind}", env!("CARGO_PKG_VERSION")));
    cmd!(sh, "{tar} -caf {archive} LICENSE NOTICE -C target/release {program}").run()?;
    let scratch = sh.create_temp_dir()?;
    let installed = sh.create_dir(scratch.path().join("Mes outils"))?;
    cmd!(sh, "{tar} -xf {archive} -C {installed}").run()?;
    try_out(sh, &installed.join(program), scratch.path())?;
    println!("{}", archive.display());
    Ok(())
}

/// A build from nothing, which takes minutes.
pub fn try_install(sh: &Shell) -> Result<()> {
    let scratch = sh.create_temp_dir()?;
    let (clone, root) = (scratch.path().join(CLONE), scratch.path().join("Mes outils"));
    cmd!(sh, "git clone --quiet . {clone}").run()?;
    let url = format!("file:///{}", clone.to_string_lossy().replace('\\', "/").trim_start_matches('/'));
    let outside = sh.push_dir(scratch.path());
    let installed = cmd!(sh, "cargo install --locked --git {url} --root {root} godot-stage").run();
    drop(outside);
    // Cargo's own copies of the checkout go too, or they could hide a dependence on it.
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).context("Cargo sets CARGO_HOME")?;
    let copies =
        ["git/db", "git/checkouts"].iter().flat_map(|kept| sh.read_dir(cargo_home.join(kept)).unwrap_or_default());
    let is_ours = |copy: &PathBuf| copy.file_name().is_some_and(|name| name.to_string_lossy().starts_with(CLONE));
    copies.filter(is_ours).chain([clone]).try_for_each(|copy| sh.remove_path(copy))?;
    installed?;
    try_out(sh, &root.join("bin").join(program()), scratch.path())
}

fn try_out(sh: &Shell, stage: &Path, scratch: &Path) -> Result<()> {
    setup::godot(sh)?;
    let project = sh.create_dir(scratch.join("Jeux vidéo/L'arène d'été"))?;
    for file in sh.read_dir("examples/arena")?.into_iter().filter(|path| path.is_file()) {
        sh.copy_file(file, &project)?;
    }
    let (_folder, _home) = (sh.push_dir(&project), sh.push_env("STAGE_HOME", scratch.join("Données de Zoé")));
    cmd!(sh, "{stage} game --action launch --headless").run()?;
    let snapshot = cmd!(sh, "{stage} spatial_snapshot").ignore_status().read();
    cmd!(sh, "{stage} game --action stop").run()?;
    let snapshot = snapshot?;
    ensure!(snapshot.contains("\"Player\":"), "the snapshot does not show the player: {snapshot}");
    println!("{} launched the example and saw its player.", stage.display());
    Ok(())
}
