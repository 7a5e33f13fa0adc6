//! The timeline: what all of a user's deskhand processes did, in one SQLite file.
//!
//! Recording only queues. A thread writes, so neither a slow disk nor another process's lock delays an action.

mod store;
#[cfg(test)]
mod tests;
mod writer;

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::store::{clear, pages, picture, read};
pub use self::writer::{finish, flush, take_failure};
use crate::config::{Config, Home};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A rule fired, failed or was held back, or its watcher changed its state.
    Rule,
    Action,
    Flow,
    Guard,
    /// A change that `watch --changes` follows.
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
        write!(f, "{time} {}", deskhand_base::text::one_line(&line))
    }
}

/// An entry that was read back.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// Counts up, and is never given twice.
    pub id: i64,
    /// The pid of the deskhand process that recorded the event.
    pub pid: u32,
    pub has_picture: bool,
    #[serde(flatten)]
    pub entry: Entry,
}

/// Filters for events. All that are set must match.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Query {
    pub before: Option<i64>,
    /// If set, `limit` keeps the oldest events instead of the newest, so that a follower misses none.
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

/// Records an entry under the home's config. An unreadable config might forbid that, so then nothing is recorded.
pub fn record(home: &Home, entry: Entry) {
    writer::queue(home, None, entry);
}

/// Like `record`, for a caller with a config of its own.
pub fn record_under(config: &Config, home: &Home, entry: Entry) {
    writer::queue(home, Some(config.timeline), entry);
}
