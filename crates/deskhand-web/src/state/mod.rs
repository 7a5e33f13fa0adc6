//! The state of one running browser. A protocol's thread writes it, and commands wait on it.

mod dialog;
mod downloads;
mod logs;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use deskhand_backend::{Change, ChangeSink, Incident, Origins, Progress};
use deskhand_base::text::excerpt;
use deskhand_base::{Error, ErrorType, Rect};
use deskhand_os::lock;
use serde_json::Value;

pub use self::dialog::{Answer, Dialog};
use self::downloads::Downloads;
pub use self::logs::Logs;

/// A page that logs in a loop must not fill the memory or the call log.
const KEPT_NOTES: usize = 20;
const KEPT_REQUESTS: usize = 1_000;
/// A tab that opens this soon after an action in its opener is taken to come from that action.
const OPENING_TIME: Duration = Duration::from_secs(2);
const NOTE_CHARS: usize = 300;
/// Stands for a tab's size until its page has been read.
const FIRST_VIEWPORT: Rect = Rect::new(0, 0, 1280, 720);

pub type Reply<T> = Result<T, Fault>;

pub enum Fault {
    /// The page is blocked until its dialog is answered.
    Dialog,
    /// The browser's error text. Usually the document, frame or tab no longer exists.
    Gone(String),
    Failed(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Dialog => ErrorType::ElementCovered
                .because("The page is waiting for an answer to its dialog.")
                .with_hint("Click its Button#OK or Button#Cancel first."),
            Fault::Gone(reason) => ErrorType::ElementStale
                .because(format!("The browser could not do it: {}.", excerpt(&reason, NOTE_CHARS)))
                .with_hint("The page may have changed. Take a snapshot."),
            Fault::Failed(error) => error,
        }
    }
}

/// Identifies a request, so that its reply can be awaited.
#[derive(Clone, Copy)]
pub struct Ticket(pub u64);

#[derive(Default)]
pub struct Tab {
    /// The protocol's id for the tab.
    pub id: String,
    /// The tab's window id.
    pub number: u64,
    pub title: String,
    pub viewport: Rect,
    pub opened: Option<Instant>,
    pub dialog: Option<Dialog>,
    pub has_crashed: bool,
    /// When the current navigation began.
    pub loading: Option<Instant>,
    /// The start of each request in flight.
    pub requests: HashMap<String, Instant>,
    pub logs: Logs,
    /// Its address, where the protocol reports it.
    pub url: String,
    /// The user opened it, in a browser that deskhand has only connected to.
    pub is_users: bool,
    /// When deskhand last acted in it.
    pub acted: Option<Instant>,
    /// The size that it was last given.
    pub size: Option<(u16, u16)>,
}

#[derive(Default)]
pub struct State {
    /// The front tab is last.
    pub tabs: Vec<Tab>,
    pub origins: Origins,
    /// The browser is the user's own, and deskhand has only connected to it.
    pub is_connected: bool,
    pub incidents: Vec<Incident>,
    pub downloads: Downloads,
    /// Why the browser can no longer be used.
    pub ended: Option<Error>,
    replies: HashMap<u64, Option<Result<Value, String>>>,
    last_ticket: u64,
    last_number: u64,
    last_logged: u64,
}

