//! The methods: every verb, and a few of the protocol's own.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use deskhand_backend::Cancel;
use deskhand_base::text::excerpt;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_client::{Connection, Defaults};
use deskhand_engine::guard::secrets::Secrets;
use deskhand_engine::{Home, Session};
use deskhand_flow::suite::files;
use deskhand_flow::{Inputs, Journal, Pictures, Purpose, ReportFolder, RunOptions};
use deskhand_os::lock;
use deskhand_protocol::{Definition, Outcome, Request, Surface, verbs};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::call::{Call, invalid};

pub struct Server {
    connection: Connection,
    defaults: Defaults,
    /// By process. Each knows how its application has been driven, and so whether an exit is a crash.
    sessions: Mutex<HashMap<u32, Session>>,
    secrets: Mutex<Secrets>,
    journal: Mutex<Option<Arc<Journal>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Secret {
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct FlowRun {
    path: Option<PathBuf>,
    flow: Option<Value>,
    #[serde(default)]
    variables: BTreeMap<String, String>,
    row: Option<u32>,
    report_dir: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ReportStart {
    name: String,
    report_dir: Option<PathBuf>,
    #[serde(default)]
    pictures: Pictures,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ReportEnd {
    /// Why the test failed.
    failure: Option<String>,
    error_type: Option<ErrorType>,
    #[serde(default)]
    keep_passed: bool,
}

impl Server {
    pub fn new(connection: Connection, defaults: Defaults) -> Self {
        Self {
            connection,
            defaults,
            sessions: Mutex::default(),
            secrets: Mutex::default(),
            journal: Mutex::default(),
        }
    }

    pub fn answer(&self, call: Call, cancel: &Cancel) -> Result<Value> {
        match call.method.as_str() {
            "attach" => self.attach(&call, cancel),
            "keep_secret" => {
                lock(&self.secrets).add(&call.own::<Secret>()?.text);
                Ok(json!({}))
            }
            "run_flow" => self.run_flow(&call, cancel),
            "begin_report" => self.begin_report(call.own()?),
            "end_report" => self.end_report(call.own()?, cancel),
            "screenshot" if !call.params.contains_key("output") => self.screenshot(call, cancel),
            _ => self.verb(&call, cancel).map(|outcome| json!(outcome)),
        }
    }

    pub fn end(&self, ends_launched: bool) {
        let left = "The client went away before it ended this report.".to_owned();
        let _ = self.end_report(
            ReportEnd { failure: Some(left), error_type: Some(ErrorType::Stopped), keep_passed: false },
            &Cancel::default(),
        );
        if ends_launched {
            self.connection.engine.end_launched();
        }
    }

    /// A copy, so that one call's wait does not hold up another.
    fn session(&self, pid: Option<u32>, cancel: &Cancel) -> Session {
        let (caller, cancel) = (self.connection.caller.clone(), cancel.clone());
        let mut session = match pid
            .and_then(|pid| Some(lock(&self.sessions).get(&pid)?.continued(caller.clone(), cancel.clone())))
        {
            Some(session) => session,
            None => Session::new(caller, cancel),
        };
        session.secrets_mut().add_all(&lock(&self.secrets));
        session
    }

    fn verb(&self, call: &Call, cancel: &Cancel) -> Result<Outcome> {
        let verb = Definition::named(&call.method)
            .ok_or_else(|| invalid(format!("There is no method {}.", excerpt(&call.method, 40))))?;
        let request = call.request(verb.command(call.params.clone())?, &self.defaults)?;
        let (engine, journal) = (&self.connection.engine, lock(&self.journal).clone());
        let mut session = self.session(request.target.pid, cancel);
        let outcome = match journal {
            Some(journal) => journal.execute(&request, engine, &mut session),
            None => engine.execute(&request, &mut session),
        };
        lock(&self.secrets).add_all(session.secrets_mut());
        let opened =
            outcome.window.as_ref().filter(|_| request.command.opens_window()).map(|info| info.window.pid);
        if let Some(pid) = opened.or(request.target.pid).filter(|_| request.surface == Surface::Desktop) {
            lock(&self.sessions).insert(pid, session);
        }
        Ok(outcome)
    }

    /// With no file to write, the picture is in the reply.
    fn screenshot(&self, mut call: Call, cancel: &Cancel) -> Result<Value> {
        let failed = |error: std::io::Error| {
            ErrorType::InternalError.because(format!("The picture has no temporary file: {error}."))
        };
        let folder = tempfile::tempdir().map_err(failed)?;
        let file = folder.path().join("picture.png");
        call.params.insert("output".into(), json!(file.to_string_lossy()));
        let outcome = self.verb(&call, cancel)?;
        let mut reply = json!(outcome);
        if outcome.success {
            (reply["path"], reply["png"]) =
                (Value::Null, BASE64_STANDARD.encode(std::fs::read(file).map_err(failed)?).into());
        }
        Ok(reply)
    }

    fn attach(&self, call: &Call, cancel: &Cancel) -> Result<Value> {
        let request: Request = call.request(verbs::Windows {}.into(), &self.defaults)?;
        let (window, process) =
            self.connection.engine.await_application(&request, &mut self.session(None, cancel))?;
        Ok(json!({"pid": window.pid, "processName": process.name}))
    }

    fn reports(&self, given: Option<PathBuf>) -> PathBuf {
        let caller = &self.connection.caller;
        given.map_or_else(|| Home::of(caller).reports(), |folder| caller.resolve(&folder))
    }

    fn run_flow(&self, call: &Call, cancel: &Cancel) -> Result<Value> {
        let (Connection { engine, caller, .. }, run) = (&self.connection, call.own::<FlowRun>()?);
        let file = run.path.map(|path| caller.resolve(&path));
        let (bytes, name) = match (&file, &run.flow) {
            (Some(file), None) => {
                (files::read(file)?, file.file_stem().unwrap_or_default().to_string_lossy())
            }
            (None, Some(flow)) => (flow.to_string().into_bytes(), "flow".into()),
            _ => return Err(invalid("run_flow takes either \"path\" or \"flow\".".into())),
        };
        let rows = run.row.as_ref().map(std::slice::from_ref);
        let reading = deskhand_flow::read(
            &bytes,
            &Inputs {
                file: file.as_deref(),
                rows,
                ..Inputs::new(&name, &run.variables, caller, Purpose::Run)
            },
        );
        let errors: Vec<_> = reading
            .faults
            .iter()
            .filter(|fault| fault.is_error())
            .map(|fault| format!("{name}:{fault}"))
            .collect();
        let mut tests =
            reading.value.ok_or_else(|| ErrorType::InvalidParameter.because(errors.join("\n")))?;
        if tests.is_empty() {
            return Err(ErrorType::InvalidParameter.because("The flow's data has no such row."));
        }
        tests.iter_mut().for_each(|test| test.keep_secrets(&lock(&self.secrets)));
        let (reports, Defaults { timeout_ms, dry_run, .. }) = (self.reports(run.report_dir), &self.defaults);
        let (target, timeout_ms, route) =
            (call.target(), call.timeout_ms.or(*timeout_ms), call.route(&self.defaults));
        let options = RunOptions {
            caller,
            cancel,
            target,
            timeout_ms,
            route,
            dry_run: *dry_run,
            updated_baselines: None,
        };
        let (report, _) = deskhand_flow::run_each(&tests, |flow| {
            let folder = ReportFolder::create(&reports, flow)?;
            let report = deskhand_flow::run(flow, engine, &options, &folder, &mut |_| {});
            folder.save(&report).map(|()| report)
        })?;
        Ok(
            json!({"report": report, "text": deskhand_flow::lines::flow(&report), "htmlPath": report.html_path()}),
        )
    }

    fn begin_report(&self, start: ReportStart) -> Result<Value> {
        let name = lock(&self.secrets).mask(&start.name);
        let journal =
            Journal::begin(&name, &self.reports(start.report_dir), start.pictures, &self.connection.engine)?;
        lock(&self.journal).replace(Arc::new(journal)).inspect(|earlier| earlier.discard());
        Ok(json!({}))
    }

    /// Fails if an application has crashed unnoticed.
    fn end_report(&self, end: ReportEnd, cancel: &Cancel) -> Result<Value> {
        let journal =
            lock(&self.journal).take().ok_or_else(|| invalid("No report has been begun.".into()))?;
        let failure: Option<Error> =
            end.failure.map(|message| end.error_type.unwrap_or(ErrorType::NotApplied).because(message));
        let crash = failure.is_none().then(|| {
            let mut sessions = lock(&self.sessions);
            sessions.values_mut().find_map(|session| {
                session.set_cancel(cancel.clone());
                self.connection.engine.check_applications_at_last(session).err()
            })
        });
        let crash = crash.flatten();
        if failure.is_none() && crash.is_none() && !end.keep_passed {
            journal.discard();
            return Ok(json!({}));
        }
        let page = journal.finish(failure.or(crash.clone()), &mut self.session(None, cancel))?.html_path();
        crash.map_or_else(
            || Ok(json!({"htmlPath": page})),
            |crash| Err(crash.with_hint(format!("Its report is {}", page.display()))),
        )
    }
}
