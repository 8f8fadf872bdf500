//! Type-checks and lints the workspace for the systems that this machine cannot run.

use crate::setup;
use anyhow::{Context, Result};
use std::env;
use std::path::PathBuf;
use xshell::{Shell, cmd};

const TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];
/// The oldest Rust that the workspace promises to build with, so that is checked as well.
const RUST: &str = concat!(env!("CARGO_PKG_RUST_VERSION"), ".0");
/// By their `links` names. A check links nothing, so their C code, which needs each system's SDK, is not built.
const C_LIBRARIES: [&str; 2] = ["zstd", "mimalloc"];

pub fn check(sh: &Shell) -> Result<()> {
    let programs = toolchain(sh)?;
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([programs.clone()].into_iter().chain(env::split_paths(&path)))?;
    let mut clippy =
        cmd!(sh, "{programs}/cargo-clippy clippy --locked --keep-going --workspace --target-dir target/cross");
    for target in TARGETS {
        clippy = clippy.args(["--target", target]);
        for library in C_LIBRARIES {
            clippy = clippy.arg("--config").arg(format!("target.{target}.{library}.rustc-link-lib=[]"));
        }
    }
    // Any file stands in for the built probe, whose source is checked like the rest.
    let clippy = clippy.env("STAGE_PREBUILT_PROBE", sh.current_dir().join("LICENSE"));
    Ok(clippy.env("PATH", path).env_remove("CARGO").args(["--", "--deny", "warnings"]).run()?)
}

/// The folder of its programs. It comes from conda-forge where `micromamba` is installed, else from `rustup`.
fn toolchain(sh: &Shell) -> Result<PathBuf> {
    let prefix = setup::cache()?.join(format!("stage-rust-{RUST}"));
    if prefix.join("complete").exists() {
        return Ok(prefix.join("bin"));
    }
    if cfg!(target_os = "linux") && which::which("micromamba").is_ok() {
        let host = format!("{}-unknown-linux-gnu", env::consts::ARCH);
        let libraries = TARGETS.into_iter().chain([host.as_str()]).map(|target| format!("rust-std-{target}={RUST}"));
        cmd!(sh, "micromamba create -y -p {prefix} -c conda-forge --no-deps rust={RUST} {libraries...}").run()?;
        sh.write_file(prefix.join("complete"), "")?;
        return Ok(prefix.join("bin"));
    }
    let targets = TARGETS.join(",");
    cmd!(sh, "rustup toolchain install {RUST} --no-self-update --profile minimal -c clippy -t {targets}")
        .run()
        .context("the check for Windows and macOS needs rustup or micromamba")?;
    Ok(PathBuf::from(cmd!(sh, "rustup which --toolchain {RUST} cargo").read()?).with_file_name(""))
}
