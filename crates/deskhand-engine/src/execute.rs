//! The entry point for running a command.

use deskhand_base::Result;
use deskhand_base::text::excerpt;
use deskhand_protocol::{Outcome, Request, Surface, Target, Verb};
use serde_json::json;

use crate::act::vision_fallback::fall_back_on_vision;
use crate::config::{Config, Home};
use crate::pipeline::{Abort, Engine, Job, Session};
use crate::timeline::{Entry, Kind, record};

const NAME_CHARS: usize = 80;

impl Engine {
    pub fn execute(&self, request: &Request, session: &mut Session) -> Outcome {
        session.surface = request.surface;
        match self.browser_for(request) {
            Ok(Some(browser)) => self.execute_in_browser(&browser, request, session),
            Ok(None) => self.execute_here(request, session),
            Err(error) => Outcome::failure(request.command.verb(), error),
        }
    }

    /// Runs a verb on the desktop with the default options, and gives its own result.
    pub fn perform<V: Verb>(&self, verb: V, target: Target, session: &mut Session) -> Result<V::Result> {
        self.execute(&Request::new(verb, target), session).take_result()
    }

    fn execute_here(&self, request: &Request, session: &mut Session) -> Outcome {
        let outcome = self.run_job(request, session, run_verb);
        crate::log_outcome(&outcome);
        record_action(request, &outcome, session);
        outcome
    }

    fn execute_in_browser(&self, browser: &Self, request: &Request, session: &mut Session) -> Outcome {
        // The kill switch's hotkey is the desktop's, also while a page is driven.
        if let Ok(config) = Config::load(&Home::of(&session.caller)) {
            self.hold_hotkey(&session.caller, &config);
        }
        if request.surface == Surface::Desktop {
            session.surface = Surface::Web;
        }
        session.swap_surfaces();
        let mut outcome = browser.execute_here(request, session);
        session.swap_surfaces();
        if request.browser.as_ref().is_some_and(|wanted| wanted.headed) && self.is_headless(browser) {
            let warning =
                "The browser is already running without a window. To see it, `close` it and navigate again.";
            outcome.warnings.push(warning.to_owned());
        }
        outcome
    }
}

/// The arguments are checked first, so bad input touches nothing.
fn run_verb(job: &Job<'_>) -> Result<()> {
    let command = &job.request.command;
    let run = || {
        command.check()?;
        job.check_secrets_are_typed()?;
        let performed = command.perform(job).map(|output| job.report(|outcome| outcome.output = output));
        performed.or_else(|abort| fall_back_on_vision(job, abort)).or_else(Abort::into_result)
    };
    match job.backend.pages() {
        Some(pages) => job.within_origins(pages, run),
        None => job.check_exit(run()),
    }
}

/// Keeps the verb, the element's name and the result. Typed text, keys, values, a program's arguments and error
/// messages, which repeat those, may all hold a secret that nobody has declared.
fn record_action(request: &Request, outcome: &Outcome, session: &Session) {
    if request.command.only_reads() || request.dry_run || session.is_off_timeline {
        return;
    }
    let app = session.application().unwrap_or_default();
    let mut summary = outcome.action.clone();
    if let Some(element) = &outcome.element {
        summary += &format!(" {} {}", element.control_type, excerpt(&element.name, NAME_CHARS));
    }
    if !app.is_empty() {
        summary += &format!(" in {}", excerpt(app, NAME_CHARS));
    }
    let error_type = outcome.error.as_ref().map(|error| error.kind);
    summary.extend(error_type.map(|kind| format!(" [{kind}]")));
    let detail = json!({
        "action": outcome.action,
        "route": outcome.route,
        "effect": outcome.effect,
        "errorType": error_type,
        "durationMs": outcome.diagnostics.duration_ms,
    });
    let entry = Entry::new(Kind::Action, if outcome.success { "done" } else { "failed" }, summary);
    record(&Home::of(&session.caller), Entry { app: app.to_owned(), detail, ..entry });
}
