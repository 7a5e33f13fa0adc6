//! Internal to deskhand: rules that watch the desktop, with their scripts, plugins and notifications.
//!
//! `config` reads and edits the rules, `matching` finds their elements and applies their guardrails, `action` runs
//! scripts, plugins and notifications, and `watcher` runs a set of rules. `changes` is `watch --changes`.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod action;
mod changes;
mod config;
mod matching;
mod watcher;

pub use changes::{Subject, record_changes};
pub use config::edit::{Edit, check_rule, edit_rules, list_rules};
pub use config::schema::config_schema;
pub use matching::guardrails::Guardrail;
pub use watcher::status::{Answer, Confirmation, State, answer, set_paused, watchers};
pub use watcher::trial::try_rule;
pub use watcher::{Options, WatchEvent, Watcher};
