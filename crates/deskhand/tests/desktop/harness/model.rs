//! A scripted stand-in for an OpenAI-compatible model server, on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::Sandbox;

pub enum Answer {
    Message(Value),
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
    endpoint: String,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl ModelServer {
    /// `script` gets each request's number, from 0, and its body with `authorization` added.
    pub fn start(script: impl Fn(usize, &Value) -> Answer + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}/v1", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = requests.clone();
        std::thread::spawn(move || {
            let mut held = Vec::new();
            for (number, stream) in listener.incoming().enumerate() {
                let mut stream = BufReader::new(stream.unwrap());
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
            }
        });
        Self { endpoint, requests }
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
}
