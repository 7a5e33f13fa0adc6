//! Sends a request for a web page to that browser's own engine, which is the same pipeline over another backend.

use std::sync::{Arc, Mutex};

use deskhand_backend::{Browser, OpenBrowser, Profile};
use deskhand_base::{Error, Result};
use deskhand_os::lock;
use deskhand_protocol::{Request, Surface, Target};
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
            Surface::Web => self.browsers.default.kind.backend_name(),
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
        let names_no_application = request.target == Target::default();
        if request.surface == Surface::Desktop && !(request.command.is_for_pages() && names_no_application) {
            // A ref names its own application, and so its own browser.
            let Some(Ok(Locator::Ref(number))) = request.command.selector().map(Locator::parse) else {
                return Ok(None);
            };
            let mut engines = engines.iter().map(|(_, engine)| engine);
            return Ok(engines.find(|engine| engine.owner_of_ref(number).is_some()).cloned());
        }
        let browser = request.browser.as_ref().unwrap_or(&self.browsers.default);
        let is_same = |known: &Browser| (known.kind, &known.profile) == (browser.kind, &browser.profile);
        // A running browser keeps its window and its size, so later requests need not repeat those options.
        engines.retain(|(known, engine)| !is_same(known) || known == browser || engine.is_browsing());
        let known = engines.iter().find(|(known, _)| is_same(known)).or_else(|| {
            // Nor need they repeat the profile of the only one, until they open a page without it.
            let mut running =
                engines.iter().filter(|(known, engine)| known.kind == browser.kind && engine.is_browsing());
            let is_plain = browser.profile == Profile::Fresh && !request.command.opens_window();
            running.next().filter(|_| is_plain && running.next().is_none())
        });
        let engine = match known {
            Some((_, engine)) => engine.clone(),
            None => {
                let lacking = || Error::bug("This engine was set up without browsers.");
                let mut engine = Engine::new(self.browsers.open.ok_or_else(lacking)?(browser.clone()));
                engine.shared_secrets = self.shared_secrets.clone();
                engines.push_mut((browser.clone(), Arc::new(engine))).1.clone()
            }
        };
        if let Some((pages, size)) = engine.backend.pages().zip(browser.viewport) {
            pages.set_viewport(size);
        }
        Ok(Some(engine))
    }
}
