//! sway lists no pop-ups and no shadows, so there deskhand chooses with keys and finds a window by its contents.

use deskhand_backend::Compositor;

use super::Wayland;
use crate::harness::{Run, chromium_flags, fixture_path};

fn operates_a_form(setting: &str, script: &str) {
    let sway = Wayland::start(Compositor::Sway);
    let pid = sway.launch(setting, script, &[]);
    let with = |status, args: &[&str]| sway.run(status, &[args, &["--pid", &pid]].concat());
    assert_eq!(with(0, &["check", "Agree"])["route"], "pointer");
    with(0, &["select", "ComboBox#Colour", "Blue"]);
    with(0, &["click", "Option 40"]);
    for opener in ["View", "ComboBox#Colour"] {
        with(0, &["click", opener]);
        let mut click = sway.command(&sway.program);
        assert_eq!(
            Run::of(click.args(["click", "Save", "--json", "--timeout", "500", "--pid", &pid])).json()["success"],
            false
        );
        with(0, &["press", "Escape"]);
    }
    with(0, &["click", "Save"]);
    let log = sway.await_line("save");
    assert_eq!(log[log.len() - 4..], ["agree True", "colour Blue", "Option 40", "save"]);
}

#[test]
fn gtk_is_operated_with_its_own_title_bar_and_shadow() {
    operates_a_form("GTK_CSD=1", "controls_gtk.py");
}

#[test]
fn so_is_qt() {
    operates_a_form("QT_QPA_PLATFORM=wayland", "controls_qt.py");
}

#[test]
fn gtk_4_is_operated_in_a_pop_over_that_has_no_place() {
    let sway = Wayland::start(Compositor::Sway);
    let pid = sway.launch("GDK_BACKEND=wayland", "widgets_gtk4.py", &[]);
    let with = |status, args: &[&str]| sway.run(status, &[args, &["--pid", &pid]].concat());
    with(0, &["click", "Tools"]);
    assert!(with(0, &["find", "Button#Glue"])["elements"][0]["boundingRect"].is_null());
    assert_eq!(with(4, &["click", "Job 419"])["errorType"], "input_unavailable");
    assert_eq!(with(0, &["click", "Glue"])["route"], "accessibility");
    with(0, &["click", "Job 338"]);
    assert_eq!(sway.await_line("selected Job 338"), ["clicked Glue", "selected Job 338"]);
}

#[test]
fn chromium_is_aimed_at_inside_its_shadow() {
    let sway = Wayland::start(Compositor::Sway);
    let (flags, page) = (chromium_flags(&sway.sandbox.path("profile")), fixture_path("form.html"));
    let mut launch = vec!["launch", "--", "chromium"];
    launch
        .extend(flags.iter().map(String::as_str).chain(["--ozone-platform=wayland", page.to_str().unwrap()]));
    let pid = sway.run(0, &launch)["window"]["pid"].to_string();
    let checked = sway.run(0, &["check", "Document#* >> CheckBox#*[nth=1]", "--pid", &pid]);
    assert_eq!(checked["route"], "pointer");
    sway.run(0, &["assert", "Document#* >> CheckBox#*[nth=1]", "--state", "checked", "--pid", &pid]);
}

#[test]
fn clicks_and_pictures_hold_on_a_second_output_at_each_scale() {
    for (scale, setting) in [("1.5", "GTK_CSD=0"), ("2", "GTK_CSD=1")] {
        let sway = Wayland::start(Compositor::Sway);
        let second = format!("output HEADLESS-2 mode 1800x1200 scale {scale}; focus output HEADLESS-2");
        for command in ["create_output", &second] {
            Run::of(sway.command("swaymsg").arg(command)).ok();
        }
        let pid = sway.launch(setting, "canvas.py", &[]);
        assert!(sway.run(0, &["windows"])["windows"][0]["bounds"]["x"].as_i64() > Some(1600));
        sway.aims_at_points_and_reads_pixels(&pid, 1);
    }
}
