//! Sends a verb to the daemon and prints what comes back.

use std::io::IsTerminal;
use std::process::ExitCode;

use deskhand_engine::{Command, Outcome, Request};
use deskhand_model::{Caller, ErrorType, Result, text};

use super::{Verb, render};
use crate::cli::options::Options;
use crate::cli::output::{self, Format, Reader};
use crate::daemon::client;

/// Signals keep their usual effect: this process ends, and the daemon cancels its request.
pub fn perform(verb: Verb, options: &Options) -> Result<ExitCode> {
    let follows = matches!(verb, Verb::Events { follow: true, .. });
    // What comes through standard input may be anyone's text.
    let expand_secrets = matches!(&verb, Verb::Fill { text, .. } | Verb::Type { text, .. } if text != "-");
    let request = Request { expand_secrets, ..options.request(verb.into_command()?) };
    let caller = Caller::current();
    if follows {
        return follow(request, &caller, options.format());
    }
    let mut outcome = client::execute(&request, &caller)?;
    if options.format() == Format::Text {
        print(&request, &outcome)?;
    }
    // As text, the list says it all.
    if request.command == Command::A11yCheck {
        outcome.fail_on_findings();
    }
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
        render::downloads(outcome).for_each(|line| output::complain(&line));
    }
    outcome.warnings.iter().for_each(|warning| output::warn(warning));
    if let Some(error) = &outcome.error {
        output::complain(&error.describe());
    }
    Ok(())
}

/// Ends when the application does, or when nobody reads any more. As JSON, each event is a line.
fn follow(mut request: Request, caller: &Caller, format: Format) -> Result<ExitCode> {
    // A short timeout would make this a busy loop.
    request.timeout_ms = request.timeout_ms.max(1_000);
    let mut last = if let Command::Events { after: Some(after) } = request.command { after } else { 0 };
    loop {
        let outcome = client::execute(&request, caller)?;
        if let Some(error) = outcome.error.filter(|error| !error.is(ErrorType::Timeout)) {
            return Err(error);
        }
        for event in outcome.events.unwrap_or_default() {
            last = event.id;
            let reader = match format {
                Format::Json => output::print_json(&event)?,
                Format::Text => output::print(&render::event(&event))?,
            };
            if reader == Reader::Gone {
                return Ok(ExitCode::SUCCESS);
            }
        }
        request.command = Command::Events { after: Some(last) };
    }
}
