//! Pointer and key input, through the compositor's virtual devices.

use std::time::{Duration, Instant};

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Direction, Hotkey, Input, Keystroke, Press, Progress, WindowKind};
use deskhand_base::{Error, ErrorType, Point, Result};
use deskhand_os::lock;
use deskhand_tree::WindowId;

use super::Wayland;
use super::compositor::{Devices, Event, Keyboard, Scene};
use super::keymap::{Keymap, NUM_LOCK, Stroke};
use crate::double_click::Click;
use crate::process::socket_queue;

const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// Linux's `KEY_UNKNOWN`.
const UNKNOWN_KEY: u32 = 240;

pub struct Seat {
    devices: Box<dyn Devices>,
    /// sway does not say where the pointer is.
    last_place: Point,
    last_click: Option<Click>,
    /// The events that release the keys that are held.
    releases: Vec<Event>,
}

impl Keyboard {
    fn find(&self, key: Key, is_shortcut: bool) -> Option<Stroke> {
        match self {
            Self::Own(keymap) => keymap.find(key),
            Self::Shared(keyboard) => keyboard.find(key, is_shortcut),
        }
    }

    /// The events that press the keys, and those that release them.
    fn events(&self, keys: &[Key], is_shortcut: bool) -> Result<(Vec<Event>, Vec<Event>)> {
        let (mut codes, mut toggle) = (Vec::new(), Vec::new());
        for &key in keys {
            let stroke = self.find(key, is_shortcut).ok_or_else(|| not_in_layout(key))?;
            for code in stroke.held.into_iter().chain([stroke.code]) {
                codes.extend((!codes.contains(&code)).then_some(code));
            }
            if stroke.needs_num_lock {
                toggle = vec![Event::Key(NUM_LOCK, true), Event::Key(NUM_LOCK, false)];
            }
        }
        let presses =
            toggle.iter().copied().chain(codes.iter().map(|code| Event::Key(*code, true))).collect();
        Ok((presses, codes.iter().rev().map(|code| Event::Key(*code, false)).chain(toggle).collect()))
    }
}

fn not_in_layout(key: Key) -> Error {
    let name =
        if matches!(key, Key::Char(_)) { "a character".to_owned() } else { Chord::from(key).to_string() };
    ErrorType::InputUnavailable
        .because(format!(
            "The keyboard layout has no key for {name}, and this desktop lets no program add one."
        ))
        .with_hint("Use `type` or `fill`, which paste such characters, or switch the layout.")
}

impl Wayland {
    /// Gives the seat a pointer and a keyboard, which last as long as this does.
    pub fn plug_in(&self) -> Result<()> {
        self.with_seat(|_| Ok(()))
    }

    fn send(&self, events: &[Event]) -> Result<()> {
        self.with_seat(|seat| seat.devices.send(events))
    }

    fn with_seat<T>(&self, work: impl FnOnce(&mut Seat) -> Result<T>) -> Result<T> {
        let mut slot = lock(&self.seat);
        slot.take_if(|seat| !seat.devices.is_connected());
        let seat = match &mut *slot {
            Some(seat) => seat,
            empty => {
                let (last_place, last_click, releases) = Default::default();
                empty.insert(Seat { devices: self.compositor.devices()?, last_place, last_click, releases })
            }
        };
        // A connection that has failed may yet bring a late answer.
        work(seat).inspect_err(|error| drop(slot.take_if(|_| error.is(ErrorType::NoDesktop))))
    }

    fn keyboard(&self) -> Result<Keyboard> {
        self.with_seat(|seat| seat.devices.keyboard())
    }

    /// The keymap to load for `keys[0]`, if the keyboard's own lacks it. A shortcut needs its letter on the usual key.
    fn better_keymap(keyboard: &Keyboard, keys: &[Key], is_shortcut: bool) -> Option<Keymap> {
        let Keyboard::Own(now) = keyboard else { return None };
        let (has_it, wanted) = (now.find(keys[0]).is_some(), || Keymap::for_keys(keys.iter().copied()));
        (!has_it || (is_shortcut && !now.is_usual() && wanted().is_usual())).then(wanted)
    }

    fn load(&self, keymap: Keymap, focus: WindowId, progress: &Progress) -> Result<Keyboard> {
        // A program under Xwayland would read its waiting keys with the new keymap.
        self.await_delivery(focus, progress)?;
        self.with_seat(|seat| seat.devices.load(keymap).and_then(|()| seat.devices.keyboard()))
    }

    fn check_focus(&self, focus: WindowId) -> Result<()> {
        let views = self.scene()?.views;
        let wanted = views.iter().find(|view| view.window.id == focus).map(|view| &view.window);
        let is_right = views.iter().find(|view| view.is_focused).zip(wanted).is_some_and(|(view, wanted)| {
            let has_popup = !view.window.is_top_level() || !wanted.is_top_level();
            view.window.id == focus || (has_popup && view.window.pid == wanted.pid)
        });
        is_right
            .then_some(())
            .ok_or_else(|| ErrorType::FocusLost.because("Another window has taken the keyboard's focus."))
    }
}

impl Input for Wayland {
    fn pointer(&self) -> Result<Point> {
        self.compositor.scene()?.pointer.map_or_else(|| self.with_seat(|seat| Ok(seat.last_place)), Ok)
    }

    fn move_pointer(&self, to: Point) -> Result<()> {
        self.with_seat(|seat| seat.devices.send(&[Event::Move(to)]).map(|()| seat.last_place = to))
    }

