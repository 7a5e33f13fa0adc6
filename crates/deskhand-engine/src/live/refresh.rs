//! One pass from the roots down, which reads what is missing or stale in as few batches as it can.

use std::time::Instant;

use deskhand_backend::{Progress, Reach, Reading};
use deskhand_base::{Rect, Result, limits};
use deskhand_tree::{Children, Detail, Element, Node, NodeId, Presence, States, Surroundings};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{LiveTree, Scope};

/// Up to this many undrawn siblings are probed whenever their parent is read. More are probed only if one has moved.
const FEW_SIBLINGS: usize = 32;

#[derive(Clone, Copy)]
struct Visit {
    id: NodeId,
    parent: Option<NodeId>,
    around: Surroundings,
    depth: usize,
    /// If the parent has moved, a visible element has moved too.
    parent_moved: bool,
    /// The element may have come into view without an event.
    probe: bool,
    siblings: Siblings,
}

/// A refresh of what is on screen reads only the drawn members of a large set of siblings.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Siblings {
    Small,
    Large,
    /// Below a scrolled-away member of a large set.
    OutOfView,
}

#[derive(Default)]
struct Pass {
    /// Read, and not yet reached.
    readings: FxHashMap<NodeId, Reading>,
    /// The highest detail requested or received for each element. A requested element with no reading is gone.
    requested: FxHashMap<NodeId, Detail>,
    /// Whether each one that was read has moved, appeared or disappeared.
    moved: FxHashMap<NodeId, bool>,
    reached: FxHashSet<NodeId>,
    /// The bounds of those that are on screen.
    shown: Vec<(NodeId, Rect)>,
    /// Visits that wait for the next batch.
    to_read: Vec<(Visit, Detail)>,
    to_probe: Vec<Visit>,
}

impl LiveTree {
    pub(super) fn walk(&mut self, scope: Scope, reach: Reach, progress: &Progress) -> Result<()> {
        let mut pass = Pass::default();
        if reach == Reach::These {
            self.read_invalidated(&mut pass, scope, progress)?;
        }
        let root = |&id: &NodeId| Visit {
            id,
            parent: None,
            around: Surroundings::OF_ROOT,
            depth: 1,
            parent_moved: false,
            probe: true,
            siblings: Siblings::Small,
        };
        let mut visits: Vec<Visit> = self.roots.iter().rev().map(root).collect();
        while !visits.is_empty() {
            while let Some(visit) = visits.pop() {
                self.visit(visit, scope, &mut pass, &mut visits);
            }
            visits = self.read_batch(&mut pass, scope, reach, progress)?;
        }

        let mut dropped: Vec<NodeId> =
            pass.readings.into_keys().filter(|id| !pass.reached.contains(id)).collect();
        self.tree.retain(|id| {
            dropped.extend((!pass.reached.contains(&id)).then_some(id));
            pass.reached.contains(&id)
        });
        self.source.forget(&dropped);
        self.stale.retain(|id| pass.reached.contains(id));
        self.deferred.retain(|id| pass.reached.contains(id) && !pass.moved.contains_key(id));
        self.found_items.retain(|(_, item)| pass.reached.contains(item));
        self.tree.set_roots(self.roots.clone());
        let now = Instant::now();
        let place = |(id, bounds)| (id, (bounds, self.unmoved_since(id, Some(bounds)).unwrap_or(now)));
        self.places = pass.shown.into_iter().map(place).collect();
        Ok(())
    }

    /// Reads all known stale elements in one batch. The walk would take a batch for each level.
    fn read_invalidated(&mut self, pass: &mut Pass, scope: Scope, progress: &Progress) -> Result<()> {
        let (mut full, mut outline) = (Vec::new(), Vec::new());
        for (id, node) in self.tree.iter() {
            let under_hidden = || node.parent.and_then(|parent| self.tree.get(parent)).is_some_and(is_hidden);
            let detail = detail_for(node.presence, scope).max(node.detail);
            if (self.stale.contains(&id) || node.detail < detail) && (scope == Scope::All || !under_hidden())
            {
                if detail == Detail::Full { full.push(id) } else { outline.push(id) }
            }
        }
        self.fetch(pass, &full, Detail::Full, Reach::These, progress)?;
        outline.retain(|id| !pass.readings.contains_key(id));
        self.fetch(pass, &outline, Detail::Outline, Reach::These, progress)?;
        let has_changed_in_view =
            |id: &NodeId| !pass.requested.contains_key(id) && self.children_may_be_stale(*id, pass);
        let lists: Vec<NodeId> = self.deferred.iter().copied().filter(has_changed_in_view).collect();
        self.fetch(pass, &lists, Detail::Full, Reach::These, progress)
    }

