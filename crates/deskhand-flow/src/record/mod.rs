//! `record`: turns what a person does in one application into a flow.
//!
//! Each deed is read a moment after it happened, when the trees from before and after it are both at hand.

mod file;
mod hit;
mod keys;
mod looks;
mod pointer;
mod scribe;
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

pub use self::file::to_text;
use self::looks::Looks;
use self::scribe::StepBuilder;

/// By then an application's tree shows what a deed did. Browsers take half a second.
const EFFECT_TIME: Duration = Duration::from_millis(900);
/// For a change of the tree, before the deeds and the stop are looked at again.
const WAIT: Duration = Duration::from_millis(200);
/// How long a running application may have no window.
const WINDOW_GAP: Duration = Duration::from_secs(15);
const BREATHER: Duration = Duration::from_millis(10);

pub struct Options<'a> {
    pub name: &'a str,
    pub target: Target,
    /// For the target to show.
    pub timeout_ms: u64,
    /// The program and arguments that started it, for the flow's first step.
    pub launched: &'a [String],
    pub caller: &'a Caller,
    /// Ends the recording in good order.
    pub stop: Cancel,
}

pub enum Event<'a> {
    /// From now on nothing is missed.
    Started(&'a Process),
    /// What the person does next is read against this tree.
    Saw(&'a Observation),
    /// The flow so far, which has changed.
    Grew(&'a Value),
}

pub struct Recording {
    /// `None` if nothing was done.
    pub flow: Option<Value>,
    /// What was left out or guessed, and which secrets the flow needs.
    pub notes: Vec<String>,
    /// What ended it early, such as the kill switch.
    pub error: Option<Error>,
}

/// Records until it is stopped or the application closes.
pub fn record(engine: &Engine, options: &Options<'_>, tell: &mut dyn FnMut(Event<'_>)) -> Result<Recording> {
    let (sender, arrivals) = mpsc::channel();
    let sink = Box::new(move |deed| drop(sender.send(deed)));
    let mut session = Session::new(options.caller.clone(), options.stop.clone());
    session.stop_reads_too();
    let (process, watch) =
        engine.watch_user(options.target.clone(), options.timeout_ms, sink, &mut session)?;
    // The last deeds' effects are read after the stop.
    let mut session = Session::new(options.caller.clone(), Cancel::default());
    session.stop_reads_too();
    let mut observe = Observe::new(Target { pid: Some(process.pid), ..Target::default() }, Scope::Present);
    let mut looks = Looks::default();
    let mut look = |looks: &mut Looks, tell: &mut dyn FnMut(Event<'_>)| {
        let seen = engine.observe(&observe, &mut session)?;
        observe.wait = WAIT;
        observe.since = seen.as_ref().map(|seen| seen.fingerprint).or(observe.since);
        if let Some(seen) = seen {
            let when = Instant::now();
            tell(Event::Saw(&seen));
            looks.add(seen, when);
        }
        Ok::<(), Error>(())
    };
    look(&mut looks, tell)?;
    arrivals.try_iter().for_each(drop);
    tell(Event::Started(&process));

    let (mut watch, mut stopped, mut had_window) = (Some(watch), None::<Instant>, Instant::now());
    let (mut scribe, mut deeds, mut told) = (StepBuilder::default(), VecDeque::<UserInput>::new(), None);
    let ended = loop {
        if options.stop.check().is_err() && watch.take().is_some() {
            stopped = Some(Instant::now());
        }
        let started = Instant::now();
        match look(&mut looks, tell) {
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
                looks.go_blind(Instant::now());
                std::thread::sleep(WAIT);
            }
            Err(error) => break Some(error),
        }
        deeds.extend(arrivals.try_iter());
        match arrivals.try_recv() {
            Ok(deed) => deeds.push_back(deed),
            Err(mpsc::TryRecvError::Disconnected) if watch.is_some() => {
                let lost = ErrorType::InputUnavailable.because("The desktop has stopped reporting input.");
                break Some(
                    lost.with_hint("Record the rest anew. If it happens again, run `deskhand doctor`."),
                );
            }
            Err(_) => {}
        }
        let ripe = started.checked_sub(EFFECT_TIME).unwrap_or(started);
        while let Some(deed) = deeds.pop_front_if(|deed| deed.when <= ripe) {
            scribe.take(&deed, &looks);
        }
        looks.forget_before(scribe.rest(ripe, &looks));
        if stopped.is_some_and(|stopped| stopped <= ripe) {
            break None;
        }
        let flow = file::flow(&scribe.steps, &process, options);
        // A first click may yet be taken back, and must not replace a file.
        if flow != told && scribe.steps.0.len() > 1 {
            flow.iter().for_each(|flow| tell(Event::Grew(flow)));
            told = flow;
        }
        std::thread::sleep(BREATHER);
    };
    drop(watch);
    looks.has_closed = ended.as_ref().is_some_and(|error| error.is(ErrorType::WindowNotFound));
    let error = ended.filter(|_| !looks.has_closed);
    deeds.extend(arrivals.try_iter());
    if error.is_some() {
        looks.go_blind(Instant::now());
        // The kill switch's own chord is no part of the flow.
        deeds.pop_back_if(|deed| matches!(deed.gesture, Gesture::Chord(_)));
    }
    deeds.iter().for_each(|deed| scribe.take(deed, &looks));
    scribe.finish(&looks);
    Ok(Recording { flow: file::flow(&scribe.steps, &process, options), notes: scribe.notes(), error })
}

fn is_running(engine: &Engine, process: &Process, options: &Options<'_>) -> bool {
    let mut session = Session::new(options.caller.clone(), Cancel::default());
    let listed = engine.perform(verbs::Processes::default(), Target::default(), &mut session);
    listed.unwrap_or_default().processes.iter().any(|running| running.pid == process.pid)
}
