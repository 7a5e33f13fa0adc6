//! Sends a request for a web page to that browser's own engine, which is the same pipeline over another backend.

use std::sync::{Arc, Mutex};

use deskhand_backend::{Browser, OpenBrowser};
use deskhand_base::{Error, Result};
use deskhand_os::lock;
use deskhand_protocol::{Request, Surface};
use deskhand_tree::selector::Locator;

use super::Engine;

#[derive(Default)]
pub(crate) struct Browsers {
    open: Option<OpenBrowser>,
    default: Browser,
    engines: Mutex<Vec<(Browser, Arc<Engine>)>>,
}

impl Engine {
    /// Lets the engine serve web pages. `default` is the browser for requests that name none.
    #[must_use]
    pub fn with_browsers(mut self, open: OpenBrowser, default: Browser) -> Self {
        self.browsers = Arc::new(Browsers { open: Some(open), default, engines: Mutex::default() });
        self
    }

    /// Takes over the open browsers of the engine that this one replaces.
    #[must_use]
    pub fn with_browsers_of(mut self, other: &Self) -> Self {
        self.browsers = other.browsers.clone();
        self
    }

    pub fn has_open_pages(&self) -> bool {
        lock(&self.browsers.engines).iter().any(|(_, engine)| engine.is_browsing())
    }

    /// The name, in reports, of the backend that serves a surface.
    pub fn backend_name(&self, surface: Surface) -> &'static str {
        match surface {
            Surface::Desktop => self.about().name,
            Surface::Web(browser) => browser.unwrap_or(self.browsers.default).kind.backend_name(),
        }
    }

    fn is_browsing(&self) -> bool {
        self.backend.pages().is_some_and(|pages| pages.pid().is_some())
    }

    pub(crate) fn is_headless(&self, browser: &Self) -> bool {
        let engines = lock(&self.browsers.engines);
        engines.iter().any(|(known, engine)| !known.headed && std::ptr::eq(&**engine, browser))
    }

    /// `None` if the request is for the desktop.
    pub(crate) fn browser_for(&self, request: &Request) -> Result<Option<Arc<Engine>>> {
        let mut engines = lock(&self.browsers.engines);
        let Surface::Web(browser) = request.surface else {
            // A ref names its own application, and so its own browser.
            let Some(Ok(Locator::Ref(number))) = request.command.selector().map(Locator::parse) else {
                return Ok(None);
            };
            let mut engines = engines.iter().map(|(_, engine)| engine);
            return Ok(engines.find(|engine| engine.owner_of_ref(number).is_some()).cloned());
        };
        let browser = browser.unwrap_or(self.browsers.default);
        // A running browser stays headed or headless, so later requests need not repeat that option.
        engines.retain(|(known, engine)| {
            known.kind != browser.kind || *known == browser || engine.is_browsing()
        });
        if let Some((_, engine)) = engines.iter().find(|(known, _)| known.kind == browser.kind) {
            return Ok(Some(engine.clone()));
        }
        let lacking = || Error::bug("This engine was set up without browsers.");
        let mut engine = Engine::new(self.browsers.open.ok_or_else(lacking)?(browser));
        engine.shared_secrets = self.shared_secrets.clone();
        let engine = Arc::new(engine);
        engines.push((browser, engine.clone()));
        Ok(Some(engine))
    }
}
