//! Follows one application, and decides what its rules do about it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use deskhand_backend::Cancel;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::{Observation, Observe};
use deskhand_os::lock;
use deskhand_protocol::Target;
use deskhand_tree::NodeId;
use serde_json::json;

use super::firing::Firing;
use super::leash::{Question, WorkerHandle};
use super::shared::{Orders, Shared};
use crate::action::Facts;
use crate::board::Answer;
use crate::config::Rule;
use crate::guardrails::{Circumstances, Guardrail, Hold};
use crate::in_full;
use crate::matching::{Found, name_of, scope_for};

/// Whatever the cooldown, an element that is still there is left alone for this long: it may be on its way out.
const REST: Duration = Duration::from_secs(1);
/// For what ends in another thread.
const GLANCE: Duration = Duration::from_millis(250);
const CLOCK_GLANCE: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_millis(25);
/// An application joins the bus a moment after its window shows, so that is no news at first.
const TROUBLE_TIME: Duration = Duration::from_secs(5);
/// After this many changes in quick succession, an application is looked at only every `BUSY_GAP`.
const BUSY_STREAK: u32 = 20;
const BUSY_GAP: Duration = Duration::from_millis(150);

/// What is known about one rule and one element, for as long as they match.
#[derive(Default)]
struct Mark {
    told: Vec<Hold>,
    fired_at: Option<Instant>,
    consent: Consent,
    /// What `consent` is about.
    matter: Option<String>,
    has_failed: Arc<AtomicBool>,
}

#[derive(Default)]
enum Consent {
    #[default]
    Unasked,
    Asked(Question, Instant),
    /// Good for one firing, until then.
    Given(Instant),
    Refused,
}

struct Follower {
    shared: Arc<Shared>,
    leash: Arc<WorkerHandle>,
    target: Target,
    orders: Orders,
    /// By the rule's key, the element, and its name: under another name it is another matter.
    marks: HashMap<(String, NodeId, String), Mark>,
    /// When any rule last sent each of them input.
    touched: HashMap<NodeId, Instant>,
    /// In this round of judging.
    has_sent_input: bool,
    /// When to judge again although nothing has changed.
    due: Instant,
}

pub fn start(shared: &Arc<Shared>, pid: u32) -> Result<Arc<WorkerHandle>> {
    let leash = Arc::new(WorkerHandle::default());
    let follower = Follower {
        shared: shared.clone(),
        leash: leash.clone(),
        target: Target { pid: Some(pid), ..shared.options.target.clone() },
        orders: shared.orders(),
        marks: HashMap::new(),
        touched: HashMap::new(),
        has_sent_input: false,
        due: Instant::now(),
    };
    shared.aside(move || follower.run()).map(|()| leash)
}

impl Follower {
    fn run(mut self) {
        let (mut seen, mut streak) = (None::<Observation>, 0);
        let (mut changed_at, mut next_poll) = (Instant::now(), Instant::now());
        let mut trouble = None::<(Instant, bool)>;
        loop {
            let (bell, was_rung) = self.leash.renew_bell();
            if was_rung {
                self.due = Instant::now();
            }
            if self.leash.is_released() {
                return;
            }
            if self.orders.term.check().is_err() {
                (self.orders, self.due) = (self.shared.orders(), Instant::now());
                self.marks.clear();
            }
            let (poll, started) = (self.orders.set.settings.poll, Instant::now());
            let recheck = next_poll <= started;
            if recheck {
                next_poll = started + poll;
            }
            // The bell ends only a wait. Tugs in quick succession would keep a slow look from ever finishing.
            let cancel = if self.due <= started { self.shared.stop.clone() } else { bell };
            match self.look(seen.as_ref(), self.due.min(next_poll), recheck && seen.is_some(), &cancel) {
                Ok(None) => streak = 0,
                Ok(newer) => {
                    streak = if started.elapsed() < BUSY_GAP { streak + 1 } else { 0 };
                    (seen, changed_at) = (newer, Instant::now());
                }
                Err(_) if self.shared.stop.check().is_err() => return,
                Err(_) if cancel.check().is_err() => continue,
                Err(error) => {
                    self.endure(&error, trouble.get_or_insert((Instant::now(), false)));
                    self.due = Instant::now();
                    continue;
                }
            }
            trouble = None;
            let Some(seen) = &seen else { continue };
            if seen.is_building || seen.tree.len() <= seen.tree.roots().len() {
                // A tree that is still being filled may not announce it.
                next_poll = next_poll.min(Instant::now() + changed_at.elapsed().max(GLANCE));
            }
            self.judge_all(seen);
            if streak > BUSY_STREAK {
                self.leash.sleep(BUSY_GAP);
            }
        }
    }

