//! Requests and replies.
//!
//! A connection opens with a [`Hello`]. Each [`Request`] then gets any number of [`Response::Progress`] and one
//! [`Response::Done`].

use crate::tools::{GameTool, ToolCall};
use serde::{Deserialize, Serialize};
use stage_model::Failure;
use stage_model::draft::Draft;
use stage_model::show::Fields;
use stage_model::snapshot::SnapshotDraft;
use stage_model::tree::TreeAnswer;
use std::path::PathBuf;
use std::time::Duration;

/// Changes whenever a probe and a program of different builds could misread each other.
pub const PROTOCOL: u32 = 4;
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
    Tool(ToolCall),
    /// The reply that named this cursor had room for only so many changes.
    Reported {
        cursor: String,
        changes: usize,
    },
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

impl Call {
    pub fn tool(parameters: &impl GameTool) -> Self {
        Call::Tool(ToolCall::new(parameters))
    }
}

/// What a person does by closing the window. The game may refuse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Close {
    /// If it still runs then, it is made to quit in good order.
    pub quit_after: Option<Duration>,
    /// Its process ends itself if the game is stalled, or outlasts [`TIME_TO_QUIT`].
    pub kills: bool,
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
    SnapshotDraft(SnapshotDraft),
    Tree(TreeAnswer),
    /// With a packed [`crate::shot::Shot`].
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
