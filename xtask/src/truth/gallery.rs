//! Starts a gallery, and asks it for dumps.
//!
//! The first message to a gallery is the widgets as JSON, and each later one is empty. It answers each with a
//! dump, once it has caught up with its input. Messages are lines on its standard input and output, or for
//! the page those of a WebSocket.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result};
use tungstenite::WebSocket;

use super::deskhand::{Binary, Deskhand};
use super::widget::{Dump, Kind, Widget};
use crate::wine::{self, Wine};
use crate::{dotnet, python, shell};

/// Debian's own, which has the bindings.
const PYTHON: &str = "/usr/bin/python3";
/// The folder of the Swing gallery's sources.
const SWING: &str = "swing";
const GSON: &str = "/usr/share/java/gson.jar";
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Toolkit {
    pub name: &'static str,
    /// In `galleries/`.
    file: &'static str,
    /// The kinds of widget that it does not build.
    pub lacks: &'static [Kind],
    /// Whether a check box can be partly checked.
    pub has_three_states: bool,
}

const TOOLKITS: &[Toolkit] = &[
    Toolkit { name: "gtk3", file: "gtk3.py", lacks: &[], has_three_states: true },
    Toolkit { name: "gtk4", file: "gtk4.py", lacks: &[], has_three_states: true },
    Toolkit { name: "qt", file: "qt.py", lacks: &[Kind::Switch, Kind::Expander], has_three_states: true },
    Toolkit { name: "swing", file: SWING, lacks: &[Kind::Switch, Kind::Expander], has_three_states: false },
    Toolkit { name: "web", file: "web.html", lacks: &[], has_three_states: true },
];

const WINE_TOOLKITS: &[Toolkit] = &[
    Toolkit {
        name: "wpf",
        file: "wpf-gallery.exe",
        lacks: &[Kind::Switch, Kind::Spinner],
        has_three_states: true,
    },
    // Its rich text box has no provider of its own.
    Toolkit {
        name: "forms",
        file: "forms-gallery.exe",
        lacks: &[Kind::Switch, Kind::Expander, Kind::Rich],
        has_three_states: true,
    },
    Toolkit { name: "qt", file: "qt.py", lacks: &[Kind::Switch, Kind::Expander], has_three_states: true },
];

pub fn toolkits(is_under_wine: bool) -> &'static [Toolkit] {
    if is_under_wine { WINE_TOOLKITS } else { TOOLKITS }
}

pub fn folder() -> PathBuf {
    shell::root().join("xtask/src/truth/galleries")
}

/// Compiles the Swing gallery. The compiler's lints are its linter.
pub fn compile_swing() -> Result<()> {
    let sources =
        fs::read_dir(folder().join(SWING))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    let mut javac = Command::new("javac");
    shell::run(
        javac
            .args(["-Xlint:all,-path,-classfile", "-Werror", "-cp", GSON, "-d"])
            .arg(swing_classes())
            .args(sources),
    )
}

/// Compiles the galleries in WPF and Windows Forms, and fetches what the one in Qt needs under Wine.
pub fn prepare_for_wine(binaries: &Path) -> Result<()> {
    dotnet::build(&folder().join("dotnet"), dotnet::CURRENT, binaries, &dotnet_programs(), "gallery")?;
    python::qt_for_windows().map(drop)
}

fn dotnet_programs() -> PathBuf {
    shell::target_dir().join("dotnet/galleries")
}

fn swing_classes() -> PathBuf {
    shell::target_dir().join("swing-gallery")
}

pub struct Gallery<'a> {
    pub deskhand: Deskhand<'a>,
    channel: Channel,
}

enum Channel {
    Pipes(Child, Receiver<String>),
    Socket(Box<WebSocket<TcpStream>>),
}

