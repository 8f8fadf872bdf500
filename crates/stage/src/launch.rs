//! Starting, restarting and stopping games.

pub mod import;
pub mod probe_files;
pub mod supervisor;
mod user_data;

use crate::caller::Heard;
use crate::games::{self, wait_until};
use crate::godot::Godot;
use crate::project::Project;
use crate::tool::Call;
use schemars::JsonSchema;
use serde::Deserialize;
use stage_model::{Doing, Failure, Result, fail};
use stage_wire::game_dir::{Exit, GameDir, Launch, Lifetime, Record, UserData};
use stage_wire::message::{self as wire, Answer};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

/// Some clients give up on a call after a minute.
const START_LIMIT: Duration = Duration::from_secs(40);
const STOP_LIMIT: Duration = Duration::from_secs(10);
const IDLE_SECONDS: u64 = 30 * 60;
const LISTED_IMPORTS: usize = 3;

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
    /// user://. Default: a private copy
    pub user_data: Option<UserData>,
    pub args: Option<Vec<String>>,
}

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
        own_clock: player != Player::Person { replayable: false },
        played,
        lifetime: Lifetime::Unbounded,
        restarts: 0,
    };
    let (launch, imported) = prepare(call, &project, launch, options)?;
    let home = &call.caller.home;
    let game = if player == Player::Scenario { home.new_replay(&project.root) } else { home.new_game(&project.root) }?;
    start_supervisor(call, &game, launch)?;
    first_answer(call, &game, None, imported)
}

pub fn restart(call: &Call, game: &GameDir, options: Options) -> Result<Heard> {
    let Some(mut launch) = game.read::<Launch>() else {
        fail!(
            "Game {} was not launched from here. Start it again as before (in the editor, with Play), or use game launch.",
            game.id()
        );
    };
    let project = Project::at(&launch.project)?;
    launch.restarts += 1;
    let (launch, imported) = prepare(call, &project, launch, options)?;
    let old_key = game.read::<Record>().map(|record| record.key);
    if game.is_alive() {
        game.write(&launch)?;
        fs::write(game.stop_request(), supervisor::RESTART).doing("ask for a restart")?;
    } else {
        game.remove::<Exit>();
        game.remove::<Record>();
        start_supervisor(call, game, Launch { played: false, ..launch })?;
    }
    first_answer(call, game, old_key, imported)
}

pub fn stop(call: &Call, game: &GameDir) -> Result<()> {
    if game.read::<Launch>().is_some() {
        fs::write(game.stop_request(), "").doing("ask the game to stop")?;
    } else {
        call.caller.ask(game, 0, wire::Call::Quit, call.progress).ok();
    }
    if !wait_until(STOP_LIMIT, || !game.is_alive()) {
        fail!("Game {} did not stop: its process is suspended.", game.id());
    }
    Ok(())
}

/// Applies the options, and makes sure that the project can run.
fn prepare(
    call: &Call,
    project: &Project,
    mut launch: Launch,
    options: Options,
) -> Result<(Launch, Option<Vec<String>>)> {
    launch.scene = options.scene.or(launch.scene);
    launch.headless = options.headless.unwrap_or(launch.headless);
    launch.frozen = options.frozen.unwrap_or(launch.frozen);
    launch.seed = options.seed.unwrap_or(launch.seed);
    launch.user_data = options.user_data.unwrap_or(launch.user_data);
    launch.args = options.args.unwrap_or(launch.args);
    if !launch.headless && !has_display() {
        fail!("There is no display for a window. Leave out `headless`, or set DISPLAY.");
    }
    project.scene(launch.scene.as_deref())?;
    let godot = Godot::find(&call.caller.home, Some(project))?;
    let imported = import::ensure(call, &godot, project)?;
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
    let mut command = Command::new(env::current_exe().doing("find this program")?);
    command.arg("supervise").arg(game.path()).env("STAGE_HOME", call.caller.home.path());
    command
        .stdin(Stdio::piped())
        .stdout(if launch.played { Stdio::inherit() } else { Stdio::null() })
        .stderr(Stdio::null());
    let mut supervisor = detached(&mut command).spawn().doing("start the game's supervisor")?;
    let mut memory = call.caller.memory();
    memory.leashes.retain(|(game, _)| game.path().exists());
    memory.leashes.extend(supervisor.stdin.take().map(|leash| (game.clone(), leash)));
    drop(memory);
    wait_until(START_LIMIT, || game.is_alive() || !matches!(supervisor.try_wait(), Ok(None)));
    thread::spawn(move || supervisor.wait());
    Ok(())
}

/// Out of reach of the signals that a terminal or a client sends to its own process group.
fn detached(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        crate::windows::keep_standard_handles_from_children();
        const NEW_PROCESS_GROUP_WITHOUT_WINDOW: u32 = 0x0000_0200 | 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(command, NEW_PROCESS_GROUP_WITHOUT_WINDOW);
    }
    command
}

fn first_answer(call: &Call, game: &GameDir, old_key: Option<String>, imported: Option<Vec<String>>) -> Result<Heard> {
    let started = Instant::now();
    let in_time = |_, _| started.elapsed() < START_LIMIT && (call.progress)(0, 0);
    let listening = || game.read::<Record>().is_some_and(|record| Some(record.key) != old_key);
    while !wait_until(wire::PROGRESS_INTERVAL, || listening() || !game.is_alive()) && in_time(0, 0) {}
    // Asked first without a budget, so that start-up errors are still new to the reply that follows.
    let settled = call.caller.ask(game, 0, wire::Call::Settle, &in_time);
    let mut heard = settled.and_then(|_| call.ask(game, wire::Call::Settle)).map_err(|failure| {
        if !game.is_alive() {
            let how = game.read::<Exit>().map_or("ended".into(), |exit| exit.how);
            return Failure::new(format!("The game {how} while starting.\n{}", games::ending::start_up_fault(game)));
        }
        if listening() && !in_time(0, 0) {
            return Failure::new(format!("Game {} has not reached its second frame: it is loading, or stalled. Try game status, logs or game stop.", game.id()));
        }
        stop(call, game).ok();
        Failure::new(format!("The game did not start. {}", if listening() || game.log().exists() { failure.message } else { games::ending::last_lines(game) }))
    })?;
    if let Answer::Draft(draft) = &mut heard.answer {
        draft.head.shift_insert(0, "game".into(), game.id().into());
        if let Some(written) = imported {
            let mut listed: Vec<String> = written.iter().take(LISTED_IMPORTS).cloned().collect();
            listed.extend(
                (written.len() > LISTED_IMPORTS)
                    .then(|| format!("… {} more .import and .uid files", written.len() - LISTED_IMPORTS)),
            );
            draft.head.insert("imported".into(), listed.into());
        }
    }
    Ok(heard)
}
