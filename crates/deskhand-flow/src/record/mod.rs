//! `record`: turns what a person does in one application into a flow.
//!
//! Each input is processed a moment after it happened, when the trees from before and after it are both known.

mod builder;
mod file;
mod history;
mod hit;
mod keys;
mod pointer;
mod steps;
#[cfg(test)]
mod tests;
mod typing;

use std::collections::VecDeque;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use deskhand_backend::{Cancel, Gesture, Process, UserInput};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::{Engine, Observation, Observe, Scope, Session};
use deskhand_os::Caller;
use deskhand_protocol::{Target, verbs};
use serde_json::Value;

use self::builder::StepBuilder;
pub(crate) use self::file::step_line;
pub use self::file::to_text;
use self::history::History;
pub(crate) use self::steps::literal_pieces;

/// How long an application's tree may take to show an input's effect. Browsers take half a second.
const EFFECT_TIME: Duration = Duration::from_millis(900);
/// How long to wait for a change of the tree before checking for input and for the stop.
const WAIT: Duration = Duration::from_millis(200);
/// How long a running application may have no window.
const WINDOW_GAP: Duration = Duration::from_secs(15);
const LOOP_PAUSE: Duration = Duration::from_millis(10);

pub struct Options<'a> {
    pub name: &'a str,
    pub target: Target,
    /// How long to wait for the target to appear.
    pub timeout_ms: u64,
    /// The program and arguments that started the application, for the flow's first step.
    pub launched: &'a [String],
    pub caller: &'a Caller,
    /// Ends the recording normally.
    pub stop: Cancel,
}

pub enum Event<'a> {
    /// Recording has begun: all later input is captured.
    Started(&'a Process),
    /// A new tree, in which the next input is looked up.
    Observed(&'a Observation),
    /// The flow so far, which has changed.
    FlowChanged(&'a Value),
}

pub struct Recording {
    /// `None` if nothing was done.
    pub flow: Option<Value>,
    /// Warnings about omitted or guessed steps, and the secrets that the flow needs.
    pub notes: Vec<String>,
    /// The error that ended the recording early, such as the kill switch.
    pub error: Option<Error>,
}

/// Records until it is stopped or the application closes.
pub fn record(
    engine: &Engine,
    options: &Options<'_>,
    on_event: &mut dyn FnMut(Event<'_>),
) -> Result<Recording> {
    let (sender, arrivals) = mpsc::channel();
    let sink = Box::new(move |input| drop(sender.send(input)));
    let mut session = Session::new(options.caller.clone(), options.stop.clone());
    session.stop_reads_too();
    let (process, watch) =
        engine.watch_user(options.target.clone(), options.timeout_ms, sink, &mut session)?;
    // This session ignores the stop, because the effects of the last inputs are read after it.
    let mut session = Session::new(options.caller.clone(), Cancel::default());
    session.stop_reads_too();
    let mut observe = Observe::new(Target { pid: Some(process.pid), ..Target::default() }, Scope::Present);
    let mut history = History::default();
    let mut refresh = |history: &mut History, on_event: &mut dyn FnMut(Event<'_>)| {
        let seen = engine.observe(&observe, &mut session)?;
        observe.wait = WAIT;
        observe.since = seen.as_ref().map(|seen| seen.fingerprint).or(observe.since);
        if let Some(seen) = seen {
            let when = Instant::now();
            on_event(Event::Observed(&seen));
            history.add(seen, when);
        }
        Ok::<(), Error>(())
    };
    refresh(&mut history, on_event)?;
    arrivals.try_iter().for_each(drop);
    on_event(Event::Started(&process));

    let (mut watch, mut stopped, mut had_window) = (Some(watch), None::<Instant>, Instant::now());
    let (mut inputs, mut told) = (VecDeque::<UserInput>::new(), None);
    let mut builder = StepBuilder::new(engine.shortcut_key());
    let ended = loop {
        if options.stop.check().is_err() && watch.take().is_some() {
            stopped = Some(Instant::now());
        }
        let started = Instant::now();
        match refresh(&mut history, on_event) {
            Ok(()) => had_window = started,
            // A splash or a login window may close before the main one shows.
            Err(error)
                if error.is(ErrorType::WindowNotFound)
                    && stopped.is_none()
                    && had_window.elapsed() < WINDOW_GAP
                    && is_running(engine, &process, options) =>
            {
                std::thread::sleep(WAIT);
                continue;
            }
            Err(error) if error.is(ErrorType::AppUnresponsive) || error.is(ErrorType::AccessibilityOff) => {
                history.last_unreadable = Some(Instant::now());
                std::thread::sleep(WAIT);
            }
            Err(error) => break Some(error),
        }
        inputs.extend(arrivals.try_iter());
        // `try_iter` does not tell an empty channel from a closed one.
        match arrivals.try_recv() {
            Ok(input) => inputs.push_back(input),
            Err(mpsc::TryRecvError::Disconnected) if watch.is_some() => {
                let lost = ErrorType::InputUnavailable.because("The desktop has stopped reporting input.");
                let hint = "Record the rest anew. If it happens again, run `deskhand doctor`.";
                break Some(lost.with_hint(hint));
            }
            Err(_) => {}
        }
        let settled = started.checked_sub(EFFECT_TIME).unwrap_or(started);
        while let Some(input) = inputs.pop_front_if(|input| input.when <= settled) {
            builder.take(&input, &history);
        }
        history.forget_before(builder.advance(settled, &history));
        if stopped.is_some_and(|stopped| stopped <= settled) {
            break None;
        }
        let flow = file::flow(&builder.steps, &process, options);
        // A single step may still be removed, so it must not overwrite a file yet.
        if flow != told && builder.steps.list.len() > 1 {
            flow.iter().for_each(|flow| on_event(Event::FlowChanged(flow)));
            told = flow;
        }
        std::thread::sleep(LOOP_PAUSE);
    };
    drop(watch);
    history.has_closed = ended.as_ref().is_some_and(|error| error.is(ErrorType::WindowNotFound));
    let error = ended.filter(|_| !history.has_closed);
    inputs.extend(arrivals.try_iter());
    if error.is_some() {
        history.last_unreadable = Some(Instant::now());
        // The kill switch's hotkey is not part of the flow.
        inputs.pop_back_if(|input| matches!(input.gesture, Gesture::Chord(_)));
    }
    inputs.iter().for_each(|input| builder.take(input, &history));
    builder.finish(&history);
    Ok(Recording { flow: file::flow(&builder.steps, &process, options), notes: builder.notes(), error })
}

fn is_running(engine: &Engine, process: &Process, options: &Options<'_>) -> bool {
    let mut session = Session::new(options.caller.clone(), Cancel::default());
    let listed = engine.perform(verbs::Processes::default(), Target::default(), &mut session);
    listed.unwrap_or_default().processes.iter().any(|running| running.pid == process.pid)
}
