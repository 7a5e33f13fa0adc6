//! sway's own socket, as `sway-ipc(7)` describes it.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use deskhand_backend::{Change, ChangeSink, Subscription};
use deskhand_base::{ErrorType, Rect, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::wayland::connection::lost;

const RUN_COMMAND: u32 = 0;
const SUBSCRIBE: u32 = 2;
const GET_TREE: u32 = 4;
const MAGIC: &[u8; 6] = b"i3-ipc";
const PATIENCE: Duration = Duration::from_secs(30);

/// The root, an output, a workspace, a container or a window.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub id: u64,
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub kind: String,
    /// Without the title bar.
    pub rect: Rect,
    /// The content, relative to `rect`.
    pub window_rect: Rect,
    pub deco_rect: Rect,
    pub focused: bool,
    pub visible: bool,
    pub fullscreen_mode: u8,
    pub pid: Option<u32>,
    pub app_id: Option<String>,
    /// The X window, under Xwayland.
    pub window: Option<u64>,
    pub window_properties: serde_json::Value,
    pub current_workspace: Option<String>,
    pub transform: Option<String>,
    pub nodes: Vec<Self>,
    /// From the bottom to the top.
    pub floating_nodes: Vec<Self>,
}

#[derive(Clone)]
pub struct Ipc {
    path: PathBuf,
}

impl Ipc {
    /// The socket of the process that serves `wayland`. `SWAYSOCK` may be missing, or be that of an outer sway.
    pub fn of(wayland: &Path, runtime: &Path, named: Option<&str>) -> Option<Self> {
        let server =
            |path: &Path| rustix::net::sockopt::socket_peercred(UnixStream::connect(path).ok()?).ok();
        let compositor = server(wayland)?.pid;
        let listed = runtime.read_dir().into_iter().flatten().flatten();
        let listed = listed.filter(|entry| entry.file_name().to_string_lossy().starts_with("sway-ipc."));
        let mut paths = named.map(PathBuf::from).into_iter().chain(listed.map(|entry| entry.path()));
        paths.find(|path| server(path).is_some_and(|it| it.pid == compositor)).map(|path| Self { path })
    }

    pub fn tree(&self) -> Result<Node> {
        self.ask(GET_TREE, "").map(|(_, tree)| tree).map_err(lost)
    }

    pub fn run(&self, command: &str) -> Result<()> {
        #[derive(Deserialize)]
        struct Answer {
            error: Option<String>,
        }
        let (_, answers) = self.ask::<Vec<Answer>>(RUN_COMMAND, command).map_err(lost)?;
        let refusal = answers.into_iter().find_map(|answer| answer.error);
        refusal.map_or(Ok(()), |cause| {
            Err(ErrorType::PatternNotSupported.because(format!("sway refused: {cause}")))
        })
    }

    pub fn watch(&self, sink: ChangeSink) -> Result<Subscription> {
        struct Watch(UnixStream);
        impl Drop for Watch {
            fn drop(&mut self) {
                let _ = self.0.shutdown(Shutdown::Both);
            }
        }
        let start = || {
            let (mut stream, _) = self.ask::<serde_json::Value>(SUBSCRIBE, r#"["window", "workspace"]"#)?;
            stream.set_read_timeout(None)?;
            let watch = Watch(stream.try_clone()?);
            std::thread::Builder::new().name("sway events".into()).spawn(move || {
                while receive(&mut stream).is_ok() {
                    sink(Change::Windows);
                }
            })?;
            io::Result::Ok(watch)
        };
        Ok(Box::new(start().map_err(lost)?))
    }

    fn ask<T: DeserializeOwned>(&self, kind: u32, payload: &str) -> io::Result<(UnixStream, T)> {
        let mut stream = UnixStream::connect(&self.path)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let length = payload.len() as u32;
        stream.write_all(
            &[MAGIC, &length.to_ne_bytes()[..], &kind.to_ne_bytes(), payload.as_bytes()].concat(),
        )?;
        // A title may hold any bytes.
        let answer = serde_json::from_str(&String::from_utf8_lossy(&receive(&mut stream)?))?;
        Ok((stream, answer))
    }
}

fn receive(stream: &mut UnixStream) -> io::Result<Vec<u8>> {
    let mut header = [0; 14];
    stream.read_exact(&mut header)?;
    let mut payload = vec![0; u32::from_ne_bytes([header[6], header[7], header[8], header[9]]) as usize];
    stream.read_exact(&mut payload).map(|()| payload)
}
