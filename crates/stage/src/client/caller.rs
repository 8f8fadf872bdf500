//! One MCP server or one command, and how it asks a game.

use super::connection::Connection;
use super::{games, no_answer};
use crate::project::Project;
use crate::project::workspace::{self, Workspace};
use stage_home::clips::{self, Clips};
use stage_home::game_dir::GameDir;
use stage_home::{Home, age, hash};
use stage_model::recording::Clip;
use stage_model::show::Fields;
use stage_model::{Doing, Result};
use stage_wire::message::{self as wire, Answer, Hello};
use std::path::{Path, PathBuf};
use std::process::ChildStdin;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// That of all commands, unless `STAGE_CALLER` tells them apart.
const SHARED_NAME: &str = "command-";

pub struct Caller {
    pub home: Home,
    pub name: String,
    /// It lives across calls, and its games end with it.
    pub resident: bool,
    pub read_only: bool,
    memory: Mutex<Memory>,
}

#[derive(Default)]
pub struct Memory {
    pub last_game: Option<String>,
    /// The folders that its MCP client has open.
    pub roots: Vec<PathBuf>,
    /// A supervisor ends its game when this pipe closes, as it does however this process ends.
    pub leashes: Vec<(GameDir, ChildStdin)>,
    idle_connections: Vec<Connection>,
}

/// What a game answered.
pub struct Heard {
    pub game: GameDir,
    pub frame: u64,
    pub new_errors: Option<Fields>,
    pub answer: Answer,
}

impl Caller {
    pub fn command() -> Result<Self> {
        let name = std::env::var("STAGE_CALLER").unwrap_or_default();
        let name = format!("{SHARED_NAME}{}", stage_model::show::shorten(&name, 64));
        Ok(Self { home: Home::locate()?, name, resident: false, read_only: false, memory: Mutex::default() })
    }

    pub fn resident(read_only: bool) -> Result<Self> {
        Ok(Self { name: format!("server-{}", fastrand::u64(..)), resident: true, read_only, ..Self::command()? })
    }

    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn workspace(&self) -> Workspace {
        Workspace::with_roots(self.memory().roots.clone())
    }

    /// The project at `given`; else the one that this caller stands in; else that of the games it has launched.
    pub fn project(&self, given: Option<&str>) -> Result<Project> {
        let workspace = self.workspace();
        let launched = || workspace::only(self.memory().leashes.iter().filter_map(|(game, _)| game.project()));
        match given.is_none().then(|| workspace.only_project().or_else(launched)).flatten() {
            Some(root) => Project::at(&root),
            None => workspace.open(given),
        }
    }

    /// By its name, or the path of its file.
    pub fn clip(&self, clip: &str) -> Result<Clip> {
        clips::read(&if clips::is_path(clip) {
            self.workspace().resolve(clip)
        } else {
            Clips(&self.home).named(clip)?.path
        })
    }

    /// Notes that it launched this game. The mark is a file, since a command's memory ends with it.
    pub fn adopt(&self, game: &GameDir) -> Result<()> {
        self.memory().last_game = Some(game.id());
        std::fs::write(self.launch_mark(game), self.shared_name_project().unwrap_or_default())
            .doing("note who launched the game")
    }

    pub fn has_launched(&self, game: &GameDir) -> bool {
        let mark = std::fs::read(self.launch_mark(game));
        mark.is_ok_and(|launched_at| self.shared_name_project().is_none_or(|project| project == launched_at))
    }

    /// Whether it stands in this project, or has launched it.
    pub fn works_on(&self, project: &Path) -> bool {
        self.workspace().projects().iter().any(|own| own == project)
            || self.home.games().iter().any(|game| games::is_of(game, project) && self.has_launched(game))
    }

    /// Commands that share a name may be different people's, and are taken to be if they stand in different projects.
    fn shared_name_project(&self) -> Option<Vec<u8>> {
        let project = (self.name == SHARED_NAME).then(|| self.workspace().only_project())??;
        Some(project.into_os_string().into_encoded_bytes())
    }

    fn launch_mark(&self, game: &GameDir) -> PathBuf {
        game.path().join(format!("launched-by-{:x}", hash(&self.name)))
    }

    /// With a budget of 0 the answer is for Stage's own use, and the game keeps its new errors for the next reply.
    pub fn ask(
        &self,
        game: &GameDir,
        budget: usize,
        call: wire::Call,
        progress: &dyn Fn(u64, u64) -> bool,
    ) -> Result<Heard> {
        if !game.is_alive() {
            return Err(no_answer::ended(&self.name, game));
        }
        let idle = {
            let mut memory = self.memory();
            memory.idle_connections.retain(Connection::is_open);
            let place = memory.idle_connections.iter().position(|connection| connection.game == *game);
            place.map(|place| memory.idle_connections.swap_remove(place))
        };
        let hello = |key| Hello { key, caller: self.name.clone(), resident: self.resident };
        let exchange = idle.map_or_else(|| Connection::open(game, hello), Ok).and_then(|mut connection| {
            let reply = connection.exchange(&wire::Request { budget, call }, progress)?;
            self.memory().idle_connections.push(connection);
            Ok(reply)
        });
        let wire::Reply { frame, new_errors, answer } =
            exchange.map_err(|trouble| no_answer::explain(trouble, &self.name, game))?;
        if age(&game.last_use()) > std::time::Duration::from_secs(1) {
            std::fs::File::create(game.last_use())
                .and_then(|file| file.set_modified(std::time::SystemTime::now()))
                .ok();
        }
        match answer {
            Ok(answer) => Ok(Heard { game: game.clone(), frame, new_errors, answer }),
            Err(mut failure) => {
                failure
                    .message
                    .extend(new_errors.map(|errors| format!(" new_errors: {}", serde_json::Value::from(errors))));
                Err(failure)
            }
        }
    }
}
