//! Runs one step at a time, in one session of the engine.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use deskhand_backend::{Progress, millis};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::config::Config;
use deskhand_engine::guard::kill_switch;
use deskhand_engine::{Engine, Home, Session};
use deskhand_protocol::{
    Command, Condition, DEFAULT_TIMEOUT_MS, ElementInfo, Outcome, Request, Route, Surface, Target, verbs,
};
use jiff::Timestamp;

use super::deadline::Deadline;
use super::prompt::Prompt;
use super::values::Unready;
use super::{RunOptions, pictures};
use crate::flow::{Flow, Section, Step, Work, command_line};
use crate::report::{ReportFolder, StepRecord, is_failure};

const DRY_RUN_NOTE: &str = "A dry run sent nothing, and this may depend on what it left out.";

pub(super) struct Runner<'a> {
    pub flow: &'a Flow,
    pub engine: &'a Engine,
    pub options: &'a RunOptions<'a>,
    pub folder: &'a ReportFolder,
    flow_target: Target,
    home: Home,
    /// Removed from the steps' warnings, because the engine repeats them for each command.
    config_warnings: Vec<String>,
    deadline: Deadline,
    pub session: Session,
    /// The surface of the running step.
    pub surface: Surface,
    /// The most significant action that a dry run has skipped so far.
    withheld: Withheld,
    captures_steps: bool,
    /// The prompts that `close` steps opened, for later steps to answer.
    prompts: Vec<Prompt>,
    /// False for an agent's step, which has no report and checks only its own application, as the session outlasts it.
    is_whole_flow: bool,
    /// The variables that steps have saved.
    pub saved: BTreeMap<String, String>,
    pub has_failed: bool,
    /// The number of the running step, unless that is a step of `whenever`.
    pub interruptible: Option<u32>,
    /// The steps of `whenever` that have run since this was last emptied.
    pub handled: Vec<(Arc<Step>, StepRecord)>,
    pub handled_count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Withheld {
    Nothing,
    Input,
    Launch,
}

impl<'a> Runner<'a> {
    pub fn new(
        flow: &'a Flow,
        engine: &'a Engine,
        options: &'a RunOptions<'a>,
        folder: &'a ReportFolder,
    ) -> Self {
        let deadline = Deadline::start(flow.timeout, options.cancel);
        let mut session = Session::new(options.caller.clone(), deadline.cancel.clone());
        session.stop_reads_too();
        session.ignore_late_changes();
        *session.secrets_mut() = flow.secrets.clone();
        if flow.target_lock {
            session.lock_target();
        }
        let captures_steps = folder.captures_steps(&flow.secrets);
        if captures_steps {
            session.capture_click_targets();
        }
        if !folder.captures_desktop(options.caller) {
            session.capture_only_target();
        }
        let flow_target = match options.target == Target::default() {
            true => Target { app: flow.target_app.clone(), ..Target::default() },
            false => options.target.clone(),
        };
        let home = Home::of(options.caller);
        let config_warnings = Config::load(&home).map(|config| config.warnings).unwrap_or_default();
        Self {
            flow,
            engine,
            options,
            folder,
            flow_target,
            home,
            config_warnings,
            deadline,
            session,
            surface: Surface::Desktop,
            withheld: Withheld::Nothing,
            captures_steps,
            prompts: Vec::new(),
            is_whole_flow: true,
            saved: BTreeMap::new(),
            has_failed: false,
            interruptible: None,
            handled: Vec::new(),
            handled_count: 0,
        }
    }

    /// Continues the session of an agent's earlier calls. No pictures are taken, as there is no report for them.
    pub fn continuing(mut self, earlier: &Session) -> Self {
        let mut session = earlier.continued(self.options.caller.clone(), self.deadline.cancel.clone());
        session.stop_reads_too();
        session.secrets_mut().add_all(self.session.secrets_mut());
        (self.session, self.captures_steps, self.is_whole_flow) = (session, false, false);
        self
    }

