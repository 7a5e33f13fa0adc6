//! Runs one rule's action on one element, and reports the result.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use deskhand_backend::Toast;
use deskhand_base::text::excerpt;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::Session;
use deskhand_os::lock;
use deskhand_protocol::{Command, Outcome, Request, Route, RouteChoice, Target, verbs};
use serde_json::json;

use super::counters::CountAs;
use super::{ActiveRules, Shared, WatchEvent, one_line_error};
use crate::action::notify::{self, DEFAULT_MESSAGE, DEFAULT_TITLE};
use crate::action::plugin::Plugin;
use crate::action::{Facts, Runner, script};
use crate::config::{Action, Notification, Rule};
use crate::matching::Found;
use crate::matching::guardrails::{Guardrail, Hold};

#[derive(Clone)]
pub struct Firing {
    pub shared: Arc<Shared>,
    pub active: ActiveRules,
    pub rule: Arc<Rule>,
    pub found: Found,
    pub reference: u64,
    pub facts: Facts,
    /// Makes repeated failures on one element be reported only once.
    pub has_failed: Arc<AtomicBool>,
}

/// The progress of an action, which is also needed if it fails.
#[derive(Default)]
struct Trace {
    may_have_acted: bool,
    route: Option<Route>,
}

impl Firing {
    pub fn needs_window(&self) -> bool {
        matches!(self.rule.action, Action::SendKeys(_))
    }

    pub fn hold_back(self, hold: &Hold) {
        let result = if hold.guardrail == Guardrail::DryRun { "dry_run" } else { "held" };
        self.shared.report(&self.facts, result, &hold.reason, json!({ "guardrail": hold.guardrail }));
        if hold.is_alarm() && !self.rule.dry_run && !self.shared.options.dry_run {
            let body = format!("{} is held back: {}.", self.facts.fill(DEFAULT_MESSAGE), hold.reason);
            let _ = self.shared.clone().spawn_task(move || self.alert(&body));
        }
    }

    /// The caller must have claimed the rule in `Counters`. Input is sent before this returns; other actions run on a
    /// thread.
    pub fn begin(self) {
        let (shared, rule) = (self.shared.clone(), self.rule.clone());
        if rule.action.is_input() {
            self.fire();
        } else if let Err(error) = shared.spawn_task(move || self.fire()) {
            lock(&shared.counters).settle(&rule, CountAs::Cooldown);
            shared.warn(&one_line_error(&error));
        }
    }

    fn fire(self) {
        let mut trace = Trace::default();
        let failure = self.act(&mut trace).err();
        let count_as = match failure.as_ref().map(|error| error.kind) {
            // The script, plugin or notification service is missing.
            Some(ErrorType::InvalidParameter | ErrorType::NoDesktop) => CountAs::Cooldown,
            _ if trace.may_have_acted => CountAs::Execution,
            // The element or the active rules changed just before the action. The next observation is judged anew.
            Some(ErrorType::ElementStale | ErrorType::WindowNotFound | ErrorType::Stopped) => {
                CountAs::Nothing
            }
            _ => CountAs::Cooldown,
        };
        lock(&self.shared.counters).settle(&self.rule, count_as);
        if count_as == CountAs::Nothing {
            return;
        }
        self.shared.publish();
        let had_failed = self.has_failed.swap(failure.is_some(), Ordering::Relaxed);
        match &failure {
            None => self.shared.report(&self.facts, "fired", "", json!({ "route": trace.route })),
            Some(_) if had_failed && count_as == CountAs::Cooldown => return,
            Some(error) => self.report_error("failed", error),
        }
        if self.rule.notification.is_some() || self.active.set.settings.toast_on_match {
            let _ = self.shared.clone().spawn_task(move || self.notify(failure.as_ref()));
        }
    }

    fn act(&self, trace: &mut Trace) -> Result<()> {
        let (settings, selector) = (&self.active.set.settings, format!("e{}", self.reference));
        if self.found.is_scrolled_away {
            let reveal = verbs::Reveal { selector: selector.clone() };
            self.execute_quietly(reveal.into()).error.map_or(Ok(()), Err)?;
        }
        let message = |given: &Option<String>| self.facts.fill(given.as_deref().unwrap_or(DEFAULT_MESSAGE));
        self.active.cancel.check()?;
        trace.may_have_acted = !self.rule.action.is_input();
        let outcome = match &self.rule.action {
            Action::Click => self.execute_quietly(verbs::Click { selector, ..Default::default() }.into()),
            Action::SendKeys(keys) => self.press(keys)?,
            Action::ShowNotification(given) => return self.toast(&self.plain_toast(&message(given))),
            Action::Alert(given) => {
                self.shared.warn(&format!("Alert: {}", excerpt(&message(given), 400)));
                self.alert(&message(given));
                return Ok(());
            }
            Action::RunScript(code) => {
                return self.with_runner(|runner| {
                    script::run(code, &self.facts.named(), settings.script_timeout, runner)
                });
            }
            Action::Plugin(id) => {
                let plugin = Plugin::find(id, &self.active.set.folder)?;
                return self.with_runner(|runner| plugin.run(&self.facts, settings.script_timeout, runner));
            }
        };
        // An application that has stopped answering may have taken the input all the same.
        let is_silent = outcome.error.as_ref().is_some_and(|error| error.is(ErrorType::AppUnresponsive));
        trace.route = outcome.route;
        trace.may_have_acted =
            outcome.success || is_silent || outcome.route.is_some_and(|route| route != Route::None);
        outcome.error.map_or(Ok(()), Err)
    }

