//! The values that a new node of each class has.
//!
//! Making a node in the game would draw from its random numbers, and shift the names that Godot generates from then on.
//! So a second Godot is asked, once for each executable.

use godot::prelude::*;
use rustc_hash::FxHashMap;
use stage_home::game_dir::DATA_VARIABLE;
use stage_home::{Home, hash};
use stage_model::node::Kind;
use stage_model::{Doing, Result};
use stage_probe_core::lock::Lock;
use stage_probe_core::shared::Shared;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

const SCRIPT: &str = include_str!("node_defaults.gd");
const TIME_LIMIT: Duration = Duration::from_secs(20);

/// Hashes, by class and property.
pub struct NodeDefaults(FxHashMap<String, FxHashMap<String, u32>>);

static KNOWN: Lock<Option<Arc<NodeDefaults>>> = Lock::new(None);

impl NodeDefaults {
    /// It may take a second, so this is not for the main thread.
    pub fn get(shared: &Shared) -> Result<Arc<Self>> {
        let mut known = KNOWN.lock();
        if let Some(defaults) = &*known {
            return Ok(defaults.clone());
        }
        let godot = env::current_exe().doing("find Godot's executable")?;
        let version = (&godot, fs::metadata(&godot).and_then(|file| file.modified()).ok(), SCRIPT);
        let cache = Home::of(&shared.dir).swept_folder("cache")?;
        let file = cache.join(format!("node-defaults-{:x}.json", hash(version)));
        if !file.exists() {
            ask_godot(&godot, &cache, &file).doing("ask a second Godot for the defaults")?;
        }
        let hashes = serde_json::from_slice(&fs::read(&file).doing("read the defaults")?).doing("read the defaults")?;
        Ok(known.insert(Arc::new(Self(hashes))).clone())
    }

    /// What an extension's class adds to the engine's has no known default.
    pub fn is_default(&self, kind: &Kind, property: &str, value: &Variant) -> bool {
        let is_null = value.is_nil() || (value.get_type() == VariantType::OBJECT && !value.booleanize());
        let default = kind.lineage.iter().find_map(|class| self.0.get(class)).and_then(|class| class.get(property));
        is_null || default == Some(&value.hash_u32())
    }
}

fn ask_godot(godot: &Path, cache: &Path, file: &Path) -> std::io::Result<()> {
    let project = tempfile::tempdir_in(cache)?;
    fs::write(project.path().join("project.godot"), "config_version=5\n")?;
    fs::write(project.path().join("ask.gd"), SCRIPT)?;
    let mut command = Command::new(godot);
    command
        .args(["--headless", "--script", "res://ask.gd", "--path"])
        .arg(project.path())
        .env(DATA_VARIABLE, project.path());
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let started = Instant::now();
    while child.try_wait()?.is_none() && started.elapsed() < TIME_LIMIT {
        thread::sleep(Duration::from_millis(5));
    }
    child.kill().and_then(|()| child.wait())?;
    fs::rename(project.path().join("defaults.json"), file)
}
