//! Real input and pictures on Wayland, on a private desktop of sway.

use std::fs;

use deskhand_backend::{Compositor, DesktopOptions};
use deskhand_linux::PrivateDesktop;
use serde_json::Value;

use crate::harness::{DESKHAND, PYTHON, Run, Sandbox, TIMEOUT, chromium_flags, eventually, fixture_path};

struct Sway {
    private: PrivateDesktop,
    sandbox: Sandbox,
}

impl Sway {
    fn start() -> Self {
        let sandbox = Sandbox::new();
        let options = DesktopOptions { compositor: Some(Compositor::Sway), ..DesktopOptions::default() };
        Self { private: PrivateDesktop::start_with(sandbox.caller(), &options).unwrap(), sandbox }
    }

    #[track_caller]
    fn run(&self, status: i32, args: &[&str]) -> Value {
        Run::of(self.private.command(DESKHAND).args(["--json", "--timeout", TIMEOUT]).args(args))
            .exits(status)
            .json()
    }

    /// Gives its process id. `setting` is a variable for it.
    fn launch(&self, setting: &str, script: &str, args: &[&str]) -> String {
        let (log, script) =
            (format!("FIXTURE_LOG={}", self.sandbox.path("log").display()), fixture_path(script));
        let command = ["launch", "--", "env", &log, setting, PYTHON, script.to_str().unwrap()];
        self.run(0, &[&command, args].concat())["window"]["pid"].to_string()
    }

    fn await_line(&self, wanted: &str) -> Vec<String> {
        eventually(wanted, || {
            let log = fs::read_to_string(self.sandbox.path("log")).ok()?;
            log.lines().any(|line| line == wanted).then(|| log.lines().map(String::from).collect())
        })
    }

    fn swaymsg(&self, command: &str) {
        Run::of(self.private.command("swaymsg").arg(command)).ok();
    }
}

fn operates_a_form(setting: &str, script: &str) {
    let sway = Sway::start();
    let pid = sway.launch(setting, script, &[]);
    let on = |args: &[&str]| sway.run(0, &[args, &["--pid", &pid]].concat());
    assert_eq!(on(&["fill", "Edit#Name", "Жa 世界!"])["route"], "keyboard");
    assert_eq!(on(&["check", "Agree"])["route"], "pointer");
    if script.contains("qt") {
        assert!(
            sway.run(1, &["select", "ComboBox#Colour", "Blue", "--pid", &pid])["hint"]
                .to_string()
                .contains("press")
        );
        on(&["click", "ComboBox#Colour"]);
        on(&["press", "Down, Down, Enter"]);
    } else {
        on(&["select", "ComboBox#Colour", "Blue"]);
    }
    on(&["menu", "View > Zoom > Larger"]);
    on(&["click", "Option 40"]);
    let log = sway.await_line("Option 40");
    assert_eq!(log[log.len() - 5..], ["name Жa 世界!", "agree True", "colour Blue", "larger", "Option 40"]);
    for opener in ["View", "ComboBox#Colour"] {
        on(&["click", opener]);
        let mut click = sway.private.command(DESKHAND);
        Run::of(click.args(["click", "Save", "--pid", &pid, "--timeout", "1000"])).exits(4);
        on(&["press", "Escape"]);
    }
    on(&["click", "Save"]);
    sway.await_line("save");
    on(&["close"]);
}

#[test]
fn gtk_is_operated() {
    operates_a_form("GDK_BACKEND=wayland", "controls_gtk.py");
}

#[test]
fn so_is_gtk_with_its_own_title_bar_and_shadow() {
    operates_a_form("GTK_CSD=1", "controls_gtk.py");
}

#[test]
fn so_is_qt() {
    operates_a_form("QT_QPA_PLATFORM=wayland", "controls_qt.py");
}

