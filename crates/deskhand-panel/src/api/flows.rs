//! Validating and running the flow in the page's editor.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use deskhand_base::Result;
use deskhand_client::{Desktop, Setup};
use deskhand_engine::guard::kill_switch;
use deskhand_flow::{Flow, Inputs, Purpose, ReportFolder, RunOptions, StepReport};
use deskhand_json::Fault;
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
    fn read(&self, app: &App, purpose: Purpose) -> (Option<Flow>, Vec<Fault>) {
        let inputs = Inputs { name: "flow", variables: &self.variables, caller: &app.setup.caller, purpose };
        let reading = deskhand_flow::read(self.text.as_bytes(), &inputs);
        (reading.value, reading.faults)
    }
}

fn verdict(flow: Option<&Flow>, faults: &[Fault]) -> Reply {
    Reply::Json(json!({"steps": flow.map(Flow::step_count), "faults": faults}))
}

pub fn validate(app: &App, call: &Call) -> Result<Reply> {
    let (flow, faults) = call.arguments::<Draft>()?.read(app, Purpose::Validate);
    Ok(verdict(flow.as_ref(), &faults))
}

/// Replies as `validate` does, once the run has begun. It goes on whatever becomes of the page.
pub fn run(app: &App, call: &Call) -> Result<Reply> {
    let draft: Draft = call.arguments()?;
    let (flow, faults) = draft.read(app, Purpose::Run);
    let reply = verdict(flow.as_ref(), &faults);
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
    activity.tell(json!({"began": {"name": flow.name(), "steps": flow.step_count()}}));
    spawn("flow", move || {
        let connection = setup.open_for_flow(&caller, flow.needs_desktop());
        let report = match &connection {
            Ok(connection) => {
                let (caller, cancel, target) = (&connection.caller, &running.cancel, Default::default());
                let options = RunOptions { caller, cancel, target, timeout_ms, route, dry_run };
                let on_step = &mut |step: &StepReport| activity.tell(json!({"step": step}));
                deskhand_flow::run(&flow, &connection.engine, &options, &folder, on_step)
            }
            Err(error) => deskhand_flow::not_started(&flow, error.clone(), &folder),
        };
        let unsaved = folder.save(&report).err();
        let name = report.report_path.parent().and_then(Path::file_name).map(OsStr::to_string_lossy);
        activity.tell(json!({"ended": {"name": name, "report": report, "unsaved": unsaved}}));
        // The panel waits for this before it ends, so a private desktop must be gone by then.
        drop(connection);
        drop(running);
    })?;
    Ok(reply)
}
