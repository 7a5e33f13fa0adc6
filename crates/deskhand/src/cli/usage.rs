//! A command line that does not parse: clap's message, with the fix for common mistakes.

use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use deskhand_base::ErrorType;

use super::{catalog, output};

/// What other tools call a verb.
const OTHER_NAMES: &[(&[&str], &str)] = &[
    (&["list", "ls", "apps"], "windows"),
    (&["open", "start", "exec"], "launch"),
    (&["goto"], "navigate"),
    (&["tree", "dump", "inspect"], "snapshot"),
    (&["key", "keys", "hotkey", "send_keys"], "press"),
    (&["read", "get"], "text"),
    (&["set", "set_value"], "fill"),
    (&["selector", "selectors"], "guide"),
];

/// A program that asked for JSON gets JSON, even when its arguments do not parse.
pub fn refuse(mut error: clap::Error) -> ExitCode {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let words: Vec<_> = words.take_while(|word| word != "--").collect();
    let action = words.iter().find_map(|word| catalog::find(word)).map_or("", |entry| entry.name);
    if let Some(tip) = tip(&error, action) {
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    if !(error.use_stderr() && words.iter().any(|word| word == "--json")) {
        error.exit();
    }
    let text = error.to_string();
    let mut parts = text.split("\n\n").map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "));
    let cause = parts.next().unwrap_or_default();
    let hint = match parts.find(|part| part.starts_with("tip: ")) {
        Some(tip) => tip.trim_start_matches("tip: ").to_owned(),
        None => format!("See `deskhand help{}{action}`.", if action.is_empty() { "" } else { " " }),
    };
    let error = ErrorType::InvalidParameter.because(cause.trim_start_matches("error: ")).with_hint(hint);
    output::fail(action, error, output::Format::Json)
}

fn tip(error: &clap::Error, action: &str) -> Option<String> {
    let context = |kind| error.get(kind).map(ContextValue::to_string);
    match error.kind() {
        ErrorKind::InvalidSubcommand => {
            let given = context(ContextKind::InvalidSubcommand)?;
            let (_, own) = OTHER_NAMES.iter().find(|(names, _)| names.contains(&given.as_str()))?;
            matches!(action, "").then(|| format!("use `deskhand {own}`"))
        }
        ErrorKind::UnknownArgument => {
            let given = context(ContextKind::InvalidArg).filter(|given| !given.starts_with('-'))?;
            Some(match action {
                "type" | "press" => {
                    "put quotes around words that belong together, and name an element with --into".into()
                }
                "fill" | "select" | "menu" | "agent" | "sql" | "locate" | "drag" => {
                    "put quotes around words that belong together".into()
                }
                "record" => {
                    format!("name a running application with `--app {given}`, or start one with `-- {given}`")
                }
                "activate" | "close" | "windows" | "events" | "a11y-check" | "attach" => {
                    format!("name the application with `--app {given}`")
                }
                _ if catalog::find(action)?.takes_an_application() => {
                    "put quotes around a selector with spaces, and name the application with --app".into()
                }
                _ => return None,
            })
        }
        ErrorKind::MissingRequiredArgument if action == "screenshot" => {
            Some("name the file with `-o FILE.png`".into())
        }
        _ => None,
    }
}

/// Parses a whole number of at least `least`, and says so in plain words.
pub fn at_least<T>(least: T) -> impl Fn(&str) -> Result<T, String> + Clone
where
    T: std::str::FromStr<Err = std::num::ParseIntError> + PartialOrd + std::fmt::Display + Copy,
{
    move |text| match text.parse::<T>() {
        Ok(number) if number >= least => Ok(number),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
            Err("that number is too large".to_owned())
        }
        _ => Err(format!("give a whole number from {least} up, with no unit")),
    }
}