    pub fn check_stop(&self) -> Result<()> {
        self.options.cancel.check().and_then(|()| kill_switch::check(&self.home))
    }

    /// Continuing after a guard's refusal would defeat the guard, and without a desktop or time it is useless.
    pub fn ends_the_flow(&self, error: &Error) -> bool {
        let out_of_time = error.is(ErrorType::Timeout) && self.deadline.overrun().is_some();
        out_of_time
            || error.kind.is_guard()
            || matches!(error.kind, ErrorType::NoDesktop | ErrorType::BrowserUnavailable)
    }

    /// `after` has time of its own, so that it runs when the steps have used up theirs.
    pub fn restart_deadline(&mut self) {
        self.deadline = Deadline::start(self.flow.timeout, self.options.cancel);
        self.session.set_cancel(self.deadline.cancel.clone());
    }

    /// Also returns the step as it ran, with the saved variables filled in. `index` names its pictures.
    pub fn run_step(&mut self, index: usize, step: &Arc<Step>, is_last: bool) -> (Arc<Step>, StepRecord) {
        self.interruptible = (step.section != Some(Section::Whenever)).then_some(step.number);
        let (step, record) = match self.with_values(step) {
            Ok(filled) => {
                let record = self.run_filled(index, &filled, is_last);
                (filled, record)
            }
            Err(Unready::Unsaved(_)) if self.withheld > Withheld::Nothing => {
                (step.clone(), StepRecord::skipped(Some(DRY_RUN_NOTE)))
            }
            Err(Unready::Unsaved(error)) if self.has_failed => {
                (step.clone(), StepRecord::skipped(Some(&error.message)))
            }
            Err(Unready::Unsaved(error) | Unready::Unfit(error)) => {
                let (outcome, time) =
                    (Outcome::failure(step.action, error), Some((Timestamp::now(), Duration::ZERO)));
                (step.clone(), StepRecord { outcome, time, ..StepRecord::default() })
            }
        };
        self.has_failed |= record.error().is_some();
        (step, record)
    }

    fn run_filled(&mut self, index: usize, step: &Step, is_last: bool) -> StepRecord {
        self.surface = step.surface;
        if step.work.is_check() && self.withheld > Withheld::Nothing {
            return StepRecord::skipped(Some(DRY_RUN_NOTE));
        }
        let (started_at, started) = (Timestamp::now(), Instant::now());
        let (outcome, printed) = match &step.work {
            Work::Exec(exec) => self.run_program(step, exec),
            _ => (self.do_work(index, step), None),
        };
        let mut record = StepRecord { outcome, ..StepRecord::default() };
        record.screenshot = pictures::saved(&record.outcome).map(|saved| saved.path.clone());
        if matches!(step.work, Work::Command(Command::Close(_)))
            && (!is_last || !self.flow.handlers.is_empty())
            && let Some(prompt) = Prompt::defer(step.number, step.surface, &mut record.outcome)
        {
            self.prompts.push(prompt);
            let close = Request::new(verbs::Close {}, Target::default());
            if let Some(error) = self.around_dialogs(&close, |_| Outcome::default()).error {
                record.fail(error);
            }
        }
        match &record.outcome.error {
            Some(error) if step.is_optional && is_missing(error) && !has_sent(&record.outcome) => {
                record = StepRecord::skipped(Some(&error.message));
                match self.check_after_step(is_last) {
                    Ok(()) => return record,
                    Err(error) => record.fail(error),
                }
            }
            Some(error) if self.withheld == Withheld::Launch && error.is(ErrorType::WindowNotFound) => {
                return StepRecord::skipped(Some(DRY_RUN_NOTE));
            }
            Some(_) if self.withheld > Withheld::Nothing => record.notes.push(DRY_RUN_NOTE.into()),
            Some(_) => {}
            None if self.options.dry_run && !step.work.only_reads() => {
                let withheld = if step.work.opens_window() { Withheld::Launch } else { Withheld::Input };
                self.withheld = self.withheld.max(withheld);
            }
            None => self.follow_up(index, step, printed.as_deref(), &mut record),
        }
        if record.error().is_none()
            && let Err(error) = self.check_after_step(is_last)
        {
            record.fail(error);
        }
        record.time = Some((started_at, started.elapsed()));
        let click_capture = self.session.take_click_capture();
        let like =
            Request { surface: step.surface, ..Request::new(verbs::Windows {}, self.application_of(step)) };
        if self.is_whole_flow
            && self.folder.captures_failures()
            && record.error().is_some_and(pictures::may_capture)
        {
            let path = self.folder.screenshot(index, "failure");
            match pictures::of_failure(
                &like,
                &path,
                self.engine,
                self.folder,
                &self.session,
                self.options.cancel,
            ) {
                Ok(shot) => pictures::add_failure(&mut record, &shot),
                Err(error) if error.is(ErrorType::WindowNotFound) && matches!(step.work, Work::Exec(_)) => {}
                Err(error) => record.notes.push(format!("No screenshot: {error}")),
            }
        } else if record.screenshot.is_some() {
            record.picture = pictures::of_screenshot(&record.outcome, None);
        } else if self.captures_steps && record.error().is_none() {
            let path = self.folder.screenshot(index, "picture");
            record.picture =
                pictures::of_step(step, &like, &record, click_capture, path, self.engine, &self.session);
        }
        record
    }

