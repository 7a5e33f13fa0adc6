//! A CONNECT and SOCKS5 proxy on loopback. Every tunnel leads to one given server, so no name is ever looked up.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

pub struct ProxyServer {
    pub address: SocketAddr,
    asked: Arc<Mutex<Vec<String>>>,
}

impl ProxyServer {
    /// With a `login` of the form `USER:PASSWORD`, a CONNECT that lacks it gets 407.
    pub fn start(server: SocketAddr, login: Option<&'static str>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { address: listener.local_addr().unwrap(), asked: Arc::default() };
        let asked = proxy.asked.clone();
        std::thread::spawn(move || {
            for client in listener.incoming() {
                let mut client = BufReader::new(client.unwrap());
                let is_socks = client.fill_buf().unwrap()[0] == 5;
                let (target, answer, is_open) =
                    if is_socks { socks(&mut client) } else { connect(&mut client, login) };
                asked.lock().unwrap().push(target);
                client.get_mut().write_all(answer).unwrap();
                if is_open {
                    let (client, server) = (client.into_inner(), TcpStream::connect(server).unwrap());
                    relay(&client, &server);
                    relay(&server, &client);
                }
            }
        });
        proxy
    }

    /// The `HOST:PORT` of each tunnel that was asked for.
    pub fn asked(&self) -> Vec<String> {
        self.asked.lock().unwrap().clone()
    }
}

/// The target, the proxy's answer, and whether that opens the tunnel.
type Handshake = (String, &'static [u8], bool);

fn connect(client: &mut BufReader<TcpStream>, login: Option<&str>) -> Handshake {
    let head: Vec<_> = client.lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let target = head[0].strip_prefix("CONNECT ").unwrap().trim_end_matches(" HTTP/1.1").to_owned();
    let header = login.map(|login| format!("Proxy-Authorization: Basic {}", BASE64_STANDARD.encode(login)));
    match header.is_none_or(|header| head.contains(&header)) {
        true => (target, b"HTTP/1.1 200 OK\r\n\r\n", true),
        false => (target, b"HTTP/1.1 407 Log in\r\n\r\n", false),
    }
}

fn socks(client: &mut BufReader<TcpStream>) -> Handshake {
    // A message is a head that ends in a length, and then that many bytes.
    let read = |client: &mut BufReader<TcpStream>, head: usize| {
        let mut bytes = vec![0; head];
        client.read_exact(&mut bytes).unwrap();
        bytes = vec![0; bytes[head - 1].into()];
        client.read_exact(&mut bytes).unwrap();
        bytes
    };
    let _methods = read(client, 2);
    client.get_mut().write_all(&[5, 0]).unwrap();
    let (host, mut port) = (String::from_utf8(read(client, 5)).unwrap(), [0; 2]);
    client.read_exact(&mut port).unwrap();
    (format!("{host}:{}", u16::from_be_bytes(port)), &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0], true)
}

fn relay(from: &TcpStream, to: &TcpStream) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    std::thread::spawn(move || {
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Write);
    });
}
