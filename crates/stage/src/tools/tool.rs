//! What a tool is, and the one path by which it is called.

use crate::client::call::Call;
use crate::client::caller::Caller;
use crate::client::choice::Intent;
use crate::parameters::{self, schema};
use crate::reply::Reply;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use stage_model::show::Fields;
use stage_model::{Result, refuse};
use stage_wire::message as wire;
use stage_wire::tools::looking::Format;
use stage_wire::tools::{About, Effect, GameTool, Listing, checked, parse};
use std::sync::OnceLock;

pub const BUDGET_CEILING: usize = 20_000;
const GAME_HELP: &str = "Its id\n\nDefault: the only game of this project, else the only one that you launched";

type Handler = Box<dyn Fn(&Call, Fields) -> Result<Reply> + Send + Sync>;

pub struct Tool {
    pub about: About,
    takes_game: bool,
    own_schema: fn(SchemaGenerator) -> Schema,
    /// What calls are checked against.
    schema: OnceLock<Fields>,
    handler: Handler,
}

impl Tool {
    /// One of the program's own. The parameters' doc comments become their descriptions; see [`schema`].
    pub fn new<P: DeserializeOwned + JsonSchema + 'static>(about: About, run: fn(&Call, P) -> Result<Reply>) -> Self {
        let handler = move |call: &Call, arguments| run(call, parse(arguments)?);
        Self::with(about, SchemaGenerator::into_root_schema_for::<P>, Box::new(handler))
    }

    /// One to which the game has the whole answer.
    pub fn relayed(listing: &'static Listing) -> Self {
        let handler =
            |call: &Call, arguments| call.relay(wire::Call::Tool((listing.prepare)(arguments)?), Format::Json);
        Self::with(listing.about, listing.schema, Box::new(handler))
    }

    /// One of the game's in which the program has a part.
    pub fn handled<T: GameTool + 'static>(run: fn(&Call, T) -> Result<Reply>) -> Self {
        let Listing { about, schema, .. } = Listing::of::<T>();
        Self::with(about, schema, Box::new(move |call, arguments| run(call, checked(arguments)?)))
    }

    fn with(about: About, own_schema: fn(SchemaGenerator) -> Schema, handler: Handler) -> Self {
        Self { about, takes_game: true, own_schema, schema: OnceLock::new(), handler }
    }

    pub fn without_game(self) -> Self {
        Self { takes_game: false, ..self }
    }

    pub fn is_offered(&self, read_only: bool) -> bool {
        !read_only || !matches!(self.about.effect, Effect::Changes { except: [], .. })
    }

    /// With the marks that [`params`] goes by; see [`schema::advertised`].
    pub fn schema(&self, read_only: bool) -> Fields {
        let mut schema = schema::generated(self.own_schema);
        let properties = &mut schema["properties"];
        if let (true, Effect::Changes { except, .. }) = (read_only, self.about.effect) {
            properties["action"]["enum"] = json!(except);
        }
        if self.takes_game {
            properties["game"] = json!({ "type": "string", "description": GAME_HELP });
        }
        // Its name tells an agent enough.
        let help = format!(
            "\n\nThe most tokens that the reply may take. Default {}, at most {BUDGET_CEILING}",
            self.about.default_budget
        );
        properties["token_budget"] = json!({ "type": "integer", "minimum": 1, "description": help });
        schema
    }

    pub fn takes_project(&self) -> bool {
        self.checked_schema()["properties"].get("project").is_some()
    }

    fn checked_schema(&self) -> &Fields {
        self.schema.get_or_init(|| self.schema(false))
    }

    pub fn call(&self, caller: &Caller, arguments: Fields, progress: &dyn Fn(u64, u64) -> bool) -> Result<Reply> {
        let mut arguments = parameters::understand(arguments, self.checked_schema())?;
        let is_asked = |action: &&str| arguments.get("action").is_some_and(|given| given == action);
        let intent = match self.about.effect {
            Effect::Changes { except, .. } if !except.iter().any(is_asked) => {
                if caller.read_only {
                    refuse!("This server is read-only, so {} offers only: {}.", self.about.name, except.join(", "));
                }
                Intent::Change
            }
            _ => Intent::Read,
        };
        let game = arguments.shift_remove("game").and_then(|game| game.as_str().map(String::from));
        let asked = arguments.shift_remove("token_budget").as_ref().and_then(Value::as_u64);
        let budget =
            asked.map_or_else(|| self.budget_for(&arguments), |asked| asked.min(BUDGET_CEILING as u64) as usize);
        let call = Call { game, intent, ..Call::new(caller, budget, progress) };
        (self.handler)(&call, arguments).map_err(|mut failure| {
            if let Some(project) = call.foreign_project.get() {
                failure.message.insert_str(0, &format!("In the project {project}: "));
            }
            crate::reply::fit_failure(failure, budget)
        })
    }

    fn budget_for(&self, arguments: &Fields) -> usize {
        match arguments.get("detail").and_then(Value::as_str) {
            Some("summary") => 200,
            Some("full") => 2000,
            _ => self.about.default_budget,
        }
    }
}
