//! Actions: ticks of key, pointer and wheel input. What they leave down stays down until it is released.
//!
//! A key that goes down and up with nothing between is sent as one stroke, with the modifiers around it. Keys are
//! really held only while the pointer acts, during a pause, and between commands.

use std::time::Duration;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Cancel, Direction, Keystroke, Progress};
use deskhand_base::Point;
use deskhand_engine::{Held, RawInput};
use deskhand_protocol::{Command, Outcome, Request, Target, verbs};
use serde::Deserialize;
use serde_json::Value;

use super::Session;
use super::keys::{is_modifier, key_of, special};
use crate::error::{CLICK_INTERCEPTED, INVALID_ARGUMENT, OUT_OF_BOUNDS, Result, UNSUPPORTED, read};

const MOST_ACTIONS: usize = 100_000;
const PIXELS_PER_NOTCH: f64 = 100.0;
const PAUSE_POLL: Duration = Duration::from_millis(50);
const MOST_PIXELS: f64 = 100_000.0;

#[derive(Default)]
pub struct InputState {
    pub held: Held,
    /// The keys that the client has pressed and not released, each with whether it has had any effect yet.
    pressed: Vec<(char, bool)>,
    /// Strokes that have not been sent yet.
    strokes: Vec<Keystroke>,
    pointer: Option<Point>,
}

impl InputState {
    fn keys(&self) -> impl Iterator<Item = Key> {
        self.pressed.iter().map(|(c, _)| key_of(*c))
    }

    /// As `--with` takes them.
    pub fn modifiers(&self) -> Option<String> {
        self.keys()
            .filter(|key| is_modifier(*key))
            .map(|key| key.to_string())
            .reduce(|all, key| format!("{all}+{key}"))
    }

    pub fn forget_keys(&mut self) {
        (self.pressed, self.strokes) = Default::default();
    }

    fn key_up(&mut self, released: char) {
        let modifiers: Vec<Key> = self.keys().filter(|key| is_modifier(*key)).collect();
        let fresh: Vec<char> = self
            .pressed
            .iter()
            .filter(|(c, has_acted)| !has_acted && !is_modifier(key_of(*c)))
            .map(|(c, _)| *c)
            .collect();
        let is_lone = self.pressed.last() == Some(&(released, false)) && fresh.is_empty();
        self.strokes.extend(fresh.iter().map(|&c| match key_of(c) {
            Key::Char(_) if modifiers.is_empty() && special(c).is_none() => Keystroke::Char(c),
            key => Keystroke::Chord(Chord::new(&modifiers, key)),
        }));
        if let Some((last, others)) = modifiers.split_last().filter(|_| is_lone) {
            self.strokes.push(Keystroke::Chord(Chord::new(others, *last)));
        }
        self.pressed.retain(|(c, _)| *c != released && !fresh.contains(c));
        self.pressed.iter_mut().for_each(|(_, has_acted)| *has_acted |= is_lone || !fresh.is_empty());
    }
}

#[derive(Deserialize)]
struct Source {
    #[serde(rename = "type")]
    kind: String,
    actions: Vec<Action>,
}

#[derive(Clone, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Action {
    Pause {
        duration: Option<f64>,
    },
    KeyDown {
        value: char,
    },
    KeyUp {
        value: char,
    },
    PointerDown {
        button: u8,
    },
    PointerUp {
        button: u8,
    },
    PointerMove(Place),
    PointerCancel,
    #[serde(rename_all = "camelCase")]
    Scroll {
        delta_x: f64,
        delta_y: f64,
        #[serde(flatten)]
        place: Place,
    },
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Place {
    pub x: f64,
    pub y: f64,
    /// `viewport`, `pointer`, or an element, which stands for its middle.
    pub origin: Value,
    pub duration: Option<f64>,
}

fn button(number: u8) -> Result<Button> {
    let known = [Button::Left, Button::Middle, Button::Right].get(usize::from(number)).copied();
    known.ok_or_else(|| UNSUPPORTED.because("Only the buttons 0, 1 and 2 can be pressed."))
}

fn time(ms: Option<f64>) -> Result<Duration> {
    Duration::try_from_secs_f64(ms.unwrap_or(0.0) / 1000.0)
        .map_err(|_| INVALID_ARGUMENT.because("A duration is a number from 0."))
}

