//! Finds what the tasks need, and installs what is missing.

use anyhow::{Context, Result, bail};
use std::env;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const GODOT_RELEASE: &str = "4.6.3-stable";
const GDTOOLKIT: &str = "gdtoolkit==4.5.0";

pub fn cache() -> Result<PathBuf> {
    let named = ["XDG_CACHE_HOME", "LOCALAPPDATA"].iter().find_map(env::var_os).map(PathBuf::from);
    named.or_else(|| Some(env::home_dir()?.join(".cache"))).context("there is no home folder")
}

/// Ubuntu has `apt` too, but neither Debian's mirror nor its keys.
fn is_debian() -> bool {
    std::fs::read_to_string("/etc/os-release").is_ok_and(|release| release.lines().any(|line| line == "ID=debian"))
}

/// Leaves `GODOT` set for everything that the shell runs.
pub fn godot(sh: &Shell) -> Result<()> {
    let path = match (env::var_os("GODOT").filter(|named| !named.is_empty()), which::which("godot")) {
        (Some(named), _) => which::which(&named).with_context(|| format!("GODOT is {named:?}"))?,
        (None, Ok(found)) => found,
        (None, Err(_)) if is_debian() => cmd!(sh, "bash tools/install-godot").read()?.into(),
        (None, Err(_)) => official_godot(sh)?,
    };
    sh.set_var("GODOT", std::path::absolute(path)?);
    Ok(())
}

fn official_godot(sh: &Shell) -> Result<PathBuf> {
    let build = match (env::consts::OS, env::consts::ARCH) {
        ("linux", "x86_64") => "linux.x86_64",
        ("linux", "aarch64") => "linux.arm64",
        ("windows", "x86_64") => "win64.exe",
        ("macos", _) => "macos.universal",
        (os, arch) => bail!("there is no official Godot for {os} on {arch}: set GODOT"),
    };
    let (name, folder) = (format!("Godot_v{GODOT_RELEASE}_{build}"), cache()?.join(format!("godot-{GODOT_RELEASE}")));
    let program = folder.join(if cfg!(target_os = "macos") { "Godot.app/Contents/MacOS/Godot" } else { &name });
    if !program.exists() {
        let (url, archive) = (
            format!("https://github.com/godotengine/godot/releases/download/{GODOT_RELEASE}/{name}.zip"),
            folder.join("godot.zip"),
        );
        sh.create_dir(&folder)?;
        cmd!(sh, "curl --fail --location --output {archive} {url}").run()?;
        if cfg!(windows) {
            cmd!(sh, "tar -xf {archive} -C {folder}")
        } else {
            cmd!(sh, "unzip -qo {archive} -d {folder}")
        }
        .run()?;
    }
    Ok(program)
}

/// Installs Debian packages, through `sudo` unless this is root.
pub fn apt(sh: &Shell, packages: &[&str]) -> Result<()> {
    which::which("apt-get").with_context(|| format!("please install {}", packages.join(" and ")))?;
    let as_root = if cmd!(sh, "id -u").read()? == "0" { "env" } else { "sudo" };
    cmd!(sh, "{as_root} apt-get update -qq").run()?;
    Ok(cmd!(sh, "{as_root} env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq {packages...}").run()?)
}

pub fn xvfb(sh: &Shell) -> Result<()> {
    if cfg!(target_os = "linux") && which::which("Xvfb").is_err() { apt(sh, &["xvfb"]) } else { Ok(()) }
}

pub fn gdlint(sh: &Shell) -> Result<PathBuf> {
    let environment = cache()?.join(format!("stage-{}", GDTOOLKIT.replace("==", "-")));
    let programs = environment.join(if cfg!(windows) { "Scripts" } else { "bin" });
    let gdlint = programs.join(Path::new("gdlint").with_extension(env::consts::EXE_EXTENSION));
    if !gdlint.exists() {
        let python = if cfg!(windows) { "python" } else { "python3" };
        if cmd!(sh, "{python} -c 'import ensurepip'").quiet().ignore_stderr().run().is_err() {
            apt(sh, &["python3-venv"])?;
        }
        cmd!(sh, "{python} -m venv {environment}").run()?;
        cmd!(sh, "{programs}/pip install --quiet {GDTOOLKIT}").run()?;
    }
    Ok(gdlint)
}
