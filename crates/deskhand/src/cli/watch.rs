//! `deskhand watch`.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use deskhand_base::text::one_line;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_client::{Connection, Signals};
use deskhand_engine::Home;
use deskhand_engine::timeline::Entry;
use deskhand_os::Caller;
use deskhand_protocol::{DEFAULT_TIMEOUT_MS, Target};
use deskhand_watch::{Answer, Confirmation, Subject, WatchEvent, Watcher};

use super::options::Options;
use super::output::{self, Format};
use super::terminal;

/// A line that comes this soon after a question was withdrawn may have been meant for that one.
const CROSSING_TIME: Duration = Duration::from_secs(2);
const TYPEAHEAD_TIME: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Arguments {
    /// The file with the rules [default: your config.json]
    config: Option<PathBuf>,
    /// Run no rules, but record changes with pictures. TARGET is an application or a part of a title; with
    /// --app, --pid or --window it is a selector, or left out
    #[arg(long, value_name = "TARGET", conflicts_with = "config")]
    changes: Option<Option<String>>,
}

enum Message {
    Questions(Vec<Confirmation>),
    Typed(String),
    End(Option<Error>),
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<ExitCode> {
    let (caller, format) = (Caller::current(), options.format());
    let (sender, messages) = mpsc::channel();
    let on_signal = sender.clone();
    let signals = Signals::catch_then(move || drop(on_signal.send(Message::End(None))))?;
    let (target, timeout_ms) = (options.target(), options.timeout.unwrap_or(DEFAULT_TIMEOUT_MS));
    if let Some(named) = arguments.changes.clone() {
        let subject = match target == Target::default() {
            true => Subject { target: Target { app: named, ..target }, selector: None, timeout_ms },
            false => Subject { target, selector: named, timeout_ms },
        };
        let engine = Connection::shared(&caller)?.engine;
        deskhand_watch::record_changes(&engine, &caller, &subject, &signals.cancel(), &|entry| {
            show(entry, format)
        })?;
        return Ok(signals.exit_status().unwrap_or(ExitCode::SUCCESS));
    }

    let home = Home::of(&caller);
    let path = arguments.config.as_ref().map_or(home.config_file(), |path| caller.resolve(path));
    if !path.exists() {
        return Err(ErrorType::InvalidParameter
            .because(format!("There is no config at {}.", path.display()))
            .with_hint(
                r#"Write one, such as {"rules": [{"targetApp": "mousepad", "matchText": "Don't Save"}]}. To record an application's changes, use --changes."#,
            ));
    }
    let engine = Connection::shared(&caller)?.engine;
    let settings = deskhand_watch::Options {
        caller,
        config: Some(path),
        target,
        dry_run: options.dry_run,
        background_only: options.background,
        timeout_ms,
    };
    let events = sender.clone();
    let watcher = Watcher::start(engine, settings, move |told| match told {
        WatchEvent::Event(entry) => show(entry, format),
        WatchEvent::Warning(text) => text.lines().for_each(warn),
        WatchEvent::Output(line) => output::print_stderr(&format!("  | {}", one_line(line))),
        WatchEvent::Questions(open) => drop(events.send(Message::Questions(open.to_vec()))),
        WatchEvent::Ended(error) => drop(events.send(Message::End(Some(error.clone())))),
    })?;
    let failure = converse(&home, &messages, sender);
    drop(watcher);
    failure.map_or(Ok(signals.exit_status().unwrap_or(ExitCode::SUCCESS)), Err)
}

/// A config's faults already name their severity.
fn warn(line: &str) {
    let is_labelled = line.contains(": warning: ") || line.contains(": error: ");
    if is_labelled { output::print_stderr(&one_line(line)) } else { output::warn(&one_line(line)) }
}

fn show(entry: &Entry, format: Format) {
    // The rules go on whether or not anybody reads.
    let _ =
        if format == Format::Json { output::print_json(entry) } else { output::print(&entry.to_string()) };
}

/// Puts the open questions to the person at the terminal, one at a time, until the watcher is to end.
fn converse(home: &Home, messages: &mpsc::Receiver<Message>, sender: mpsc::Sender<Message>) -> Option<Error> {
    let mut keyboard = terminal::is_interactive().then_some(sender);
    let has_terminal = keyboard.is_some();
    let (mut shown, mut is_answered, mut withdrawn_at) = (None::<Confirmation>, false, None::<Instant>);
    let mut early = VecDeque::new();
    loop {
        match early.pop_front().or_else(|| messages.recv().ok())? {
            Message::End(failure) => return failure,
            Message::Questions(open) if open.first() == shown.as_ref() => continue,
            Message::Questions(open) => {
                if shown.is_some() && !is_answered {
                    withdrawn_at = Some(Instant::now());
                }
                (shown, is_answered) = (open.into_iter().next(), false);
            }
            Message::Typed(_) if withdrawn_at.is_some_and(|when| when.elapsed() < CROSSING_TIME) => {
                output::print_stderr("That question had just been withdrawn.");
            }
            Message::Typed(line) => {
                let Some(question) = shown.as_ref().filter(|_| !is_answered) else { continue };
                let is_yes = ["y", "yes"].contains(&line.trim().to_lowercase().as_str());
                is_answered = true;
                let answered =
                    deskhand_watch::answer(home, &question.id, if is_yes { Answer::Yes } else { Answer::No });
                answered.unwrap_or_else(|error| output::print_stderr(&error.message));
            }
        }
        let Some(question) = shown.as_ref().filter(|_| !is_answered) else { continue };
        if !has_terminal || terminal::is_background_job() {
            output::print_stderr("There is no terminal to ask at. Answer in `deskhand panel`.");
            continue;
        }
        // Not before the first question, so that until then it can be sent to the background.
        if let Some(sender) = keyboard.take() {
            std::thread::spawn(move || listen(&sender));
            // Input typed before the question must not answer it.
            std::thread::sleep(TYPEAHEAD_TIME);
            early.extend(messages.try_iter().filter(|message| !matches!(message, Message::Typed(_))));
        }
        output::print_stderr(&format!("Allow {}? [y/N]", question.summary));
    }
}

fn listen(sender: &mpsc::Sender<Message>) {
    let lines = std::io::stdin().lines().map_while(std::io::Result::ok);
    let _ = lines.map(Message::Typed).try_for_each(|line| sender.send(line));
}
