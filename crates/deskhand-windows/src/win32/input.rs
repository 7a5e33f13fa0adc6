//! Real pointer and key input, by `SendInput`.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Direction, Hotkey, Input, Keystroke, Press, Progress, WindowKind};
use deskhand_base::{Error, ErrorType, Point, Result};
use deskhand_os::lock;
use deskhand_tree::WindowId;
use windows::Win32::Foundation::POINT;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::*;

use super::session::PhysicalPixels;
use super::window::Handle;
use super::{held_input, hotkey, security, suppression, window_list};
use crate::logic::coordinates::normalize;
use crate::logic::key_pacing;
use crate::logic::keymap::{self, KeyEvent, Layout, VirtualKey};

const MODIFIERS: [(VIRTUAL_KEY, &str); 5] =
    [(VK_CONTROL, "Ctrl"), (VK_MENU, "Alt"), (VK_SHIFT, "Shift"), (VK_LWIN, "Win"), (VK_RWIN, "Win")];
/// An answer that comes this soon is from a thread that was waiting for messages.
const PROMPT_ANSWER: Duration = Duration::from_millis(2);
const PROMPT_ANSWERS_NEEDED: usize = 3;
const NEAR_PIXELS: u32 = 10;
/// The resolution of message timestamps.
const CLOCK_TICK: Duration = Duration::from_millis(16);

#[derive(Default)]
pub struct RealInput {
    /// Events sent since the last `await_delivery`.
    in_flight: AtomicUsize,
    last_click: Mutex<Option<(Point, Instant)>>,
    held_keys: Mutex<Vec<VirtualKey>>,
}

impl Input for RealInput {
    fn pointer(&self) -> Result<Point> {
        pointer(&PhysicalPixels::enter())
    }

    fn move_pointer(&self, to: Point) -> Result<()> {
        let _lease = suppression::from_pointer(to)?;
        self.reach(to, &PhysicalPixels::enter()).map(drop)
    }

    fn click(&self, at: Point, button: Button, count: u8) -> Result<()> {
        let (down, up) = button_flags(button);
        let clicks = [mouse(down, 0), mouse(up, 0)].repeat(count.into());
        self.send_at(at, &clicks).inspect_err(|error| {
            if error.is(ErrorType::InputUnavailable) && is_down(physical_button(down)) {
                inject(&[mouse(up, 0)]);
            }
        })?;
        *lock(&self.last_click) = Some((at, Instant::now()));
        Ok(())
    }

    fn double_click_wait(&self, at: Point) -> Duration {
        let Some((last, when)) = *lock(&self.last_click) else { return Duration::ZERO };
        // SAFETY: takes no pointer.
        let (time, width, height) = unsafe {
            (GetDoubleClickTime(), GetSystemMetrics(SM_CXDOUBLECLK), GetSystemMetrics(SM_CYDOUBLECLK))
        };
        // Toolkits that count clicks themselves allow more than the system does.
        let is_near = |a: i32, b: i32, span: i32| a.abs_diff(b) <= span.unsigned_abs().max(NEAR_PIXELS);
        match is_near(at.x, last.x, width) && is_near(at.y, last.y, height) {
            true => (Duration::from_millis(time.into()) + CLOCK_TICK).saturating_sub(when.elapsed()),
            false => Duration::ZERO,
        }
    }

    fn press_button(&self, button: Button) -> Result<()> {
        let at = self.pointer()?;
        held_input::note_button(button, at);
        self.send_at(at, &[mouse(button_flags(button).0, 0)])
    }

    fn release_button(&self, button: Button) -> Result<()> {
        self.send(&[mouse(button_flags(button).1, 0)]).inspect(|()| held_input::forget_button())
    }

    fn hold_keys(&self, keys: &[Key], focus: WindowId, progress: &Progress) -> Result<()> {
        let Some((&last, modifiers)) = keys.split_last() else { return Ok(()) };
        let keyboard = keyboard_of(focus, progress)?;
        let keys = with_layout(keyboard, |layout| keymap::chord_keys(&Chord::new(modifiers, last), layout))?;
        held_input::note_keys(&keys);
        *lock(&self.held_keys) = keys.clone();
        self.send(&keys.into_iter().map(|held| key(KeyEvent::Down(held), keyboard)).collect::<Vec<_>>())
    }

