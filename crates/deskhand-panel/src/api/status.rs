//! The state that every view shows: the kill switch, and what the panel may do.

use deskhand_base::Result;
use deskhand_client::platform;
use deskhand_engine::config::Config;
use deskhand_engine::guard::kill_switch::{self, HotkeyStatus};
use deskhand_os::lock;
use deskhand_protocol::RouteChoice;
use serde_json::json;

use super::{App, Call, Reply, watch};
use crate::StartedBy;

/// Returns single settings and never the whole config, which may hold the API key.
pub fn get(app: &App, _: &Call) -> Result<Reply> {
    let config = Config::load(&app.home);
    let agent = config.as_ref().ok().map(|config| &config.agent).filter(|agent| agent.endpoint.is_some());
    let hotkey = app
        .desktops
        .own
        .current()
        .and_then(|connection| HotkeyStatus::read(&connection.engine.about().display));
    Ok(Reply::Json(json!({
        "stopped": kill_switch::check(&app.home).err().map(|error| error.message.clone()),
        "atTerminal": app.setup.started_by == StartedBy::Person,
        "hotkey": hotkey.and_then(|hotkey| hotkey.chord),
        "dryRun": app.setup.defaults.dry_run,
        "background": app.setup.defaults.route == RouteChoice::Background,
        "hasPrivateDesktop": cfg!(target_os = "linux"),
        "ownDesktop": app.setup.desktop_name,
        "desktops": platform::named_desktops(&app.setup.caller),
        "model": agent.and_then(|agent| agent.model_id.as_ref()),
        "configError": config.as_ref().err(),
        "watchers": watch::describe_all(app),
        "watchFailure": *lock(&app.watch.failure),
    })))
}

pub fn stop(app: &App, call: &Call) -> Result<Reply> {
    let latched = kill_switch::stop_desktop(&app.setup.caller, "the panel");
    // The panel's own work ends even if the latch cannot be set.
    app.cancel_all("Stopped by the kill switch (the panel).");
    latched.and_then(|_| get(app, call))
}

pub fn reset(app: &App, call: &Call) -> Result<Reply> {
    app.require_person("undo a stop")?;
    app.require_real_run("undo a stop")?;
    kill_switch::reset_desktop(&app.setup.caller)?;
    get(app, call)
}
