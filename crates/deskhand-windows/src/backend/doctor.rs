//! The checks of `deskhand doctor` on Windows.

use deskhand_backend::{Backend, Check, CheckStatus, TextRecognizer};
use deskhand_base::{ErrorType, Rect, Result};
use deskhand_os::Caller;

use super::ocr::WindowsOcr;
use crate::win32::security;
use crate::win32::session::PhysicalPixels;
use crate::{connect, uia};

pub fn checks(caller: &Caller) -> Vec<Check> {
    let backend = match connect(caller) {
        Ok(backend) => backend,
        Err(error) => return vec![Check::of("desktop", CheckStatus::Failed, Err(error))],
    };
    let rights = match security::is_elevated() {
        true => "elevated: elevated applications can be driven too",
        false => "not elevated: applications that run as administrator cannot be driven",
    };
    let input =
        backend.input().and_then(|input| input.pointer()).map(|_| "the desktop takes input".to_owned());
    let capture = backend.capture().and_then(|capture| capture.screen(Rect::new(0, 0, 1, 1)));
    let languages = WindowsOcr.languages().map(|languages| languages.join(", "));
    let bulk = uia::supports_subtree_requests();

    let accessibility = bulk.clone().map(|_| "UI Automation answers".to_owned());
    let mut checks = vec![
        Check::of("desktop", CheckStatus::Failed, desktop(&*backend)),
        Check::of("accessibility", CheckStatus::Failed, accessibility),
        Check::of("input", CheckStatus::Failed, input),
        Check::of("screenshots", CheckStatus::Failed, capture.map(|_| "the screen can be copied".to_owned())),
        Check::of("rights", CheckStatus::Warning, Ok(rights.to_owned())),
        Check::of("Windows OCR", CheckStatus::Warning, languages),
    ];
    if matches!(bulk, Ok(false)) {
        let lacking = ErrorType::PatternNotSupported
            .because("this UI Automation reads one element at a time, which is slow")
            .with_hint("Allow for it with --timeout.");
        checks.push(Check::of("bulk reading", CheckStatus::Warning, Err(lacking)));
    }
    checks
}

fn desktop(backend: &dyn Backend) -> Result<String> {
    if !PhysicalPixels::enter().is_in_force() {
        return Err(ErrorType::NoDesktop
            .because("this Windows lacks per-monitor DPI awareness, so clicks would miss on a scaled monitor")
            .with_hint("Use Windows 10 version 1703 or later."));
    }
    let monitors: Vec<_> =
        backend.windows().monitors()?.iter().map(|monitor| monitor.bounds.to_string()).collect();
    Ok(format!("{}; monitors at {}", backend.about().os_version, monitors.join(" and ")))
}
