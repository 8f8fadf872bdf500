//! How other threads get work done on the main thread, and learn that it is stuck.

use crate::runtime::Game;
use stage_model::{Failure, Result, fail};
use stage_probe_core::lock::Lock;
use stage_probe_core::panics::own_failure;
use stage_probe_core::shared::Shared;
use stage_wire::message::{PROGRESS_INTERVAL, STALL};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

const CAPACITY: usize = 256;
/// A software renderer can take seconds over one large frame, and a game over making a level.
const LONG_WAIT: Duration = Duration::from_secs(20);

static JOBS: OnceLock<SyncSender<Job>> = OnceLock::new();
/// The main thread's visits to its inbox.
static HEARTBEATS: AtomicU64 = AtomicU64::new(0);

type Work = Box<dyn FnOnce(&mut Game) + Send>;

/// Whoever takes the work out first has it: the main thread to run it, or a caller who has given up.
#[derive(Clone)]
pub struct Job(Arc<Lock<Option<Work>>>);

pub struct Inbox {
    jobs: Receiver<Job>,
}

/// Once, before anything is posted.
pub fn open() -> Inbox {
    let (sender, jobs) = mpsc::sync_channel(CAPACITY);
    JOBS.set(sender).ok();
    Inbox { jobs }
}

impl Inbox {
    pub fn next(&self, patience: Duration) -> Option<Job> {
        HEARTBEATS.fetch_add(1, Ordering::Relaxed);
        if patience.is_zero() { self.jobs.try_recv().ok() } else { self.jobs.recv_timeout(patience).ok() }
    }
}

impl Job {
    pub fn new(work: impl FnOnce(&mut Game) + Send + 'static) -> Self {
        Job(Arc::new(Lock::new(Some(Box::new(work)))))
    }

    pub fn run(self, game: &mut Game) {
        let work = self.0.lock().take();
        if let Some(work) = work {
            catch_unwind(AssertUnwindSafe(|| work(game))).ok();
        }
    }
}

/// For work that must not be lost, however long the game is stalled.
pub fn post_when_there_is_room(work: impl FnOnce(&mut Game) + Send + 'static) {
    JOBS.wait().send(Job::new(work)).ok();
}

pub fn post(work: impl FnOnce(&mut Game) + Send + 'static) -> Result<Job> {
    let job = Job::new(work);
    match JOBS.wait().try_send(job.clone()) {
        Ok(()) => Ok(job),
        Err(mpsc::TrySendError::Full(_)) => {
            fail!("The game is stalled, with {CAPACITY} calls waiting. Use game stop or restart.")
        }
        Err(mpsc::TrySendError::Disconnected(_)) => fail!("The game is shutting down."),
    }
}

/// Waits for what a job sends, calling `meanwhile` a few times a second.
pub fn await_main<T>(
    shared: &Shared,
    job: Option<&Job>,
    result: &Receiver<Result<T>>,
    meanwhile: &mut dyn FnMut(),
) -> Result<T> {
    let heartbeats = || HEARTBEATS.load(Ordering::Relaxed);
    let (mut last_heartbeats, mut quiet_since) = (heartbeats(), Instant::now());
    let started = quiet_since;
    loop {
        match result.recv_timeout(PROGRESS_INTERVAL) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Disconnected) => return Err(own_failure()),
            Err(RecvTimeoutError::Timeout) => meanwhile(),
        }
        let is_excused = stage_probe_core::patience::is_patient() && started.elapsed() < LONG_WAIT;
        if heartbeats() != last_heartbeats || is_excused {
            (last_heartbeats, quiet_since) = (heartbeats(), Instant::now());
        } else if quiet_since.elapsed() >= STALL {
            return Err(stalled(shared, job.is_some_and(|job| job.0.lock().take().is_some())));
        }
    }
}

fn stalled(shared: &Shared, withdrawn: bool) -> Failure {
    let cause = match (shared.settled.get(), &shared.launch) {
        _ if crate::runtime::closing::may_be_saving() => "it is closing, and may be saving",
        (None, _) => "it is still starting",
        (_, Some(_)) => "an endless loop, or a long load",
        (_, None) => crate::engine::editor::why_stalled(),
    };
    let outcome = if withdrawn { "Nothing was done" } else { "This call began and has not ended" };
    Failure::new(format!(
        "The game is stalled since frame {}: {cause}. {outcome}. logs and game stop still work.",
        shared.tick()
    ))
}
