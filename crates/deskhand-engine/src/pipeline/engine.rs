//! The entry to the pipeline, and what it keeps between commands.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, Once, OnceLock};
use std::time::Duration;

use deskhand_backend::keys::Key;
use deskhand_backend::{About, Backend, Capabilities, LogLevel, Process, Progress, Window, millis};
use deskhand_base::{Error, Result};
use deskhand_os::{Caller, lock};
use deskhand_protocol::{Diagnostics, Outcome, Request};

use super::{Abort, Attempt, Browsers, Job, NameBindings, SecretUse, Session, finish_secret_entry};
use crate::config::{Config, Home};
use crate::guard::hotkey::HotkeyOwner;
use crate::guard::registry::Registration;
use crate::guard::secrets::named;
use crate::guard::secrets::shared::SharedSecrets;
use crate::guard::{input_lock, kill_switch};
use crate::live::{Application, ExitWatch, RefCounter};
use crate::timeline;

const REMEMBERED_WINDOWS: usize = 128;

/// Holds the live trees of one desktop. Any number of threads may run commands on it.
pub struct Engine {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) numbers: Mutex<RefCounter>,
    applications: Mutex<Vec<Arc<Application>>>,
    /// The windows that commands have used. A wait for something to go needs them to tell a closed window from a typo.
    driven: Mutex<VecDeque<(Window, Arc<ExitWatch>)>>,
    /// The program that each name has resolved to in any session, so that a title cannot take over the name.
    pub(crate) name_bindings: Mutex<NameBindings>,
    /// The process that each name has last launched, which may have another name itself.
    pub(crate) launched_names: Mutex<BTreeMap<String, Process>>,
    /// The processes that `launch` has started, and that ran at the last launch.
    pub(crate) started: Mutex<Vec<Process>>,
    hotkey: OnceLock<HotkeyOwner>,
    registrations: Mutex<Vec<Registration>>,
    recovery: Once,
    pub(crate) browsers: Arc<Browsers>,
    pub(crate) shared_secrets: Arc<SharedSecrets>,
}

impl Engine {
    pub fn new(backend: Arc<dyn Backend>) -> Self {
        Self {
            shared_secrets: Arc::new(SharedSecrets::new(backend.clone())),
            backend,
            numbers: Mutex::default(),
            applications: Mutex::default(),
            driven: Mutex::default(),
            name_bindings: Mutex::default(),
            launched_names: Mutex::default(),
            started: Mutex::default(),
            hotkey: OnceLock::new(),
            registrations: Mutex::default(),
            recovery: Once::new(),
            browsers: Arc::default(),
        }
    }

    pub fn about(&self) -> About {
        self.backend.about()
    }

    pub fn shortcut_key(&self) -> Key {
        self.backend.shortcut_key()
    }

    pub fn desktop_is_alive(&self) -> bool {
        self.backend.windows().monitors().is_ok()
    }

