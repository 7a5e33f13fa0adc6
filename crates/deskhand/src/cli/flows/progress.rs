//! What a run says while it goes: lines, a progress bar, or JSON lines.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use deskhand_base::text::one_line;
use deskhand_base::{Error, Result};
use deskhand_flow::suite::{Attempt, Entry, Event, SuiteReport};
use deskhand_flow::{Report, lines};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use crate::cli::output;

const BAR: &str = "{elapsed_precise} [{bar:24}] {pos}/{len} {wide_msg}";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Person,
    /// Standard output is kept for one JSON value, and lines go to standard error.
    Program,
    Stream,
}

pub struct Narrator {
    audience: Audience,
    is_suite: bool,
    /// Each step is told as it ends. Otherwise a flow is told whole, so that the lines of jobs do not mix.
    is_live: bool,
    bar: Option<ProgressBar>,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    /// By each flow's path and name: how many of its steps have ended, and how many it has.
    running: BTreeMap<(String, String), (usize, usize)>,
    failed: usize,
    flaky: usize,
}

impl Narrator {
    pub fn start(audience: Audience, entries: &[Entry<'_>], jobs: u16, is_suite: bool) -> Self {
        let wants_bar = is_suite && audience != Audience::Stream && io::stderr().is_terminal();
        // Lines that go to a file are a log, and stay complete.
        let bar = (wants_bar && (audience == Audience::Program || io::stdout().is_terminal()))
            .then(|| ProgressBar::new(entries.len() as u64))
            .filter(|bar| !bar.is_hidden());
        if let (Some(bar), Ok(style)) = (&bar, ProgressStyle::with_template(BAR)) {
            bar.set_style(style.progress_chars("=> "));
            bar.enable_steady_tick(Duration::from_secs(1));
        }
        if audience == Audience::Stream {
            let flows: Vec<_> =
                entries.iter().map(|entry| json!({"path": entry.path, "testName": entry.name()})).collect();
            emit("start", None, json!({"flows": flows}));
        }
        Self {
            audience,
            is_suite,
            is_live: bar.is_none() && (jobs == 1 || entries.len() == 1),
            bar,
            tally: Mutex::default(),
        }
    }

    pub fn observe(&self, attempt: &Attempt<'_>, event: Event<'_>) {
        if let Event::Ended { unsaved: Some(error), .. } = event {
            self.aside(|| output::print_stderr(&error.describe()));
        }
        if self.audience == Audience::Stream {
            return stream(attempt, event);
        }
        let steps = attempt.entry.flow.step_count();
        match event {
            Event::Started if self.is_live => {
                self.say(&lines::heading(&attempt.entry.name(), steps, attempt.retry))
            }
            Event::Step(step) if self.is_live => self.say(&lines::step(step)),
            Event::Ended { report, unsaved, .. } => self.tell_end(report, unsaved),
            _ => {}
        }
        if let Some(bar) = &self.bar {
            let mut tally = self.tally.lock().unwrap_or_else(PoisonError::into_inner);
            tally.note(attempt, event);
            bar.inc(matches!(event, Event::Ended { will_retry: false, .. }).into());
            bar.set_message(tally.words());
        }
    }

    pub fn tell_mends(&self, mends: &[String]) {
        mends.iter().for_each(|mend| self.say(&one_line(&format!("Mended {mend}"))));
        if mends.is_empty() {
            self.say("Nothing was mended.");
        }
    }

    pub fn clear(&self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }

    pub fn sum_up(&self, suite: &SuiteReport) -> Result<()> {
        match (self.audience, suite.reports.last()) {
            (Audience::Stream, last) => {
                let of_suite = Some(&suite.report_path).filter(|path| path.is_file());
                let path = of_suite.or(last.map(|last| &last.report_path));
                let mut totals = pick(
                    suite,
                    &[
                        "success",
                        "dryRun",
                        "passedCount",
                        "flakyCount",
                        "failedCount",
                        "skippedCount",
                        "totalTimeMs",
                    ],
                );
                totals["reportPath"] = path.map(|path| path.to_string_lossy()).into();
                emit("end", None, totals);
                Ok(())
            }
            (Audience::Program, Some(report)) if !self.is_suite => output::print_json(report).map(drop),
            (Audience::Program, _) => output::print_json(suite).map(drop),
            (Audience::Person, _) if !self.is_suite => Ok(()),
            (Audience::Person, _) => {
                let page = suite.html_path();
                let saved =
                    if page.is_file() { format!("\nReport: {}", page.display()) } else { String::new() };
                output::print(&format!("\n{}{saved}", lines::suite(suite))).map(drop)
            }
        }
    }

    fn tell_end(&self, report: &Report, unsaved: Option<&Error>) {
        let saved =
            unsaved.map_or_else(|| format!("\nReport: {}", report.html_path().display()), |_| String::new());
        if self.is_live {
            lines::cause(report).inspect(|cause| output::print_stderr(cause));
            self.say(&(lines::result(report) + &saved));
        } else if self.bar.is_some() && report.exit_status() == 0 {
            self.say(&lines::result(report));
        } else {
            self.say(&(lines::flow(report) + &saved));
        }
    }

    /// A closed output is ignored, so that the flow does not stop half-way.
    fn say(&self, lines: &str) {
        self.aside(|| match self.audience {
            Audience::Person => drop(output::print(lines)),
            Audience::Program | Audience::Stream => output::print_stderr(lines),
        });
    }

    fn aside(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Tally {
    fn note(&mut self, attempt: &Attempt<'_>, event: Event<'_>) {
        let key = (attempt.entry.path.to_owned(), one_line(&attempt.entry.name()));
        match event {
            Event::Started => drop(self.running.insert(key, (0, attempt.entry.flow.step_count()))),
            Event::Step(_) => self
                .running
                .get_mut(&key)
                .into_iter()
                .for_each(|(done, steps)| *done = (*done + 1).min(*steps)),
            Event::Ended { report, will_retry, .. } => {
                self.running.remove(&key);
                self.failed += usize::from(report.exit_status() != 0 && !will_retry);
                self.flaky += usize::from(report.flaky);
            }
        }
    }

    fn words(&self) -> String {
        let counts =
            [(self.failed, "failed"), (self.flaky, "flaky")].into_iter().filter(|(count, _)| *count > 0);
        let running = self.running.iter().map(|((_, name), (done, steps))| format!("{name} {done}/{steps}"));
        counts.map(|(count, word)| format!("{count} {word}")).chain(running).collect::<Vec<_>>().join(" | ")
    }
}

fn stream(attempt: &Attempt<'_>, event: Event<'_>) {
    let (name, members) = match event {
        Event::Started => ("flow_start", json!({"stepCount": attempt.entry.flow.step_count()})),
        Event::Step(step) => ("step", json!({"step": serde_json::to_value(step).ok()})),
        Event::Ended { report, will_retry, .. } => {
            let keys = [
                "result",
                "flaky",
                "dryRun",
                "failedStep",
                "errorType",
                "errorMessage",
                "totalTimeMs",
                "reportPath",
            ];
            let mut ending = pick(report, &keys);
            ending["willRetry"] = will_retry.into();
            ("flow_end", ending)
        }
    };
    emit(name, Some(attempt), members);
}

fn emit(event: &str, attempt: Option<&Attempt<'_>>, members: Value) {
    let mut line = json!({"schemaVersion": 1, "event": event});
    if let Some(attempt) = attempt {
        line["path"] = attempt.entry.path.into();
        line["testName"] = attempt.entry.name().into();
        line["retry"] = attempt.retry.into();
    }
    if let (Value::Object(line), Value::Object(members)) = (&mut line, members) {
        line.extend(members);
    }
    drop(output::print_json(&line));
}

fn pick(whole: &impl serde::Serialize, keys: &[&str]) -> Value {
    let whole = serde_json::to_value(whole).unwrap_or_default();
    keys.iter().map(|&key| (key, whole[key].clone())).collect()
}
