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
        unpack_official(sh, &format!("{name}.zip"), &[], &folder)?;
    }
    Ok(program)
}

/// All of one of the release's archives, or only these files of it.
fn unpack_official(sh: &Shell, name: &str, only: &[&str], folder: &Path) -> Result<()> {
    let (archive, tar) = (folder.join(name), tar());
    sh.create_dir(folder)?;
    let url = format!("https://github.com/godotengine/godot/releases/download/{GODOT_RELEASE}/{name}");
    cmd!(sh, "curl --fail --location --output {archive} {url}").run()?;
    if cfg!(windows) {
        cmd!(sh, "{tar} -xf {archive} -C {folder} {only...}").run()?;
    } else {
        cmd!(sh, "unzip -qo {archive} {only...} -d {folder}").run()?;
    }
    Ok(sh.remove_path(archive)?)
}

/// Windows' own reads and writes zip files, which the one that comes with Git does not.
pub fn tar() -> PathBuf {
    env::var_os("SystemRoot").map_or("tar".into(), |windows| Path::new(&windows).join("System32/tar.exe"))
}

/// Leaves `GODOT_TEMPLATES` naming a folder with `godot-template-debug` and `godot-template-release`.
/// Exports are tested on Linux only.
pub fn export_templates(sh: &Shell) -> Result<()> {
    if !cfg!(target_os = "linux") || env::var_os("GODOT_TEMPLATES").is_some() {
        return Ok(());
    }
    let has_both = |folder: &Path| folder.join("godot-template-release").exists();
    let mut folder = PathBuf::from(sh.var("GODOT")?).with_file_name("");
    if !has_both(&folder) && is_debian() {
        folder = PathBuf::from(cmd!(sh, "bash tools/install-godot").read()?).with_file_name("");
    } else if !has_both(&folder) {
        folder = cache()?.join(format!("godot-{GODOT_RELEASE}"));
    }
    if !has_both(&folder) {
        let architecture = env::consts::ARCH.replace("aarch64", "arm64");
        let [debug, release] = ["debug", "release"].map(|kind| format!("templates/linux_{kind}.{architecture}"));
        unpack_official(sh, &format!("Godot_v{GODOT_RELEASE}_export_templates.tpz"), &[&debug, &release], &folder)?;
        std::fs::rename(folder.join(debug), folder.join("godot-template-debug"))?;
        std::fs::rename(folder.join(release), folder.join("godot-template-release"))?;
    }
    sh.set_var("GODOT_TEMPLATES", folder);
    Ok(())
}

/// Installs Debian packages, through `sudo` unless this is root.
fn apt(sh: &Shell, packages: &[&str]) -> Result<()> {
    which::which("apt-get").with_context(|| format!("please install {}", packages.join(" and ")))?;
    let as_root = if cmd!(sh, "id -u").read()? == "0" { "env" } else { "sudo" };
    cmd!(sh, "{as_root} apt-get update -qq").run()?;
    Ok(cmd!(sh, "{as_root} env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq {packages...}").run()?)
}

/// A display, and a way to play at it as a person would.
pub fn xvfb(sh: &Shell) -> Result<()> {
    let missing = ["Xvfb", "xdotool"].iter().any(|program| which::which(program).is_err());
    if cfg!(target_os = "linux") && missing { apt(sh, &["xvfb", "xdotool"]) } else { Ok(()) }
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
