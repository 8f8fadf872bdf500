//! What a caller may ask of a launch.

use schemars::JsonSchema;
use serde::Deserialize;
use stage_home::game_dir::{Launch, UserData};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Options {
    /// Folder. Default: the workspace's
    pub project: Option<String>,
    /// Default: the main scene
    pub scene: Option<String>,
    /// Default: if there is no display
    pub headless: Option<bool>,
    /// Hold at frame 2, for play
    pub frozen: Option<bool>,
    /// Of random numbers
    ///
    /// Default: chosen and reported
    pub seed: Option<u32>,
    /// user://. Default: a private copy, renewed by restart
    pub user_data: Option<UserData>,
    /// For the game, after --
    pub args: Option<Vec<String>>,
    /// For Godot itself
    pub engine_args: Option<Vec<String>>,
}

impl Options {
    /// What they leave out stays as it is.
    pub(super) fn apply_to(self, launch: &mut Launch) {
        launch.scene = self.scene.or(launch.scene.take());
        launch.headless = self.headless.unwrap_or(launch.headless);
        launch.frozen = self.frozen.unwrap_or(launch.frozen);
        launch.seed = self.seed.unwrap_or(launch.seed);
        launch.user_data = self.user_data.unwrap_or(launch.user_data);
        if let Some(mut args) = self.args {
            // Without `engine_args`, a "--" marks those before it as the engine's.
            if let Some(mark) = args.iter().position(|arg| arg == "--").filter(|_| self.engine_args.is_none()) {
                launch.engine_args = args.drain(..=mark).take(mark).collect();
            }
            launch.args = args;
        }
        launch.engine_args = self.engine_args.unwrap_or(std::mem::take(&mut launch.engine_args));
    }
}
