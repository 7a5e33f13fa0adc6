//! `deskhand init`: a first flow that runs on this machine, and a config to start from.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use deskhand_base::text::digest;
use deskhand_base::{Error, ErrorType, Result};
use deskhand_engine::Home;
use deskhand_os::Caller;
use serde_json::{Value, json};

use super::options::Options;
use super::output;

const FLOW: &str = "first-flow.json";
const GREETING: &str = "Hello from deskhand.";
/// Some editors on Linux show a search field too.
const TEXT_AREA: &str = if cfg!(windows) { "Edit#*" } else { "Edit#*[multiline]" };
/// Editors with their arguments, the best tested first.
const EDITORS: &[(&str, &[&str])] = if cfg!(windows) {
    &[("notepad", &[])]
} else {
    &[
        ("mousepad", &["--disable-server"]),
        ("featherpad", &["--standalone"]),
        ("gedit", &["--standalone"]),
        ("gnome-text-editor", &["--standalone"]),
        ("xed", &["--standalone"]),
        ("pluma", &[]),
        ("kwrite", &[]),
    ]
};

/// These open the file as a tab among the user's own, so the flow closes that tab and not the window.
const SHARE_A_WINDOW: &[&str] = &["notepad", "pluma"];

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the flow goes
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<ExitCode> {
    let caller = Caller::current();
    if arguments.folder.extension().is_some_and(|ending| ending == "json") && !arguments.folder.is_dir() {
        return Err(ErrorType::InvalidParameter
            .because(format!(
                "{} is no folder, and the flow is always named {FLOW}.",
                arguments.folder.display()
            ))
            .with_hint("Name the folder for it, and rename it afterwards."));
    }
    let folder =
        std::path::absolute(&arguments.folder).map_err(|error| failure(&arguments.folder, &error))?;
    let installed = EDITORS.iter().find(|(editor, _)| is_installed(editor, &caller));
    let (editor, flags) = installed.unwrap_or(&EDITORS[0]);
    let (name, title) = document_name(&folder);
    let (flow, document, config) = (folder.join(FLOW), folder.join(name), Home::of(&caller).config_file());
    let files = [
        (&flow, format!("{:#}\n", first_flow(editor, flags, &document, &title))),
        (&document, String::new()),
        (&config, format!("{:#}\n", first_config())),
    ];
    if !options.dry_run {
        fs::create_dir_all(&folder).map_err(|error| failure(&folder, &error))?;
        config.parent().map(Home::create_private).transpose()?;
    }
    let (mut written, mut kept) = (Vec::new(), Vec::new());
    for (path, content) in files {
        let is_new = if options.dry_run { !path.exists() } else { write_new(path, &content)? };
        if is_new { &mut written } else { &mut kept }.push(path.display().to_string());
    }

    let lacking =
        installed.is_none().then(|| format!("No known text editor is installed: install {editor}."));
    let members = json!({"written": written, "kept": kept, "warnings": lacking.as_slice()});
    let verb = if options.dry_run { "Would write" } else { "Wrote" };
    let written = written.iter().map(|path| format!("{verb} {path}"));
    let kept = kept.iter().map(|path| format!("Kept {path}, which was there"));
    let has_desktop =
        cfg!(windows) || caller.variable("DISPLAY").is_some() && caller.variable("WAYLAND_DISPLAY").is_none();
    let headless = if has_desktop { "" } else { " --headless" };
    let next = format!("Next: deskhand run{headless} \"{}\"", arguments.folder.join(FLOW).display());
    let lines: Vec<_> = written.chain(kept).chain(lacking).chain([next]).collect();
    output::done("init", &lines.join("\n"), members, options.format())
}

/// The file that the flow edits, and the part of a window's title that only this file gives.
fn document_name(folder: &Path) -> (String, String) {
    if cfg!(windows) {
        // Notepad's title may leave the ending out, and `first-flow` alone would fit the flow's own file too.
        let stem = format!("first-flow-{}", &digest(folder.to_string_lossy().bytes())[..6]);
        (format!("{stem}.txt"), stem)
    } else {
        ("first-flow.txt".into(), "first-flow.txt".into())
    }
}

/// Many editors reopen the user's last documents, so each step goes only to a window that shows `title`.
fn first_flow(editor: &str, flags: &[&str], document: &Path, title: &str) -> Value {
    let document = document.to_string_lossy();
    let args = [flags, &[&document]].concat();
    let close = match SHARE_A_WINDOW.contains(&editor) {
        true => json!({"action": "send_keys", "windowTitle": title, "keys": "Ctrl+W"}),
        false => json!({"action": "close", "windowTitle": title}),
    };
    json!({
        "schemaVersion": 1,
        "testName": "First flow",
        "description": "Writes a line in a text editor and saves it.",
        "targetApp": editor,
        "targetLock": true,
        "steps": [
            {"action": "launch", "processPath": editor, "args": args},
            {"action": "assert_window", "contains": title},
            {"action": "fill", "windowTitle": title, "selector": TEXT_AREA, "text": GREETING},
            {"action": "assert_text", "windowTitle": title, "selector": TEXT_AREA, "contains": GREETING},
            {"action": "send_keys", "windowTitle": title, "keys": "Ctrl+S"},
            {"action": "screenshot", "windowTitle": title},
            close,
        ],
    })
}

fn first_config() -> Value {
    json!({"schemaVersion": 1, "settings": {"allowedProcesses": []}, "rules": []})
}

#[cfg(target_os = "linux")]
fn is_installed(editor: &str, caller: &Caller) -> bool {
    deskhand_linux::locate(editor, caller).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn is_installed(_: &str, _: &Caller) -> bool {
    cfg!(windows)
}

/// False if something is there already. It stays as it is.
fn write_new(path: &Path, content: &str) -> Result<bool> {
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(failure(path, &error)),
        Ok(mut file) => file.write_all(content.as_bytes()).map(|()| true).map_err(|error| {
            // Half a config would stop every command, and the next `init` would keep it.
            drop((file, fs::remove_file(path)));
            failure(path, &error)
        }),
    }
}

fn failure(path: &Path, error: &io::Error) -> Error {
    ErrorType::InvalidParameter
        .because(format!("Cannot write {}: {error}.", path.display()))
        .with_hint("Name a folder that you can write to.")
}
