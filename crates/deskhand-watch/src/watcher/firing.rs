//! Carries out one rule's action on one element, and tells of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use deskhand_backend::Toast;
use deskhand_base::text::excerpt;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::Session;
use deskhand_os::lock;
use deskhand_protocol::{Command, Outcome, Request, Route, RouteChoice, Target, verbs};
use serde_json::json;

use super::News;
use super::ledger::Charge;
use super::shared::{Orders, Shared};
use crate::action::notify::{self, USUAL_MESSAGE, USUAL_TITLE};
use crate::action::plugin::Plugin;
use crate::action::{Facts, Runner, script};
use crate::config::{Action, Notification, Rule};
use crate::guardrails::{Guardrail, Hold};
use crate::in_full;
use crate::matching::Found;

#[derive(Clone)]
pub struct Firing {
    pub shared: Arc<Shared>,
    pub orders: Orders,
    pub rule: Arc<Rule>,
    pub found: Found,
    pub reference: u64,
    pub facts: Facts,
    /// An element that fails each time is told of once.
    pub has_failed: Arc<AtomicBool>,
}

/// How far an action has got.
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
            let body = format!("{} is held back: {}.", self.facts.fill(USUAL_MESSAGE), hold.reason);
            let _ = self.shared.clone().aside(move || self.alert(&body));
        }
    }

    /// The rule must have been claimed in the ledger. Input is sent before this returns; the rest runs aside.
    pub fn begin(self) {
        let (shared, rule) = (self.shared.clone(), self.rule.clone());
        if rule.action.is_input() {
            self.fire();
        } else if let Err(error) = shared.aside(move || self.fire()) {
            lock(&shared.ledger).settle(&rule, Charge::Cooldown);
            shared.warn(&in_full(&error));
        }
    }

    fn fire(self) {
        let mut trace = Trace::default();
        let failure = self.act(&mut trace).err();
        // It went or changed just then, or the watcher's orders did. The next look judges what is there now.
        let was_too_late = failure.as_ref().is_some_and(|error| {
            matches!(error.kind, ErrorType::ElementStale | ErrorType::WindowNotFound | ErrorType::Stopped)
        });
        // A missing script, plugin or notification service.
        let never_began = failure
            .as_ref()
            .is_some_and(|error| matches!(error.kind, ErrorType::InvalidParameter | ErrorType::NoDesktop));
        let charge = match () {
            () if never_began => Charge::Cooldown,
            () if trace.may_have_acted => Charge::Execution,
            () if was_too_late => Charge::Nothing,
            () => Charge::Cooldown,
        };
        lock(&self.shared.ledger).settle(&self.rule, charge);
        if charge == Charge::Nothing {
            return;
        }
        self.shared.publish();
        let had_failed = self.has_failed.swap(failure.is_some(), Ordering::Relaxed);
        match &failure {
            None => self.shared.report(&self.facts, "fired", "", json!({ "route": trace.route })),
            Some(_) if had_failed && charge == Charge::Cooldown => return,
            Some(error) => {
                self.shared.report(&self.facts, "failed", &in_full(error), json!({ "errorType": error.kind }))
            }
        }
        if self.rule.notification.is_some() || self.orders.set.settings.toast_on_match {
            let _ = self.shared.clone().aside(move || self.notify(failure.as_ref()));
        }
    }

    fn act(&self, trace: &mut Trace) -> Result<()> {
        let (settings, selector) = (&self.orders.set.settings, format!("e{}", self.reference));
        if self.found.is_scrolled_away {
            self.gently(verbs::Reveal { selector: selector.clone() }.into()).error.map_or(Ok(()), Err)?;
        }
        let message = |given: &Option<String>| self.facts.fill(given.as_deref().unwrap_or(USUAL_MESSAGE));
        self.orders.term.check()?;
        trace.may_have_acted = !self.rule.action.is_input();
        let outcome = match &self.rule.action {
            Action::Click => self.gently(verbs::Click { selector, ..Default::default() }.into()),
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
                let plugin = Plugin::find(id, &self.orders.set.folder)?;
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

    /// By an accessibility action, so as not to disturb the person. The pointer is for elements that have none.
    fn gently(&self, command: Command) -> Outcome {
        let outcome = self.execute(command.clone(), RouteChoice::Background);
        let has_none = outcome.error.as_ref().is_some_and(|error| error.is(ErrorType::PatternNotSupported));
        if has_none && !self.shared.options.background_only {
            self.execute(command, RouteChoice::Input)
        } else {
            outcome
        }
    }

    /// The keys go to the element's window, wherever its focus is.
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
        let mut session = self.shared.session(&self.orders.set, &self.orders.term);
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
        let settings = &self.orders.set.settings;
        let is_wanted = |wanted: &&Notification| {
            if failure.is_some() { wanted.on_failure } else { wanted.on_success }
        };
        let has_shown_one = matches!(self.rule.action, Action::ShowNotification(_) | Action::Alert(_));
        let sent = match self.rule.notification.as_ref().filter(is_wanted) {
            Some(notification) => self.with_runner(|runner| {
                notify::send(notification, (&self.facts, failure), settings, &self.shared.engine, runner)
            }),
            None if settings.toast_on_match && failure.is_none() && !has_shown_one => {
                self.toast(&self.plain_toast(&self.facts.fill(USUAL_MESSAGE)))
            }
            None => return,
        };
        match sent {
            Ok(()) => self.shared.report(&self.facts, "notified", "", json!({})),
            Err(error) => {
                self.shared.report(
                    &self.facts,
                    "unsent",
                    &in_full(&error),
                    json!({ "errorType": error.kind }),
                );
            }
        }
    }

    fn plain_toast(&self, body: &str) -> Toast {
        notify::toast(&self.facts.fill(USUAL_TITLE), body)
    }

    /// The terminal and the timeline have it too, so a desktop without toasts is no failure.
    fn alert(&self, body: &str) {
        let _ = self.toast(&Toast { is_urgent: true, ..self.plain_toast(body) });
    }

    fn toast(&self, toast: &Toast) -> Result<()> {
        self.shared.engine.toast(toast, &self.shared.progress(self.orders.set.settings.script_timeout))
    }

    fn with_runner(&self, work: impl FnOnce(&Runner<'_>) -> Result<()>) -> Result<()> {
        let (shared, set) = (&self.shared, &self.orders.set);
        let progress = shared.progress(set.settings.script_timeout);
        let show = |line: &str| (shared.tell)(News::Output(line));
        work(&Runner {
            caller: &shared.options.caller,
            folder: &set.folder,
            progress: &progress,
            show: &show,
        })
    }
}
