//! What `stage init` puts in place, and `stage doctor` checks.

pub mod agents;
mod config_format;
pub mod play_button;
pub mod registration;
pub mod server_entry;
mod shared_file;

use serde::{Deserialize, Serialize};
use stage_home::Home;
use stage_model::{Doing, Result};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// A change that has been worked out, so that it can be shown before it is made.
pub struct Change {
    pub description: String,
    pub make: Box<dyn FnOnce() -> Result<()>>,
}

impl Change {
    fn new(description: String, make: impl FnOnce() -> Result<()> + 'static) -> Self {
        Self { description, make: Box::new(make) }
    }
}

/// How agents and games find this Stage. The home is named too, since sandboxes move the folders that imply it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Installation {
    pub program: PathBuf,
    pub home: PathBuf,
}

impl Installation {
    pub fn this(home: &Home) -> Result<Self> {
        let running = env::current_exe().doing("find this program")?;
        // A package manager's link on the PATH outlives the versioned folder that it points into.
        let linked = which::which("stage").ok().filter(|link| link.is_absolute() && same_file(link, &running));
        Ok(Self { program: linked.unwrap_or(running), home: home.path().into() })
    }

    fn is_started_by(&self, command: &Path) -> bool {
        which::which(command).is_ok_and(|program| same_file(&program, &self.program))
    }
}

fn same_file(one: &Path, other: &Path) -> bool {
    fs::canonicalize(one).is_ok_and(|one| fs::canonicalize(other).is_ok_and(|other| one == other))
}
