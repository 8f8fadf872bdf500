//! Starting this program again, as a supervisor or for an import.

#[cfg(windows)]
mod windows;

use stage_home::Home;
use stage_model::{Doing, Result};
use std::env;
use std::process::{Command, Stdio};

/// Out of reach of the signals that a terminal or a client sends to its own process group.
pub fn command(home: &Home) -> Result<Command> {
    let mut command = Command::new(env::current_exe().doing("find this program")?);
    command.env("STAGE_HOME", home.path()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        windows::keep_standard_handles_from_children();
        const NEW_PROCESS_GROUP_WITHOUT_WINDOW: u32 = 0x0000_0200 | 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, NEW_PROCESS_GROUP_WITHOUT_WINDOW);
    }
    Ok(command)
}
