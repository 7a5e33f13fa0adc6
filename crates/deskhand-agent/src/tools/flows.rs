//! The tools that validate and run whole flows.

use std::fmt::Display;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use deskhand_base::{Error, Result};
use deskhand_client::{Desktop, Needs, Setup};
use deskhand_engine::config::{Config, NamedSecret};
use deskhand_engine::guard::audit;
use deskhand_engine::guard::secrets::named;
use deskhand_flow::{Flow, Inputs, Pictures, Purpose, ReportFolder, StepReport};
use deskhand_json::Fault;
use deskhand_os::files::read_capped;
use serde_json::{Value, json};

use super::arguments::invalid;
use super::reply::{mask, pick};
use super::reports::digest;
use super::{Call, Reply, Toolbox};

impl Toolbox {
    pub(super) fn validate_flow(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let (tests, faults) = self.read_flow(call, Purpose::Validate)?;
        let mut warnings: Vec<_> = faults.iter().map(Fault::to_string).collect();
        // A secret that the model may not use is only a warning, because the user can still run the flow.
        warnings
            .extend(tests.iter().find_map(|flow| self.secrets_of(flow).err()).map(|error| error.describe()));
        let (steps, rows) = (tests.first().map(Flow::step_count), tests.last().and_then(Flow::row));
        Ok(Reply::json(json!({"valid": true, "stepCount": steps, "rowCount": rows, "warnings": warnings})))
    }

    pub(super) fn run_flow(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let (tests, _) = self.read_flow(call, Purpose::Run)?;
        let (total, mut done, mut unsaved) = (tests.iter().map(Flow::step_count).sum(), 0, None);
        let (report, all) = deskhand_flow::run_each(&tests, |flow| {
            let pictures =
                if self.check_secrets(flow)?.is_empty() { Pictures::Auto } else { Pictures::Failures };
            let connection = if call.arguments.flag("headless") {
                let setup = Setup { desktop: Desktop::Private, ..self.defaults.setup.clone() };
                Arc::new(setup.open(&self.caller, Needs::Desktop)?)
            } else {
                self.connect()?
            };
            let folder = ReportFolder::create(&self.home().reports(), flow)?.with_pictures(pictures);
            let options = self.options(&connection, call);
            let report = deskhand_flow::run(flow, &connection.engine, &options, &folder, &mut |step| {
                done += 1;
                (call.on_progress)(done, done.max(total), describe_progress(step));
            });
            unsaved = folder.save(&report).err().or(unsaved.take());
            Ok(report)
        })?;
        let mut warnings = report.warnings.clone();
        warnings.extend(unsaved.map(|error| error.to_string()));
        let mut reply = digest(&report);
        reply["warnings"] = json!(Some(warnings).filter(|warnings| !warnings.is_empty()));
        if report.row.is_some() {
            reply["rows"] =
                all.iter().map(|row| pick(&json!(row), &["testName", "result", "errorMessage"])).collect();
        }
        mask(&mut reply, self.session.secrets_mut());
        Ok(Reply::json(reply))
    }

    /// Returns the flow's tests and the warnings about it.
    fn read_flow(&self, call: &Call<'_>, purpose: Purpose) -> Result<(Vec<Flow>, Vec<Fault>)> {
        let file = call.arguments.text("path").map(|path| self.caller.resolve(Path::new(&path)));
        let (bytes, name) = match (call.arguments.text("flow"), &file) {
            (Some(flow), None) => (flow.into_bytes(), "flow".to_owned()),
            (None, Some(path)) => {
                (read_file(path)?, path.file_stem().unwrap_or_default().to_string_lossy().into_owned())
            }
            _ => {
                let hint = "\"flow\" is the JSON itself, and \"path\" its file.";
                return Err(invalid("Give either \"flow\" or \"path\".", hint));
            }
        };
        let pairs = call.arguments.list("variables");
        let variables = deskhand_flow::variables(pairs.iter().filter_map(Value::as_str))?;
        let inputs =
            Inputs { file: file.as_deref(), ..Inputs::new(&name, &variables, &self.caller, purpose) };
        let reading = deskhand_flow::read(&bytes, &inputs);
        Ok((reading.value.ok_or_else(|| refusal(&reading.faults))?, reading.faults))
    }

    fn secrets_of(&self, flow: &Flow) -> Result<Vec<NamedSecret>> {
        named::requested(&flow.sources().collect::<String>(), &Config::load(&self.home())?, &self.caller)
    }

    /// Refuses, before the first step, a flow with a secret that the model may not use. The engine checks again.
    pub(super) fn check_secrets(&self, flow: &Flow) -> Result<Vec<NamedSecret>> {
        self.secrets_of(flow).or_else(|error| {
            if error.kind.is_guard() {
                audit::record(&self.home(), audit::SECRET, &format!("steps refused: {error}"))?;
            }
            Err(error)
        })
    }
}

/// Reads only a regular file: a pipe or a device could block the server, or consume its input.
pub(super) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let read = path.metadata().and_then(|file| match file.is_file() {
        true => read_capped(File::open(path)?),
        false => Err(std::io::Error::other("it is not a file")),
    });
    read.map_err(|error| {
        invalid(format!("Cannot read the \"path\" {}: {error}.", path.display()), "Name a flow file.")
    })
}

pub(super) fn refusal(faults: impl IntoIterator<Item: Display>) -> Error {
    let errors: Vec<_> = faults.into_iter().map(|fault| fault.to_string()).collect();
    invalid(errors.join("\n"), "Nothing was done. Mend every fault and call again.")
}

pub(super) fn describe_progress(step: &StepReport) -> String {
    format!("step {} {}: {}", step.step, step.action, json!(step.status).as_str().unwrap_or_default())
}
