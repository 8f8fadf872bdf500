//! `stage run`.

use crate::client::call::Call;
use crate::client::caller::Caller;
use crate::launch::{self, Options, Player};
use stage_home::game_dir::{Exit, GameDir, Launch, StopRequest};
use stage_model::{Doing, Result, fail};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Run {
    /// The project's folder [default: the working directory's]
    project: Option<String>,
    /// The scene to start [default: the main scene]
    #[arg(long)]
    scene: Option<String>,
    /// Run one tick a frame at a fixed step, so that your play can be exported and replayed exactly
    #[arg(long)]
    replayable: bool,
    /// The seed of the game's random numbers [default: chosen]
    #[arg(long)]
    seed: Option<u32>,
    /// Arguments for the game
    #[arg(last = true)]
    args: Vec<String>,
}

impl Run {
    pub fn run(self) -> Result<ExitCode> {
        let caller = Caller::resident(false)?;
        let call = Call::new(&caller, 0, &|_, _| true);
        let options = Options {
            project: self.project,
            scene: self.scene,
            seed: self.seed,
            args: Some(self.args),
            ..Options::default()
        };
        let game = launch::launch(&call, options, Player::Person { replayable: self.replayable })?.game;
        // Later commands may drive it, as they may a game that one of them launched.
        Caller::command()?.adopt(&game)?;
        let advice = match game.read::<Launch>().is_some_and(|launch| launch.headless) {
            true => "There is no display, so it has no window. Press",
            false => "Close it or press",
        };
        eprintln!("Game {} is running, and Stage can see it. {advice} Ctrl+C to end.", game.id());
        close_on_interrupt(game.clone())?;
        game.wait_for_end();
        match game.read::<Exit>() {
            Some(exit) if exit.crashed => fail!("The game {}.", exit.how),
            _ => Ok(ExitCode::SUCCESS),
        }
    }
}

/// The first Ctrl+C is like closing the window, and the game may finish saving or refuse. The second ends it.
fn close_on_interrupt(game: GameDir) -> Result<()> {
    let mut force = false;
    let close = move || {
        if !force {
            eprintln!("Asked the game to close. Ctrl+C again ends it, even if it has not saved.");
        }
        game.write(&StopRequest { force: std::mem::replace(&mut force, true), restart: None }).ok();
    };
    ctrlc::set_handler(close).doing("listen for Ctrl+C")
}