    /// Fails a passed step if an application has crashed or, at the last step, if a prompt is still open.
    fn check_after_step(&mut self, is_last: bool) -> Result<()> {
        if !self.is_whole_flow {
            return Ok(());
        }
        if !is_last {
            return self.engine.check_applications(&mut self.session);
        }
        self.engine.check_applications_at_last(&mut self.session)?;
        let mut new_session = Session::new(self.options.caller.clone(), self.options.cancel.clone());
        self.prompts.drain(..).try_for_each(|prompt| prompt.check_answered(self.engine, &mut new_session))
    }

    pub fn do_work(&mut self, index: usize, step: &Step) -> Outcome {
        let command = match &step.work {
            Work::Command(Command::Screenshot(shot)) => {
                verbs::Screenshot { output: self.folder.screenshot(index, "screenshot"), ..shot.clone() }
                    .into()
            }
            Work::Command(command) => command.clone(),
            Work::Launch(launch) => command_line::split_launch(launch, self.options.caller).into(),
            Work::Nothing | Work::Exec(_) => return Outcome { success: true, ..Outcome::default() },
            Work::Sleep => {
                let error = self.pause(self.timeout(step.timeout_ms, DEFAULT_TIMEOUT_MS)).err();
                return Outcome { success: error.is_none(), error, ..Outcome::default() };
            }
        };
        let target = if step.work.opens_window() { Target::default() } else { self.target_of(step) };
        let mut outcome = self.execute(command, target, step.timeout_ms, step.description.clone());
        outcome.fail_on_findings();
        let is_password = |field: &ElementInfo| field.states.iter().any(|state| state == "password");
        if let Some(text) = step.work.typed_text()
            && outcome.element.as_ref().is_some_and(is_password)
        {
            self.session.secrets_mut().add(text);
        }
        outcome
    }

    /// Waits for the step's delay, checks its assertions, and saves its text. `printed` is a program's output.
    fn follow_up(&mut self, index: usize, step: &Step, printed: Option<&str>, record: &mut StepRecord) {
        if step.delay_after_ms > 0
            && let Err(error) = self.pause(Duration::from_millis(step.delay_after_ms.into()))
        {
            return record.fail(error);
        }
        if self.withheld > Withheld::Nothing {
            return;
        }
        for assertion in &step.assertions {
            let outcome = self.check(index, step, assertion, printed, record);
            let is_last = outcome.error.as_ref().is_some_and(|error| self.ends_the_flow(error));
            record.assertions.push(outcome);
            if is_last {
                return;
            }
        }
        if let Some(save) = step.save.as_ref().filter(|_| record.error().is_none())
            && let Err(error) = self.save(index, step, save, printed, record)
        {
            record.fail(error);
        }
    }

