//! The process that owns a launched game: its output, its exit status and its end.
//!
//! It only ever signals its own child, so no other process can be hit.

use super::{probe_files, user_data};
use crate::caller::Caller;
use crate::games::{self, age};
use crate::project::Project;
use stage_model::{Doing, Failure, Result};
use stage_wire::game_dir::{
    DATA_VARIABLE, EXTENSION_VARIABLE, Exit, GAME_DIR_VARIABLE, GameDir, Launch, Lifetime, RUN_VARIABLE, Record,
    UserData,
};
use stage_wire::home::Home;
use stage_wire::message::Call;
use std::fs::{self, File};
use std::io::{self, PipeReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

/// In a stop request, asks for the game to be started again.
pub const RESTART: &str = "restart";
const POLL: Duration = Duration::from_millis(25);
/// How long a game has to quit by itself.
const GRACE: Duration = Duration::from_millis(1500);
const OUTPUT_BYTES: usize = 1 << 20;

pub fn supervise(game: &GameDir) -> Result<()> {
    fs::remove_file(game.stop_request()).ok();
    let _alive = game.hold_alive()?;
    let launcher = thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    loop {
        let launch = game.read::<Launch>().ok_or_else(|| Failure::new("The game's folder has no launch.json."))?;
        let (how, crashed) = match run(game, &launch, &|| launcher.is_finished()) {
            Ok(outcome) => outcome,
            Err(failure) => (format!("could not be set up ({failure})"), false),
        };
        let request = fs::read_to_string(game.stop_request()).unwrap_or_default();
        fs::remove_file(game.stop_request()).ok();
        if request != RESTART {
            games::ending::lay_to_rest(game, &Exit { project: launch.project, how, crashed });
            return Ok(());
        }
        game.remove::<Record>();
    }
}

/// Runs the game to its end, and says how that came and whether it was a crash.
fn run(game: &GameDir, launch: &Launch, launcher_gone: &dyn Fn() -> bool) -> Result<(String, bool)> {
    fs::write(game.last_use(), "").doing("write in the game's folder")?;
    let (output, input) = io::pipe().doing("make a pipe")?;
    let mut child = command(game, launch)?
        .stdout(input.try_clone().doing("make a pipe")?)
        .stderr(input)
        .spawn()
        .doing("start Godot")?;
    let (dir, echo) = (game.clone(), launch.played);
    let copier = thread::spawn(move || keep_output(output, &dir, echo));
    let outcome = loop {
        if let Some(status) = child.try_wait().doing("wait for Godot")? {
            break describe(status);
        }
        let reason = match launch.lifetime {
            _ if game.stop_request().exists() || !game.path().exists() => "was stopped".into(),
            Lifetime::Launcher if launcher_gone() => "ended with the program that launched it".into(),
            Lifetime::Idle(limit) if age(&game.last_use()) > limit => {
                format!("was ended after {} s without a call", limit.as_secs())
            }
            _ => {
                thread::sleep(POLL);
                continue;
            }
        };
        end(game, &mut child);
        break (reason, false);
    };
    // A process that the game started may hold the pipe open.
    games::wait_until(Duration::from_millis(200), || copier.is_finished());
    Ok(outcome)
}

fn command(game: &GameDir, launch: &Launch) -> Result<Command> {
    let project = Project::at(&launch.project)?;
    let main_loop = project
        .setting("application/run/main_loop_type")
        .filter(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_'));
    let boot = game.path().join("boot.gd");
    fs::write(&boot, probe_files::boot_script(main_loop.as_deref().unwrap_or("SceneTree")))
        .doing("write the boot script")?;
    let mut command = Command::new(&launch.godot);
    command.arg("--path").arg(&project.root).arg("--script").arg(boot).arg(project.scene(launch.scene.as_deref())?);
    command
        .env(GAME_DIR_VARIABLE, game.path())
        .env(RUN_VARIABLE, launch.restarts.to_string())
        .env(EXTENSION_VARIABLE, probe_files::unpack(&Home::locate()?)?)
        .stdin(Stdio::null());
    if launch.user_data != UserData::Real {
        user_data::prepare(&project, launch.user_data, &game.private_data())?;
        command.env(DATA_VARIABLE, game.private_data());
    }
    if launch.headless {
        command.arg("--headless");
    }
    if launch.own_clock {
        command.args(["--disable-vsync", "--fixed-fps", &project.physics_rate().to_string()]);
    }
    // Arguments are the game's own, unless a "--" among them marks those before it as the engine's.
    if !launch.args.is_empty() && !launch.args.iter().any(|arg| arg == "--") {
        command.arg("--");
    }
    command.args(&launch.args);
    Ok(command)
}

fn end(game: &GameDir, child: &mut Child) {
    let dir = game.clone();
    thread::spawn(move || {
        Caller::command().and_then(|caller| caller.ask(&dir, 0, Call::Quit, &|_, _| false)).map(drop)
    });
    let asked = Instant::now();
    games::wait_until(GRACE, || {
        !matches!(child.try_wait(), Ok(None)) || (asked.elapsed() > POLL && !game.path().exists())
    });
    child.kill().and_then(|()| child.wait()).ok();
}

fn describe(status: ExitStatus) -> (String, bool) {
    match status.code() {
        Some(0) => ("quit with exit status 0".into(), false),
        Some(code @ 1..=125) => (format!("quit with exit status {code}"), true),
        _ => (format!("crashed ({status})"), true),
    }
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
