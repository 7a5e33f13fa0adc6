//! Messages on standard input and output. The SDK's own transport is silent about a line that is not JSON,
//! refuses arguments that come as one string, and does not tell a running call that the client has left.

use std::io::{self, BufRead, Read};
use std::sync::Arc;
use std::time::Duration;

use deskhand_backend::Cancel;
use deskhand_base::limits;
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::sync::{Mutex, mpsc};

const SIGNAL_POLL: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Stdio {
    incoming: Arc<Mutex<mpsc::Receiver<ClientJsonRpcMessage>>>,
    /// `None` ends the output.
    outgoing: mpsc::UnboundedSender<Option<String>>,
    signal: Cancel,
    drained: Cancel,
}

/// The returned future writes the output until `finish` is called.
pub fn open(
    signal: Cancel,
    input_closed: Cancel,
) -> io::Result<(Stdio, impl Future<Output = io::Result<()>>)> {
    let (messages, incoming) = mpsc::channel(16);
    let (outgoing, mut lines) = mpsc::unbounded_channel::<Option<String>>();
    let refusals = outgoing.clone();
    std::thread::Builder::new().name("stdin".into()).spawn(move || {
        while let Some(line) = next_line().filter(|_| !messages.is_closed()) {
            match parse(&line) {
                _ if line.trim_ascii().is_empty() => {}
                Ok(message) => drop(messages.blocking_send(message)),
                Err(refusal) => drop(refusals.send(Some(refusal.to_string()))),
            }
        }
        input_closed.cancel("closed");
    })?;
    let writing = async move {
        let mut output = tokio::io::stdout();
        while let Some(Some(line)) = lines.recv().await {
            output.write_all((line + "\n").as_bytes()).await?;
            output.flush().await?;
        }
        Ok(())
    };
    let incoming = Arc::new(Mutex::new(incoming));
    Ok((Stdio { incoming, outgoing, signal, drained: Cancel::default() }, writing))
}

/// Reads at most one byte more than the limit on a message. The rest of a longer line is dropped.
fn next_line() -> Option<Vec<u8>> {
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    let mut limited = input.by_ref().take(limits::FILE_BYTES as u64 + 1);
    limited.read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
    if line.len() > limits::FILE_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n').ok()?;
    }
    Some(line)
}

fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, Value> {
    let refusal = |id: &Value, code: i32, message: String| json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}});
    if line.len() > limits::FILE_BYTES {
        return Err(refusal(&Value::Null, -32600, "The message is past the limit of 16 MB.".into()));
    }
    let line =
        deskhand_base::text::decode(line).map_err(|_| refusal(&Value::Null, -32700, "Not UTF-8.".into()))?;
    let mut message: Value = serde_json::from_str(&line)
        .map_err(|error| refusal(&Value::Null, -32700, format!("Not JSON: {error}.")))?;
    let id = message.get("id").filter(|id| id.is_string() || id.is_number()).cloned().unwrap_or_default();
    if let Some(arguments) = message.pointer_mut("/params/arguments")
        && let Some(object) = arguments.as_str().and_then(|text| serde_json::from_str(text).ok())
    {
        *arguments = Value::Object(object);
    }
    serde_json::from_str(&message.to_string())
        .map_err(|_| refusal(&id, -32600, "Not a JSON-RPC 2.0 message of MCP.".into()))
}

impl Stdio {
    pub fn has_ended(&self) -> bool {
        self.drained.check().is_err() || self.outgoing.is_closed()
    }

    pub fn finish(&self) {
        let _ = self.outgoing.send(None);
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let line = serde_json::to_string(&message).map_err(io::Error::other);
        std::future::ready(line.and_then(|line| self.outgoing.send(Some(line)).map_err(io::Error::other)))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let mut incoming = self.incoming.lock().await;
        while self.signal.check().is_ok() && !self.outgoing.is_closed() {
            match tokio::time::timeout(SIGNAL_POLL, incoming.recv()).await {
                Ok(None) => break,
                Ok(message) => return message,
                Err(_) => {}
            }
        }
        self.drained.cancel("drained");
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
