//! A private, invisible desktop: a session bus, an accessibility bus, and either a Wayland compositor or an X
//! server with a window manager.

mod cleanup;
mod environment;
mod gnome;
mod home;
mod kwin;
mod named;
mod service;
mod sway;
mod wayland;

use std::ffi::OsStr;
use std::fs::{self, DirBuilder};
use std::io::{self, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use deskhand_backend::{Compositor, DesktopOptions};
use deskhand_base::{Error, ErrorType, Result};
use deskhand_os::Caller;

use self::cleanup::Cleanup;
pub use self::named::NamedDesktop;
use self::service::Service;
use crate::bus;
use crate::process::launch;
use crate::process::mark::Mark;
use crate::wayland::Wayland;
use crate::x11::address::{authority_file, socket_path};

const SCREEN: (u16, u16) = (1600, 1000);
const OPENBOX_SETTINGS: &str = "/etc/xdg/openbox/rc.xml";
/// Far above the numbers that login screens and `ssh -X` count up through. One is picked at random, so that a
/// program left over from an earlier desktop does not find a later one.
const DISPLAY_NUMBERS: std::ops::Range<u16> = 1_000..30_000;
const DISPLAY_ATTEMPTS: u32 = 3;
/// Socket paths hold 107 bytes, and several are made under this folder.
const LONGEST_TEMPORARY_PATH: usize = 32;

/// The required programs, each with its Debian package.
const fn needed(compositor: Option<Compositor>) -> &'static [(&'static str, &'static str)] {
    const BUS: (&str, &str) = ("dbus-daemon", "dbus");
    match compositor {
        None => &[("Xvfb", "xvfb"), BUS, ("openbox", "openbox")],
        Some(Compositor::Sway) => &[("sway", "sway"), BUS],
        Some(Compositor::KWin) => &[("kwin_wayland", "kwin-wayland"), BUS],
        Some(Compositor::Gnome) => &[("gnome-shell", "gnome-shell"), BUS],
    }
}

/// Dropping this ends every program on the desktop, moves files saved in a fresh home to the user's home, and removes
/// the other files. The same happens when this process ends for any reason.
pub struct PrivateDesktop {
    // Dropped first, so that the services have ended when they are reaped.
    cleanup: Cleanup,
    services: Vec<Service>,
    /// Holds the virtual devices, without which a headless seat gives no window the focus.
    seat: Option<Wayland>,
    caller: Caller,
    folder: PathBuf,
}

impl PrivateDesktop {
    /// Starts a desktop whose programs get fresh settings.
    pub fn start(outer: &Caller) -> Result<Self> {
        Self::start_with(outer, &DesktopOptions::default())
    }

    pub fn start_with(outer: &Caller, options: &DesktopOptions) -> Result<Self> {
        let needed = needed(options.compositor);
        let missing = needed.iter().copied().filter(|(program, _)| launch::locate(program, outer).is_err());
        let (programs, packages): (Vec<_>, Vec<_>) = missing.unzip();
        if !programs.is_empty() {
            let message =
                format!("A private desktop needs {}, which the PATH lacks.", programs.join(" and "));
            let packages = packages.join(" ");
            let hint =
                format!("Run `sudo apt-get install {packages}`, or install your system's like packages.");
            return Err(ErrorType::NoDesktop.because(message).with_hint(hint));
        }
        let home = options.home.as_deref().map(|folder| home::chosen(folder, outer)).transpose()?;
        let mut desktop = Self::prepare(outer, home).map_err(cannot_set_up)?;
        let screen = options.screen.unwrap_or(SCREEN);
        match options.compositor {
            Some(compositor) => desktop.start_wayland(compositor, screen)?,
            None => desktop.start_display(screen).and_then(|()| desktop.start_session())?,
        }
        tracing::debug!(services = ?desktop.service_pids(), "started a private desktop");
        Ok(desktop)
    }