    fn fetch(
        &self,
        pass: &mut Pass,
        ids: &[NodeId],
        detail: Detail,
        reach: Reach,
        progress: &Progress,
    ) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        progress.check()?;
        pass.requested.extend(ids.iter().map(|&id| (id, detail)));
        for reading in self.source.read(ids, detail, reach, progress)? {
            pass.requested.insert(reading.id, reading.detail.max(detail));
            pass.readings.insert(reading.id, reading);
        }
        Ok(())
    }

    /// Reads the elements of the waiting visits, and returns those visits to be tried again.
    fn read_batch(
        &mut self,
        pass: &mut Pass,
        scope: Scope,
        reach: Reach,
        progress: &Progress,
    ) -> Result<Vec<Visit>> {
        let probed = std::mem::take(&mut pass.to_probe);
        if !probed.is_empty() {
            let ids: Vec<NodeId> = probed.iter().map(|visit| visit.id).collect();
            let drawn = self.source.maybe_drawn(&ids, progress)?;
            self.fetch(pass, &drawn, detail_for(Presence::ScrolledAway, scope), reach, progress)?;
        }
        let waiting = std::mem::take(&mut pass.to_read);
        for detail in [Detail::Full, Detail::Outline] {
            let wanted = waiting.iter().filter(|(_, wanted)| *wanted == detail).map(|(visit, _)| visit.id);
            let mut unique = FxHashSet::default();
            let ids: Vec<NodeId> = wanted.filter(|id| unique.insert(*id)).collect();
            self.fetch(pass, &ids, detail, reach, progress)?;
        }
        let visits = waiting.into_iter().map(|(visit, _)| visit).chain(probed);
        Ok(visits.rev().map(|visit| Visit { probe: false, ..visit }).collect())
    }

    fn visit(&mut self, visit: Visit, scope: Scope, pass: &mut Pass, visits: &mut Vec<Visit>) {
        let id = visit.id;
        if pass.reached.contains(&id) {
            return;
        }
        if let Some(reading) = pass.readings.remove(&id) {
            let moved = self.store(reading);
            *pass.moved.entry(id).or_default() |= moved;
        }
        let was_read = pass.moved.contains_key(&id);
        let requested = pass.requested.get(&id).copied();
        if requested.is_some() && !was_read {
            // The element is gone, and another may have taken its place.
            self.stale.extend(visit.parent);
            return;
        }
        let is_skipped = |siblings| scope == Scope::OnScreen && visit.siblings == siblings;
        let is_new_here = self.tree.get(id).is_none();
        let may_read = (scope == Scope::All || !visit.around.is_hidden())
            && !(is_new_here && is_skipped(Siblings::OutOfView));
        if is_new_here && may_read && is_skipped(Siblings::Large) {
            // Insert an off-screen placeholder, until a probe finds that the element is drawn.
            let blank = Element { states: States::OFFSCREEN, ..Element::default() };
            self.tree.insert(id, Node::new(blank, Detail::Outline, visit.parent));
            pass.to_probe.push(visit);
            return;
        }
        let unknown_detail = detail_for(Presence::ScrolledAway, scope);
        let Some(node) = self.tree.get_mut(id) else {
            pass.to_read.extend(may_read.then_some((visit, unknown_detail)));
            return;
        };
        let before = (node.presence, node.visible);
        node.parent = visit.parent;
        let inside = node.place(visit.around);
        let detail = detail_for(node.presence, scope);
        let is_shown = node.presence == Presence::OnScreen;
        let is_stale =
            self.stale.contains(&id) || (is_shown && (visit.parent_moved || before.0 != Presence::OnScreen));
        if may_read && ((is_stale && !was_read) || (node.detail < detail && requested < Some(detail))) {
            (node.presence, node.visible) = before;
            pass.to_read.push((visit, detail));
            return;
        }
        if may_read && visit.probe && !is_shown && !was_read {
            pass.to_probe.push(visit);
            return;
        }

        pass.reached.insert(id);
        pass.shown.extend(node.element.bounds.filter(|_| is_shown).map(|bounds| (id, bounds)));
        if visit.depth >= limits::TREE_DEPTH
            || pass.reached.len() + visits.len() + pass.to_read.len() + node.children.len()
                > limits::TREE_ELEMENTS
        {
            if !node.children.is_empty() {
                node.listed = Children::Cut;
                node.children.clear();
                // There may be room next time.
                self.stale.insert(id);
            }
            return;
        }
        let moved = pass.moved.get(&id) == Some(&true) || before != (node.presence, node.visible);
        self.layout_moved |= moved && pass.moved.get(&id) == Some(&true);
        let probe = moved || (was_read && is_shown && self.children_may_be_stale(id, pass));
        let children = self.tree.get(id).map_or(&[][..], |node| &node.children);
        let depth = visit.depth + 1;
        let siblings = match visit.siblings {
            Siblings::Large | Siblings::OutOfView if !is_shown => Siblings::OutOfView,
            _ if children.len() > FEW_SIBLINGS => Siblings::Large,
            _ => Siblings::Small,
        };
        let child = |&child: &NodeId| Visit {
            id: child,
            parent: Some(id),
            around: inside,
            depth,
            parent_moved: moved,
            probe,
            siblings,
        };
        visits.extend(children.iter().rev().map(child));
    }

    fn children_may_be_stale(&self, parent: NodeId, pass: &Pass) -> bool {
        let (mut shown, mut away) = (0, 0);
        for child in self.tree.get(parent).map_or(&[][..], |node| &node.children) {
            let Some(node) = self.tree.get(*child) else { return true };
            let has_moved = match pass.readings.get(child) {
                Some(reading) => has_moved(node, reading),
                None => pass.requested.contains_key(child),
            };
            if has_moved {
                return true;
            }
            if node.presence == Presence::OnScreen { shown += 1 } else { away += 1 }
        }
        shown == 0 || away <= FEW_SIBLINGS
    }

    /// Stores a reading, and returns whether the element has moved.
    fn store(&mut self, mut reading: Reading) -> bool {
        let id = reading.id;
        if reading.element.is(States::PASSWORD) {
            deskhand_os::lock(&self.masked.passwords).insert(id);
        }
        if reading.listed != Children::Cut {
            self.stale.remove(&id);
        }
        for (container, item) in &self.found_items {
            if *container == id && !reading.children.contains(item) {
                reading.children.push(*item);
            }
        }
        let Some(node) = self.tree.get_mut(id) else {
            let mut node = Node::new(reading.element, reading.detail, None);
            (node.children, node.listed) = (reading.children, reading.listed);
            self.tree.insert(id, node);
            return false;
        };
        let moved = has_moved(node, &reading);
        node.set_element(reading.element);
        (node.detail, node.children, node.listed) = (reading.detail, reading.children, reading.listed);
        moved
    }
}

fn has_moved(node: &Node, reading: &Reading) -> bool {
    let drawn = |states: States| states & (States::OFFSCREEN | States::HIDDEN);
    let both_placed = node.detail == Detail::Full && reading.detail == Detail::Full;
    drawn(node.element.states) != drawn(reading.element.states)
        || (both_placed && node.element.bounds != reading.element.bounds)
}

fn is_hidden(node: &Node) -> bool {
    node.presence == Presence::Hidden
}

fn detail_for(presence: Presence, scope: Scope) -> Detail {
    match (presence, scope) {
        (Presence::OnScreen, _) | (Presence::ScrolledAway, Scope::Present) | (_, Scope::All) => Detail::Full,
        _ => Detail::Outline,
    }
}
