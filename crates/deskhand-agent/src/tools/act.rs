//! `act` and `wait_for`: flow steps, one at a time, in the agent's own session.

use std::collections::BTreeMap;

use deskhand_base::text::{fold_key, quote};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_engine::Engine;
use deskhand_flow::{Flow, Inputs, Purpose, ReportFolder, RunOptions};
use deskhand_json::Fault;
use deskhand_protocol::{Command, Request, Surface, Target, Verb, results, verbs};
use serde_json::{Value, json};

use super::flows::{describe_progress, refusal};
use super::recording::{self, Selectors};
use super::reply::pick;
use super::{Call, Reply, Toolbox, inspect, points, scratch_folder};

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
        // A wait step with no condition would sleep, so that is refused here.
        verbs::Wait::definition().command(step.clone())?.check_combination()?;
        step.shift_insert(0, "action".into(), "wait".into());
        self.do_steps(vec![step.into()], call)
    }

    fn do_steps(&mut self, steps: Vec<Value>, call: &mut Call<'_>) -> Result<Reply> {
        let mut steps = self.with_backends(steps, call);
        points::from_picture(&mut steps, self.picture)?;
        let (whole, warnings) = self.read_steps(&steps)?;
        self.check_secrets(&whole)?;
        let (connection, scratch) = (self.connect()?, scratch_folder()?);
        let folder = ReportFolder::create(scratch.path(), &whole)?;
        let options = self.options(&connection, call);
        let (mut reply, mut done, mut pictures) = (json!({}), Vec::new(), Vec::new());
        let mut selectors = Selectors::new();
        for (index, step) in steps.iter().enumerate() {
            // A step may remove an element that a later step refers to, so all refs are resolved before the first.
            let ahead = if index == 0 { &steps[..] } else { &steps[index..=index] };
            selectors.extend(self.resolve_refs(ahead, &connection.engine, &options));
            let (flow, _) = self.read_steps(&steps[index..=index])?;
            let durable = points::as_offsets(step, &mut |point, key| {
                self.element_at(point, step, key, &connection.engine, &options)
            });
            let (engine, is_last) = (&connection.engine, index + 1 == steps.len());
            let ran = deskhand_flow::run_step(&flow, engine, &options, &folder, &mut self.session, is_last);
            let Some(mut report) = ran else { continue };
            self.surface = self.session.surface();
            report.step = index as u32 + 1;
            (call.on_progress)(index + 1, steps.len(), describe_progress(&report));
            let full = json!(report);
            done.push(pick(&full, SHOWN));
            if report.error_type.is_some() {
                // This `close` opened a prompt. A saved flow needs it before the steps that answer the prompt.
                if report.action == "close" && report.error_type == Some(ErrorType::NotApplied) {
                    self.recording.add(step, &report.action, &selectors, &options, &mut self.session);
                }
                reply = pick(&full, &["errorType", "hint", "candidates", "expected", "found"]);
                (reply["errorMessage"], reply["failedStep"]) = (json!(report.error), json!(report.step));
                reply["skippedCount"] = json!(steps.len() - done.len());
                break;
            }
            if let Some(path) = report.screenshot.as_ref().filter(|_| pictures.len() < PICTURES) {
                pictures.extend(inspect::picture(path).ok().map(|(picture, _)| picture));
                // The report does not say what it shows, so its pixels cannot be used.
                self.picture = None;
            }
            if !options.dry_run {
                if durable.is_none() {
                    self.recording
                        .note("A point lay in no element or window, and holds only for this layout.");
                }
                self.recording.add(
                    durable.as_ref().unwrap_or(step),
                    &report.action,
                    &selectors,
                    &options,
                    &mut self.session,
                );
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

    /// Returns the steps as a flow, and the warnings about them.
    fn read_steps(&self, steps: &[Value]) -> Result<(Flow, Vec<String>)> {
        let flow = json!({"timeoutSeconds": 0, "steps": steps}).to_string();
        let (variables, caller) = (&BTreeMap::new(), &self.caller);
        let inputs = Inputs::new("act", variables, caller, Purpose::Explore);
        let reading = deskhand_flow::read(flow.as_bytes(), &inputs);
        // Lines and columns are left out, because they refer to a text that the model never saw.
        let word = |fault: &Fault| format!("{}: {} {}", fault.part, fault.message, fault.hint);
        let flow = reading
            .value
            .and_then(|mut tests| tests.pop())
            .ok_or_else(|| refusal(reading.faults.iter().map(word)))?;
        Ok((flow, reading.faults.iter().map(word).collect()))
    }

    /// A selector and the bounds of the element at a point, or of the window if its application has no tree.
    fn element_at(
        &self,
        point: Point,
        step: &Value,
        app_key: &str,
        engine: &Engine,
        options: &RunOptions<'_>,
    ) -> Option<(String, Rect)> {
        let given = |key: &str| {
            step.as_object()?
                .iter()
                .find(|(name, _)| fold_key(name) == fold_key(key))?
                .1
                .as_str()
                .filter(|it| !it.is_empty())
        };
        let named = given(app_key)
            .or_else(|| given("app"))
            .map(|app| Target { app: Some(app.to_owned()), ..Target::default() });
        let is_web = given("backend").is_some_and(|backend| !fold_key(backend).starts_with("desktop"));
        let surface = if is_web { Surface::Web } else { Surface::Desktop };
        let mut session = self.session.continued(options.caller.clone(), options.cancel.clone());
        let target = named.unwrap_or_else(|| options.target.clone());
        let mut run = |command: Command| {
            engine.execute(
                &Request { timeout_ms: 0, surface, ..Request::new(command, target.clone()) },
                &mut session,
            )
        };
        match run(verbs::Find { selector: format!("point:{point}") }.into())
            .take_result::<results::Elements>()
        {
            Ok(mut found) => {
                found.elements.pop().and_then(|element| Some((element.selector, element.bounding_rect?)))
            }
            Err(error) if error.is(ErrorType::AccessibilityOff) => {
                let listed = run(verbs::Windows {}.into()).take_result::<results::Windows>().ok()?.windows;
                let window = listed
                    .into_iter()
                    .map(|info| info.window)
                    .find(|it| it.is_top_level() && it.bounds.contains(point))?;
                Some((format!("Window#{}", quote(&window.title)), window.bounds))
            }
            Err(_) => None,
        }
    }

    /// A selector for each ref in `steps` that names an element now.
    fn resolve_refs(&self, steps: &[Value], engine: &Engine, options: &RunOptions<'_>) -> Selectors {
        let mut session = self.session.continued(options.caller.clone(), options.cancel.clone());
        let resolve = |reference: String| {
            let find = Request::new(verbs::Find { selector: reference.clone() }, Target::default());
            let mut outcome = engine.execute(&Request { timeout_ms: 0, ..find }, &mut session);
            Some((reference, outcome.take_result::<results::Elements>().ok()?.elements.pop()?.selector))
        };
        recording::refs_in(steps).into_iter().filter_map(resolve).collect()
    }
}
