//! A worker thread watches one application, and decides when its rules act.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::{Observation, Observe};
use deskhand_os::lock;
use deskhand_protocol::Target;
use deskhand_tree::NodeId;
use serde_json::json;

use super::firing::Firing;
use super::status::Answer;
use super::{ActiveRules, Question, Shared, WorkerHandle, one_line_error};
use crate::action::Facts;
use crate::config::Rule;
use crate::matching::guardrails::{Conditions, Guardrail, Hold};
use crate::matching::{Found, name_of, scope_for};

/// Whatever the cooldown, an element is not acted on again for this long, because it may be about to disappear.
const REFIRE_DELAY: Duration = Duration::from_secs(1);
/// The interval for polling a condition that another thread ends.
const RECHECK: Duration = Duration::from_millis(250);
const CLOCK_RECHECK: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_millis(25);
/// An application joins the bus shortly after its window appears, so failures are reported only after this long.
const WARN_AFTER: Duration = Duration::from_secs(5);
/// After this many changes in quick succession, an application is looked at only every `BUSY_GAP`.
const BUSY_STREAK: u32 = 20;
const BUSY_GAP: Duration = Duration::from_millis(150);

/// The state of one rule and one element, kept for as long as they match.
#[derive(Default)]
struct MatchState {
    reported: Vec<Hold>,
    fired_at: Option<Instant>,
    consent: Consent,
    /// The `Found::context_digest` that `consent` applies to.
    context_digest: Option<String>,
    has_failed: Arc<AtomicBool>,
}

#[derive(Default)]
enum Consent {
    #[default]
    Unasked,
    Asked(Question, Instant),
    /// Valid for one firing, until this time.
    Given(Instant),
    Refused,
}

struct Worker {
    shared: Arc<Shared>,
    handle: Arc<WorkerHandle>,
    target: Target,
    active: ActiveRules,
    /// Keyed by the rule's key, the element and its name, so that a renamed element is a new match.
    matches: HashMap<(String, NodeId, String), MatchState>,
    /// When any rule last sent input to each element.
    touched: HashMap<NodeId, Instant>,
    /// Reset for each evaluation of the rules.
    has_sent_input: bool,
    /// When to evaluate the rules again even if nothing has changed.
    due: Instant,
}

pub fn start(shared: &Arc<Shared>, pid: u32) -> Result<Arc<WorkerHandle>> {
    let handle = Arc::new(WorkerHandle::default());
    let worker = Worker {
        shared: shared.clone(),
        handle: handle.clone(),
        target: Target { pid: Some(pid), ..shared.options.target.clone() },
        active: shared.active(),
        matches: HashMap::new(),
        touched: HashMap::new(),
        has_sent_input: false,
        due: Instant::now(),
    };
    shared.spawn_task(move || worker.run()).map(|()| handle)
}

impl Worker {
    fn run(mut self) {
        let (mut seen, mut streak) = (None::<Observation>, 0);
        let (mut changed_at, mut next_poll) = (Instant::now(), Instant::now());
        let mut failing = None::<(Instant, bool)>;
        loop {
            let (wakeup, was_woken) = self.handle.renew_wakeup();
            if was_woken {
                self.due = Instant::now();
            }
            if self.handle.is_released() {
                return;
            }
            if self.active.cancel.check().is_err() {
                (self.active, self.due) = (self.shared.active(), Instant::now());
                self.matches.clear();
            }
            let (poll, started) = (self.active.set.settings.poll, Instant::now());
            let recheck = next_poll <= started;
            if recheck {
                next_poll = started + poll;
            }
            // A wake-up may cancel only a wait. Otherwise frequent wake-ups would keep a slow read from ever finishing.
            let cancel = if self.due <= started { self.shared.stop.clone() } else { wakeup };
            let request = self.request(seen.as_ref(), self.due.min(next_poll), recheck && seen.is_some());
            match self.shared.engine.observe(&request, &mut self.shared.session(&self.active.set, &cancel)) {
                Ok(None) => streak = 0,
                Ok(newer) => {
                    streak = if started.elapsed() < BUSY_GAP { streak + 1 } else { 0 };
                    (seen, changed_at) = (newer, Instant::now());
                }
                Err(_) if self.shared.stop.check().is_err() => return,
                Err(_) if cancel.check().is_err() => continue,
                Err(error) => {
                    self.back_off(&error, failing.get_or_insert((Instant::now(), false)));
                    self.due = Instant::now();
                    continue;
                }
            }
            failing = None;
            let Some(seen) = &seen else { continue };
            if seen.is_building || seen.tree.len() <= seen.tree.roots().len() {
                // A tree that is still being built may send no change events.
                next_poll = next_poll.min(Instant::now() + changed_at.elapsed().max(RECHECK));
            }
            self.judge_all(seen);
            if streak > BUSY_STREAK {
                self.handle.sleep(BUSY_GAP);
            }
        }
    }

