//! An engine on one desktop. A backend leaves this crate only inside an `Engine`, so no front end can pass the guards by.

use std::sync::Arc;

use deskhand_backend::{About, Backend, Browser, DesktopOptions, Platform};
use deskhand_base::{ErrorType, Result};
use deskhand_engine::{Engine, Home};
use deskhand_os::Caller;

use crate::no_desktop::NoDesktop;
use crate::platform::PLATFORM;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Desktop {
    /// The one that the caller's environment names.
    #[default]
    Shared,
    Private,
    /// One that `deskhand desktop start` has started.
    Named(String),
}

/// What some work needs. Without a desktop, all that needs one fails when it is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Desktop,
    Pages,
    /// A desktop if there is one, and else pages.
    Either,
}

#[derive(Clone)]
pub struct Setup {
    pub platform: &'static Platform,
    pub desktop: Desktop,
    pub private: DesktopOptions,
    /// It shows the pages whose request names no browser.
    pub browser: Browser,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            platform: &PLATFORM,
            desktop: Desktop::Shared,
            private: DesktopOptions::default(),
            browser: Browser::default(),
        }
    }
}

impl Setup {
    /// A flow of headless pages alone needs no desktop, and is spared the start of a private one.
    pub fn open_for_flow(&self, caller: &Caller, needs_desktop: bool) -> Result<Connection> {
        match needs_desktop || self.browser.headed {
            true => self.open(caller, Needs::Desktop),
            false => Ok(Connection::for_pages(caller, self.browser.clone())),
        }
    }

    pub fn open(&self, caller: &Caller, needs: Needs) -> Result<Connection> {
        self.reopen(caller, needs, None)
    }

    /// The new engine keeps the open pages of the `old` one.
    pub(crate) fn reopen(&self, caller: &Caller, needs: Needs, old: Option<&Engine>) -> Result<Connection> {
        let guarded = |(inner, guard)| (inner, Some(guard));
        let (caller, private) = match (&self.desktop, self.platform.private_desktops) {
            (Desktop::Shared, _) => (caller.clone(), None),
            (Desktop::Private, Some(desktops)) => guarded((desktops.start)(caller, &self.private)?),
            (Desktop::Named(name), Some(desktops)) => {
                guarded((desktops.join)(caller, &Home::of(caller).desktops(), name)?)
            }
            (_, None) => {
                return Err(ErrorType::NoDesktop
                    .because("--headless is unavailable here: a private desktop exists only on Linux.")
                    .with_hint(
                        "Leave it out, and run the flow on a desktop that is signed in and unlocked.",
                    ));
            }
        };
        let backend: Arc<dyn Backend> = match (self.platform.connect)(&caller) {
            Err(error) if needs != Needs::Desktop && private.is_none() => Arc::new(NoDesktop(error)),
            connected => connected?,
        };
        Ok(Connection { _private: private, ..Connection::new(backend, caller, self.browser.clone(), old) })
    }
}

pub struct Connection {
    pub engine: Arc<Engine>,
    /// With the environment that leads to its desktop.
    pub caller: Caller,
    // Last, so that the desktop outlives what is connected to it.
    _private: Option<Box<dyn Send + Sync>>,
}

impl Connection {
    /// To the desktop that `caller`'s environment names.
    pub fn shared(caller: &Caller) -> Result<Self> {
        Setup::default().open(caller, Needs::Desktop)
    }

    /// To the caller's desktop if there is one, for web pages, which need none.
    pub fn for_pages(caller: &Caller, browser: Browser) -> Self {
        let backend = (PLATFORM.connect)(caller).unwrap_or_else(|error| Arc::new(NoDesktop(error)));
        Self::new(backend, caller.clone(), browser, None)
    }

    fn new(backend: Arc<dyn Backend>, caller: Caller, browser: Browser, old: Option<&Engine>) -> Self {
        let engine = match old {
            Some(old) => Engine::new(backend).with_browsers_of(old),
            None => {
                Engine::new(backend).with_browsers(|it| deskhand_web::open(it, invisible_display), browser)
            }
        };
        let About { name, display: on, .. } = engine.about();
        tracing::debug!(backend = name, display = on, "connected");
        // A flow may begin with a pause, and a stop must reach it before its first command.
        engine.register(&caller);
        Self { engine: Arc::new(engine), caller, _private: None }
    }
}

fn invisible_display(caller: &Caller) -> Result<(Caller, Box<dyn Send>)> {
    let desktops = PLATFORM.private_desktops.ok_or_else(|| {
        ErrorType::BrowserUnavailable
            .because("This browser has no headless mode, and an invisible display exists only on Linux.")
            .with_hint("Add `--headed`.")
    })?;
    (desktops.start)(caller, &DesktopOptions::default()).map(|(inner, kept)| (inner, kept as Box<dyn Send>))
}
