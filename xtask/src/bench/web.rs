//! A form filled in on a web page, by deskhand and by playwright-core, in the same Chromium.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{self, Sender};
use std::{fs, thread};

use anyhow::{Result, ensure};

use super::finding::{Finding, median};
use super::process::{Timed, timed};
use super::profile::Recording;
use super::stage::{Stage, script};
use crate::{javascript, shell};

const PLAYWRIGHT: &str = "playwright-core@1.66.1";
const ORDER: &str = "first=Ada&last=Lovelace&email=ada%40shop.test&phone=020+7946+0000&street=12+Mill+Lane\
                     &town=Bergen&postcode=5003&country=Norway&ship=courier&gift=on&items=2&note=Ring+twice&terms=on";

pub fn install(peers: &std::path::Path) -> Result<()> {
    let link = peers.join("node_modules");
    let modules = javascript::install(&[PLAYWRIGHT])?;
    shell::run(Command::new("ln").arg("-sfn").arg(modules).arg(link))
}

pub fn form(stage: &Stage) -> Result<Vec<Finding>> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let site = format!("http://{}", listener.local_addr()?);
    let (sender, orders) = mpsc::channel();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let sender = sender.clone();
            thread::spawn(move || serve(&stream, &sender));
        }
    });
    let (flow, chromium) = (script("form.json"), fixture("chromium.sh"));
    let mut ours = Command::new(&stage.binary);
    // Playwright takes no picture of each step either.
    ours.arg("run").arg(&flow).args(["--var", &format!("site={site}"), "--pictures", "failures"]);
    ours.args(["--timeout", "120000"]).env("DESKHAND_CHROMIUM", &chromium);
    let mut theirs = Command::new("node");
    theirs.arg(script("form.js")).arg(&flow).arg(&site).arg(&chromium);
    theirs.env("NODE_PATH", stage.peers.join("node_modules"));

    let once = |command: &mut Command| -> Result<Timed> {
        let run = timed(command)?;
        let received: Vec<String> = orders.try_iter().collect();
        ensure!(received == [ORDER], "the server received {received:?} from {:?}", command.get_program());
        Ok(run)
    };
    // In turns, so that both meet the same machine. The first pair is not counted.
    let pairs = (0..=stage.runs).map(|_| Ok((once(&mut ours)?, once(&mut theirs)?.time)));
    let (runs, theirs) = pairs.collect::<Result<Vec<_>>>()?.into_iter().skip(1).unzip();
    let profile = Recording::of(|| timed(&mut ours))?.1.profile(|_| true);
    let ours = Timed { profile, ..Timed::median(runs)? };
    let finding = Finding::faster(&ours, "playwright-core", median(theirs), 2.5);
    Ok(vec![finding.noting("20 steps, with the browser's start and end")])
}

fn fixture(name: &str) -> PathBuf {
    shell::root().join("crates/deskhand/tests/fixtures/web").join(name)
}

fn serve(mut stream: &TcpStream, orders: &Sender<String>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(io::Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let page = match length {
        None => fs::read_to_string(fixture("order_form.html"))?,
        Some(length) => {
            let _ = orders.send(io::read_to_string(reader.take(length))?);
            "<title>Thanks</title><h1>Thank you</h1>".to_owned()
        }
    };
    let head = "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nConnection: close";
    stream.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{page}", page.len()).as_bytes())
}
