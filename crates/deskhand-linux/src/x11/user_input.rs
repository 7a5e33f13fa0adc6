//! Observes the user's input to one process, through the RECORD extension.
//!
//! The recording also holds map, focus and keymap changes, in order with the input. So the target of a press is known,
//! however late the press is read.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{
    Button, Direction, Gesture, UserInput, UserInputSink, UserWatch, Window, WindowKind, Windows,
};
use deskhand_base::{ErrorType, Point, Result};
use deskhand_os::spawn;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::record::{self, CS, ConnectionExt as _, ExtRange, Range, Range8, Range16};
use x11rb::protocol::xinput::{self, XI_GRAB_DEVICE_REQUEST, XI_UNGRAB_DEVICE_REQUEST};
use x11rb::protocol::xproto::{
    self, ConnectionExt as _, FocusInEvent, KeyPressEvent, Keycode, ModMask, NotifyDetail, NotifyMode,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::x11_utils::TryParse;
use xkeysym::Keysym;

use super::Display;
use super::connection::{SERVER_PATIENCE, XConnection, XResult};
use super::keymap::Keymap;
use crate::keysyms::symbol_of_key;

const FROM_SERVER: u8 = 0;
const FROM_CLIENT: u8 = 1;
const CLIENT_DIED: u8 = 3;
const START_OF_DATA: u8 = 4;
const FIRST_EXTENSION: u8 = 128;
const EVENT_BYTES: usize = 32;
/// On-screen keyboards and xdotool remap a key code briefly. A later change of the whole layout is not recorded, so a
/// remapping is trusted only this long.
const REMAP_LIFETIME: Duration = Duration::from_secs(2);
/// From `dead_grave` on.
const DEAD_KEYS: [char; 13] = ['`', '´', '^', '~', '¯', '˘', '˙', '¨', '°', '˝', 'ˇ', '¸', '˛'];
const SHORTCUT_MODIFIERS: [(ModMask, Key); 3] =
    [(ModMask::CONTROL, Key::Ctrl), (ModMask::M1, Key::Alt), (ModMask::M4, Key::Win)];
/// The keypad without Num Lock, and Shift+Tab.
#[rustfmt::skip]
const OTHER_SYMBOLS: [(Keysym, Key); 12] = [
    (Keysym::ISO_Left_Tab, Key::Tab), (Keysym::KP_Enter, Key::Enter), (Keysym::KP_Home, Key::Home),
    (Keysym::KP_End, Key::End), (Keysym::KP_Up, Key::Up), (Keysym::KP_Down, Key::Down), (Keysym::KP_Left, Key::Left),
    (Keysym::KP_Right, Key::Right), (Keysym::KP_Page_Up, Key::PageUp), (Keysym::KP_Page_Down, Key::PageDown),
    (Keysym::KP_Insert, Key::Insert), (Keysym::KP_Delete, Key::Delete),
];

struct Recording {
    control: XConnection,
    data: Arc<XConnection>,
    context: record::Context,
    /// Receives a value when the recording starts, and is closed when it has ended.
    reading: mpsc::Receiver<()>,
}

impl UserWatch for Recording {}

impl Drop for Recording {
    fn drop(&mut self) {
        if self.control.record_disable_context(self.context).is_ok() && self.control.sync().is_ok() {
            let _ = self.reading.recv_timeout(SERVER_PATIENCE);
        }
        self.data.shut_down();
    }
}

impl Display {
    pub(crate) fn watch_user(self: &Arc<Self>, pid: u32, sink: UserInputSink) -> Result<Box<dyn UserWatch>> {
        self.require_input()?;
        let (control, data) =
            (XConnection::connect(&self.address)?, Arc::new(XConnection::connect(&self.address)?));
        let (context, time) = create_context(&control).map_err(|error| error.on(self.name()))?;
        let mut reader = Reader {
            display: self.clone(),
            pid,
            sink,
            clock: (time, Instant::now()),
            shown: HashSet::new(),
            remaps: HashMap::new(),
            focused: None,
            in_focus: HashSet::new(),
            grabs: HashMap::new(),
            own_bits: control.setup().resource_id_mask,
        };
        let ((started, reading), conn) = (mpsc::channel(), data.clone());
        data.wait_for_ever();
        spawn("x11-user-input", move || drop(reader.read(&conn, context, &started)))?;
        let recording = Recording { control, data, context, reading };
        match recording.reading.recv_timeout(SERVER_PATIENCE) {
            Ok(()) => Ok(Box::new(recording)),
            Err(_) => Err(ErrorType::InputUnavailable
                .because("The X server did not start to record.")
                .with_hint("It may be busy: try again.")),
        }
    }
}

fn create_context(conn: &XConnection) -> XResult<(record::Context, u32)> {
    if conn.extension_information(record::X11_EXTENSION_NAME)?.is_none() {
        return Err(ErrorType::InputUnavailable
            .because("The X server lacks the RECORD extension, so a person's input cannot be watched.")
            .with_hint("Start it with `+extension RECORD`.")
            .into());
    }
    let requests = [
        xproto::MAP_WINDOW_REQUEST,
        xproto::UNMAP_WINDOW_REQUEST,
        xproto::DESTROY_WINDOW_REQUEST,
        xproto::GRAB_KEYBOARD_REQUEST,
        xproto::UNGRAB_KEYBOARD_REQUEST,
        xproto::CHANGE_KEYBOARD_MAPPING_REQUEST,
    ];
    let mut ranges =
        requests.map(|code| Range { core_requests: Range8 { first: code, last: code }, ..Range::default() });
    ranges[0].device_events = Range8 { first: xproto::KEY_PRESS_EVENT, last: xproto::BUTTON_RELEASE_EVENT };
    ranges[0].delivered_events = Range8 { first: xproto::FOCUS_IN_EVENT, last: xproto::FOCUS_OUT_EVENT };
    ranges[0].client_died = true;
    // Toolkits grab the keyboard through XInput 2.
    if let Some(input) = conn.extension_information(xinput::X11_EXTENSION_NAME)? {
        let major = Range8 { first: input.major_opcode, last: input.major_opcode };
        let minor = Range16 { first: XI_GRAB_DEVICE_REQUEST.into(), last: XI_UNGRAB_DEVICE_REQUEST.into() };
        ranges[0].ext_requests = ExtRange { major, minor };
    }
    let context = conn.generate_id()?;
    conn.record_create_context(context, 0, &[CS::ALL_CLIENTS.into()], &ranges)?.check()?;
    Ok((context, conn.server_time()?))
}

struct Reader {
    display: Arc<Display>,
    pid: u32,
    sink: UserInputSink,
    /// A server timestamp, and the matching instant.
    clock: (u32, Instant),
    /// The windows that were mapped at this point of the record.
    shown: HashSet<u64>,
    remaps: HashMap<Keycode, (Vec<Keysym>, Instant)>,
    /// The windows that held the focus at this point of the record, as the window manager was told.
    in_focus: HashSet<u64>,
    /// Which window had the focus at the last key.
    focused: Option<Window>,
    /// The window of each client that has grabbed the keyboard. A screen lock does so with no change of focus.
    grabs: HashMap<u32, u64>,
    /// The bits of an id that do not name its client.
    own_bits: u32,
}

impl Reader {
    fn read(
        &mut self,
        conn: &XConnection,
        context: record::Context,
        started: &mpsc::Sender<()>,
    ) -> XResult<()> {
        for reply in conn.record_enable_context(context)? {
            let reply = reply?;
            match reply.category {
                START_OF_DATA => {
                    self.shown.extend(self.display.list()?.iter().map(|window| window.id.0));
                    if self.display.has_window_manager()? {
                        self.in_focus.extend(self.display.focused()?.map(|window| window.id.0));
                    }
                    let _ = started.send(());
                }
                // A window may vanish between two requests. That loses one event, and the watch goes on.
                FROM_SERVER => reply.data.chunks(EVENT_BYTES).for_each(|event| drop(self.event(event))),
                CLIENT_DIED => drop(self.grabs.remove(&reply.xid_base)),
                FROM_CLIENT if !reply.client_swapped => self.requests(reply.xid_base, &reply.data),
                _ => {}
            }
        }
        Ok(())
    }

    fn requests(&mut self, client: u32, mut data: &[u8]) {
        while let [code, detail, low, high, ..] = *data
            && let Some(request) = data.split_off(..4 * usize::from(u16::from_ne_bytes([low, high])))
            && let [_, first, rest @ ..] = request.as_chunks::<4>().0
        {
            let window = u32::from_ne_bytes(*first).into();
            match (code, detail) {
                (xproto::MAP_WINDOW_REQUEST, _) => drop(self.shown.insert(window)),
                (xproto::UNMAP_WINDOW_REQUEST | xproto::DESTROY_WINDOW_REQUEST, _) => {
                    self.shown.remove(&window);
                    self.grabs.retain(|_, grabbed| *grabbed != window);
                }
                (xproto::GRAB_KEYBOARD_REQUEST, _) | (FIRST_EXTENSION.., XI_GRAB_DEVICE_REQUEST) => {
                    self.grabs.insert(client, window);
                }
                (xproto::UNGRAB_KEYBOARD_REQUEST | FIRST_EXTENSION.., _) => drop(self.grabs.remove(&client)),
                // One key is remapped.
                (_, 1) => {
                    let symbols =
                        rest.iter().map(|symbol| Keysym::new(u32::from_ne_bytes(*symbol))).collect();
                    self.remaps.insert(first[0], (symbols, Instant::now()));
                }
                _ => self.remaps.clear(),
            }
        }
    }

    fn focus_moves(&mut self, event: &FocusInEvent) {
        let is_real = [NotifyMode::NORMAL, NotifyMode::WHILE_GRABBED].contains(&event.mode)
            && event.detail < NotifyDetail::POINTER;
        if is_real && event.response_type == xproto::FOCUS_IN_EVENT {
            self.in_focus.insert(event.event.into());
        } else if is_real && event.detail != NotifyDetail::INFERIOR {
            self.in_focus.remove(&event.event.into());
        }
    }

    /// Key and button events have the same fields, and so have the two focus events.
    fn event(&mut self, bytes: &[u8]) -> Result<()> {
        if let [xproto::FOCUS_IN_EVENT | xproto::FOCUS_OUT_EVENT, ..] = bytes {
            FocusInEvent::try_parse(bytes).iter().for_each(|(event, _)| self.focus_moves(event));
        }
        if !matches!(bytes, [xproto::KEY_PRESS_EVENT..=xproto::BUTTON_RELEASE_EVENT, ..]) {
            return Ok(());
        }
        let Ok((event, _)) = KeyPressEvent::try_parse(bytes) else { return Ok(()) };
        let since = Duration::from_millis(event.time.wrapping_sub(self.clock.0).into());
        let when = (self.clock.1 + since).min(Instant::now());
        self.clock = (event.time, when);
        let (gesture, window) = match event.response_type & 0x7f {
            xproto::KEY_PRESS_EVENT => {
                let recorded =
                    self.display.list()?.into_iter().find(|window| self.in_focus.contains(&window.id.0));
                let now = if recorded.is_some() { recorded } else { self.display.focused()? };
                let before = std::mem::replace(&mut self.focused, now.clone());
                let is_taken = |window: &Window| {
                    self.grabs.keys().any(|&client| client != window.id.0 as u32 & !self.own_bits)
                };
                let Some(window) =
                    now.or(before).filter(|window| window.pid == self.pid && !is_taken(window))
                else {
                    return Ok(());
                };
                // No window has the focus while a dialog closes in response to this key. Only a chord can cause that.
                let is_its_own =
                    |gesture: &Gesture| self.focused.is_some() || matches!(gesture, Gesture::Chord(_));
                (self.key(event.detail, event.state.into())?.filter(is_its_own), Some(window))
            }
            xproto::BUTTON_PRESS_EVENT => {
                let window = self.window_at(Point::new(event.root_x.into(), event.root_y.into()))?;
                let gesture = self.button(&event, true)?;
                (
                    gesture.filter(|gesture| window.is_some() || matches!(gesture, Gesture::Press { .. })),
                    window,
                )
            }
            xproto::BUTTON_RELEASE_EVENT => (self.button(&event, false)?, None),
            _ => return Ok(()),
        };
        if let Some(gesture) = gesture {
            (self.sink)(UserInput { gesture, window, when });
        }
        Ok(())
    }

    /// The window that received a press. Ignores a menu that the press itself opened under the pointer.
    fn window_at(&self, at: Point) -> Result<Option<Window>> {
        let was_there =
            |window: &Window| self.shown.contains(&window.id.0) && window.kind != WindowKind::ToolTip;
        let mut top = self.display.at(at)?;
        if top.as_ref().is_some_and(|top| top.pid == self.pid && !was_there(top)) {
            let is_beneath =
                |window: &Window| was_there(window) && !window.minimized && window.bounds.contains(at);
            top = self.display.list()?.into_iter().find(is_beneath).or(top);
        }
        Ok(top.filter(|window| window.pid == self.pid))
    }

    /// The record has the button before the user's mapping, which may swap left and right.
    fn button(&self, event: &KeyPressEvent, is_press: bool) -> Result<Option<Gesture>> {
        let map = self.display.with_connection(|conn| Ok(conn.get_pointer_mapping()?.reply()?.map))?;
        let at = Point::new(event.root_x.into(), event.root_y.into());
        let held = [(ModMask::CONTROL, Key::Ctrl), (ModMask::M1, Key::Alt), (ModMask::SHIFT, Key::Shift)]
            .into_iter();
        let modifiers = || {
            held.clone()
                .filter(|(mask, _)| u16::from(event.state) & u16::from(*mask) != 0)
                .map(|(_, key)| key)
                .collect()
        };
        let button = |button| {
            if is_press {
                Gesture::Press { at, button, modifiers: modifiers() }
            } else {
                Gesture::Release { at, button }
            }
        };
        let wheel = |direction| is_press.then(|| Gesture::Wheel { at, direction, modifiers: modifiers() });
        Ok(match map.get(usize::from(event.detail).wrapping_sub(1)) {
            Some(1) => Some(button(Button::Left)),
            Some(2) => Some(button(Button::Middle)),
            Some(3) => Some(button(Button::Right)),
            Some(4) => wheel(Direction::Up),
            Some(5) => wheel(Direction::Down),
            Some(6) => wheel(Direction::Left),
            Some(7) => wheel(Direction::Right),
            _ => None,
        })
    }

    fn key(&self, code: Keycode, state: u16) -> Result<Option<Gesture>> {
        let keymap = self.display.with_connection(Keymap::read)?;
        let is_held = |mask: ModMask| state & u16::from(mask) != 0;
        let remap = self.remaps.get(&code).filter(|(_, when)| when.elapsed() < REMAP_LIFETIME);
        let remapped = remap.and_then(|(symbols, _)| {
            symbols
                .iter()
                .take(1 + usize::from(is_held(ModMask::SHIFT)))
                .rfind(|symbol| symbol.raw() != 0)
                .copied()
        });
        let Some(symbol) = remapped.or_else(|| keymap.symbol_in(code, state)) else { return Ok(None) };
        let mut modifiers: Vec<Key> =
            SHORTCUT_MODIFIERS.iter().filter(|(mask, _)| is_held(*mask)).map(|(_, key)| *key).collect();
        let printed = |symbol: Keysym| symbol.key_char().filter(|character| !character.is_control());
        let dead =
            symbol.raw().checked_sub(Keysym::dead_grave.raw()).and_then(|at| DEAD_KEYS.get(at as usize));
        let others = OTHER_SYMBOLS.iter().find(|(other, _)| *other == symbol).map(|(_, key)| *key);
        let key = match (printed(symbol), dead) {
            _ if symbol == Keysym::Multi_key => return Ok(Some(Gesture::Composition)),
            (_, Some(&accent)) => return Ok(Some(Gesture::Accent(accent))),
            (Some(character), _) if modifiers.is_empty() => return Ok(Some(Gesture::Char(character))),
            (Some(' '), _) => Some(Key::Space),
            // A shortcut is named by its key without Shift, in the first layout: Ctrl+S exists in Russian.
            (Some(character), _) => {
                Some(Key::Char(keymap.symbol_in(code, 0).and_then(printed).unwrap_or(character)))
            }
            (None, _) => others.or_else(|| Key::silent().find(|key| symbol_of_key(*key) == symbol)),
        };
        modifiers.extend(is_held(ModMask::SHIFT).then_some(Key::Shift));
        Ok(key.map(|key| Gesture::Chord(Chord { modifiers, key })))
    }
}
