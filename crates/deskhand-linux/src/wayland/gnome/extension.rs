//! The files of the extension.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use deskhand_base::{ErrorType, Result};
use deskhand_os::Caller;
use serde_json::json;

use crate::process::launch;

pub const UUID: &str = "deskhand@deskhand";
/// Of the requests and answers. `extension.js` has the same number.
pub(super) const VERSION: u32 = 1;
/// GNOME 45 made extensions modules, and no file loads in both ways.
const FIRST_WITH_MODULES: u32 = 45;
const AS_MODULE: &str = r#"
import Clutter from "gi://Clutter";
import GLib from "gi://GLib";
import Gio from "gi://Gio";
import Meta from "gi://Meta";
import Shell from "gi://Shell";
import * as Main from "resource:///org/gnome/shell/ui/main.js";
import * as Keyboards from "resource:///org/gnome/shell/misc/keyboardManager.js";
export default extensionWith({ Clutter, GLib, Gio, Meta, Shell, Main, Keyboards });
"#;
const AS_SCRIPT: &str = r#"
function init() {
  const { Clutter, GLib, Gio, Meta, Shell } = imports.gi;
  const [Main, Keyboards] = [imports.ui.main, imports.misc.keyboardManager];
  return new (extensionWith({ Clutter, GLib, Gio, Meta, Shell, Main, Keyboards }))();
}
"#;

pub fn folder(data_folder: &Path) -> PathBuf {
    data_folder.join("gnome-shell/extensions").join(UUID)
}

/// The major version of the GNOME Shell that is installed.
pub fn shell_version(caller: &Caller) -> Result<u32> {
    let output = launch::command(&launch::locate("gnome-shell", caller)?, caller).arg("--version").output();
    let text = String::from_utf8_lossy(&output.map(|it| it.stdout).unwrap_or_default()).into_owned();
    let version = text.split([' ', '.']).find_map(|word| word.trim().parse().ok());
    version.ok_or_else(|| ErrorType::NoDesktop.because("`gnome-shell --version` gives no version."))
}

/// Writes it for this version of GNOME Shell alone, which checks that before it loads an extension.
pub fn write(data_folder: &Path, shell_version: u32) -> io::Result<()> {
    let folder = folder(data_folder);
    let metadata = json!({
        "uuid": UUID,
        "name": "deskhand",
        "description": "Lets deskhand list windows, send input and take screenshots.",
        "shell-version": [shell_version.to_string()],
    });
    let ending = if shell_version >= FIRST_WITH_MODULES { AS_MODULE } else { AS_SCRIPT };
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("metadata.json"), metadata.to_string())?;
    fs::write(
        folder.join("extension.js"),
        [include_str!("views.js"), include_str!("seat.js"), include_str!("extension.js"), ending].concat(),
    )
}
