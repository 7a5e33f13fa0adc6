//! The least of an MCP client, which can also send what no real one would.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct Server {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Server {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut server = Self { output: BufReader::new(child.stdout.take().unwrap()).lines(), child };
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        // Out of order, which must not end it.
        server.send(&ready);
        let client = json!({"name": "test", "version": "1"});
        server.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        server.send(&ready);
        server
    }

    pub fn send(&mut self, line: impl std::fmt::Display) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn next(&mut self) -> Value {
        serde_json::from_str(&self.output.next().expect("the server has ended").unwrap()).unwrap()
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        self.next()
    }

    /// A reply that is no JSON, as a snapshot is not, comes as a string.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}))["result"].take();
        let text = &result["content"][0]["text"];
        let reply: Value = text.as_str().unwrap().parse().unwrap_or_else(|_| text.clone());
        let explains = reply["errorType"].is_string() && reply["hint"].is_string();
        assert_eq!(result["isError"] == true, explains, "{result}");
        reply
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let status = self.child.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}
