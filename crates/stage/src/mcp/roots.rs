//! Asking a client which folders it has open. Editors start a server in the home folder, whatever they work on.

#![expect(deprecated, reason = "the protocol has nothing in the place of roots that clients send by themselves")]

use percent_encoding::percent_decode_str;
use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, InputRequest, InputRequiredResult, ListRootsResult};
use rmcp::service::RequestContext;
use std::path::PathBuf;
use std::time::Duration;

const QUESTION: &str = "roots";
/// With the longest step, a call still ends within 45 s.
const PATIENCE: Duration = Duration::from_secs(1);

pub enum Roots {
    Told(Vec<PathBuf>),
    /// The client has none, or failed to list them.
    Untold,
    /// Without a handshake a server sends no requests. It answers with this, and the client repeats its call.
    Pending(InputRequiredResult),
}

/// Whether the call is a repeated one, which brings the answer to [`Roots::Pending`].
pub fn is_answer(request: &CallToolRequestParams) -> bool {
    request.input_responses.is_some()
}

pub async fn ask(request: &CallToolRequestParams, context: &RequestContext<RoleServer>) -> Roots {
    let listed: Option<ListRootsResult> = if let Some(answers) = &request.input_responses {
        answers.get(QUESTION).and_then(|answer| serde_json::from_value(answer.clone()).ok())
    } else if context.client_capabilities().is_none_or(|client| client.roots.is_none()) {
        None
    } else if context.protocol_version().is_none_or(|revision| revision.has_initialize()) {
        tokio::time::timeout(PATIENCE, context.peer.list_roots()).await.ok().and_then(Result::ok)
    } else {
        let question = (QUESTION.into(), InputRequest::ListRoots(Default::default()));
        return Roots::Pending(InputRequiredResult::from_input_requests([question].into()));
    };
    listed
        .map_or(Roots::Untold, |listed| Roots::Told(listed.roots.iter().filter_map(|root| folder(&root.uri)).collect()))
}

/// Cursor may send a plain path for a URI.
fn folder(uri: &str) -> Option<PathBuf> {
    let Some(address) = uri.strip_prefix("file://") else {
        return Some(PathBuf::from(uri)).filter(|path| path.is_absolute());
    };
    let address = percent_decode_str(address).decode_utf8().ok()?;
    match address.split_once('/')? {
        ("" | "localhost", from_drive) if cfg!(windows) => Some(from_drive.into()),
        ("" | "localhost", path) => Some(format!("/{path}").into()),
        _ => cfg!(windows).then(|| format!("//{address}").into()),
    }
}