    fn look(
        &self,
        seen: Option<&Observation>,
        until: Instant,
        recheck: bool,
        cancel: &Cancel,
    ) -> Result<Option<Observation>> {
        let set = &self.orders.set;
        // Until the first look the application is not known, and that look is judged too.
        let is_own =
            |rule: &&Rule| seen.is_none_or(|seen| rule.names_app(&seen.process.name, &seen.main.app));
        let observe = Observe {
            since: Some(seen.map_or(0, |seen| seen.fingerprint)),
            wait: until.saturating_duration_since(Instant::now()),
            recheck,
            ..Observe::new(self.target.clone(), scope_for(set.running().map(|rule| &**rule).filter(is_own)))
        };
        self.shared.engine.observe(&observe, &mut self.shared.session(set, cancel))
    }

    /// Waits for as long again as the trouble has lasted, and tells of it once.
    fn endure(&mut self, error: &Error, (since, is_told): &mut (Instant, bool)) {
        let has_closed = error.is(ErrorType::WindowNotFound);
        self.leash.await_windows(has_closed);
        // Nobody can tell any more whether a question is still about what is on the screen.
        self.marks.retain(|_, mark| !matches!(mark.consent, Consent::Asked(..) | Consent::Given(_)));
        if !has_closed && since.elapsed() >= TROUBLE_TIME && !std::mem::replace(is_told, true) {
            let pid = self.target.pid.unwrap_or_default();
            self.shared
                .warn(&format!("The rules cannot read the application with pid {pid}. {}", in_full(error)));
        }
        self.leash.sleep(since.elapsed().clamp(FIRST_RETRY, self.orders.set.settings.poll.max(FIRST_RETRY)));
    }

    fn judge_all(&mut self, seen: &Observation) {
        let set = self.orders.set.clone();
        self.due = Instant::now() + Duration::from_secs(3_600);
        self.leash.await_windows(false);
        self.touched.retain(|_, when| when.elapsed() < REST);
        let mut older = std::mem::take(&mut self.marks);
        let is_paused = self.orders.is_paused;
        self.has_sent_input = false;
        for rule in set.running().filter(|_| !is_paused) {
            let marked = rule.find(seen).into_iter().map(|found| {
                let key = (rule.key.clone(), found.id, name_of(&found.element).to_owned());
                let mark = older.remove(&key).unwrap_or_default();
                (key, mark, found)
            });
            let mut marked: Vec<_> = marked.collect();
            // Windows take turns, or one that stays would use up every cooldown.
            marked.sort_by_key(|(_, mark, _)| mark.fired_at);
            for (key, mut mark, found) in marked {
                // After input, `seen` is out of date, and the next look comes at once.
                if !self.has_sent_input {
                    self.judge(rule, &found, seen, &mut mark);
                }
                self.marks.insert(key, mark);
            }
        }
    }

