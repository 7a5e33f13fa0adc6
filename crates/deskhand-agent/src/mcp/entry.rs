//! The entry for an MCP client's config that makes it start the server.

use std::path::Path;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    Claude,
    VsCode,
    Cursor,
}

pub fn entry(
    client: Client,
    program: &Path,
    arguments: &[String],
    desktop: Desktop,
    caller: &Caller,
) -> Value {
    let names =
        COMMON_VARIABLES.iter().chain(DESKTOP_VARIABLES.iter().filter(|_| desktop == Desktop::Shared));
    let mut variables: Value = names.filter_map(|&name| Some((name, caller.variable(name)?))).collect();
    if let Some(home) = caller.variable("DESKHAND_HOME") {
        variables["DESKHAND_HOME"] = caller.resolve(Path::new(home)).display().to_string().into();
    }
    let server = json!({"type": "stdio", "command": program.display().to_string(), "args": arguments, "env": variables});
    match client {
        Client::VsCode => json!({"servers": {"deskhand": server}}),
        Client::Claude | Client::Cursor => json!({"mcpServers": {"deskhand": server}}),
    }
}
