//! Typing and chords. Text is recorded only when it is known not to be a password.

use std::time::Instant;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{UserInput, accented};
use deskhand_tree::NodeId;

use super::builder::StepBuilder;
use super::history::{History, Snapshot, is_focused};
use super::hit;
use super::steps::{Element, Step};
use super::typing::{Typing, non_popup_id, value};

const SECRET_NAME_CHARS: usize = 32;
/// A shorter text may appear in another field by chance.
const DISTINCT_CHARS: usize = 3;
/// How many steps back `has_left` searches.
const RECENT_STEPS: usize = 8;

impl StepBuilder {
    pub(super) fn character(&mut self, input: &UserInput, character: char, history: &History) {
        let text = self.accent.take().map_or(character.into(), |accent| accented(accent, character));
        let window = non_popup_id(input);
        if window.is_some() && self.typing.as_ref().is_some_and(|typing| typing.window != window) {
            self.end_typing(history);
        }
        input.window.iter().for_each(|window| self.enter(window, input.when, history));
        let begin = || Typing { text: String::new(), window, started: input.when, last: input.when };
        let typing = self.typing.get_or_insert_with(begin);
        typing.text += &text;
        typing.last = input.when;
    }

    pub(super) fn chord(&mut self, input: &UserInput, chord: &Chord, history: &History) {
        let is_backspace = *chord == Key::Backspace.into();
        if is_backspace
            && (self.accent.take().is_some()
                || self.typing.as_mut().is_some_and(|typing| typing.text.pop().is_some()))
        {
            return;
        }
        self.end_typing(history);
        // The window manager handles these chords. Their effect is recorded as a change of window.
        if chord.modifiers.contains(&Key::Win)
            || (chord.modifiers.contains(&Key::Alt) && chord.key == Key::Tab)
        {
            return;
        }
        input.window.iter().for_each(|window| self.enter(window, input.when, history));
        if [self.steps.shortcut('v'), Chord::new(&[Key::Shift], Key::Insert)].contains(chord) {
            let before = history.before(input.when);
            match before.and_then(|seen| Some((history.focused_password(seen)?, seen))) {
                Some(field) => return self.secret(Some(field)),
                None => self.note("A replay pastes whatever the clipboard holds then."),
            }
        }
        let step = self.line_break(input.when, history).filter(|_| *chord == Key::Enter.into());
        self.steps.add(step.unwrap_or_else(|| Step::Keys(vec![chord.clone()])));
    }

    /// Enter counts as typed text if the field then shows a line break.
    fn line_break(&self, when: Instant, history: &History) -> Option<Step> {
        let Some(Step::Type { into: Some(field), text }) = self.steps.list.last() else { return None };
        let line = format!("{}\n", text.trim_end_matches('\n').rsplit('\n').next().unwrap_or_default());
        let has_it = history
            .since(when)
            .any(|seen| value(seen, field.id).is_some_and(|value| value.replace('\r', "\n").contains(&line)));
        has_it.then(|| Step::Type { into: Some(field.clone()), text: "\n".into() })
    }

