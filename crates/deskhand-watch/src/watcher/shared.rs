//! What all of a watcher's threads share.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use deskhand_backend::{Cancel, Progress};
use deskhand_base::Result;
use deskhand_engine::guard::kill_switch;
use deskhand_engine::timeline::{self, Entry, Kind};
use deskhand_engine::{Engine, Home, Session};
use deskhand_os::{lock, spawn};
use deskhand_protocol::{Request, Target, WindowInfo, results, verbs};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::ledger::Ledger;
use super::{News, Options, without_default_app};
use crate::action::Facts;
use crate::board::{self, Board, Confirmation, State};
use crate::config::{RuleSet, Source};
use crate::in_full;

type Tell = Box<dyn Fn(News<'_>) + Send + Sync>;

/// What the followers work under. A change of any part makes a new one.
#[derive(Clone)]
pub struct Orders {
    pub set: Arc<RuleSet>,
    pub is_paused: bool,
    /// Cancelled when these orders are replaced, so that nothing that was decided under them is still sent.
    pub term: Cancel,
}

pub struct Shared {
    pub engine: Arc<Engine>,
    pub options: Options,
    pub home: Home,
    pub path: PathBuf,
    pub board: Board,
    pub stop: Cancel,
    pub source: Mutex<Source>,
    pub config_error: Mutex<Option<String>>,
    pub ledger: Mutex<Ledger>,
    pub questions: Mutex<Vec<Confirmation>>,
    pub tell: Tell,
    orders: Mutex<Orders>,
    tasks: Mutex<Vec<JoinHandle<()>>>,
    asked: AtomicU64,
    /// The questions that were last told of. It also keeps two threads from writing the state at once.
    published: Mutex<Vec<Confirmation>>,
}

impl Shared {
    pub fn new(engine: Arc<Engine>, options: Options, tell: Tell) -> Result<Self> {
        let home = Home::of(&options.caller);
        let path = options.config.as_ref().map_or(home.config_file(), |path| options.caller.resolve(path));
        let mut source = Source::new(&path, &home);
        let set = Arc::new(source.load()?);
        let shared = Self {
            board: Board::claim(&home, &path, &engine.about().display)?,
            orders: Orders { is_paused: !set.settings.automation_enabled, set, term: Cancel::default() }
                .into(),
            source: source.into(),
            engine,
            options,
            home,
            path,
            tell,
            stop: Cancel::default(),
            config_error: Mutex::default(),
            ledger: Mutex::default(),
            questions: Mutex::default(),
            tasks: Mutex::default(),
            asked: AtomicU64::new(0),
            published: Mutex::default(),
        };
        shared.board.show(&shared.state()).map(|()| shared)
    }

    pub fn orders(&self) -> Orders {
        lock(&self.orders).clone()
    }

    pub fn replace_orders(&self, change: impl FnOnce(&mut Orders)) {
        let mut orders = lock(&self.orders);
        std::mem::take(&mut orders.term).cancel("The watcher was paused or ended, or its rules changed.");
        change(&mut orders);
    }

    pub fn is_stopped(&self) -> bool {
        kill_switch::check(&self.home).is_err()
    }

    /// It goes by the last good config, so that a broken edit stops neither the rules nor their guards.
    pub fn session(&self, set: &RuleSet, cancel: &Cancel) -> Session {
        let mut session = Session::new(without_default_app(&self.options.caller), cancel.clone());
        session.use_config(set.guards.clone());
        session.keep_off_timeline();
        session
    }

    /// For what does not go through the engine. It ends with the watcher, and at the kill switch.
    pub fn progress(&self, limit: Duration) -> Progress {
        let home = self.home.clone();
        Progress::new(limit, self.stop.clone()).with_stop_check(move || kill_switch::check(&home))
    }

    /// Of allowed processes.
    pub fn windows(&self, set: &RuleSet, target: Target) -> Result<Vec<WindowInfo>> {
        let mut outcome =
            self.engine.execute(&Request::new(verbs::Windows {}, target), &mut self.session(set, &self.stop));
        outcome.warnings.iter().for_each(|warning| self.warn(warning));
        outcome.take_result().map(|listed: results::Windows| listed.windows)
    }

    /// For work that must not hold up an application's other rules.
    pub fn aside(&self, work: impl FnOnce() + Send + 'static) -> Result<()> {
        let mut tasks = lock(&self.tasks);
        tasks.retain(|task| !task.is_finished());
        spawn("rule-task", work).map(|task| tasks.push(task))
    }

    pub fn await_tasks(&self) {
        let next = || lock(&self.tasks).pop();
        std::iter::from_fn(next).for_each(|task| drop(task.join()));
    }

    pub fn warn(&self, warning: &str) {
        (self.tell)(News::Warning(warning));
    }

    /// About the watcher itself.
    pub fn announce(&self, result: &str, summary: String) {
        self.publish();
        self.record(Entry::new(Kind::Rule, result, summary));
    }

    /// About a match. `remark` follows its summary, and `more` is an object that joins its detail.
    pub fn report(&self, facts: &Facts, result: &str, remark: &str, more: Value) {
        let mut detail = json!(facts);
        if let (Some(detail), Value::Object(more)) = (detail.as_object_mut(), more) {
            detail.extend(more);
        }
        let summary =
            if remark.is_empty() { facts.summary() } else { format!("{}: {remark}", facts.summary()) };
        self.record(Entry {
            app: facts.process_name.clone(),
            detail,
            ..Entry::new(Kind::Rule, result, summary)
        });
    }

    fn record(&self, entry: Entry) {
        timeline::record_under(&self.orders().set.guards, &self.home, entry.clone());
        (self.tell)(News::Event(&entry));
    }

    /// Gives the question's id.
    pub fn ask(&self, facts: &Facts, patience: Duration) -> String {
        let (number, now) = (self.asked.fetch_add(1, Ordering::Relaxed), Timestamp::now());
        let id = format!("{}-{}-{number}", self.board.id, now.as_millisecond());
        lock(&self.questions).push(Confirmation {
            id: id.clone(),
            rule_name: facts.rule_name.clone(),
            action: facts.action.to_owned(),
            control_type: facts.control_type,
            matched_text: facts.matched_text.clone(),
            window_title: facts.window_title.clone(),
            process_name: facts.process_name.clone(),
            summary: facts.summary(),
            expires_at: now.checked_add(patience).unwrap_or(now),
        });
        self.publish();
        id
    }

    pub fn withdraw(&self, question: &str) {
        lock(&self.questions).retain(|asked| asked.id != question);
        self.publish();
        self.board.take_answer(question);
    }

    fn state(&self) -> State {
        let orders = self.orders();
        let rules = orders.set.rules.iter().map(|rule| lock(&self.ledger).state(rule)).collect();
        let config_error = lock(&self.config_error).clone();
        State {
            schema_version: board::VERSION,
            id: self.board.id.clone(),
            pid: std::process::id(),
            config: self.path.clone(),
            display: self.engine.about().display,
            paused: orders.is_paused,
            dry_run: self.options.dry_run,
            config_error,
            rules,
            confirmations: lock(&self.questions).clone(),
        }
    }

    pub fn publish(&self) {
        let mut published = lock(&self.published);
        let state = self.state();
        if let Err(error) = self.board.show(&state) {
            self.warn(&in_full(&error));
        }
        if *published != state.confirmations {
            *published = state.confirmations;
            (self.tell)(News::Questions(&published));
        }
    }
}
