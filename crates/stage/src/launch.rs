//! Starting and restarting games.

mod game_settings;
pub mod import;
mod options;
mod own_program;
pub mod probe_files;
mod start_up;
pub mod stopping;
pub mod supervisor;
mod user_data;

pub use options::Options;
pub use start_up::deadline;

use crate::client::call::Call;
use crate::client::caller::Heard;
use crate::project::Project;
use crate::project::godot::Godot;
use crate::wait::wait_until;
use game_settings::GameSettings;
use import::Imported;
use stage_home::game_dir::{Exit, GameDir, Launch, Lifetime, Record, StopRequest, UserData};
use stage_model::{Doing, Result, fail};
use stage_wire::message::Answer;
use start_up::{START_LIMIT, first_answer};
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{env, thread};

const IDLE_SECONDS: u64 = 30 * 60;

/// Who the game is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Player {
    Agent,
    /// Its game is no other caller's to see.
    Scenario,
    Person {
        replayable: bool,
    },
}

fn has_display() -> bool {
    cfg!(any(windows, target_os = "macos"))
        || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env::var_os(name).is_some_and(|value| !value.is_empty()))
}

pub fn launch(call: &Call, options: Options, player: Player) -> Result<Heard> {
    let project = call.caller.project(options.project.as_deref())?;
    let played = matches!(player, Player::Person { .. });
    let launch = Launch {
        project: project.root.clone(),
        godot: Default::default(),
        scene: None,
        headless: !has_display(),
        frozen: false,
        seed: fastrand::u32(..1_000_000),
        user_data: if played { UserData::Real } else { UserData::Copy },
        args: Vec::new(),
        engine_args: Vec::new(),
        own_clock: player != Player::Person { replayable: false },
        played,
        lifetime: Lifetime::Unbounded,
        restarts: 0,
    };
    let deadline = deadline(call).filter(|_| player == Player::Agent);
    let (launch, imported) = prepare(call, &project, launch, options, deadline)?;
    let home = &call.caller.home;
    let game = if player == Player::Scenario { home.new_replay(&project.root) } else { home.new_game(&project.root) }?;
    start_supervisor(call, &game, launch)?;
    first_answer(call, &game, None, imported, deadline)
}

pub fn restart(call: &Call, game: &GameDir, options: Options, force: bool) -> Result<Heard> {
    let Some(mut launch) = game.read::<Launch>() else {
        fail!(
            "Game {} was not launched from here. Start it again as before (in the editor, with Play), or use game launch.",
            game.id()
        );
    };
    let project = Project::at(&launch.project)?;
    launch.restarts += 1;
    let deadline = deadline(call);
    let (launch, imported) = prepare(call, &project, launch, options, deadline)?;
    let old_key = game.read::<Record>().map(|record| record.key);
    let mut ending = None;
    if game.is_alive() {
        ending = stopping::stop(call, game, StopRequest { force, restart: Some(launch) })?;
    } else {
        game.remove::<Exit>();
        game.remove::<Record>();
        start_supervisor(call, game, Launch { played: false, ..launch })?;
    }
    let mut heard = first_answer(call, game, old_key, imported, deadline)?;
    if let Answer::Draft(draft) = &mut heard.answer {
        draft.head.extend(ending);
    }
    Ok(heard)
}

/// Applies the options, and makes sure that the project can run.
fn prepare(
    call: &Call,
    project: &Project,
    mut launch: Launch,
    options: Options,
    deadline: Option<Instant>,
) -> Result<(Launch, Imported)> {
    options.apply_to(&mut launch);
    if !launch.headless && !has_display() {
        fail!("There is no display for a window. Leave out `headless`, or set DISPLAY.");
    }
    let settings = GameSettings::new(project);
    settings.check_that_stage_gets_in()?;
    settings.scene(launch.scene.as_deref())?;
    probe_files::unpack(&call.caller.home)?;
    let godot = Godot::find(&call.caller.home, Some(project))?;
    let imported = import::ensure(call, &godot, project, deadline)?;
    Ok((Launch { godot: godot.path, ..launch }, imported))
}

fn start_supervisor(call: &Call, game: &GameDir, mut launch: Launch) -> Result<()> {
    let idle_seconds =
        env::var("STAGE_IDLE_SECONDS").ok().and_then(|seconds| seconds.parse().ok()).unwrap_or(IDLE_SECONDS);
    launch.lifetime = match (call.caller.resident, launch.headless) {
        (true, _) => Lifetime::Launcher,
        (false, true) => Lifetime::Idle(Duration::from_secs(idle_seconds)),
        (false, false) => Lifetime::Unbounded,
    };
    game.write(&launch)?;
    call.caller.adopt(game)?;
    let mut command = own_program::command(&call.caller.home)?;
    command.arg("supervise").arg(game.path()).stdin(Stdio::piped());
    command.stdout(if launch.played { Stdio::inherit() } else { Stdio::null() });
    let mut supervisor = command.spawn().doing("start the game's supervisor")?;
    let mut memory = call.caller.memory();
    memory.leashes.retain(|(game, _)| game.path().exists());
    memory.leashes.extend(supervisor.stdin.take().map(|leash| (game.clone(), leash)));
    drop(memory);
    wait_until(START_LIMIT, || game.is_alive() || !matches!(supervisor.try_wait(), Ok(None)));
    thread::spawn(move || supervisor.wait());
    Ok(())
}
