use std::path::Path;
use std::sync::Arc;

use deskhand_engine::{Command, Condition, Surface, Target, TextExtent};
use deskhand_model::Caller;
use deskhand_model::backend::{self, BrowserKind};

use super::{Application, Error, Flow, Report, Result, Window};
use crate::stage::Stage;

/// A desktop, and the live trees of its applications. Clones share them, between threads too.
///
/// It needs no daemon. The user's `config.json` and kill switch apply as they do to the command line.
#[derive(Clone)]
pub struct Desktop {
    pub(super) stage: Arc<Stage>,
}

/// Which browser shows a web page. It must be installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Browser {
    /// Chromium, Chrome or Edge.
    Chromium,
    /// Firefox.
    Firefox,
    /// WebKitGTK, through its WebDriver.
    WebKit,
}

impl Desktop {
    /// The desktop that this process runs on.
    pub fn current() -> Result<Self> {
        Stage::shared(&Caller::current()).map(Self::on).map_err(Error::new)
    }

    /// Starts a fresh, invisible desktop, which only Linux has. It ends, with all that runs on it, when the last
    /// handle to it or to one of its applications is dropped. Its programs get fresh settings.
    pub fn private() -> Result<Self> {
        Stage::private(&Caller::current(), None).map(Self::on).map_err(Error::new)
    }

    /// Like [`private`](Self::private), but its programs have `home` as their home folder, and keep their settings
    /// there. It may be the user's own.
    pub fn private_with_home(home: impl AsRef<Path>) -> Result<Self> {
        Stage::private(&Caller::current(), Some(home.as_ref())).map(Self::on).map_err(Error::new)
    }

    /// For web pages and web flows on a machine that may have no desktop. What does need one then fails.
    pub fn for_web() -> Self {
        Self::on(Stage::for_pages(&Caller::current()))
    }

    fn on(stage: Stage) -> Self {
        Self { stage: Arc::new(stage) }
    }

    /// The open windows, topmost first.
    pub fn windows(&self) -> Result<Vec<Window>> {
        let listed = self.handle(Target::default(), Surface::Desktop).run(Command::Windows)?;
        Ok(listed.windows.into_iter().flatten().map(Window::of).collect())
    }

    /// Starts a program, and waits up to 30 s for its window.
    pub fn launch(&self, program: &str, args: &[&str]) -> Result<Application> {
        let args = args.iter().map(|&argument| argument.to_owned()).collect();
        self.handle(Target::default(), Surface::Desktop)
            .settle_on(Command::Launch { program: program.into(), args })
    }

    /// Finds a running application by its process, its name or its title, and waits up to 5 s for one.
    pub fn attach(&self, name: &str) -> Result<Application> {
        self.find(Target { app: Some(name.to_owned()), ..Target::default() })
    }

    /// Like [`attach`](Self::attach), by process id.
    pub fn attach_pid(&self, pid: u32) -> Result<Application> {
        self.find(Target { pid: Some(pid), ..Target::default() })
    }

    /// Opens an address in a headless browser with a temporary profile. A browser has one page in front, which
    /// all handles to it share, and it ends with this desktop.
    pub fn open_page(&self, browser: Browser, url: &str) -> Result<Application> {
        let kind = match browser {
            Browser::Chromium => BrowserKind::Chromium,
            Browser::Firefox => BrowserKind::Firefox,
            Browser::WebKit => BrowserKind::WebKit,
        };
        let page =
            self.handle(Target::default(), Surface::Web(Some(backend::Browser { kind, headed: false })));
        page.navigate(url).map(|_| page)
    }

    /// Runs a flow and saves its report. A flow that fails is no error: see [`Report::passed`].
    pub fn run(&self, flow: &Flow) -> Result<Report> {
        flow.run(&self.stage).map_err(Error::new)
    }

    fn find(&self, target: Target) -> Result<Application> {
        let any_window = Condition::WindowTitle { expected: String::new(), extent: TextExtent::Part };
        self.handle(target, Surface::Desktop).settle_on(Command::Assert(any_window))
    }

    fn handle(&self, target: Target, surface: Surface) -> Application {
        Application::new(self.stage.clone(), target, surface)
    }
}

impl std::fmt::Debug for Desktop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Desktop").field("display", &self.stage.engine.about().display).finish_non_exhaustive()
    }
}
