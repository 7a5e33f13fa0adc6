//! Starts KWin with no screen, as a private desktop's compositor.

use std::fs;

use deskhand_base::Result;

use super::service::Service;
use super::wayland::{Variables, named};
use super::{PrivateDesktop, cannot_set_up};
use crate::process::launch;

const SETTINGS: [(&str, &str); 3] = [
    ("kdeglobals", "[KDE]\nAnimationDurationFactor=0\n"),
    (
        "kwinrc",
        "[Windows]\nPlacement=Centered\nFocusStealingPreventionLevel=0\nElectricBorderMaximize=false\n\
         ElectricBorderTiling=false\n[Plugins]\nblurEnabled=false\ncontrastEnabled=false\noverviewEnabled=false\n\
         windowviewEnabled=false\ndesktopgridEnabled=false\ntileseditorEnabled=false\nshakecursorEnabled=false\n",
    ),
    ("ready.sh", "echo \"$WAYLAND_DISPLAY $DISPLAY\"\n"),
];

impl PrivateDesktop {
    pub(super) fn start_kwin(&self, (width, height): (u16, u16)) -> Result<(Service, Variables)> {
        let own = self.folder.join("services");
        self.write_settings(&SETTINGS)?;
        let mut program = launch::locate("kwin_wayland", &self.caller)?;
        // The installed file asks for a capability, for real-time scheduling. A container then refuses to run it, and a
        // copy asks for none.
        if rustix::fs::getxattr(&program, "security.capability", &mut [0; 64]).is_ok() {
            fs::copy(&program, own.join("kwin_wayland")).map_err(cannot_set_up)?;
            program = own.join("kwin_wayland");
        }
        let mut command = self.compositor_command(&program);
        command.args([
            "--virtual",
            "--no-lockscreen",
            "--width",
            &width.to_string(),
            "--height",
            &height.to_string(),
        ]);
        command.args(launch::locate("Xwayland", &self.caller).map(|_| "--xwayland"));
        command.arg(format!("/bin/sh {}/ready.sh", own.display()));
        // Every program on this desktop is the caller's own.
        command.envs([
            ("KWIN_WAYLAND_NO_PERMISSION_CHECKS", "1"),
            ("KWIN_SCREENSHOT_NO_PERMISSION_CHECKS", "1"),
        ]);
        let mut service = Service::start("kwin_wayland", &mut command, &own)?;
        let line = service.await_that(|output| {
            output.lines().find(|line| line.starts_with("wayland-")).map(str::to_owned)
        })?;
        Ok((service, named(&["WAYLAND_DISPLAY", "DISPLAY"], &line)))
    }
}
