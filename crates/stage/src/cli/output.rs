//! What commands print.

use serde_json::json;
use stage_model::Failure;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

/// A reader that has gone, as after `| head`, is no error.
pub fn print(text: &str) {
    writeln!(io::stdout(), "{text}").ok();
}

pub fn report(failure: &Failure, json_when_piped: bool) -> ExitCode {
    if json_when_piped && !io::stdout().is_terminal() {
        print(&json!({ "error": failure.message }).to_string());
    } else {
        eprintln!("error: {failure}");
    }
    ExitCode::from(if failure.wrong_call { 2 } else { 1 })
}
