//! Nobody else can connect to a browser that deskhand drives.

use std::fs;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::time::Duration;

use super::{Web, family, in_each_browser};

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

in_each_browser!(no_port_takes_a_connection);

fn no_port_takes_a_connection(browser: &'static str) {
    let web = Web::new(browser, &[("/", "<a href=/sent target=_blank>Send</a>")]);
    assert_eq!(web.json(&["navigate", &web.server.url("/")])["warnings"], serde_json::json!([]));
    let ports = ports(web.pid());
    assert_eq!(ports.len(), ["chromium", "firefox", "webkit"].iter().position(|it| *it == browser).unwrap());
    for port in ports {
        // The kernel itself answers on an open port, however busy the browser is.
        let attempt = TcpStream::connect_timeout(
            &SocketAddr::from((Ipv4Addr::LOCALHOST, port)),
            Duration::from_secs(2),
        );
        assert_eq!(attempt.unwrap_err().kind(), ErrorKind::TimedOut);
    }
    web.ok(&["click", "Send"]);
    web.ok(&["wait", "Thank you"]);
    web.server.await_request("/sent");
}
