//! What a handler has of its call.

use crate::runtime::Game;
use crate::runtime::mailbox;
use stage_model::Result;
use stage_probe_core::project_scan::Scan;
use stage_probe_core::shared::Shared;
use stage_wire::framing;
use stage_wire::message::{PROGRESS_INTERVAL, Response};
use std::net::TcpStream;
use std::sync::mpsc;
use std::thread;

/// One caller's connection, as the handlers of its calls see it.
pub struct Session {
    pub shared: &'static Shared,
    pub caller: String,
    pub budget: usize,
    /// The frame that the answer is about.
    pub frame: Option<u64>,
    pub stream: TcpStream,
}

impl Session {
    /// Shows the caller that the probe lives, and says whether the caller still wants the answer.
    pub fn progress(&self, done: u64, total: u64) -> bool {
        let mut stream = &self.stream;
        let sent = framing::write(&mut stream, &Response::Progress { done, total }, framing::RESPONSE_BYTES);
        // In the middle of a call, only a cancellation or the connection's end can arrive.
        sent.is_ok() && framing::is_quiet(stream)
    }

    /// Runs `work` between two frames of the game.
    pub fn on_main<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Game) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = mpsc::sync_channel(1);
        let job = mailbox::post(move |game| {
            let result = work(game);
            sender.send(Ok((game.index.frame().tick, result))).ok();
        })?;
        let (tick, result) = mailbox::await_main(self.shared, Some(&job), &receiver, &mut || _ = self.progress(0, 0))?;
        self.frame = Some(tick);
        result
    }

    /// Waits for it, in a large project that has only just started.
    pub fn scan(&self) -> &'static Scan {
        self.shared.scan.get().unwrap_or_else(|| self.while_busy(|_| self.shared.scan.wait()))
    }

    /// Runs work that may take seconds, and keeps the caller from taking that for a stall.
    pub fn while_busy<T: Send>(&self, work: impl FnOnce(usize) -> T) -> T {
        let (done, finished) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                while finished.recv_timeout(PROGRESS_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                    self.progress(0, 0);
                }
            });
            let _done = done;
            work(self.budget)
        })
    }
}
