//! `deskhand desktop`: what it gives a command, and that nothing of it is left afterwards.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use deskhand_backend::Windows;
use deskhand_base::ErrorType;
use deskhand_linux::Display;

use crate::harness::{
    DESKHAND, Desktop, Run, Sandbox, TIMEOUT, chromium_flags, eventually, is_running, signal,
};

/// Starts programs that are hard to end, says who they are, and waits if asked to.
const LINGERERS: &str = r#"
    setsid env -i sh -c 'trap "" TERM HUP; echo $$ > deaf.pid; exec sleep 600' >/dev/null 2>&1 &
    setsid sh -c 'echo $$ > frozen.pid; kill -STOP $$' >/dev/null 2>&1 &
    until [ -s deaf.pid ] && [ -s frozen.pid ]; do sleep 0.05; done
    mktemp >/dev/null
    grep -ls "DESKHAND_DESKTOP=$DESKHAND_DESKTOP" /proc/[0-9]*/environ | cut -d/ -f3 > all.pid
    echo "$DISPLAY" > display.new; mv display.new display
    [ "$0" = stay ] && exec sleep 600
    exit 7
"#;

/// What a run of `LINGERERS` has made.
struct Traces {
    pids: Vec<u32>,
    socket: PathBuf,
    temporary: PathBuf,
}

impl Traces {
    fn of(sandbox: &Sandbox) -> Self {
        let display = eventually("the command to start", || fs::read_to_string(sandbox.path("display")).ok());
        let listed =
            ["all.pid", "deaf.pid", "frozen.pid"].map(|name| fs::read_to_string(sandbox.path(name)).unwrap());
        let pids: Vec<u32> = listed.concat().lines().map(|pid| pid.parse().unwrap()).collect();
        assert!(
            pids.len() >= 8,
            "the server, two buses, a launcher, a window manager and three shells: {pids:?}"
        );
        let socket = format!("/tmp/.X11-unix/X{}", display.trim().trim_start_matches(':')).into();
        Self { pids, socket, temporary: sandbox.root().join("tmp") }
    }

    fn left(&self) -> Vec<String> {
        let processes = self.pids.iter().filter(|&&pid| is_running(pid)).map(|pid| format!("process {pid}"));
        let files = fs::read_dir(&self.temporary).unwrap().map(|entry| entry.unwrap().path());
        let files = files.chain(Some(self.socket.clone()).filter(|socket| socket.exists()));
        processes.chain(files.map(|path| path.display().to_string())).collect()
    }
}

fn lingerers(sandbox: &Sandbox, program: &Path, mode: &str) -> Command {
    let mut command = sandbox.command(program);
    command.args(["desktop", "--", "sh", "-c", LINGERERS, mode]);
    command
}

#[test]
fn the_commands_status_is_passed_on_and_nothing_is_left() {
    let sandbox = Sandbox::new();
    Run::of(&mut lingerers(&sandbox, Path::new(DESKHAND), "leave")).exits(7);
    assert_eq!(Traces::of(&sandbox).left(), [""; 0]);
    assert_eq!(fs::read_dir(sandbox.root().join("home")).unwrap().count(), 0, "it wrote to the user's home");
}

#[test]
fn nothing_is_left_after_ctrl_c_or_sigterm() {
    for (name, status) in [("INT", 130), ("TERM", 143)] {
        let sandbox = Sandbox::new();
        let child = Run::begin(&mut lingerers(&sandbox, Path::new(DESKHAND), "stay"));
        let traces = Traces::of(&sandbox);
        signal(child.id(), name);
        Run::finish(child).exits(status);
        assert_eq!(traces.left(), [""; 0], "after {name}");
    }
}

#[test]
fn nothing_is_left_after_sigkill_of_the_whole_process_group() {
    let sandbox = Sandbox::new();
    let child = Run::begin(lingerers(&sandbox, Path::new(DESKHAND), "stay").process_group(0));
    let traces = Traces::of(&sandbox);
    let group = rustix::process::Pid::from_child(&child);
    rustix::process::kill_process_group(group, rustix::process::Signal::KILL).unwrap();
    Run::finish(child).exits(137);
    eventually("the keeper to clean up", || traces.left().is_empty().then_some(()));
}