    fn judge(&mut self, rule: &Arc<Rule>, found: &Found, seen: &Observation, mark: &mut Mark) {
        let facts = Facts::of(rule, found, seen);
        // Applications use one dialog for one question after another.
        if mark.matter != found.matter {
            (mark.matter, mark.consent) = (found.matter.clone(), Consent::Unasked);
        }
        self.hear_answer(&facts, mark);
        let touched = self.touched.get(&found.id).copied().filter(|_| rule.action.is_input());
        if let Some(rested) =
            mark.fired_at.max(touched).map(|when| when + REST).filter(|&at| at > Instant::now())
        {
            return self.due = self.due.min(rested);
        }
        let tally = lock(&self.shared.ledger).tally(rule);
        if tally.is_busy {
            return self.look_again_in(GLANCE);
        }
        let now = Circumstances {
            is_stopped: self.shared.is_stopped(),
            has_focus: rule.require_focus && self.has_focus(found),
            executions: tally.executions,
            since_last: tally.since_last(rule),
            is_dry_run: self.shared.options.dry_run,
        };
        let hold = rule.holds(found, seen, &self.orders.set.settings, &now).into_iter().next();
        let firing = Firing {
            shared: self.shared.clone(),
            orders: self.orders.clone(),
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
                        self.look_again_in(rule.cooldown_left(now.since_last).unwrap_or(GLANCE))
                    }
                    Guardrail::TimeWindow => self.look_again_in(CLOCK_GLANCE),
                    _ => {}
                }
                // The cooldown after its own firing is no news.
                let is_expected = hold.guardrail == Guardrail::CooldownSeconds && mark.fired_at.is_some();
                let is_same = |told: &Hold| {
                    told.guardrail == hold.guardrail && (told.reason == hold.reason || !hold.is_alarm())
                };
                if !is_expected && !mark.told.iter().any(is_same) {
                    firing.hold_back(&hold);
                    mark.told.push(hold);
                }
                return;
            }
            None => {}
        }
        // Keys need a window, and an edit that is not yet taken up may add a guardrail.
        let lacks_window = firing.needs_window() && found.window.is_none();
        let is_outdated = lock(&self.shared.source).is_edited() || self.orders.term.check().is_err();
        if lacks_window || is_outdated || !lock(&self.shared.ledger).claim(rule) {
            return self.look_again_in(GLANCE);
        }
        mark.consent = Consent::Unasked;
        firing.begin();
        mark.fired_at = Some(Instant::now());
        self.has_sent_input = rule.action.is_input();
        self.touched.extend(self.has_sent_input.then(|| (found.id, Instant::now())));
        self.look_again_in(if self.has_sent_input { Duration::ZERO } else { REST });
    }

    fn look_again_in(&mut self, time: Duration) {
        self.due = self.due.min(Instant::now() + time);
    }

    fn has_focus(&self, found: &Found) -> bool {
        // First, so that a change just after the question is heard.
        self.leash.await_windows(true);
        let window = found.window.as_ref().map(|window| window.id);
        let windows = self.shared.windows(&self.orders.set, self.target.clone()).unwrap_or_default();
        windows.iter().any(|info| info.focused && Some(info.window.id) == window)
    }

    fn ask(&mut self, facts: &Facts, mark: &mut Mark) {
        let patience = self.orders.set.settings.confirm_timeout;
        let remark = format!("no answer within {} s means no", patience.as_secs());
        self.shared.report(facts, "asked", &remark, json!({}));
        let question = Question::ask(&self.shared, &self.leash, facts, patience);
        mark.consent = Consent::Asked(question, Instant::now() + patience);
        self.look_again_in(patience);
    }

    fn hear_answer(&mut self, facts: &Facts, mark: &mut Mark) {
        let (answer, deadline) = match &mark.consent {
            Consent::Asked(question, deadline) => (question.answer(), *deadline),
            Consent::Given(until) if *until <= Instant::now() => return mark.consent = Consent::Unasked,
            _ => return,
        };
        let reason = match answer {
            Some(Answer::Yes) => {
                return mark.consent =
                    Consent::Given(Instant::now() + self.orders.set.settings.confirm_timeout);
            }
            Some(Answer::No) => "the answer was no",
            None if deadline <= Instant::now() => "there was no answer",
            None => return self.due = self.due.min(deadline),
        };
        mark.consent = Consent::Refused;
        self.shared.report(facts, "held", reason, json!({ "guardrail": Guardrail::ConfirmBeforeAction }));
    }
}
