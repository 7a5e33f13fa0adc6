//! A user's own KDE or GNOME: deskhand has to be let in, there are two scaled monitors, and the layout is German.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use deskhand_backend::Compositor;
use deskhand_backend::keys::parse_chords;
use serde_json::Value;

use super::Wayland;
use crate::harness::{Run, eventually, signal};

const SOCKET: &str = "wayland-9";

/// The private sway is there only for its buses, its home and its cleaning up.
fn session() -> Wayland {
    Wayland { inner: Some(SOCKET), ..Wayland::start(Compositor::Sway) }
}

fn log_in(wayland: &Wayland, command: &mut Command) -> Child {
    let bus = wayland.private.caller().variable("DBUS_SESSION_BUS_ADDRESS").unwrap();
    command.env("DBUS_SYSTEM_BUS_ADDRESS", bus).env_remove("WAYLAND_DISPLAY");
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn await_name(wayland: &Wayland, name: &str) {
    let mut ask = wayland.command("dbus-send");
    ask.args(["--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.GetNameOwner"]);
    ask.arg(format!("string:{name}"));
    let socket = Path::new(wayland.private.caller().variable("XDG_RUNTIME_DIR").unwrap()).join(SOCKET);
    eventually(name, || (socket.exists() && ask.output().unwrap().status.success()).then_some(()));
}

fn check(wayland: &Wayland, name: &str) -> Value {
    let doctor = Run::of(wayland.command(&wayland.program).args(["doctor", "--json"])).json();
    doctor["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap().clone()
}

fn is_kept_out(wayland: &Wayland) {
    let pid = wayland.launch("GDK_BACKEND=wayland", "typing_pad.py", &["Pad", "0"]);
    for verb in [&["click", "Save"][..], &["screenshot", "-o", "shot.png"]] {
        let refusal = wayland.run(4, &[verb, &["--pid", &pid]].concat());
        assert!(refusal["hint"].to_string().contains("deskhand wayland install"), "{refusal}");
    }
    wayland.run(0, &["click", "Save", "--background", "--pid", &pid]);
    assert_eq!(
        wayland.await_line("saved |||False").iter().filter(|line| line.starts_with("saved")).count(),
        1
    );
    signal(pid.parse().unwrap(), "TERM");
}

fn is_let_in(wayland: &Wayland, second_monitor: &str, scale: i32) {
    let pid = wayland.launch("GDK_BACKEND=wayland", "canvas.py", &[]);
    wayland.aims_at_points_and_reads_pixels(&pid, scale.into());

    let mut caller = wayland.private.caller().clone();
    caller.variables.retain(|name, _| name != "DISPLAY");
    caller.variables.insert("WAYLAND_DISPLAY".into(), SOCKET.into());
    let (backend, (sender, presses)) = (deskhand_linux::connect(&caller).unwrap(), mpsc::channel());
    let chord = &parse_chords("Ctrl+Shift+F7").unwrap()[0];
    let _hotkey =
        backend.input().unwrap().hotkey(chord, Box::new(move |_| sender.send(()).unwrap())).unwrap();
    wayland.run(0, &["press", "Ctrl+Shift+F7, CapsLock", "--pid", &pid]);
    presses.recv_timeout(Duration::from_secs(60)).unwrap();

    wayland.types_chooses_and_aims(second_monitor, scale);
}

#[test]
fn kwin_lets_deskhand_in_by_its_desktop_file() {
    let wayland = session().stripped();
    // A copy asks for no capability, which a container would refuse.
    fs::copy("/usr/bin/kwin_wayland", wayland.sandbox.path("kwin_wayland")).unwrap();
    let mut kwin = wayland.command(wayland.sandbox.path("kwin_wayland"));
    kwin.args(["--virtual", "--no-lockscreen", "--socket", SOCKET, "--output-count", "2", "--scale", "1.5"]);
    kwin.args(["--width", "800", "--height", "600"]).env("XKB_DEFAULT_LAYOUT", "de");
    let mut kwin = log_in(&wayland, &mut kwin);
    await_name(&wayland, "org.kde.KWin.ScreenShot2");

    is_kept_out(&wayland);
    let file = wayland.run(0, &["wayland", "install"])["paths"][0].as_str().unwrap().to_owned();
    eventually("KDE to read the file", || (check(&wayland, "input")["status"] == "ok").then_some(()));
    is_let_in(&wayland, "900,100", 1);
    wayland.run(0, &["wayland", "remove"]);
    assert!(!fs::exists(file).unwrap());
    signal(kwin.id(), "TERM");
    kwin.wait().unwrap();
}

#[test]
fn gnome_lets_deskhand_in_by_its_extension() {
    let wayland = session();
    let gsettings = |words: &[&str]| Run::of(wayland.command("gsettings").args(words)).ok();
    gsettings(&["set", "org.gnome.desktop.interface", "scaling-factor", "2"]);
    gsettings(&["set", "org.gnome.desktop.input-sources", "sources", "[('xkb', 'de'), ('xkb', 'ru')]"]);
    gsettings(&["set", "org.gnome.shell", "enabled-extensions", "['other@example.org']"]);
    gsettings(&["set", "org.gnome.shell", "welcome-dialog-last-shown-version", "'999'"]);
    let start = || {
        let mut shell = wayland.command("gnome-shell");
        shell.args(["--headless", "--wayland", "--no-x11", "--wayland-display", SOCKET]);
        let shell = log_in(&wayland, shell.args(["--virtual-monitor", "1280x960"].repeat(2)));
        await_name(&wayland, "org.gnome.Shell");
        shell
    };
    let log_out = |mut shell: Child| {
        wayland.run(0, &["daemon", "stop"]);
        signal(shell.id(), "TERM");
        shell.wait().unwrap();
    };

    let shell = start();
    is_kept_out(&wayland);
    let folder = wayland.run(0, &["wayland", "install"])["paths"][0].as_str().unwrap().to_owned();
    log_out(shell);
    let shell = start();
    eventually("the extension", || (check(&wayland, "input")["status"] == "ok").then_some(()));
    is_let_in(&wayland, "1400,100", 2);
    wayland.run(0, &["wayland", "remove"]);
    eventually("the extension to end", || (check(&wayland, "input")["status"] == "warning").then_some(()));
    assert_eq!(gsettings(&["get", "org.gnome.shell", "enabled-extensions"]).trim(), "['other@example.org']");
    assert!(!fs::exists(folder).unwrap());
    log_out(shell);
}
