//! Sends a request for a web page to that browser's own engine, which is the same pipeline over another backend.

use std::sync::{Arc, Mutex};

use deskhand_model::backend::{Browser, OpenBrowser};
use deskhand_model::selector::Locator;
use deskhand_model::{Error, Result};

use crate::guard::config::Config;
use crate::{Engine, Home, Outcome, Request, Session, Surface, lock};

#[derive(Default)]
pub(crate) struct Browsers {
    open: Option<OpenBrowser>,
    usual: Browser,
    engines: Mutex<Vec<(Browser, Arc<Engine>)>>,
}

impl Engine {
    /// Lets it serve web pages too.
    #[must_use]
    pub fn with_browsers(mut self, open: OpenBrowser) -> Self {
        self.browsers = Arc::new(Browsers { open: Some(open), ..Browsers::default() });
        self
    }

    /// `usual` shows the pages whose request names no browser. Call it before any is open.
    #[must_use]
    pub fn preferring(mut self, usual: Browser) -> Self {
        self.browsers = Arc::new(Browsers { open: self.browsers.open, usual, engines: Mutex::default() });
        self
    }

    /// Keeps the pages of an engine that it replaces.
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
            Surface::Web(browser) => browser.unwrap_or(self.browsers.usual).kind.backend_name(),
        }
    }

    fn is_browsing(&self) -> bool {
        self.backend.pages().is_some_and(|pages| pages.pid().is_some())
    }

    pub(crate) fn execute_on_page(
        &self,
        browser: &Self,
        request: &Request,
        session: &mut Session,
    ) -> Outcome {
        // The kill switch's hotkey is the desktop's, also while a page is driven.
        if let Ok(config) = Config::load(&Home::of(&session.caller)) {
            self.hold_hotkey(&session.caller, &config);
        }
        if request.surface == Surface::Desktop {
            session.surface = Surface::Web(None);
        }
        session.swap_surfaces();
        let mut outcome = browser.execute_here(request, session);
        session.swap_surfaces();
        let is_hidden =
            |(known, engine): &(Browser, Arc<Self>)| !known.headed && std::ptr::eq(&**engine, browser);
        if matches!(request.surface, Surface::Web(Some(Browser { headed: true, .. })))
            && lock(&self.browsers.engines).iter().any(is_hidden)
        {
            outcome.warnings.push(
                "The browser is already running without a window. To see it, `close` it and navigate again."
                    .to_owned(),
            );
        }
        outcome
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
        let browser = browser.unwrap_or(self.browsers.usual);
        // Whether it is headed is settled when it starts, and need not be said again.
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