    pub(super) fn end_typing(&mut self, history: &History) {
        self.accent = None;
        let Some(typing) = self.typing.take().filter(|typing| !typing.text.is_empty()) else { return };
        let (text, password) = (&typing.text, typing.password_field(history));
        let was_in_password =
            password.zip(history.before(typing.last)).is_some_and(|((id, _), seen)| is_focused(seen, id));
        // A password may equal the user name before it, and the name's field may show its text late.
        let has_passwords =
            history.since(typing.started).any(|seen| history.passwords_in(seen).next().is_some());
        let may_have_it = |id| !(has_passwords && self.has_left(id));
        let whole = typing.receiver(text, history).filter(|(id, _)| {
            may_have_it(*id) && (!was_in_password || text.chars().count() >= DISTINCT_CHARS)
        });
        let reformatted = typing.reformatted(history).filter(|(id, ..)| may_have_it(*id) && !was_in_password);
        // A field may disappear with its page before it shows all of the text.
        let start: String = text.chars().take(DISTINCT_CHARS).collect();
        let begun =
            password.is_none() && typing.receiver(&start, history).is_some_and(|(id, _)| may_have_it(id));
        let is_in_menu = history.before(typing.started).is_some_and(|seen| hit::has_open_menu(&seen.tree));
        let step = match whole {
            Some((id, seen)) => {
                let before = history.before(typing.started).filter(|before| before.tree.get(id).is_some());
                let before = before.unwrap_or(seen);
                let (field, was) = (Element::of(&before.tree, id), value(before, id).unwrap_or_default());
                let is_replaced = !text.starts_with(was)
                    && history.since(typing.started).any(|seen| value(seen, id) == Some(text));
                let is_appended = value(seen, id).is_some_and(|now| now.starts_with(was));
                let was_clicked =
                    matches!(self.steps.list.last(), Some(Step::Click { on, count: 1, .. }) if on.id == id);
                if is_replaced {
                    Step::Fill { field, text: text.clone() }
                } else {
                    if was_clicked && !is_appended {
                        self.note("A click put the caret inside a text, which a step cannot say. Move it with keys.");
                    }
                    Step::Type { into: Some(field), text: text.clone() }
                }
            }
            None if let Some((id, before, now)) = reformatted => {
                Step::Fill { field: Element::of(&before.tree, id), text: now.to_owned() }
            }
            None if text == " " && !was_in_password => Step::Keys(vec![Key::Space.into()]),
            None if !(typing.is_surely_plain(history) || begun) => return self.secret(password),
            None if is_in_menu && !text.contains(' ') => Step::Keys(
                text.chars().flat_map(char::to_lowercase).map(|letter| Key::Char(letter).into()).collect(),
            ),
            None => Step::Type { into: None, text: text.clone() },
        };
        self.steps.add(step);
    }

    /// Whether recent steps typed into that field and then left it, by Tab, Enter or a click.
    fn has_left(&self, id: NodeId) -> bool {
        let goes_on = match self.steps.list.last() {
            Some(Step::Keys(chords)) => {
                chords.last().is_some_and(|last| [Key::Tab.into(), Key::Enter.into()].contains(last))
            }
            Some(Step::Click { on, .. }) => on.id != id,
            _ => false,
        };
        let mut recent = self.steps.list.iter().rev().take(RECENT_STEPS);
        goes_on && recent.any(|step| matches!(step, Step::Type { into: Some(field), .. } | Step::Fill { field, .. } if field.id == id))
    }

    fn secret(&mut self, field: Option<(NodeId, &Snapshot)>) {
        let into = field.map(|(id, seen)| Element::of(&seen.tree, id));
        if into.is_none() {
            self.note("The typed text is not saved, because it may have gone into a password field. If it is no secret, write it into the step.");
        }
        let selector = into
            .as_ref()
            .map_or_else(|| format!("step {}", self.steps.list.len()), |element| element.selector.clone());
        if let Some((name, _)) = self.secrets.iter().find(|(_, known)| *known == selector) {
            return self.steps.add(Step::Secret { into, name: name.clone() });
        }
        let element = field.and_then(|(id, seen)| seen.tree.element(id));
        let names = element.map(|element| [variable(&element.name), variable(&element.label)]);
        // The application chooses the field's name, and must not be able to select any variable, such as PATH.
        let base = match names.into_iter().flatten().find(|name| !name.is_empty()) {
            Some(name) if name.split('_').any(|word| word == "PASSWORD") => name,
            Some(name) => format!("PASSWORD_{name}"),
            None => "PASSWORD".to_owned(),
        };
        let mut names = [base.clone()].into_iter().chain((2..).map(|serial| format!("{base}_{serial}")));
        let name = names.find(|name| self.secrets.iter().all(|(known, _)| known != name)).unwrap_or_default();
        self.secrets.push((name.clone(), selector));
        self.steps.add(Step::Secret { into, name });
    }
}

/// "New password:" gives `NEW_PASSWORD`.
fn variable(words: &str) -> String {
    let words: Vec<&str> =
        words.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    words.join("_").to_uppercase().chars().take(SECRET_NAME_CHARS).collect()
}
