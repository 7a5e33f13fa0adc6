//! Starts sway with no screen, as a private desktop's compositor.

use deskhand_base::Result;

use super::PrivateDesktop;
use super::service::Service;
use super::wayland::{Variables, named};
use crate::process::launch;

/// Windows float, so that they have the sizes that they have on other desktops.
const SETTINGS: &str = r#"
swaybg_command -
focus_follows_mouse no
focus_on_window_activation focus
for_window [shell=".*"] floating enable
exec echo "$WAYLAND_DISPLAY $SWAYSOCK $DISPLAY" > "$SWAY_READY"
"#;

impl PrivateDesktop {
    pub(super) fn start_sway(&self, (width, height): (u16, u16)) -> Result<(Service, Variables)> {
        let own = self.folder.join("services");
        self.write_settings(&[("sway.conf", &format!("output * mode {width}x{height}{SETTINGS}"))])?;

        // sway 1.7 refuses to run as root. In a user namespace it has none of root's powers.
        let is_root = rustix::process::geteuid().is_root();
        let mut command = self.service_command(if is_root { "unshare" } else { "sway" })?;
        if is_root {
            command
                .args(["--map-user=65534", "--map-group=65534"])
                .arg(launch::locate("sway", &self.caller)?);
        }
        command
            .arg("--unsupported-gpu")
            .arg("--config")
            .arg(own.join("sway.conf"))
            .env("SWAY_READY", own.join("sway.out"));
        command.envs([
            ("WLR_BACKENDS", "headless"),
            ("WLR_RENDERER", "pixman"),
            ("WLR_HEADLESS_OUTPUTS", "1"),
        ]);
        let mut service = Service::start("sway", &mut command, &own)?;
        let line = service.await_line()?;
        Ok((service, named(&["WAYLAND_DISPLAY", "SWAYSOCK", "DISPLAY"], &line)))
    }
}
