//! Desktop notifications, through the session's `org.freedesktop.Notifications`.

use std::collections::HashMap;

use deskhand_backend::{Progress, Toast};
use deskhand_base::{ErrorType, Result};
use deskhand_os::Caller;

use super::{Call, Connection, discovery};

const SERVICE: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
const USUAL_DURATION: i32 = -1;

pub(crate) fn show(toast: &Toast, caller: &Caller, progress: &Progress) -> Result<()> {
    let refusal = |cause: &str| {
        ErrorType::NoDesktop
            .because(format!("The toast was not shown: {cause}."))
            .with_hint("Run deskhand in a desktop session that has a notification service, such as dunst.")
    };
    let session = discovery::session_address(caller).ok_or_else(|| refusal("there is no D-Bus session"))?;
    let mut connection = Connection::to_bus(&session, progress)?;
    let abilities = connection.call(Call::new(SERVICE, PATH, SERVICE, "GetCapabilities", &()), progress)?;
    let abilities: Vec<String> = abilities.value().ok_or_else(|| refusal(&abilities.error_text()))?;
    // The title is always plain. In the body, most services would follow tags, links and pictures.
    let body = match abilities.iter().any(|ability| ability == "body-markup") {
        true => toast.body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        false => toast.body.clone(),
    };
    let hints = HashMap::from([("urgency", zbus::Variant::from(if toast.is_urgent { 2u8 } else { 1 }))]);
    let arguments = ("deskhand", 0u32, "", &toast.title, body, Vec::<String>::new(), hints, USUAL_DURATION);
    let reply = connection.call(Call::new(SERVICE, PATH, SERVICE, "Notify", &arguments), progress)?;
    if reply.is_ok() { Ok(()) } else { Err(refusal(&reply.error_text())) }
}
