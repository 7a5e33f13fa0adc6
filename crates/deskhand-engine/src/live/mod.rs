//! An application's tree, read once and then kept current.
//!
//! Nothing runs in the background: changes collect in the inbox, and the next refresh reads what they name. So an
//! application costs nothing while no command reads it.

mod application;
mod exit_watch;
mod inbox;
mod invalidation;
mod masked;
mod refresh;
mod refs;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use deskhand_backend::{Accessibility, Progress, Reach, Watch};
use deskhand_base::{Rect, Result, Role};
use deskhand_tree::{Detail, Element, Node, NodeId, Patterns, Presence, States, Tree};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::application::{Application, TreeGuard, Unconfirmed};
pub(crate) use self::exit_watch::{EndKind, ExitWatch, QuitIntent, stderr_tail};
pub(crate) use self::inbox::Inbox;
pub(crate) use self::masked::Mask;
use self::masked::Masked;
pub(crate) use self::refs::RefCounter;

/// What a refresh reads in full. The rest is kept as an outline, and a hidden subtree as its top element only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    OnScreen,
    /// What is scrolled away too, though its bounds may be from before the last scroll.
    Present,
    All,
}

/// How much of the cached tree a refresh keeps without reading it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trust {
    Nothing,
    /// Only what is off screen.
    OffScreen,
    /// Everything that no change has touched.
    Changes,
    /// The same, even where toolkits omit events and no painting shows that.
    Events,
}

pub(crate) struct LiveTree {
    /// `masked`, or the application itself while nothing is to be masked.
    source: Arc<dyn Accessibility>,
    masked: Arc<Masked>,
    inbox: Arc<Inbox>,
    tree: Tree,
    roots: Vec<NodeId>,
    /// Elements to read again as soon as a refresh reaches them.
    stale: FxHashSet<NodeId>,
    /// Long lists that may have changed out of view. Only a look beyond the screen reads them again.
    deferred: FxHashSet<NodeId>,
    /// The latest items that virtual containers returned by name and do not list, as (container, item).
    found_items: VecDeque<(NodeId, NodeId)>,
    /// Something has moved since the bounds of what is scrolled away were read.
    layout_moved: bool,
    /// The bounds of each element on screen, and when a refresh first found it there.
    places: FxHashMap<NodeId, (Rect, Instant)>,
    /// The position of the rotating re-read of visible elements.
    sample_cursor: usize,
    /// The inbox's count of changes at the last refresh.
    changes_read: u64,
    /// False after an interrupted refresh, which has lost the changes that it took from the inbox.
    is_whole: bool,
}

