//! The report of commands that a program sends one at a time, such as a Python test or a WebDriver session.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use deskhand_backend::Cancel;
use deskhand_base::{Error, Result};
use deskhand_engine::guard::secrets::Secrets;
use deskhand_engine::{Engine, Session};
use deskhand_os::lock;
use deskhand_protocol::{Outcome, Request, Surface};
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{pictures, timeline};
use crate::flow::{Flow, Step, Work, Written};
use crate::report::{HTML_FILE, Pictures, Report, ReportFolder, RunRecord, StepRecord};

/// Of a longer run, the report has the last steps.
const MOST_STEPS: usize = 2_000;

pub struct Journal {
    name: String,
    folder: ReportFolder,
    state: Mutex<State>,
}

struct State {
    record: RunRecord,
    secrets: Secrets,
    /// How many steps have begun.
    count: usize,
}

impl Journal {
    pub fn begin(name: &str, reports: &Path, pictures: Pictures, engine: &Engine) -> Result<Self> {
        let folder = ReportFolder::create(reports, &Flow { name: name.to_owned(), ..Flow::default() })?;
        let record = RunRecord {
            is_scripted: true,
            ..RunRecord::start(engine.about(), engine.backend_name(Surface::Web), false)
        };
        let state = Mutex::new(State { record, secrets: Secrets::default(), count: 0 });
        Ok(Self { name: name.to_owned(), folder: folder.with_pictures(pictures), state })
    }

    /// Runs `request` and adds it as a step. A read that works gets no picture, since programs make many.
    pub fn execute(&self, request: &Request, engine: &Engine, session: &mut Session) -> Outcome {
        self.add(request, engine, session, |session| engine.execute(request, session))
    }

    /// Like `execute`, for work that is no single command. `request` describes it.
    pub fn add(
        &self,
        request: &Request,
        engine: &Engine,
        session: &mut Session,
        work: impl FnOnce(&mut Session) -> Outcome,
    ) -> Outcome {
        let index = {
            let mut state = lock(&self.state);
            state.count += 1;
            state.count - 1
        };
        let step = step_of(request, index);
        let is_pictured = self.folder.captures_steps(session.secrets_mut()) && !step.work.only_reads();
        if is_pictured {
            session.capture_click_targets();
        }
        if !self.folder.captures_desktop(session.caller()) {
            session.capture_only_target();
        }
        let (started_at, started) = (Timestamp::now(), Instant::now());
        let outcome = work(session);
        let time = Some((started_at, started.elapsed()));
        let mut record = StepRecord { outcome: outcome.clone(), time, ..StepRecord::default() };
        let is_password =
            outcome.element.iter().flat_map(|field| &field.states).any(|state| state == "password");
        step.work.typed_text().filter(|_| is_password).inspect(|text| lock(&self.state).secrets.add(text));
        let click_capture = session.take_click_capture();
        match &outcome.error {
            Some(error) if self.folder.captures_failures() && pictures::may_capture(error) => {
                let path = self.folder.screenshot(index, "failure");
                match pictures::of_failure(request, &path, engine, &self.folder, session, &Cancel::default())
                {
                    Ok(shot) => pictures::add_failure(&mut record, &shot),
                    Err(error) => record.notes.push(format!("No screenshot: {error}")),
                }
            }
            None if is_pictured => {
                let path = self.folder.screenshot(index, "picture");
                record.picture =
                    pictures::of_step(&step, request, &record, click_capture, path, engine, session);
            }
            _ => {}
        }
        let mut state = lock(&self.state);
        state.secrets.add_all(session.secrets_mut());
        state.record.steps.push((Arc::new(step), record));
        if state.record.steps.len() > MOST_STEPS {
            let (_, oldest) = state.record.steps.remove(0);
            let _ = oldest.picture.map(|picture| std::fs::remove_file(picture.path));
        }
        outcome
    }

    /// Saves the report. With an `error` the run has failed.
    pub fn finish(&self, error: Option<Error>, session: &mut Session) -> Result<Report> {
        let mut state = lock(&self.state);
        state.record.fatal_error = error;
        state.secrets.add_all(session.secrets_mut());
        let flow = Flow { name: self.name.clone(), ..Flow::default() };
        let report = Report::new(&flow, &state.record, &self.folder, &state.secrets);
        timeline::record(&report, session.caller());
        self.folder.save(&report).map(|()| report)
    }

    /// Where `finish` saves the page.
    pub fn html_path(&self) -> PathBuf {
        self.folder.report_file().with_file_name(HTML_FILE)
    }

    pub fn discard(&self) {
        self.folder.discard();
    }
}

fn step_of(request: &Request, index: usize) -> Step {
    let action = request.command.definition().action.as_str();
    let given = request.command.given().into_iter().map(|(argument, value)| (argument.name.clone(), value));
    let source: Map<_, _> = std::iter::once(("action".to_owned(), action.into())).chain(given).collect();
    Step {
        number: index as u32 + 1,
        action,
        work: Work::Command(request.command.clone()),
        surface: request.surface,
        selector: request.command.selector().map(str::to_owned),
        description: request.description.clone(),
        app: None,
        window_title: None,
        timeout_ms: None,
        delay_after_ms: 0,
        assertions: Vec::new(),
        section: None,
        is_optional: false,
        skip: None,
        save: None,
        source: Value::Object(source).to_string(),
        written: Written::default(),
        scope: Arc::default(),
        awaited: Default::default(),
    }
}