#[test]
fn a_window_of_xwayland_takes_keys_and_no_pointer() {
    let sway = Sway::start();
    let pid = sway.launch("GDK_BACKEND=x11", "input_log.py", &["Log"]);
    sway.run(0, &["type", "Жa 世界!\n", "--pid", &pid]);
    sway.await_line("text Жa 世界!");
    assert_eq!(sway.run(4, &["click", "Lower half", "--pid", &pid])["errorType"], "input_unavailable");
}

#[test]
fn chromium_is_not_aimed_at() {
    let sway = Sway::start();
    let (flags, page) = (chromium_flags(&sway.sandbox.path("profile")), fixture_path("form.html"));
    let mut launch = vec!["launch", "--", "chromium"];
    launch
        .extend(flags.iter().map(String::as_str).chain(["--ozone-platform=wayland", page.to_str().unwrap()]));
    let pid = sway.run(0, &launch)["window"]["pid"].to_string();
    for verb in [&["click"][..], &["screenshot", "-o", "shot.png"]] {
        let refusal = sway.run(4, &[verb, &["Document#* >> Button#*[nth=1]", "--pid", &pid]].concat());
        assert!(refusal["hint"].to_string().contains("--connect"), "{refusal}");
    }
}

#[test]
fn a_modal_dialog_is_answered_and_blocks_its_owner() {
    let sway = Sway::start();
    let pid = sway.launch("GDK_BACKEND=wayland", "typing_pad.py", &["Pad", "0"]);
    sway.run(0, &["click", "Ask", "--pid", &pid]);
    sway.run(0, &["wait", "Yes", "--pid", &pid]);
    let mut blocked = sway.private.command(DESKHAND);
    Run::of(blocked.args(["click", "Save", "--pid", &pid, "--timeout", "500"])).exits(1);
    sway.run(0, &["click", "Yes", "--pid", &pid]);
    assert!(!sway.await_line("answered").contains(&"clicked Save".to_owned()));
}

#[test]
fn clicks_and_pictures_hold_on_a_second_output_at_each_scale() {
    for (scale, setting) in [("1", "GTK_CSD=1"), ("1.5", "GTK_CSD=0"), ("2", "GTK_CSD=1")] {
        let sway = Sway::start();
        sway.swaymsg("create_output");
        sway.swaymsg(&format!("output HEADLESS-2 mode 1800x1200 scale {scale}; focus output HEADLESS-2"));
        let pid = sway.launch(setting, "canvas.py", &[]);
        let on = |args: &[&str]| sway.run(0, &[args, &["--pid", &pid]].concat());
        let field = on(&["find", "Edit#Password"])["elements"][0]["boundingRect"].clone();
        let [x, y, height] = ["x", "y", "height"].map(|part| field[part].as_i64().unwrap());
        assert!(x > 1600, "{field}");
        // The disc's radius is 20, so two pixels to either side of its edge tell the aim.
        for (across, down) in [(18, 0), (22, 0), (0, 18), (0, 22), (-18, 0), (-22, 0), (0, -18), (0, -22)] {
            on(&["click", &format!("point:{},{}", x + 220 + across, y + height + 130 + down)]);
        }
        on(&["click", "ocr:Send order"]);
        assert_eq!(sway.await_line("sent")[..8], ["hit", "miss"].repeat(4), "at scale {scale}");
    }
}

#[test]
fn gtk_4_is_clicked_but_not_in_a_pop_over_whose_place_is_unknown() {
    let sway = Sway::start();
    let pid = sway.launch("GDK_BACKEND=wayland", "widgets_gtk4.py", &[]);
    let with = |status, args: &[&str]| sway.run(status, &[args, &["--pid", &pid]].concat());
    with(0, &["click", "Job 419"]);
    with(0, &["click", "Tools"]);
    assert_eq!(with(4, &["click", "Glue"])["errorType"], "input_unavailable");
    with(0, &["click", "Glue", "--background"]);
    assert_eq!(sway.await_line("clicked Glue"), ["selected Job 419", "clicked Glue"]);
    with(0, &["click", "Job 338"]);
    sway.await_line("selected Job 338");
}