    fn target_of(&self, step: &Step) -> Target {
        let title = match step.work.condition() {
            // The step waits for this title, so no window may have it yet.
            Some(Condition::WindowTitle(test)) => {
                step.window_title.clone().filter(|title| *title != test.expected)
            }
            _ => step.window_title.clone(),
        };
        Target { title, ..self.application_of(step) }
    }

    /// The step's target without its window, which the step may have closed.
    pub fn application_of(&self, step: &Step) -> Target {
        let moves_on = step.work.opens_window()
            || (matches!(step.work, Work::Command(Command::Activate(_))) && step.window_title.is_some());
        match &step.app {
            Some(app) => Target { app: Some(app.clone()), ..Target::default() },
            // The step has already made its application the session's current one.
            None if moves_on => Target::default(),
            // `targetApp` names a desktop application.
            None if step.surface != Surface::Desktop => Target::default(),
            None => self.flow_target.clone(),
        }
    }

    pub fn timeout(&self, given_ms: Option<u32>, default_ms: u64) -> Duration {
        Duration::from_millis(given_ms.map(u64::from).or(self.options.timeout_ms).unwrap_or(default_ms))
    }

    pub fn execute(
        &mut self,
        command: Command,
        target: Target,
        timeout_ms: Option<u32>,
        description: Option<String>,
    ) -> Outcome {
        let timeout = self.timeout(timeout_ms, command.default_timeout_ms());
        let request = Request { description, surface: self.surface, ..Request::new(command, target) };
        let engine = self.engine;
        self.around_dialogs(&request, |runner| {
            runner.send(&request, timeout, |request, session| engine.execute(request, session))
        })
    }

    /// Gives `request` the run's options and what is left of its time, and lets `perform` carry it out.
    pub fn send(
        &mut self,
        request: &Request,
        timeout: Duration,
        perform: impl FnOnce(&Request, &mut Session) -> Outcome,
    ) -> Outcome {
        if let Some(overrun) = self.deadline.overrun() {
            return Outcome::failure(request.command.verb(), overrun);
        }
        let (timeout_ms, route, dry_run) =
            (millis(self.deadline.shorten(timeout)), self.options.route, self.options.dry_run);
        let mut outcome =
            perform(&Request { timeout_ms, route, dry_run, ..request.clone() }, &mut self.session);
        outcome.warnings.retain(|warning| !self.config_warnings.contains(warning));
        outcome.error = outcome.error.map(|error| self.attribute_to_deadline(error));
        outcome
    }

    /// Turns an error that the deadline caused into the flow's `timeout`, and keeps its details.
    pub fn attribute_to_deadline(&self, mut error: Error) -> Error {
        let cut_short = is_failure(error.kind) || (error.is(ErrorType::Stopped) && self.check_stop().is_ok());
        if let Some(overrun) = self.deadline.overrun().filter(|_| cut_short) {
            error.message = format!("{overrun} {error}");
            (error.kind, error.hint) = (overrun.kind, overrun.hint.clone());
        }
        error
    }

    pub fn pause(&self, time: Duration) -> Result<()> {
        let home = self.home.clone();
        let progress = Progress::new(time, self.options.cancel.clone());
        let shortened = self.deadline.shorten(time);
        progress.with_stop_check(move || kill_switch::check(&home)).pause(shortened)?;
        self.deadline.overrun().filter(|_| shortened < time).map_or(Ok(()), Err)
    }
}

fn is_missing(error: &Error) -> bool {
    matches!(error.kind, ErrorType::ElementNotFound | ErrorType::WindowNotFound)
}

pub(super) fn has_sent(outcome: &Outcome) -> bool {
    outcome.route.is_some_and(|route| route != Route::None)
}