    fn repeat_held_key(&self) -> Result<()> {
        self.send(
            lock(&self.held_keys).last().map(|&last| key(KeyEvent::Down(last), HKL::default())).as_slice(),
        )
    }

    fn release_keys(&self) -> Result<()> {
        let held = std::mem::take(&mut *lock(&self.held_keys));
        if held.is_empty() { Ok(()) } else { self.release(&held) }
    }

    fn restore(&self) -> Result<()> {
        match held_input::noted_button() {
            Some((button, at)) if is_down(physical_button(button_flags(button).0)) => {
                tracing::warn!("releasing a pointer button that was left down");
                // Release where the drag began: elsewhere it would drop onto whatever is there. That point may be
                // off-screen by now.
                let _ = self.move_pointer(at);
                self.release_button(button)?;
            }
            Some(_) => held_input::forget_button(),
            None => {}
        }
        let mut keys = held_input::noted_keys();
        let was_noted = !keys.is_empty();
        keys.retain(|key| is_down(VIRTUAL_KEY(key.code)));
        if was_noted { self.release(&keys) } else { Ok(()) }
    }

    fn wheel(&self, at: Point, direction: Direction, notches: u32) -> Result<()> {
        let notch = WHEEL_DELTA as i32;
        let turn = match direction {
            Direction::Up => mouse(MOUSEEVENTF_WHEEL, notch),
            Direction::Down => mouse(MOUSEEVENTF_WHEEL, -notch),
            Direction::Left => mouse(MOUSEEVENTF_HWHEEL, -notch),
            Direction::Right => mouse(MOUSEEVENTF_HWHEEL, notch),
        };
        // Many applications take an event for one notch, whatever its amount. A message queue holds 10,000.
        if notches > 5_000 {
            return Err(
                ErrorType::InvalidParameter.because("A wheel can be turned by 5,000 notches at most.")
            );
        }
        self.send_at(at, &vec![turn; notches as usize])
    }

    fn send_keys(&self, keys: &[Keystroke], focus: WindowId, progress: &Progress) -> Result<()> {
        // Qt queues keys but takes a surrogate pair at once, which would then overtake them.
        let is_pair =
            |key: &Keystroke| matches!(key, Keystroke::Char(character) if character.len_utf16() == 2);
        if let Some(at) = keys.windows(2).position(|two| !is_pair(&two[0]) && is_pair(&two[1])) {
            self.send_keys(&keys[..=at], focus, progress)?;
            // Qt answers promptly while it still takes keys in, so each message gets its turn.
            self.await_turns(focus, usize::MAX, progress)?;
            return self.send_keys(&keys[at + 1..], focus, progress);
        }
        let keyboard = keyboard_of(focus, progress)?;
        let events = with_layout(keyboard, |layout| {
            let events = keys.iter().map(|key| match key {
                Keystroke::Char(character) => Ok(keymap::char_events(*character)),
                Keystroke::Chord(chord) => keymap::chord_events(chord, layout),
            });
            events.collect::<Result<Vec<_>>>()
        })?
        .concat();
        let to_inputs =
            |events: &[KeyEvent]| events.iter().map(|&event| key(event, keyboard)).collect::<Vec<_>>();

        progress.check()?;
        require_focus(focus)?;
        // One call, so that nobody's input gets between a chord's keys or the halves of a surrogate pair.
        let sent = inject(&to_inputs(&events));
        self.in_flight.fetch_add(sent, Ordering::Relaxed);
        if sent < events.len() {
            inject(&to_inputs(&keymap::releases(&events[..sent])));
            return Err(blocked(sent, events.len()));
        }
        Ok(())
    }

    fn key_interval(&self, window: WindowId) -> Option<Duration> {
        // Beside XAML content the focus may be in a sibling of the control that gets the text, so any control counts.
        let controls = Handle::find(window).ok()?.descendants();
        controls.into_iter().filter_map(|control| key_pacing::interval(&control.class())).max()
    }

