//! KWin gives input and screenshots only to a program that an installed desktop file names.

use std::path::Path;

use deskhand_base::{Error, ErrorType};

use super::capture::INTERFACE;

/// Relative to the user's data folder.
pub const FILE: &str = "applications/deskhand-wayland.desktop";

pub fn desktop_file(program: &Path) -> String {
    // One round of escapes is for the quotes, and one for the file.
    let quoted = ['\\', '"', '`', '$']
        .iter()
        .fold(program.display().to_string(), |text, sign| text.replace(*sign, &format!("\\{sign}")));
    let exec = quoted.replace('\\', r"\\").replace('\n', r"\n");
    format!(
        "[Desktop Entry]\nType=Application\nName=deskhand\nNoDisplay=true\nExec=\"{exec}\"\n\
         X-KDE-Wayland-Interfaces=org_kde_kwin_fake_input,org_kde_kwin_keystate\n\
         X-KDE-DBUS-Restricted-Interfaces={INTERFACE}\n"
    )
}

pub fn missing(kind: ErrorType, ability: &str) -> Error {
    kind.because(format!("KWin does not yet let this copy of deskhand {ability}.")).with_hint(
        "Allow it once with `deskhand wayland install`. `snapshot` and `--background` work without that.",
    )
}
