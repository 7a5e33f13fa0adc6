//! The panel's server over plain HTTP, for the tests of both platforms.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

pub struct Served {
    pub port: u16,
    code: String,
    process: Child,
}

pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Response {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

impl Served {
    pub fn start(deskhand: &mut Command) -> Self {
        deskhand.args(["panel", "--json", "--no-open", "--timeout", "120000"]);
        let mut process = deskhand.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let announced: Value = serde_json::from_str(&line).unwrap();
        let link = announced["url"].as_str().unwrap().strip_prefix("http://127.0.0.1:").unwrap();
        let (port, code) = link.split_once("/#code=").unwrap();
        Self { port: port.parse().unwrap(), code: code.to_owned(), process }
    }

    /// `OWN` in a header stands for the panel's host and port.
    fn send(&self, line: &str, headers: &[&str], body: &str) -> Response {
        let own = format!("127.0.0.1:{}", self.port);
        let headers: String = headers.iter().map(|header| header.replace("OWN", &own) + "\r\n").collect();
        let length = body.len();
        let request = format!(
            "{line} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        let mut stream = TcpStream::connect(own).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let head = lines.collect::<Vec<_>>().join("\n");
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let mut body = vec![0; length.parse().unwrap()];
        reader.read_exact(&mut body).unwrap();
        Response { status: head[9..12].parse().unwrap(), head, body }
    }

    pub fn ask(&self, token: &str, name: &str, question: &Value) -> Response {
        let headers = ["Host: OWN", "Origin: http://OWN", &format!("Authorization: Bearer {token}")];
        self.send(&format!("POST /api/{name}"), &headers, &question.to_string())
    }

    /// Gives the token.
    pub fn enter(&self) -> String {
        let entered = self.send("POST /api/enter", &["Host: OWN", "Origin: http://OWN"], &self.code);
        entered.json()["token"].as_str().unwrap().to_owned()
    }

    /// Gives the agent a goal, and then the whole conversation once it has ended.
    #[cfg(unix)]
    pub fn chat(&self, token: &str, goal: &str) -> Vec<Value> {
        assert_eq!(self.ask(token, "chat/send", &json!({"text": goal})).json()["errorType"], Value::Null);
        let mut cursor = Value::Null;
        while cursor["busy"] != false {
            cursor = self.ask(token, "chat/follow", &cursor).json()["cursor"].take();
        }
        self.ask(token, "chat/follow", &Value::Null).json()["events"].as_array().unwrap().clone()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Gives the token. `home` is the panel's `DESKHAND_HOME`.
pub fn answers_and_refuses(panel: &Served, home: &Path) -> String {
    let (host, origin) = ("Host: OWN", "Origin: http://OWN");
    let page = panel.send("GET /", &[host], "");
    assert!(page.status == 200 && page.head.contains("content-security-policy: default-src 'none'"));
    assert!(panel.send("GET /main.js", &[host], "").head.contains("text/javascript"));
    for path in ["/../Cargo.toml", "/%2e%2e/config.json", "//etc/passwd", "/config.json", "/ui"] {
        assert_eq!(panel.send(&format!("GET {path}"), &[host], "").status, 404, "{path}");
    }

    let enter = |code: &str| panel.send("POST /api/enter", &[host, origin], code);
    assert_eq!([enter("").status, enter(&panel.code[1..]).status], [401, 401]);
    assert_eq!(panel.send("POST /api/enter", &[host], &panel.code).status, 403);
    let token = panel.enter();
    assert_eq!(enter(&panel.code).status, 401);

    let bearer = &*format!("Authorization: Bearer {token}");
    let renamed = ["Host: ", "Origin: http://"].map(|start| format!("{start}site.invalid:{}", panel.port));
    for (method, headers, status) in [
        ("POST", vec![host, origin], 401),
        ("POST", vec![host, origin, &format!("Authorization: Bearer {}", panel.code)], 401),
        ("POST", vec![host, bearer], 403),
        ("POST", vec![host, "Origin: null", bearer], 403),
        ("POST", vec![host, "Origin: http://127.0.0.1:1", bearer], 403),
        ("POST", vec![&renamed[0], &renamed[1], bearer], 403),
        ("GET", vec![host, origin, bearer], 405),
        ("OPTIONS", vec![host, origin], 405),
    ] {
        let response = panel.send(&format!("{method} /api/stop"), &headers, "");
        assert_eq!(response.status, status, "{method} {headers:?}");
        assert!(!response.head.contains("access-control"));
    }
    assert_eq!(panel.send("GET /", &[&renamed[0]], "").status, 403);

    let ask = |name: &str, question: Value| panel.ask(&token, name, &question);
    assert_eq!(ask("status", Value::Null).json()["stopped"], Value::Null);
    assert_eq!(ask("tree", json!([1])).json()["errorType"], "invalid_parameter");
    let screenshot = json!({"screenshot": {"output": "x.png"}});
    assert_eq!(
        ask("command", json!({"command": screenshot, "target": {}})).json()["errorType"],
        "not_allowed"
    );

    let keep = |at: u32| ask("drafts/keep", json!({"name": "flow", "changedAt": at, "value": at})).json();
    assert_eq!([keep(2), keep(1)], [Value::Null, Value::Null]);
    assert_eq!(ask("drafts/get", "flow".into()).json()["value"], 2);
    assert_eq!(ask("drafts/get", "../config".into()).json()["errorType"], "invalid_parameter");
    let (draft, newer) = (home.join("drafts").join("flow.json"), r#"{"schemaVersion": 2}"#);
    fs::write(&draft, newer).unwrap();
    assert!(keep(3)["errorMessage"].as_str().unwrap().contains("newer deskhand"));
    assert_eq!(fs::read_to_string(draft).unwrap(), newer);

    let run = home.join("reports").join("run");
    fs::create_dir_all(&run).unwrap();
    for file in [run.join("step_001_failure.png"), run.join("notes.txt"), home.join("other.png")] {
        fs::write(file, "content").unwrap();
    }
    let picture = |path: &Path| ask("reports/picture", json!({"path": path}));
    assert_eq!(picture(&run.join("step_001_failure.png")).body, b"content");
    for path in [run.join("notes.txt"), home.join("other.png"), run.join("..").join("..").join("other.png")] {
        assert_eq!(picture(&path).json()["errorType"], "not_allowed", "{path:?}");
    }
    for name in ["..", "../other.png", home.to_str().unwrap()] {
        assert!(ask("reports/get", json!({"name": name})).json().to_string().contains("no report's name"));
    }
    token
}
