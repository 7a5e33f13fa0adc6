//! On a Wayland compositor that deskhand cannot ask: what AT-SPI can do works, and the rest says that it cannot.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::harness::{DESKHAND, PYTHON, Run, Sandbox, TIMEOUT, eventually, fixture_path, signal};

const NOBODY: u32 = 65_534;

/// sway without a screen, and with its own socket hidden. It refuses to run as root, so then all of this runs as `nobody`, from copies.
struct Sway {
    variables: Vec<(&'static str, String)>,
    services: Vec<Child>,
    sandbox: Sandbox,
}

impl Sway {
    fn start(has_xwayland: bool, fixture: &str) -> Self {
        let sandbox = Sandbox::new();
        fs::copy(DESKHAND, sandbox.path("deskhand")).unwrap();
        fs::copy(fixture_path(fixture), sandbox.path("fixture.py")).unwrap();
        let xwayland = if has_xwayland { "enable" } else { "disable" };
        let tell = r#"exec echo "$WAYLAND_DISPLAY $DISPLAY" > started"#;
        sandbox.write("config", format!("xwayland {xwayland}\noutput * mode 1600x1000\n{tell}\n"));
        let runtime = sandbox.root().join("tmp").display().to_string();
        Run::of(Command::new("chmod").args(["700", &runtime])).ok();
        if rustix::process::geteuid().is_root() {
            Run::of(Command::new("chown").args(["-R", &NOBODY.to_string()]).arg(sandbox.root())).ok();
        }
        let bus = format!("unix:path={runtime}/bus");
        let variables = [
            ("PATH", "/usr/bin:/bin"),
            ("XDG_RUNTIME_DIR", &runtime),
            ("DBUS_SESSION_BUS_ADDRESS", &bus),
            ("WLR_BACKENDS", "headless"),
            ("WLR_RENDERER", "pixman"),
            ("WLR_LIBINPUT_NO_DEVICES", "1"),
            ("QT_QPA_PLATFORM", "wayland"),
            ("GDK_BACKEND", "wayland"),
            ("FIXTURE_LOG", "log"),
        ];
        let variables = variables.map(|(name, value)| (name, value.to_owned())).to_vec();
        let mut sway = Self { variables, services: Vec::new(), sandbox };
        sway.serve("dbus-daemon", &["--session", "--nofork", "--address", &bus]);
        eventually("the session bus", || fs::metadata(format!("{runtime}/bus")).ok());
        sway.serve("env", &["SWAYSOCK=hidden.sock", "sway", "--config", "config"]);
        let started = eventually("sway", || Some(sway.read("started")).filter(|text| text.ends_with('\n')));
        let displays = started.split_whitespace().map(str::to_owned);
        sway.variables.extend(["WAYLAND_DISPLAY", "DISPLAY"].into_iter().zip(displays));
        assert_eq!(sway.variables.last().unwrap().0 == "DISPLAY", has_xwayland, "{started}");
        sway
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.sandbox.command(program);
        command.envs(self.variables.iter().cloned());
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn serve(&mut self, program: &str, args: &[&str]) {
        let child = self.command(program).args(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        self.services.push(child.unwrap_or_else(|error| panic!("cannot start {program}: {error}")));
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.sandbox.path(name)).unwrap_or_default()
    }

    fn run(&self, args: &[&str]) -> Run {
        Run::of(self.command("./deskhand").args(["--json", "--timeout", TIMEOUT]).args(args))
    }

    #[track_caller]
    fn on_form(&self, args: &[&str], status: i32) -> Value {
        self.run(&[args, &["--app", "Controls"]].concat()).exits(status).json()
    }
}

impl Drop for Sway {
    fn drop(&mut self) {
        let _ = self.command("./deskhand").args(["daemon", "stop"]).output();
        // Asked politely, sway removes its X socket. Applications end with their compositor.
        for service in self.services.iter_mut().rev() {
            signal(service.id(), "TERM");
            let _ = service.wait();
        }
    }
}

fn reads_and_acts_in_the_background(has_xwayland: bool, fixture: &str) {
    let sway = Sway::start(has_xwayland, fixture);
    let launched = sway.run(&["launch", "--", PYTHON, "fixture.py"]).exits(0).json();
    assert_eq!(launched["window"]["title"], "Controls");
    let listed = sway.run(&["windows"]).exits(0).json();
    assert_eq!(listed["windows"].as_array().unwrap().len(), 1, "{listed}");
    assert_eq!(listed["windows"][0]["id"], launched["window"]["id"]);
    sway.on_form(&["wait", "Button#Save"], 0);
    let snapshot = sway.on_form(&["snapshot"], 0);
    assert!(snapshot["text"].as_str().unwrap().contains(r#"CheckBox "Agree""#), "{snapshot}");

    let input: [&[&str]; 6] = [
        &["click", "Save"],
        &["hover", "Save"],
        &["type", "x"],
        &["press", "Tab"],
        &["activate"],
        &["close"],
    ];
    for verb in input {
        let refusal = sway.on_form(verb, 4);
        assert_eq!(refusal["errorType"], "input_unavailable", "{refusal}");
        assert!(refusal["hint"].as_str().unwrap().contains("--background"), "{refusal}");
    }
    let pixels: [&[&str]; 3] = [&["screenshot", "-o", "shot.png"], &["ocr"], &["click", "ocr:Save"]];
    for verb in pixels {
        let refusal = sway.on_form(verb, 4);
        assert!(refusal["errorMessage"].as_str().unwrap().contains("Wayland"), "{refusal}");
    }
    assert!(!sway.sandbox.path("shot.png").exists());

    let actions: [&[&str]; 4] = [
        &["fill", "Edit#Name", "Zoe"],
        &["check", "Agree"],
        &["menu", "View > Zoom > Larger"],
        &["click", "Save"],
    ];
    for verb in actions {
        assert_eq!(sway.on_form(&[verb, &["--background"]].concat(), 0)["route"], "accessibility");
    }
    let log = eventually("the click", || Some(sway.read("log")).filter(|log| log.contains("save")));
    assert_eq!(log.trim_start_matches("page 0\n"), "name Zoe\nagree True\nlarger\nsave\n");
}

#[test]
fn gtk_is_read_and_operated_in_the_background() {
    reads_and_acts_in_the_background(false, "controls_gtk.py");
}

#[test]
fn so_is_qt_where_xwayland_also_runs() {
    reads_and_acts_in_the_background(true, "controls_qt.py");
}
