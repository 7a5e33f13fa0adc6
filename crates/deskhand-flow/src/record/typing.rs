//! What the trees say about where typed text went, and whether it may be a password.

use std::time::Instant;

use deskhand_backend::{Window, WindowKind};
use deskhand_tree::{NodeId, Presence, States};

use super::hit;
use super::looks::{Look, Looks};

/// Characters in a row, with no other key or click between them.
pub struct Typing {
    pub text: String,
    pub window: Option<Window>,
    pub started: Instant,
    pub last: Instant,
}

pub fn is_focused(look: &Look, id: NodeId) -> bool {
    look.tree.element(id).is_some_and(|element| element.is(States::FOCUSED))
}

pub fn value(look: &Look, id: NodeId) -> Option<&str> {
    look.tree.element(id)?.value.as_deref()
}

impl Typing {
    /// The field, other than a password's, whose value came to hold `text` once more. The tree may tell of the
    /// focus late, but a text that it shows is no secret.
    pub fn receiver<'l>(&self, text: &str, looks: &'l Looks) -> Option<(NodeId, &'l Look)> {
        let before = looks.before(self.started)?;
        looks.since(self.started).find_map(|look| {
            let has_gained = |id: NodeId| {
                let (was, now) = (value(before, id).unwrap_or_default(), value(look, id).unwrap_or_default());
                now.matches(text).count() > was.matches(text).count() || (now == text && was != text)
            };
            let fields = look.tree.iter().filter(|(id, node)| {
                node.element.is(States::EDITABLE)
                    && node.presence != Presence::Hidden
                    && !looks.is_password(*id)
            });
            let field =
                fields.map(|(id, _)| id).filter(|&id| has_gained(id)).max_by_key(|&id| is_focused(look, id));
            field.map(|id| (id, look))
        })
    }

    /// The password field that had the focus at the last key, or else got it next.
    pub fn password_field<'l>(&self, looks: &'l Looks) -> Option<(NodeId, &'l Look)> {
        let focused =
            |look: &'l Look| looks.passwords_in(look).find(|&id| is_focused(look, id)).map(|id| (id, look));
        looks.since(self.last).chain(looks.since(self.started)).find_map(focused)
    }

    /// Whether the trees rule out that a password field got it.
    pub fn is_surely_plain(&self, looks: &Looks) -> bool {
        // A tree that cannot name the control with the focus may not hold the password field either.
        let shows_window = |look: &Look| {
            let id = self
                .window
                .as_ref()
                .filter(|window| window.kind != WindowKind::Popup)
                .map(|window| window.id);
            let is_here = |node| {
                id.is_none()
                    || look.tree.element(look.tree.root_of(node)).is_some_and(|root| root.window == id)
            };
            let mut controls = look.tree.iter().filter(|(_, node)| node.element.is_control());
            hit::has_open_menu(&look.tree)
                || controls.any(|(node, _)| is_focused(look, node) && is_here(node))
        };
        let is_clear = |look: &Look| {
            !look.is_building && !look.tree.is_cut() && looks.passwords_in(look).next().is_none()
        };
        !looks.was_blind_since(self.started)
            && looks.since(self.started).any(shows_window)
            && looks.since(self.started).all(is_clear)
    }

    /// The ordinary field that had the focus and now shows something else, with what it shows. A mask, an input
    /// method or a completion may have made that of the keys.
    pub fn reworded<'l>(&self, looks: &'l Looks) -> Option<(NodeId, &'l Look, &'l str)> {
        let (before, during) = (looks.before(self.started)?, looks.before(self.last)?);
        let fields = during.tree.iter().filter(|(id, node)| {
            node.element.is(States::EDITABLE | States::FOCUSED) && !looks.is_password(*id)
        });
        let (id, _) = fields.last()?;
        let was = value(before, id)?;
        // The start of the text is no rewording: the tree is late, or the field went before the rest showed.
        let is_only_begun = |now: &str| self.text.starts_with(now.strip_prefix(was).unwrap_or(now));
        let now = looks
            .since(self.last + super::EFFECT_TIME)
            .filter_map(|look| value(look, id))
            .find(|now| !is_only_begun(now))?;
        let is_whole = now.chars().count() < deskhand_base::limits::VALUE_CHARS;
        (is_whole && !looks.has_closed).then_some((id, before, now))
    }
}
