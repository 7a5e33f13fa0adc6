//! Each tab's latest console messages and requests.

use std::collections::VecDeque;

use deskhand_backend::{ConsoleMessage, NetworkRequest};
use deskhand_base::text::{cut, excerpt};

use super::{NOTE_CHARS, State};

const KEPT: usize = 1_000;
const TEXT_CHARS: usize = 4_000;

#[derive(Default)]
pub struct Logs {
    pub console: VecDeque<ConsoleMessage>,
    /// Each with the protocol's id for it.
    pub requests: VecDeque<(String, NetworkRequest)>,
}

impl State {
    /// The tab's logs and the number for a new entry. A page outside the allowed origins leaves no entry.
    fn logs(&mut self, tab: &str) -> Option<(&mut Logs, u64)> {
        let tab = self.tabs.iter_mut().find(|known| known.id == tab)?;
        self.last_logged += 1;
        (!self.is_connected || self.origins.allows(&tab.url)).then_some((&mut tab.logs, self.last_logged))
    }

    pub fn log_console(&mut self, tab: &str, level: &str, text: &str) {
        let level = match level {
            "error" | "assert" => "error",
            "warn" | "warning" => "warning",
            "debug" | "trace" => "debug",
            _ => "info",
        };
        if level == "error" {
            self.note_of(tab, format!("console error: {}", excerpt(text, NOTE_CHARS)));
        }
        if let Some((logs, id)) = self.logs(tab) {
            let message =
                ConsoleMessage { id, level: level.to_owned(), text: cut(text, TEXT_CHARS).to_owned() };
            push(&mut logs.console, message);
        }
    }

    pub fn log_request(&mut self, tab: &str, request: &str, method: &str, url: &str) {
        self.begin_request(tab, request);
        // The browser requests the icon even if the page has none, and the others never leave it.
        let is_own = url.ends_with("/favicon.ico")
            || ["data:", "blob:", "about:"].iter().any(|it| url.starts_with(it));
        if let Some((logs, id)) = self.logs(tab).filter(|_| !is_own) {
            let (method, url) = (cut(method, 40).to_owned(), cut(url, TEXT_CHARS).to_owned());
            push(
                &mut logs.requests,
                (request.to_owned(), NetworkRequest { id, method, url, ..Default::default() }),
            );
        }
    }

    pub fn log_response(&mut self, tab: &str, request: &str, status: Option<u64>) {
        let status = status.and_then(|status| u16::try_from(status).ok());
        let url = self.finish_request(tab, request, |logged| logged.status = status);
        if let Some((url, status @ 400..)) = url.zip(status) {
            self.note_of(tab, format!("request failed: {} (status {status})", excerpt(&url, NOTE_CHARS)));
        }
    }

    /// A request that the page itself has cancelled is not worth a note.
    pub fn log_failure(&mut self, tab: &str, request: &str, cause: &str, is_cancelled: bool) {
        let url = self.finish_request(tab, request, |logged| logged.failure = Some(cause.to_owned()));
        if let Some(url) = url.filter(|_| !is_cancelled) {
            self.note_of(tab, format!("request failed: {} ({cause})", excerpt(&url, NOTE_CHARS)));
        }
    }

    /// Returns the address, if the request was still under way.
    fn finish_request(
        &mut self,
        tab: &str,
        request: &str,
        finish: impl FnOnce(&mut NetworkRequest),
    ) -> Option<String> {
        self.end_request(request);
        let (_, logged) = self.tab(tab)?.logs.requests.iter_mut().rfind(|(id, _)| id == request)?;
        (logged.status.is_none() && logged.failure.is_none()).then(|| {
            finish(logged);
            logged.url.clone()
        })
    }
}

fn push<T>(log: &mut VecDeque<T>, entry: T) {
    log.drain(..(log.len() + 1).saturating_sub(KEPT));
    log.push_back(entry);
}
