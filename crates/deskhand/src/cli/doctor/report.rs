//! `doctor --report`: a file to attach to a bug.
//!
//! An error's message may quote a window, a path or a user's name, and no filter could find them all. So the report is
//! built only from numbers, fixed words and versions.

use std::io::Write;
use std::path::Path;

use deskhand_backend::{BrowserKind, Check, CheckStatus};
use deskhand_base::{ErrorType, Result};
use deskhand_client::platform;
use deskhand_os::{Caller, files};
use serde_json::{Value, json};

/// Raised when a field goes or changes its meaning.
const SCHEMA_VERSION: u32 = 1;
/// The checks whose detail, when they pass, is fixed text or a list of languages.
const PUBLIC_DETAILS: [&str; 2] = ["rights", "Windows OCR"];

pub fn write(file: &Path, caller: &Caller, checks: &[Check], self_test: Option<&[Check]>) -> Result<()> {
    let desktop = platform::describe(caller).ok().map(|(about, capabilities, monitors)| {
        let capabilities: Vec<_> = capabilities.iter_names().map(|(name, _)| name.to_lowercase()).collect();
        let monitors = monitors
            .iter()
            .map(|it| json!({"bounds": it.bounds, "workArea": it.work_area, "primary": it.primary}));
        json!({
            "backend": about.name,
            "osVersion": about.os_version,
            "capabilities": capabilities,
            "monitors": monitors.collect::<Vec<_>>(),
        })
    });
    let browsers = BrowserKind::ALL.into_iter().filter(|&kind| deskhand_web::locate(kind, caller).is_ok());
    let report = json!({
        "schemaVersion": SCHEMA_VERSION,
        "deskhandVersion": env!("CARGO_PKG_VERSION"),
        "os": std::env::consts::OS,
        "arch": std::env::consts::ARCH,
        "distribution": distribution(),
        "desktop": desktop,
        "browsers": browsers.map(|kind| kind.name()).collect::<Vec<_>>(),
        "checks": outcomes(checks),
        "selfTest": self_test.map(outcomes),
    });
    files::save(file, |mut file| writeln!(file, "{report:#}")).map_err(|cause| {
        ErrorType::InvalidParameter
            .because(format!("Cannot write the report {}: {cause}.", file.display()))
            .with_hint("Give `--report` a file in a folder that you may write to.")
    })
}

fn outcomes(checks: &[Check]) -> Vec<Value> {
    let outcome = |check: &Check| {
        let mut outcome = json!({"name": check.name, "status": check.status});
        if let Some(error_type) = check.error_type {
            outcome["errorType"] = json!(error_type);
        }
        if check.status == CheckStatus::Ok && PUBLIC_DETAILS.contains(&check.name.as_str()) {
            outcome["detail"] = json!(check.detail);
        }
        outcome
    };
    checks.iter().map(outcome).collect()
}

#[cfg(windows)]
fn distribution() -> Option<String> {
    deskhand_windows::is_wine().then(|| "Wine".to_owned())
}

#[cfg(not(windows))]
fn distribution() -> Option<String> {
    let release = std::fs::read_to_string("/etc/os-release").ok()?;
    Some(release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME="))?.trim_matches('"').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_message_hint_or_path_is_kept() {
        let covered =
            ErrorType::ElementCovered.because("Covered by \"Salaries\".").with_hint("Close \"Salaries\".");
        let checks = [
            Check::of("rights", CheckStatus::Failed, Err(covered)),
            Check::of("state folder", CheckStatus::Failed, Ok("/home/ada".to_owned())),
        ];
        let expected = [
            json!({"name": "rights", "status": "failed", "errorType": "element_covered"}),
            json!({"name": "state folder", "status": "ok"}),
        ];
        assert_eq!(outcomes(&checks), expected);
    }
}
