//! Requests and replies.
//!
//! A connection opens with a [`Hello`]. Each [`Request`] then gets any number of [`Response::Progress`] and one
//! [`Response::Done`].

use crate::drive::{Action, Play};
use crate::remember::{History, Watch};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stage_model::Failure;
use stage_model::draft::Draft;
use stage_model::log::LogQuery;
use stage_model::perspective::Scope;
use stage_model::show::Fields;
use stage_model::snapshot::{Picture, SnapshotQuery};
use stage_model::tree::{TreeAnswer, TreeQuery};
use std::path::PathBuf;
use std::time::Duration;

/// Changes whenever a probe and a program of different builds could misread each other.
pub const PROTOCOL: u32 = 3;
/// A game hangs up on any more.
pub const MAX_CONNECTIONS: usize = 128;
/// A working probe is never silent for longer than this.
pub const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);
/// A main thread that has not come round for this long is stalled.
pub const STALL: Duration = Duration::from_millis(1500);
/// A game that may be killed has this long from a request to close.
pub const TIME_TO_QUIT: Duration = Duration::from_secs(12);
/// In a step's answer: the game has called `quit()`, and stands frozen before its end.
pub const QUIT_FIELD: &str = "quit";

#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub key: String,
    pub caller: String,
    /// The caller is gone for good once its last connection closes.
    pub resident: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// Tokens; the probe reads no more than could fit.
    pub budget: usize,
    pub call: Call,
}

#[derive(Serialize, Deserialize)]
pub enum Call {
    /// Answers once start-up has settled, or says what broke it.
    Settle,
    Status,
    /// Which game this is, for a caller that cannot read its record. Answered even by a stalled game.
    Identify,
    Close(Close),
    /// Ends the call in progress on this connection.
    Cancel,
    Snapshot(At<SnapshotQuery>),
    Screenshot(crate::screenshot::ScreenshotQuery),
    Tree(At<TreeQuery>),
    Inspect(crate::inspect::InspectQuery),
    Query(crate::query::SpatialQuery),
    Delta(DeltaQuery),
    /// The reply that named this cursor had room for only so many changes.
    Reported {
        cursor: String,
        changes: usize,
    },
    Diagnose(crate::diagnose::DiagnoseQuery),
    Logs(LogQuery),
    Play(Play),
    Action(Box<Action>),
    Watch(Watch),
    History(History),
    /// Saves the recording as a clip of this name, or to this file.
    Save {
        name: Option<String>,
        file: Option<PathBuf>,
    },
    /// Starts to follow the signals that these conditions name, for [`Call::Check`].
    Expect(Vec<String>),
    /// Whether the condition at this place holds now.
    Check(usize),
}

/// What a person does by closing the window. The game may refuse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Close {
    /// If it still runs then, it is made to quit in good order.
    pub quit_after: Option<Duration>,
    /// Its process ends itself if the game is stalled, or outlasts [`TIME_TO_QUIT`].
    pub kills: bool,
}

/// A query, with the frame that it is about.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct At<T> {
    #[serde(flatten)]
    pub query: T,
    /// With offset: continue in that reply's frame
    pub cursor: Option<String>,
    /// A recorded frame
    pub at_frame: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DeltaQuery {
    /// A cursor. Default: your last snapshot, delta or step
    pub since: Option<String>,
    #[serde(flatten)]
    pub scope: Scope,
}

/// Marks the schema of a [`Free`] value.
pub const FREE_MARK: &str = "x-free";

/// A value whose type only the game knows. Advertised as a string, which every client can send; taken as any JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Free(pub serde_json::Value);

impl Free {
    /// A string as it is, anything else as JSON.
    pub fn text(&self) -> String {
        self.0.as_str().map_or_else(|| self.0.to_string(), String::from)
    }

    /// Of "a node or a point": the coordinates, or `None` for a node.
    pub fn point(&self) -> Result<Option<Vec<f32>>, Failure> {
        let text = self.text();
        if self.0.is_number() || !(text.starts_with(['[', '{']) || (text.starts_with("Vector") && text.ends_with(')')))
        {
            return Ok(None);
        }
        let as_kind = |kind| match stage_value::convert(&self.0, &stage_value::Type::of(kind)) {
            Ok(stage_value::Value::Math(_, numbers)) if numbers.iter().all(|number| number.is_finite()) => {
                Some(numbers)
            }
            _ => None,
        };
        match as_kind(stage_value::Kind::Vector3).or_else(|| as_kind(stage_value::Kind::Vector2)) {
            Some(numbers) => Ok(Some(numbers.into_iter().map(|number| number as f32).collect())),
            None => Err(Failure::wrong_call(format!(
                "A point is \"[x, y]\" or \"[x, y, z]\", not {}.",
                stage_model::show::shorten(&text, 60)
            ))),
        }
    }
}

impl JsonSchema for Free {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Free".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string", FREE_MARK: true })
    }
}

#[derive(Serialize, Deserialize)]
pub enum Response {
    Progress { done: u64, total: u64 },
    Done(Box<Reply>),
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub frame: u64,
    pub new_errors: Option<Fields>,
    pub answer: Result<Answer, Failure>,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Draft(Draft),
    Picture(Picture),
    Tree(TreeAnswer),
    /// With a packed [`crate::screenshot::Shot`].
    Shot {
        draft: Draft,
        packed: String,
    },
    /// The draft's items from `first_change` on are changes, which the cursor takes as reported.
    Changes {
        draft: Draft,
        cursor: String,
        first_change: usize,
    },
}

impl From<Fields> for Answer {
    fn from(head: Fields) -> Self {
        Answer::Draft(Draft::new(head))
    }
}
