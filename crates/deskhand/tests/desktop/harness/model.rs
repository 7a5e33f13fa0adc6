//! A scripted stand-in for an OpenAI-compatible model server, on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::Sandbox;

pub enum Answer {
    Message(Value),
    /// Words that end at the token limit.
    CutOff(&'static str),
    Status(u16, &'static str),
    /// Keeps the connection open and says nothing.
    Silence,
}

impl Answer {
    /// Calls one tool.
    pub fn call(name: &str, arguments: &Value) -> Self {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        Self::Message(json!({"tool_calls": [{"type": "function", "function": function}]}))
    }
}

pub struct ModelServer {
    pub address: SocketAddr,
    endpoint: String,
    requests: Arc<Mutex<Vec<Value>>>,
    failed_handshakes: Arc<AtomicUsize>,
}

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

impl ModelServer {
    /// `script` gets each request's number, from 0, and its body with `authorization` added.
    pub fn start(script: impl Fn(usize, &Value) -> Answer + Send + 'static) -> Self {
        Self::serve("http://127.0.0.1", None, script)
    }

    /// As `start`, with TLS. The endpoint names `host`, although the server listens on loopback.
    pub fn start_tls(
        host: &str,
        tls: Arc<ServerConfig>,
        script: impl Fn(usize, &Value) -> Answer + Send + 'static,
    ) -> Self {
        Self::serve(&format!("https://{host}"), Some(tls), script)
    }

    fn serve(
        origin: &str,
        tls: Option<Arc<ServerConfig>>,
        script: impl Fn(usize, &Value) -> Answer + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let endpoint = format!("{origin}:{}/v1", address.port());
        let (requests, failed_handshakes) = (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicUsize::new(0)));
        let (seen, failed) = (requests.clone(), failed_handshakes.clone());
        std::thread::spawn(move || {
            let mut held = Vec::new();
            let streams = listener.incoming().filter_map(|socket| {
                let stream = accept(socket.unwrap(), tls.clone());
                failed.fetch_add(stream.is_none().into(), Ordering::Relaxed);
                stream
            });
            for (number, stream) in streams.enumerate() {
                let mut stream = BufReader::new(stream);
                let head: Vec<_> =
                    stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
                assert_eq!(head[0], "POST /v1/chat/completions HTTP/1.1");
                let header = |name: &str| {
                    head.iter()
                        .find_map(|line| {
                            line.split_once(": ").filter(|(key, _)| key.eq_ignore_ascii_case(name))
                        })
                        .map(|(_, value)| value)
                };
                let mut body = vec![0; header("content-length").unwrap().parse().unwrap()];
                stream.read_exact(&mut body).unwrap();
                let mut request: Value = serde_json::from_slice(&body).unwrap();
                request["authorization"] = json!(header("authorization"));
                seen.lock().unwrap().push(request.clone());
                let (status, body) = match script(number, &request) {
                    Answer::Message(message) => (200, json!({"choices": [{"message": message}]}).to_string()),
                    Answer::CutOff(words) => {
                        let choice = json!({"message": {"content": words}, "finish_reason": "length"});
                        (200, json!({"choices": [choice]}).to_string())
                    }
                    Answer::Status(status, message) => {
                        (status, json!({"error": {"message": message}}).to_string())
                    }
                    Answer::Silence => {
                        held.push(stream);
                        continue;
                    }
                };
                let head = format!(
                    "HTTP/1.1 {status} -\r\nconnection: close\r\nretry-after: 0\r\ncontent-length: {}",
                    body.len()
                );
                write!(stream.get_mut(), "{head}\r\n\r\n{body}").unwrap();
                stream.get_mut().flush().unwrap();
            }
        });
        Self { address, endpoint, requests, failed_handshakes }
    }

    /// Writes a config with this endpoint and these further `agentSettings`.
    pub fn configure(&self, sandbox: &Sandbox, mut settings: Value) {
        (settings["endpoint"], settings["modelId"]) = (json!(self.endpoint), json!("scripted"));
        std::fs::create_dir_all(sandbox.state()).unwrap();
        std::fs::write(sandbox.state().join("config.json"), json!({"agentSettings": settings}).to_string())
            .unwrap();
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }

    pub fn failed_handshakes(&self) -> usize {
        self.failed_handshakes.load(Ordering::Relaxed)
    }
}

/// Returns `None` if the TLS handshake fails.
fn accept(mut socket: TcpStream, tls: Option<Arc<ServerConfig>>) -> Option<Box<dyn Stream>> {
    let Some(tls) = tls else { return Some(Box::new(socket)) };
    let mut connection = ServerConnection::new(tls).unwrap();
    connection.complete_io(&mut socket).ok()?;
    Some(Box::new(StreamOwned::new(connection, socket)))
}
