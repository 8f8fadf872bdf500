//! `cargo xtask TASK`: everything that a contributor or CI runs.

mod cross;
mod package;
mod setup;

use anyhow::{Result, bail};
use std::path::Path;
use xshell::{Shell, cmd};

const USAGE: &str = "cargo xtask TASK

  demo             show the example game's tree and a snapshot of it
  test [FILTER]    run all checks, or only the tests whose names match
  bench [SECTION]  measure against the targets
  docs             rewrite the generated reference
  cross            type-check and lint for Windows and macOS
  package          build the release archive in target/dist, and try it
  try-install      install the last commit with `cargo install --git`, and try it";

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let sh = Shell::new()?;
    sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    match args.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("demo", [])) => demo(&sh),
        Some(("test", filter)) => test(&sh, filter),
        Some(("bench", sections)) => {
            setup::godot(&sh)?;
            Ok(cmd!(sh, "cargo bench --locked --bench stage -- {sections...}").run()?)
        }
        Some(("docs", [])) => {
            setup::godot(&sh)?;
            Ok(cmd!(sh, "cargo test --locked --test e2e generated_files").env("STAGE_REWRITE_DOCS", "1").run()?)
        }
        Some(("cross", [])) => cross::check(&sh),
        Some(("package", [])) => package::archive(&sh),
        Some(("try-install", [])) => package::try_install(&sh),
        _ => bail!("usage: {USAGE}"),
    }
}

fn demo(sh: &Shell) -> Result<()> {
    setup::godot(sh)?;
    cmd!(sh, "cargo build --locked").run()?;
    let home = sh.create_temp_dir()?;
    let stage = |args: &str| {
        println!("\n$ stage {args}");
        cmd!(sh, "cargo run --quiet --").args(args.split(' ')).env("STAGE_HOME", home.path()).quiet().run()
    };
    stage("game --action launch --project examples/arena")?;
    let shown = stage("scene_tree --action subtree --node World --depth 2 --format text")
        .and_then(|()| stage("spatial_snapshot --format text"));
    stage("game --action stop")?;
    Ok(shown?)
}

fn test(sh: &Shell, filter: &[String]) -> Result<()> {
    setup::godot(sh)?;
    setup::xvfb(sh)?;
    setup::export_templates(sh)?;
    if filter.is_empty() {
        let gdlint = setup::gdlint(sh)?;
        cmd!(sh, "cargo fmt --all --check").run()?;
        cmd!(sh, "{gdlint} crates examples games").run()?;
        cmd!(sh, "cargo clippy --locked --workspace --all-targets -- --deny warnings").run()?;
        cross::check(sh)?;
    }
    // The probe has no tests of its own: it runs only inside Godot, where the program's tests put it.
    Ok(cmd!(sh, "cargo test --locked --workspace --exclude stage-probe --no-fail-fast -- {filter...}").run()?)
}
