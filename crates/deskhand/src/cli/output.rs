//! All printing goes through here, because `println!` panics on a closed pipe or a full disk.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use deskhand_base::{Error, ErrorType, Result};
use deskhand_protocol::Outcome;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

/// Whether anybody still reads standard output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    Listening,
    Gone,
}

/// Writes `text` and a line break to standard output. A reader that closes the pipe, like `head`, is no error.
pub fn print(text: &str) -> Result<Reader> {
    print_part(&format!("{text}\n"))
}

/// As `print`, with no line break.
pub fn print_part(text: &str) -> Result<Reader> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Ok(()) => Ok(Reader::Listening),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(Reader::Gone),
        Err(error) => Err(ErrorType::InternalError.because(format!("Cannot write the output: {error}."))),
    }
}

/// In one write, or another thread's line on the other stream could come before the line break.
fn write_line(stream: &mut impl Write, text: &str) -> io::Result<()> {
    stream.write_all(format!("{text}\n").as_bytes())
}

/// One line of JSON.
pub fn print_json(value: &impl Serialize) -> Result<Reader> {
    let json = serde_json::to_string(value)
        .map_err(|error| ErrorType::InternalError.because(format!("Cannot write JSON: {error}.")))?;
    print_json_text(&format!("{json}\n"))
}

/// As `print_part`, for JSON or a part of it. Windows PowerShell decodes a program's piped output by the console's code
/// page, which only ASCII survives.
pub fn print_json_text(json: &str) -> Result<Reader> {
    match cfg!(windows) && !io::stdout().is_terminal() {
        true => print_part(&escape_non_ascii(json)),
        false => print_part(json),
    }
}

/// In JSON such characters occur only inside strings, where an escape means the same.
fn escape_non_ascii(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => escaped.push(byte.into()),
            _ => escaped.push_str(&format!("\\u{unit:04x}")),
        }
    }
    escaped
}

/// Says that `action` is done: as `text`, or as a JSON result with these further `members`.
pub fn done(action: &str, text: &str, members: Value, format: Format) -> Result<ExitCode> {
    let mut result = json!({"success": true, "action": action, "warnings": []});
    if let (Value::Object(result), Value::Object(members)) = (&mut result, members) {
        result.extend(members);
    }
    match format {
        Format::Json => print_json(&result)?,
        Format::Text => print(text)?,
    };
    Ok(ExitCode::SUCCESS)
}

/// Writes a line to standard error.
pub fn print_stderr(text: &str) {
    // There is nowhere left to report a failure of this.
    let _ = write_line(&mut io::stderr().lock(), text);
}

pub fn warn(text: &str) {
    print_stderr(&format!("warning: {text}"));
}

/// Prints `error` and gives its exit status. JSON goes to standard output, and text to standard error.
pub fn fail(action: &str, error: Error, format: Format) -> ExitCode {
    let status = ExitCode::from(error.kind.exit_status());
    if format == Format::Text || print_json(&Outcome::failure(action, error.clone())).is_err() {
        print_stderr(&error.describe());
    }
    status
}
