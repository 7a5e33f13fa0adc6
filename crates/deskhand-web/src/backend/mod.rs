//! Implements the backend's traits for a browser that may not have started yet.

mod capture;
mod clipboard;
mod editors;
mod evaluate;
mod history;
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
    About, Accessibility, Backend, Browser, BrowserFolders, BrowserKind, Capabilities, Capture, ChangeSink,
    Clipboard, ConsoleMessage, DebugAddress, HistoryStep, Image, Incident, Input, Launch, Launched,
    NetworkRequest, Origins, Pages, Process, Processes, Profile, Progress, Windows,
};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::{Caller, lock};
use deskhand_tree::selector::Query;
use deskhand_tree::{NodeId, WindowId};
use serde_json::{Value, json};

use self::mirror::{Mirror, Refresh};
use self::running::Running;
use crate::launch::{self, Connection, StartDisplay};
use crate::protocol::{Ability, Frame, webkit_cannot};
use crate::script;
use crate::state::{Fault, Logs, SharedState, browser_ended, crashed};

/// Returns a backend whose browser starts at the first navigation, and ends when the backend is dropped.
pub fn open(browser: Browser, start_display: StartDisplay) -> Arc<dyn Backend> {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let number = COUNT.fetch_add(1, Ordering::Relaxed);
    let (origins, viewport, running, starting) = Default::default();
    Arc::new(Web { browser, start_display, number, origins, viewport, running, starting })
}

struct Web {
    browser: Browser,
    start_display: StartDisplay,
    /// Distinguishes this browser's input lock from those of the process's other browsers.
    number: u64,
    origins: Mutex<Origins>,
    viewport: Mutex<Option<(u16, u16)>>,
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
    fn usable(&self, caller: &Caller, folders: &BrowserFolders, progress: &Progress) -> Result<Arc<Running>> {
        if self.debug_address().is_some() {
            return self.running();
        }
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
        self.replace(|shared| {
            shared.state().downloads.kept.clone_from(&folders.downloads);
            launch::start(&self.browser, shared, caller, &folders.profiles, self.start_display, progress)
        })
    }

    /// Ends the connection, and makes another.
    fn replace(&self, open: impl FnOnce(&Arc<SharedState>) -> Result<Connection>) -> Result<Arc<Running>> {
        self.end();
        let shared = Arc::new(SharedState::default());
        shared.state().origins = lock(&self.origins).clone();
        let connection = open(&shared)?;
        Ok(lock(&self.running).insert(Arc::new(Running::new(shared, connection))).clone())
    }

    fn fit_viewport(&self, running: &Running, progress: &Progress) -> Result<()> {
        let size = *lock(&self.viewport);
        size.map_or(Ok(()), |size| running.fit_viewport(size, progress))
    }

    fn logs<T>(&self, progress: &Progress, read: impl FnOnce(&Logs) -> T) -> Result<T> {
        let running = self.running()?;
        if !running.protocol.has(Ability::Logging) {
            return Err(webkit_cannot("report console messages or requests").into());
        }
        // The page's answer comes after all that it has logged, and is refused outside the allowed origins.
        drop(running.refresh(Refresh::IfChanged, progress)?);
        let state = running.shared.state();
        state.tabs.last().map(|tab| read(&tab.logs)).ok_or_else(browser_ended)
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
                .with_hint("Leave out `--browser`, `--headed` and `--connect`, or give the step \"backend\": \"desktop\".")
        };
        if self.browser.headed || self.debug_address().is_some() { Err(shared()) } else { Ok(self) }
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
            let mut state = running.shared.state();
            let outside = state.tabs.iter_mut().filter(|tab| tab.is_users && !origins.allows(&tab.url));
            outside.for_each(|tab| tab.title.clear());
            drop(state);
            running.shared.invalidate();
        } else {
            let message = "The browser was ended, because it takes the allowed origins only at its start.";
            let error = ErrorType::BrowserUnavailable.because(message);
            running.shared.end(error.with_hint("`navigate` starts it again."));
            running.end();
        }
        Ok(())
    }

    fn set_viewport(&self, size: (u16, u16)) {
        *lock(&self.viewport) = Some(size);
    }

    fn debug_address(&self) -> Option<&DebugAddress> {
        if let Profile::Connected(address) = &self.browser.profile { Some(address) } else { None }
    }

    fn prepare(&self, progress: &Progress) -> Result<()> {
        if let Some(address) = self.debug_address() {
            if self.browser.kind != BrowserKind::Chromium {
                return Err(ErrorType::InvalidParameter
                    .because("`--connect` reaches only programs that are built on Chromium.")
                    .with_hint("Leave out `--browser`."));
            }
            let _starting = lock(&self.starting);
            if !self.running().is_ok_and(|running| running.shared.state().ended.is_none()) {
                self.replace(|shared| launch::connect(address, shared, progress))?;
            }
        }
        self.alive().map_or(Ok(()), |running| self.fit_viewport(&running, progress))
    }

    fn navigate(
        &self,
        url: &str,
        in_new_tab: bool,
        caller: &Caller,
        folders: &BrowserFolders,
        progress: &Progress,
    ) -> Result<()> {
        let (timeout, was_running) = (progress.remaining(), self.alive().is_some());
        let running = self.usable(caller, folders, progress)?;
        // The timeout applies only to loading the page. Starting the browser has a separate limit.
        let progress = &progress.with_timeout(timeout);
        running.choose_tab(in_new_tab && was_running, progress)?;
        self.fit_viewport(&running, progress)?;
        running.navigate(url, progress)
    }

    fn traverse(&self, step: HistoryStep, progress: &Progress) -> Result<()> {
        self.running()?.traverse(step, progress)
    }

    fn url(&self, progress: &Progress) -> Result<String> {
        Ok(self.running()?.about(progress)?.url)
    }

    fn evaluate(&self, script: &str, progress: &Progress) -> Result<String> {
        self.running()?.evaluate(script, progress)
    }

    fn console(&self, progress: &Progress) -> Result<Vec<ConsoleMessage>> {
        self.logs(progress, |logs| logs.console.iter().cloned().collect())
    }

    fn requests(&self, progress: &Progress) -> Result<Vec<NetworkRequest>> {
        self.logs(progress, |logs| logs.requests.iter().map(|(_, request)| request.clone()).collect())
    }

    fn capture_page(&self, progress: &Progress) -> Result<Image> {
        self.running()?.capture_page(progress)
    }

    fn read_titles(&self, progress: &Progress) -> Result<()> {
        let Some(running) = self.alive() else { return Ok(()) };
        if let Err(Fault::Failed(error)) = running.protocol.catch_up(progress) {
            return Err(error);
        }
        let state = running.shared.state();
        let asked = state.tabs.iter().filter(|tab| !tab.is_users || tab.acted.is_some());
        let tabs: Vec<_> = asked.map(|tab| tab.id.clone()).collect();
        drop(state);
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

    fn popup_of(&self, id: NodeId, progress: &Progress) -> Result<Option<NodeId>> {
        let running = self.running()?;
        let (frame, local) = running.address(id)?;
        let popup: Option<u32> = running.call(&frame, "popupOf", &json!({"id": local}), progress)?;
        Ok(popup.map(|popup| script::node_id(script::owner_and_local(id).0, popup)))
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