impl Session {
    pub(super) fn perform_actions(&mut self, body: &Value, cancel: &Cancel) -> Result<()> {
        let sources: Vec<Source> = read(&body["actions"])?;
        let moving = |source: &&Source| {
            source.kind == "pointer" && source.actions.iter().any(|it| !matches!(it, Action::Pause { .. }))
        };
        if sources.iter().filter(moving).count() > 1 {
            return Err(UNSUPPORTED.because("A desktop has one pointer."));
        }
        let mut actions = Vec::new();
        for tick in 0..sources.iter().map(|source| source.actions.len()).max().unwrap_or(0) {
            let (mut longest, of_tick) =
                (0.0_f64, sources.iter().filter_map(|source| source.actions.get(tick)));
            for action in of_tick {
                match action {
                    Action::Pause { duration } => {
                        longest = longest.max(time(*duration)?.as_secs_f64() * 1000.0)
                    }
                    other => actions.push(other.clone()),
                }
            }
            actions.extend((longest > 0.0).then_some(Action::Pause { duration: Some(longest) }));
        }
        self.perform(&actions, cancel)
    }

    /// After a failure nothing stays down.
    pub(super) fn perform(&mut self, actions: &[Action], cancel: &Cancel) -> Result<()> {
        if actions.len() > MOST_ACTIONS {
            return Err(
                INVALID_ARGUMENT.because(format!("One command takes at most {MOST_ACTIONS} actions."))
            );
        }
        let mut rest = actions;
        let performed =
            std::iter::from_fn(|| (!rest.is_empty()).then(|| self.perform_first(&mut rest, cancel)))
                .collect::<Result<()>>();
        performed.and_then(|()| self.hold_keys()).inspect_err(|_| self.release_input())
    }

    pub(super) fn release_input(&mut self) {
        self.connection.engine.release(&mut self.input.held);
        self.input.forget_keys();
    }

