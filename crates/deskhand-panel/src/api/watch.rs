//! The watchers that apply rules: the panel's own, and those of `deskhand watch`.

use std::sync::{Arc, Mutex};

use deskhand_base::{Error, Result};
use deskhand_os::lock;
use deskhand_protocol::{DEFAULT_TIMEOUT_MS, RouteChoice};
use deskhand_watch::{Answer, Options, State, WatchEvent, Watcher};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{App, Call, Reply};

#[derive(Default)]
pub struct OwnWatcher {
    watcher: Mutex<Option<Watcher>>,
    /// The error that ended the watcher.
    pub failure: Arc<Mutex<Option<Error>>>,
}

impl OwnWatcher {
    pub fn end(&self) {
        lock(&self.watcher).take();
        lock(&self.failure).take();
    }
}

pub fn start(app: &App, _: &Call) -> Result<Reply> {
    app.watch.end();
    let (defaults, failure) = (&app.setup.defaults, app.watch.failure.clone());
    let options = Options {
        dry_run: defaults.dry_run,
        background_only: defaults.route == RouteChoice::Background,
        timeout_ms: defaults.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS),
        ..Options::new(app.setup.caller.clone())
    };
    let watcher = Watcher::start(app.engine()?, options, move |event| {
        if let WatchEvent::Ended(error) = event {
            *lock(&failure) = Some(error.clone());
        }
    })?;
    *lock(&app.watch.watcher) = Some(watcher);
    Ok(Reply::DONE)
}

pub fn end(app: &App, _: &Call) -> Result<Reply> {
    app.watch.end();
    Ok(Reply::DONE)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pause {
    id: String,
    paused: bool,
}

pub fn pause(app: &App, call: &Call) -> Result<Reply> {
    let Pause { id, paused } = call.arguments()?;
    if !paused {
        check_dry_run(app, |watcher| watcher.id == id)?;
    }
    deskhand_watch::set_paused(&app.home, &id, paused).map(|()| Reply::DONE)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Response {
    id: String,
    answer: Answer,
}

pub fn answer(app: &App, call: &Call) -> Result<Reply> {
    let Response { id, answer } = call.arguments()?;
    if answer == Answer::Yes {
        app.require_person("say yes to a rule")?;
        check_dry_run(app, |watcher| watcher.confirmations.iter().any(|asked| asked.id == id))?;
    }
    deskhand_watch::answer(&app.home, &id, answer).map(|()| Reply::DONE)
}

/// Refuses to trigger a real watcher under `--dry-run`: another process ignores the panel's options.
fn check_dry_run(app: &App, is_meant: impl Fn(&State) -> bool) -> Result<()> {
    let is_real =
        deskhand_watch::watchers(&app.home).iter().any(|watcher| is_meant(watcher) && !watcher.dry_run);
    if is_real { app.require_real_run("set off another watcher") } else { Ok(()) }
}

/// Every running watcher.
pub fn describe_all(app: &App) -> Value {
    let describe = |state: State| {
        json!({
            "id": state.id,
            "pid": state.pid,
            "isOwn": state.pid == std::process::id(),
            "otherConfig": (state.config != app.home.config_file()).then(|| state.config.to_string_lossy()),
            "paused": state.paused,
            "dryRun": state.dry_run,
            "configError": state.config_error,
            "rules": state.rules,
            "confirmations": state.confirmations,
        })
    };
    deskhand_watch::watchers(&app.home).into_iter().map(describe).collect()
}
