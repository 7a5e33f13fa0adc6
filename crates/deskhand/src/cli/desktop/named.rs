//! Desktops that have a name: starting, stopping and listing them, and running this program on one.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use deskhand_base::{Error, ErrorType, Result};
use deskhand_client::Signals;
use deskhand_engine::Home;
use deskhand_linux::{NamedDesktop, locate, status_number};
use deskhand_os::{Caller, detach};
use serde_json::{Value, json};

use super::Start;
use crate::cli::options::Options;
use crate::cli::output;

fn folder() -> PathBuf {
    Home::of(&Caller::current()).desktops()
}

/// This process's environment on the desktop. That is in use until the file is closed.
pub fn join(name: &str) -> Result<(Caller, File)> {
    NamedDesktop::find(&folder(), name)?.join(&Caller::current())
}

/// Returns only in a process that has the desktop's environment. Any other starts this program again with it.
pub fn enter(name: &str) -> Result<File> {
    let (inner, in_use) = join(name)?;
    if inner == Caller::current() {
        return Ok(in_use);
    }
    let error = own_program()?.args(env::args_os().skip(1)).env_clear().envs(&inner.variables).exec();
    Err(cannot_start(&error))
}

/// Not `/proc/self/exe`, so that the process keeps its name.
fn own_program() -> Result<Command> {
    env::current_exe().map(Command::new).map_err(|error| cannot_start(&error))
}

fn cannot_start(cause: &dyn std::fmt::Display) -> Error {
    ErrorType::NoDesktop
        .because(format!("deskhand cannot start itself for the desktop: {cause}."))
        .with_hint("`deskhand doctor` checks this machine.")
}

pub fn run_command(name: &str, words: &[String]) -> Result<ExitCode> {
    let (inner, _in_use) = join(name)?;
    let ran = Command::new(locate(&words[0], &inner)?)
        .arg0(&words[0])
        .args(&words[1..])
        .env_clear()
        .envs(&inner.variables)
        .status();
    let status = ran.map_err(|error| {
        ErrorType::InvalidParameter.because(format!("{:?} cannot be started: {error}.", words[0]))
    })?;
    Ok(ExitCode::from(u8::try_from(status_number(status)).unwrap_or(1)))
}

/// The keeper prints one line: `null` once the desktop is ready, or else its error.
pub fn start(start: &Start, options: &Options) -> Result<ExitCode> {
    Home::create_private(&folder()).map_err(|error| cannot_start(&error))?;
    let mut words: Vec<OsString> = ["desktop", "start", "--keep", "--idle"].map(Into::into).into();
    words.push(start.idle.to_string().into());
    words.extend(start.private.home.iter().flat_map(|home| ["--home".into(), home.into()]));
    words.extend(
        start
            .private
            .screen
            .iter()
            .flat_map(|(width, height)| ["--screen".into(), format!("{width}x{height}").into()]),
    );
    words.extend(start.private.compositor.iter().flat_map(|it| ["--compositor".into(), it.name().into()]));
    let keeper =
        detach(&mut own_program()?).args(words).args(["--", &start.name]).stdout(Stdio::piped()).spawn();
    let answer = keeper
        .map_err(|error| cannot_start(&error))?
        .stdout
        .and_then(|output| BufReader::new(output).lines().next()?.ok());
    let failure: Option<Error> =
        serde_json::from_str(&answer.unwrap_or_default()).map_err(|_| cannot_start(&"it ended at once"))?;
    failure.map_or(Ok(()), Err)?;
    let desktop = NamedDesktop::find(&folder(), &start.name)?;
    let text = format!("{}\nUse it with --desktop {}.", line(&desktop), desktop.name);
    output::done("desktop", &text, json!({"desktop": describe(&desktop)}), options.format())
}

pub fn keep(start: &Start) -> Result<ExitCode> {
    let (signals, caller, folder) = (Signals::catch()?, Caller::current(), folder());
    let ready = || {
        // It must not keep a folder from being unmounted.
        let _ = env::set_current_dir("/");
        let _ = output::print("null");
    };
    let settings = (&start.private.desktop_options(), Duration::from_secs(start.idle));
    if let Err(error) = NamedDesktop::keep(&folder, &start.name, &caller, settings, &signals.cancel(), ready)
    {
        output::print(&json!(error).to_string())?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn stop(name: &str, options: &Options) -> Result<ExitCode> {
    let desktop = NamedDesktop::find(&folder(), name)?;
    desktop.stop()?;
    output::done(
        "desktop",
        &format!("stopped {name}"),
        json!({"desktop": describe(&desktop)}),
        options.format(),
    )
}

pub fn list(options: &Options) -> Result<ExitCode> {
    let all = NamedDesktop::list(&folder());
    let (lines, described): (Vec<String>, Vec<Value>) =
        all.iter().map(|desktop| (line(desktop), describe(desktop))).unzip();
    let text = if lines.is_empty() { "No desktop is running.".to_owned() } else { lines.join("\n") };
    output::done("desktop", &text, json!({"desktops": described}), options.format())
}

/// `work 1600x1000 display=:1042 pid=77`
fn line(NamedDesktop { name, screen: (width, height), display, pid, .. }: &NamedDesktop) -> String {
    format!("{name} {width}x{height} display={display} pid={pid}")
}

fn describe(
    NamedDesktop { name, screen: (width, height), display, pid, home, idle_seconds, .. }: &NamedDesktop,
) -> Value {
    json!({"name": name, "width": width, "height": height, "display": display, "pid": pid, "home": home, "idleSeconds": idle_seconds})
}
