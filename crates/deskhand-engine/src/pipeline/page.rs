//! The stages that only web pages have: allowed origins, navigation, page selectors and uploads.

use std::path::PathBuf;

use deskhand_backend::{BrowserFolders, DebugAddress, Incident, Pages};
use deskhand_base::text::{excerpt, quote};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_protocol::Route;
use deskhand_tree::selector::{Matches, Query};
use deskhand_tree::{NodeId, Presence};

use super::{Abort, Attempt, Driver, Job, Resolved, check_query, fail};
use crate::guard::audit;
use crate::guard::secrets::named;
use crate::live::{Scope, TreeGuard, Trust};

const MOST_QUERIES: usize = 5;

const URL_CHARS: usize = 200;

impl Job<'_> {
    /// Fails a command that led a tab outside the allowed origins.
    pub fn within_origins(&self, pages: &dyn Pages, run: impl FnOnce() -> Result<()>) -> Result<()> {
        pages.restrict_origins(&self.config.origins, &self.progress)?;
        pages.debug_address().map_or(Ok(()), |address| self.check_debug_host(address))?;
        pages.prepare(&self.progress)?;
        // A refusal from before this command is only a warning.
        self.log_incidents(pages).inspect(|refusal| self.progress.warn(refusal));
        let ran = run();
        match self.log_incidents(pages) {
            Some(refusal) if !ran.as_ref().is_err_and(|error| error.is(ErrorType::Stopped)) => {
                Err(self.outside_origins(refusal))
            }
            _ => ran,
        }
    }

    /// A debugging port has no password and no encryption, so another machine's needs the user's word.
    fn check_debug_host(&self, address: &DebugAddress) -> Result<()> {
        if address.is_loopback()
            || self.config.debug_hosts.iter().any(|host| host.eq_ignore_ascii_case(&address.host))
        {
            return Ok(());
        }
        let config = self.home.config_file();
        let hint = format!(
            "Forward its port to this machine, or add it to settings.allowedDebugHosts in {}.",
            config.display()
        );
        Err(self.refuse(audit::ALLOWLIST, &format!("The host {} is not this machine.", address.host), &hint))
    }

    /// The browser, for a verb that works only on a web page.
    pub fn pages(&self) -> Result<&dyn Pages> {
        self.backend.pages().ok_or_else(|| {
            let verb = self.request.command.verb();
            ErrorType::InvalidParameter
                .because(format!("This `{verb}` is for a web page, and the target is on the desktop."))
                .with_hint("Give `--browser` or `--connect`, or \"backend\": \"web\" in a step.")
        })
    }

    /// Logs what the browser has reported. Returns the refusal if a tab was blocked.
    fn log_incidents(&self, pages: &dyn Pages) -> Option<String> {
        let mut refused = None;
        for incident in pages.take_incidents() {
            match incident {
                Incident::Note(note) => self.progress.log(note),
                Incident::Warning(warning) => self.progress.warn(warning),
                Incident::Downloaded(path) => self.report(|outcome| outcome.downloads.push(path)),
                Incident::RefusedInFrame(url) => {
                    self.progress.log(format!("frame left empty: {}", self.refuse_url(&url, "is")))
                }
                Incident::Refused(url) => refused = Some(self.refuse_url(&url, "is")),
                Incident::RefusedRedirect(url) => refused = Some(self.refuse_url(&url, "redirects to one")),
            }
        }
        refused
    }

    /// Audits a refusal, and returns its message.
    fn refuse_url(&self, url: &str, verb: &str) -> String {
        let refusal = format!("The address {} {verb} outside the allowed origins.", excerpt(url, URL_CHARS));
        self.audit_refusal(audit::ORIGINS, &refusal);
        refusal
    }

    fn outside_origins(&self, refusal: String) -> Error {
        let config = self.home.config_file();
        let hint = format!("Add its origin to settings.allowedOrigins in {}.", config.display());
        ErrorType::NotAllowed.because(refusal).with_hint(hint)
    }

    pub fn open_page(&self, pages: &dyn Pages, url: &str, in_new_tab: bool) -> Attempt<()> {
        if !self.config.origins.allows(url) {
            return Err(self.outside_origins(self.refuse_url(url, "is")).into());
        }
        let caller = named::caller_of_programs(&self.config, &self.session.borrow().caller);
        match pages.pid().and_then(|pid| self.backend.processes().get(pid)) {
            Some(process) => self.check_allowed(&process)?,
            None => self.check_program(&pages.program(&caller)?)?,
        }
        self.check_before_effect(None)?;
        let folders = BrowserFolders { downloads: self.home.downloads(), profiles: self.home.profiles() };
        pages.navigate(url, in_new_tab, &caller, &folders, &self.progress)?;
        self.report_arrival(pages)
    }

    /// Reports the front tab as the result of a navigation.
    pub fn report_arrival(&self, pages: &dyn Pages) -> Attempt<()> {
        self.note_route(Route::System);
        self.confirmed();
        pages.read_titles(&self.progress)?;
        let driver =
            self.find_app_once(&deskhand_protocol::Target { pid: pages.pid(), ..Default::default() })?;
        self.report_window(driver.main, &driver.application.process);
        Ok(())
    }

    /// Titles change without notice in some browsers, so they are read when a command depends on them.
    pub fn read_titles(&self) -> Result<()> {
        self.backend.pages().map_or(Ok(()), |pages| pages.read_titles(&self.progress))
    }
}

