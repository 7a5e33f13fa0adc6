//! An application's tree, read once and then kept current.
//!
//! Nothing runs in the background: changes pile up in the inbox, and the next look reads what they name. So an
//! idle application costs nothing, and neither does a busy one that nobody looks at.

pub(crate) mod application;
mod inbox;
mod invalidation;
pub(crate) mod lifetime;
mod masked;
mod refresh;
pub(crate) mod refs;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use deskhand_backend::{Accessibility, Progress, Reach, Watch};
use deskhand_base::{Rect, Result, Role};
use deskhand_tree::{Detail, Element, Node, NodeId, Patterns, Presence, States, Tree};
use rustc_hash::FxHashSet;

pub(crate) use self::inbox::Inbox;
pub(crate) use self::masked::Mask;
use self::masked::Masked;

/// What a look needs in full. Of the rest, the tree holds an outline, and of what is hidden only its top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    OnScreen,
    /// What is scrolled away too, though its bounds may be from before the last scroll.
    Present,
    All,
}

/// How much of what the tree holds is believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trust {
    Nothing,
    /// What is on screen is read again.
    OffScreen,
    /// All that no change has touched.
    Changes,
}

pub(crate) struct LiveTree {
    /// `masked`, or the application itself while nothing is to be masked.
    source: Arc<dyn Accessibility>,
    masked: Arc<Masked>,
    inbox: Arc<Inbox>,
    tree: Tree,
    roots: Vec<NodeId>,
    /// To be read again as soon as a look reaches them.
    stale: FxHashSet<NodeId>,
    /// The latest items that virtual containers gave on request and do not list, each after its container.
    grafts: VecDeque<(NodeId, NodeId)>,
    /// Something has moved since the bounds of what is scrolled away were read.
    layout_moved: bool,
    /// Where the rolling check of what is on screen goes on.
    audit_cursor: usize,
    /// Until a refresh has run to its end, the changes that it took are in no set.
    is_whole: bool,
}

impl LiveTree {
    pub fn new(source: Arc<dyn Accessibility>, inbox: Arc<Inbox>) -> Self {
        let masked = Masked {
            application: source.clone(),
            mask: Mask::default(),
            passwords: Arc::<Mutex<_>>::default(),
        };
        Self {
            source,
            masked: Arc::new(masked),
            inbox,
            tree: Tree::default(),
            roots: Vec::new(),
            stale: FxHashSet::default(),
            grafts: VecDeque::new(),
            layout_moved: false,
            audit_cursor: 0,
            is_whole: false,
        }
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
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
        let trust =
            if self.is_whole && self.source.watch() != Watch::Nothing { trust } else { Trust::Nothing };
        self.is_whole = false;
        self.tree.set_roots(self.roots.clone());
        let mut pending = self.inbox.take();
        pending.painted.extend(obscured);
        let roots_are_stale = self.invalidate(pending, scope, trust);
        if roots_are_stale {
            self.roots = self.source.roots(progress)?;
            self.stale.extend(&self.roots);
        }
        let reach = if trust == Trust::Nothing { Reach::Descendants } else { Reach::These };
        self.walk(scope, reach, progress)?;
        self.is_whole = true;
        Ok(())
    }

    /// Whether a browser has yet to fill in a page that it shows.
    pub fn is_building(&self) -> bool {
        let is_unfilled = |node: &Node| {
            let is_bare = node.children.is_empty()
                && node.element.name.is_empty()
                && !node.element.is(States::EDITABLE);
            node.element.is(States::BUSY) || (is_bare && node.element.value.is_none())
        };
        let mut pages = self
            .tree
            .iter()
            .filter(|(_, node)| node.element.role == Role::Document && node.presence == Presence::OnScreen);
        self.source.is_waking()
            || pages.any(|(_, node)| node.element.supports(Patterns::Scroll) && is_unfilled(node))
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
            self.doubt(id);
        }
        Ok(element)
    }

    /// Has the next refresh read an element in full, and its ancestors again.
    pub fn doubt(&mut self, id: NodeId) {
        if let Some(node) = self.tree.get_mut(id) {
            node.detail = Detail::Full;
        }
        self.stale.extend(self.tree.ancestors(id).map(|(above, _)| above).chain([id]));
    }

    /// Has the next refresh read all that it reaches under an element again.
    pub fn doubt_subtree(&mut self, top: NodeId) {
        self.stale.extend(self.tree.subtree(top).map(|(id, _)| id));
    }

    /// Keeps `item` under `container`, until later ones push it out.
    pub fn graft(&mut self, container: NodeId, item: NodeId) {
        const KEPT: usize = 8;
        self.grafts.push_front((container, item));
        self.grafts.truncate(KEPT);
        self.stale.insert(container);
    }

    fn on_screen(&self) -> impl Iterator<Item = (NodeId, Option<Rect>)> {
        let shown = self.tree.iter().filter(|(_, node)| node.presence == Presence::OnScreen);
        shown.map(|(id, node)| (id, node.visible))
    }
}
