//! Starts GNOME Shell with no screen and with deskhand's extension, as a private desktop's compositor.

use deskhand_base::Result;
use serde_json::json;

use super::service::Service;
use super::wayland::Variables;
use super::{PrivateDesktop, cannot_set_up};
use crate::process::launch;
use crate::wayland::{Gnome, gnome_extension};

const SOCKET: &str = "wayland-0";
const SETTINGS: &str = "\
[org/gnome/desktop/interface]
enable-animations=false
enable-hot-corners=false
[org/gnome/desktop/background]
picture-uri=''
picture-options='none'
[org/gnome/desktop/notifications]
show-banners=false
[org/gnome/mutter]
center-new-windows=true
check-alive-timeout=uint32 0
";

impl PrivateDesktop {
    pub(super) fn start_gnome(&self, (width, height): (u16, u16)) -> Result<(Service, Variables)> {
        let own = self.folder.join("services");
        // A session mode with no overview to start in, no welcome tour and no agents.
        let mode = json!({
            "parentMode": "user",
            "hasOverview": false,
            "showWelcomeDialog": false,
            "components": [],
            "panel": {"left": [], "center": [], "right": []},
            "enabledExtensions": [gnome_extension::UUID],
        });
        self.write_settings(&[
            ("glib-2.0/settings/keyfile", SETTINGS),
            ("share/gnome-shell/modes/deskhand.json", &mode.to_string()),
        ])?;
        gnome_extension::write(&own.join("share"), gnome_extension::shell_version(&self.caller)?)
            .map_err(cannot_set_up)?;

        let mut command = self.compositor_command(&launch::locate("gnome-shell", &self.caller)?);
        command.args([
            "--headless",
            "--wayland",
            "--sm-disable",
            "--mode=deskhand",
            "--wayland-display",
            SOCKET,
        ]);
        command.arg("--virtual-monitor").arg(format!("{width}x{height}"));
        command.args(launch::locate("Xwayland", &self.caller).err().map(|_| "--no-x11"));
        let shared = self.caller.variable("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share");
        command
            .env("XDG_DATA_DIRS", format!("{}/share:{shared}", own.display()))
            .env("GSETTINGS_BACKEND", "keyfile");
        let mut service = Service::start("gnome-shell", &mut command, &own)?;

        let mut inner = self.caller.clone();
        inner.variables.insert("WAYLAND_DISPLAY".to_owned(), SOCKET.to_owned());
        let greeting =
            service.await_that(|_| Gnome::open(&inner).ok()?.greet().ok().filter(|it| !it.is_starting))?;
        let of_x11 = greeting.variables.into_iter().filter_map(|(name, value)| Some((name, value?)));
        Ok((service, of_x11.chain([("WAYLAND_DISPLAY".to_owned(), SOCKET.to_owned())]).collect()))
    }
}
