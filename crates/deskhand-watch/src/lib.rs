//! Internal to deskhand: rules that watch the desktop, with their scripts, plugins and notifications.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod action;
mod board;
mod changes;
mod config;
mod guardrails;
mod matching;
mod trial;
mod watcher;

pub use board::{Answer, Confirmation, State, answer, set_paused, watchers};
pub use changes::{Subject, record_changes};
pub use config::edit::{Edit, check_rule, edit_rules, list_rules};
pub use config::schema::config_schema;
pub use guardrails::Guardrail;
pub use trial::try_rule;
pub use watcher::{News, Options, Watcher};

/// For the terminal and the timeline, which give an error one line.
fn in_full(error: &deskhand_base::Error) -> String {
    error.hint.as_ref().map_or_else(|| error.message.clone(), |hint| format!("{} {hint}", error.message))
}
