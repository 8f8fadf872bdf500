//! How other threads get work done on the main thread, and learn that it is stuck.

use crate::game::Game;
use crate::panics::own_failure;
use crate::shared::{Lock, Shared};
use stage_model::{Failure, Result, fail};
use stage_wire::message::{PROGRESS_INTERVAL, STALL};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

const CAPACITY: usize = 256;
/// A software renderer can take seconds over one large frame, and a game over making a level.
const LONG_WAIT: Duration = Duration::from_secs(20);

static IS_PATIENT: AtomicBool = AtomicBool::new(false);

/// For slow work that was asked of the main thread, which is no stall of the game's.
pub fn patiently<T>(wait: impl FnOnce() -> T) -> T {
    IS_PATIENT.store(true, Ordering::Relaxed);
    let result = wait();
    IS_PATIENT.store(false, Ordering::Relaxed);
    result
}

type Work = Box<dyn FnOnce(&mut Game) + Send>;

/// Whoever takes the work out first has it: the main thread to run it, or a caller who has given up.
#[derive(Clone)]
pub struct Job(Arc<Lock<Option<Work>>>);

pub struct Mailbox {
    jobs: SyncSender<Job>,
    heartbeats: Arc<AtomicU64>,
}

pub struct Inbox {
    jobs: Receiver<Job>,
    heartbeats: Arc<AtomicU64>,
}

pub fn new() -> (Mailbox, Inbox) {
    let (sender, receiver) = mpsc::sync_channel(CAPACITY);
    let heartbeats = Arc::<AtomicU64>::default();
    (Mailbox { jobs: sender, heartbeats: heartbeats.clone() }, Inbox { jobs: receiver, heartbeats })
}

impl Inbox {
    pub fn next(&self, patience: Duration) -> Option<Job> {
        self.heartbeats.fetch_add(1, Ordering::Relaxed);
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

impl Mailbox {
    /// For work that must not be lost, however long the game is stalled.
    pub fn post_when_there_is_room(&self, work: impl FnOnce(&mut Game) + Send + 'static) {
        self.jobs.send(Job::new(work)).ok();
    }

    pub fn post(&self, work: impl FnOnce(&mut Game) + Send + 'static) -> Result<Job> {
        let job = Job::new(work);
        match self.jobs.try_send(job.clone()) {
            Ok(()) => Ok(job),
            Err(mpsc::TrySendError::Full(_)) => {
                fail!("The game is stalled, with {CAPACITY} calls waiting. Use game stop or restart.")
            }
            Err(mpsc::TrySendError::Disconnected(_)) => fail!("The game is shutting down."),
        }
    }
}

impl Shared {
    /// Waits for what a job sends, calling `meanwhile` a few times a second.
    pub fn await_main<T>(
        &self,
        job: Option<&Job>,
        result: &Receiver<Result<T>>,
        meanwhile: &mut dyn FnMut(),
    ) -> Result<T> {
        let heartbeats = || self.mailbox.heartbeats.load(Ordering::Relaxed);
        let (mut last_heartbeats, mut quiet_since) = (heartbeats(), Instant::now());
        let started = quiet_since;
        loop {
            match result.recv_timeout(PROGRESS_INTERVAL) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Disconnected) => return Err(own_failure()),
                Err(RecvTimeoutError::Timeout) => meanwhile(),
            }
            let is_excused = IS_PATIENT.load(Ordering::Relaxed) && started.elapsed() < LONG_WAIT;
            if heartbeats() != last_heartbeats || is_excused {
                (last_heartbeats, quiet_since) = (heartbeats(), Instant::now());
            } else if quiet_since.elapsed() >= STALL {
                return Err(self.stalled(job.is_some_and(|job| job.0.lock().take().is_some())));
            }
        }
    }

    fn stalled(&self, withdrawn: bool) -> Failure {
        let cause = match (self.settled.get(), &self.launch) {
            _ if crate::closing::may_be_saving() => "it is closing, and may be saving",
            (None, _) => "it is still starting",
            (_, Some(_)) => "an endless loop, or a long load",
            (_, None) => crate::editor::why_stalled(),
        };
        let outcome = if withdrawn { "Nothing was done" } else { "This call began and has not ended" };
        Failure::new(format!(
            "The game is stalled since frame {}: {cause}. {outcome}. logs and game stop still work.",
            self.tick()
        ))
    }
}
