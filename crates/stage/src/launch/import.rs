//! Running Godot's import, which takes seconds or hours, only when the project has outgrown the last one.
//!
//! It runs in a process of its own, so that it goes on when a call ends or a client gives up.

mod memo;
mod settings_guard;
mod survey;
pub mod worker;

use super::own_program;
use crate::client::call::Call;
use crate::project::Project;
use crate::project::godot::Godot;
use crate::wait::wait_until;
use memo::MemoFile;
use stage_model::{Doing, Result, fail};
use stage_wire::message::PROGRESS_INTERVAL;
use std::process::Stdio;
use std::time::Instant;
use survey::survey;

pub struct Imported {
    /// If an import ran, the files and folders that it added to the project or rewrote.
    pub written: Option<Vec<String>>,
    /// The assets that Godot could not import.
    pub unimported: Vec<String>,
}

/// Past the deadline it fails, and the import goes on.
pub fn ensure(call: &Call, godot: &Godot, project: &Project, deadline: Option<Instant>) -> Result<Imported> {
    let memo_file = MemoFile::of(&call.caller.home, project)?;
    let wait_for = |done: &mut dyn FnMut() -> bool| {
        while !wait_until(PROGRESS_INTERVAL, &mut *done) {
            if !(call.progress)(0, 0) || deadline.is_some_and(|deadline| Instant::now() > deadline) {
                fail!("Godot is still importing the project, in the background. Make this call again to wait for it.");
            }
        }
        Ok(())
    };
    wait_for(&mut || memo_file.lock.try_lock().is_ok())?;
    let mut found = survey(project);
    if memo_file.is_needed(project, &found) {
        memo_file.lock.unlock().doing("release the import lock")?;
        let mut command = own_program::command(&call.caller.home)?;
        command.arg("import").arg(&project.root).arg(&godot.path).stdin(Stdio::null()).stdout(Stdio::null());
        let mut worker = command.spawn().doing("start the import")?;
        let worker = std::thread::spawn(move || worker.wait());
        wait_for(&mut || worker.is_finished() && memo_file.lock.try_lock().is_ok())?;
        if !worker.join().is_ok_and(|status| status.is_ok_and(|status| status.success())) {
            fail!("The project's import was cut short. Make this call again to go on with it.");
        }
        found = survey(project);
    }
    let mut memo = memo_file.read();
    let outcome = memo.outcome.take();
    if outcome.is_some() {
        memo_file.write(&memo)?;
    }
    Ok(Imported { written: outcome.transpose()?, unimported: found.unimported.into_iter().collect() })
}