    fn request(&self, seen: Option<&Observation>, until: Instant, recheck: bool) -> Observe {
        let set = &self.active.set;
        // The application is unknown before the first observation, which must therefore cover every rule.
        let is_own =
            |rule: &&Rule| seen.is_none_or(|seen| rule.names_app(&seen.process.name, &seen.main.app));
        Observe {
            since: Some(seen.map_or(0, |seen| seen.fingerprint)),
            wait: until.saturating_duration_since(Instant::now()),
            recheck,
            ..Observe::new(self.target.clone(), scope_for(set.running().map(|rule| &**rule).filter(is_own)))
        }
    }

    /// Waits for as long as the failure has already lasted, and reports the failure once.
    fn back_off(&mut self, error: &Error, (since, is_reported): &mut (Instant, bool)) {
        let has_closed = error.is(ErrorType::WindowNotFound);
        self.handle.await_windows(has_closed);
        // Drop open questions and confirmations, because the screen may have changed unobserved.
        self.matches.retain(|_, mark| !matches!(mark.consent, Consent::Asked(..) | Consent::Given(_)));
        if !has_closed && since.elapsed() >= WARN_AFTER && !std::mem::replace(is_reported, true) {
            let (pid, cause) = (self.target.pid.unwrap_or_default(), one_line_error(error));
            self.shared.warn(&format!("The rules cannot read the application with pid {pid}. {cause}"));
        }
        self.handle.sleep(since.elapsed().clamp(FIRST_RETRY, self.active.set.settings.poll.max(FIRST_RETRY)));
    }

    fn judge_all(&mut self, seen: &Observation) {
        let set = self.active.set.clone();
        self.due = Instant::now() + Duration::from_secs(3_600);
        self.handle.await_windows(false);
        self.touched.retain(|_, when| when.elapsed() < REFIRE_DELAY);
        let mut older = std::mem::take(&mut self.matches);
        let is_paused = self.active.is_paused;
        self.has_sent_input = false;
        for rule in set.running().filter(|_| !is_paused) {
            let marked = rule.find(seen).into_iter().map(|found| {
                let key = (rule.key.clone(), found.id, name_of(&found.element).to_owned());
                let mark = older.remove(&key).unwrap_or_default();
                (key, mark, found)
            });
            let mut marked: Vec<_> = marked.collect();
            // The least recently fired window goes first. Otherwise one that stays open would win after every cooldown.
            marked.sort_by_key(|(_, mark, _)| mark.fired_at);
            for (key, mut mark, found) in marked {
                // After input, `seen` is out of date, and the next observation follows at once.
                if !self.has_sent_input {
                    self.judge(rule, &found, seen, &mut mark);
                }
                self.matches.insert(key, mark);
            }
        }
    }

