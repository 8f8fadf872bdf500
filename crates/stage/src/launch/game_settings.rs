//! A project's settings as a game gets them, where `name.feature` comes before `name`.

use crate::project::Project;
use stage_model::{Result, fail};
use std::env::{self, consts};

const LOCK: &str = "application/config/disable_project_settings_override";

pub struct GameSettings<'a> {
    project: &'a Project,
    /// The feature tags of a game that the editor's executable runs on this machine.
    features: Vec<String>,
}

impl<'a> GameSettings<'a> {
    pub fn new(project: &'a Project) -> Self {
        let always = ["debug", "editor", "editor_runtime", "pc", "64", "single", "threads", consts::OS];
        let system: &[&str] = if cfg!(any(windows, target_os = "macos")) { &[] } else { &["linuxbsd"] };
        let processor = if consts::ARCH == "aarch64" { ["arm64", "arm"] } else { ["x86_64", "x86"] };
        let custom = env::var("GODOT_EDITOR_CUSTOM_FEATURES").unwrap_or_default();
        let features = always.iter().chain(system).chain(&processor).copied().chain(custom.split(',').map(str::trim));
        Self { project, features: features.map(String::from).collect() }
    }

    pub fn get(&self, key: &str) -> Option<String> {
        self.project.settings.get_with_features(key, &self.features)
    }

    pub fn physics_rate(&self) -> u32 {
        self.get("physics/common/physics_ticks_per_second").and_then(|rate| rate.parse().ok()).unwrap_or(60)
    }

    pub fn scene(&self, given: Option<&str>) -> Result<String> {
        self.project.scene(given.or(self.get("application/run/main_scene").as_deref()))
    }

    pub fn check_that_stage_gets_in(&self) -> Result<()> {
        if self.get(LOCK).as_deref() == Some("true") {
            fail!(
                "With {LOCK} on, Godot runs no script that could load Stage. Add the line \
                 `config/disable_project_settings_override.editor=false` under it in project.godot; exports stay locked."
            );
        }
        Ok(())
    }
}
