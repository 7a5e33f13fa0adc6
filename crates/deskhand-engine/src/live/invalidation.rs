//! Decides what a refresh must read again: what events name, and what toolkits change without an event.

use deskhand_backend::Watch;
use deskhand_base::Rect;
use deskhand_tree::{NodeId, Presence};

use super::inbox::Pending;
use super::{LiveTree, Scope, Trust};

/// Each refresh also reads this many visible elements in rotation, to find changes with no event and no repaint.
const SAMPLED: usize = 16;
/// Chromium's time to list an element's children grows with the square of their number.
const LONG_LIST: usize = 150;

impl LiveTree {
    /// Adds to `stale`. Returns whether the list of windows is stale too.
    pub(super) fn invalidate(&mut self, pending: Pending, scope: Scope, trust: Trust) -> bool {
        if trust == Trust::Nothing {
            self.stale.extend(self.tree.iter().map(|(id, _)| id));
            self.layout_moved = false;
            return true;
        }
        self.stale.extend(pending.elements);
        if scope > Scope::OnScreen {
            self.stale.extend(self.deferred.drain());
        }
        for top in pending.subtrees {
            let shown =
                self.tree.subtree(top).filter(|(id, node)| *id == top || node.presence == Presence::OnScreen);
            self.stale.extend(shown.map(|(id, _)| id));
        }
        if scope == Scope::All && std::mem::take(&mut self.layout_moved) {
            let away = self.tree.iter().filter(|(_, node)| node.presence == Presence::ScrolledAway);
            self.stale.extend(away.map(|(id, _)| id));
        }

        if trust == Trust::Events && !pending.unknown {
            return pending.windows;
        }

        let shown: Vec<(NodeId, Option<Rect>)> = self.on_screen().collect();
        let sees_paint = self.source.watch() == Watch::EventsAndPaint;
        if trust == Trust::OffScreen || pending.unknown || !sees_paint {
            self.stale.extend(shown.iter().map(|(id, _)| *id));
            return true;
        }
        let is_painted =
            |area: Rect| pending.painted.iter().any(|painted| painted.intersection(area).is_some());
        let painted =
            shown.iter().filter(|(_, area)| !pending.painted.is_empty() && area.is_none_or(is_painted));
        self.sample_cursor %= shown.len().max(1);
        let sampled = shown.iter().cycle().skip(self.sample_cursor).take(SAMPLED.min(shown.len()));
        for &(id, _) in painted.chain(sampled) {
            match scope == Scope::OnScreen && self.is_long_list_in_page(id) {
                true => self.deferred.insert(id),
                false => self.stale.insert(id),
            };
        }
        self.sample_cursor += SAMPLED;
        // A window is announced before it has its place, and painted after.
        let is_unplaced = |root: &NodeId| {
            let node = self.tree.get(*root);
            node.is_none_or(|node| node.presence == Presence::OnScreen && node.element.window.is_none())
        };
        pending.windows || self.roots.is_empty() || self.roots.iter().any(is_unplaced)
    }

    /// Its rows run on out of view, so any change among those in view moves or removes one of them.
    fn is_long_list_in_page(&self, id: NodeId) -> bool {
        let children = self.tree.get(id).map_or(&[][..], |node| &node.children);
        let last = children.last().and_then(|last| self.tree.get(*last));
        children.len() > LONG_LIST
            && last.is_some_and(|last| last.presence == Presence::ScrolledAway)
            && self.tree.is_in_document(id)
    }
}
