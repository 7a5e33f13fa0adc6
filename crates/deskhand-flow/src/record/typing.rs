//! Finds in the trees which field received typed text, and whether the text may be a password.

use std::time::Instant;

use deskhand_backend::{UserInput, WindowKind};
use deskhand_tree::{NodeId, Presence, States, WindowId};

use super::history::{History, Snapshot, is_focused};
use super::hit;

/// Characters in a row, with no other key or click between them.
pub struct Typing {
    pub text: String,
    /// `None` for a pop-up or an unknown window.
    pub window: Option<WindowId>,
    pub started: Instant,
    pub last: Instant,
}

pub fn non_popup_id(input: &UserInput) -> Option<WindowId> {
    input.window.as_ref().filter(|window| window.kind != WindowKind::Popup).map(|window| window.id)
}

pub fn value(seen: &Snapshot, id: NodeId) -> Option<&str> {
    seen.tree.element(id)?.value.as_deref()
}

impl Typing {
    /// The non-password field whose value gained an occurrence of `text`. The tree may report the focus late, but
    /// a text that it shows is not a secret.
    pub fn receiver<'l>(&self, text: &str, history: &'l History) -> Option<(NodeId, &'l Snapshot)> {
        let before = history.before(self.started)?;
        history.since(self.started).find_map(|seen| {
            let has_gained = |id: NodeId| {
                let (was, now) = (value(before, id).unwrap_or_default(), value(seen, id).unwrap_or_default());
                now.matches(text).count() > was.matches(text).count() || (now == text && was != text)
            };
            let fields = seen.tree.iter().filter(|(id, node)| {
                node.element.is(States::EDITABLE)
                    && node.presence != Presence::Hidden
                    && !history.is_password(*id)
            });
            let gainers = fields.map(|(id, _)| id).filter(|&id| has_gained(id));
            gainers.max_by_key(|&id| is_focused(seen, id)).map(|id| (id, seen))
        })
    }

    /// The password field that had the focus at the last key, or else got it next.
    pub fn password_field<'l>(&self, history: &'l History) -> Option<(NodeId, &'l Snapshot)> {
        let focused = |seen: &'l Snapshot| history.focused_password(seen).map(|id| (id, seen));
        history.since(self.last).chain(history.since(self.started)).find_map(focused)
    }

    /// Whether the trees rule out that a password field received the text.
    pub fn is_surely_plain(&self, history: &History) -> bool {
        // A tree that lacks the focused control may lack the password field too.
        let shows_window = |seen: &Snapshot| {
            let window_of = |node| seen.tree.element(seen.tree.root_of(node))?.window;
            let is_here = |node| self.window.is_none() || window_of(node) == self.window;
            let mut controls = seen.tree.iter().filter(|(_, node)| node.element.is_control());
            hit::has_open_menu(&seen.tree)
                || controls.any(|(node, _)| is_focused(seen, node) && is_here(node))
        };
        let is_clear = |seen: &Snapshot| {
            !seen.is_building && !seen.tree.is_cut() && history.passwords_in(seen).next().is_none()
        };
        history.last_unreadable.is_none_or(|time| time < self.started)
            && history.since(self.started).any(shows_window)
            && history.since(self.started).all(is_clear)
    }

    /// The focused non-password field, if it now shows a text other than the typed one, and that text. An input
    /// mask, an input method or autocompletion can cause this.
    pub fn reformatted<'l>(&self, history: &'l History) -> Option<(NodeId, &'l Snapshot, &'l str)> {
        let (before, during) = (history.before(self.started)?, history.before(self.last)?);
        let fields = during.tree.iter().filter(|(id, node)| {
            node.element.is(States::EDITABLE | States::FOCUSED) && !history.is_password(*id)
        });
        let (id, _) = fields.last()?;
        let was = value(before, id)?;
        // A prefix of the typed text does not count: the tree is late, or the field disappeared before the rest showed.
        let is_only_begun = |now: &str| self.text.starts_with(now.strip_prefix(was).unwrap_or(now));
        let mut values = history.since(self.last + super::EFFECT_TIME).filter_map(|seen| value(seen, id));
        let now = values.find(|now| !is_only_begun(now))?;
        let is_whole = now.chars().count() < deskhand_base::limits::VALUE_CHARS;
        (is_whole && !history.has_closed).then_some((id, before, now))
    }
}
