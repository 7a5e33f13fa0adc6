//! Starts sway with no screen, as a private desktop's compositor.

use std::fs;

use deskhand_base::{ErrorType, Result};
use deskhand_os::Caller;

use super::service::Service;
use super::{PrivateDesktop, cannot_set_up};
use crate::bus;
use crate::process::launch;
use crate::wayland::Sway;

/// Windows float, so that they have the sizes that they have on other desktops.
const SETTINGS: &str = r#"
swaybg_command -
focus_follows_mouse no
focus_on_window_activation focus
for_window [shell=".*"] floating enable
exec echo "$WAYLAND_DISPLAY $SWAYSOCK $DISPLAY" > "$SWAY_READY"
"#;
/// These replace the choices of an X11 desktop. A toolkit that lacks Wayland's part falls back on Xwayland.
const TOOLKITS: [(&str, &str); 6] = [
    ("XDG_SESSION_TYPE", "wayland"),
    ("GDK_BACKEND", "wayland,x11"),
    ("QT_QPA_PLATFORM", "wayland;xcb"),
    ("SDL_VIDEODRIVER", "wayland,x11"),
    ("MOZ_ENABLE_WAYLAND", "1"),
    ("ELECTRON_OZONE_PLATFORM_HINT", "wayland"),
];

/// In the desktop's folder: the line in which sway names its sockets once it is ready.
pub(super) const SOCKETS: &str = "services/sway.out";

/// Turns the environment of a private X11 desktop into that of the sway with these `sockets`.
pub(super) fn enter(caller: &mut Caller, sockets: &str) {
    caller.variables.retain(|name, _| name != "DISPLAY" && name != "XAUTHORITY");
    let named = ["WAYLAND_DISPLAY", "SWAYSOCK", "DISPLAY"].into_iter().zip(sockets.split_whitespace());
    caller
        .variables
        .extend(TOOLKITS.into_iter().chain(named).map(|(name, value)| (name.to_owned(), value.to_owned())));
}

impl PrivateDesktop {
    pub(super) fn start_sway(&mut self, (width, height): (u16, u16)) -> Result<()> {
        let own = self.folder.join("services");
        let (settings, ready) = (own.join("sway.conf"), self.folder.join(SOCKETS));
        fs::write(&settings, format!("output * mode {width}x{height}{SETTINGS}")).map_err(cannot_set_up)?;
        enter(&mut self.caller, "");

        // sway 1.7 refuses to run as root. In a user namespace it has none of root's powers.
        let is_root = rustix::process::geteuid().is_root();
        let mut command = self.service_command(if is_root { "unshare" } else { "sway" })?;
        if is_root {
            command
                .args(["--map-user=65534", "--map-group=65534"])
                .arg(launch::locate("sway", &self.caller)?);
        }
        command.arg("--unsupported-gpu").arg("--config").arg(settings).env("SWAY_READY", &ready);
        command.envs([
            ("WLR_BACKENDS", "headless"),
            ("WLR_RENDERER", "pixman"),
            ("WLR_HEADLESS_OUTPUTS", "1"),
        ]);
        self.services.push(Service::start("sway", &mut command, &own)?);
        self.services[0].await_ready()?;
        enter(&mut self.caller, &fs::read_to_string(ready).map_err(cannot_set_up)?);

        let gone = || ErrorType::NoDesktop.because("The private desktop's sway has ended.");
        self.seat.insert(Sway::open(&self.caller, None).ok_or_else(gone)?).plug_in()?;
        self.services.push(self.start_bus()?);
        self.services[1].await_ready()?;
        bus::enable_accessibility(&self.caller)
    }
}
