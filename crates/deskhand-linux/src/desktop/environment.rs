//! The environment of programs on a private desktop.

use std::path::Path;

use deskhand_os::Caller;

use crate::process::bridges;
use crate::process::mark::{self, Mark};

/// Prefixes of the variables that refer to the user's own session.
const SESSION_PREFIXES: &[&str] = &[
    "AT_SPI_",
    "DBUS_SESSION_",
    "DBUS_STARTER_",
    "DESKTOP_SESSION",
    "DESKTOP_STARTUP_ID",
    "GNOME_DESKTOP_SESSION_ID",
    "GNOME_SETUP_DISPLAY",
    "GNOME_TERMINAL_",
    "GTK_IM_MODULE",
    "HYPRLAND_",
    "I3SOCK",
    "IBUS_",
    "KDE_FULL_SESSION",
    "KDE_SESSION_",
    "QT_IM_MODULE",
    "SESSION_MANAGER",
    "SWAYSOCK",
    "WAYLAND_",
    "WINDOWID",
    "XDG_ACTIVATION_TOKEN",
    "XDG_CURRENT_DESKTOP",
    "XDG_SESSION_",
    "XMODIFIERS",
];

const FIXED: &[(&str, &str)] = &[
    // Toolkits that are told to use Wayland try its default socket even without WAYLAND_DISPLAY.
    ("XDG_SESSION_TYPE", "x11"),
    ("GDK_BACKEND", "x11"),
    ("QT_QPA_PLATFORM", "xcb"),
    ("SDL_VIDEODRIVER", "x11"),
    ("MOZ_ENABLE_WAYLAND", "0"),
    ("ELECTRON_OZONE_PLATFORM_HINT", "x11"),
    // There is no graphics card, and GTK 4 is slow on emulated OpenGL.
    ("GSK_RENDERER", "cairo"),
    // These would mount file systems in the runtime folder.
    ("GVFS_DISABLE_FUSE", "1"),
    ("GTK_USE_PORTAL", "0"),
];

/// The private desktop's environment, except `DISPLAY`, which is not yet known.
pub(super) fn private(outer: &Caller, folder: &Path, home: &Path, mark: Mark) -> Caller {
    let mut caller = outer.clone();
    caller.variables.extend(outer.nesting_variables());
    super::home::enter(&mut caller, home);
    caller.variables.retain(|name, _| !SESSION_PREFIXES.iter().any(|start| name.starts_with(start)));
    bridges::turn_on(&mut caller);
    let folder = folder.display();
    let own = [
        (mark::VARIABLE, mark.to_string()),
        ("XAUTHORITY", format!("{folder}/Xauthority")),
        ("XDG_RUNTIME_DIR", format!("{folder}/run")),
        ("TMPDIR", format!("{folder}/tmp")),
        ("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={folder}/run/bus")),
    ];
    let fixed = FIXED.iter().map(|&(name, value)| (name, value.to_owned()));
    caller.variables.extend(fixed.chain(own).map(|(name, value)| (name.to_owned(), value)));
    caller
}
