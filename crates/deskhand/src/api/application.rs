use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use deskhand_attach::{KeyFilter, Settings, TimeLimited};
use deskhand_backend::{Browser, Cancel, millis};
use deskhand_client::Connection;
use deskhand_engine::Session;
use deskhand_os::lock;
use deskhand_protocol::{Command, Outcome, Request, RouteChoice, Surface, Target, Verb, results, verbs};

use super::{Action, Attachment, Error, Locator, Reply, Result};

/// An application with all its windows, menus and dialogs, or a web page. Dropping it leaves that running.
#[derive(Clone)]
pub struct Application {
    connection: Arc<Connection>,
    session: Arc<Mutex<Session>>,
    target: Target,
    /// The browser, if this is a web page.
    browser: Option<Browser>,
    timeout: Option<Duration>,
    route: RouteChoice,
}

impl Application {
    pub(super) fn new(connection: Arc<Connection>, target: Target, browser: Option<Browser>) -> Self {
        let session = Arc::new(Mutex::new(Session::new(connection.caller.clone(), Cancel::default())));
        Self { connection, session, target, browser, timeout: None, route: RouteChoice::Input }
    }

    /// The same application, for which calls wait this long instead of 5 s.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self.clone() }
    }

    /// The same application, operated by accessibility actions alone: the pointer and the focus stay put.
    #[must_use]
    pub fn in_background(&self) -> Self {
        Self { route: RouteChoice::Background, ..self.clone() }
    }

    /// Names an element, such as `Button#Save`. It is looked for anew at each use.
    pub fn locate(&self, selector: &str) -> Locator {
        Locator::new(self.clone(), selector.to_owned())
    }

    /// What is on screen, one element a line. Its refs, such as `e12`, work as selectors.
    pub fn snapshot(&self) -> Result<String> {
        Ok(self.run(verbs::Snapshot::default())?.result.text)
    }

    /// Saves a PNG of its windows.
    pub fn screenshot(&self, path: impl AsRef<Path>) -> Result<()> {
        self.run(verbs::Screenshot { output: path.as_ref().to_owned(), ..Default::default() }).map(drop)
    }

    /// Queries its tree, as the table `elements`. It fails if only a part of the tree can be read.
    pub fn sql(&self, query: &str) -> Result<results::Rows> {
        self.run(verbs::Sql { query: query.to_owned() })?.whole()
    }

    /// The text in its windows' pixels.
    pub fn ocr(&self) -> Result<String> {
        Ok(self.run(verbs::Ocr::default())?.result.text)
    }

    /// Types at the caret.
    pub fn type_text(&self, text: &str) -> Result<Action> {
        self.act(verbs::Type { text: text.to_owned(), ..Default::default() })
    }

    /// Presses chords, such as `Tab, Tab, Ctrl+S`.
    pub fn press(&self, keys: &str) -> Result<Action> {
        self.act(verbs::Press { keys: keys.to_owned(), ..Default::default() })
    }

    /// Chooses a menu item by its path, such as `File > Save As`.
    pub fn menu(&self, path: &str) -> Result<Action> {
        self.act(verbs::Menu { path: path.to_owned(), ..Default::default() })
    }

    /// Takes a page to another address. For a desktop application, the default browser opens it.
    pub fn navigate(&self, url: &str) -> Result<Action> {
        self.act(verbs::Navigate { url: url.to_owned(), ..Default::default() })
    }

    /// Brings it to the front.
    pub fn activate(&self) -> Result<Action> {
        self.act(verbs::Activate {})
    }

    /// Asks its window to close. If it asks something first, that is a `not_applied` error, and the prompt stays open.
    pub fn close(&self) -> Result<Action> {
        self.act(verbs::Close {})
    }

    /// Keeps a desktop application in a `ds_profiles` folder and runs its queue, as `deskhand attach` does.
    pub fn serve_folder(&self, folder: impl AsRef<Path>) -> Result<Attachment> {
        self.attach(folder.as_ref(), None)
    }

    /// Like [`serve_folder`](Self::serve_folder), and passes what a person types there through `filter`.
    pub fn serve_folder_with(&self, folder: impl AsRef<Path>, filter: impl KeyFilter) -> Result<Attachment> {
        self.attach(folder.as_ref(), Some(TimeLimited::new(filter)))
    }

    /// Masks this text in all that later calls give back, errors too.
    pub fn keep_secret(&self, secret: &str) {
        self.session().secrets_mut().add(secret);
    }

    /// Runs any verb with any of its arguments. Fill in the rest with `..Default::default()`, since verbs gain more.
    pub fn run<V: Verb>(&self, verb: V) -> Result<Reply<V::Result>> {
        let mut outcome = self.execute(verb.into());
        let result = outcome.take_result().map_err(Error::new)?;
        Ok(Reply { result, partial: outcome.partial, action: Action::of(outcome) })
    }

    /// From now on it holds on to the process, because a title may change.
    pub(super) fn with_pid(self, pid: u32) -> Self {
        Self { target: Target { pid: Some(pid), ..Target::default() }, ..self }
    }

    pub(super) fn open(self, url: &str) -> Result<Self> {
        self.navigate(url).map(|_| self)
    }

    pub(super) fn act(&self, verb: impl Verb) -> Result<Action> {
        Ok(self.run(verb)?.action)
    }

    pub(super) fn execute(&self, command: Command) -> Outcome {
        let mut request = Request::new(command, self.target.clone());
        request.surface = if self.browser.is_some() { Surface::Web } else { Surface::Desktop };
        (request.browser, request.route) = (self.browser.clone(), self.route);
        if let Some(timeout) = self.timeout {
            request.timeout_ms = millis(timeout);
        }
        // A copy, so that one thread's wait does not hold up another's action.
        let mut session = self.session().continued(self.connection.caller.clone(), Cancel::default());
        let outcome = self.connection.engine.execute(&request, &mut session);
        self.session().secrets_mut().add_all(session.secrets_mut());
        outcome
    }

    fn attach(&self, folder: &Path, key_filter: Option<TimeLimited>) -> Result<Attachment> {
        let settings = Settings {
            folder: folder.to_owned(),
            target: self.target.clone(),
            show_frame: false,
            key_filter,
            timeout_ms: self.timeout.map(millis),
            route: self.route,
            dry_run: false,
        };
        Attachment::start(self.connection.clone(), settings)
    }

    fn session(&self) -> MutexGuard<'_, Session> {
        lock(&self.session)
    }
}

impl std::fmt::Debug for Application {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Application")
            .field("target", &self.target)
            .field("browser", &self.browser)
            .finish_non_exhaustive()
    }
}