#[test]
fn an_ordinary_user_can_start_one() {
    const NOBODY: u32 = 65534;
    let sandbox = Sandbox::new();
    // The build folder may be closed to other users.
    let copy = sandbox.root().join("deskhand");
    Run::of(Command::new("cp").arg(DESKHAND).arg(&copy)).ok();
    let mut command = lingerers(&sandbox, &copy, "leave");
    if rustix::process::geteuid().is_root() {
        Run::of(Command::new("chown").args(["-R", &NOBODY.to_string()]).arg(sandbox.root())).ok();
        command.uid(NOBODY).gid(NOBODY);
    }
    Run::of(&mut command).exits(7);
    assert_eq!(Traces::of(&sandbox).left(), [""; 0]);
}

#[test]
fn nothing_leads_back_to_the_real_session() {
    let sandbox = Sandbox::new();
    let real = [
        "DISPLAY",
        "XAUTHORITY",
        "WAYLAND_DISPLAY",
        "DBUS_SESSION_BUS_ADDRESS",
        "AT_SPI_BUS_ADDRESS",
        "XDG_RUNTIME_DIR",
        "SESSION_MANAGER",
        "GDK_BACKEND",
        "NO_AT_BRIDGE",
    ];
    let mut command = sandbox.command(DESKHAND);
    command.envs(real.map(|name| (name, "of-the-real-session"))).env("KEPT", "yes");
    let variables = Run::of(command.args(["desktop", "--", "env"])).ok();
    assert!(!variables.contains("of-the-real-session") && variables.contains("KEPT=yes"), "{variables}");
}

#[test]
fn two_at_once_each_keep_the_other_out() {
    let (first, second) = (Desktop::start(), Desktop::start());
    let mode = fs::metadata(first.private.folder()).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
    let address = first.display.root_text_property("AT_SPI_BUS").unwrap();
    assert!(address.contains(first.private.folder().to_str().unwrap()), "{address}");

    let mut with_other_cookie = first.caller().clone();
    with_other_cookie.variables.insert("XAUTHORITY".into(), second.caller().variables["XAUTHORITY"].clone());
    let error = Display::open(&with_other_cookie).err().unwrap();
    assert!(error.is(ErrorType::NoDesktop) && error.message.contains("refused the connection"), "{error}");

    let terminal = second.app("xterm", &[]);
    drop(first);
    assert_eq!(second.display.list().unwrap()[0].id, terminal.window.id);
}

#[test]
fn what_is_missing_is_named() {
    let sandbox = Sandbox::new();
    let run = sandbox.run(&["desktop", "--", "no-such-program"]).exits(2);
    assert!(run.stderr.contains(r#"no program "no-such-program""#), "{run}");

    let run =
        Run::of(sandbox.command(DESKHAND).env("PATH", sandbox.root()).args(["desktop", "--", "/bin/true"]));
    assert!(run.status == 4 && run.stderr.contains("sudo apt-get install xvfb dbus openbox"), "{run}");
}

#[test]
fn a_launched_browser_gets_its_flag_and_ends_with_the_desktop_as_the_daemon_does() {
    let desktop = Desktop::start();
    let flags = chromium_flags(&desktop.path("profile"));
    let flags: Vec<_> = flags.iter().map(String::as_str).collect();
    let launched = desktop
        .json(&[&["launch", "--timeout", TIMEOUT, "--", "chromium", "about:blank"], &flags[..]].concat());
    let daemon = desktop.json(&["daemon", "status"]);
    let pids = [&launched["window"]["pid"], &daemon["daemon"]["pid"]].map(|pid| pid.as_u64().unwrap() as u32);
    let arguments = fs::read_to_string(format!("/proc/{}/cmdline", pids[0])).unwrap();
    assert!(arguments.contains("--force-renderer-accessibility"), "{arguments}");

    // Frozen, it cannot notice that its display has gone.
    signal(pids[0], "STOP");
    drop(desktop);
    assert_eq!(pids.map(is_running), [false; 2]);
}
