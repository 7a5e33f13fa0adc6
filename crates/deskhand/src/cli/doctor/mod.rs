//! `deskhand doctor`: what works on this machine, what does not, and how to fix it.

mod report;
mod self_test;

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use deskhand_backend::{BrowserKind, Check, CheckStatus, TextRecognizer};
use deskhand_base::{ErrorType, Result};
use deskhand_client::{Connection, Signals, platform};
use deskhand_engine::Home;
use deskhand_engine::config::Config;
use deskhand_engine::guard::kill_switch::{self, HotkeyStatus};
use deskhand_os::Caller;
use deskhand_sight::Tesseract;
use serde_json::json;

pub use self::self_test::show_window;
use super::options::Options;
use super::output::{self, Format};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Open test windows and dialogs, drive them, and say what passed (Windows)
    #[arg(long)]
    self_test: bool,
    /// Also write a file to attach to a bug. It holds no screen text, names, paths or secrets
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "deskhand-report.json")]
    report: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<ExitCode> {
    let (caller, file) = (Caller::current(), arguments.report.as_deref());
    if file.is_some() {
        options.refuse_dry_run("doctor --report")?;
    }
    if !arguments.self_test {
        let checks = checks(&caller);
        file.map(|file| report::write(file, &caller, &checks, None)).transpose()?;
        return print(&checks, file, options.format());
    }
    options.refuse_dry_run("doctor --self-test")?;
    let signals = Signals::catch()?;
    let results = self_test::run(&signals.cancel(), options.timeout)?;
    file.map(|file| report::write(file, &caller, &checks(&caller), Some(&results))).transpose()?;
    let status = print(&results, file, options.format())?;
    Ok(signals.exit_status().unwrap_or(status))
}

fn checks(caller: &Caller) -> Vec<Check> {
    let home = Home::of(caller);
    let mut checks = platform::checks(caller);
    let languages = Tesseract::detect(caller).languages().map(|languages| languages.join(", "));
    checks.extend([
        Check::of("tesseract", CheckStatus::Warning, languages),
        Check::of("state folder", CheckStatus::Failed, Ok(home.state().display().to_string())),
        Check::of("configuration", CheckStatus::Failed, configuration(&home)),
        Check::of(
            "kill switch",
            CheckStatus::Failed,
            kill_switch::check(&home).map(|()| "not latched".to_owned()),
        ),
    ]);
    let found = |kind: BrowserKind| {
        Some(format!("{}: {}", kind.name(), deskhand_web::locate(kind, caller).ok()?.display()))
    };
    let browsers: Vec<String> = BrowserKind::ALL.into_iter().filter_map(found).collect();
    let browsers = match browsers.is_empty() {
        true => deskhand_web::locate(BrowserKind::Chromium, caller).map(|_| String::new()),
        false => Ok(browsers.join(", ")),
    };
    checks.push(Check::of("browsers", CheckStatus::Warning, browsers));
    checks.extend(hotkey(caller).map(|outcome| Check::of("hotkey", CheckStatus::Warning, outcome)));
    checks
}

/// Prints them. The exit status is that of a fault of the environment if any has failed.
fn print(checks: &[Check], report: Option<&Path>, format: Format) -> Result<ExitCode> {
    let success = checks.iter().all(|check| check.status != CheckStatus::Failed);
    let mut result = json!({ "success": success, "action": "doctor", "warnings": [], "checks": checks });
    let mut text = table(checks);
    if let Some(report) = report {
        result["path"] = json!(report.to_string_lossy());
        text += &format!("\nWrote {}, to attach to a bug.", report.display());
    }
    match format {
        Format::Json => output::print_json(&result)?,
        Format::Text => output::print(text.trim_end())?,
    };
    Ok(if success { ExitCode::SUCCESS } else { ErrorType::NoDesktop.exit_status().into() })
}

fn configuration(home: &Home) -> Result<String> {
    let file = home.config_file();
    let allowlist = if Config::load(home)?.has_allowlist() { ", with an allowlist" } else { "" };
    Ok(if file.exists() {
        format!("{}{allowlist}", file.display())
    } else {
        format!("the defaults, as there is no {}", file.display())
    })
}

/// `None` while no engine runs on the desktop, for only then is there a hotkey.
fn hotkey(caller: &Caller) -> Option<Result<String>> {
    let status = HotkeyStatus::read(&Connection::shared(caller).ok()?.engine.about().display)?;
    let remedy =
        "`deskhand stop` always works. If the chord is taken, set another as `settings.killSwitchHotkey`.";
    Some(match (status.chord, status.problem) {
        (chord, None) => Ok(chord.unwrap_or_default()),
        (None, Some(problem)) => Err(ErrorType::NotAllowed.because(problem).with_hint(remedy)),
        (Some(chord), Some(problem)) => Ok(format!("{chord} ({problem})")),
    })
}

fn table(checks: &[Check]) -> String {
    let width = checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0);
    let mut text = String::new();
    for Check { name, status, detail, remedy, .. } in checks {
        let status = match status {
            CheckStatus::Ok => "ok",
            CheckStatus::Warning => "warning",
            CheckStatus::Failed => "FAILED",
        };
        let mut lines = detail.lines().chain(remedy.iter().flat_map(|remedy| remedy.lines()));
        let _ = writeln!(text, "{status:7}  {name:width$}  {}", lines.next().unwrap_or_default());
        for line in lines {
            let _ = writeln!(text, "{:7}  {:width$}  {line}", "", "");
        }
    }
    text
}