    /// Like `run_job`, for work that returns a value. The guards treat the work as `request`.
    pub(crate) fn run_service<T>(
        &self,
        request: &Request,
        session: &mut Session,
        work: impl FnOnce(&Job<'_>) -> Attempt<T>,
    ) -> Result<T> {
        let mut answer = None;
        let outcome = self.run_job(request, session, |job| {
            work(job).map(|found| answer = Some(found)).or_else(Abort::into_result)
        });
        answer.ok_or_else(|| outcome.error.unwrap_or_else(|| Error::bug("A dry run has no answer.")))
    }

    /// Runs `work` with the guards in place, and builds the outcome from what it reports.
    pub(crate) fn run_job(
        &self,
        request: &Request,
        session: &mut Session,
        work: impl FnOnce(&Job<'_>) -> Result<()>,
    ) -> Outcome {
        self.register(&session.caller);
        let home = Home::of(&session.caller);
        let mut progress = Progress::new(Duration::from_millis(request.timeout_ms), session.cancel.clone());
        if session.stops_reads || !request.command.only_reads() {
            let home = home.clone();
            progress = progress.with_stop_check(move || kill_switch::check(&home));
        }
        let outcome =
            RefCell::new(Outcome { action: request.command.verb().to_owned(), ..Outcome::default() });
        let (shared, secret_use) = (RefCell::new(std::mem::take(session)), SecretUse::default());
        let ran = self.prepare(request, &mut shared.borrow_mut(), &home, &progress);
        let ran = ran.and_then(|config| {
            let job = Job {
                engine: self,
                backend: &*self.backend,
                request,
                home,
                config,
                progress: progress.clone(),
                session: &shared,
                outcome: &outcome,
                exit_watch: RefCell::default(),
                has_noted_action: Cell::default(),
                secret_use: &secret_use,
            };
            let ran = work(&job);
            finish_secret_entry(&job);
            ran
        });
        *session = shared.into_inner();
        let mut outcome = outcome.into_inner();
        if let Err(error) = ran {
            progress.log_error(&error);
            outcome.error = Some(error);
        }
        if let Some(notice) = self.hotkey.get().and_then(HotkeyOwner::take_notice) {
            progress.warn(notice);
        }
        outcome.success = outcome.error.is_none();
        outcome.dry_run = request.dry_run;
        let call_log = progress.call_log();
        let warnings = call_log.iter().filter(|entry| entry.level == LogLevel::Warning);
        outcome.warnings = warnings.map(|entry| entry.message.clone()).collect();
        let duration_ms = millis(progress.elapsed());
        outcome.diagnostics = Diagnostics { duration_ms, call_log, ..outcome.diagnostics };
        let application = lock(&self.applications).iter().find(|it| session.is_current(&it.process)).cloned();
        application.inspect(|application| self.pool_secrets(application, session));
        secret_use.mask_outcome(request, session, outcome)
    }

    /// Loads the config, and does the upkeep that precedes each command.
    fn prepare(
        &self,
        request: &Request,
        session: &mut Session,
        home: &Home,
        progress: &Progress,
    ) -> Result<Config> {
        let config = session.config.clone().map_or_else(|| Config::load(home), Ok)?;
        config.warnings.iter().for_each(|warning| progress.warn(warning));
        if named::is_model(&session.caller) {
            session.withheld.add_all(&named::withheld(&config, &session.caller));
        }
        self.hold_hotkey(&session.caller, &config);
        if !request.dry_run {
            self.recovery.call_once(|| self.recover_input());
        }
        progress.check()?;
        lock(&self.applications).retain(|known| self.is_running(&known.process));
        Ok(config)
    }

    /// Releases what a killed deskhand left pressed. That hinders the user too, so reads do it as well as actions. A
    /// failure is ignored here, because each action tries again and reports it.
    fn recover_input(&self) {
        if let Ok(input) = self.backend.input()
            && let Some(_lock) = input_lock::try_acquire(&self.backend.about().display)
        {
            let _ = input.restore();
        }
    }

    /// Lets a stop on the caller's desktop latch the kill switch in the caller's home.
    pub fn register(&self, caller: &Caller) {
        let mut registrations = lock(&self.registrations);
        if !registrations.iter().any(|known| known.covers(caller)) {
            registrations.extend(Registration::new(caller));
        }
    }

    pub(crate) fn hold_hotkey(&self, caller: &Caller, config: &Config) {
        if self.hotkey.get().is_none()
            && self.backend.capabilities().contains(Capabilities::SHARED_SCREEN)
            && self.desktop_is_alive()
        {
            self.hotkey.get_or_init(|| HotkeyOwner::start(self.backend.clone(), caller.clone(), config));
        }
    }

    pub(crate) fn application(&self, process: &Process) -> Arc<Application> {
        let mut applications = lock(&self.applications);
        if let Some(known) = applications.iter().find(|known| same_process(&known.process, process)) {
            return known.clone();
        }
        let application = Arc::new(Application::new(process.clone()));
        applications.push(application.clone());
        application
    }

    pub(crate) fn owner_of_ref(&self, number: u64) -> Option<Process> {
        let applications = lock(&self.applications).clone();
        let owner = applications.iter().find(|application| lock(&application.refs).holds(number));
        owner.map(|application| application.process.clone())
    }

    pub(crate) fn is_running(&self, process: &Process) -> bool {
        self.backend.processes().get(process.pid).is_some_and(|now| same_process(&now, process))
    }

    pub(crate) fn remember(&self, window: &Window, process: &Process) -> Arc<ExitWatch> {
        let mut driven = lock(&self.driven);
        let known = driven
            .iter()
            .map(|(_, known)| known)
            .find(|known| same_process(&known.process, process))
            .cloned();
        let watch = known.unwrap_or_else(|| {
            Arc::new(ExitWatch::new(process.clone(), self.backend.processes().watch(process)))
        });
        driven.retain(|(known, _)| (known.id, &known.title) != (window.id, &window.title));
        driven.push_front((window.clone(), watch.clone()));
        driven.truncate(REMEMBERED_WINDOWS);
        watch
    }

    /// The exit watch of the most recently used window that matches.
    pub(crate) fn last_driven(&self, is_meant: impl Fn(&Window, &Process) -> bool) -> Option<Arc<ExitWatch>> {
        let driven = lock(&self.driven);
        driven.iter().find(|(window, known)| is_meant(window, &known.process)).map(|(_, known)| known.clone())
    }

    pub(crate) fn exit_watches(&self) -> Vec<Arc<ExitWatch>> {
        let mut all: Vec<_> = lock(&self.driven).iter().map(|(_, watch)| watch.clone()).collect();
        all.sort_by_key(Arc::as_ptr);
        all.dedup_by_key(|watch| Arc::as_ptr(watch));
        all
    }
}

impl Drop for Engine {
    /// Flushes, because a program that uses the library may exit right after.
    fn drop(&mut self) {
        timeline::flush();
        self.shared_secrets.prune();
    }
}

pub fn same_process(one: &Process, other: &Process) -> bool {
    (one.pid, one.start_time) == (other.pid, other.start_time)
}
