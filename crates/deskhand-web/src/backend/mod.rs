//! Implements the backend's traits for a browser that may not have started yet.

mod capture;
mod clipboard;
mod input;
mod loading;
mod mirror;
mod running;
mod tabs;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use deskhand_backend::{
    About, Accessibility, Backend, Browser, Capabilities, Capture, ChangeSink, Clipboard, Incident, Input,
    Launch, Launched, Origins, Pages, Process, Processes, Progress, Windows,
};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::{Caller, lock};
use deskhand_tree::selector::Query;
use deskhand_tree::{NodeId, WindowId};
use serde_json::Value;

use self::mirror::{Mirror, Refresh};
use self::running::Running;
use crate::launch::{self, StartDisplay};
use crate::protocol::{Ability, Frame};
use crate::script;
use crate::state::{Fault, SharedState, browser_ended, crashed};

/// Returns a backend whose browser starts at the first navigation, and ends when the backend is dropped.
pub fn open(browser: Browser, start_display: StartDisplay) -> Arc<dyn Backend> {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let number = COUNT.fetch_add(1, Ordering::Relaxed);
    let (origins, running, starting) = Default::default();
    Arc::new(Web { browser, start_display, number, origins, running, starting })
}

struct Web {
    browser: Browser,
    start_display: StartDisplay,
    /// Distinguishes this browser's input lock from those of the process's other browsers.
    number: u64,
    origins: Mutex<Origins>,
    running: Mutex<Option<Arc<Running>>>,
    /// Held while a browser starts, so that only one does.
    starting: Mutex<()>,
}

impl Web {
    pub fn running(&self) -> Result<Arc<Running>> {
        lock(&self.running).clone().ok_or_else(browser_ended)
    }

    pub fn end(&self) {
        let running = lock(&self.running).take();
        running.inspect(|running| running.end());
    }

    fn alive(&self) -> Option<Arc<Running>> {
        self.running().ok().filter(|running| running.front().is_ok())
    }

    /// Returns a usable browser: closes crashed tabs, and starts a new browser if no tab is left.
    fn usable(&self, caller: &Caller, downloads: &Path, progress: &Progress) -> Result<Arc<Running>> {
        let _starting = lock(&self.starting);
        while let Some(running) = self.alive() {
            let crashed =
                running.shared.state().tabs.last().filter(|tab| tab.has_crashed).map(|tab| tab.number);
            match crashed {
                Some(number) => self.close(WindowId(number), progress)?,
                None => return Ok(running),
            }
            running.shared.update(|state| state.tabs.retain(|tab| Some(tab.number) != crashed));
        }
        self.end();
        let shared = Arc::new(SharedState::default());
        shared.state().origins = lock(&self.origins).clone();
        shared.state().downloads.kept = downloads.to_owned();
        let (protocol, process, started) =
            launch::start(self.browser, &shared, caller, self.start_display, progress)?;
        let (mirror, sent, started) = (Mutex::default(), Mutex::default(), Mutex::new(Some(started)));
        let running = Running { shared, protocol, process, mirror, sent, started };
        Ok(lock(&self.running).insert(Arc::new(running)).clone())
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        self.end();
    }
}

impl Backend for Web {
    fn about(&self) -> About {
        let display = format!("page-{}-{}", std::process::id(), self.number);
        About { name: self.browser.kind.backend_name(), display, ..About::default() }
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::TABS
            | Capabilities::EXACT_HIT_TEST
            | Capabilities::EXACT_SCROLLING
            | Capabilities::TIMELY_STATES
            | Capabilities::OPAQUE_WIDGETS
            | Capabilities::SUBTREE_TEXT
            | Capabilities::PASTE_REQUESTS
    }

    fn windows(&self) -> &dyn Windows {
        self
    }

    fn processes(&self) -> &dyn Processes {
        self
    }

    fn input(&self) -> Result<&dyn Input> {
        Ok(self)
    }

    fn capture(&self) -> Result<&dyn Capture> {
        Ok(self)
    }

    fn clipboard(&self) -> Result<&dyn Clipboard> {
        // Through a page, the desktop's clipboard would be read without its guards.
        let shared = || {
            ErrorType::InvalidParameter
                .because("A browser with a window shares the desktop's clipboard.")
                .with_hint("Leave out `--browser` and `--headed`, or give the step \"backend\": \"desktop\".")
        };
        if self.browser.headed { Err(shared()) } else { Ok(self) }
    }

    fn pages(&self) -> Option<&dyn Pages> {
        Some(self)
    }

