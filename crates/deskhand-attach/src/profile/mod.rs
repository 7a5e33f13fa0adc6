//! The state of one attached window, shared by the thread that updates the files and the one that runs the queue.

mod mirror;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use deskhand_backend::{Cancel, Window};
use deskhand_engine::Session;
use deskhand_protocol::Target;

use self::mirror::Mirror;
use crate::Context;
use crate::database::Database;
use crate::folder::Folder;

pub struct Profile<'a> {
    pub context: &'a Context<'a>,
    pub folder: &'a Folder,
    pub app: String,
    pub window: Window,
    /// Lock `mirror` before `database`.
    mirror: Mutex<Mirror>,
    pub database: Mutex<Database<'a>>,
    /// The database and the files have been written once.
    pub ready: AtomicBool,
    /// A row that a client inserts from now on will run, and no file shows an earlier attach.
    pub takes_rows: AtomicBool,
    /// The engine is running a row, and the mirror must not compete for the tree.
    pub is_acting: AtomicBool,
    ended: OnceLock<String>,
    cancel: Cancel,
}

impl<'a> Profile<'a> {
    pub fn new(context: &'a Context<'a>, folder: &'a Folder, app: String, window: Window) -> Self {
        Self {
            context,
            folder,
            database: Mutex::new(Database::new(folder, &app)),
            app,
            window,
            mirror: Mutex::default(),
            ready: AtomicBool::new(false),
            takes_rows: AtomicBool::new(false),
            is_acting: AtomicBool::new(false),
            ended: OnceLock::new(),
            cancel: Cancel::default(),
        }
    }

    /// Includes the pid, because another application may reuse the window's id.
    pub fn target(&self) -> Target {
        Target { window: Some(self.window.id), pid: Some(self.window.pid), ..Target::default() }
    }

    pub fn session(&self) -> Session {
        let mut session = Session::new(self.context.caller.clone(), self.cancel.clone());
        session.let_keys_follow_dialogs();
        session
    }

    pub fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Acquire) && self.why_ended().is_none()
    }

    /// Ends the profile, but lets a running row finish, since that row may have closed the window.
    pub fn end(&self, reason: &str) {
        self.ended.get_or_init(|| reason.to_owned());
    }

    /// Ends the profile, and cancels a running row.
    pub fn stop(&self, reason: &str) {
        self.end(reason);
        self.cancel.cancel(reason);
    }

    pub fn why_ended(&self) -> Option<&str> {
        self.ended.get().map(String::as_str)
    }

    pub fn is_stopped(&self) -> bool {
        self.cancel.check().is_err()
    }

    /// Sleeps, unless the profile is stopped first.
    pub fn pause(&self, duration: Duration) {
        let _ = deskhand_backend::Progress::new(duration, self.cancel.clone()).pause(duration);
    }
}
