//! Starting, restarting and stopping games.

mod game_settings;
pub mod import;
pub mod probe_files;
pub mod stopping;
pub mod supervisor;
mod user_data;

use crate::caller::Heard;
use crate::games::{self, wait_until};
use crate::godot::Godot;
use crate::project::Project;
use crate::tool::Call;
use game_settings::GameSettings;
use import::Imported;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use stage_home::Home;
use stage_home::game_dir::{Exit, GameDir, Launch, Lifetime, Record, StopRequest, UserData};
use stage_model::{Doing, Failure, Result, fail};
use stage_wire::message::{self as wire, Answer};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

/// Some clients give up on a call after a minute.
const START_LIMIT: Duration = Duration::from_secs(40);
/// Of that time, what is left for the start when the wait for an import ends.
const AFTER_IMPORT: Duration = Duration::from_secs(5);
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
    /// user://. Default: a private copy, renewed by restart
    pub user_data: Option<UserData>,
    /// For the game, after --
    pub args: Option<Vec<String>>,
    /// For Godot itself
    pub engine_args: Option<Vec<String>>,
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

/// Until when a call may wait for an import. Only an MCP client gives up.
pub fn deadline(call: &Call) -> Option<Instant> {
    call.caller.resident.then(|| Instant::now() + START_LIMIT - AFTER_IMPORT)
}

/// Applies the options, and makes sure that the project can run.
fn prepare(
    call: &Call,
    project: &Project,
    mut launch: Launch,
    options: Options,
    deadline: Option<Instant>,
) -> Result<(Launch, Imported)> {
    launch.scene = options.scene.or(launch.scene);
    launch.headless = options.headless.unwrap_or(launch.headless);
    launch.frozen = options.frozen.unwrap_or(launch.frozen);
    launch.seed = options.seed.unwrap_or(launch.seed);
    launch.user_data = options.user_data.unwrap_or(launch.user_data);
    if let Some(mut args) = options.args {
        // Without `engine_args`, a "--" marks those before it as the engine's.
        if let Some(mark) = args.iter().position(|arg| arg == "--").filter(|_| options.engine_args.is_none()) {
            launch.engine_args = args.drain(..=mark).take(mark).collect();
        }
        launch.args = args;
    }
    launch.engine_args = options.engine_args.unwrap_or(launch.engine_args);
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
    let mut command = own_program(&call.caller.home)?;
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

/// Out of reach of the signals that a terminal or a client sends to its own process group.
fn own_program(home: &Home) -> Result<Command> {
    let mut command = Command::new(env::current_exe().doing("find this program")?);
    command.env("STAGE_HOME", home.path()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        crate::windows::keep_standard_handles_from_children();
        const NEW_PROCESS_GROUP_WITHOUT_WINDOW: u32 = 0x0000_0200 | 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, NEW_PROCESS_GROUP_WITHOUT_WINDOW);
    }
    Ok(command)
}

fn first_answer(
    call: &Call,
    game: &GameDir,
    old_key: Option<String>,
    imported: Imported,
    deadline: Option<Instant>,
) -> Result<Heard> {
    let deadline = deadline.map_or(Instant::now() + START_LIMIT, |deadline| deadline + AFTER_IMPORT);
    let in_time = |_, _| Instant::now() < deadline && (call.progress)(0, 0);
    let listening = || game.read::<Record>().is_some_and(|record| Some(record.key) != old_key);
    while !wait_until(wire::PROGRESS_INTERVAL, || listening() || !game.is_alive()) && in_time(0, 0) {}
    // Asked first without a budget, so that start-up errors are still new to the reply that follows.
    let settled = call.caller.ask(game, 0, wire::Call::Settle, &in_time);
    let mut heard = settled.and_then(|_| call.ask(game, wire::Call::Settle)).map_err(|failure| {
        if !game.is_alive() {
            let how = game.read::<Exit>().map_or("ended".into(), |exit| exit.how);
            return Failure::new(format!("The game {how} while starting.\n{}", games::ending::start_up_fault(game)));
        }
        if !in_time(0, 0) {
            return Failure::new(format!("Game {} has not reached its second frame: it is loading, or stalled. Try game status, logs or game stop.", game.id()));
        }
        stopping::stop(call, game, StopRequest::default()).ok();
        Failure::new(format!("The game did not start. {}", if listening() || game.log().exists() { failure.message } else { games::ending::last_lines(game) }))
    })?;
    if let Answer::Draft(draft) = &mut heard.answer {
        draft.head.shift_insert(0, "game".into(), game.id().into());
        draft.head.extend(imported.written.map(|files| ("imported".into(), first_of(&files, "files"))));
        if !imported.unimported.is_empty() {
            draft.head.insert("unimported".into(), first_of(&imported.unimported, "assets"));
            let needs_blender = imported.unimported.iter().any(|asset| asset.ends_with(".blend"));
            let note = "A .blend file needs Blender's path in Godot's Editor Settings.";
            draft.head.extend(needs_blender.then(|| ("note".into(), note.into())));
        }
    }
    Ok(heard)
}

fn first_of(files: &[String], what: &str) -> Value {
    let more = (files.len() > LISTED_IMPORTS).then(|| format!("… {} more {what}", files.len() - LISTED_IMPORTS));
    files.iter().take(LISTED_IMPORTS).cloned().chain(more).collect()
}
