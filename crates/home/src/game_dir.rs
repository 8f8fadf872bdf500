//! One game's folder: how it was started, how to reach it, and how it ended.
//!
//! A game runs exactly as long as the lock on `alive` is held, so a reused process id or port misleads nobody.

use crate::replace::write_atomically;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use stage_model::{Doing, Result};
use std::fs::{self, File, TryLockError};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Tells the probe of a launched game where its folder is.
pub const GAME_DIR_VARIABLE: &str = "STAGE_GAME_DIR";
/// Tells it which run of that game it is, as the number of restarts before it.
pub const RUN_VARIABLE: &str = "STAGE_GAME_RUN";
/// Tells the boot script what to load.
pub const EXTENSION_VARIABLE: &str = "STAGE_EXTENSION";
/// The name of that script, in the game's folder.
pub const BOOT_SCRIPT: &str = "stage_boot.gd";
/// A folder this young may belong to a game that has not taken its lock yet.
pub const NEWBORN: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq)]
pub struct GameDir(PathBuf);

pub trait Document: Serialize + DeserializeOwned {
    const FILE: &str;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UserData {
    #[default]
    Copy,
    Empty,
    Real,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Lifetime {
    /// It ends with the process that launched it.
    Launcher,
    /// It ends when no call has come for this long.
    Idle(Duration),
    Unbounded,
}

/// How Stage started the game. Games started by the editor have none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub project: PathBuf,
    pub godot: PathBuf,
    pub scene: Option<String>,
    pub headless: bool,
    pub frozen: bool,
    pub seed: u32,
    pub user_data: UserData,
    pub args: Vec<String>,
    #[serde(default)]
    pub engine_args: Vec<String>,
    /// One tick per frame at a fixed step, paced by the probe.
    pub own_clock: bool,
    /// A person plays: their input counts, and they see the game's output.
    pub played: bool,
    pub lifetime: Lifetime,
    pub restarts: u32,
}

impl Launch {
    /// For a game with real saves that was asked to close: with no window and no caller, nobody could answer it.
    pub fn patience_when_abandoned(&self) -> Option<Duration> {
        self.headless.then_some(Duration::from_secs(30))
    }
}

/// Asks the supervisor to end the game, for as long as it is there.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StopRequest {
    /// It may be killed, even with real saves.
    pub force: bool,
    pub restart: Option<Launch>,
}

/// Written when the game's main loop is over, which a crash never gets to.
#[derive(Serialize, Deserialize)]
pub struct LastFrame(pub u64);

/// How to reach the probe. The key allows running code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub protocol: u32,
    pub address: SocketAddr,
    pub key: String,
    pub pid: u32,
    pub project: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exit {
    pub project: PathBuf,
    /// Completes "The game …".
    pub how: String,
    pub crashed: bool,
    pub status: Option<i32>,
    /// Nothing suggests that a save was cut short.
    #[serde(default)]
    pub in_good_order: bool,
}

/// How the run that a restart replaced ended.
#[derive(Serialize, Deserialize)]
pub struct RunBefore(pub Exit);

impl Document for RunBefore {
    const FILE: &str = "run-before.json";
}

impl Document for Launch {
    const FILE: &str = "launch.json";
}

impl Document for Record {
    const FILE: &str = "record.json";
}

impl Document for StopRequest {
    const FILE: &str = "stop";
}

impl Document for LastFrame {
    const FILE: &str = "last-frame.json";
}

impl Document for Exit {
    const FILE: &str = "exit.json";
}

impl Record {
    pub fn new_key() -> Result<String> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).doing("make a key")?;
        Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
    }

    pub fn admits(&self, key: &str) -> bool {
        constant_time_eq::constant_time_eq(self.key.as_bytes(), key.as_bytes())
    }
}

impl GameDir {
    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn id(&self) -> String {
        self.0.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn read<T: Document>(&self) -> Option<T> {
        serde_json::from_slice(&fs::read(self.0.join(T::FILE)).ok()?).ok()
    }

    pub fn write<T: Document>(&self, document: &T) -> Result<()> {
        write_atomically(
            &self.0.join(T::FILE),
            &serde_json::to_vec(document).doing(format_args!("encode {}", T::FILE))?,
        )
    }

    pub fn remove<T: Document>(&self) {
        fs::remove_file(self.0.join(T::FILE)).ok();
    }

    pub fn project(&self) -> Option<PathBuf> {
        let launched = || self.read::<Launch>().map(|launch| launch.project);
        launched()
            .or_else(|| self.read::<Record>().map(|record| record.project))
            .or_else(|| self.read::<Exit>().map(|exit| exit.project))
    }

    /// The game counts as running until the file is dropped, or its process dies.
    pub fn hold_alive(&self) -> Result<File> {
        let file = File::create(self.0.join("alive")).doing("create the game's lock")?;
        file.lock().doing("lock the game's folder")?;
        Ok(file)
    }

    pub fn is_alive(&self) -> bool {
        File::open(self.0.join("alive"))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Whether this only stands in for the folder of a game on another machine, whose key is never written down.
    pub fn is_remote(&self) -> bool {
        self.read::<Record>().is_some_and(|record| record.key.is_empty())
    }

    pub fn wait_for_end(&self) {
        File::open(self.0.join("alive")).and_then(|file| file.lock_shared()).ok();
    }

    /// Its modification time is that of the last call.
    pub fn last_use(&self) -> PathBuf {
        self.0.join("used")
    }

    /// The engine's own standard output and error.
    pub fn output(&self) -> PathBuf {
        self.0.join("output.txt")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("log.jsonl")
    }

    /// The recording so far, in case the game crashes.
    pub fn journal(&self) -> PathBuf {
        self.0.join("journal")
    }

    /// Stands in for the system's data folder, so that `user://` is private to this game.
    pub fn private_data(&self) -> PathBuf {
        self.0.join("data")
    }
}

/// The variable from which Godot derives `user://`.
pub const DATA_VARIABLE: &str = if cfg!(windows) {
    "APPDATA"
} else if cfg!(target_os = "macos") {
    "HOME"
} else {
    "XDG_DATA_HOME"
};
