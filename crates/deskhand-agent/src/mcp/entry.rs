//! The entry for an MCP client's config that makes it start the server.

use std::path::Path;

use deskhand_base::{Error, Result};
use deskhand_client::Desktop;
use deskhand_os::Caller;
use serde_json::{Value, json};

/// Variables to pass on, because clients start servers with an almost empty environment.
const COMMON_VARIABLES: &[&str] = &["XDG_CONFIG_HOME", "XDG_STATE_HOME", "LANG"];
#[rustfmt::skip]
const DESKTOP_VARIABLES: &[&str] = &[
    "DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS",
    "AT_SPI_BUS_ADDRESS",
];
/// What vision needs to reach a model. These may hold passwords, so they go only to a client that takes their names.
#[rustfmt::skip]
const NETWORK_VARIABLES: &[&str] = &[
    "DESKHAND_API_KEY", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY",
    "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
];
/// Codex ends a call after 60 seconds by default, and one flow may take twice that.
const CODEX_CALL_SECONDS: u32 = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    Claude,
    VsCode,
    Cursor,
    Codex,
}

/// The text of the entry: TOML for Codex, and JSON for the others.
pub fn entry(
    client: Client,
    program: &Path,
    arguments: &[String],
    desktop: Desktop,
    caller: &Caller,
) -> Result<String> {
    let command = program.display().to_string();
    let names =
        COMMON_VARIABLES.iter().chain(DESKTOP_VARIABLES.iter().filter(|_| desktop == Desktop::Shared));
    let home = (caller.variable("DESKHAND_HOME"))
        .map(|home| ("DESKHAND_HOME", caller.resolve(Path::new(home)).display().to_string()));
    if client == Client::Codex {
        // Codex reads the values of `env_vars` at each start, so the entry still fits after a new login.
        let names: Vec<_> = names.chain(NETWORK_VARIABLES).collect();
        let mut server = json!({"command": command, "args": arguments, "env_vars": names, "tool_timeout_sec": CODEX_CALL_SECONDS});
        if home.is_some() {
            server["env"] = home.into_iter().collect();
        }
        return toml::to_string(&json!({"mcp_servers": {"deskhand": server}}))
            .map_err(|error| Error::bug(format!("Cannot write the entry: {error}.")));
    }
    let values = names.filter_map(|&name| Some((name, caller.variable(name)?.to_owned())));
    let variables: Value = values.chain(home).collect();
    let server = json!({"type": "stdio", "command": command, "args": arguments, "env": variables});
    let list = if client == Client::VsCode { "servers" } else { "mcpServers" };
    Ok(format!("{:#}\n", json!({list: {"deskhand": server}})))
}
