//! Catches what the game prints and raises, on whichever thread it does.

use crate::engine::scalars::text_head;
use crate::engine::unsupported::methods::{Hook, intercept};
use godot::classes::logger::ErrorType;
use godot::classes::{ILogger, ScriptBacktrace};
use godot::prelude::*;
use stage_model::log::{Level, MESSAGE_CHARS, Message};
use stage_probe_core::shared;
use std::cell::RefCell;

const BACKTRACE_FRAMES: i32 = 8;

#[derive(GodotClass)]
#[class(init, base = Logger, internal)]
pub struct StageLogger;

#[godot_api]
impl ILogger for StageLogger {
    fn log_message(&mut self, message: GString, error: bool) {
        let text: String = text_head(&message, MESSAGE_CHARS);
        if error && text.contains(": Program crashed") {
            flush_from_now_on();
        }
        let level = if error { Level::Warning } else { Level::Print };
        record(Message { level, text: text.trim_end().into(), ..Message::default() });
    }

    fn log_error(
        &mut self,
        _function: GString,
        file: GString,
        line: i32,
        code: GString,
        rationale: GString,
        _editor_notify: bool,
        error_type: i32,
        script_backtraces: Array<Gd<ScriptBacktrace>>,
    ) {
        let mut place = (file.to_string(), line);
        let mut backtrace = Vec::new();
        for trace in script_backtraces.iter_shared() {
            for frame in 0..trace.get_frame_count().min(BACKTRACE_FRAMES) {
                let (file, line) = (trace.get_frame_file(frame).to_string(), trace.get_frame_line(frame));
                backtrace.push(format!("{file}:{line} {}", trace.get_frame_function(frame)));
                // The engine names its own source, which is of no use to the game's author.
                if !place.0.contains("://") {
                    place = (file, line);
                }
            }
        }
        let (file, line) = if place.0.contains("://") { place } else { Default::default() };
        record(Message {
            level: if error_type == ErrorType::WARNING.ord() { Level::Warning } else { Level::Error },
            text: text_head(if rationale.is_empty() { &code } else { &rationale }, MESSAGE_CHARS),
            file,
            line: line.max(0) as u32,
            backtrace,
        });
        if code.begins_with("FATAL:") {
            flush();
        }
    }
}

/// A game that kills itself gives no other warning.
pub fn flush_before_kill() {
    intercept("OS", "kill", 844576869, Hook::Before(flush));
}

/// Before what may end the process at once.
pub fn flush() {
    shared::get().into_iter().for_each(|shared| _ = shared.log.lock().1.flush());
}

/// The process is about to end, and `logs` must have its last lines.
pub fn flush_from_now_on() {
    if let Some(shared) = shared::get() {
        shared.log.lock().1.flush_from_now_on();
    }
}

thread_local! {
    /// The errors of the call in progress, and whether they are kept out of the log.
    static COLLECTED: RefCell<Option<(Vec<Message>, bool)>> = const { RefCell::new(None) };
}

fn collect<T>(withhold: bool, work: impl FnOnce() -> T) -> (T, Vec<Message>) {
    let outer = COLLECTED.replace(Some((Vec::new(), withhold)));
    let result = work();
    (result, COLLECTED.replace(outer).unwrap_or_default().0)
}

/// Also gives the errors that the work raised.
pub fn collecting_errors<T>(work: impl FnOnce() -> T) -> (T, Vec<Message>) {
    collect(false, work)
}

/// The same, for errors that are the caller's and not the game's.
pub fn withholding_errors<T>(work: impl FnOnce() -> T) -> (T, Vec<Message>) {
    collect(true, work)
}

fn record(message: Message) {
    let collect = |collected: &RefCell<Option<(Vec<Message>, bool)>>| match &mut *collected.borrow_mut() {
        Some((errors, withhold)) if message.level == Level::Error => {
            // Eval asks for a value even of a call that has none; the call has run by then.
            let is_eval = message.file.starts_with("gdscript://");
            let counts = errors.len() < 100 && !(is_eval && message.text.starts_with("Trying to get a return value"));
            errors.extend(counts.then(|| message.clone()));
            *withhold || is_eval
        }
        _ => false,
    };
    let withheld = COLLECTED.try_with(collect).unwrap_or(false);
    if let Some(shared) = shared::get().filter(|_| !withheld) {
        let (log, file) = &mut *shared.log.lock();
        let entry = log.record(message, shared.tick()).clone();
        file.append(&entry, log);
    }
}
