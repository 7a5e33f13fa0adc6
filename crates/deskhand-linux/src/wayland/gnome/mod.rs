//! GNOME Shell. It tells no program where windows are, so all goes through deskhand's own extension, `extension.js`.

mod channel;
pub mod extension;

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Mutex;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Change, ChangeSink, Hotkey, Image, Press, Subscription};
use deskhand_base::{ErrorType, Point, Rect, Result};
use deskhand_os::{Caller, lock};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use self::channel::Channel;
use super::capture::{Bitmap, cannot_copy};
use super::compositor::{Command, Compositor, Devices, Event, Keyboard, Scene};
use super::connection::{Connection, socket_of};
use super::layout::SharedKeyboard;
use crate::keysyms::symbol_of_key;

pub struct Gnome {
    wayland_socket: PathBuf,
    /// `None` after a failure: GNOME switches extensions off while the screen is locked.
    channel: Mutex<Option<Channel>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Greeting {
    version: u32,
    pub is_starting: bool,
    /// Those that reach its Xwayland.
    pub variables: BTreeMap<String, Option<String>>,
}

impl Gnome {
    pub fn open(caller: &Caller) -> Result<Self> {
        let gnome = Self { wayland_socket: socket_of(caller), channel: Mutex::default() };
        if gnome.greet()?.version != extension::VERSION {
            return Err(ErrorType::InputUnavailable
                .because("GNOME Shell runs the extension of another version of deskhand.")
                .with_hint("Run `deskhand wayland install`, then log out and in."));
        }
        Ok(gnome)
    }

    pub fn greet(&self) -> Result<Greeting> {
        self.ask(&json!({"method": "greet"}))
    }

    fn ask<T: DeserializeOwned>(&self, request: &Value) -> Result<T> {
        let mut slot = lock(&self.channel);
        let mut channel = slot.take().filter(Channel::is_open).map_or_else(|| self.connect(), Ok)?;
        channel.ask(request).inspect(|_| *slot = Some(channel))
    }

    fn connect(&self) -> Result<Channel> {
        Channel::open(&self.wayland_socket)
    }
}

impl Compositor for Gnome {
    fn name(&self) -> &'static str {
        "GNOME Shell"
    }

    fn scene(&self) -> Result<Scene> {
        self.ask(&json!({"method": "scene"}))
    }

    fn view_at(&self, _: &Scene, point: Point) -> Result<Option<u64>> {
        self.ask(&json!({"method": "pick", "point": point}))
    }

    fn command(&self, handle: u64, command: Command) -> Result<()> {
        self.ask::<IgnoredAny>(&json!({"method": "command", "handle": handle, "command": command})).map(drop)
    }

    fn watch(&self, sink: ChangeSink) -> Result<Subscription> {
        let mut channel = self.connect()?;
        channel.ask::<IgnoredAny>(&json!({"method": "watch"}))?;
        Ok(Box::new(channel.follow(move || sink(Change::Windows))?))
    }

    fn copy(&self, part: Rect) -> Result<Image> {
        let mut channel = self.connect()?;
        let length = channel.ask(&json!({"method": "screenshot", "area": part}))?;
        let unreadable = |error: png::DecodingError| cannot_copy(&error.to_string());
        let mut reader =
            png::Decoder::new(Cursor::new(channel.read_bytes(length)?)).read_info().map_err(unreadable)?;
        let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let info = reader.next_frame(&mut bytes).map_err(unreadable)?;
        let (width, height, stride) = (info.width as usize, info.height as usize, info.line_size);
        let pixel_size = info.color_type.samples().max(3);
        Bitmap {
            bytes: &bytes,
            area: part,
            width,
            height,
            stride,
            pixel_size,
            channels: [0, 1, 2],
            is_upside_down: false,
        }
        .reduced(part)
    }

    fn devices(&self) -> Result<Box<dyn Devices>> {
        let (channel, mut connection) = (self.connect()?, Connection::open(&self.wayland_socket)?);
        connection.follow_layouts()?;
        Ok(Box::new(ShellDevices { channel, connection }))
    }

    fn hotkey(&self, chord: &Chord, pressed: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>> {
        let word = |key: Key| match key {
            Key::Ctrl => "<Control>".to_owned(),
            Key::Alt => "<Alt>".to_owned(),
            Key::Shift => "<Shift>".to_owned(),
            Key::Win | Key::RightWin => "<Super>".to_owned(),
            _ => symbol_of_key(key).name().unwrap_or_default().replace("XK_", ""),
        };
        let (mut channel, keys) = (self.connect()?, String::from_iter(chord.keys().into_iter().map(word)));
        if !channel.ask::<bool>(&json!({"method": "hotkey", "keys": keys}))? {
            return Err(ErrorType::NotAllowed.because(format!("GNOME uses {chord} for something else.")));
        }
        Ok(Box::new(channel.follow(move || pressed(Press::Received))?))
    }
}

/// The extension releases what a channel holds down when that closes.
struct ShellDevices {
    channel: Channel,
    connection: Connection,
}

impl Devices for ShellDevices {
    fn send(&mut self, events: &[Event]) -> Result<()> {
        self.channel.ask::<IgnoredAny>(&json!({"method": "input", "events": events})).map(drop)
    }

    fn keyboard(&mut self) -> Result<Keyboard> {
        let (current, has_caps_lock, has_num_lock) = self.channel.ask(&json!({"method": "keyboard"}))?;
        self.connection.sync()?;
        let layouts = self.connection.received.layouts.clone();
        Ok(Keyboard::Shared(SharedKeyboard { layouts, current, has_caps_lock, has_num_lock }))
    }

    fn is_connected(&self) -> bool {
        self.channel.is_open()
    }
}
