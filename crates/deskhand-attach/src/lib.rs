//! Internal to deskhand: `deskhand attach`, which keeps one application in a folder of files and acts on the
//! rows of an SQLite queue.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod app_name;
mod candidates;
mod companions;
mod database;
mod events;
mod folder;
mod frame;
mod key_filter;
mod mirror;
mod profile;
mod queue;
mod requests;
mod rows;
mod supervisor;
mod views;

use std::path::PathBuf;

use deskhand_backend::Cancel;
use deskhand_engine::{Engine, Session};
use deskhand_os::Caller;
use deskhand_protocol::{RouteChoice, Target};
pub use folder::MakePrivate;
pub use key_filter::{KeyFilter, TimeLimited};
pub use supervisor::run;

pub struct Settings {
    /// As the user wrote it, which is how `is_active` repeats it.
    pub folder: PathBuf,
    /// What to attach to at the start. It may name nothing.
    pub target: Target,
    pub show_frame: bool,
    /// A program's own, in place of `settings.keyFilter`.
    pub key_filter: Option<TimeLimited>,
    /// How long a row waits for its element, if not the usual 3 s.
    pub timeout_ms: Option<u64>,
    pub route: RouteChoice,
    pub dry_run: bool,
}

/// All that one run of `attach` works with.
pub struct Context<'a> {
    pub engine: &'a Engine,
    pub caller: Caller,
    pub settings: Settings,
    pub make_private: MakePrivate,
    /// Ends the run.
    pub cancel: Cancel,
    /// Tells the person at the terminal.
    pub say: &'a (dyn Fn(&str) + Sync),
}

impl Context<'_> {
    fn session(&self) -> Session {
        Session::new(self.caller.clone(), self.cancel.clone())
    }

    /// Tells both the person and the folder's clients.
    fn report(&self, folder: &folder::Folder, line: &str) {
        folder.log(line);
        (self.say)(line);
    }
}
