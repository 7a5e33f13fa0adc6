//! Nobody else can connect to a browser that deskhand drives.

use std::fs;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use rustix::process::geteuid;
use serde_json::{Value, json};

use super::{Web, family, in_each_browser, offline_browsers};
use crate::harness::{DESKHAND, Run, TIMEOUT};

/// The TCP ports that the browser's processes listen on.
fn ports(browser: u32) -> Vec<u16> {
    let files = |(pid, _)| fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    let open: Vec<_> =
        family(browser).into_iter().flat_map(files).flat_map(|file| fs::read_link(file.path())).collect();
    let table = ["tcp", "tcp6"]
        .map(|name| fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default())
        .concat();
    let rows = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let own = rows.filter(|row| row[3] == "0A" && open.contains(&format!("socket:[{}]", row[9]).into()));
    own.map(|row| u16::from_str_radix(row[1].split_once(':').unwrap().1, 16).unwrap()).collect()
}

/// Runs deskhand without root's rights, which allow more ways to shut a port. Dropping it ends the daemon.
struct OrdinaryUser<'a>(&'a Web);

impl<'a> OrdinaryUser<'a> {
    const NOBODY: u32 = 65534;

    fn of(web: &'a Web) -> Self {
        // The checkout may be closed to other users.
        let mut copy = web.sandbox.command("cp");
        Run::of(copy.arg(DESKHAND).args(offline_browsers().map(|(_, script)| script)).arg(".")).ok();
        if geteuid().is_root() {
            Run::of(Command::new("chown").args(["-R", &Self::NOBODY.to_string()]).arg(web.sandbox.root()))
                .ok();
        }
        Self(web)
    }

    fn run(&self, args: &[&str]) -> Run {
        let Web { sandbox, browser, .. } = self.0;
        let mut command = sandbox.command(sandbox.path("deskhand"));
        command.args(args).args(["--json", "--browser", browser, "--timeout", TIMEOUT]);
        command.envs([("DESKHAND_CHROMIUM", "./chromium.sh"), ("DESKHAND_FIREFOX", "./firefox.sh")]);
        if geteuid().is_root() {
            command.uid(Self::NOBODY).gid(Self::NOBODY);
        }
        Run::of(&mut command)
    }

    #[track_caller]
    fn json(&self, args: &[&str]) -> Value {
        self.run(args).exits(0).json()
    }
}

impl Drop for OrdinaryUser<'_> {
    fn drop(&mut self) {
        self.run(&["daemon", "stop"]);
    }
}

in_each_browser!(no_port_takes_a_connection);

fn no_port_takes_a_connection(browser: &'static str) {
    let web = Web::new(browser, &[("/", "<a href=/sent target=_blank>Send</a>")]);
    let user = OrdinaryUser::of(&web);
    assert_eq!(user.json(&["navigate", &web.server.url("/")])["warnings"], json!([]));
    let ports = ports(user.json(&["processes"])["processes"][0]["pid"].as_u64().unwrap() as u32);
    assert_eq!(ports.len(), ["chromium", "firefox", "webkit"].iter().position(|it| *it == browser).unwrap());
    for port in ports {
        // The kernel itself answers on an open port, however busy the browser is.
        let attempt = TcpStream::connect_timeout(
            &SocketAddr::from((Ipv4Addr::LOCALHOST, port)),
            Duration::from_secs(2),
        );
        assert_eq!(attempt.unwrap_err().kind(), ErrorKind::TimedOut);
    }
    user.json(&["click", "Send"]);
    user.json(&["wait", "Thank you"]);
    web.server.await_request("/sent");
}
