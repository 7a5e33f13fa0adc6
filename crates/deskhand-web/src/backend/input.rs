//! Pointer and key input, which the browser delivers to the page as trusted events.

use std::time::Duration;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Cancel, Direction, Hotkey, Input, Keystroke, Operation, Press, Progress};
use deskhand_base::text::excerpt;
use deskhand_base::{ErrorType, Point, Result};
use deskhand_os::lock;
use deskhand_tree::{NodeId, WindowId};
use serde_json::Value;

use super::mirror::Document;
use super::{Mirror, Refresh, Running, Web};
use crate::protocol::{Ability, Frame, Gesture, keys};
use crate::state::{Answer, Dialog, Fault};

const PIXELS_PER_NOTCH: i64 = 100;
const SCRIPT_TIME: Duration = Duration::from_secs(5);

pub fn scroll_distance(direction: Direction, notches: u32) -> [i64; 2] {
    let pixels = i64::from(notches) * PIXELS_PER_NOTCH;
    match direction {
        Direction::Up => [0, -pixels],
        Direction::Down => [0, pixels],
        Direction::Left => [-pixels, 0],
        Direction::Right => [pixels, 0],
    }
}

impl Running {
    pub fn dialog(&self) -> Option<Dialog> {
        self.shared.state().tabs.last()?.dialog.clone()
    }

    /// Does not wait for the acknowledgement; `await_input` does.
    fn send(&self, gestures: &[Gesture]) -> Result<()> {
        let tab = self.front()?;
        if self.dialog().is_some() {
            // Moves and releases are ignored without an error: they approach the dialog, or end the press that opened
            // it.
            let is_harmless = |gesture: &Gesture| matches!(gesture, Gesture::Move(_) | Gesture::Release(..));
            return if gestures.iter().all(is_harmless) { Ok(()) } else { Err(Fault::Dialog.into()) };
        }
        if !gestures.is_empty() {
            let mut gestures = gestures.to_vec();
            let routed =
                (!self.protocol.has(Ability::RoutingToFrames)).then(|| self.route(&tab, &mut gestures));
            self.note_action();
            let tickets =
                self.protocol.send_input(&routed.flatten().unwrap_or_else(|| Frame::of_tab(&tab)), &gestures);
            lock(&self.sent).tickets.extend(tickets.into_iter().map(|ticket| (ticket, tab.clone())));
        }
        Ok(())
    }

    /// Returns the frame under the pointer, or for keys the focused frame, and converts the points to its coordinates.
    fn route(&self, tab: &str, gestures: &mut [Gesture]) -> Option<Frame> {
        let point = gestures.first_mut()?.point_mut().copied();
        let hit = lock(&self.sent).hit.filter(|(at, _)| Some(*at) == point);
        let mirror = lock(&self.mirror);
        let document = mirror.documents.iter().rfind(|document| match (hit, point) {
            _ if document.frame.tab != tab => false,
            (Some((_, number)), _) => document.number == number,
            (None, Some(point)) => document.placement.shows(point),
            (None, None) => document.placement.has_focus,
        })?;
        // Firefox places input in a transformed frame wrongly. The tab's own process can take it for a frame of its site.
        let site = |url: &str| url.split('/').take(3).collect::<String>();
        let is_of_site = |top: &Document| {
            document.about.url.starts_with("about:") || site(&top.about.url) == site(&document.about.url)
        };
        if point.is_some()
            && document.placement.is_transformed()
            && mirror.documents.first().is_some_and(is_of_site)
        {
            return None;
        }
        for point in gestures.iter_mut().filter_map(Gesture::point_mut) {
            let (x, y) = document.placement.inward(*point);
            *point = Point::new(x as i32, y as i32);
        }
        Some(document.frame.clone())
    }