impl State {
    pub fn tab(&mut self, id: &str) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.id == id)
    }

    /// Tabs, dialogs and documents share one sequence of numbers, so that their elements' ids differ.
    pub fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    /// A new tab comes to the front.
    pub fn open_tab(&mut self, id: &str) {
        if self.tab(id).is_some() {
            return;
        }
        if !self.tabs.is_empty() {
            self.note("a new tab opened".to_owned());
        }
        let number = self.next_number();
        let viewport = self.tabs.last().map_or(FIRST_VIEWPORT, |front| front.viewport);
        let opened = Some(Instant::now());
        self.tabs.push(Tab { id: id.to_owned(), number, viewport, opened, ..Tab::default() });
    }

    /// Adds a tab of a connected browser. Unless an action in its `opener` led to it, it is the user's and stays behind.
    pub fn find_tab(&mut self, id: &str, opener: &str) {
        let acted = self.tab(opener).and_then(|opener| opener.acted);
        if acted.is_some_and(|acted| acted.elapsed() < OPENING_TIME) {
            self.open_tab(id);
        } else if self.tab(id).is_none() {
            let (number, viewport) = (self.next_number(), FIRST_VIEWPORT);
            self.tabs
                .insert(0, Tab { id: id.to_owned(), number, viewport, is_users: true, ..Tab::default() });
        }
    }

    pub fn bring_to_front(&mut self, id: &str) {
        self.tabs.sort_by_key(|tab| tab.id == id);
    }

    /// Whether the allowed origins hold the tab back. The user browses freely in tabs that deskhand has not touched.
    pub fn is_guarded(&mut self, id: &str) -> bool {
        !self.is_connected || self.tab(id).is_some_and(|tab| !tab.is_users || tab.acted.is_some())
    }

    pub fn close_tab(&mut self, id: &str) {
        self.tabs.retain(|tab| tab.id != id);
    }

    pub fn open_dialog(&mut self, tab: &str, kind: &str, message: &str, default: &str) {
        let dialog = Dialog::new(self.next_number(), kind, message, default);
        self.note_of(tab, format!("the page opened a dialog: {}", excerpt(message, NOTE_CHARS)));
        self.change_tab(tab, |tab| tab.dialog = Some(dialog));
    }

    pub fn change_tab(&mut self, id: &str, change: impl FnOnce(&mut Tab)) {
        self.tab(id).map(change);
    }

    pub fn begin_request(&mut self, tab: &str, request: &str) {
        if let Some(tab) = self.tab(tab).filter(|tab| tab.requests.len() < KEPT_REQUESTS) {
            tab.requests.insert(request.to_owned(), Instant::now());
        }
    }

    pub fn end_request(&mut self, request: &str) {
        self.tabs.iter_mut().find_map(|tab| tab.requests.remove(request));
    }

    /// Like `note`, but says nothing of what the user does in other tabs.
    fn note_of(&mut self, tab: &str, note: String) {
        if self.is_guarded(tab) {
            self.note(note);
        }
    }

    /// Warns the next command, once.
    pub fn warn(&mut self, warning: String) {
        let warning = Incident::Warning(warning);
        if !self.incidents.contains(&warning) {
            self.incidents.push(warning);
        }
    }

    pub fn note(&mut self, note: String) {
        match self.incidents.len() {
            KEPT_NOTES => self.incidents.push(Incident::Note("more from the page is left out".to_owned())),
            count if count < KEPT_NOTES => self.incidents.push(Incident::Note(note)),
            _ => {}
        }
    }

    /// Whether a document may be loaded from `url`. A refusal is recorded as an incident.
    pub fn admits(&mut self, url: &str, is_tab: bool) -> bool {
        if self.origins.allows(url) {
            return true;
        }
        let refusal = if is_tab { Incident::Refused } else { Incident::RefusedInFrame }(url.to_owned());
        if !self.incidents.contains(&refusal) && self.incidents.len() < KEPT_REQUESTS {
            self.incidents.push(refusal);
        }
        false
    }

    /// Drops the reply if its ticket was discarded.
    pub fn answer(&mut self, ticket: Ticket, reply: Result<Value, String>) {
        if let Some(slot) = self.replies.get_mut(&ticket.0) {
            *slot = Some(reply);
        }
    }

    /// Returns the reason why the browser or the tab cannot answer, if any.
    fn blocker(&mut self, tab: Option<&str>) -> Option<Fault> {
        if let Some(ended) = &self.ended {
            return Some(ended.clone().into());
        }
        match self.tab(tab?) {
            None => Some(Fault::Gone("the tab has closed".into())),
            Some(tab) if tab.has_crashed => Some(crashed().into()),
            Some(tab) => tab.dialog.is_some().then_some(Fault::Dialog),
        }
    }
}

#[derive(Default)]
pub struct SharedState {
    state: Mutex<State>,
    changed: Condvar,
    sink: Mutex<Option<ChangeSink>>,
    /// Incremented by everything that may have changed a page.
    generation: AtomicU64,
}