    /// Windows does not acknowledge input, and a sent message overtakes it. But each answered ping proves one turn of
    /// the message loop. Input counts as delivered after several prompt answers in a row, or one turn for each message.
    /// An unanswered ping is an error.
    fn await_delivery(&self, window: WindowId, progress: &Progress) -> Result<()> {
        self.await_turns(window, PROMPT_ANSWERS_NEEDED, progress)
    }

    fn hotkey(&self, chord: &Chord, pressed: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>> {
        // SAFETY: takes no pointer.
        let keyboard = unsafe { GetKeyboardLayout(0) };
        let keys = with_layout(keyboard, |layout| {
            keymap::chord_keys(chord, &Layout { caps_lock: false, ..*layout })
        })?;
        hotkey::register(&keys, pressed)
    }
}

impl RealInput {
    /// Waits for a turn of the message loop for each message, or for `enough` prompt answers in a row.
    fn await_turns(&self, window: WindowId, enough: usize, progress: &Progress) -> Result<()> {
        let Ok(window) = Handle::find(window).map(Handle::content) else { return Ok(()) };
        // A key gives a character message too.
        let turns = 2 * self.in_flight.swap(0, Ordering::Relaxed) + PROMPT_ANSWERS_NEEDED;
        let mut prompt_answers = 0;
        for _ in 0..turns {
            progress.pause(Duration::from_millis(1))?;
            let asked = Instant::now();
            window.await_answer(progress)?;
            prompt_answers = if asked.elapsed() < PROMPT_ANSWER { prompt_answers + 1 } else { 0 };
            if prompt_answers == enough {
                break;
            }
        }
        Ok(())
    }

    fn release(&self, keys: &[VirtualKey]) -> Result<()> {
        let releases: Vec<_> =
            keys.iter().rev().map(|&held| key(KeyEvent::Up(held), HKL::default())).collect();
        self.send(&releases).inspect(|()| held_input::forget_keys())
    }

