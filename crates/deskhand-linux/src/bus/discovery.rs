//! Finds the accessibility bus, by way of the session bus.

use std::collections::BTreeMap;
use std::time::Duration;

use deskhand_backend::{Cancel, Progress};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;

use super::{Call, Connection};
use crate::Display;

const LAUNCHER: &str = "org.a11y.Bus";
const LAUNCHER_PATH: &str = "/org/a11y/bus";
/// The launcher and the bus start on demand, which is slow on a loaded machine.
const START_TIME: Duration = Duration::from_secs(20);

/// For a first call on the bus, outside any command.
pub(crate) fn starting() -> Progress {
    Progress::new(START_TIME, Cancel::default())
}

/// Tells applications that start from now on to offer their trees.
pub(crate) fn enable_accessibility(caller: &Caller) -> Result<()> {
    ask_launcher(caller, &starting()).map(drop)
}

/// The addresses to try, best first. The X display's address is right even if the caller lacks its session's variables.
pub(crate) fn accessibility_address(
    caller: &Caller,
    display: Option<&Display>,
    progress: &Progress,
) -> Result<String> {
    let on_display = display.and_then(|display| display.root_text_property("AT_SPI_BUS"));
    let known = caller.variable("AT_SPI_BUS_ADDRESS").map(str::to_owned).into_iter().chain(on_display);
    let known: Vec<String> = known.collect();
    match ask_launcher(caller, progress) {
        Ok(address) => Ok([known, vec![address]].concat().join(";")),
        Err(error) if known.is_empty() || error.is(ErrorType::Stopped) => Err(error),
        Err(_) => {
            tracing::debug!("the bus launcher gave no address: using the environment's or the display's");
            Ok(known.join(";"))
        }
    }
}

/// Joins the session's own bus.
pub(crate) fn session(caller: &Caller) -> Result<Connection> {
    let unreachable = || {
        ErrorType::NoDesktop
            .because("The desktop's D-Bus session does not answer.")
            .with_hint("Run deskhand inside the desktop session, with its DBUS_SESSION_BUS_ADDRESS.")
    };
    Connection::to_bus(&session_address(caller).ok_or_else(unreachable)?, &starting())
        .map_err(|_| unreachable())
}

/// Gives the variables to the programs that the session's bus starts from now on.
pub(crate) fn export_variables(caller: &Caller, variables: &BTreeMap<String, String>) -> Result<()> {
    session(caller)?.call(Call::to_bus("UpdateActivationEnvironment", variables), &starting()).map(drop)
}

pub(crate) fn session_address(caller: &Caller) -> Option<String> {
    let session = caller.variable("DBUS_SESSION_BUS_ADDRESS").map(str::to_owned);
    session.or_else(|| caller.variable("XDG_RUNTIME_DIR").map(|dir| format!("unix:path={dir}/bus")))
}

fn ask_launcher(caller: &Caller, progress: &Progress) -> Result<String> {
    let session = session_address(caller).ok_or_else(|| no_session("DBUS_SESSION_BUS_ADDRESS is not set"))?;
    let unreachable = |error: Error| match error.kind {
        ErrorType::Stopped => error,
        _ => no_session(&format!("nothing answers at {session}")),
    };
    let calls = [
        Call::set(LAUNCHER, LAUNCHER_PATH, "org.a11y.Status", "IsEnabled", true.into()),
        Call::new(LAUNCHER, LAUNCHER_PATH, LAUNCHER, "GetAddress", &()),
    ];
    let mut connection = Connection::to_bus(&session, progress).map_err(unreachable)?;
    let reply = connection.call_all(calls, progress).map_err(unreachable)?.pop().unwrap_or_default();
    reply.value().ok_or_else(|| {
        ErrorType::AccessibilityOff
            .because(format!("The accessibility bus did not start: {}.", reply.error_text()))
            .with_hint("Install it with `sudo apt-get install at-spi2-core`, or your system's like package.")
    })
}

fn no_session(cause: &str) -> Error {
    ErrorType::AccessibilityOff
        .because(format!("There is no D-Bus session to find the accessibility bus on: {cause}."))
        .with_hint("Run deskhand inside the desktop session, or use `--headless` for a private desktop.")
}