impl SharedState {
    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Changes the state and wakes the threads that wait on it.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let value = change(&mut self.state());
        self.changed.notify_all();
        value
    }

    pub fn end(&self, error: Error) {
        let kind = error.kind;
        if self.update(|state| state.ended.is_none().then(|| state.ended = Some(error))).is_some() {
            tracing::debug!(cause = %kind, "the browser has ended");
        }
        self.announce();
    }

    /// Handles a change that the browser has reported.
    pub fn announce(&self) {
        self.invalidate();
        self.report(Change::Windows);
    }

    /// Marks all earlier readings as out of date.
    pub fn invalidate(&self) {
        self.generation.fetch_add(1, Ordering::SeqCst);
    }

    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::SeqCst)
    }

    pub fn report_to(&self, sink: ChangeSink) {
        *lock(&self.sink) = Some(sink);
    }

    /// Notifies the engine, whose waits then check their conditions again.
    pub fn report(&self, change: Change) {
        lock(&self.sink).iter().for_each(|sink| sink(change));
    }

    /// Registers a request. Its reply is kept until `reply` or `discard` is called.
    pub fn ticket(&self) -> Ticket {
        let state = &mut *self.state();
        state.last_ticket += 1;
        state.replies.insert(state.last_ticket, None);
        Ticket(state.last_ticket)
    }

    pub fn discard(&self, ticket: Ticket) {
        self.state().replies.remove(&ticket.0);
    }

    /// Fails if the tab cannot answer now.
    pub fn check_ready(&self, tab: &str) -> Reply<()> {
        self.state().blocker(Some(tab)).map_or(Ok(()), Err)
    }

    /// Waits for a reply. Fails early if `tab` is given and cannot answer.
    pub fn reply(&self, ticket: Ticket, tab: Option<&str>, progress: &Progress) -> Reply<Value> {
        let reply = self
            .wait(tab, progress.reply_timeout(), progress, |state| state.replies.get_mut(&ticket.0)?.take());
        self.discard(ticket);
        match reply? {
            Some(Ok(value)) => Ok(value),
            Some(Err(reason)) => Err(self.state().blocker(tab).unwrap_or(Fault::Gone(reason))),
            None => {
                let is_loading =
                    tab.is_some_and(|id| self.state().tab(id).is_some_and(|tab| tab.loading.is_some()));
                Err(if is_loading { still_loading() } else { unresponsive() }.into())
            }
        }
    }

    /// Waits until `find` returns a value. Returns `None` if that takes longer than `longest`.
    pub fn wait<T>(
        &self,
        tab: Option<&str>,
        longest: Duration,
        progress: &Progress,
        mut find: impl FnMut(&mut State) -> Option<T>,
    ) -> Reply<Option<T>> {
        let until = Instant::now() + longest;
        let mut next_check = Instant::now() + Progress::CHECK_INTERVAL;
        let mut state = self.state();
        loop {
            if let Some(found) = find(&mut state) {
                return Ok(Some(found));
            }
            if let Some(blocker) = state.blocker(tab) {
                return Err(blocker);
            }
            let now = Instant::now();
            if now >= next_check {
                progress.check()?;
                next_check = now + Progress::CHECK_INTERVAL;
            }
            if now >= until {
                return Ok(None);
            }
            let pause = until.min(next_check) - now;
            state = self.changed.wait_timeout(state, pause).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

pub fn crashed() -> Error {
    ErrorType::PageCrashed.because("The tab has crashed.").with_hint("Load a page again with `navigate`.")
}

pub fn browser_ended() -> Error {
    ErrorType::BrowserUnavailable.because("The browser has ended.").with_hint("`navigate` starts it again.")
}

pub fn still_loading() -> Error {
    ErrorType::Timeout
        .because("The page has not finished loading.")
        .with_hint("Its server may be slow or stuck. Give a longer timeout.")
}

fn unresponsive() -> Error {
    ErrorType::AppUnresponsive
        .because("The page does not answer.")
        .with_hint("A script may be keeping it busy. Give a longer timeout, or `close` it.")
}

pub fn is_timeout(error: &Error) -> bool {
    error.is(ErrorType::Timeout) || error.is(ErrorType::AppUnresponsive)
}
