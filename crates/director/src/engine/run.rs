//! Starts the user's Godot to answer one request, away from their saves.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

const TIME_LIMIT: Duration = Duration::from_secs(40);

/// One answer for each of the request's subjects. With no project, an empty one is used.
pub fn ask<T: DeserializeOwned>(godot: &Path, project: Option<&Path>, request: &Json) -> Result<Vec<T>> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    fs::write(folder.join("facts.gd"), include_str!("facts.gd"))?;
    fs::write(folder.join("inert.gd"), "extends Node\n")?;
    fs::write(folder.join("project.godot"), "config_version=5\n")?;
    fs::write(folder.join("request.json"), request.to_string())?;
    let output = fs::File::create(folder.join("output.txt"))?;
    let mut command = Command::new(godot);
    command.args(["--headless", "--path"]).arg(project.unwrap_or(folder));
    command.arg("--log-file").arg(folder.join("log.txt"));
    command.arg("--script").arg(folder.join("facts.gd")).arg("--").arg(folder);
    // Compiling a script runs its static initialisers, which may use `user://`.
    command
        .env(stage_home::game_dir::DATA_VARIABLE, folder)
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(output);
    let mut child = command.spawn().with_context(|| format!("Godot at {} does not start", godot.display()))?;
    let started = Instant::now();
    while child.try_wait()?.is_none() {
        if started.elapsed() > TIME_LIMIT {
            child.kill()?;
            child.wait()?;
            bail!(
                "Godot did not answer within {} s; a script's static initialiser may never return",
                TIME_LIMIT.as_secs()
            );
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let answer = fs::read(folder.join("answer.json")).unwrap_or_default();
    serde_json::from_slice(&answer).or_else(|_| {
        let output = String::from_utf8_lossy(&fs::read(folder.join("output.txt"))?).into_owned();
        let cause = output.lines().find(|line| line.contains("ERROR")).or(output.lines().last());
        bail!("Godot (4.5 or later is needed) could not describe the project: {}", cause.unwrap_or("it said nothing"))
    })
}