    fn judge(&mut self, rule: &Arc<Rule>, found: &Found, seen: &Observation, mark: &mut MatchState) {
        let facts = Facts::of(rule, found, seen);
        // Applications reuse one dialog for successive questions.
        if mark.context_digest != found.context_digest {
            (mark.context_digest, mark.consent) = (found.context_digest.clone(), Consent::Unasked);
        }
        self.apply_answer(&facts, mark);
        let touched = self.touched.get(&found.id).copied().filter(|_| rule.action.is_input());
        if let Some(rested) =
            mark.fired_at.max(touched).map(|when| when + REFIRE_DELAY).filter(|&at| at > Instant::now())
        {
            return self.due = self.due.min(rested);
        }
        let counter = lock(&self.shared.counters).counter(rule);
        if counter.is_busy {
            return self.look_again_in(RECHECK);
        }
        let now = Conditions {
            settings: &self.active.set.settings,
            is_stopped: self.shared.is_stopped(),
            has_focus: rule.require_focus && self.has_focus(found),
            executions: counter.executions,
            since_last: counter.since_last(rule),
            is_dry_run: self.shared.options.dry_run,
        };
        let hold = rule.holds(found, seen, &now).into_iter().next();
        let firing = Firing {
            shared: self.shared.clone(),
            active: self.active.clone(),
            rule: rule.clone(),
            found: found.clone(),
            reference: seen.refs.get(&found.id).copied().unwrap_or_default(),
            facts,
            has_failed: mark.has_failed.clone(),
        };
        match hold {
            Some(Hold { guardrail: Guardrail::ConfirmBeforeAction, .. }) => match mark.consent {
                Consent::Unasked => return self.ask(&firing.facts, mark),
                Consent::Given(_) => {}
                Consent::Asked(..) | Consent::Refused => return,
            },
            Some(hold) => {
                match hold.guardrail {
                    Guardrail::CooldownSeconds => {
                        self.look_again_in(rule.cooldown_left(now.since_last).unwrap_or(RECHECK))
                    }
                    Guardrail::TimeWindow => self.look_again_in(CLOCK_RECHECK),
                    _ => {}
                }
                // The cooldown that follows this match's own firing is not worth reporting.
                let is_expected = hold.guardrail == Guardrail::CooldownSeconds && mark.fired_at.is_some();
                let is_same = |reported: &Hold| {
                    reported.guardrail == hold.guardrail
                        && (reported.reason == hold.reason || !hold.is_alarm())
                };
                if !is_expected && !mark.reported.iter().any(is_same) {
                    firing.hold_back(&hold);
                    mark.reported.push(hold);
                }
                return;
            }
            None => {}
        }
        // Keys need a window, and a config edit that is not loaded yet may add a guardrail.
        let lacks_window = firing.needs_window() && found.window.is_none();
        let is_outdated = lock(&self.shared.source).is_edited() || self.active.cancel.check().is_err();
        if lacks_window || is_outdated || !lock(&self.shared.counters).claim(rule) {
            return self.look_again_in(RECHECK);
        }
        mark.consent = Consent::Unasked;
        firing.begin();
        mark.fired_at = Some(Instant::now());
        self.has_sent_input = rule.action.is_input();
        self.touched.extend(self.has_sent_input.then(|| (found.id, Instant::now())));
        self.look_again_in(if self.has_sent_input { Duration::ZERO } else { REFIRE_DELAY });
    }

    fn look_again_in(&mut self, time: Duration) {
        self.due = self.due.min(Instant::now() + time);
    }

    fn has_focus(&self, found: &Found) -> bool {
        // Subscribe first, so that a focus change just after this query wakes the worker.
        self.handle.await_windows(true);
        let window = found.window.as_ref().map(|window| window.id);
        let windows = self.shared.windows(&self.active.set, self.target.clone()).unwrap_or_default();
        windows.iter().any(|info| info.focused && Some(info.window.id) == window)
    }

    fn ask(&mut self, facts: &Facts, mark: &mut MatchState) {
        let timeout = self.active.set.settings.confirm_timeout;
        let remark = format!("no answer within {} s means no", timeout.as_secs());
        self.shared.report(facts, "asked", &remark, json!({}));
        let question = Question::ask(&self.shared, &self.handle, facts, timeout);
        mark.consent = Consent::Asked(question, Instant::now() + timeout);
        self.look_again_in(timeout);
    }

    fn apply_answer(&mut self, facts: &Facts, mark: &mut MatchState) {
        let (answer, deadline) = match &mark.consent {
            Consent::Asked(question, deadline) => (question.answer(), *deadline),
            Consent::Given(until) if *until <= Instant::now() => return mark.consent = Consent::Unasked,
            _ => return,
        };
        let reason = match answer {
            Some(Answer::Yes) => {
                return mark.consent =
                    Consent::Given(Instant::now() + self.active.set.settings.confirm_timeout);
            }
            Some(Answer::No) => "the answer was no",
            None if deadline <= Instant::now() => "there was no answer",
            None => return self.due = self.due.min(deadline),
        };
        mark.consent = Consent::Refused;
        self.shared.report(facts, "held", reason, json!({ "guardrail": Guardrail::ConfirmBeforeAction }));
    }
}
