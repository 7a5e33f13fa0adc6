use std::path::{Path, PathBuf};
use std::sync::Arc;

use deskhand_backend::{BrowserKind, Cancel, DesktopOptions, Profile};
use deskhand_base::ErrorType;
use deskhand_client::{Connection, Needs, Setup};
use deskhand_engine::Session;
use deskhand_os::Caller;
use deskhand_protocol::{Target, verbs};

use super::{Application, Error, Flow, Report, Result, Window};

/// A desktop, and the live trees of its applications. Clones share them, between threads too.
///
/// It needs no daemon. The user's `config.json` and kill switch apply as they do to the command line.
#[derive(Clone)]
pub struct Desktop {
    pub(super) connection: Arc<Connection>,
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
        Connection::shared(&Caller::current()).map(Self::on).map_err(Error::new)
    }

    /// Starts a fresh, invisible desktop, which only Linux has. It ends, with all that runs on it, when the last
    /// handle to it or to one of its applications is dropped. Its programs get fresh settings.
    pub fn private() -> Result<Self> {
        Self::start_private(None)
    }

    /// Like [`private`](Self::private), but its programs have `home` as their home folder, and keep their settings
    /// there. It may be the user's own.
    pub fn private_with_home(home: impl AsRef<Path>) -> Result<Self> {
        Self::start_private(Some(home.as_ref().to_owned()))
    }

    /// A desktop that `deskhand desktop start` has started. It goes on when its handles are dropped.
    pub fn named(name: &str) -> Result<Self> {
        let setup = Setup { desktop: deskhand_client::Desktop::Named(name.to_owned()), ..Setup::default() };
        setup.open(&Caller::current(), Needs::Desktop).map(Self::on).map_err(Error::new)
    }

    /// For web pages and web flows on a machine that may have no desktop. What does need one then fails.
    pub fn for_web() -> Self {
        Self::on(Connection::for_pages(&Caller::current(), deskhand_backend::Browser::default()))
    }

    fn start_private(home: Option<PathBuf>) -> Result<Self> {
        let setup = Setup {
            desktop: deskhand_client::Desktop::Private,
            private: DesktopOptions { home, ..DesktopOptions::default() },
            ..Setup::default()
        };
        setup.open(&Caller::current(), Needs::Desktop).map(Self::on).map_err(Error::new)
    }

    fn on(connection: Connection) -> Self {
        Self { connection: Arc::new(connection) }
    }

    /// The open windows, topmost first.
    pub fn windows(&self) -> Result<Vec<Window>> {
        let listed = self.handle(Target::default()).run(verbs::Windows {})?;
        Ok(listed.result.windows.into_iter().map(Window::of).collect())
    }

    /// The clipboard's text. What a password manager has marked as secret is a `not_allowed` error.
    pub fn clipboard(&self) -> Result<String> {
        let read = self.handle(Target::default()).run(verbs::Clipboard::default())?;
        Ok(read.result.and_then(|copied| copied.text).unwrap_or_default())
    }

    /// Puts text on the clipboard. On Linux it stays there while this program runs.
    pub fn set_clipboard(&self, text: &str) -> Result<()> {
        let verb = verbs::Clipboard { set: Some(text.to_owned()), ..Default::default() };
        self.handle(Target::default()).run(verb).map(drop)
    }

    /// Starts a program, and waits up to 30 s for its window.
    pub fn launch(&self, program: &str, args: &[&str]) -> Result<Application> {
        let args = args.iter().map(|&argument| argument.to_owned()).collect();
        let handle = self.handle(Target::default());
        let mut outcome =
            handle.execute(verbs::Launch { program: program.into(), args, ..Default::default() }.into());
        outcome.take_result::<()>().map_err(Error::new)?;
        Ok(handle.with_pid(outcome.window.unwrap_or_default().window.pid))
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
        self.page(browser, Profile::Fresh).open(url)
    }

    /// Like [`open_page`](Self::open_page), in a browser that keeps its logins under the name `profile`.
    pub fn open_page_with_profile(&self, browser: Browser, profile: &str, url: &str) -> Result<Application> {
        self.page(browser, Profile::Kept(profile.to_owned())).open(url)
    }

    /// The front page of a running Chromium, Edge, Electron, WebView2 or Qt WebEngine program, by its debugging port,
    /// such as `9222` or `localhost:9222`. The program goes on when this desktop ends.
    pub fn connect_browser(&self, address: &str) -> Result<Application> {
        let invalid =
            |hint| ErrorType::InvalidParameter.because("The address cannot be read.").with_hint(hint);
        let address = address.parse().map_err(|hint| Error::new(invalid(hint)))?;
        let page = self.page(Browser::Chromium, Profile::Connected(address));
        page.run(verbs::Windows {}).map(|_| page)
    }

    /// Runs a flow and saves its report. A flow that fails is no error: see [`Report::passed`].
    pub fn run(&self, flow: &Flow) -> Result<Report> {
        flow.run(&self.connection).map_err(Error::new)
    }

    fn find(&self, target: Target) -> Result<Application> {
        let mut session = Session::new(self.connection.caller.clone(), Cancel::default());
        let window = self.connection.engine.await_window(target, &mut session).map_err(Error::new)?;
        Ok(self.handle(Target::default()).with_pid(window.pid))
    }

    fn handle(&self, target: Target) -> Application {
        Application::new(self.connection.clone(), target, None)
    }

    fn page(&self, browser: Browser, profile: Profile) -> Application {
        let kind = match browser {
            Browser::Chromium => BrowserKind::Chromium,
            Browser::Firefox => BrowserKind::Firefox,
            Browser::WebKit => BrowserKind::WebKit,
        };
        let browser = deskhand_backend::Browser { kind, profile, ..Default::default() };
        Application::new(self.connection.clone(), Target::default(), Some(browser))
    }
}

impl std::fmt::Debug for Desktop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Desktop")
            .field("display", &self.connection.engine.about().display)
            .finish_non_exhaustive()
    }
}
