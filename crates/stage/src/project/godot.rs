//! Finding the user's Godot, and whether it will do.

mod places;

use crate::project::Project;
use stage_home::replace::write_atomically;
use stage_home::{Home, hash};
use stage_model::{Doing, Failure, Result, fail};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

const OLDEST: [u32; 2] = [4, 5];
const CHOICE_FILE: &str = "godot.txt";
const HOW_TO_CHOOSE: &str = "with `stage doctor --godot PATH`, or set GODOT";

pub struct Godot {
    pub path: PathBuf,
    /// As `--version` prints it.
    pub version: String,
}

impl Godot {
    /// `$GODOT`, else the chosen one, else one on the PATH, else the best in the usual places.
    pub fn find(home: &Home, project: Option<&Project>) -> Result<Self> {
        let fit = |path| Self::at(home, path).and_then(|godot| godot.able_to_run(project));
        if let Some(named) = named_in_environment() {
            let Some(path) = program_at(&named) else {
                fail!("GODOT is {named:?}, which is not a program. Set it to Godot's executable.");
            };
            return fit(path);
        }
        let mut first_fault = None;
        let mut usable = |path| fit(path).map_err(|fault| _ = first_fault.get_or_insert(fault)).ok();
        let chosen = Self::chosen(home).filter(|path| path.is_file());
        let found = chosen.into_iter().chain(places::on_path()).find_map(&mut usable).or_else(|| {
            let all = places::elsewhere().into_iter().filter_map(usable);
            all.max_by_key(|godot| (project.is_some_and(|project| godot.made(project)), numbers(&godot.version)))
        });
        found.ok_or_else(|| {
            first_fault.unwrap_or_else(|| {
                Failure::new(format!(
                    "Godot was not found on the PATH or in the usual places. Name it {HOW_TO_CHOOSE}."
                ))
            })
        })
    }

    /// The one that would run the project, or failing that any: reading files needs no .NET.
    pub fn for_files(home: &Home, root: &Path) -> Result<Self> {
        Self::find(home, Project::at(root).ok().as_ref()).or_else(|_| Self::find(home, None))
    }

    /// Remembers this one. `given` may also be its folder or app bundle.
    pub fn choose(home: &Home, given: &Path) -> Result<Self> {
        let godot = Self::named(home, given)?;
        write_atomically(&home.path().join(CHOICE_FILE), godot.path.to_string_lossy().as_bytes())?;
        Ok(godot)
    }

    pub fn named(home: &Home, given: &Path) -> Result<Self> {
        let Some(path) = program_at(given) else {
            fail!("{} is not a program, nor a folder with Godot in it. Name Godot's executable.", given.display());
        };
        Self::at(home, path)
    }

    pub fn chosen(home: &Home) -> Option<PathBuf> {
        fs::read_to_string(home.path().join(CHOICE_FILE)).ok().map(PathBuf::from)
    }

    fn at(home: &Home, path: PathBuf) -> Result<Self> {
        let path = std::path::absolute(path).doing("locate Godot")?;
        let version = version_of(home, &path)?;
        if numbers(&version)[..] < OLDEST[..] {
            let [major, minor] = OLDEST;
            fail!(
                "{} is Godot {version}, and Stage needs {major}.{minor} or newer. Name one {HOW_TO_CHOOSE}.",
                path.display()
            );
        }
        Ok(Self { path, version })
    }

    fn able_to_run(self, project: Option<&Project>) -> Result<Self> {
        if project.is_some_and(Project::uses_csharp) && !self.version.contains("mono") {
            fail!(
                "This is a C# project, and {} was built without .NET. Name the .NET build {HOW_TO_CHOOSE}.",
                self.path.display()
            );
        }
        Ok(self)
    }

    /// Whether the project was last saved by this minor version.
    fn made(&self, project: &Project) -> bool {
        let tag = format!("\"{}\"", self.version.split('.').take(2).collect::<Vec<_>>().join("."));
        project.setting("application/config/features").is_some_and(|features| features.contains(&tag))
    }
}

pub fn named_in_environment() -> Option<PathBuf> {
    env::var_os("GODOT").filter(|named| !named.is_empty()).map(PathBuf::from)
}

fn program_at(given: &Path) -> Option<PathBuf> {
    which::which(given).ok().or_else(|| places::within([given.into()]).into_iter().max())
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').map_while(|number| number.parse().ok()).collect()
}

/// Remembered until the program changes, since asking takes as long as Stage's whole share of a launch.
fn version_of(home: &Home, path: &Path) -> Result<String> {
    let stamp = fs::metadata(path).ok().map(|file| (file.len(), file.modified().ok()));
    let memo = home.folder("cache")?.join(format!("godot-{:x}", hash((path, stamp))));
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
        fail!("{} does not answer --version as Godot does. Name Godot {HOW_TO_CHOOSE}.", path.display());
    };
    write_atomically(&memo, version.as_bytes())?;
    Ok(version.into())
}
