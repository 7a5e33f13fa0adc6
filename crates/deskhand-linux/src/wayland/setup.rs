//! Installs and removes what KWin and GNOME Shell need before they let deskhand in. Only the user's own command does.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;

use super::connection::{Server, socket_of};
use super::gnome::extension;
use super::kwin::permission;
use crate::process::launch;

const ENABLED: [&str; 2] = ["org.gnome.shell", "enabled-extensions"];

/// What was written or removed, and what the user has yet to do.
pub struct Done {
    pub paths: Vec<PathBuf>,
    pub next_step: Option<&'static str>,
}

/// With `is_dry_run`, these only say what they would do.
pub fn install(caller: &Caller, is_dry_run: bool) -> Result<Done> {
    let data = data_folder(caller)?;
    let server = Server::at(&socket_of(caller)).map_err(|_| {
        ErrorType::NoDesktop
            .because("This is no Wayland session.")
            .with_hint("Run it in a terminal of the KDE or GNOME session. X11 needs nothing installed.")
    })?;
    if server == Server::KWin {
        let file = data.join(permission::FILE);
        if !is_dry_run {
            let text =
                permission::desktop_file(&env::current_exe().map_err(|error| unwritable(&file, &error))?);
            let folder = file.parent().unwrap_or(&data);
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(&file, text))
                .map_err(|error| unwritable(&file, &error))?;
            refresh_kde(caller);
        }
        return Ok(Done { paths: vec![file], next_step: None });
    }
    if server != Server::Gnome {
        return Ok(Done { paths: Vec::new(), next_step: None });
    }
    let (folder, version) = (extension::folder(&data), extension::shell_version(caller)?);
    if !is_dry_run {
        extension::write(&data, version).map_err(|error| unwritable(&folder, &error))?;
        set_enabled(caller, true)?;
    }
    Ok(Done {
        paths: vec![folder],
        next_step: Some("Log out and in: GNOME loads a new extension only then."),
    })
}

pub fn remove(caller: &Caller, is_dry_run: bool) -> Result<Done> {
    let data = data_folder(caller)?;
    let (file, folder) = (data.join(permission::FILE), extension::folder(&data));
    let paths = [&file, &folder].into_iter().filter(|path| path.exists()).cloned().collect();
    if file.exists() && !is_dry_run {
        fs::remove_file(&file).map_err(|error| unwritable(&file, &error))?;
        refresh_kde(caller);
    }
    if folder.exists() && !is_dry_run {
        set_enabled(caller, false)?;
        fs::remove_dir_all(&folder).map_err(|error| unwritable(&folder, &error))?;
    }
    Ok(Done { paths, next_step: None })
}

fn data_folder(caller: &Caller) -> Result<PathBuf> {
    let in_home = || Some(Path::new(caller.variable("HOME")?).join(".local/share"));
    let folder = caller.variable("XDG_DATA_HOME").map(PathBuf::from).or_else(in_home);
    folder.ok_or_else(|| {
        ErrorType::InvalidParameter.because("HOME is not set.").with_hint("Set it to your home folder.")
    })
}

/// KDE notices the file by itself too, but later.
fn refresh_kde(caller: &Caller) {
    for program in ["kbuildsycoca6", "kbuildsycoca5"].iter().flat_map(|name| launch::locate(name, caller)) {
        let _ = launch::command(&program, caller).output();
    }
}

/// GNOME's own command enables only an extension that it has loaded, so this changes the setting.
fn set_enabled(caller: &Caller, is_enabled: bool) -> Result<()> {
    let gsettings = |verb: &str, value: Option<String>| {
        let mut command = launch::command(&launch::locate("gsettings", caller)?, caller);
        let output =
            command.arg(verb).args(ENABLED).args(value).output().ok().filter(|it| it.status.success());
        output.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).ok_or_else(|| {
            ErrorType::NoDesktop
                .because("`gsettings` cannot change GNOME's list of enabled extensions.")
                .with_hint("Log out and in, and switch deskhand on or off in the Extensions application.")
        })
    };
    let (list, own) = (gsettings("get", None)?, format!("'{}'", extension::UUID));
    let inside = list.trim().trim_start_matches("@as ").trim_matches(['[', ']']);
    let others = inside.split(", ").filter(|name| !name.is_empty() && *name != own);
    let names: Vec<_> = others.chain(is_enabled.then_some(&*own)).collect();
    gsettings("set", Some(format!("[{}]", names.join(", ")))).map(drop)
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    ErrorType::InvalidParameter
        .because(format!("{} cannot be changed: {error}.", path.display()))
        .with_hint("Check that its folder can be written to.")
}
