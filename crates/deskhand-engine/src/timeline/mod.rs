//! The timeline: what all of a user's deskhand processes did, in one SQLite file.
//!
//! Recording only queues. A thread writes, so neither a slow disk nor another process's lock delays an action.

mod store;
#[cfg(test)]
mod tests;
mod writer;

use std::fmt;

use deskhand_model::text::excerpt;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::store::{clear, pages, picture, read};
pub use self::writer::{finish, flush, take_failure};
use crate::guard::config::Config;
use crate::{Home, Outcome, Request, Session};

const NAME_CHARS: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A rule fired, failed or was held back, or its watcher changed its state.
    Rule,
    Action,
    Flow,
    Guard,
    /// Of what `watch --changes` follows.
    Change,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Rule, Self::Action, Self::Flow, Self::Guard, Self::Change];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Rule => "rule",
            Self::Action => "action",
            Self::Flow => "flow",
            Self::Guard => "guard",
            Self::Change => "change",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

/// One thing that happened. Whoever makes it masks the secrets in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub time: Timestamp,
    pub kind: Kind,
    /// One word, such as `fired`, `held`, `done` or `failed`.
    pub result: String,
    /// The process name of the application, if there is one.
    pub app: String,
    /// One line, with screen text quoted.
    pub summary: String,
    /// An object.
    pub detail: Value,
    /// A PNG.
    #[serde(skip)]
    pub picture: Option<Vec<u8>>,
}

impl Entry {
    pub fn new(kind: Kind, result: &str, summary: impl Into<String>) -> Self {
        let (result, summary) = (result.to_owned(), summary.into());
        Self {
            time: Timestamp::now(),
            kind,
            result,
            app: String::new(),
            summary,
            detail: json!({}),
            picture: None,
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time =
            self.time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S%.3f");
        let line = format!("{:<6} {:<9} {}", self.kind.name(), self.result, self.summary);
        write!(f, "{time} {}", crate::guard::audit::one_line(&line))
    }
}

/// An entry that was read back.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// Counts up, and is never given twice.
    pub id: i64,
    /// Of the deskhand process that recorded it.
    pub pid: u32,
    pub has_picture: bool,
    #[serde(flatten)]
    pub entry: Entry,
}

/// All that is given must hold.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Query {
    pub before: Option<i64>,
    /// With it, `limit` keeps the oldest events and not the newest, so that a follower misses none.
    pub after: Option<i64>,
    pub kind: Option<Kind>,
    /// A whole process name.
    pub app: Option<String>,
    /// A part of the summary.
    pub text: Option<String>,
    pub limit: u32,
}

impl Default for Query {
    fn default() -> Self {
        Self { before: None, after: None, kind: None, app: None, text: None, limit: 100 }
    }
}

/// What a config says about the timeline. What it leaves out is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub enabled: Option<bool>,
    pub most_events: Option<u32>,
    /// Whether events outlive the process that recorded them.
    pub persists: Option<bool>,
}

impl Settings {
    /// The file is shared, so another config may keep less of its own events, and never remove others'.
    #[must_use]
    pub fn within(self, home: Self) -> Self {
        let both = |one: Option<bool>, other: Option<bool>| Some(one != Some(false) && other != Some(false));
        Self {
            enabled: both(self.enabled, home.enabled),
            persists: both(self.persists, home.persists),
            ..home
        }
    }

    pub fn is_enabled(self) -> bool {
        self.enabled.unwrap_or(true)
    }
}

/// Records it as the home's config says. If that cannot be read, it may say no, so nothing is recorded.
pub fn record(home: &Home, entry: Entry) {
    writer::queue(home, None, entry);
}

/// For a caller that goes by a config of its own.
pub fn record_under(config: &Config, home: &Home, entry: Entry) {
    writer::queue(home, Some(config.timeline), entry);
}

/// Keeps the verb, the element's name and the result. Typed text, keys, values, a program's arguments and error
/// messages, which repeat those, may all hold a secret that nobody has declared.
pub(crate) fn record_action(request: &Request, outcome: &Outcome, session: &Session) {
    if request.command.only_reads() || request.dry_run || session.is_off_timeline {
        return;
    }
    let app = session.application().unwrap_or_default();
    let mut summary = outcome.action.clone();
    if let Some(element) = &outcome.element {
        summary += &format!(" {} {}", element.control_type, excerpt(&element.name, NAME_CHARS));
    }
    if !app.is_empty() {
        summary += &format!(" in {}", excerpt(app, NAME_CHARS));
    }
    let error_type = outcome.error.as_ref().map(|error| error.kind);
    summary.extend(error_type.map(|kind| format!(" [{kind}]")));
    let detail = json!({
        "action": outcome.action,
        "route": outcome.route,
        "effect": outcome.effect,
        "errorType": error_type,
        "durationMs": outcome.diagnostics.duration_ms,
    });
    let entry = Entry::new(Kind::Action, if outcome.success { "done" } else { "failed" }, summary);
    record(&Home::of(&session.caller), Entry { app: app.to_owned(), detail, ..entry });
}