    /// Prefers an accessibility action, which does not disturb the person. Uses the pointer if the element has none.
    fn execute_quietly(&self, command: Command) -> Outcome {
        let outcome = self.execute(command.clone(), RouteChoice::Background);
        let has_none = outcome.error.as_ref().is_some_and(|error| error.is(ErrorType::PatternNotSupported));
        if has_none && !self.shared.options.background_only {
            self.execute(command, RouteChoice::Input)
        } else {
            outcome
        }
    }

    /// The keys go to whichever element has the focus in the matched element's window.
    fn press(&self, keys: &str) -> Result<Outcome> {
        let route =
            if self.shared.options.background_only { RouteChoice::Background } else { RouteChoice::Input };
        self.execute(verbs::Activate {}.into(), route).error.map_or(Ok(()), Err)?;
        Ok(self.execute(verbs::Press { keys: keys.to_owned(), ..Default::default() }.into(), route))
    }

    fn execute(&self, command: Command, route: RouteChoice) -> Outcome {
        let window = self.facts.window_id.filter(|_| self.needs_window());
        let target = Target { pid: Some(self.facts.pid), window, ..Target::default() };
        let request =
            Request { route, timeout_ms: self.shared.options.timeout_ms, ..Request::new(command, target) };
        self.shared.engine.execute(&request, &mut self.session())
    }

    fn session(&self) -> Session {
        let mut session = self.shared.session(&self.active.set, &self.active.cancel);
        let (rule, judged) = (self.rule.clone(), self.found.clone());
        session.check_effects_with(move |now| match rule.still_allows(&judged, now) {
            true => Ok(()),
            false => {
                Err(ErrorType::ElementStale.because("The screen no longer shows what passed the guardrails."))
            }
        });
        session
    }

    fn notify(&self, failure: Option<&Error>) {
        let settings = &self.active.set.settings;
        let is_wanted = |wanted: &&Notification| {
            if failure.is_some() { wanted.on_failure } else { wanted.on_success }
        };
        let has_shown_one = matches!(self.rule.action, Action::ShowNotification(_) | Action::Alert(_));
        let sent = match self.rule.notification.as_ref().filter(is_wanted) {
            Some(notification) => self.with_runner(|runner| {
                notify::send(notification, (&self.facts, failure), settings, &self.shared.engine, runner)
            }),
            None if settings.toast_on_match && failure.is_none() && !has_shown_one => {
                self.toast(&self.plain_toast(&self.facts.fill(DEFAULT_MESSAGE)))
            }
            None => return,
        };
        match sent {
            Ok(()) => self.shared.report(&self.facts, "notified", "", json!({})),
            Err(error) => self.report_error("unsent", &error),
        }
    }

    fn report_error(&self, result: &str, error: &Error) {
        self.shared.report(&self.facts, result, &one_line_error(error), json!({ "errorType": error.kind }));
    }

    fn plain_toast(&self, body: &str) -> Toast {
        notify::toast(&self.facts.fill(DEFAULT_TITLE), body)
    }

    /// A missing toast is no failure, because the alert also goes to the terminal and the timeline.
    fn alert(&self, body: &str) {
        if let Err(error) = self.toast(&Toast { is_urgent: true, ..self.plain_toast(body) }) {
            tracing::debug!(cause = %error.kind, "an alert was not shown as a toast");
        }
    }

    fn toast(&self, toast: &Toast) -> Result<()> {
        self.shared.engine.toast(toast, &self.shared.progress(self.active.set.settings.script_timeout))
    }

    fn with_runner(&self, work: impl FnOnce(&Runner<'_>) -> Result<()>) -> Result<()> {
        let (shared, set) = (&self.shared, &self.active.set);
        let progress = shared.progress(set.settings.script_timeout);
        let show = |line: &str| (shared.listener)(WatchEvent::Output(line));
        let caller = &shared.options.caller;
        work(&Runner { caller, folder: &set.folder, progress: &progress, show: &show })
    }
}