    /// The directory and environment for programs on the desktop.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// A folder that only this user can enter, removed with the desktop.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A command that runs on the desktop. The program is marked even if it clears its environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        launch::command(Path::new(&program), &self.caller)
    }

    /// The process ids of the X server, the session bus and the window manager.
    pub fn service_pids(&self) -> Vec<u32> {
        self.services.iter().map(|service| service.child.id()).collect()
    }

    fn prepare(outer: &Caller, chosen_home: Option<PathBuf>) -> io::Result<Self> {
        let mark = Mark::new(u64::from_ne_bytes(random()?));
        let folder = temporary_root(outer).join(format!("deskhand-{:08x}", u32::from_ne_bytes(random()?)));
        let fresh_home = folder.join("home");
        let mut cleanup = Cleanup::start(mark, outer, &fresh_home)?;
        let create = |path: &Path| {
            let named =
                |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
            DirBuilder::new().mode(0o700).create(path).map_err(named)
        };
        create(&folder)?;
        cleanup.remove_at_end(&folder)?;
        ["run", "tmp", "services"].into_iter().try_for_each(|name| create(&folder.join(name)))?;
        if chosen_home.is_none() {
            create(&fresh_home)?;
            home::link_files(&home::of(outer), &fresh_home)?;
        }
        let caller = environment::private(outer, &folder, &chosen_home.unwrap_or(fresh_home), mark);
        Ok(Self { cleanup, services: Vec::new(), seat: None, caller, folder })
    }

    fn start_display(&mut self, (width, height): (u16, u16)) -> Result<()> {
        let authority = self.folder.join("Xauthority");
        let mut attempts = 0;
        loop {
            let span = DISPLAY_NUMBERS.end - DISPLAY_NUMBERS.start;
            let number = DISPLAY_NUMBERS.start + u16::from_ne_bytes(random().map_err(cannot_set_up)?) % span;
            let socket = PathBuf::from(socket_path(number));
            if socket.exists() {
                continue;
            }
            random()
                .and_then(|cookie| fs::write(&authority, authority_file(number, &cookie)))
                .map_err(cannot_set_up)?;
            let name = format!(":{number}");
            self.caller.variables.insert("DISPLAY".to_owned(), name.clone());
            let mut command = self.service_command("Xvfb")?;
            // Without -noreset the server forgets the accessibility bus's address whenever its last client leaves.
            command
                .args([&name, "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0"])
                .arg(format!("{width}x{height}x24"));
            command.arg("-auth").arg(&authority);
            let mut server = Service::start("Xvfb", &mut command, &self.folder.join("services"))?;
            attempts += 1;
            match server.await_ready() {
                Ok(()) => {
                    self.services.push(server);
                    // The server removes its socket itself, unless it is killed.
                    return self.cleanup.remove_at_end(&socket).map_err(cannot_set_up);
                }
                // Another server may have taken the number.
                Err(_) if attempts < DISPLAY_ATTEMPTS && server.has_ended() => {
                    tracing::debug!(attempts, "Xvfb ended at once: trying another display number");
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn start_bus(&self) -> Result<Service> {
        let mut session_bus = self.service_command("dbus-daemon")?;
        let address = self.caller.variable("DBUS_SESSION_BUS_ADDRESS").unwrap_or_default();
        session_bus.args(["--session", "--nofork", "--nopidfile", "--print-address", "--address", address]);
        // The accessibility bus's launcher would save "accessibility is on" among the user's own settings.
        session_bus.env("GSETTINGS_BACKEND", "memory");
        Service::start("dbus-daemon", &mut session_bus, &self.folder.join("services"))
    }

    fn start_session(&mut self) -> Result<()> {
        let own = self.folder.join("services");
        self.services.push(self.start_bus()?);

        // Openbox takes Alt with a click or the wheel for itself, and applications would never get it.
        if let Ok(settings) = fs::read_to_string(OPENBOX_SETTINGS) {
            let changed = settings
                .replace("<mousebind button=\"A-", "<mousebind button=\"W-A-")
                .replace("<mousebind button=\"C-A-", "<mousebind button=\"W-C-A-");
            fs::create_dir(own.join("openbox"))
                .and_then(|()| fs::write(own.join("openbox/rc.xml"), changed))
                .map_err(cannot_set_up)?;
        }
        let mut manager = self.service_command("openbox")?;
        manager.args(["--sm-disable", "--startup", "echo ready"]);
        // Keep openbox from reading the user's key bindings and from logging to the user's home.
        manager.envs(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| (name, &own)));
        self.services.push(Service::start("openbox", &mut manager, &own)?);

        self.services[1].await_ready()?;
        bus::enable_accessibility(&self.caller)?;
        self.services[2].await_ready()
    }

    fn service_command(&self, program: &str) -> Result<Command> {
        let mut command = self.command(launch::locate(program, &self.caller)?);
        command.current_dir("/");
        Ok(command)
    }
}

/// `TMPDIR`, if it is short and needs no escaping in a bus address.
fn temporary_root(caller: &Caller) -> &Path {
    let is_plain = |path: &&str| {
        path.starts_with('/')
            && path.len() <= LONGEST_TEMPORARY_PATH
            && path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
    };
    Path::new(caller.variable("TMPDIR").filter(is_plain).unwrap_or("/tmp"))
}

fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    fs::File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn cannot_set_up(error: io::Error) -> Error {
    ErrorType::NoDesktop
        .because(format!("A private desktop cannot be set up: {error}."))
        .with_hint("Check that the temporary folder exists, can be written to and has room.")
}
