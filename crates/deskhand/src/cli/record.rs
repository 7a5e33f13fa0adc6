//! `deskhand record`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use deskhand_base::text::{counted, quote};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_client::{Connection, Signals};
use deskhand_engine::Session;
use deskhand_flow::record::{self, Event};
use deskhand_os::Caller;
use deskhand_os::files::write_atomically;
use deskhand_protocol::{DEFAULT_TIMEOUT_MS, Request, Target, verbs};
use serde_json::{Value, json};

use super::options::Options;
use super::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The flow to write. A name that ends in .py gives a test for pytest
    #[arg(short, long, value_name = "FLOW")]
    output: PathBuf,

    /// Replace that file if it exists
    #[arg(long)]
    force: bool,

    /// A program to start and record, instead of `--app`. The flow then starts it too
    #[arg(last = true, value_name = "PROGRAM")]
    launch: Vec<String>,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<ExitCode> {
    let path = &arguments.output;
    options.refuse_dry_run("record")?;
    check_output(path, arguments.force)?;
    let signals = Signals::catch()?;
    let connection = Connection::shared(&Caller::current())?;
    let mut target = options.target();
    if let [program, args @ ..] = &arguments.launch[..] {
        let mut request = Request::new(
            verbs::Launch { program: program.clone(), args: args.to_vec(), ..Default::default() },
            Target::default(),
        );
        request.timeout_ms = options.timeout.unwrap_or(request.timeout_ms);
        let launched = connection
            .engine
            .execute(&request, &mut Session::new(connection.caller.clone(), signals.cancel()));
        launched.error.map_or(Ok(()), Err)?;
        target = Target { pid: launched.window.map(|info| info.window.pid), ..Target::default() };
    }
    let recording = record::Options {
        name: &path.file_stem().unwrap_or_default().to_string_lossy(),
        target,
        timeout_ms: options.timeout.unwrap_or(DEFAULT_TIMEOUT_MS),
        launched: &arguments.launch,
        caller: &connection.caller,
        stop: signals.cancel(),
    };
    let recorded = record::record(&connection.engine, &recording, &mut |event| match event {
        Event::Started(process) => output::print_stderr(&format!(
            "Recording your clicks and keys in {} (pid {}), and in no other application. Passwords are not saved.\n\
             Press Ctrl-C here, or close the application, to finish.",
            quote(&process.name),
            process.pid
        )),
        Event::Observed(_) => {}
        // Saved as it goes, so that a crash loses little. The final save reports any failure.
        Event::FlowChanged(flow) => drop(save(path, flow)),
    })?;

    recorded.notes.iter().for_each(|note| output::print_stderr(&format!("note: {note}")));
    let Some(flow) = &recorded.flow else {
        let nothing = ErrorType::NotApplied.because("Nothing was recorded, so no flow was written.");
        return Err(recorded
            .error
            .unwrap_or(nothing.with_hint("Use the application after the line that says \"Recording\".")));
    };
    // If the file cannot be written, the flow is printed so that it is not lost.
    save(path, flow).inspect_err(|_| output::print_stderr(&record::to_text(flow)))?;
    let steps = flow["steps"].as_array().map_or(0, Vec::len);
    let summary = format!("Recording has ended. {} has {}.", path.display(), counted(steps, "step"));
    if let Some(error) = recorded.error {
        output::print_stderr(&summary);
        return Err(error);
    }
    let members = json!({"path": path.to_string_lossy(), "stepCount": steps, "warnings": recorded.notes});
    output::done("record", &summary, members, options.format())
}

fn save(path: &Path, flow: &Value) -> Result<()> {
    let mut text = record::to_text(flow);
    if path.extension().is_some_and(|ending| ending == "py") {
        text = deskhand_flow::python::test(text.as_bytes())?;
    }
    write_atomically(path, text.as_bytes()).map_err(|error| unwritable(path, &error))
}

/// Checks the output file before the recording starts.
fn check_output(path: &Path, may_replace: bool) -> Result<()> {
    if path.is_dir() || (path.exists() && !may_replace) {
        let hint = if path.is_dir() { "Name a file." } else { "Name another file, or add `--force`." };
        return Err(ErrorType::InvalidParameter
            .because(format!("{} exists.", path.display()))
            .with_hint(hint));
    }
    let trial = path.with_added_extension(format!("{}.trial", std::process::id()));
    write_atomically(&trial, b"")
        .and_then(|()| std::fs::remove_file(trial))
        .map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    ErrorType::InvalidParameter
        .because(format!("Cannot write {}: {error}.", path.display()))
        .with_hint("Give `-o` a file in a folder that exists, and that you can write to.")
}