    fn await_input(&self, progress: &Progress) -> Result<()> {
        let mut outcome = Ok(());
        let tickets = std::mem::take(&mut lock(&self.sent).tickets);
        let mut has_navigated = None;
        for (ticket, tab) in tickets {
            if outcome.is_err() {
                self.shared.discard(ticket);
                continue;
            }
            match self.shared.reply(ticket, Some(&tab), progress) {
                Err(Fault::Failed(error)) => outcome = Err(error),
                // Input that closes its tab or its document is not always acknowledged.
                Err(Fault::Gone(_))
                    if *has_navigated.get_or_insert_with(|| self.has_navigated(&tab, progress)) =>
                {
                    progress.log("the page went away before it acknowledged the input");
                }
                Err(Fault::Gone(reason)) => {
                    let message = format!("The browser refused the input: {}.", excerpt(&reason, 200));
                    outcome = Err(ErrorType::NotApplied
                        .because(message)
                        .with_hint("Take a snapshot before you repeat it."));
                }
                Ok(_) | Err(Fault::Dialog) => {}
            }
        }
        self.shared.invalidate();
        outcome
    }

    /// Whether the tab has closed, or one of its documents is being replaced.
    fn has_navigated(&self, tab: &str, progress: &Progress) -> bool {
        let numbers =
            |mirror: &Mirror| mirror.documents.iter().map(|document| document.number).collect::<Vec<_>>();
        let before = numbers(&lock(&self.mirror));
        let is_going = self.shared.state().tab(tab).is_none_or(|tab| tab.loading.is_some());
        is_going || self.refresh(Refresh::IfChanged, progress).is_ok_and(|now| numbers(&now) != before)
    }

    fn change_dialog<T>(&self, change: impl FnOnce(&mut Dialog) -> T) -> Option<T> {
        self.shared.state().tabs.last_mut()?.dialog.as_mut().map(change)
    }

    pub fn answer_dialog(&self, answer: Answer) -> Result<()> {
        let tab = self.front()?;
        // Remove the dialog first, because the page may open the next one as soon as it has the answer.
        let Some(dialog) = self.shared.update(|state| state.tab(&tab)?.dialog.take()) else { return Ok(()) };
        self.note_action();
        let ticket = self.protocol.answer_dialog(&tab, answer, dialog.text.as_deref());
        lock(&self.sent).tickets.push((ticket, tab));
        Ok(())
    }

    pub fn operate_dialog(&self, id: NodeId, operation: &Operation, progress: &Progress) -> Result<()> {
        match (operation, self.dialog().and_then(|dialog| dialog.press(id))) {
            (Operation::Invoke, Some(answer)) => self.answer_dialog(answer)?,
            (Operation::SetText(text), None) => drop(self.change_dialog(|dialog| dialog.set_text(text))),
            (Operation::AppendText(text), None) => {
                self.change_dialog(|dialog| {
                    dialog.set_text(&(dialog.text.clone().unwrap_or_default() + text))
                });
            }
            _ => {
                return Err(ErrorType::PatternNotSupported
                    .because("The element is part of a browser's dialog, which takes only an answer.")
                    .with_hint("Click its Button#OK or Button#Cancel, or fill its Edit."));
            }
        }
        self.await_input(progress)
    }
}

impl Input for Web {
    fn pointer(&self) -> Result<Point> {
        Ok(lock(&self.running()?.sent).pointer)
    }

    fn move_pointer(&self, to: Point) -> Result<()> {
        let running = self.running()?;
        let mut sent = lock(&running.sent);
        (sent.pointer, sent.has_moved) = (to, true);
        drop(sent);
        running.send(&[Gesture::Move(to)])
    }

    fn click(&self, at: Point, button: Button, count: u8) -> Result<()> {
        let running = self.running()?;
        let hit = lock(&running.sent).hit;
        if let Some(dialog) =
            running.dialog().filter(|dialog| hit.is_some_and(|(_, aimed)| aimed == dialog.number))
        {
            let answer = dialog.elements_at(at).into_iter().find_map(|id| dialog.press(id));
            return answer
                .filter(|_| button == Button::Left)
                .map_or(Ok(()), |answer| running.answer_dialog(answer));
        }
        if button != Button::Left && !running.protocol.has(Ability::OtherButtons) {
            return Err(ErrorType::PatternNotSupported
                .because("WebKit's driver can click only with the left button.")
                .with_hint("Use `--browser chromium` or `--browser firefox`."));
        }
        let mut sent = lock(&running.sent);
        (sent.pointer, sent.has_moved) = (at, false);
        drop(sent);
        let clicks =
            (1..=count).flat_map(|nth| [Gesture::Press(at, button, nth), Gesture::Release(at, button, nth)]);
        running.send(&[Gesture::Move(at)].into_iter().chain(clicks).collect::<Vec<_>>())
    }