    /// Held keys repeat before each event of the pointer, since one comes up when a person taps it.
    fn send(&self, inputs: &[INPUT]) -> Result<()> {
        let is_pointer = inputs.iter().all(|input| input.r#type == INPUT_MOUSE);
        let held = if is_pointer { lock(&self.held_keys).clone() } else { Vec::new() };
        let presses = held.into_iter().map(|held| key(KeyEvent::Down(held), HKL::default()));
        let inputs = &presses.chain(inputs.iter().copied()).collect::<Vec<_>>();
        let sent = inject(inputs);
        self.in_flight.fetch_add(sent, Ordering::Relaxed);
        if sent < inputs.len() { Err(blocked(sent, inputs.len())) } else { Ok(()) }
    }

    fn send_at(&self, at: Point, inputs: &[INPUT]) -> Result<()> {
        let pixels = PhysicalPixels::enter();
        let _lease = suppression::from_pointer(at)?;
        if let Some(window) = window_list::window_at(at, &pixels) {
            security::require_drivable(window.pid())?;
        }
        // Repeat the move in the same call, so that the user's mouse cannot shift the click.
        let movement = self.reach(at, &pixels)?;
        self.send(&[movement.as_slice(), inputs].concat())
    }

    /// Puts the pointer on exactly that pixel, and returns the event that did it, if one did.
    fn reach(&self, to: Point, pixels: &PhysicalPixels) -> Result<Option<INPUT>> {
        let movement = movement(to, pixels);
        self.send(&[movement])?;
        if pointer(pixels)? == to {
            return Ok(Some(movement));
        }
        tracing::debug!("SendInput missed the pixel: trying SetCursorPos");
        // A move between monitors of different scales can miss its target, and so can the first `SetCursorPos`.
        for _ in 0..2 {
            // SAFETY: takes no pointer.
            if unsafe { SetCursorPos(to.x, to.y) }.is_ok() && pointer(pixels)? == to {
                return Ok(None);
            }
        }
        Err(ErrorType::InputUnavailable
            .because(format!("The pointer cannot reach {to}: it stays at {}.", pointer(pixels)?))
            .with_hint("Move the window onto a monitor and leave the mouse alone, or use --background."))
    }
}

/// An event with no effect, after which this process is the one that sent the last input.
pub fn send_empty_event() {
    inject(&[mouse(MOUSE_EVENT_FLAGS(0), 0)]);
}

/// Sends characters to whatever has the focus, in one call, and tells whether any was taken.
pub fn type_text(text: &str) -> bool {
    let events = text.chars().flat_map(keymap::char_events);
    inject(&events.map(|event| key(event, HKL::default())).collect::<Vec<_>>()) > 0
}

pub fn is_primary_button_down() -> bool {
    is_down(physical_button(button_flags(Button::Left).0))
}

/// When this session last had input from anyone, in ticks.
pub fn last_input_time() -> u32 {
    let mut info = LASTINPUTINFO { cbSize: size_of::<LASTINPUTINFO>() as u32, dwTime: 0 };
    // SAFETY: `info` states its size.
    let _ = unsafe { GetLastInputInfo(&mut info) };
    info.dwTime
}

/// Waits until keys may go to `focus`, and gives its layout.
fn keyboard_of(focus: WindowId, progress: &Progress) -> Result<HKL> {
    await_free_modifiers(progress)?;
    let receiver = require_focus(focus)?;
    security::require_drivable(receiver.pid())?;
    // SAFETY: takes no pointer. Each thread has a layout of its own.
    Ok(unsafe { GetKeyboardLayout(receiver.content().creator().0) })
}

/// A held modifier would turn text into shortcuts. Releasing it would break the kill switch's hotkey, which the user
/// may be pressing, so this waits instead.
fn await_free_modifiers(progress: &Progress) -> Result<()> {
    let give_up = Instant::now() + progress.reply_timeout();
    while let Some((_, name)) = MODIFIERS.iter().find(|(key, _)| is_down(*key)) {
        if Instant::now() >= give_up {
            return Err(ErrorType::InputUnavailable
                .because(format!("The {name} key is held down, so no keys were sent."))
                .with_hint(format!(
                    "Release it; if it is stuck, tap both {name} keys. Or use --background."
                )));
        }
        progress.log(format!("waiting for {name} to be released"));
        progress.pause(Progress::CHECK_INTERVAL)?;
    }
    Ok(())
}

/// The foreground window, if keys for `focus` may go to it.
fn require_focus(focus: WindowId) -> Result<Handle> {
    let pixels = PhysicalPixels::enter();
    let is_its_popup = |window: Handle| {
        let pid = Handle::find(focus).map(Handle::pid);
        window
            .describe(&pixels)
            .is_some_and(|window| window.kind == WindowKind::Popup && pid == Ok(window.pid))
    };
    let is_its_menu = |window: Handle| {
        // A menu never takes the foreground: its keys go through the window that opened it.
        let menu = Handle::find(focus).ok().and_then(|menu| menu.describe(&pixels));
        menu.is_some_and(|menu| menu.kind == WindowKind::Popup && menu.pid == window.pid())
    };
    match Handle::foreground().map(Handle::top) {
        Some(window) if window.id() == focus || is_its_popup(window) || is_its_menu(window) => Ok(window),
        Some(window) => Err(ErrorType::FocusLost.because(format!(
            "The focus is in another window ({}, of process {}).",
            window.id(),
            window.pid()
        ))),
        None => Err(ErrorType::FocusLost.because("No window has the focus.")),
    }
}

fn with_layout<T>(keyboard: HKL, work: impl FnOnce(&Layout<'_>) -> T) -> T {
    // SAFETY: takes no pointer.
    let scan = |unit| unsafe { VkKeyScanExW(unit, keyboard) };
    // SAFETY: takes no pointer.
    let caps_lock = unsafe { GetKeyState(VK_CAPITAL.0.into()) } & 1 != 0;
    work(&Layout { scan: &scan, caps_lock })
}

pub fn pointer(_: &PhysicalPixels) -> Result<Point> {
    let mut at = POINT::default();
    // SAFETY: `at` outlives the call.
    unsafe { GetCursorPos(&mut at) }.map_err(|_| unavailable("The pointer is on another desktop"))?;
    Ok(Point::new(at.x, at.y))
}

pub fn is_down(key: VIRTUAL_KEY) -> bool {
    // SAFETY: takes no pointer.
    unsafe { GetAsyncKeyState(key.0.into()) < 0 }
}

/// `SendInput` names the physical buttons, which a left-handed user has swapped.
fn button_flags(button: Button) -> (MOUSE_EVENT_FLAGS, MOUSE_EVENT_FLAGS) {
    // SAFETY: takes no pointer.
    let swapped = unsafe { GetSystemMetrics(SM_SWAPBUTTON) } != 0;
    match (button, swapped) {
        (Button::Left, false) | (Button::Right, true) => (MOUSEEVENTF_LEFTDOWN, MOUSEEVENTF_LEFTUP),
        (Button::Right, false) | (Button::Left, true) => (MOUSEEVENTF_RIGHTDOWN, MOUSEEVENTF_RIGHTUP),
        (Button::Middle, _) => (MOUSEEVENTF_MIDDLEDOWN, MOUSEEVENTF_MIDDLEUP),
    }
}

fn physical_button(down: MOUSE_EVENT_FLAGS) -> VIRTUAL_KEY {
    match down {
        MOUSEEVENTF_LEFTDOWN => VK_LBUTTON,
        MOUSEEVENTF_RIGHTDOWN => VK_RBUTTON,
        _ => VK_MBUTTON,
    }
}

pub fn movement(to: Point, pixels: &PhysicalPixels) -> INPUT {
    let step = normalize(to, pixels.virtual_desktop());
    let mut movement = mouse(MOUSEEVENTF_MOVE | MOUSEEVENTF_ABSOLUTE | MOUSEEVENTF_VIRTUALDESK, 0);
    (movement.Anonymous.mi.dx, movement.Anonymous.mi.dy) = (step.x, step.y);
    movement
}

pub fn mouse(flags: MOUSE_EVENT_FLAGS, amount: i32) -> INPUT {
    let mi = MOUSEINPUT { dwFlags: flags, mouseData: amount as u32, ..Default::default() };
    INPUT { r#type: INPUT_MOUSE, Anonymous: INPUT_0 { mi } }
}

fn key(event: KeyEvent, keyboard: HKL) -> INPUT {
    let mut ki = match event {
        KeyEvent::UnitDown(unit) | KeyEvent::UnitUp(unit) => {
            KEYBDINPUT { wScan: unit, dwFlags: KEYEVENTF_UNICODE, ..Default::default() }
        }
        KeyEvent::Down(key) | KeyEvent::Up(key) => KEYBDINPUT {
            wVk: VIRTUAL_KEY(key.code),
            // SAFETY: takes no pointer. Browsers and remote desktop clients go by the scan code.
            wScan: unsafe { MapVirtualKeyExW(key.code.into(), MAPVK_VK_TO_VSC, Some(keyboard)) } as u16,
            dwFlags: if key.extended { KEYEVENTF_EXTENDEDKEY } else { KEYBD_EVENT_FLAGS(0) },
            ..Default::default()
        },
    };
    if matches!(event, KeyEvent::Up(_) | KeyEvent::UnitUp(_)) {
        ki.dwFlags |= KEYEVENTF_KEYUP;
    }
    INPUT { r#type: INPUT_KEYBOARD, Anonymous: INPUT_0 { ki } }
}

/// Returns how many events were accepted.
pub fn inject(inputs: &[INPUT]) -> usize {
    // SAFETY: the binding passes the count, and this is the size of one.
    if inputs.is_empty() { 0 } else { unsafe { SendInput(inputs, size_of::<INPUT>() as i32) as usize } }
}

fn blocked(sent: usize, all: usize) -> Error {
    unavailable(&format!("Windows took only {sent} of {all} input events"))
}

pub fn unavailable(cause: &str) -> Error {
    ErrorType::InputUnavailable
        .because(format!("{cause}, so real input is impossible."))
        .with_hint("Return to an unlocked desktop, or use --background, which needs no pointer or keys.")
}
