//! The API's handlers. Each turns a request into an engine command, or into a call of another crate.

mod activity;
mod capture;
mod chat;
mod desktops;
mod drafts;
mod flows;
mod inspector;
mod outline;
mod reports;
mod rules;
mod status;
mod steps;
mod timeline;
mod watch;

use std::sync::Arc;

use axum::body::Bytes;
use deskhand_backend::Cancel;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::{Engine, Home, Session};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::activity::Activity;
use crate::{Setup, StartedBy};

const PNG: &str = "image/png";

pub type Handler = fn(&App, &Call) -> Result<Reply>;

/// Each is served at `POST /api/NAME`.
pub const ROUTES: &[(&str, Handler)] = &[
    ("status", status::get),
    ("stop", status::stop),
    ("reset", status::reset),
    ("windows", inspector::windows),
    ("verbs", inspector::verbs),
    ("command", inspector::command),
    ("tree", outline::follow),
    ("picture", capture::get),
    ("drafts/get", drafts::get),
    ("drafts/keep", drafts::keep),
    ("flows/validate", flows::validate),
    ("flows/run", flows::run),
    ("flows/follow", |app, call| Reply::json(&app.run.follow(call.arguments()?))),
    ("flows/cancel", |app, _| cancel(&app.run)),
    ("steps/add", steps::add),
    ("steps/locate", steps::locate),
    ("steps/mend", steps::mend),
    ("steps/python", steps::python),
    ("reports", reports::list),
    ("reports/get", reports::get),
    ("reports/picture", reports::picture),
    ("reports/html", reports::html),
    ("rules", rules::list),
    ("rules/check", rules::check),
    ("rules/edit", rules::edit),
    ("rules/try", rules::dry_run),
    ("watch/start", watch::start),
    ("watch/end", watch::end),
    ("watch/pause", watch::pause),
    ("watch/answer", watch::answer),
    ("timeline", timeline::read),
    ("timeline/picture", timeline::picture),
    ("chat/send", chat::send),
    ("chat/follow", |app, call| Reply::json(&app.chat.activity.follow(call.arguments()?))),
    ("chat/cancel", |app, _| cancel(&app.chat.activity)),
    ("chat/clear", chat::clear),
];

fn cancel(activity: &Activity) -> Result<Reply> {
    activity.cancel("Cancelled in the panel.");
    Ok(Reply::DONE)
}

/// The state that all requests share.
pub struct App {
    setup: Setup,
    home: Home,
    desktops: desktops::Desktops,
    last_capture: capture::LastCapture,
    run: Arc<Activity>,
    chat: chat::Chat,
    watch: watch::OwnWatcher,
}

impl App {
    pub fn new(setup: Setup) -> Self {
        Self {
            home: Home::of(&setup.caller),
            desktops: desktops::Desktops::new(&setup.defaults.setup),
            setup,
            last_capture: capture::LastCapture::default(),
            run: Arc::default(),
            chat: chat::Chat::default(),
            watch: watch::OwnWatcher::default(),
        }
    }

    pub fn cancel_all(&self, reason: &str) {
        self.run.cancel(reason);
        self.chat.activity.cancel(reason);
    }

    /// Cancels all work and waits for it, so that a flow writes its report and no key stays down.
    pub fn finish(&self) {
        self.cancel_all("The panel was closed.");
        self.run.await_idle();
        self.chat.end();
        self.watch.end();
        self.desktops.disconnect();
    }

    /// The engine of the panel's own desktop.
    fn engine(&self) -> Result<Arc<Engine>> {
        Ok(self.desktops.connect(None, &self.setup.caller)?.engine.clone())
    }

    /// The engine of a named desktop, or else of the panel's own, and a session there that ends with the call.
    fn open(&self, desktop: Option<&str>, call: &Call) -> Result<(Arc<Engine>, Session)> {
        let connection = self.desktops.connect(desktop, &self.setup.caller)?;
        Ok((connection.engine.clone(), Session::new(connection.caller.clone(), call.cancel.clone())))
    }

    /// Refuses an action that only a person may decide on, unless one started the panel.
    fn require_person(&self, action: &str) -> Result<()> {
        match self.setup.started_by {
            StartedBy::Person => Ok(()),
            StartedBy::Unknown => Err(ErrorType::NotAllowed
                .because(format!("This panel was not started at a terminal, so it cannot {action}."))
                .with_hint("Ask the person at this machine to run `deskhand panel`.")),
        }
    }

    /// Refuses an action under `--dry-run`. Needed for actions that bypass the engine's own check.
    fn require_real_run(&self, action: &str) -> Result<()> {
        if !self.setup.defaults.dry_run {
            return Ok(());
        }
        Err(ErrorType::NotAllowed
            .because(format!("This panel was started with --dry-run, so it does not {action}."))
            .with_hint("Start it without that option."))
    }
}

pub struct Call {
    pub body: Bytes,
    /// Set when the page stops waiting for the reply.
    pub cancel: Cancel,
}

impl Call {
    fn arguments<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            ErrorType::InvalidParameter
                .because(format!("The panel cannot read this request: {error}."))
                .with_hint("Reload the page.")
        })
    }
}

pub enum Reply {
    Json(Value),
    /// A media type and the content.
    Bytes(&'static str, Vec<u8>),
}

impl Reply {
    const DONE: Self = Self::Json(Value::Null);

    fn json(value: &impl Serialize) -> Result<Self> {
        let json =
            serde_json::to_vec(value).map_err(|error| Error::bug(format!("Cannot write JSON: {error}.")))?;
        Ok(Self::Bytes("application/json", json))
    }
}