impl LiveTree {
    pub fn new(source: Arc<dyn Accessibility>, inbox: Arc<Inbox>) -> Self {
        let masked = Masked { application: source.clone(), mask: Mask::default(), passwords: Arc::default() };
        Self {
            source,
            masked: Arc::new(masked),
            inbox,
            tree: Tree::default(),
            roots: Vec::new(),
            stale: FxHashSet::default(),
            deferred: FxHashSet::default(),
            found_items: VecDeque::new(),
            layout_moved: false,
            places: FxHashMap::default(),
            sample_cursor: 0,
            changes_read: 0,
            is_whole: false,
        }
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// The inbox's count while the tree has missed no change.
    pub fn changes_read(&self) -> u64 {
        self.changes_read
    }

    /// Since when every refresh has found the element on screen with these bounds.
    pub fn unmoved_since(&self, id: NodeId, bounds: Option<Rect>) -> Option<Instant> {
        self.places.get(&id).filter(|(known, _)| Some(*known) == bounds).map(|(_, since)| *since)
    }

    pub fn source(&self) -> &Arc<dyn Accessibility> {
        &self.source
    }

    /// Masks what the tree holds, and all that is read from now on. What it unmasks shows after the next refresh.
    pub fn set_mask(&mut self, mask: Mask) {
        if mask == self.masked.mask {
            return;
        }
        let (application, passwords) = (self.masked.application.clone(), self.masked.passwords.clone());
        let is_empty = mask == Mask::default();
        self.masked = Arc::new(Masked { application: application.clone(), mask, passwords });
        self.source = if is_empty { application } else { self.masked.clone() };
        for id in self.tree.ids().collect::<Vec<_>>() {
            if let Some(element) = self.tree.get_mut(id).map(|node| &mut node.element)
                && (self.masked.mask_element(id, element) || element.is_masked())
            {
                self.stale.insert(id);
            }
        }
    }

    /// Brings the tree up to date. `obscured` is what other windows cover, where repainting cannot be seen.
    pub fn refresh(
        &mut self,
        scope: Scope,
        trust: Trust,
        obscured: &[Rect],
        progress: &Progress,
    ) -> Result<()> {
        self.source.flush_changes(progress)?;
        let trust = match self.source.watch() {
            _ if !self.is_whole => Trust::Nothing,
            Watch::Nothing => Trust::Nothing,
            // The flush may have brought a paint.
            Watch::EventsAndPaint if self.inbox.count() != self.changes_read => trust.min(Trust::Changes),
            _ => trust,
        };
        self.is_whole = false;
        self.tree.set_roots(self.roots.clone());
        self.changes_read = self.inbox.count();
        let (taken, mut pending) = (Instant::now(), self.inbox.take());
        pending.painted.extend(obscured);
        let roots_are_stale = self.invalidate(pending, scope, trust);
        if roots_are_stale {
            self.roots = self.source.roots(progress)?;
            self.stale.extend(&self.roots);
        }
        let reach = if trust == Trust::Nothing { Reach::Descendants } else { Reach::These };
        self.walk(scope, reach, progress)?;
        self.is_whole = true;
        if trust != Trust::Events && !self.may_lag_behind_paint() {
            self.inbox.mark_paints_read(taken);
        }
        Ok(())
    }

    /// A document may be an embedded browser's, or have a model that is updated later.
    fn may_lag_behind_paint(&self) -> bool {
        let is_document = |id| self.tree.element(id).is_some_and(|element| element.role == Role::Document);
        self.source.may_lag_behind_paint() || self.on_screen().any(|(id, _)| is_document(id))
    }

    /// Whether a browser has yet to fill in a page that it shows.
    pub fn is_building(&self) -> bool {
        let is_unfilled = |node: &Node| {
            let is_bare = node.children.is_empty()
                && node.element.name.is_empty()
                && !node.element.is(States::EDITABLE);
            node.element.is(States::BUSY) || (is_bare && node.element.value.is_none())
        };
        let mut shown = self.tree.iter().map(|(_, node)| node).filter(|it| it.presence == Presence::OnScreen);
        let is_page =
            |element: &Element| element.role == Role::Document && element.supports(Patterns::Scroll);
        self.source.is_waking() || shown.any(|node| is_page(&node.element) && is_unfilled(node))
    }

    /// Leaves some windows out of the tree until the next refresh.
    pub fn narrow(&mut self, keep: impl Fn(&Element) -> bool) {
        let kept = self.roots.iter().copied().filter(|&root| self.tree.element(root).is_some_and(&keep));
        self.tree.set_roots(kept.collect());
    }

    /// What the application says about one element now, or `None` if it is gone.
    pub fn read_now(&mut self, id: NodeId, progress: &Progress) -> Result<Option<Element>> {
        let mut element = self.source.read_now(id, progress)?.map(|reading| reading.element);
        if let Some(element) = &mut element {
            self.tree.inherit(id, element);
        }
        if self.tree.get(id).is_some_and(|node| Some(&node.element) != element.as_ref()) {
            self.mark_stale(id);
        }
        Ok(element)
    }

    /// Has the next refresh read an element in full, and its ancestors again.
    pub fn mark_stale(&mut self, id: NodeId) {
        if let Some(node) = self.tree.get_mut(id) {
            node.detail = Detail::Full;
        }
        self.stale.extend(self.tree.ancestors(id).map(|(above, _)| above).chain([id]));
    }

    /// Has the next refresh read all that it reaches under an element again.
    pub fn mark_subtree_stale(&mut self, top: NodeId) {
        self.stale.extend(self.tree.subtree(top).map(|(id, _)| id));
    }

    /// Keeps `item` under `container`, until later ones push it out.
    pub fn add_found_item(&mut self, container: NodeId, item: NodeId) {
        const KEPT: usize = 8;
        self.found_items.push_front((container, item));
        self.found_items.truncate(KEPT);
        self.stale.insert(container);
    }

    fn on_screen(&self) -> impl Iterator<Item = (NodeId, Option<Rect>)> {
        let shown = self.tree.iter().filter(|(_, node)| node.presence == Presence::OnScreen);
        shown.map(|(id, node)| (id, node.visible))
    }
}
