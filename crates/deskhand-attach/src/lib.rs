//! Internal to deskhand: `deskhand attach`, which keeps one application in a folder of files and acts on the
//! rows of an SQLite queue.
//!
//! `supervisor` is the main loop, and `frame` is the snap frame. For the attached window, `profile` keeps the output
//! current and `queue` runs the rows. `snapshot` turns a tree into rows and text, which `database` and `folder` store.
//!
//! Nothing here is a stable interface. Programs use the `deskhand` crate.

mod database;
mod folder;
mod frame;
mod profile;
mod queue;
mod snapshot;
mod supervisor;

use std::path::PathBuf;

use deskhand_backend::Cancel;
use deskhand_engine::{Engine, Session};
use deskhand_os::Caller;
use deskhand_protocol::{RouteChoice, Target};
pub use folder::MakePrivate;
pub use supervisor::key_filter::{KeyFilter, TimeLimited};
pub use supervisor::run;

pub struct Settings {
    /// The path as the user wrote it, because `is_active` repeats it in that form.
    pub folder: PathBuf,
    /// The initial target, which may be empty.
    pub target: Target,
    pub show_frame: bool,
    /// The calling program's filter, which replaces `settings.keyFilter`.
    pub key_filter: Option<TimeLimited>,
    /// How long a row waits for its element, if not the usual 3 s.
    pub timeout_ms: Option<u64>,
    pub route: RouteChoice,
    pub dry_run: bool,
}

/// The inputs of one run of `attach`.
pub struct Context<'a> {
    pub engine: &'a Engine,
    pub caller: Caller,
    pub settings: Settings,
    pub make_private: MakePrivate,
    /// Ends the run.
    pub cancel: Cancel,
    /// Prints a line for the person at the terminal.
    pub say: &'a (dyn Fn(&str) + Sync),
}

impl Context<'_> {
    fn session(&self) -> Session {
        Session::new(self.caller.clone(), self.cancel.clone())
    }

    /// Writes a line to both the terminal and the folder's log.
    fn report(&self, folder: &folder::Folder, line: &str) {
        folder.log(line);
        (self.say)(line);
    }
}
