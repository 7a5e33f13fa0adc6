//! The MCP server. The protocol runs on its own thread, and the tools on the caller's, one call at a time.

mod entry;
mod stdio;

use std::sync::mpsc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use deskhand_backend::{Cancel, Progress};
use deskhand_base::{ErrorType, Result};
use deskhand_os::spawn;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

pub use self::entry::{Client, entry};
use crate::tools::{Access, Reply, TOOLS, Tool, Toolbox};

struct Job {
    tool: &'static Tool,
    arguments: Value,
    cancel: Cancel,
    updates: UnboundedSender<Update>,
}

enum Update {
    Progress(usize, usize, String),
    Done(Reply),
}

#[derive(Clone)]
struct Server {
    jobs: mpsc::Sender<Job>,
    signal: Cancel,
    input_closed: Cancel,
}

const CLIENT_GONE: &str = "The client cancelled the call, or left.";

/// Serves standard input and output until the client closes them, or `signal` is cancelled.
pub fn serve(mut toolbox: Toolbox, signal: Cancel) -> Result<()> {
    let failed = |error: std::io::Error| {
        ErrorType::InternalError
            .because(format!("Cannot start the server: {error}."))
            .with_hint("Close some programs, and start it again.")
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(failed)?;
    let (jobs, queue) = mpsc::channel();
    let server = Server { jobs, signal, input_closed: Cancel::default() };
    let (transport, writing) =
        stdio::open(server.signal.clone(), server.input_closed.clone()).map_err(failed)?;
    let run_protocol = move || {
        runtime.block_on(async {
            let writing = tokio::spawn(writing);
            // The SDK fails if a client's first message is out of order, so serving starts again.
            while !transport.has_ended() {
                if let Ok(running) = server.clone().serve(transport.clone()).await {
                    let _ = running.waiting().await;
                    break;
                }
            }
            transport.finish();
            let _ = writing.await;
        });
    };
    spawn("mcp", run_protocol)?;
    for Job { tool, arguments, cancel, updates } in queue {
        let mut on_progress = |done, total, words| drop(updates.send(Update::Progress(done, total, words)));
        let reply = toolbox.call(tool, arguments, &cancel, &mut on_progress);
        let _ = updates.send(Update::Done(reply));
    }
    Ok(())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("deskhand", env!("CARGO_PKG_VERSION")))
            .with_instructions(crate::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let describe = |tool: &Tool| {
            let changes = tool.access == Access::Changes;
            let hints = ToolAnnotations::new()
                .read_only(!changes)
                .destructive(changes)
                .open_world(tool.access != Access::Reads);
            rmcp::model::Tool::new(tool.name, tool.description, tool.schema()).with_annotations(hints)
        };
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = Tool::named(&request.name)
            .ok_or_else(|| ErrorData::invalid_params(Tool::unknown(&request.name), None))?;
        let (call, (updates, mut inbox)) = (Cancel::default(), unbounded_channel());
        // This future is dropped when the client stops waiting, and the call must then stop too.
        let _cancel_on_drop = call.on_drop(CLIENT_GONE);
        let arguments = request.arguments.unwrap_or_default().into();
        let _ = self.jobs.send(Job { tool, arguments, cancel: call.clone(), updates });
        loop {
            // After its input closes, the server still answers read-only calls for a few seconds.
            let has_left = tool.access == Access::Changes && self.input_closed.check().is_err();
            if context.ct.is_cancelled() || has_left || self.signal.check().is_err() {
                call.cancel(CLIENT_GONE);
            }
            match tokio::time::timeout(Progress::CHECK_INTERVAL, inbox.recv()).await {
                Ok(Some(Update::Done(reply))) => return Ok(result(reply).into()),
                Ok(Some(Update::Progress(done, total, words))) => {
                    if let Some(token) = context.meta.get_progress_token() {
                        let progress =
                            ProgressNotificationParam::new(token, done as f64).with_total(total as f64);
                        let sent = context.peer.notify_progress(progress.with_message(words));
                        // The timeout keeps a client that does not read from blocking the check for cancellation.
                        let _ = tokio::time::timeout(Progress::CHECK_INTERVAL * 10, sent).await;
                    }
                }
                Ok(None) => return Err(ErrorData::internal_error("The server is shutting down.", None)),
                Err(_) => {}
            }
        }
    }
}

fn result(reply: Reply) -> CallToolResult {
    let pictures =
        reply.pictures.iter().map(|png| ContentBlock::image(BASE64_STANDARD.encode(png), "image/png"));
    let content = std::iter::once(ContentBlock::text(reply.text)).chain(pictures).collect();
    if reply.error.is_some() { CallToolResult::error(content) } else { CallToolResult::success(content) }
}
