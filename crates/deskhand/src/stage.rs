//! A desktop with its engine, for the front ends that hold one in their own process.

use std::path::Path;

use deskhand_agent::Desktop;
use deskhand_engine::Engine;
use deskhand_flow::Flow;
use deskhand_model::backend::Browser;
use deskhand_model::{Caller, Result};

use crate::platform;

pub struct Stage {
    pub engine: Engine,
    pub caller: Caller,
    // Last, so that the desktop outlives what is connected to it.
    _private: Option<Box<dyn Send + Sync>>,
}

impl Stage {
    /// The desktop that `caller`'s environment names.
    pub fn shared(caller: &Caller) -> Result<Self> {
        Self::connect(caller.clone(), None)
    }

    /// Its programs keep their settings in `home`, or get fresh ones.
    #[cfg(target_os = "linux")]
    pub fn private(caller: &Caller, home: Option<&Path>) -> Result<Self> {
        let desktop = deskhand_linux::PrivateDesktop::start_with_home(caller, home)?;
        Self::connect(desktop.caller().clone(), Some(Box::new(desktop)))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn private(_caller: &Caller, _home: Option<&Path>) -> Result<Self> {
        Err(deskhand_model::ErrorType::NoDesktop
            .because("--headless is unavailable here: a private desktop exists only on Linux.")
            .with_hint("Leave it out, and run the flow on a desktop that is signed in and unlocked."))
    }

    /// The caller's desktop if there is one, for web pages, which need none.
    pub fn for_pages(caller: &Caller) -> Self {
        Self::new(platform::connect_if_there(caller), caller.clone(), None)
    }

    /// A flow of hidden web pages alone needs no desktop, and is spared the start of a private one.
    pub fn for_flow(
        flow: &Flow,
        desktop: Desktop,
        home: Option<&Path>,
        browser: Browser,
        caller: &Caller,
    ) -> Result<Self> {
        let stage = match desktop {
            _ if !flow.needs_desktop() && !browser.headed => Self::for_pages(caller),
            Desktop::Private => Self::private(caller, home)?,
            Desktop::Shared => Self::shared(caller)?,
        };
        Ok(stage.browsing(browser))
    }

    /// Picks the browser that shows its web pages.
    #[must_use]
    pub fn browsing(self, browser: Browser) -> Self {
        Self { engine: self.engine.preferring(browser), ..self }
    }

    /// Whether flows can run side by side, which takes a desktop for each.
    pub fn check_parallel() -> Result<()> {
        if cfg!(target_os = "linux") {
            return Ok(());
        }
        Err(deskhand_model::ErrorType::NoDesktop
            .because("--jobs above 1 is unavailable here: each job needs a private desktop, which exists only on Linux.")
            .with_hint("Leave it out, or split the suite over several machines with --shard I/N."))
    }

    fn connect(caller: Caller, private: Option<Box<dyn Send + Sync>>) -> Result<Self> {
        Ok(Self::new(platform::connect(&caller)?, caller, private))
    }

    fn new(engine: Engine, caller: Caller, private: Option<Box<dyn Send + Sync>>) -> Self {
        // A flow may begin with a pause, and a stop must reach it before its first command.
        engine.register(&caller);
        Self { engine: platform::with_browsers(engine), caller, _private: private }
    }
}

impl deskhand_agent::Stage for Stage {
    fn engine(&self) -> &Engine {
        &self.engine
    }

    fn caller(&self) -> &Caller {
        &self.caller
    }
}
