//! Builds the probe with a second Cargo, so that the one program can carry it.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The workspace crates that the probe is made of.
const CRATES: [&str; 6] = ["probe", "probe-core", "home", "model", "wire", "value"];

fn main() {
    println!("cargo::rerun-if-env-changed=STAGE_PREBUILT_PROBE");
    let out = PathBuf::from(variable("OUT_DIR"));
    let prebuilt = env::var_os("STAGE_PREBUILT_PROBE").map(PathBuf::from);
    if let Some(prebuilt) = &prebuilt {
        println!("cargo::rerun-if-changed={}", prebuilt.display());
    }
    let library = prebuilt.unwrap_or_else(|| build_probe(&out));
    let bytes = fs::read(&library).unwrap_or_else(|error| panic!("cannot read {}: {error}", library.display()));
    let mut hasher = DefaultHasher::new();
    hasher.write(&bytes);
    println!("cargo::rustc-env=STAGE_PROBE_HASH={:016x}", hasher.finish());
    fs::write(out.join("probe"), bytes).expect("the build folder is writable");
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}

fn build_probe(out: &Path) -> PathBuf {
    let workspace = Path::new(&variable("CARGO_MANIFEST_DIR")).join("../..");
    for watched in CRATES
        .iter()
        .flat_map(|name| [format!("crates/{name}/src"), format!("crates/{name}/Cargo.toml")])
        .chain(["Cargo.lock".into()])
    {
        println!("cargo::rerun-if-changed={}", workspace.join(watched).display());
    }
    // Beside the profiles' folders, so that all of them share one build of the engine's bindings.
    let profile_dir = out.ancestors().find(|dir| dir.ends_with("build")).and_then(Path::parent);
    let target_dir = profile_dir.and_then(Path::parent).unwrap_or(out).join("probe");
    let target = variable("TARGET");
    let mut cargo = Command::new(variable("CARGO"));
    cargo.current_dir(&workspace).args([
        "build",
        "--release",
        "--locked",
        "--package",
        "stage-probe",
        "--target",
        &target,
    ]);
    cargo.arg("--target-dir").arg(&target_dir).env("CARGO_BUILD_BUILD_DIR", &target_dir);
    if variable("OPT_LEVEL") == "0" {
        cargo.args(["--features", "test-panics"]);
        for name in CRATES {
            for setting in ["opt-level=0", "incremental=true"] {
                cargo.arg("--config").arg(format!("profile.release.package.stage-{name}.{setting}"));
            }
        }
    }
    // Under clippy these would make the inner build a lint run.
    for wrapper in ["RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS"] {
        cargo.env_remove(wrapper);
    }
    assert!(cargo.status().expect("Cargo runs").success(), "the probe did not build");
    let file = match variable("CARGO_CFG_TARGET_OS").as_str() {
        "windows" => "stage_probe.dll",
        "macos" => "libstage_probe.dylib",
        _ => "libstage_probe.so",
    };
    target_dir.join(target).join("release").join(file)
}
