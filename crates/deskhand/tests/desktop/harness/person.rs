//! Plays the person at the desk where xdotool will not do: it changes the locked group to suit its keys, and they
//! count as a program's.

use std::os::unix::net::UnixStream;

use x11rb::connection::RequestConnection;
use x11rb::protocol::xinput::{self, ConnectionExt as _, Device};
use x11rb::protocol::xproto::{KEY_PRESS_EVENT, KEY_RELEASE_EVENT};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::{DefaultStream, RustConnection};
use x11rb::wrapper::ConnectionExt as _;

use super::Desktop;

/// Key codes, by what the key is on a US keyboard.
pub mod code {
    pub const ESCAPE: u8 = 9;
    pub const CTRL: u8 = 37;
    pub const A: u8 = 38;
    pub const SHIFT: u8 = 50;
    pub const ALT: u8 = 64;
    pub const CAPS_LOCK: u8 = 66;
    pub const NUM_LOCK: u8 = 77;
    pub const LEFT: u8 = 113;
    pub const MENU: u8 = 135;

    /// Of a small letter, a full stop, an apostrophe or Enter.
    pub fn of(key: char) -> u8 {
        let rows = [(24, "qwertyuiop[]\r"), (38, "asdfghjkl;'"), (52, "zxcvbnm,.")];
        rows.into_iter().find_map(|(first, row)| Some(first + row.find(key)? as u8)).unwrap()
    }
}

pub fn strike_through(client: &RustConnection, codes: &[u8], held_ms: &[u32]) {
    for mut delay in held_ms.iter().copied() {
        for &code in codes {
            client.xtest_fake_input(KEY_PRESS_EVENT, code, 0, x11rb::NONE, 0, 0, 0).unwrap();
        }
        for &code in codes.iter().rev() {
            let delay = std::mem::take(&mut delay);
            client.xtest_fake_input(KEY_RELEASE_EVENT, code, delay, x11rb::NONE, 0, 0, 0).unwrap();
        }
    }
    client.sync().unwrap();
}

impl Desktop {
    /// Another client of its X server.
    pub fn x_client(&self) -> RustConnection {
        let variables = &self.caller().variables;
        let socket = UnixStream::connect(format!("/tmp/.X11-unix/X{}", &variables["DISPLAY"][1..])).unwrap();
        let stream = DefaultStream::from_unix_stream(socket).unwrap().0;
        let cookie = std::fs::read(&variables["XAUTHORITY"]).unwrap().last_chunk::<16>().unwrap().to_vec();
        RustConnection::connect_to_stream_with_auth_info(stream, 0, b"MIT-MAGIC-COOKIE-1".to_vec(), cookie)
            .unwrap()
    }

    /// Presses these keys together and lets them go.
    pub fn strike(&self, codes: &[u8]) {
        self.strike_and_hold(codes, &[0]);
    }

    /// Presses these keys together once for each of the times, with no pause between.
    pub fn strike_and_hold(&self, codes: &[u8], held_ms: &[u32]) {
        strike_through(&self.x_client(), codes, held_ms);
    }

    /// Moves keys of the server's own keyboard, which stands where a real one would. `true` is down.
    pub fn press_by_hand(&self, keys: &[(u8, bool)]) {
        let client = self.x_client();
        let first_event =
            client.extension_information(xinput::X11_EXTENSION_NAME).unwrap().unwrap().first_event;
        let devices = client.xinput_xi_query_device(Device::ALL).unwrap().reply().unwrap().infos;
        let keyboard = devices.iter().find(|device| device.name == b"Xvfb keyboard").unwrap().deviceid;
        for &(code, is_down) in keys {
            let event =
                if is_down { xinput::DEVICE_KEY_PRESS_EVENT } else { xinput::DEVICE_KEY_RELEASE_EVENT };
            client.xtest_fake_input(first_event + event, code, 0, x11rb::NONE, 0, 0, keyboard as u8).unwrap();
        }
        client.sync().unwrap();
    }
}
