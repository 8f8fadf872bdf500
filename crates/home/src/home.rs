//! The folder where Stage keeps everything that belongs to one user.

use crate::game_dir::{GameDir, NEWBORN};
use stage_model::{Doing, Failure, Result};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

/// No work keeps a temporary file for this long.
const ABANDONED: Duration = Duration::from_secs(60 * 60);

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    pub fn locate() -> Result<Self> {
        let path = match env::var_os("STAGE_HOME").filter(|path| !path.is_empty()) {
            Some(path) => std::path::absolute(path).doing("read STAGE_HOME")?,
            None => directories::BaseDirs::new()
                .ok_or_else(|| Failure::new("This user has no home folder. Set STAGE_HOME."))?
                .data_local_dir()
                .join("godot-stage"),
        };
        Ok(Self(path))
    }

    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn of(game: &GameDir) -> Self {
        Self(game.path().ancestors().nth(2).unwrap_or(game.path()).into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A folder in it that only this user can enter.
    pub fn folder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.0.join(name);
        private_folder().recursive(true).create(&path).doing(format_args!("create {}", path.display()))?;
        Ok(path)
    }

    /// The same, rid of the temporary files that killed processes left there.
    pub fn swept_folder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let folder = self.folder(name)?;
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b".tmp")) {
            if age(&entry.path()) > ABANDONED {
                fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path())).ok();
            }
        }
        Ok(folder)
    }

    /// Running and ended games alike.
    pub fn games(&self) -> Vec<GameDir> {
        let entries = fs::read_dir(self.0.join("games")).into_iter().flatten().flatten();
        let mut games: Vec<GameDir> = entries.map(|entry| GameDir::at(entry.path())).collect();
        games.sort_by_key(GameDir::id);
        games
    }

    /// Claims a new id, made from the project folder's name.
    pub fn new_game(&self, project: &Path) -> Result<GameDir> {
        self.claim("games", project)
    }

    /// The same, for a game that is not listed.
    pub fn new_replay(&self, project: &Path) -> Result<GameDir> {
        let left_over = fs::read_dir(self.folder("replays")?)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| GameDir::at(entry.path()));
        left_over
            .filter(|game| age(game.path()) > NEWBORN && !game.is_alive())
            .for_each(|game| drop(fs::remove_dir_all(game.path())));
        self.claim("replays", project)
    }

    fn claim(&self, folder: &str, project: &Path) -> Result<GameDir> {
        let name = project.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let words = name.split(|c: char| !c.is_alphanumeric());
        let stem: String = words.rev().find(|word| !word.is_empty()).unwrap_or("game").chars().take(12).collect();
        let (games, mut attempts) = (self.folder(folder)?, 0..10_000);
        loop {
            let path = games.join(format!("{stem}-{}", fastrand::u16(100..1000)));
            match private_folder().create(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists && attempts.next().is_some() => {}
                created => return created.doing("create the game's folder").map(|()| GameDir::at(path)),
            }
        }
    }
}

/// Since it was last changed; zero if that is unknown.
pub fn age(path: &Path) -> Duration {
    let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
    modified.ok().and_then(|modified| SystemTime::now().duration_since(modified).ok()).unwrap_or_default()
}

fn private_folder() -> fs::DirBuilder {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}