    fn click(&self, at: Point, button: Button, count: u8) -> Result<()> {
        self.move_pointer(at)?;
        let clicks = [Event::Button(button, true), Event::Button(button, false)].repeat(count.into());
        self.with_seat(|seat| {
            seat.devices.send(&clicks).map(|()| seat.last_click = Some(Click { at, time: Instant::now() }))
        })
    }

    fn double_click_wait(&self, at: Point) -> Duration {
        let last = lock(&self.seat).as_ref().and_then(|seat| seat.last_click);
        last.map_or(Duration::ZERO, |last| last.pairs_with(at))
    }

    fn is_pointer_grabbed(&self) -> Result<bool> {
        let scene = self.scene()?;
        let Some(focused) = scene.views.iter().find(|view| view.is_focused) else { return Ok(false) };
        if let Some(display) = self.xwayland.as_ref().filter(|_| focused.x_window.is_some()) {
            return display.is_pointer_grabbed();
        }
        // No compositor tells, and nearly every pop-up has a grab.
        Ok(self
            .described(&scene, |pid| pid == focused.window.pid)
            .iter()
            .any(|it| it.kind == WindowKind::Popup))
    }

    fn press_button(&self, button: Button) -> Result<()> {
        self.send(&[Event::Button(button, true)])
    }

    fn release_button(&self, button: Button) -> Result<()> {
        self.send(&[Event::Button(button, false)])
    }

    fn wheel(&self, at: Point, direction: Direction, notches: u32) -> Result<()> {
        self.move_pointer(at)?;
        self.send(&vec![Event::Wheel(direction); notches as usize])
    }

    fn has_keys_for(&self, text: &str) -> Result<bool> {
        let Keyboard::Shared(keyboard) = self.keyboard()? else { return Ok(true) };
        let mut characters: Vec<char> = text.chars().filter(|it| !matches!(it, '\n' | '\t')).collect();
        characters.sort_unstable();
        characters.dedup();
        Ok(characters.into_iter().all(|character| keyboard.find(Key::Char(character), false).is_some()))
    }

    fn send_keys(&self, keys: &[Keystroke], focus: WindowId, progress: &Progress) -> Result<()> {
        self.send_keys_before(keys, &[], focus, progress)
    }

    fn send_keys_before(
        &self,
        keys: &[Keystroke],
        later: &[Keystroke],
        focus: WindowId,
        progress: &Progress,
    ) -> Result<()> {
        let chord = |stroke: &Keystroke| match stroke {
            Keystroke::Char(character) => Chord::from(Key::Char(*character)),
            Keystroke::Chord(chord) => chord.clone(),
        };
        let coming: Vec<_> =
            keys.iter().chain(later.iter().take(1000)).map(|stroke| chord(stroke).key).collect();
        let (mut keyboard, mut events) = (self.keyboard()?, Vec::new());
        self.check_focus(focus)?;
        for (index, chord) in keys.iter().map(chord).enumerate() {
            let is_shortcut = !chord.modifiers.is_empty();
            if let Some(keymap) = Self::better_keymap(&keyboard, &coming[index..], is_shortcut) {
                self.send(&std::mem::take(&mut events))?;
                keyboard = self.load(keymap, focus, progress)?;
            }
            let (presses, releases) = keyboard.events(&chord.keys(), is_shortcut)?;
            events.extend(presses.into_iter().chain(releases));
        }
        self.send(&events)
    }

    fn hold_keys(&self, keys: &[Key], focus: WindowId, progress: &Progress) -> Result<()> {
        let mut keyboard = self.keyboard()?;
        self.check_focus(focus)?;
        for index in 0..keys.len() {
            if let Some(keymap) = Self::better_keymap(&keyboard, &keys[index..], true) {
                keyboard = self.load(keymap, focus, progress)?;
            }
        }
        let (presses, releases) = keyboard.events(keys, true)?;
        self.with_seat(|seat| {
            seat.releases.splice(..0, releases);
            seat.devices.send(&presses)
        })
    }

    fn release_keys(&self) -> Result<()> {
        self.with_seat(|seat| seat.devices.send(&std::mem::take(&mut seat.releases)))
    }

    fn await_ready(&self, _: &Progress) -> Result<()> {
        let has_popup = |scene: Scene| scene.views.iter().any(|view| view.window.kind == WindowKind::Popup);
        if self.compositor.forgets_focus() && !has_popup(self.compositor.scene()?) {
            // No program gets the release of a key that is up.
            return self.send(&[Event::Key(UNKNOWN_KEY, false)]);
        }
        self.plug_in()
    }

    fn await_delivery(&self, window: WindowId, progress: &Progress) -> Result<()> {
        // The compositor writes to its clients before it answers a later request.
        let views = self.scene()?.views;
        let view = views.iter().find(|view| view.window.id == window);
        let Some(view) = view.or(views.iter().find(|view| view.is_focused)) else { return Ok(()) };
        if let Some((display, window)) = self.xwayland.as_ref().zip(view.x_window) {
            display.pointer()?;
            return display.await_delivery(WindowId(window), progress);
        }
        let pid = view.window.pid;
        let (started, connections) =
            (Instant::now(), socket_queue::connections(pid, &self.socket.to_string_lossy()));
        // A library may have a connection of its own, which it never reads.
        while !connections.is_empty()
            && connections.iter().all(|it| socket_queue::unread_bytes(*it).unwrap_or(0) > 0)
        {
            if started.elapsed() > progress.reply_timeout() {
                return Err(crate::x11::unresponsive());
            }
            progress.pause(POLL_INTERVAL)?;
        }
        self.source(pid).map_or(Ok(()), |source| source.ping(progress))
    }

    fn hotkey(&self, chord: &Chord, pressed: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>> {
        self.compositor.hotkey(chord, pressed)
    }
}
