//! Real input, pictures and the clipboard on Wayland.

mod compositors;
mod own_session;
mod sway;
mod tree_only;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use deskhand_backend::{Compositor, DesktopOptions};
use deskhand_linux::PrivateDesktop;
use serde_json::{Value, json};

use crate::harness::{DESKHAND, PYTHON, Run, Sandbox, TIMEOUT, eventually, fixture_path};

struct Wayland {
    private: PrivateDesktop,
    sandbox: Sandbox,
    program: PathBuf,
    /// The socket of another compositor, which a test has started on the private desktop.
    inner: Option<&'static str>,
}

impl Wayland {
    fn start(compositor: Compositor) -> Self {
        let sandbox = Sandbox::new();
        let options = DesktopOptions { compositor: Some(compositor), ..DesktopOptions::default() };
        let private = PrivateDesktop::start_with(sandbox.caller(), &options).unwrap();
        Self { private, sandbox, program: DESKHAND.into(), inner: None }
    }

    /// KWin 5 reads all of a client's executable each time that it connects, which takes seconds for a debug build.
    fn stripped(mut self) -> Self {
        self.program = self.sandbox.path("desk hand");
        Run::of(Command::new("strip").arg("-o").arg(&self.program).arg(DESKHAND)).ok();
        self
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = self.private.command(program);
        if let Some(socket) = self.inner {
            command.env("WAYLAND_DISPLAY", socket).env_remove("DISPLAY").env_remove("SWAYSOCK");
            command.env("GSETTINGS_BACKEND", "keyfile");
        }
        command.env("FIXTURE_LOG", self.sandbox.path("log"));
        command
    }

    #[track_caller]
    fn run(&self, status: i32, args: &[&str]) -> Value {
        let timeout = if status == 0 { TIMEOUT } else { "1000" };
        Run::of(self.command(&self.program).args(["--json", "--timeout", timeout]).args(args))
            .exits(status)
            .json()
    }

    /// Gives its process id. `setting` is a variable for it.
    fn launch(&self, setting: &str, script: &str, args: &[&str]) -> String {
        let script = fixture_path(script);
        let command = ["launch", "--", "env", setting, PYTHON, script.to_str().unwrap()];
        self.run(0, &[&command, args].concat())["window"]["pid"].to_string()
    }

    fn await_line(&self, wanted: &str) -> Vec<String> {
        eventually(wanted, || {
            let log = fs::read_to_string(self.sandbox.path("log")).ok()?;
            log.lines().any(|line| line == wanted).then(|| log.lines().map(String::from).collect())
        })
    }

    /// Runs a flow in native GTK and Qt windows at `place`, on a monitor with this scale in deskhand's coordinates.
    fn types_chooses_and_aims(&self, place: &str, scale: i32) {
        let at = |x: i32, y: i32| format!("{},{}", x * scale, y * scale);
        for script in ["aim_gtk.py", "aim_qt.py"] {
            let steps = json!([
                {"action": "launch", "processPath": PYTHON, "args": [fixture_path(script)]},
                {"action": "arrange", "bounds": format!("{place},{},{}", 420 * scale, 300 * scale)},
                {"action": "type", "selector": "Edit#Outer field", "text": "Zy@ü!"},
                {"action": "type", "selector": "Edit#Outer field", "text": " Жук 世界 🙂\n"},
                {"action": "click", "selector": "#Outer pad", "at": at(7, 61)},
                {"action": "menu", "path": "File > More > Ask"},
                {"action": "select", "selector": "ComboBox#*", "text": "Size 44"},
                {"action": "fill", "selector": "Edit#Inner field", "text": "Ωμέγα"},
                {"action": "press", "keys": "Enter"},
                {"action": "click", "selector": "#Inner pad", "at": at(190, 5)},
                {"action": "click", "selector": "Button#Done"},
                {"action": "wait", "selector": "Button#Done", "gone": true},
                {"action": "close"},
            ]);
            let flow = json!({"schemaVersion": 1, "testName": "Aim", "targetApp": script, "steps": steps});
            self.sandbox.write("flow.json", flow.to_string());
            self.sandbox.write("log", "");
            let mut run = self.command(&self.program);
            run.envs([("GDK_BACKEND", "wayland"), ("QT_QPA_PLATFORM", "wayland")]);
            Run::of(run.args(["run", "flow.json", "--timeout", TIMEOUT])).ok();

            let log = self.await_line("done True");
            let (presses, rest): (Vec<_>, Vec<_>) = log.iter().partition(|line| line.starts_with("at "));
            assert_eq!(rest, ["text Zy@ü! Жук 世界 🙂", "Size 44", "text Ωμέγα", "done True"], "{script}");
            let places: Vec<i32> =
                presses.iter().flat_map(|line| line.split(' ').flat_map(str::parse)).collect();
            let is_near = |(got, aim): (&i32, i32)| got.abs_diff(aim) <= 1;
            assert!(
                places.len() == 4 && places.iter().zip([7, 61, 190, 5]).all(is_near),
                "{script}: {presses:?}"
            );
        }
    }

    /// The canvas has a disc with a radius of 20, so two pixels to either side of its edge tell the aim.
    fn aims_at_points_and_reads_pixels(&self, pid: &str, scale: i64) {
        let on = |args: &[&str]| self.run(0, &[args, &["--pid", pid]].concat());
        // GNOME starts in its overview.
        on(&["activate"]);
        let field = on(&["find", "Edit#Password"])["elements"][0]["boundingRect"].clone();
        let [x, y, height] = ["x", "y", "height"].map(|part| field[part].as_i64().unwrap());
        for (across, down) in [(18, 0), (0, 22), (-18, 0), (0, -22)] {
            on(&[
                "click",
                &format!("point:{},{}", x + (220 + across) * scale, y + height + (130 + down) * scale),
            ]);
        }
        on(&["click", "ocr:Send order"]);
        let log = self.await_line("sent");
        assert_eq!(log[log.len() - 5..], ["hit", "miss", "hit", "miss", "sent"]);
    }
}
