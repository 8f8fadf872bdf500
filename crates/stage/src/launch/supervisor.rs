//! The process that owns a launched game: its output, its exit status and its end.
//!
//! It only ever signals its own child, so no other process can be hit.

mod godot_command;
mod output;

use super::stopping::{TIME_TO_AGREE, may_kill};
use crate::client::caller::Caller;
use crate::client::ending;
use crate::wait::wait_until;
use output::keep_output;
use stage_home::age;
use stage_home::game_dir::{Exit, GameDir, LastFrame, Launch, Lifetime, Record, RunBefore, StopRequest};
use stage_model::{Doing, Failure, Result};
use stage_wire::message::{Call, Close, TIME_TO_QUIT};
use std::process::ExitStatus;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fs, io};

const POLL: Duration = Duration::from_millis(25);
const POLL_WHILE_CLOSING: Duration = Duration::from_millis(2);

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
            ending::lay_to_rest(game, &exit);
            return Ok(());
        };
        game.remove::<Record>();
        game.write(&RunBefore(exit))?;
        game.write(&next)?;
    }
}

/// Why the game is to end, and how firmly.
#[derive(PartialEq)]
struct EndOrder {
    /// Completes "The game …".
    reason: String,
    quit_after: Option<Duration>,
    may_kill: bool,
}

fn end_order(game: &GameDir, launch: &Launch, launcher_gone: bool, unused: Duration) -> Option<EndOrder> {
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
    Some(EndOrder { reason, quit_after: if may_kill { Some(TIME_TO_AGREE) } else { unanswered }, may_kill })
}

/// A request to close that is on its way, or has been made.
struct CloseRequest {
    order: EndOrder,
    since: Instant,
    /// Until it is known whether the game took it.
    call: Option<JoinHandle<bool>>,
}

impl CloseRequest {
    fn begin(game: &GameDir, order: EndOrder) -> Self {
        let (game, close) = (game.clone(), Call::Close(Close { quit_after: order.quit_after, kills: false }));
        let ask = move || {
            let answer = Caller::command().and_then(|caller| caller.ask(&game, 0, close, &|_, _| true));
            answer.inspect_err(|_| thread::sleep(POLL)).is_ok() || game.read::<LastFrame>().is_some()
        };
        Self { order, since: Instant::now(), call: Some(thread::spawn(ask)) }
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
    let mut child = godot_command::prepare(game, launch)?
        .stdout(input.try_clone().doing("make a pipe")?)
        .stderr(input)
        .spawn()
        .doing("start Godot")?;
    let (dir, echo) = (game.clone(), launch.played);
    let copier = thread::spawn(move || keep_output(output, &dir, echo));
    let (mut asking, mut unused) = (None::<CloseRequest>, Duration::ZERO);
    let mut is_killed = false;
    let status = loop {
        if let Some(status) = child.try_wait().doing("wait for Godot")? {
            break status;
        }
        // The request to close is a call too, and must not count as use.
        unused = if asking.is_none() { age(&game.last_use()) } else { unused };
        asking = end_order(game, launch, launcher_gone(), unused).map(|order| {
            asking.take_if(|asking| asking.order == order).unwrap_or_else(|| CloseRequest::begin(game, order))
        });
        let Some(request) = &mut asking else {
            thread::sleep(POLL);
            continue;
        };
        let unheard = request.went_unheard();
        if request.order.may_kill && (unheard || request.since.elapsed() > TIME_TO_QUIT) {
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
    wait_until(Duration::from_millis(200), || copier.is_finished());
    Ok(match asking {
        Some(CloseRequest { order, .. }) if is_killed => {
            no_crash(launch, format!("{}, by a kill, since it did not quit", order.reason))
        }
        Some(CloseRequest { order, .. }) if status.success() => {
            Exit { status: Some(0), in_good_order: true, ..no_crash(launch, order.reason) }
        }
        _ => describe(game, launch, status),
    })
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