/// Matches in the page rank above those in its frames. A hidden match is returned only so that the error can say so.
pub fn query_page(driver: &Driver<'_>, live: &mut TreeGuard<'_>, query: &Query) -> Attempt<Matches> {
    let Some(pages) = driver.job.backend.pages() else {
        let message = format!("The selector {query} is for a web page, and the target is on the desktop.");
        let hint =
            "For a page, give `--browser`, or \"backend\": \"web\" in a step. For a name, put # before it.";
        return fail(ErrorType::InvalidParameter, message, hint);
    };
    check_query(driver, live, query)?;
    let mut groups = pages.query(query, driver.progress)?;
    let presence = |live: &TreeGuard<'_>, id: NodeId| live.tree().get(id).map(|node| node.presence);
    for round in 1.. {
        if groups.iter().flatten().any(|id| presence(live, *id) != Some(Presence::OnScreen)) {
            driver.refresh(live, Scope::All, Trust::Changes)?;
        }
        if groups.iter().flatten().all(|id| presence(live, *id).is_some()) {
            break;
        }
        // A match that the page has replaced meanwhile is in no tree, and must not pass for absent.
        let earlier = std::mem::replace(&mut groups, pages.query(query, driver.progress)?);
        if earlier == groups {
            break;
        } else if round == MOST_QUERIES {
            let message = format!("The page keeps replacing what {query} matches.");
            return Err(Abort::NotYet(
                ErrorType::ElementStale.because(message).with_hint("Wait until it rests."),
            ));
        }
    }
    let is_shown = |id: &NodeId| presence(live, *id).is_some_and(|presence| presence != Presence::Hidden);
    let hidden = groups.iter().flatten().copied().find(|id| presence(live, *id).is_some());
    let shown = groups.map(|group| group.into_iter().filter(is_shown).collect::<Vec<_>>());
    let best = shown.iter().find(|group| !group.is_empty()).cloned();
    Ok(Matches { best: best.unwrap_or(Vec::from_iter(hidden)), all: shown.concat(), settled: true })
}

/// `fill` for a file input: `text` has a path on each line.
pub fn upload(driver: &Driver<'_>, pages: &dyn Pages, input: &Resolved, text: &str) -> Attempt<()> {
    let file = |line: &str| {
        let path = driver.job.session.borrow().caller.resolve(line.trim().as_ref());
        if path.is_file() {
            return Ok(path);
        }
        let message = format!("There is no file {} to upload.", quote(&path.to_string_lossy()));
        fail(ErrorType::InvalidParameter, message, "Give a file input one path a line.")
    };
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let files: Vec<PathBuf> = lines.map(file).collect::<Attempt<_>>()?;
    driver.before_effect(Some(&driver.main))?;
    pages.choose_files(input.id, &files.iter().map(|file| &**file).collect::<Vec<_>>(), driver.progress)?;
    driver.sent(Route::Accessibility);
    let names: Vec<_> = files.iter().filter_map(|file| Some(file.file_name()?.to_string_lossy())).collect();
    // Many pages take the files and empty the input, so an empty one proves nothing.
    if driver.read_now(input.id)?.is_some_and(|now| now.text() == names.join(", ")) {
        driver.job.confirmed();
    }
    Ok(())
}

pub fn no_page(pages: &dyn Pages) -> Error {
    let none_open = || ErrorType::WindowNotFound.because("No page is open in this browser.");
    pages.exit_error().unwrap_or_else(|| none_open().with_hint("Open one with `navigate`."))
}