impl<'a> Gallery<'a> {
    /// Returns once deskhand sees the window.
    pub fn start(toolkit: &Toolkit, widgets: &[Widget], binary: Binary<'a>) -> Result<Self> {
        let mut gallery = match toolkit.file {
            file if let Some(wine) = binary.wine => Self::run_under(wine, file, binary)?,
            SWING => {
                let classes = format!("{GSON}:{}", swing_classes().display());
                // The optimising compiler would take the processor from the other desktops.
                Self::run(
                    Command::new("java").args(["-XX:TieredStopAtLevel=1", "-cp", &classes, "Gallery"]),
                    binary,
                )?
            }
            page if page.ends_with(".html") => Self::open_page(page, binary)?,
            script => Self::run(Command::new(PYTHON).arg("-B").arg(folder().join(script)), binary)?,
        };
        gallery.ask(&serde_json::to_string(widgets)?)?;
        gallery.deskhand.require(&["activate"])?;
        gallery.deskhand.require(&["wait", "Button#Open dialog"])?;
        Ok(gallery)
    }

    pub fn dump(&mut self) -> Result<Dump> {
        self.ask("")
    }

    /// deskhand goes by the program's name, since its process has another id there.
    fn run_under(wine: &Wine, file: &str, binary: Binary<'a>) -> Result<Self> {
        let mut command = wine.command();
        let program = if file.ends_with(".py") {
            let (python, qt) = python::qt_for_windows()?;
            command.arg(&python).arg("-B").arg(wine::windows_path(&folder().join(file)));
            command.env("PYTHONPATH", wine::windows_path(&qt)).env("PYTHONUTF8", "1");
            "pythonw"
        } else {
            command.arg(dotnet_programs().join(file));
            file
        };
        let mut gallery = Self::run(&mut command, binary)?;
        gallery.deskhand.aim = ["--app".into(), program.into()];
        Ok(gallery)
    }

    fn run(command: &mut Command, binary: Binary<'a>) -> Result<Self> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start the gallery")?;
        let output = BufReader::new(child.stdout.take().context("no pipe")?);
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            output.lines().map_while(io::Result::ok).try_for_each(|line| sender.send(line))
        });
        let deskhand = Deskhand { binary, aim: ["--pid".into(), child.id().to_string()] };
        Ok(Self { deskhand, channel: Channel::Pipes(child, lines) })
    }

    fn open_page(file: &str, binary: Binary<'a>) -> Result<Self> {
        let (sockets, files) = (TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?);
        let address = format!("http://{}/{file}?port={}", files.local_addr()?, sockets.local_addr()?.port());
        thread::spawn(move || {
            for stream in files.incoming().flatten() {
                thread::spawn(move || serve(&stream));
            }
        });
        let (sender, connections) = mpsc::channel();
        thread::spawn(move || sender.send(sockets.accept()));
        let deskhand = Deskhand { binary, aim: ["--browser".into(), "chromium".into()] };
        deskhand.require(&["navigate", &address])?;
        let (stream, _) = connections.recv_timeout(PATIENCE).context("the page did not connect")??;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_nodelay(true)?;
        Ok(Self { deskhand, channel: Channel::Socket(Box::new(tungstenite::accept(stream)?)) })
    }

    fn ask(&mut self, message: &str) -> Result<Dump> {
        let answer = match &mut self.channel {
            Channel::Pipes(child, lines) => {
                writeln!(child.stdin.as_ref().context("no pipe")?, "{message}")
                    .context("the gallery has ended")?;
                lines.recv_timeout(PATIENCE).context("the gallery gave no dump")?
            }
            Channel::Socket(socket) => {
                socket.send(message.into())?;
                socket.read().context("the page gave no dump")?.to_text()?.to_owned()
            }
        };
        serde_json::from_str(&answer).with_context(|| format!("this is no dump: {answer}"))
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        if let Self::Pipes(child, lines) = self {
            // Under Wine the child is only a wrapper. A gallery ends when its input does, and its output then ends too.
            drop(child.stdin.take());
            while lines.recv_timeout(PATIENCE).is_ok() {}
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// Answers one request for a file of `galleries/`.
fn serve(mut stream: &TcpStream) -> io::Result<()> {
    let lines = BufReader::new(stream).lines().map_while(io::Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let name = head.first().and_then(|line| line.split(['/', '?', ' ']).nth(2)).unwrap_or_default();
    let kind = if name.ends_with(".js") { "javascript" } else { "html" };
    let (status, body) = match fs::read_to_string(folder().join(name)) {
        Ok(body) => ("200 OK", body),
        Err(_) => ("404 Not Found", String::new()),
    };
    let head = format!("HTTP/1.1 {status}\r\nContent-Type: text/{kind}; charset=utf-8\r\nConnection: close");
    stream.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
}
