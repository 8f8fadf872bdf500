//! The MCP door.

mod roots;

use crate::client::caller::Caller;
use crate::parameters::schema;
use crate::reply;
use crate::tools::{self, Tool};
use base64::Engine;
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use roots::Roots;
use stage_model::{Doing, Result, suggest};
use stage_wire::tools::Effect;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const INSTRUCTIONS: &str = include_str!("mcp/instructions.txt");
/// Gemini CLI adds this to every tool for its own scheduler, and passes it on.
const CLIENT_ARGUMENT: &str = "wait_for_previous";

#[derive(Clone)]
struct Server {
    caller: Arc<Caller>,
    tools: Arc<Vec<Tool>>,
    has_asked_for_roots: Arc<AtomicBool>,
}

pub fn serve(read_only: bool) -> Result<()> {
    std::thread::spawn(|| ["warm", "…"].map(reply::tokens));
    let tools = tools::all().into_iter().filter(|tool| tool.is_offered(read_only)).collect();
    let server = Server {
        caller: Arc::new(Caller::resident(read_only)?),
        tools: Arc::new(tools),
        has_asked_for_roots: Arc::default(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().doing("start the server")?;
    let served = runtime.block_on(async {
        let service = server.serve(rmcp::transport::stdio()).await.doing("meet the client")?;
        service.waiting().await.map(drop).doing("serve")
    });
    // Calls in progress end with the process: their games see the connection close.
    runtime.shutdown_background();
    served
}

fn advertise(tool: &Tool, read_only: bool) -> model::Tool {
    let reads = read_only || tool.about.effect == Effect::Reads;
    let is_destructive = matches!(tool.about.effect, Effect::Changes { destructive: true, .. });
    let annotations = ToolAnnotations::new().read_only(reads).destructive(!reads && is_destructive).open_world(false);
    model::Tool::new(tool.about.name, tool.about.description, schema::advertised(tool.schema(read_only)))
        .with_annotations(annotations)
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("stage", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS.trim_end())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.tools.iter().map(|tool| advertise(tool, self.caller.read_only)).collect(),
        ))
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.has_asked_for_roots.store(false, Ordering::Relaxed);
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(place) = self.tools.iter().position(|tool| tool.about.name == request.name) else {
            let message = suggest::unknown("tool", &request.name, self.tools.iter().map(|tool| tool.about.name));
            return Ok(CallToolResult::error(vec![ContentBlock::text(message)]).into());
        };
        // Not every client says when it moves, so a call that may pick a project asks again.
        let is_due = !self.has_asked_for_roots.load(Ordering::Relaxed) || self.tools[place].takes_project();
        if is_due || roots::is_answer(&request) {
            match roots::ask(&request, &context).await {
                Roots::Told(roots) => self.caller.memory().roots = roots,
                Roots::Untold => {}
                Roots::Pending(question) => return Ok(question.into()),
            }
            self.has_asked_for_roots.store(true, Ordering::Relaxed);
        }
        let mut arguments = request.arguments.unwrap_or_default();
        arguments.shift_remove(CLIENT_ARGUMENT);
        let (server, runtime) = (self.clone(), tokio::runtime::Handle::current());
        let outcome = tokio::task::spawn_blocking(move || {
            let reported = Cell::new(0.0);
            let progress = |done: u64, total: u64| {
                if let Some(token) = context.meta.get_progress_token() {
                    // The protocol wants each report to be above the last, even where nothing can be counted.
                    reported.set((done as f64).max(reported.get() + 0.01));
                    let mut notice = ProgressNotificationParam::new(token, reported.get());
                    notice.total = (total > 0).then_some(total as f64);
                    let peer = context.peer.clone();
                    runtime.spawn(async move { peer.notify_progress(notice).await });
                }
                !context.ct.is_cancelled()
            };
            server.tools[place].call(&server.caller, arguments, &progress)
        });
        let result = match outcome.await {
            Ok(Ok(reply)) => {
                let image = reply
                    .png
                    .map(|png| ContentBlock::image(base64::engine::general_purpose::STANDARD.encode(png), "image/png"));
                CallToolResult::success([ContentBlock::text(reply.text)].into_iter().chain(image).collect())
            }
            Ok(Err(failure)) => CallToolResult::error(vec![ContentBlock::text(failure.message)]),
            Err(panic) => CallToolResult::error(vec![ContentBlock::text(format!("Stage failed: {panic}"))]),
        };
        Ok(result.into())
    }
}
