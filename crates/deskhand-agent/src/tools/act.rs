//! `act` and `wait_for`: flow steps, one at a time, in the agent's own session.

use std::collections::BTreeMap;

use deskhand_base::text::fold_key;
use deskhand_base::{ErrorType, Result};
use deskhand_client::Connection;
use deskhand_flow::{Flow, Inputs, Purpose, ReportFolder, RunOptions};
use deskhand_json::Fault;
use deskhand_protocol::{Request, Surface, Target, Verb, results, verbs};
use serde_json::{Value, json};

use super::flows::{describe_progress, refusal};
use super::recording::{self, Selectors};
use super::reply::pick;
use super::{Call, Reply, Toolbox, look, scratch_folder};

#[rustfmt::skip]
const SHOWN: &[&str] = &[
    "action", "status", "selectorResolvedTo", "effect", "changes", "output", "warningCode", "diagnostics",
    "downloads",
];
const PICTURES: usize = 4;

impl Toolbox {
    pub(super) fn act(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        self.do_steps(call.arguments.list("steps"), call)
    }

    pub(super) fn wait_for(&mut self, call: &mut Call<'_>) -> Result<Reply> {
        let mut step = call.arguments.of_verb::<verbs::Wait>();
        // As a step, a wait for nothing would sleep.
        verbs::Wait::definition().command(step.clone())?.check_combination()?;
        step.shift_insert(0, "action".into(), "wait".into());
        self.do_steps(vec![step.into()], call)
    }

    fn do_steps(&mut self, steps: Vec<Value>, call: &mut Call<'_>) -> Result<Reply> {
        let steps = self.with_backends(steps, call);
        let (whole, warnings) = self.read_steps(&steps)?;
        self.check_secrets(&whole)?;
        let (connection, scratch) = (self.connect()?, scratch_folder()?);
        let folder = ReportFolder::create(scratch.path(), &whole)?;
        let options = self.options(&connection, call);
        let (mut reply, mut done, mut pictures) = (json!({}), Vec::new(), Vec::new());
        let mut selectors = Selectors::new();
        for (index, step) in steps.iter().enumerate() {
            // A step may remove what a later one waits to see gone, so at first all refs are looked up.
            let ahead = if index == 0 { &steps[..] } else { &steps[index..=index] };
            self.learn_selectors(ahead, &connection, &options, &mut selectors);
            let (flow, _) = self.read_steps(&steps[index..=index])?;
            let Some(mut report) = deskhand_flow::run_step(
                &flow,
                &connection.engine,
                &options,
                &folder,
                &mut self.session,
                index + 1 == steps.len(),
            ) else {
                continue;
            };
            self.surface = self.session.surface();
            report.step = index as u32 + 1;
            (call.on_progress)(index + 1, steps.len(), describe_progress(&report));
            let full = json!(report);
            done.push(pick(&full, SHOWN));
            if report.error_type.is_some() {
                // It has opened a prompt, which a saved flow needs for the steps that answer it.
                if report.action == "close" && report.error_type == Some(ErrorType::NotApplied) {
                    self.recording.add(step, &report.action, &selectors, &options, &mut self.session);
                }
                reply = pick(&full, &["errorType", "hint", "candidates", "expected", "found"]);
                (reply["errorMessage"], reply["failedStep"]) = (json!(report.error), json!(report.step));
                reply["skippedCount"] = json!(steps.len() - done.len());
                break;
            }
            if let Some(path) = report.screenshot.as_ref().filter(|_| pictures.len() < PICTURES) {
                pictures.extend(look::picture(path).ok().map(|(picture, _)| picture));
            }
            if !options.dry_run {
                self.recording.add(step, &report.action, &selectors, &options, &mut self.session);
            }
        }
        reply["steps"] = done.into();
        reply["warnings"] = json!(Some(warnings).filter(|warnings| !warnings.is_empty()));
        reply["dryRun"] = json!(options.dry_run.then_some(true));
        Ok(Reply { pictures, ..Reply::json(reply) })
    }

    /// A step that names no backend stays on the web if the one before it was there.
    fn with_backends(&self, mut steps: Vec<Value>, call: &Call<'_>) -> Vec<Value> {
        let mut is_web = self.surface(call) != Surface::Desktop;
        for step in steps.iter_mut().filter_map(Value::as_object_mut) {
            let given = |key: &str| {
                let (_, value) = step.iter().find(|(name, _)| fold_key(name) == key)?;
                value.as_str().filter(|text| !text.is_empty()).map(fold_key)
            };
            match given("backend") {
                Some(backend) => is_web = !backend.starts_with("desktop"),
                None if given("action").is_some_and(|action| action == "launch") => is_web = false,
                None if given("app").is_some() && self.defaults.surface == Surface::Desktop => is_web = false,
                None if is_web => drop(step.insert("backend".to_owned(), "web".into())),
                None => {}
            }
        }
        steps
    }

    /// Also gives the warnings.
    fn read_steps(&self, steps: &[Value]) -> Result<(Flow, Vec<String>)> {
        let flow = json!({"timeoutSeconds": 0, "steps": steps}).to_string();
        let inputs = Inputs {
            name: "act",
            variables: &BTreeMap::new(),
            caller: &self.caller,
            purpose: Purpose::Explore,
        };
        let reading = deskhand_flow::read(flow.as_bytes(), &inputs);
        // Their lines and columns are of a text that the model never saw.
        let word = |fault: &Fault| format!("{}: {} {}", fault.part, fault.message, fault.hint);
        let flow = reading.value.ok_or_else(|| refusal(reading.faults.iter().map(word)))?;
        Ok((flow, reading.faults.iter().map(word).collect()))
    }

    /// Notes a selector for each ref in `steps` that names an element now.
    fn learn_selectors(
        &self,
        steps: &[Value],
        connection: &Connection,
        options: &RunOptions<'_>,
        known: &mut Selectors,
    ) {
        let mut session = self.session.continued(options.caller.clone(), options.cancel.clone());
        for reference in recording::refs_in(steps) {
            let find = Request::new(verbs::Find { selector: reference.clone() }, Target::default());
            let mut outcome = connection.engine.execute(&Request { timeout_ms: 0, ..find }, &mut session);
            let found =
                outcome.take_result().ok().and_then(|mut found: results::Elements| found.elements.pop());
            known.extend(found.map(|element| (reference, element.selector)));
        }
    }
}
