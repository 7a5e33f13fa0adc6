//! Runs one step at a time, in one session of the engine.

use std::time::{Duration, Instant};

use deskhand_backend::{Progress, millis};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::config::Config;
use deskhand_engine::guard::kill_switch;
use deskhand_engine::{Engine, Home, Session};
use deskhand_protocol::{
    Command, Condition, DEFAULT_TIMEOUT_MS, ElementInfo, Outcome, Request, Surface, Target, verbs,
};
use jiff::Timestamp;

use super::deadline::Deadline;
use super::prompt::Prompt;
use super::{RunOptions, pictures};
use crate::flow::{Flow, Step, Work, command_line};
use crate::report::{ReportFolder, StepRecord, is_failure};

const DRY_RUN_NOTE: &str = "A dry run sent nothing, and this may depend on what it left out.";

pub(super) struct Runner<'a> {
    engine: &'a Engine,
    options: &'a RunOptions<'a>,
    folder: &'a ReportFolder,
    flow_target: Target,
    home: Home,
    /// Removed from the steps' warnings, because the engine repeats them for each command.
    config_warnings: Vec<String>,
    deadline: Deadline,
    pub session: Session,
    /// The surface of the running step.
    surface: Surface,
    /// The most significant action that a dry run has skipped so far.
    withheld: Withheld,
    captures_steps: bool,
    /// The prompts that `close` steps opened, for later steps to answer.
    prompts: Vec<Prompt>,
    /// False for an agent's step, which has no report and checks only its own application, as the session outlasts it.
    is_whole_flow: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Withheld {
    Nothing,
    Input,
    Launch,
}

