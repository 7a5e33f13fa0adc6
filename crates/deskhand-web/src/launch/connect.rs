//! Connects to a running program that is built on Chromium, by its debugging port.

use std::io;
use std::net::{Shutdown, SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use deskhand_backend::{DebugAddress, Process, Progress};
use deskhand_base::{ErrorType, Result};
use serde_json::Value;

use super::{Connection, Guard, process_of};
use crate::protocol::{DevTools, Protocol, Transport, parse};
use crate::state::SharedState;

const ANSWER_TIME: Duration = Duration::from_secs(5);

struct Socket(TcpStream);

impl Guard for Socket {}

impl Drop for Socket {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

pub fn connect(address: &DebugAddress, shared: &Arc<SharedState>, progress: &Progress) -> Result<Connection> {
    let unreachable = |cause: io::Error| {
        ErrorType::BrowserUnavailable
            .because(format!("No browser answers at {address}: {cause}."))
            .with_hint(format!(
                "Start it with --remote-debugging-port={}. Chrome and Edge also need a --user-data-dir other than their usual one.",
                address.port
            ))
    };
    let (socket, transport, tabs) = open(address).map_err(unreachable)?;
    shared.state().is_connected = true;
    let progress = &progress.with_timeout(progress.remaining().max(ANSWER_TIME));
    let protocol = DevTools::connect(transport, shared.clone(), progress)?;
    // The list begins with the tab that the user had in front last.
    tabs.iter().rev().for_each(|tab| shared.update(|state| state.bring_to_front(tab)));
    if !shared.state().origins.is_unlimited() {
        protocol.intercept(progress)?;
    }
    let local = protocol.pid(progress).filter(|_| address.is_loopback());
    let known = local.and_then(|pid| Some(process_of(pid, deskhand_os::program_of(pid).ok()?)));
    let by_address = || Process {
        name: address.to_string(),
        path: None,
        ..process_of(address.port.into(), Default::default())
    };
    Ok(Connection { protocol, process: known.unwrap_or_else(by_address), guard: Box::new(socket) })
}

/// Also gives the ids of the tabs.
fn open(address: &DebugAddress) -> io::Result<(Socket, Transport, Vec<String>)> {
    let mut stream = Err(io::ErrorKind::NotFound.into());
    for place in address.to_string().to_socket_addrs()? {
        stream = stream.or_else(|_| TcpStream::connect_timeout(&place, ANSWER_TIME));
    }
    let socket = Socket(stream?);
    let place = socket.0.peer_addr()?;
    let version = get(place, "/json/version")?;
    // Only the path is taken, so that the answer cannot lead to another host.
    let url = version["webSocketDebuggerUrl"].as_str().unwrap_or_default();
    let path = url.find("/devtools/").map(|start| &url[start..]).ok_or_else(not_a_browser)?;
    let listed = get(place, "/json/list")?;
    let tabs = listed.as_array().into_iter().flatten().filter_map(|tab| Some(tab["id"].as_str()?.to_owned()));
    socket.0.set_read_timeout(Some(ANSWER_TIME))?;
    let transport = Transport::of_socket(socket.0.try_clone()?, path)?;
    Ok((socket, transport, tabs.collect()))
}

/// By number, because Chromium refuses any other name for its host.
fn get(place: SocketAddr, path: &str) -> io::Result<Value> {
    let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).timeout_global(Some(ANSWER_TIME));
    let response = ureq::Agent::from(config.build()).get(format!("http://{place}{path}")).call();
    let body =
        response.and_then(|mut response| response.body_mut().read_to_vec()).map_err(|_| not_a_browser())?;
    parse(&body).map_err(|_| not_a_browser())
}

fn not_a_browser() -> io::Error {
    io::Error::other("the port is open, and is not Chromium's for debugging")
}
