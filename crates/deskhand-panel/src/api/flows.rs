//! Validating and running the flow in the page's editor.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use deskhand_base::{Error, Result};
use deskhand_client::{Desktop, Setup};
use deskhand_engine::guard::kill_switch;
use deskhand_flow::{Flow, Inputs, Purpose, Report, ReportFolder, RunOptions, StepReport};
use deskhand_os::spawn;
use serde::Deserialize;
use serde_json::json;

use super::{App, Call, Reply};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Draft {
    text: String,
    #[serde(default)]
    variables: BTreeMap<String, String>,
    #[serde(default)]
    dry_run: bool,
    #[serde(default)]
    headless: bool,
}

impl Draft {
    /// Returns the flow's tests, if it is valid, and the reply that lists its faults.
    fn read(&self, app: &App, purpose: Purpose) -> (Option<Vec<Flow>>, Reply) {
        let reading = deskhand_flow::read(
            self.text.as_bytes(),
            &Inputs::new("flow", &self.variables, &app.setup.caller, purpose),
        );
        let steps = reading.value.iter().flatten().next().map(Flow::step_count);
        let reply = json!({"steps": steps, "faults": reading.faults});
        (reading.value, Reply::Json(reply))
    }
}

pub fn validate(app: &App, call: &Call) -> Result<Reply> {
    Ok(call.arguments::<Draft>()?.read(app, Purpose::Validate).1)
}

/// Replies as `validate` does, once the run has begun. The run continues if the page closes.
pub fn run(app: &App, call: &Call) -> Result<Reply> {
    let draft: Draft = call.arguments()?;
    let (tests, reply) = draft.read(app, Purpose::Run);
    let Some(tests) = tests else { return Ok(reply) };
    kill_switch::check(&app.home)?;
    let running = app.run.begin("A flow is running already.")?;
    let reports = app.home.reports();
    // The first folder is made here, so that the page is told if reports cannot be saved.
    let mut first_folder = tests.first().map(|flow| ReportFolder::create(&reports, flow)).transpose()?;
    let (activity, caller, defaults) = (app.run.clone(), app.setup.caller.clone(), &app.setup.defaults);
    let desktop = if draft.headless { Desktop::Private } else { Desktop::Shared };
    let setup = Setup { desktop, ..defaults.setup.clone() };
    let (timeout_ms, route, dry_run) =
        (defaults.timeout_ms, defaults.route, defaults.dry_run || draft.dry_run);
    activity.clear();
    spawn("flow", move || {
        let ended = |report: &Report, unsaved: Option<Error>| {
            let name = report.report_path.parent().and_then(Path::file_name).map(OsStr::to_string_lossy);
            activity.push(json!({"ended": {"name": name, "report": report, "unsaved": unsaved}}));
        };
        let ran = deskhand_flow::run_each(&tests, |flow| {
            activity.push(json!({"began": {"name": flow.name(), "steps": flow.step_count()}}));
            let folder = first_folder.take().map_or_else(|| ReportFolder::create(&reports, flow), Ok)?;
            let connection = setup.open_for_flow(&caller, flow.needs_desktop());
            let report = match &connection {
                Ok(connection) => {
                    let (caller, cancel, target) = (&connection.caller, &running.cancel, Default::default());
                    let options = RunOptions {
                        caller,
                        cancel,
                        target,
                        timeout_ms,
                        route,
                        dry_run,
                        updated_baselines: None,
                    };
                    let on_step = &mut |step: &StepReport| activity.push(json!({"step": step}));
                    deskhand_flow::run(flow, &connection.engine, &options, &folder, on_step)
                }
                Err(error) => deskhand_flow::not_started(flow, error.clone(), &folder),
            };
            ended(&report, folder.save(&report).err());
            Ok(report)
        });
        // The page stays on the row that failed, and not on the last.
        match ran {
            Ok((decisive, all)) if !decisive.success && all.last() != Some(&decisive) => {
                ended(&decisive, None)
            }
            Ok(_) => {}
            Err(error) => activity.push(json!({"failed": error})),
        }
        // Shutdown waits for `running`, so a private desktop must be closed before that is dropped.
        drop(running);
    })?;
    Ok(reply)
}
