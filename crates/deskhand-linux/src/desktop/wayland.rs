//! What private desktops with any Wayland compositor share.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use deskhand_backend::Compositor;
use deskhand_base::Result;
use deskhand_os::Caller;

use super::{PrivateDesktop, cannot_set_up};
use crate::bus;
use crate::process::bridges;
use crate::wayland::Wayland;

/// These replace the choices of an X11 desktop. A toolkit that lacks Wayland's part falls back on Xwayland.
const TOOLKITS: [(&str, &str); 6] = [
    ("XDG_SESSION_TYPE", "wayland"),
    ("GDK_BACKEND", "wayland,x11"),
    ("QT_QPA_PLATFORM", "wayland;xcb"),
    ("SDL_VIDEODRIVER", "wayland,x11"),
    ("MOZ_ENABLE_WAYLAND", "1"),
    ("ELECTRON_OZONE_PLATFORM_HINT", "wayland"),
];

/// In the desktop's folder: the variables that reach the compositor, as JSON.
const SOCKETS: &str = "services/sockets.json";

const X_SOCKETS: &str = "/tmp/.X11-unix";

pub(super) type Variables = BTreeMap<String, String>;

/// Turns the environment of a private X11 desktop into that of the Wayland one in `folder`, if it is one.
pub(super) fn join(caller: &mut Caller, folder: &Path) {
    if let Some(sockets) = fs::read(folder.join(SOCKETS)).ok().and_then(|it| serde_json::from_slice(&it).ok())
    {
        enter(caller, sockets);
    }
}

fn enter(caller: &mut Caller, sockets: Variables) {
    caller.variables.retain(|name, _| name != "DISPLAY" && name != "XAUTHORITY");
    caller.variables.extend(TOOLKITS.map(|(name, value)| (name.to_owned(), value.to_owned())));
    caller.variables.extend(sockets);
    bridges::turn_on(caller);
}

/// From the line that a compositor's first program prints: their values, in this order.
pub(super) fn named(names: &[&str], line: &str) -> Variables {
    names
        .iter()
        .zip(line.split_whitespace())
        .map(|(name, value)| ((*name).to_owned(), value.to_owned()))
        .collect()
}

impl PrivateDesktop {
    pub(super) fn start_wayland(&mut self, compositor: Compositor, screen: (u16, u16)) -> Result<()> {
        enter(&mut self.caller, Variables::new());
        // Mutter would make Xwayland's folder with the user's mask, and then refuse it.
        if fs::create_dir(X_SOCKETS).is_ok() {
            fs::set_permissions(X_SOCKETS, fs::Permissions::from_mode(0o1777)).map_err(cannot_set_up)?;
        }
        let mut bus = self.start_bus()?;
        bus.await_ready()?;
        self.services.push(bus);
        bus::enable_accessibility(&self.caller)?;
        let (service, sockets) = match compositor {
            Compositor::Sway => self.start_sway(screen)?,
            Compositor::KWin => self.start_kwin(screen)?,
            Compositor::Gnome => self.start_gnome(screen)?,
        };
        self.services.insert(0, service);
        fs::write(self.folder.join(SOCKETS), serde_json::json!(sockets).to_string())
            .map_err(cannot_set_up)?;
        bus::export_variables(&self.caller, &sockets)?;
        enter(&mut self.caller, sockets);
        self.seat.insert(Wayland::open(&self.caller, None)?).plug_in()
    }

    /// A command for the compositor, which reads and writes none of the user's settings.
    pub(super) fn compositor_command(&self, program: &Path) -> std::process::Command {
        let (mut command, own) = (self.command(program), self.folder.join("services"));
        let homes = ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];
        command.current_dir("/").envs(homes.map(|name| (name, &own)));
        // On the system's bus it would take itself for the user's session.
        command.env(
            "DBUS_SYSTEM_BUS_ADDRESS",
            self.caller.variable("DBUS_SESSION_BUS_ADDRESS").unwrap_or_default(),
        );
        command
    }

    /// Writes a compositor's files, by their paths in the services' folder.
    pub(super) fn write_settings(&self, files: &[(&str, &str)]) -> Result<()> {
        files.iter().try_for_each(|(name, text)| {
            let path = self.folder.join("services").join(name);
            path.parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(&path, text))
                .map_err(cannot_set_up)
        })
    }
}