    fn attach(&self, _: u32, sink: ChangeSink, _: &Progress) -> Result<Arc<dyn Accessibility>> {
        let running = self.running()?;
        running.shared.report_to(sink);
        Ok(running)
    }
}

impl Pages for Web {
    fn pid(&self) -> Option<u32> {
        self.alive().map(|running| running.process.pid)
    }

    fn exit_error(&self) -> Option<Error> {
        self.running().ok()?.shared.state().ended.clone()
    }

    fn program(&self, caller: &Caller) -> Result<PathBuf> {
        launch::locate(self.browser.kind, caller)
    }

    fn restrict_origins(&self, origins: &Origins, progress: &Progress) -> Result<()> {
        origins.clone_into(&mut lock(&self.origins));
        let outdated = self.alive().filter(|running| running.shared.state().origins != *origins);
        let Some(running) = outdated else { return Ok(()) };
        if running.protocol.has(Ability::Intercepting) {
            running.protocol.intercept(progress)?;
            running.shared.state().origins = origins.clone();
            running.shared.invalidate();
        } else {
            let message = "The browser was ended, because it takes the allowed origins only at its start.";
            let error = ErrorType::BrowserUnavailable.because(message);
            running.shared.end(error.with_hint("`navigate` starts it again."));
            running.end();
        }
        Ok(())
    }

    fn navigate(&self, url: &str, caller: &Caller, downloads: &Path, progress: &Progress) -> Result<()> {
        let timeout = progress.remaining();
        let running = self.usable(caller, downloads, progress)?;
        // The timeout applies only to loading the page. Starting the browser has a separate limit.
        running.navigate(url, &progress.with_timeout(timeout))
    }

    fn read_titles(&self, progress: &Progress) -> Result<()> {
        let Some(running) = self.alive() else { return Ok(()) };
        if let Err(Fault::Failed(error)) = running.protocol.catch_up(progress) {
            return Err(error);
        }
        let tabs: Vec<_> = running.shared.state().tabs.iter().map(|tab| tab.id.clone()).collect();
        for tab in tabs {
            // A tab that cannot answer keeps its previous title.
            if let Ok(about) =
                running.call::<script::About>(&Frame::of_tab(&tab), "about", &Value::Null, progress)
            {
                let state = &mut running.shared.state();
                let title = if state.origins.allows(&about.url) { about.title } else { String::new() };
                state.change_tab(&tab, |tab| tab.title = title);
            }
        }
        progress.check()
    }

    fn check_for_crash(&self) -> Result<()> {
        let Ok(running) = self.running() else { return Ok(()) };
        let state = running.shared.state();
        let has_crashed = state.tabs.last().is_some_and(|tab| tab.has_crashed)
            || state.ended.as_ref().is_some_and(|cause| cause.is(ErrorType::PageCrashed));
        if has_crashed { Err(crashed()) } else { Ok(()) }
    }

    fn query(&self, query: &Query, progress: &Progress) -> Result<[Vec<NodeId>; 2]> {
        self.running()?.query(query, progress)
    }

    fn loading_reason(&self) -> Option<String> {
        self.running().ok()?.loading_reason()
    }

    fn is_still(&self, id: NodeId, progress: &Progress) -> Result<bool> {
        self.running()?.is_still(id, progress)
    }

    fn settle(&self, progress: &Progress) -> Result<()> {
        self.running()?.settle(progress)
    }

    fn choose_files(&self, id: NodeId, files: &[&Path], progress: &Progress) -> Result<()> {
        self.running()?.choose_files(id, files, progress)
    }

    fn take_incidents(&self) -> Vec<Incident> {
        self.running().map_or(Vec::new(), |running| std::mem::take(&mut running.shared.state().incidents))
    }
}

impl Processes for Web {
    fn list(&self) -> Result<Vec<Process>> {
        Ok(Vec::from_iter(self.alive().map(|running| running.process.clone())))
    }

    fn get(&self, pid: u32) -> Option<Process> {
        self.alive().map(|running| running.process.clone()).filter(|process| process.pid == pid)
    }

    fn locate(&self, _: &str, _: &Caller) -> Result<PathBuf> {
        Err(starts_no_programs())
    }

    fn launch(&self, _: &Launch<'_>) -> Result<Box<dyn Launched>> {
        Err(starts_no_programs())
    }

    fn url_opener(&self) -> (String, Vec<String>) {
        Default::default()
    }
}

fn starts_no_programs() -> Error {
    ErrorType::InvalidParameter
        .because("`launch` starts a program on the desktop, not in a browser.")
        .with_hint("Open a page with `navigate`, or for a program leave out `--browser`.")
}
