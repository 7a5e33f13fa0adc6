//! The checks of `deskhand doctor` on Linux.

use deskhand_backend::{Capture, Check, CheckStatus, Input, Windows};
use deskhand_base::{ErrorType, Rect, Result};
use deskhand_os::Caller;

use super::wayland;
use crate::{Display, PrivateDesktop, bus};

pub fn checks(caller: &Caller) -> Vec<Check> {
    let display = Display::open(caller);
    let mut checks = match display {
        _ if wayland::is_in_use(caller, &display) => vec![
            Check::of("desktop", CheckStatus::Failed, Ok("Wayland, through AT-SPI alone".to_owned())),
            Check::of("accessibility", CheckStatus::Failed, accessibility(caller, None)),
            Check::of("input", CheckStatus::Warning, Err(wayland::no_input())),
            Check::of("screenshots", CheckStatus::Warning, Err(wayland::no_pixels())),
        ],
        Ok(display) => vec![
            Check::of("desktop", CheckStatus::Failed, desktop(&display)),
            Check::of("accessibility", CheckStatus::Failed, accessibility(caller, Some(&display))),
            Check::of("input", CheckStatus::Failed, input(&display)),
            Check::of("screenshots", CheckStatus::Failed, screenshots(&display)),
            Check::of("window manager", CheckStatus::Warning, window_manager(&display)),
        ],
        Err(error) => vec![Check::of("desktop", CheckStatus::Failed, Err(error))],
    };
    checks.push(Check::of("private desktop", CheckStatus::Warning, private_desktop(caller)));
    checks
}

fn desktop(display: &Display) -> Result<String> {
    let monitors: Vec<_> = display.monitors()?.iter().map(|monitor| monitor.bounds.to_string()).collect();
    Ok(format!("X display {}; monitors at {}", display.name(), monitors.join(" and ")))
}

fn accessibility(caller: &Caller, display: Option<&Display>) -> Result<String> {
    let progress = bus::starting();
    let address = bus::accessibility_address(caller, display, &progress)?;
    bus::Connection::to_bus(&address, &progress)?;
    Ok("the AT-SPI bus answers".to_owned())
}

fn input(display: &Display) -> Result<String> {
    display.require_input()?;
    display.pointer().map(|_| "the desktop takes input".to_owned())
}

fn screenshots(display: &Display) -> Result<String> {
    display.screen(Rect::new(0, 0, 1, 1)).map(|_| "the screen can be copied".to_owned())
}

fn window_manager(display: &Display) -> Result<String> {
    if display.has_window_manager()? {
        return Ok("one is running".to_owned());
    }
    Err(ErrorType::NoDesktop
        .because("None is running, so new windows and dialogs do not get the focus by themselves.")
        .with_hint("Start one, such as `openbox &`."))
}

fn private_desktop(caller: &Caller) -> Result<String> {
    let desktop = PrivateDesktop::start(caller)?;
    accessibility(desktop.caller(), Some(&Display::open(desktop.caller())?))?;
    Ok("one starts, for `run --headless` and `deskhand desktop`".to_owned())
}
