//! Validating and running the flow in the page's editor.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use deskhand_base::Result;
use deskhand_client::{Desktop, Setup};
use deskhand_engine::guard::kill_switch;
use deskhand_flow::{Flow, Inputs, Purpose, ReportFolder, RunOptions, StepReport};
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
    /// Returns the flow, if it is valid, and the reply that lists its faults.
    fn read(&self, app: &App, purpose: Purpose) -> (Option<Flow>, Reply) {
        let inputs = Inputs { name: "flow", variables: &self.variables, caller: &app.setup.caller, purpose };
        let reading = deskhand_flow::read(self.text.as_bytes(), &inputs);
        let reply = json!({"steps": reading.value.as_ref().map(Flow::step_count), "faults": reading.faults});
        (reading.value, Reply::Json(reply))
    }
}

pub fn validate(app: &App, call: &Call) -> Result<Reply> {
    Ok(call.arguments::<Draft>()?.read(app, Purpose::Validate).1)
}

/// Replies as `validate` does, once the run has begun. The run continues if the page closes.
pub fn run(app: &App, call: &Call) -> Result<Reply> {
    let draft: Draft = call.arguments()?;
    let (flow, reply) = draft.read(app, Purpose::Run);
    let Some(flow) = flow else { return Ok(reply) };
    kill_switch::check(&app.home)?;
    let running = app.run.begin("A flow is running already.")?;
    let folder = ReportFolder::create(&app.home.reports(), &flow)?;
    let (activity, caller, defaults) = (app.run.clone(), app.setup.caller.clone(), &app.setup.defaults);
    let desktop = if draft.headless { Desktop::Private } else { Desktop::Shared };
    let setup = Setup { desktop, ..defaults.setup.clone() };
    let (timeout_ms, route, dry_run) =
        (defaults.timeout_ms, defaults.route, defaults.dry_run || draft.dry_run);
    activity.clear();
    activity.push(json!({"began": {"name": flow.name(), "steps": flow.step_count()}}));
    spawn("flow", move || {
        let connection = setup.open_for_flow(&caller, flow.needs_desktop());
        let report = match &connection {
            Ok(connection) => {
                let (caller, cancel, target) = (&connection.caller, &running.cancel, Default::default());
                let options = RunOptions { caller, cancel, target, timeout_ms, route, dry_run };
                let on_step = &mut |step: &StepReport| activity.push(json!({"step": step}));
                deskhand_flow::run(&flow, &connection.engine, &options, &folder, on_step)
            }
            Err(error) => deskhand_flow::not_started(&flow, error.clone(), &folder),
        };
        let unsaved = folder.save(&report).err();
        let name = report.report_path.parent().and_then(Path::file_name).map(OsStr::to_string_lossy);
        activity.push(json!({"ended": {"name": name, "report": report, "unsaved": unsaved}}));
        // Shutdown waits for `running`, so a private desktop must be closed before that is dropped.
        drop(connection);
        drop(running);
    })?;
    Ok(reply)
}
