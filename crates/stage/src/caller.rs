//! One MCP server or one command, and how it asks a game.

use crate::connection::Connection;
use crate::games;
use crate::reply::{self, Format, Reply};
use crate::tool::Call;
use stage_model::show::Fields;
use stage_model::{Result, fields};
use stage_wire::game_dir::GameDir;
use stage_wire::home::Home;
use stage_wire::message::{self as wire, Answer, Hello};
use std::process::ChildStdin;
use std::sync::{Mutex, MutexGuard, PoisonError};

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
        let name = format!("command-{}", stage_model::show::shorten(&name, 64));
        Ok(Self { home: Home::locate()?, name, resident: false, read_only: false, memory: Mutex::default() })
    }

    pub fn resident(read_only: bool) -> Result<Self> {
        Ok(Self { name: format!("server-{}", fastrand::u64(..)), resident: true, read_only, ..Self::command()? })
    }

    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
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
            return Err(games::ending::ended(self, game));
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
        let wire::Reply { frame, new_errors, answer } = exchange.map_err(|trouble| trouble.explain(self, game))?;
        if games::age(&game.last_use()) > std::time::Duration::from_secs(1) {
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

impl Call<'_> {
    /// The game that the call names or implies. It may have ended.
    pub fn pick_game(&self) -> Result<GameDir> {
        games::pick(self.caller, self.game.as_deref(), None)
    }

    pub fn ask(&self, game: &GameDir, call: wire::Call) -> Result<Heard> {
        self.caller.ask(game, self.budget, call, self.progress)
    }

    /// All that a tool does when the probe has the whole answer.
    pub fn relay(&self, call: wire::Call, format: Format) -> Result<Reply> {
        self.reply(self.ask(&self.pick_game()?, call)?, format)
    }

    pub fn reply(&self, heard: Heard, format: Format) -> Result<Reply> {
        let reply = self.fit(heard.frame, heard.new_errors.as_ref(), &heard.answer, format);
        if let Answer::Changes { draft, cursor, first_change } = heard.answer
            && reply.shown < draft.items.len()
        {
            let reported = wire::Call::Reported { cursor, changes: reply.shown.saturating_sub(first_change) };
            self.caller.ask(&heard.game, 0, reported, self.progress)?;
        }
        Ok(reply)
    }

    pub fn fit(&self, frame: u64, new_errors: Option<&Fields>, answer: &Answer, format: Format) -> Reply {
        let (steps, render): (usize, &dyn Fn(usize) -> Fields) = match answer {
            Answer::Draft(draft) | Answer::Changes { draft, .. } | Answer::Shot { draft, .. } => {
                (draft.steps(), &|shown| draft.render(shown))
            }
            Answer::Picture(picture) => (picture.steps(), &|steps| picture.render(steps)),
            Answer::Tree(tree) => (tree.steps(), &|steps| tree.render(steps)),
        };
        reply::fit(self.budget, format, steps, |steps| {
            let mut reply = fields! { "frame": frame };
            reply.extend(new_errors.map(|errors| ("new_errors".into(), errors.clone().into())));
            reply.extend(render(steps));
            reply
        })
    }
}