impl<'a> Runner<'a> {
    pub fn new(
        flow: &Flow,
        engine: &'a Engine,
        options: &'a RunOptions<'a>,
        folder: &'a ReportFolder,
    ) -> Self {
        let deadline = Deadline::start(flow.timeout, options.cancel);
        let mut session = Session::new(options.caller.clone(), deadline.cancel.clone());
        session.stop_reads_too();
        *session.secrets_mut() = flow.secrets.clone();
        if flow.target_lock {
            session.lock_target();
        }
        let captures_steps = folder.captures_steps(flow);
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

    pub fn run_step(&mut self, index: usize, step: &Step, is_last: bool) -> StepRecord {
        self.surface = step.surface;
        let is_a_check = step.work.condition().is_some() || step.work == Work::Sleep;
        if is_a_check && self.withheld > Withheld::Nothing {
            return StepRecord::skipped(Some(DRY_RUN_NOTE));
        }
        let (started_at, started) = (Timestamp::now(), Instant::now());
        let mut record = StepRecord { outcome: self.do_work(index, step), ..StepRecord::default() };
        record.screenshot = pictures::saved(&record.outcome).map(|saved| saved.path.clone());
        if matches!(step.work, Work::Command(Command::Close(_))) && !is_last {
            self.prompts.extend(Prompt::defer(index, step.surface, &mut record.outcome));
        }
        match &record.outcome.error {
            Some(error) if self.withheld == Withheld::Launch && error.is(ErrorType::WindowNotFound) => {
                return StepRecord::skipped(Some(DRY_RUN_NOTE));
            }
            Some(_) if self.withheld > Withheld::Nothing => record.notes.push(DRY_RUN_NOTE.into()),
            Some(_) => {}
            None if self.options.dry_run && !step.work.only_reads() => {
                let withheld = if step.work.opens_window() { Withheld::Launch } else { Withheld::Input };
                self.withheld = self.withheld.max(withheld);
            }
            None => self.follow_up(step, &mut record),
        }
        if self.is_whole_flow
            && record.error().is_none()
            && let Err(error) = self.check_after_step(is_last)
        {
            (record.outcome.success, record.outcome.error) = (false, Some(error));
        }
        record.time = Some((started_at, started.elapsed()));
        let click_capture = self.session.take_click_capture();
        if self.is_whole_flow && self.folder.captures_failures() && record.error().is_some_and(may_capture) {
            match self.capture_failure(index, step) {
                Ok(shot) => pictures::add_failure(&mut record, &shot),
                Err(error) => record.notes.push(format!("No screenshot: {error}")),
            }
        } else if record.screenshot.is_some() {
            record.picture = pictures::of_screenshot(&record.outcome, None);
        } else if self.captures_steps && record.error().is_none() {
            let path = self.folder.screenshot(index, "picture");
            record.picture =
                pictures::of_step(step, &record, click_capture, path, self.engine, &self.session);
        }
        record
    }

    /// Fails a passed step if an application has crashed or, at the last step, if a prompt is still open.
    fn check_after_step(&mut self, is_last: bool) -> Result<()> {
        if !is_last {
            return self.engine.check_applications(&mut self.session);
        }
        self.engine.check_applications_at_last(&mut self.session)?;
        let mut new_session = Session::new(self.options.caller.clone(), self.options.cancel.clone());
        self.prompts.drain(..).try_for_each(|prompt| prompt.check_answered(self.engine, &mut new_session))
    }

    fn do_work(&mut self, index: usize, step: &Step) -> Outcome {
        let command = match &step.work {
            Work::Command(Command::Screenshot(shot)) => {
                verbs::Screenshot { output: self.folder.screenshot(index, "screenshot"), ..shot.clone() }
                    .into()
            }
            Work::Command(command) => command.clone(),
            Work::Launch { command_line, args } => {
                let (program, leading) = command_line::split(command_line, self.options.caller);
                verbs::Launch { program, args: [leading, args.clone()].concat() }.into()
            }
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

    /// Waits for the step's delay, and then checks its assertions.
    fn follow_up(&mut self, step: &Step, record: &mut StepRecord) {
        if step.delay_after_ms > 0
            && let Err(error) = self.pause(Duration::from_millis(step.delay_after_ms.into()))
        {
            record.outcome.error = Some(error);
            return;
        }
        if self.withheld > Withheld::Nothing {
            return;
        }
        for assertion in &step.assertions {
            let command = Command::Assert(assertion.condition.clone().into());
            let outcome = self.execute(command, self.application_of(step), assertion.timeout_ms, None);
            let is_last = outcome.error.as_ref().is_some_and(|error| self.ends_the_flow(error));
            record.assertions.push(outcome);
            if is_last {
                break;
            }
        }
    }

    fn target_of(&self, step: &Step) -> Target {
        let title = match step.work.condition() {
            // The step waits for this title, so no window may have it yet.
            Some(Condition::WindowTitle { expected, .. }) => {
                step.window_title.clone().filter(|title| *title != expected)
            }
            _ => step.window_title.clone(),
        };
        Target { title, ..self.application_of(step) }
    }

    /// The step's target without its window, which the step may have closed.
    fn application_of(&self, step: &Step) -> Target {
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

    fn timeout(&self, given_ms: Option<u32>, default_ms: u64) -> Duration {
        Duration::from_millis(given_ms.map(u64::from).or(self.options.timeout_ms).unwrap_or(default_ms))
    }

    fn execute(
        &mut self,
        command: Command,
        target: Target,
        timeout_ms: Option<u32>,
        description: Option<String>,
    ) -> Outcome {
        if let Some(overrun) = self.deadline.overrun() {
            return Outcome::failure(command.verb(), overrun);
        }
        let timeout = self.deadline.shorten(self.timeout(timeout_ms, command.default_timeout_ms()));
        let request = Request {
            timeout_ms: millis(timeout),
            surface: self.surface,
            route: self.options.route,
            dry_run: self.options.dry_run,
            description,
            ..Request::new(command, target)
        };
        let mut outcome = self.engine.execute(&request, &mut self.session);
        outcome.warnings.retain(|warning| !self.config_warnings.contains(warning));
        outcome.error = outcome.error.map(|error| self.attribute_to_deadline(error));
        outcome
    }

    /// Turns an error that the deadline caused into the flow's `timeout`, and keeps its details.
    fn attribute_to_deadline(&self, mut error: Error) -> Error {
        let cut_short = is_failure(error.kind) || (error.is(ErrorType::Stopped) && self.check_stop().is_ok());
        if let Some(overrun) = self.deadline.overrun().filter(|_| cut_short) {
            error.message = format!("{overrun} {error}");
            (error.kind, error.hint) = (overrun.kind, overrun.hint.clone());
        }
        error
    }

    fn pause(&self, time: Duration) -> Result<()> {
        let home = self.home.clone();
        let progress = Progress::new(time, self.options.cancel.clone());
        let shortened = self.deadline.shorten(time);
        progress.with_stop_check(move || kill_switch::check(&home)).pause(shortened)?;
        self.deadline.overrun().filter(|_| shortened < time).map_or(Ok(()), Err)
    }

    /// A screenshot of the step's application. If that has no window, the desktop is captured where allowed.
    fn capture_failure(&self, index: usize, step: &Step) -> Result<Outcome> {
        let path = self.folder.screenshot(index, "failure");
        let request = |target| {
            let command = verbs::Screenshot { output: path.clone(), ..Default::default() };
            Request { timeout_ms: 0, surface: step.surface, ..Request::new(command, target) }
        };
        let (caller, cancel) = (self.options.caller, self.options.cancel);
        let target = self.application_of(step);
        let has_application = target != Target::default()
            || step.surface != Surface::Desktop
            || self.session.application().is_some();
        // Past the deadline the flow's own session is cancelled.
        let mut capture_session = self.session.continued(caller.clone(), cancel.clone());
        if has_application && self.folder.avoids_secrets() {
            pictures::check_no_secret_shows(request(target.clone()), self.engine, &mut capture_session)?;
        }
        let mut shot = has_application.then(|| self.engine.execute(&request(target), &mut capture_session));
        let is_missing = |error: &Error| is_failure(error.kind) || error.is(ErrorType::InvalidParameter);
        let has_no_window = |shot: &Outcome| shot.error.as_ref().is_some_and(is_missing);
        if shot.as_ref().is_none_or(has_no_window) && self.folder.captures_desktop(caller) {
            let mut new_session = Session::new(caller.clone(), cancel.clone());
            shot = Some(self.engine.execute(&request(Target::default()), &mut new_session));
        }
        let mut shot =
            shot.ok_or_else(|| ErrorType::WindowNotFound.because("The flow has no application yet."))?;
        shot.error.take().map_or(Ok(shot), Err)
    }
}

/// An application that a guard has refused is not captured either.
fn may_capture(error: &Error) -> bool {
    use ErrorType::*;
    !matches!(
        error.kind,
        NotAllowed | TargetLockViolation | Stopped | NoDesktop | BrowserUnavailable | PageCrashed
    )
}
