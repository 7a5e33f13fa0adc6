//! One step at a time, in one session of the engine.

use std::time::{Duration, Instant};

use deskhand_backend::{Progress, millis};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::config::Config;
use deskhand_engine::guard::kill_switch;
use deskhand_engine::guard::secrets::Secrets;
use deskhand_engine::{Engine, Home, Session};
use deskhand_protocol::{Command, Condition, DEFAULT_TIMEOUT_MS, Outcome, Request, Surface, Target, verbs};
use jiff::Timestamp;

use super::deadline::Deadline;
use super::prompt::Prompt;
use super::{RunOptions, StepRecord, is_failure, pictures};
use crate::command_line;
use crate::flow::{Flow, Step, Work};
use crate::report::ReportFolder;

const DRY_RUN_NOTE: &str = "A dry run sent nothing, and this may depend on what it left out.";

pub(super) struct Runner<'a> {
    engine: &'a Engine,
    options: &'a RunOptions<'a>,
    folder: &'a ReportFolder,
    flow_target: Target,
    home: Home,
    /// The engine repeats them for each command, and they belong to no step.
    config_warnings: Vec<String>,
    deadline: Deadline,
    session: Session,
    /// That of the step that is running.
    surface: Surface,
    /// What a dry run has left out so far.
    withheld: Withheld,
    pictures_failures: bool,
    pictures_steps: bool,
    /// Those that `close` steps have left for later steps to answer.
    prompts: Vec<Prompt>,
    /// An agent's session lasts, and a call answers only for its own application.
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
        let mut session = Session::new(options.caller.clone(), deadline.cancel());
        session.stop_reads_too();
        *session.secrets_mut() = flow.secrets.clone();
        if flow.target_lock {
            session.lock_target();
        }
        let pictures_steps = folder.pictures_steps(flow);
        if pictures_steps {
            session.capture_click_targets();
        }
        if !folder.pictures_desktop(options.caller) {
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
            pictures_failures: folder.pictures_failures(),
            pictures_steps,
            prompts: Vec::new(),
            is_whole_flow: true,
        }
    }

    /// Goes on from an agent's earlier calls. There is no report for a failure's screenshot to go with.
    pub fn continuing(mut self, earlier: &Session) -> Self {
        let mut session = earlier.continued(self.options.caller.clone(), self.deadline.cancel());
        session.stop_reads_too();
        session.secrets_mut().add_all(self.session.secrets_mut());
        (self.session, self.pictures_failures, self.pictures_steps) = (session, false, false);
        self.is_whole_flow = false;
        self
    }

    pub fn into_session(self) -> Session {
        self.session
    }

    pub fn secrets(&mut self) -> &Secrets {
        self.session.secrets_mut()
    }

    pub fn check_stop(&self) -> Result<()> {
        self.options.cancel.check().and_then(|()| kill_switch::check(&self.home))
    }

    /// Going on after a guard has spoken would defeat it, and going on without a desktop or time is no use.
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
            self.prompts.extend(Prompt::put_off(index, step.surface, &mut record.outcome));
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
            && let Err(error) = self.check_aftermath(is_last)
        {
            (record.outcome.success, record.outcome.error) = (false, Some(error));
        }
        record.time = Some((started_at, started.elapsed()));
        let aimed = self.session.take_click_capture();
        if self.pictures_failures && record.error().is_some_and(can_be_pictured) {
            match self.picture_failure(index, step) {
                Ok(shot) => pictures::add_failure(&mut record, &shot),
                Err(error) => record.notes.push(format!("No screenshot: {error}")),
            }
        } else if record.screenshot.is_some() {
            record.picture = pictures::of_screenshot(&record.outcome, None);
        } else if self.pictures_steps && record.error().is_none() {
            let path = self.folder.screenshot(index, "picture");
            record.picture = pictures::of_step(step, &record, aimed, path, self.engine, &self.session);
        }
        record
    }

    /// What a step that has passed must also answer for: a crash meanwhile, and at the end a prompt left open.
    fn check_aftermath(&mut self, is_last: bool) -> Result<()> {
        if !is_last {
            return self.engine.check_applications(&mut self.session);
        }
        self.engine.check_applications_at_last(&mut self.session)?;
        let mut stranger = Session::new(self.options.caller.clone(), self.options.cancel.clone());
        self.prompts.drain(..).try_for_each(|prompt| prompt.check_answered(self.engine, &mut stranger))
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
        if let Some(text) = step.work.typed_text()
            && outcome
                .element
                .as_ref()
                .is_some_and(|field| field.states.iter().any(|state| state == "password"))
        {
            self.session.secrets_mut().add(text);
        }
        outcome
    }

    /// The delay, and then the assertions.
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
            // The title is what it waits for, and no window need have it yet.
            Some(Condition::WindowTitle { expected, .. }) => {
                step.window_title.clone().filter(|title| *title != expected)
            }
            _ => step.window_title.clone(),
        };
        Target { title, ..self.application_of(step) }
    }

    /// Without the step's window, which the step may have closed.
    fn application_of(&self, step: &Step) -> Target {
        let moves_on = step.work.opens_window()
            || (matches!(step.work, Work::Command(Command::Activate(_))) && step.window_title.is_some());
        match &step.app {
            Some(app) => Target { app: Some(app.clone()), ..Target::default() },
            // The session's current application is the one that the step went to.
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
        outcome.error = outcome.error.map(|error| self.blame_deadline(error));
        outcome
    }

    /// What the deadline cut short is the flow's `timeout`, and keeps what it had found by then.
    fn blame_deadline(&self, mut error: Error) -> Error {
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

    /// Of the step's application, or of a private desktop if that has no window.
    fn picture_failure(&self, index: usize, step: &Step) -> Result<Outcome> {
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
        let mut onlooker = self.session.continued(caller.clone(), cancel.clone());
        if has_application && self.folder.avoids_secrets() {
            pictures::check_no_secret_shows(request(target.clone()), self.engine, &mut onlooker)?;
        }
        let mut shot = has_application.then(|| self.engine.execute(&request(target), &mut onlooker));
        let has_no_window = |shot: &Outcome| {
            shot.error
                .as_ref()
                .is_some_and(|error| is_failure(error.kind) || error.is(ErrorType::InvalidParameter))
        };
        if shot.as_ref().is_none_or(has_no_window) && self.folder.pictures_desktop(caller) {
            let mut stranger = Session::new(caller.clone(), cancel.clone());
            shot = Some(self.engine.execute(&request(Target::default()), &mut stranger));
        }
        let mut shot =
            shot.ok_or_else(|| ErrorType::WindowNotFound.because("The flow has no application yet."))?;
        shot.error.take().map_or(Ok(shot), Err)
    }
}

/// What a guard keeps deskhand away from is not photographed either.
fn can_be_pictured(error: &Error) -> bool {
    use ErrorType::*;
    !matches!(
        error.kind,
        NotAllowed | TargetLockViolation | Stopped | NoDesktop | BrowserUnavailable | PageCrashed
    )
}