    fn press_button(&self, button: Button) -> Result<()> {
        let (running, at) = (self.running()?, self.pointer()?);
        if button == Button::Left && !running.protocol.has(Ability::DragAndDrop) {
            let tab = running.front()?;
            let frame = running.route(&tab, &mut [Gesture::Move(at)]).unwrap_or_else(|| Frame::of_tab(&tab));
            let progress = &Progress::new(SCRIPT_TIME, Cancel::default());
            running.call::<()>(&frame, "emulateDragAndDrop", &Value::Null, progress)?;
        }
        running.send(&[Gesture::Press(at, button, 1)])
    }

    fn release_button(&self, button: Button) -> Result<()> {
        self.running()?.send(&[Gesture::Release(self.pointer()?, button, 1)])
    }

    fn wheel(&self, at: Point, direction: Direction, notches: u32) -> Result<()> {
        self.move_pointer(at)?;
        self.running()?.send(&[Gesture::Wheel(at, scroll_distance(direction, notches))])
    }

    fn send_keys(&self, strokes: &[Keystroke], focus: WindowId, progress: &Progress) -> Result<()> {
        let running = self.running()?;
        // Earlier keys may have moved the focus to another frame.
        if lock(&running.mirror).documents.len() > 1 {
            drop(running.refresh(Refresh::IfChanged, progress)?);
        }
        if running.windows().first().is_none_or(|top| top.id != focus) {
            return Err(ErrorType::FocusLost
                .because("Another tab or a dialog has come to the front, so no more keys were sent.")
                .with_hint("Take a snapshot to see it."));
        }
        if running.dialog().is_some() {
            let answer = running.change_dialog(|dialog| strokes.iter().find_map(|stroke| dialog.key(stroke)));
            return answer.flatten().map_or(Ok(()), |answer| running.answer_dialog(answer));
        }
        let mut gestures = Vec::new();
        for stroke in strokes {
            let pressed = match stroke {
                Keystroke::Char(character) => vec![Key::Char(*character)],
                Keystroke::Chord(chord) => keys::of_chord(chord)?,
            };
            gestures.extend(pressed.iter().copied().map(Gesture::KeyDown));
            gestures.extend(pressed.into_iter().rev().map(Gesture::KeyUp));
        }
        running.send(&gestures)
    }

    fn hold_keys(&self, keys: &[Key], _: WindowId, _: &Progress) -> Result<()> {
        let (running, Some((&last, modifiers))) = (self.running()?, keys.split_last()) else { return Ok(()) };
        let held = keys::of_chord(&Chord::new(modifiers, last))?;
        running.send(&held.iter().copied().map(Gesture::KeyDown).collect::<Vec<_>>())?;
        lock(&running.sent).held_keys = held;
        Ok(())
    }

    fn repeat_held_key(&self) -> Result<()> {
        let running = self.running()?;
        let last = lock(&running.sent).held_keys.last().copied();
        running.send(last.map(Gesture::KeyDown).as_slice())
    }

    fn release_keys(&self) -> Result<()> {
        let running = self.running()?;
        // The gesture may have opened a dialog, which takes no input. `restore` releases the keys after it.
        if running.dialog().is_some() || running.front().is_err() {
            return Ok(());
        }
        let held = std::mem::take(&mut lock(&running.sent).held_keys);
        running.send(&held.into_iter().rev().map(Gesture::KeyUp).collect::<Vec<_>>())
    }

    fn restore(&self) -> Result<()> {
        self.running().map_or(Ok(()), |_| self.release_keys())
    }

    fn await_delivery(&self, _: WindowId, progress: &Progress) -> Result<()> {
        self.running()?.await_input(progress)
    }

    fn hotkey(&self, _: &Chord, _: Box<dyn Fn(Press) + Send>) -> Result<Box<dyn Hotkey>> {
        Err(ErrorType::InputUnavailable.because("A page has no global hotkeys."))
    }
}
