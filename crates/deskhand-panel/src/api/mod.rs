//! What the page can ask for. Each handler translates into a command, or into a call of another crate.

mod capture_window;
mod chat;
mod drafts;
mod flows;
mod inspector;
mod outline;
mod reports;
mod rules;
mod status;
mod timeline;
mod watch;

use std::sync::Arc;

use deskhand_backend::Cancel;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_client::{Client, Needs};
use deskhand_engine::{Engine, Home, Session};
use hyper::body::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::activity::Activity;
use crate::{Setup, Starter};

const PNG: &str = "image/png";

type Handler = fn(&App, &Call) -> Result<Reply>;

pub fn route(name: &str) -> Option<Handler> {
    Some(match name {
        "status" => status::get,
        "stop" => status::stop,
        "reset" => status::reset,
        "windows" => inspector::windows,
        "verbs" => inspector::verbs,
        "command" => inspector::command,
        "tree" => outline::follow,
        "picture" => capture_window::get,
        "drafts/get" => drafts::get,
        "drafts/keep" => drafts::keep,
        "flows/validate" => flows::validate,
        "flows/run" => flows::run,
        "flows/follow" => |app, call| Reply::json(&app.run.follow(call.arguments()?)),
        "flows/cancel" => |app, _| cancel(&app.run),
        "reports" => reports::list,
        "reports/get" => reports::get,
        "reports/picture" => reports::picture,
        "reports/html" => reports::html,
        "rules" => rules::list,
        "rules/check" => rules::check,
        "rules/edit" => rules::edit,
        "rules/try" => rules::dry_run,
        "watch/start" => watch::start,
        "watch/end" => watch::end,
        "watch/pause" => watch::pause,
        "watch/answer" => watch::answer,
        "timeline" => timeline::read,
        "timeline/picture" => timeline::picture,
        "chat/send" => chat::send,
        "chat/follow" => |app, call| Reply::json(&app.chat.activity.follow(call.arguments()?)),
        "chat/cancel" => |app, _| cancel(&app.chat.activity),
        "chat/clear" => chat::clear,
        _ => return None,
    })
}

fn cancel(activity: &Activity) -> Result<Reply> {
    activity.cancel("Cancelled in the panel.");
    Ok(Reply::DONE)
}

/// What lasts from one request to the next.
pub struct App {
    setup: Setup,
    home: Home,
    client: Client,
    capture_window: capture_window::Latest,
    run: Arc<Activity>,
    chat: chat::Chat,
    watch: watch::Own,
}

impl App {
    pub fn new(setup: Setup) -> Self {
        Self {
            home: Home::of(&setup.caller),
            client: Client::new(setup.defaults.setup.clone()),
            setup,
            capture_window: capture_window::Latest::default(),
            run: Arc::default(),
            chat: chat::Chat::default(),
            watch: watch::Own::default(),
        }
    }

    pub fn cancel_all(&self, reason: &str) {
        self.run.cancel(reason);
        self.chat.activity.cancel(reason);
    }

    /// Waits for what was cancelled, so that a flow writes its report and no key stays down.
    pub fn finish(&self) {
        self.cancel_all("The panel was closed.");
        self.run.await_idle();
        self.chat.end();
        self.watch.end();
        self.client.disconnect();
    }

    /// Reports, rules and the kill switch need no desktop, so it is reached for only when it is needed.
    fn engine(&self) -> Result<Arc<Engine>> {
        Ok(self.client.connect(&self.setup.caller, Needs::Desktop)?.engine.clone())
    }

    /// For what must be a person's own decision.
    fn require_person(&self, deed: &str) -> Result<()> {
        match self.setup.starter {
            Starter::Person => Ok(()),
            Starter::Unknown => Err(ErrorType::NotAllowed
                .because(format!("This panel was not started at a terminal, so it cannot {deed}."))
                .with_hint("Ask the person at this machine to run `deskhand panel`.")),
        }
    }

    /// For what has an effect that does not go through the engine.
    fn require_real_run(&self, deed: &str) -> Result<()> {
        if !self.setup.defaults.dry_run {
            return Ok(());
        }
        Err(ErrorType::NotAllowed
            .because(format!("This panel was started with --dry-run, so it does not {deed}."))
            .with_hint("Start it without that option."))
    }

    fn session(&self, call: &Call) -> Session {
        Session::new(self.setup.caller.clone(), call.cancel.clone())
    }
}

pub struct Call {
    body: Bytes,
    /// Set when the page stops waiting for the reply.
    pub cancel: Cancel,
}

impl Call {
    pub fn new(body: Bytes, cancel: Cancel) -> Self {
        Self { body, cancel }
    }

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
