//! Typing and chords. Text is written down only when it is known not to be a password.

use std::time::Instant;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{UserInput, Window, WindowKind, accented};
use deskhand_tree::NodeId;

use super::hit;
use super::looks::{Look, Looks};
use super::scribe::StepBuilder;
use super::steps::{Spot, Step};
use super::typing::{Typing, is_focused, value};

const SECRET_NAME_CHARS: usize = 32;
/// A shorter text may turn up in some other field by chance.
const TELLING_CHARS: usize = 3;
const TELLING_STEPS: usize = 8;

impl StepBuilder {
    pub(super) fn character(&mut self, deed: &UserInput, character: char, looks: &Looks) {
        let text = self.accent.take().map_or(character.into(), |accent| accented(accent, character));
        let window = |window: &Option<Window>| {
            window.as_ref().filter(|window| window.kind != WindowKind::Popup).map(|window| window.id)
        };
        if self
            .typing
            .as_ref()
            .is_some_and(|typing| window(&deed.window).is_some_and(|now| window(&typing.window) != Some(now)))
        {
            self.end_typing(looks);
        }
        deed.window.iter().for_each(|window| self.enter(window, deed.when, looks));
        let begin = || Typing {
            text: String::new(),
            window: deed.window.clone(),
            started: deed.when,
            last: deed.when,
        };
        let typing = self.typing.get_or_insert_with(begin);
        typing.text += &text;
        typing.last = deed.when;
    }

    pub(super) fn chord(&mut self, deed: &UserInput, chord: &Chord, looks: &Looks) {
        let is_backspace = *chord == Key::Backspace.into();
        if is_backspace
            && (self.accent.take().is_some()
                || self.typing.as_mut().is_some_and(|typing| typing.text.pop().is_some()))
        {
            return;
        }
        self.end_typing(looks);
        // These are the window manager's, and what they bring about is seen as a change of window.
        if chord.modifiers.contains(&Key::Win)
            || (chord.modifiers.contains(&Key::Alt) && chord.key == Key::Tab)
        {
            return;
        }
        deed.window.iter().for_each(|window| self.enter(window, deed.when, looks));
        if *chord == Chord::new(&[Key::Ctrl], Key::Char('v'))
            || *chord == Chord::new(&[Key::Shift], Key::Insert)
        {
            let before = looks.before(deed.when);
            match before
                .and_then(|look| Some((looks.passwords_in(look).find(|&id| is_focused(look, id))?, look)))
            {
                Some(field) => return self.secret(Some(field)),
                None => self.note("A replay pastes whatever the clipboard holds then."),
            }
        }
        let step = self.line_break(deed.when, looks).filter(|_| *chord == Key::Enter.into());
        self.steps.add(step.unwrap_or_else(|| Step::Keys(vec![chord.clone()])));
    }

    /// Enter is part of the text where the field shows a line break for it.
    fn line_break(&self, when: Instant, looks: &Looks) -> Option<Step> {
        let Some(Step::Type { into: Some(field), text }) = self.steps.0.last() else { return None };
        let line = format!("{}\n", text.trim_end_matches('\n').rsplit('\n').next().unwrap_or_default());
        let has_it = looks
            .since(when)
            .any(|look| value(look, field.id).is_some_and(|value| value.replace('\r', "\n").contains(&line)));
        has_it.then(|| Step::Type { into: Some(field.clone()), text: "\n".into() })
    }

