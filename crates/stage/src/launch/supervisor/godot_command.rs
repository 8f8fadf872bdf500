//! Godot's command line and environment for a launch.

use crate::launch::game_settings::GameSettings;
use crate::launch::{probe_files, user_data};
use crate::project::Project;
use stage_home::Home;
use stage_home::game_dir::{
    BOOT_SCRIPT, DATA_VARIABLE, EXTENSION_VARIABLE, GAME_DIR_VARIABLE, GameDir, Launch, RUN_VARIABLE, UserData,
};
use stage_model::{Doing, Result};
use std::fs;
use std::process::{Command, Stdio};

pub fn prepare(game: &GameDir, launch: &Launch) -> Result<Command> {
    let project = Project::at(&launch.project)?;
    let settings = GameSettings::new(&project);
    let main_loop = settings
        .get("application/run/main_loop_type")
        .filter(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_'));
    let boot = game.path().join(BOOT_SCRIPT);
    fs::write(&boot, probe_files::boot_script(main_loop.as_deref().unwrap_or("SceneTree")))
        .doing("write the boot script")?;
    let mut command = Command::new(&launch.godot);
    command.arg("--path").arg(&project.root).arg("--script").arg(boot).arg(settings.scene(launch.scene.as_deref())?);
    command
        .env(GAME_DIR_VARIABLE, game.path())
        .env(RUN_VARIABLE, launch.restarts.to_string())
        .env(EXTENSION_VARIABLE, probe_files::unpack(&Home::locate()?)?)
        .stdin(Stdio::null());
    if launch.user_data != UserData::Real {
        user_data::prepare(&settings, launch.user_data, &game.private_data())?;
        command.env(DATA_VARIABLE, game.private_data());
    }
    // The probe's bindings would print a header of their own too.
    command.arg("--no-header");
    if launch.headless {
        command.arg("--headless");
    }
    if launch.own_clock {
        command.args(["--disable-vsync", "--fixed-fps", &settings.physics_rate().to_string()]);
    }
    command.args(&launch.engine_args);
    if !launch.args.is_empty() {
        command.arg("--").args(&launch.args);
    }
    Ok(command)
}
