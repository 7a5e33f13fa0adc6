//! The backend's traits, over a browser that may not have started yet.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use deskhand_backend::{
    About, Accessibility, Backend, Browser, Capabilities, Capture, ChangeSink, Incident, Input, Launch,
    Launched, Origins, Pages, Process, Processes, Progress, Windows,
};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;
use deskhand_tree::selector::Query;
use deskhand_tree::{NodeId, WindowId};
use serde_json::Value;

use crate::hub::{Fault, browser_ended};
use crate::protocol::{Ability, Frame};
use crate::running::Running;
use crate::{StartDisplay, launch, lock, row};

pub struct Web {
    browser: Browser,
    start_display: StartDisplay,
    /// Tells its input lock from those of the other browsers of this process.
    number: u64,
    origins: Mutex<Origins>,
    running: Mutex<Option<Arc<Running>>>,
    /// Held while a browser starts, so that only one does.
    starting: Mutex<()>,
}

impl Web {
    pub fn new(browser: Browser, start_display: StartDisplay) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (number, (origins, running, starting)) =
            (COUNT.fetch_add(1, Ordering::Relaxed), Default::default());
        Self { browser, start_display, number, origins, running, starting }
    }

    pub fn running(&self) -> Result<Arc<Running>> {
        lock(&self.running).clone().ok_or_else(browser_ended)
    }

    /// Ends the browser, if one was started.
    pub fn end(&self) {
        let running = lock(&self.running).take();
        running.inspect(|running| running.end());
    }

    fn alive(&self) -> Option<Arc<Running>> {
        self.running().ok().filter(|running| running.front().is_ok())
    }

    /// A crashed tab is closed. A browser with no tab left is replaced.
    fn usable(&self, caller: &Caller, downloads: &Path, progress: &Progress) -> Result<Arc<Running>> {
        let _starting = lock(&self.starting);
        while let Some(running) = self.alive() {
            let crashed = running.hub.state().tabs.last().filter(|tab| tab.has_crashed).map(|tab| tab.number);
            match crashed {
                Some(number) => self.close(WindowId(number), progress)?,
                None => return Ok(running),
            }
            running.hub.update(|state| state.tabs.retain(|tab| Some(tab.number) != crashed));
        }
        self.end();
        let origins = lock(&self.origins).clone();
        let running =
            Arc::new(launch::start(self.browser, origins, caller, downloads, self.start_display, progress)?);
        Ok(lock(&self.running).insert(running).clone())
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

    fn pages(&self) -> Option<&dyn Pages> {
        Some(self)
    }

    fn attach(&self, _: u32, sink: ChangeSink, _: &Progress) -> Result<Arc<dyn Accessibility>> {
        let running = self.running()?;
        running.hub.report_to(sink);
        Ok(running)
    }
}

impl Pages for Web {
    fn pid(&self) -> Option<u32> {
        self.alive().map(|running| running.process.pid)
    }

    fn loss(&self) -> Option<Error> {
        self.running().ok()?.hub.state().ended.clone()
    }

    fn program(&self, caller: &Caller) -> Result<PathBuf> {
        launch::locate(self.browser.kind, caller)
    }

    fn confine(&self, origins: &Origins, progress: &Progress) -> Result<()> {
        origins.clone_into(&mut lock(&self.origins));
        match self.alive() {
            Some(running) if running.hub.state().origins != *origins => {
                if !running.protocol.has(Ability::Intercepting) {
                    let message =
                        "The browser was ended, because it takes the allowed origins only at its start.";
                    running.hub.end(
                        ErrorType::BrowserUnavailable
                            .because(message)
                            .with_hint("`navigate` starts it again."),
                    );
                    running.end();
                    return Ok(());
                }
                running.protocol.intercept(progress)?;
                running.hub.state().origins = origins.clone();
                running.hub.stir();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn navigate(&self, url: &str, caller: &Caller, downloads: &Path, progress: &Progress) -> Result<()> {
        let timeout = progress.remaining();
        let running = self.usable(caller, downloads, progress)?;
        // The timeout is the page's. The browser's start has a limit of its own.
        running.navigate(url, &progress.with_timeout(timeout))
    }

    fn read_titles(&self, progress: &Progress) -> Result<()> {
        let Some(running) = self.alive() else { return Ok(()) };
        if let Err(Fault::Failed(error)) = running.protocol.catch_up(progress) {
            return Err(error);
        }
        let tabs: Vec<_> = running.hub.state().tabs.iter().map(|tab| tab.id.clone()).collect();
        for tab in tabs {
            // A tab that cannot answer keeps the title that it had.
            if let Ok(about) =
                running.call::<row::About>(&Frame::of_tab(&tab), "about", &Value::Null, progress)
            {
                let state = &mut running.hub.state();
                let title = if state.origins.allows(&about.url) { about.title } else { String::new() };
                state.change_tab(&tab, |tab| tab.title = title);
            }
        }
        progress.check()
    }

    fn check_for_crash(&self) -> Result<()> {
        let Ok(running) = self.running() else { return Ok(()) };
        let state = running.hub.state();
        let has_crashed = state.tabs.last().is_some_and(|tab| tab.has_crashed)
            || state.ended.as_ref().is_some_and(|cause| cause.is(ErrorType::PageCrashed));
        if has_crashed { Err(crate::hub::crashed()) } else { Ok(()) }
    }

    fn query(&self, query: &Query, progress: &Progress) -> Result<[Vec<NodeId>; 2]> {
        self.running()?.query(query, progress)
    }

    fn doubt(&self) -> Option<String> {
        self.running().ok()?.doubt()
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
        self.running().map(|running| std::mem::take(&mut running.hub.state().incidents)).unwrap_or_default()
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