    pub(super) fn end_typing(&mut self, looks: &Looks) {
        self.accent = None;
        let Some(typing) = self.typing.take().filter(|typing| !typing.text.is_empty()) else { return };
        let (text, password) = (&typing.text, typing.password_field(looks));
        let was_in_password = looks
            .before(typing.last)
            .is_some_and(|look| password.is_some_and(|(id, _)| is_focused(look, id)));
        // A password may be like the name before it, which its own field shows late.
        let has_passwords = looks.since(typing.started).any(|look| looks.passwords_in(look).next().is_some());
        let may_have_it = |id| !(has_passwords && self.has_left(id));
        let whole = typing.receiver(text, looks).filter(|(id, _)| {
            may_have_it(*id) && (!was_in_password || text.chars().count() >= TELLING_CHARS)
        });
        let reworded = typing.reworded(looks).filter(|(id, ..)| may_have_it(*id) && !was_in_password);
        // A field may be gone with its page before all of the text shows.
        let start: String = text.chars().take(TELLING_CHARS).collect();
        let begun =
            password.is_none() && typing.receiver(&start, looks).is_some_and(|(id, _)| may_have_it(id));
        let is_in_menu = looks.before(typing.started).is_some_and(|look| hit::has_open_menu(&look.tree));
        let step = match whole {
            Some((id, look)) => {
                let before = looks
                    .before(typing.started)
                    .filter(|before| before.tree.get(id).is_some())
                    .unwrap_or(look);
                let field = Spot::of(&before.tree, id);
                let had_other = value(before, id).is_some_and(|was| !text.starts_with(was));
                match had_other && looks.since(typing.started).any(|look| value(look, id) == Some(text)) {
                    true => Step::Fill { field, text: text.clone() },
                    false => {
                        let is_appended = value(look, id)
                            .is_some_and(|now| now.starts_with(value(before, id).unwrap_or_default()));
                        if !is_appended
                            && matches!(self.steps.0.last(), Some(Step::Click { on, count: 1, .. }) if on.id == id)
                        {
                            self.note("A click put the caret inside a text, which a step cannot say. Move it with keys.");
                        }
                        Step::Type { into: Some(field), text: text.clone() }
                    }
                }
            }
            None if let Some((id, before, now)) = reworded => {
                Step::Fill { field: Spot::of(&before.tree, id), text: now.to_owned() }
            }
            None if text == " " && !was_in_password => Step::Keys(vec![Key::Space.into()]),
            None if !(typing.is_surely_plain(looks) || begun) => return self.secret(password),
            None if is_in_menu && !text.contains(' ') => Step::Keys(
                text.chars().flat_map(char::to_lowercase).map(|letter| Key::Char(letter).into()).collect(),
            ),
            None => Step::Type { into: None, text: text.clone() },
        };
        self.steps.add(step);
    }

    /// Whether the last steps typed into that field and then went on, by Tab or a click.
    fn has_left(&self, id: NodeId) -> bool {
        let goes_on = match self.steps.0.last() {
            Some(Step::Keys(chords)) => {
                chords.last().is_some_and(|last| [Key::Tab.into(), Key::Enter.into()].contains(last))
            }
            Some(Step::Click { on, .. }) => on.id != id,
            _ => false,
        };
        let mut recent = self.steps.0.iter().rev().take(TELLING_STEPS);
        goes_on && recent.any(|step| matches!(step, Step::Type { into: Some(field), .. } | Step::Fill { field, .. } if field.id == id))
    }

    fn secret(&mut self, field: Option<(NodeId, &Look)>) {
        let into = field.map(|(id, look)| Spot::of(&look.tree, id));
        if into.is_none() {
            self.note("The typed text is not saved, because it may have gone into a password field. If it is no secret, write it into the step.");
        }
        let selector = into
            .as_ref()
            .map_or_else(|| format!("step {}", self.steps.0.len()), |spot| spot.selector.clone());
        if let Some((name, _)) = self.secrets.iter().find(|(_, known)| *known == selector) {
            return self.steps.add(Step::Secret { into, name: name.clone() });
        }
        let element = field.and_then(|(id, look)| look.tree.element(id));
        let words = element
            .into_iter()
            .flat_map(|element| [&element.name, &element.label])
            .map(|words| variable(words));
        // The application names the field, so it must not be able to ask for any variable, such as PATH.
        let base = match words.into_iter().find(|name| !name.is_empty()) {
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
