//! Sends a verb to the daemon and prints what comes back.

use std::io::IsTerminal;
use std::process::ExitCode;

use deskhand_base::{ErrorType, Result, limits, text};
use deskhand_client::daemon::client;
use deskhand_os::Caller;
use deskhand_protocol::{Command, Kind, Outcome, Request, results, verbs};

use super::{Verb, render, stdin};
use crate::cli::options::Options;
use crate::cli::output::{self, Format, Reader};

/// Signals keep their usual effect: this process ends, and the daemon cancels its request.
pub fn perform(verb: Verb, options: &Options) -> Result<ExitCode> {
    let Verb { definition, mut arguments, follows } = verb;
    let typed = definition.arguments.iter().find(|argument| argument.kind.is_sent());
    let piped = typed.and_then(|typed| arguments.get_mut(&typed.name)).filter(|text| *text == "-");
    // What comes through standard input may be anyone's text.
    let expand_secrets = piped.is_none();
    if let Some(text) = piped {
        *text = stdin::read(if definition.takes(Kind::Content) {
            limits::FILE_BYTES
        } else {
            limits::TEXT_BYTES
        })?
        .into();
    }
    let command = definition.command(arguments)?;
    // The engine checks it too, but a typing error is told without any desktop.
    command.check()?;
    let request = Request { expand_secrets, ..options.defaults().request(command) };
    let caller = Caller::current();
    if follows {
        return follow(request, &caller, options.format());
    }
    let mut outcome = client::execute(&request, &caller)?;
    if options.format() == Format::Text {
        print(&request, &outcome)?;
    }
    // As text, the list says it all.
    outcome.fail_on_findings();
    if options.format() == Format::Json {
        output::print_json(&outcome)?;
    }
    Ok(outcome.error.map_or(0, |error| error.kind.exit_status()).into())
}

fn print(request: &Request, outcome: &Outcome) -> Result<()> {
    let mut lines = render::lines(request, outcome).join("\n");
    // A pipe gets an application's text exactly. A terminal would obey the escape codes in it.
    if std::io::stdout().is_terminal() {
        lines =
            lines.replace("\r\n", "\n").replace(|c| text::is_unsafe(c) && c != '\n' && c != '\t', "\u{fffd}");
    }
    if !lines.is_empty() {
        output::print(&lines)?;
    }
    // What a read prints stays exact, also if an earlier action's download has ended meanwhile.
    if request.command.only_reads() || outcome.error.is_some() {
        render::downloads(outcome).for_each(|line| output::print_stderr(&line));
    }
    outcome.warnings.iter().for_each(|warning| output::warn(warning));
    if let Some(error) = &outcome.error {
        output::print_stderr(&error.describe());
    }
    Ok(())
}

/// Ends when the application does, or when nobody reads any more. As JSON, each event is a line.
fn follow(mut request: Request, caller: &Caller, format: Format) -> Result<ExitCode> {
    // A short timeout would make this a busy loop.
    request.timeout_ms = request.timeout_ms.max(1_000);
    let mut last = if let Command::Events(events) = &request.command { events.after.unwrap_or(0) } else { 0 };
    loop {
        let events = match client::execute(&request, caller)?.take_result() {
            Err(error) if error.is(ErrorType::Timeout) => results::Events::default(),
            other => other?,
        };
        for event in events.events {
            last = event.id as u32;
            let reader = match format {
                Format::Json => output::print_json(&event)?,
                Format::Text => output::print(&render::event(&event))?,
            };
            if reader == Reader::Gone {
                return Ok(ExitCode::SUCCESS);
            }
        }
        request.command = verbs::Events { after: Some(last) }.into();
    }
}
