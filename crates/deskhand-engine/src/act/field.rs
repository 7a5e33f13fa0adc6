//! What `type` and `fill` share: finding the field, keeping its secrets, and reading its text back.

use deskhand_model::selector::Locator;
use deskhand_model::text::{cut, excerpt};
use deskhand_model::{Element, Error, ErrorType, NodeId, Presence, Role, States, Tree, limits};

use super::typed::is_same;
use crate::application::Loan;
use crate::pipeline::{Attempt, Driver, Spot, Turn, Verdict};

impl Driver<'_> {
    /// Finds what takes the text: the element, or the field inside a combo box. It waits while that is read-only.
    pub(super) fn field_finder<'f>(
        &'f self,
        locator: &'f Locator,
    ) -> impl Fn(&mut Loan<'_>, Turn) -> Attempt<NodeId> + 'f {
        move |live, turn| {
            let named = self.one(live, locator, turn)?;
            let id = field_in_combo(live.tree(), named).unwrap_or(named);
            let field = Spot::of(live.tree(), id).ok_or_else(Error::element_gone)?;
            self.enter_field(live, &field, named)?;
            let tree = live.tree();
            match Spot::of(tree, id).filter(|spot| {
                spot.element.is(States::READONLY)
                    && spot.element.role != Role::ComboBox
                    && !spot.element.role.is_item()
            }) {
                Some(spot) if !spot.element.is(States::DISABLED) => Err(spot.not_yet(
                    ErrorType::ElementDisabled,
                    "is read-only",
                    "Do what makes it editable first.",
                )),
                _ => Ok(id),
            }
        }
    }

    /// All of a field's text, of which the element holds only the start.
    pub(super) fn content(&self, id: NodeId, element: &Element) -> Attempt<Option<String>> {
        let is_whole =
            |value: &&String| value.chars().count() < limits::VALUE_CHARS && !element.is(States::MULTILINE);
        let text = match element.value.as_ref().filter(is_whole) {
            Some(value) => Some(value.clone()),
            None => self.source()?.text(id, &self.progress)?.or_else(|| element.value.clone()),
        };
        Ok(text.as_deref().map(plain_lines))
    }

    /// Whether it is an editor that shows only some of its text, and keeps the rest where only its keys reach.
    pub(super) fn holds_only_part(&self, field: &Spot) -> Attempt<bool> {
        Ok(!self.borrow()?.tree().virtual_containers(Some(field.id)).is_empty())
    }

    pub(super) fn check_takes_requests(&self, field: &Spot) -> Attempt<()> {
        if self.holds_only_part(field)? {
            let state =
                "is an editor that shows only a part of its text, and takes changes only from the keyboard";
            return Err(field.cannot(state, "Leave out `--background`."));
        }
        Ok(())
    }

    pub(super) fn confirm_text(&self, field: &Spot, text: &str) -> Attempt<()> {
        if field.element.is(States::PASSWORD)
            || self.content(field.id, &field.element).is_ok_and(|content| content.is_none())
        {
            return Ok(());
        }
        self.read_back(field, |now| {
            let now = self.content(field.id, now)?.unwrap_or_default();
            Ok(match self.holds_only_part(field)? {
                true if now.lines().all(|line| text.contains(line)) => Verdict::Plausible(None),
                false if is_same(&now, text) => Verdict::Exact,
                _ => Verdict::Wrong(wrong_text(field, text, &now)),
            })
        })
    }

    /// A tab may lead on to a password field, so where there is one, all that follows a tab is a secret.
    pub(super) fn guard_later_fields(&self, text: &str) -> Attempt<()> {
        let has_password = match self.borrow() {
            Err(halt) if halt.is(ErrorType::AccessibilityOff) => false,
            other => other?
                .tree()
                .iter()
                .any(|(_, node)| node.element.is(States::PASSWORD) && node.presence != Presence::Hidden),
        };
        let later = text.split_once('\t').map_or("", |(_, later)| later).split(['\t', '\n']);
        later.filter(|piece| has_password && !piece.is_empty()).for_each(|piece| self.keep_secret(piece));
        Ok(())
    }

    pub(super) fn guard_secret(&self, field: &Spot, text: &str) {
        if field.element.is(States::PASSWORD) {
            self.keep_secret(text);
        }
    }

    /// A model knows what it wrote itself, and not what took the place of a `{{secret:NAME}}`.
    fn keep_secret(&self, text: &str) {
        if self.secret_use.asked_for.get().is_some_and(|asked| !asked.is_empty()) {
            return;
        }
        let session = &mut *self.session.borrow_mut();
        session.secrets.add(text);
        session.withheld = session.withheld.without(&session.secrets);
    }
}

pub(super) fn field_in_combo(tree: &Tree, id: NodeId) -> Option<NodeId> {
    tree.element(id).filter(|element| element.role == Role::ComboBox)?;
    let field = tree
        .subtree(id)
        .find(|(_, node)| node.element.role == Role::Edit && node.presence != Presence::Hidden);
    field.map(|(field, _)| field)
}

pub(super) fn wrong_text(field: &Spot, wanted: &str, now: &str) -> Error {
    const SHOWN: usize = 200;

    let (sent, held) = (excerpt(wanted, SHOWN), excerpt(now, SHOWN));
    ErrorType::NotApplied
        .because(format!("{} holds {held} after {sent} was sent.", field.described))
        .with_mismatch(cut(wanted, SHOWN), cut(now, SHOWN))
        .with_hint("The field may limit or reformat what it takes. For keys that are commands, as in a calculator, use \
 `press`. Nothing was sent twice.")
}

/// CRLF and CR are one line break each.
pub(super) fn plain_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
