//! The process that owns a launched game: its output, its exit status and its end.
//!
//! It only ever signals its own child, so no other process can be hit.

use super::game_settings::GameSettings;
use super::stopping::{TIME_TO_AGREE, may_kill};
use super::{probe_files, user_data};
use crate::caller::Caller;
use crate::games::{self, age};
use crate::project::Project;
use stage_home::Home;
use stage_home::game_dir::{
    BOOT_SCRIPT, DATA_VARIABLE, EXTENSION_VARIABLE, Exit, GAME_DIR_VARIABLE, GameDir, LastFrame, Launch, Lifetime,
    RUN_VARIABLE, Record, RunBefore, StopRequest, UserData,
};
use stage_model::{Doing, Failure, Result};
use stage_wire::message::{Call, Close, TIME_TO_QUIT};
use std::fs::{self, File};
use std::io::{self, PipeReader, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(25);
const POLL_WHILE_CLOSING: Duration = Duration::from_millis(2);
const OUTPUT_BYTES: usize = 1 << 20;

pub fn supervise(game: &GameDir) -> Result<()> {
    game.remove::<StopRequest>();
    let _alive = game.hold_alive()?;
    let launcher = thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    loop {
        let launch = game.read::<Launch>().ok_or_else(|| Failure::new("The game's folder has no launch.json."))?;
        let exit = run(game, &launch, &|| launcher.is_finished())
            .unwrap_or_else(|failure| no_crash(&launch, format!("could not be set up ({failure})")));
        let restart = game.read::<StopRequest>().and_then(|request| request.restart);
        game.remove::<StopRequest>();
        let Some(next) = restart else {
            games::ending::lay_to_rest(game, &exit);
            return Ok(());
        };
        game.remove::<Record>();
        game.write(&RunBefore(exit))?;
        game.write(&next)?;
    }
}

/// Why the game is to end, and how firmly.
#[derive(PartialEq)]
struct Wish {
    /// Completes "The game …".
    reason: String,
    quit_after: Option<Duration>,
    may_kill: bool,
}

fn wish(game: &GameDir, launch: &Launch, launcher_gone: bool, unused: Duration) -> Option<Wish> {
    let request = game.read::<StopRequest>();
    let reason = match launch.lifetime {
        _ if request.is_some() || !game.path().exists() => "was stopped".into(),
        Lifetime::Launcher if launcher_gone => "ended with the program that launched it".into(),
        Lifetime::Idle(limit) if unused > limit => {
            format!("was ended after {} s without a call", limit.as_secs())
        }
        _ => return None,
    };
    let unanswered = launch.patience_when_abandoned().filter(|_| request.is_none() || launcher_gone);
    let may_kill = may_kill(Some(launch), &request.unwrap_or_default());
    Some(Wish { reason, quit_after: if may_kill { Some(TIME_TO_AGREE) } else { unanswered }, may_kill })
}

/// A request to close that is on its way, or has been made.
struct Asking {
    wish: Wish,
    since: Instant,
    /// Until it is known whether the game took it.
    call: Option<JoinHandle<bool>>,
}

impl Asking {
    fn begin(game: &GameDir, wish: Wish) -> Self {
        let (game, close) = (game.clone(), Call::Close(Close { quit_after: wish.quit_after, kills: false }));
        let ask = move || {
            let answer = Caller::command().and_then(|caller| caller.ask(&game, 0, close, &|_, _| true));
            answer.inspect_err(|_| thread::sleep(POLL)).is_ok() || game.read::<LastFrame>().is_some()
        };
        Self { wish, since: Instant::now(), call: Some(thread::spawn(ask)) }
    }

    /// True once, if the game is stalled or has not started.
    fn went_unheard(&mut self) -> bool {
        self.call.take_if(|call| call.is_finished()).is_some_and(|call| !call.join().unwrap_or(false))
    }
}

/// Runs the game to its end.
fn run(game: &GameDir, launch: &Launch, launcher_gone: &dyn Fn() -> bool) -> Result<Exit> {
    fs::write(game.last_use(), "").doing("write in the game's folder")?;
    game.remove::<LastFrame>();
    let (output, input) = io::pipe().doing("make a pipe")?;
    let mut child = command(game, launch)?
        .stdout(input.try_clone().doing("make a pipe")?)
        .stderr(input)
        .spawn()
        .doing("start Godot")?;
    let (dir, echo) = (game.clone(), launch.played);
    let copier = thread::spawn(move || keep_output(output, &dir, echo));
    let (mut asking, mut unused) = (None::<Asking>, Duration::ZERO);
    let mut is_killed = false;
    let status = loop {
        if let Some(status) = child.try_wait().doing("wait for Godot")? {
            break status;
        }
        // The request to close is a call too, and must not count as use.
        unused = if asking.is_none() { age(&game.last_use()) } else { unused };
        asking = wish(game, launch, launcher_gone(), unused)
            .map(|wish| asking.take_if(|asking| asking.wish == wish).unwrap_or_else(|| Asking::begin(game, wish)));
        let Some(request) = &mut asking else {
            thread::sleep(POLL);
            continue;
        };
        let unheard = request.went_unheard();
        if request.wish.may_kill && (unheard || request.since.elapsed() > TIME_TO_QUIT) {
            is_killed = true;
            break child.kill().and_then(|()| child.wait()).doing("end Godot")?;
        } else if unheard && !game.path().exists() {
            // It can no longer be reached, and closes by itself once this process is gone.
            std::process::exit(0);
        }
        asking.take_if(|_| unheard);
        thread::sleep(POLL_WHILE_CLOSING);
    };
    // A process that the game started may hold the pipe open.
    games::wait_until(Duration::from_millis(200), || copier.is_finished());
    Ok(match asking {
        Some(Asking { wish, .. }) if is_killed => {
            no_crash(launch, format!("{}, by a kill, since it did not quit", wish.reason))
        }
        Some(Asking { wish, .. }) if status.success() => {
            Exit { status: Some(0), in_good_order: true, ..no_crash(launch, wish.reason) }
        }
        _ => describe(game, launch, status),
    })
}

fn command(game: &GameDir, launch: &Launch) -> Result<Command> {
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

fn no_crash(launch: &Launch, how: String) -> Exit {
    Exit { project: launch.project.clone(), how, crashed: false, status: None, in_good_order: false }
}

fn describe(game: &GameDir, launch: &Launch, status: ExitStatus) -> Exit {
    let when = game.read().map(|LastFrame(frame)| format!(" at frame {frame}")).unwrap_or_default();
    let code = status.code().filter(|code| (0..=125).contains(code));
    let how = code.map_or(format!("crashed ({status})"), |code| format!("quit{when} with exit status {code}"));
    Exit { crashed: code != Some(0), status: code, in_good_order: code == Some(0), ..no_crash(launch, how) }
}

/// Keeps the last megabyte or so.
fn keep_output(mut pipe: PipeReader, game: &GameDir, echo: bool) -> io::Result<()> {
    let (mut file, mut written, mut buffer) = (File::create(game.output())?, 0, vec![0; 1 << 16]);
    loop {
        let count = pipe.read(&mut buffer)?;
        if count == 0 {
            return Ok(());
        }
        if echo {
            io::stdout().write_all(&buffer[..count]).ok();
        }
        // Failures are passed over: the pipe must be drained, or the game would block.
        if written > OUTPUT_BYTES {
            let old = fs::read(game.output()).unwrap_or_default();
            file = File::create(game.output()).unwrap_or(file);
            written = file.write(&old[old.len().saturating_sub(OUTPUT_BYTES / 16)..]).unwrap_or(0);
        }
        file.write_all(&buffer[..count]).ok();
        written += count;
    }
}
