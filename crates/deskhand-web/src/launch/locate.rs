//! Finds the browsers that the user has installed.

use std::path::{Path, PathBuf};

use deskhand_backend::BrowserKind;
use deskhand_base::text::quote;
use deskhand_base::{ErrorType, Result};
use deskhand_os::{Caller, registered_programs};

/// The variables that name the folders which Windows installs programs into.
const PROGRAM_FOLDERS: [&str; 3] = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"];

struct Family {
    name: &'static str,
    /// Programs in Windows' App Paths or on the PATH, in order of preference.
    programs: &'static [&'static str],
    /// Paths relative to one of `PROGRAM_FOLDERS`.
    installed: &'static [&'static str],
    remedy: &'static str,
}

fn family(kind: BrowserKind) -> Family {
    match kind {
        BrowserKind::Chromium => Family {
            name: "Chromium, Chrome or Edge",
            programs: &[
                "chromium",
                "chromium-browser",
                "google-chrome",
                "google-chrome-stable",
                "chrome",
                "microsoft-edge",
                "microsoft-edge-stable",
                "msedge",
            ],
            installed: &[
                r"Google\Chrome\Application\chrome.exe",
                r"Chromium\Application\chrome.exe",
                r"Microsoft\Edge\Application\msedge.exe",
            ],
            remedy: "Install one of them",
        },
        BrowserKind::Firefox => Family {
            name: "Firefox",
            programs: &["firefox", "firefox-esr"],
            installed: &[r"Mozilla Firefox\firefox.exe"],
            remedy: "Install it",
        },
        BrowserKind::WebKit => Family {
            name: "WebKitWebDriver",
            programs: &["WebKitWebDriver"],
            installed: &[],
            remedy: if cfg!(windows) {
                "It exists only on Linux. Use chromium or firefox"
            } else {
                "Install webkit2gtk-driver"
            },
        },
    }
}

/// The environment variable that overrides the browser's program.
pub fn variable(kind: BrowserKind) -> String {
    format!("DESKHAND_{}", kind.name().to_uppercase())
}

/// Returns a profile folder that deskhand and a snap both see, since a snap has its own /tmp. Ubuntu starts snaps from
/// small scripts.
pub fn snap_folder(program: &Path, caller: &Caller) -> Option<PathBuf> {
    const SCRIPT_BYTES: u64 = 16 * 1024;
    let name = program.file_name()?.to_str()?.trim_end_matches("-browser");
    let snap = format!("/snap/bin/{name}");
    let is_script = program.metadata().ok()?.len() < SCRIPT_BYTES;
    let is_snap =
        program == Path::new(&snap) || (is_script && std::fs::read_to_string(program).ok()?.contains(&snap));
    let folder =
        Path::new(caller.user_folder("HOME").filter(|_| is_snap)?).join("snap").join(name).join("common");
    std::fs::create_dir_all(&folder).ok().map(|()| folder)
}

/// Finds the program for this kind of browser.
pub fn locate(kind: BrowserKind, caller: &Caller) -> Result<PathBuf> {
    let (family, variable) = (family(kind), variable(kind));
    let on_path =
        |program: &str| caller.search_path(program.trim_end_matches(".exe")).find(|path| path.is_file());
    let registered = |program: &str| registered_programs(program).into_iter().find(|path| path.is_file());
    if let Some(chosen) = caller.variable(&variable) {
        let found = match chosen.contains(std::path::is_separator) {
            true => Some(caller.resolve(chosen.as_ref())).filter(|path| path.is_file()),
            false => on_path(chosen).or_else(|| registered(chosen)),
        };
        let message =
            format!("The variable {variable} names {}, and there is no such program.", quote(chosen));
        let missing = || ErrorType::BrowserUnavailable.because(message).with_hint("Correct it, or unset it.");
        return found.ok_or_else(missing);
    }
    let installed = |place: &&str| {
        let folders = PROGRAM_FOLDERS.iter().filter_map(|name| caller.variable(name));
        folders.map(|folder| PathBuf::from(folder).join(place)).find(|path| path.is_file())
    };
    let found = family.installed.iter().filter(|_| cfg!(windows)).find_map(installed);
    let found = found.or_else(|| family.programs.iter().find_map(|program| registered(program)));
    found.or_else(|| family.programs.iter().find_map(|program| on_path(program))).ok_or_else(|| {
        ErrorType::BrowserUnavailable
            .because(format!("No {} was found.", family.name))
            .with_hint(format!("{}, or name the program in {variable}.", family.remedy))
    })
}
