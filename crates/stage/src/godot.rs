//! Finding the user's Godot, and whether it will do.

use crate::project::Project;
use stage_model::{Doing, Failure, Result, fail};
use stage_wire::home::{Home, write_atomically};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

const OLDEST: (u32, u32) = (4, 5);
const NAMES: [&str; 4] = ["godot", "godot4", "Godot", "godot-mono"];

pub struct Godot {
    pub path: PathBuf,
    /// As `--version` prints it.
    pub version: String,
}

impl Godot {
    pub fn find(home: &Home) -> Result<Self> {
        let path = match env::var_os("GODOT").filter(|named| !named.is_empty()) {
            Some(named) => which::which(&named).map_err(|_| {
                Failure::new(format!("GODOT is {named:?}, which is not a program. Set it to Godot's executable."))
            })?,
            None => (NAMES.iter().find_map(|name| which::which(name).ok())).ok_or_else(|| {
                Failure::new("Godot was not found. Set GODOT to its executable, or put `godot` on the PATH.")
            })?,
        };
        Self::at(home, std::path::absolute(path).doing("locate Godot")?)
    }

    pub fn at(home: &Home, path: PathBuf) -> Result<Self> {
        let version = version_of(home, &path)?;
        let mut numbers = version.split('.').map(|number| number.parse::<u32>().unwrap_or(0));
        if (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) < OLDEST {
            fail!(
                "{} is Godot {version}, and Stage needs {}.{} or newer. Set GODOT to one.",
                path.display(),
                OLDEST.0,
                OLDEST.1
            );
        }
        Ok(Self { path, version })
    }

    pub fn check_runs(&self, project: &Project) -> Result<()> {
        if project.uses_csharp() && !self.version.contains("mono") {
            fail!(
                "This is a C# project, and {} was built without .NET. Set GODOT to the .NET build.",
                self.path.display()
            );
        }
        Ok(())
    }
}

/// Remembered until the program changes, since asking takes as long as Stage's whole share of a launch.
fn version_of(home: &Home, path: &PathBuf) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    (path, fs::metadata(path).ok().map(|file| (file.len(), file.modified().ok()))).hash(&mut hasher);
    let memo = home.folder("cache")?.join(format!("godot-{:x}", hasher.finish()));
    if let Ok(version) = fs::read_to_string(&memo) {
        return Ok(version);
    }
    let output = Command::new(path)
        .arg("--version")
        .stdin(Stdio::null())
        .output()
        .doing(format_args!("run {}", path.display()))?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let Some(version) = printed
        .lines()
        .map(str::trim)
        .rfind(|line| line.starts_with(|c: char| c.is_ascii_digit()) && line.contains('.'))
    else {
        fail!("{} does not answer --version as Godot does. Set GODOT to Godot's executable.", path.display());
    };
    write_atomically(&memo, version.as_bytes())?;
    Ok(version.into())
}
