//! The checks of `deskhand doctor` on Linux.

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Capture, Check, CheckStatus, Clipboard, Input, Windows};
use deskhand_base::{ErrorType, Rect, Result};
use deskhand_os::Caller;

use super::is_wayland;
use crate::process::{bridges, launch};
use crate::wayland::{Wayland, WaylandClipboard};
use crate::{Display, PrivateDesktop, bus};

const TAKES_INPUT: &str = "the desktop takes input";

pub fn checks(caller: &Caller) -> Vec<Check> {
    let display = Display::open(caller);
    let mut checks = match display {
        _ if is_wayland(caller, &display) => wayland_checks(caller),
        Ok(display) => vec![
            Check::of("desktop", CheckStatus::Failed, desktop(&display)),
            Check::of("accessibility", CheckStatus::Failed, accessibility(caller, Some(&display))),
            Check::of("input", CheckStatus::Failed, input(&display)),
            Check::of("screenshots", CheckStatus::Failed, screenshots(&display)),
            Check::of("window manager", CheckStatus::Warning, window_manager(&display)),
        ],
        Err(error) => vec![Check::of("desktop", CheckStatus::Failed, Err(error))],
    };
    checks.extend(bridge_checks(caller));
    checks.push(Check::of("private desktop", CheckStatus::Warning, private_desktop(caller)));
    checks
}

fn wayland_checks(caller: &Caller) -> Vec<Check> {
    let tree = Check::of("accessibility", CheckStatus::Failed, accessibility(caller, None));
    let wayland = match Wayland::open(caller, None) {
        Ok(wayland) => wayland,
        Err(refusal) => {
            let desktop =
                Check::of("desktop", CheckStatus::Failed, Ok("Wayland, through AT-SPI alone".to_owned()));
            let lacking = ["input", "screenshots"]
                .map(|name| Check::of(name, CheckStatus::Warning, Err(refusal.clone())));
            return [desktop, tree].into_iter().chain(lacking).collect();
        }
    };
    let clipboard = WaylandClipboard::new(caller).offer(&bus::starting());
    // A chord that neither the desktop nor the kill switch is likely to hold.
    let hotkey =
        wayland.hotkey(&Chord::new(&[Key::Ctrl, Key::Shift, Key::Win], Key::Function(11)), Box::new(drop));
    vec![
        Check::of(
            "desktop",
            CheckStatus::Failed,
            monitors(&wayland).map(|places| format!("{}; {places}", wayland.name())),
        ),
        tree,
        Check::of("input", CheckStatus::Warning, wayland.plug_in().map(|()| TAKES_INPUT.to_owned())),
        Check::of("screenshots", CheckStatus::Warning, screenshots(&wayland)),
        Check::of("clipboard", CheckStatus::Warning, clipboard.map(|_| "it can be used".to_owned())),
        Check::of("hotkeys", CheckStatus::Warning, hotkey.map(|_| "the desktop gives them".to_owned())),
    ]
}

/// Java and GTK 2 need a package for their trees. Each is checked only if it is installed itself.
fn bridge_checks(caller: &Caller) -> impl Iterator<Item = Check> {
    let check = |toolkit: &'static str, is_bridged: bool, packages: &str| {
        let missing = ErrorType::AccessibilityOff
            .because(format!("Its bridge is missing, so {toolkit} programs have no tree."))
            .with_hint(format!("Install {packages}."));
        let found = is_bridged.then(|| "`launch` turns its bridge on".to_owned());
        Check::of(toolkit, CheckStatus::Warning, found.ok_or(missing))
    };
    let java = launch::locate("java", caller).ok();
    let java = java.map(|_| check("Java", bridges::java_options().is_some(), "libatk-wrapper-java-jni"));
    let gtk2 = bridges::library("libgtk-x11-2.0.so.0")
        .map(|_| check("GTK 2", bridges::has_gtk2_bridge(), "libgail-common and libatk-adaptor"));
    java.into_iter().chain(gtk2)
}

fn desktop(display: &Display) -> Result<String> {
    Ok(format!("X display {}; {}", display.name(), monitors(display)?))
}

fn monitors(windows: &dyn Windows) -> Result<String> {
    let places: Vec<_> = windows.monitors()?.iter().map(|monitor| monitor.bounds.to_string()).collect();
    Ok(format!("monitors at {}", places.join(" and ")))
}

fn accessibility(caller: &Caller, display: Option<&Display>) -> Result<String> {
    let progress = bus::starting();
    let address = bus::accessibility_address(caller, display, &progress)?;
    bus::Connection::to_bus(&address, &progress)?;
    Ok("the AT-SPI bus answers".to_owned())
}

fn input(display: &Display) -> Result<String> {
    display.require_input()?;
    display.pointer().map(|_| TAKES_INPUT.to_owned())
}

fn screenshots(desktop: &(impl Capture + Windows)) -> Result<String> {
    let corner = desktop.monitors()?.first().map(|monitor| monitor.bounds).unwrap_or_default();
    desktop.screen(Rect::new(corner.x, corner.y, 1, 1)).map(|_| "the screen can be copied".to_owned())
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
