//! The state that a watcher's threads share.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use deskhand_backend::{Cancel, Progress};
use deskhand_base::{Error, Result};
use deskhand_engine::guard::kill_switch;
use deskhand_engine::timeline::{self, Entry, Kind};
use deskhand_engine::{Engine, Home, Session};
use deskhand_os::{lock, spawn};
use deskhand_protocol::{Request, Target, WindowInfo, results, verbs};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::counters::Counters;
use super::status::{self, Confirmation, State, StatusFiles};
use super::{Options, WatchEvent, new_session};
use crate::action::Facts;
use crate::config::{RuleSet, Source};

type Listener = Box<dyn Fn(WatchEvent<'_>) + Send + Sync>;

/// The rules and the pause state that the workers use. Any change replaces the whole value.
#[derive(Clone)]
pub struct ActiveRules {
    pub set: Arc<RuleSet>,
    pub is_paused: bool,
    /// Cancelled when this value is replaced, so that no action that was decided under it is still sent.
    pub cancel: Cancel,
}

pub struct Shared {
    pub engine: Arc<Engine>,
    pub options: Options,
    pub home: Home,
    pub path: PathBuf,
    pub status: StatusFiles,
    pub stop: Cancel,
    pub source: Mutex<Source>,
    pub config_error: Mutex<Option<String>>,
    pub counters: Mutex<Counters>,
    pub questions: Mutex<Vec<Confirmation>>,
    pub listener: Listener,
    active: Mutex<ActiveRules>,
    tasks: Mutex<Vec<JoinHandle<()>>>,
    asked: AtomicU64,
    /// The questions that were last reported. The lock also keeps two threads from writing the state at once.
    published: Mutex<Vec<Confirmation>>,
}

/// The message and the hint on one line, for the terminal and the timeline.
pub fn one_line_error(error: &Error) -> String {
    error.hint.as_ref().map_or_else(|| error.message.clone(), |hint| format!("{} {hint}", error.message))
}

impl Shared {
    pub fn new(engine: Arc<Engine>, options: Options, listener: Listener) -> Result<Self> {
        let home = Home::of(&options.caller);
        let path = options.config.as_ref().map_or(home.config_file(), |path| options.caller.resolve(path));
        let mut source = Source::new(&path, &home);
        let set = Arc::new(source.load()?);
        let shared = Self {
            status: StatusFiles::claim(&home, &path, &engine.about().display)?,
            active: ActiveRules {
                is_paused: !set.settings.automation_enabled,
                set,
                cancel: Cancel::default(),
            }
            .into(),
            source: source.into(),
            engine,
            options,
            home,
            path,
            listener,
            stop: Cancel::default(),
            config_error: Mutex::default(),
            counters: Mutex::default(),
            questions: Mutex::default(),
            tasks: Mutex::default(),
            asked: AtomicU64::new(0),
            published: Mutex::default(),
        };
        shared.status.show(&shared.state()).map(|()| shared)
    }

    pub fn active(&self) -> ActiveRules {
        lock(&self.active).clone()
    }

    pub fn replace_active(&self, change: impl FnOnce(&mut ActiveRules)) {
        let mut active = lock(&self.active);
        std::mem::take(&mut active.cancel).cancel("The watcher was paused or ended, or its rules changed.");
        change(&mut active);
    }

    pub fn is_stopped(&self) -> bool {
        kill_switch::check(&self.home).is_err()
    }

    pub fn session(&self, set: &RuleSet, cancel: &Cancel) -> Session {
        let mut session = new_session(&self.options.caller, set, cancel);
        session.keep_off_timeline();
        session
    }

    /// For work outside the engine. It is cancelled when the watcher ends, and by the kill switch.
    pub fn progress(&self, limit: Duration) -> Progress {
        let home = self.home.clone();
        Progress::new(limit, self.stop.clone()).with_stop_check(move || kill_switch::check(&home))
    }

    /// Lists the windows of allowed processes.
    pub fn windows(&self, set: &RuleSet, target: Target) -> Result<Vec<WindowInfo>> {
        let mut outcome =
            self.engine.execute(&Request::new(verbs::Windows {}, target), &mut self.session(set, &self.stop));
        outcome.warnings.iter().for_each(|warning| self.warn(warning));
        outcome.take_result().map(|listed: results::Windows| listed.windows)
    }

    /// Runs `work` on a thread, so that it does not delay an application's other rules.
    pub fn spawn_task(&self, work: impl FnOnce() + Send + 'static) -> Result<()> {
        let mut tasks = lock(&self.tasks);
        tasks.retain(|task| !task.is_finished());
        spawn("rule-task", work).map(|task| tasks.push(task))
    }

    pub fn await_tasks(&self) {
        let next = || lock(&self.tasks).pop();
        std::iter::from_fn(next).for_each(|task| drop(task.join()));
    }

    pub fn warn(&self, warning: &str) {
        (self.listener)(WatchEvent::Warning(warning));
    }

    /// Records an event about the watcher itself.
    pub fn announce(&self, result: &str, summary: String) {
        self.publish();
        self.record(Entry::new(Kind::Rule, result, summary));
    }

    /// Records an event about a match. `remark` is appended to the summary, and the object `more` to the detail.
    pub fn report(&self, facts: &Facts, result: &str, remark: &str, more: Value) {
        let mut detail = json!(facts);
        if let (Some(detail), Value::Object(more)) = (detail.as_object_mut(), more) {
            detail.extend(more);
        }
        let summary =
            if remark.is_empty() { facts.summary() } else { format!("{}: {remark}", facts.summary()) };
        let entry = Entry::new(Kind::Rule, result, summary);
        self.record(Entry { app: facts.process_name.clone(), detail, ..entry });
    }

    fn record(&self, entry: Entry) {
        timeline::record_under(&self.active().set.guards, &self.home, entry.clone());
        (self.listener)(WatchEvent::Event(&entry));
    }

    /// Publishes a question, and returns its id.
    pub fn ask(&self, facts: &Facts, timeout: Duration) -> String {
        let (number, now) = (self.asked.fetch_add(1, Ordering::Relaxed), Timestamp::now());
        let id = format!("{}-{}-{number}", self.status.id, now.as_millisecond());
        lock(&self.questions).push(Confirmation {
            id: id.clone(),
            rule_name: facts.rule_name.clone(),
            action: facts.action.to_owned(),
            control_type: facts.control_type,
            matched_text: facts.matched_text.clone(),
            window_title: facts.window_title.clone(),
            process_name: facts.process_name.clone(),
            summary: facts.summary(),
            expires_at: now.checked_add(timeout).unwrap_or(now),
        });
        self.publish();
        id
    }

    pub fn withdraw(&self, question: &str) {
        lock(&self.questions).retain(|asked| asked.id != question);
        self.publish();
        self.status.take_answer(question);
    }

    fn state(&self) -> State {
        let active = self.active();
        let rules = active.set.rules.iter().map(|rule| lock(&self.counters).state(rule)).collect();
        let config_error = lock(&self.config_error).clone();
        State {
            schema_version: status::VERSION,
            id: self.status.id.clone(),
            pid: std::process::id(),
            config: self.path.clone(),
            display: self.engine.about().display,
            paused: active.is_paused,
            dry_run: self.options.dry_run,
            config_error,
            rules,
            confirmations: lock(&self.questions).clone(),
        }
    }

    pub fn publish(&self) {
        let mut published = lock(&self.published);
        let state = self.state();
        if let Err(error) = self.status.show(&state) {
            self.warn(&one_line_error(&error));
        }
        if *published != state.confirmations {
            *published = state.confirmations;
            (self.listener)(WatchEvent::Questions(&published));
        }
    }
}
