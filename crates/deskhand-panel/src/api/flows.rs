//! Validating and running the flow in the page's editor.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use deskhand_base::{ErrorType, Result};
use deskhand_client::{Desktop, Setup};
use deskhand_engine::guard::kill_switch;
use deskhand_flow::{Flow, Inputs, Purpose, ReportFolder, RunOptions, StepReport};
use deskhand_os::spawn;
use serde::Deserialize;
use serde_json::{Value, json};

use super::activity::Running;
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
    desktop: Option<String>,
}

impl Draft {
    /// Returns the flow's tests, and the reply that lists its faults and the variables that a person must give.
    fn read(&self, app: &App, purpose: Purpose) -> (Result<Vec<Flow>>, Value) {
        let reading = deskhand_flow::read(
            self.text.as_bytes(),
            &Inputs::new("flow", &self.variables, &app.setup.caller, purpose),
        );
        let first = reading.value.iter().flatten().next();
        let inputs = first.map(|flow| {
            // A column of the data wins over what a person gives.
            let is_open = |name: &&str| flow.given(name) == self.variables.get(*name).map(String::as_str);
            flow.inputs().filter(is_open).collect::<Vec<_>>()
        });
        let reply =
            json!({"steps": first.map(Flow::step_count), "variables": inputs, "faults": reading.faults});
        let invalid = || {
            let fault = reading.faults.iter().find(|fault| fault.is_error());
            let cause =
                fault.map(|fault| format!(" Line {}: {}", fault.line, fault.message)).unwrap_or_default();
            ErrorType::InvalidParameter
                .because(format!("The flow has an error.{cause}"))
                .with_hint("All of its faults are listed under the editor.")
        };
        (reading.value.ok_or_else(invalid), reply)
    }
}

pub fn validate(app: &App, call: &Call) -> Result<Reply> {
    Ok(Reply::Json(call.arguments::<Draft>()?.read(app, Purpose::Validate).1))
}

/// Replies as `validate` does, with the `round` of events that tell of the run. A refusal is such an event too, so that
/// it replaces the last result in every tab. The run continues if the page closes.
pub fn run(app: &App, call: &Call) -> Result<Reply> {
    let draft: Draft = call.arguments()?;
    let (tests, mut reply) = draft.read(app, Purpose::Run);
    let running = app.run.begin("A flow is running already.")?;
    reply["round"] = app.run.clear().into();
    if let Err(error) = tests.and_then(|tests| start(app, &draft, tests, running)) {
        app.run.push(json!({"refused": error}));
    }
    Ok(Reply::Json(reply))
}

fn start(app: &App, draft: &Draft, tests: Vec<Flow>, running: Running) -> Result<()> {
    kill_switch::check(&app.home)?;
    let reports = app.home.reports();
    // The first folder is made here, so that the page is told if reports cannot be saved.
    let mut first_folder = tests.first().map(|flow| ReportFolder::create(&reports, flow)).transpose()?;
    let (activity, caller, defaults) = (app.run.clone(), app.setup.caller.clone(), &app.setup.defaults);
    let desktop = if draft.headless {
        Desktop::Private
    } else {
        draft.desktop.clone().map_or(Desktop::Shared, Desktop::Named)
    };
    let setup = Setup { desktop, ..defaults.setup.clone() };
    let (timeout_ms, route, dry_run) =
        (defaults.timeout_ms, defaults.route, defaults.dry_run || draft.dry_run);
    spawn("flow", move || {
        let ran = deskhand_flow::run_each(&tests, |flow| {
            let began = json!({"name": flow.name(), "steps": flow.step_count(), "rows": tests.len(), "dryRun": dry_run});
            activity.push(json!({"began": began}));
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
            let unsaved = folder.save(&report).err();
            let name = report.report_path.parent().and_then(Path::file_name).map(OsStr::to_string_lossy);
            activity.push(json!({"ended": {"name": name, "report": report, "unsaved": unsaved}}));
            Ok(report)
        });
        if let Err(error) = ran {
            activity.push(json!({"failed": error}));
        }
        // Shutdown waits for `running`, so a private desktop must be closed before that is dropped.
        drop(running);
    })?;
    Ok(())
}