    /// Takes one action from `rest`, or all those that make one click.
    fn perform_first(&mut self, rest: &mut &[Action], cancel: &Cancel) -> Result<()> {
        let Some(action) = rest.split_off_first() else { return Ok(()) };
        if !matches!(action, Action::KeyDown { .. } | Action::KeyUp { .. }) {
            self.hold_keys()?;
        }
        match action {
            Action::KeyDown { value } => {
                // Pressing a key that is down repeats it.
                self.input.pressed.retain(|(c, _)| c != value || is_modifier(key_of(*c)));
                if self.input.pressed.iter().all(|(c, _)| c != value) {
                    self.input.pressed.push((*value, false));
                }
            }
            Action::KeyUp { value } => self.input.key_up(*value),
            Action::Pause { duration } => {
                let pause = Progress::new(time(*duration)?, cancel.clone());
                while !pause.is_overdue() {
                    pause.pause(pause.remaining().min(PAUSE_POLL))?;
                    self.release_if_unsafe();
                }
            }
            Action::PointerMove(place) => self.move_pointer(place)?,
            Action::PointerDown { button: number } => {
                let is_release =
                    |action: &Action| matches!(action, Action::PointerUp { button } if button == number);
                let mut clicks = u8::from(rest.first().is_some_and(is_release));
                *rest = &rest[usize::from(clicks)..];
                while (1..3).contains(&clicks)
                    && let [Action::PointerDown { button }, up, later @ ..] = rest
                    && button == number
                    && is_release(up)
                {
                    (clicks, *rest) = (clicks + 1, later);
                }
                let (point, button) = (self.pointer()?, button(*number)?);
                self.send(if clicks == 0 {
                    RawInput::Press(point, button)
                } else {
                    RawInput::Click(point, button, clicks)
                })?;
            }
            Action::PointerUp { button: number } => self.send(RawInput::Release(button(*number)?))?,
            Action::PointerCancel => {}
            Action::Scroll { delta_x, delta_y, place } => {
                let point = self.point_of(place)?;
                for (delta, [back, forward]) in [
                    (delta_y, [Direction::Up, Direction::Down]),
                    (delta_x, [Direction::Left, Direction::Right]),
                ] {
                    let notches = (delta.abs().min(MOST_PIXELS) / PIXELS_PER_NOTCH).ceil() as u32;
                    if notches > 0 {
                        self.send(RawInput::Wheel(
                            point,
                            if *delta < 0.0 { back } else { forward },
                            notches,
                        ))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Sends the waiting strokes, and leaves down just the keys that the client has pressed.
    pub(super) fn hold_keys(&mut self) -> Result<()> {
        let strokes = std::mem::take(&mut self.input.strokes);
        if !strokes.is_empty() {
            if !self.input.held.keys.is_empty() {
                self.send(RawInput::Hold(Vec::new()))?;
            }
            self.send(RawInput::Keys(strokes))?;
        }
        let keys: Vec<Key> = self.input.keys().collect();
        self.input.pressed.iter_mut().for_each(|(_, has_acted)| *has_acted = true);
        if keys == self.input.held.keys { Ok(()) } else { self.send(RawInput::Hold(keys)) }
    }

    fn pointer(&self) -> Result<Point> {
        self.input.pointer.ok_or_else(|| {
            OUT_OF_BOUNDS.because("The pointer is nowhere yet. Move it to an element or a place first.")
        })
    }

    fn point_of(&mut self, place: &Place) -> Result<Point> {
        let start = match place.origin.as_str() {
            Some("pointer") => self.pointer().or_else(|_| self.origin())?,
            Some("viewport") => self.origin()?,
            _ if place.origin.is_null() => self.origin()?,
            _ => {
                let bounds = self.read(self.element_in(&place.origin)?)?.element.bounds;
                bounds
                    .ok_or_else(|| OUT_OF_BOUNDS.because("The element has no place on the screen."))?
                    .center()
            }
        };
        let moved =
            |start: i32, by: f64| start.saturating_add(by.clamp(-MOST_PIXELS, MOST_PIXELS).round() as i32);
        Ok(Point::new(moved(start.x, place.x), moved(start.y, place.y)))
    }

    /// A move to an element itself has the checks of `hover`, unless that would release what is held.
    fn move_pointer(&mut self, place: &Place) -> Result<()> {
        if place.origin.is_object()
            && (place.x, place.y) == (0.0, 0.0)
            && self.input.held.buttons.is_empty()
            && self.input.held.keys.is_empty()
        {
            let element = self.element_in(&place.origin)?;
            self.input.pointer = self
                .act(
                    verbs::Hover { selector: element.selector(), at: Some("50%,50%".into()) },
                    element.target(),
                )?
                .click_point;
            return Ok(());
        }
        let point = self.point_of(place)?;
        let moved = self.send(RawInput::Move(point, time(place.duration)?));
        moved.map_err(|failure| {
            if failure.is(CLICK_INTERCEPTED) { failure.into_code(OUT_OF_BOUNDS) } else { failure }
        })?;
        self.input.pointer = Some(point);
        Ok(())
    }

    /// The report gets the verb that is most like the event.
    fn send(&mut self, event: RawInput) -> Result<()> {
        let at = |point: &Point| format!("point:{point}");
        let (point, like): (Option<Point>, Command) = match &event {
            RawInput::Keys(_) | RawInput::Hold(_) => (None, verbs::Type::default().into()),
            RawInput::Move(to, _) => (Some(*to), verbs::Hover { selector: at(to), at: None }.into()),
            RawInput::Click(to, button, count) => (
                Some(*to),
                verbs::Click {
                    selector: at(to),
                    button: *button,
                    click_count: (*count).into(),
                    ..Default::default()
                }
                .into(),
            ),
            RawInput::Wheel(to, direction, amount) => (
                Some(*to),
                verbs::Scroll {
                    direction: *direction,
                    selector: Some(at(to)),
                    amount: *amount,
                    ..Default::default()
                }
                .into(),
            ),
            RawInput::Press(..) | RawInput::Release(_) => (
                self.input.pointer,
                verbs::Drag {
                    from: self.input.pointer.as_ref().map(at).unwrap_or_default(),
                    ..Default::default()
                }
                .into(),
            ),
        };
        let engine = &self.connection.engine;
        let pid = self.pid.or_else(|| engine.process_at(point)).or_else(|| engine.process_at(None));
        let request: Request = self.request(like, Target { pid, ..Target::default() });
        let held = &mut self.input.held;
        let Outcome { error, .. } = self.journal.add(&request, engine, &mut self.engine_session, |session| {
            engine.send_raw(&request, &event, held, session)
        });
        Ok(error.map_or(Ok(()), Err)?)
    }
}
