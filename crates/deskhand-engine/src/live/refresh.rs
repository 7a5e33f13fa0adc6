//! One pass from the roots down, which reads what is missing or suspect in as few batches as it can.

use deskhand_backend::{Progress, Reach, Reading};
use deskhand_base::{Result, limits};
use deskhand_tree::{Children, Detail, Element, Node, NodeId, Presence, States, Surroundings};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{LiveTree, Scope};

/// In a family of up to this many that are not drawn, all are probed whenever their parent is read. In a larger
/// one, only when some member has moved.
const SMALL_FAMILY: usize = 32;

#[derive(Clone, Copy)]
struct Visit {
    id: NodeId,
    parent: Option<NodeId>,
    around: Surroundings,
    depth: usize,
    /// Its parent has moved, so if it was on screen it has too.
    parent_moved: bool,
    /// It may have come into view unannounced.
    probe: bool,
    family: Family,
}

/// A look at what is on screen reads no more of a large family than what is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Small,
    Large,
    /// Under a member of a large one that is scrolled away.
    OutOfView,
}

#[derive(Default)]
struct Pass {
    /// Read, and not yet reached.
    readings: FxHashMap<NodeId, Reading>,
    /// The most detail that each was asked for or came with. One that then has no reading is gone.
    asked: FxHashMap<NodeId, Detail>,
    /// Whether each one that was read has moved, appeared or disappeared.
    moved: FxHashMap<NodeId, bool>,
    reached: FxHashSet<NodeId>,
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
            family: Family::Small,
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
        self.grafts.retain(|(_, item)| pass.reached.contains(item));
        self.tree.set_roots(self.roots.clone());
        Ok(())
    }

    /// One batch for all that is known to need it, where the walk would take one for each level.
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
        self.fetch(pass, &outline, Detail::Outline, Reach::These, progress)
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
        pass.asked.extend(ids.iter().map(|&id| (id, detail)));
        for reading in self.source.read(ids, detail, reach, progress)? {
            pass.asked.insert(reading.id, reading.detail.max(detail));
            pass.readings.insert(reading.id, reading);
        }
        Ok(())
    }

    /// Serves the visits that wait, and gives them back to be tried again.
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
        let asked = pass.asked.get(&id).copied();
        if asked.is_some() && !was_read {
            // It is gone, and another may have taken its place.
            self.stale.extend(visit.parent);
            return;
        }
        let is_spared = |family| scope == Scope::OnScreen && visit.family == family;
        let is_new_here = self.tree.get(id).is_none();
        let may_read = (scope == Scope::All || !visit.around.is_hidden())
            && !(is_new_here && is_spared(Family::OutOfView));
        if is_new_here && may_read && is_spared(Family::Large) {
            // It stands in the tree as a blank that is not drawn, until a probe says otherwise.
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
        let is_suspect =
            self.stale.contains(&id) || (is_shown && (visit.parent_moved || before.0 != Presence::OnScreen));
        if may_read && ((is_suspect && !was_read) || (node.detail < detail && asked < Some(detail))) {
            (node.presence, node.visible) = before;
            pass.to_read.push((visit, detail));
            return;
        }
        if may_read && visit.probe && !is_shown && !was_read {
            pass.to_probe.push(visit);
            return;
        }

        pass.reached.insert(id);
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
        let probe = moved || (was_read && is_shown && self.family_is_suspect(id, pass));
        let children = self.tree.get(id).map_or(&[][..], |node| &node.children);
        let depth = visit.depth + 1;
        let family = match visit.family {
            Family::Large | Family::OutOfView if !is_shown => Family::OutOfView,
            _ if children.len() > SMALL_FAMILY => Family::Large,
            _ => Family::Small,
        };
        let child = |&child: &NodeId| Visit {
            id: child,
            parent: Some(id),
            around: inside,
            depth,
            parent_moved: moved,
            probe,
            family,
        };
        visits.extend(children.iter().rev().map(child));
    }

    fn family_is_suspect(&self, parent: NodeId, pass: &Pass) -> bool {
        let (mut shown, mut away) = (0, 0);
        for child in self.tree.get(parent).map_or(&[][..], |node| &node.children) {
            let Some(node) = self.tree.get(*child) else { return true };
            let has_moved = match pass.readings.get(child) {
                Some(reading) => has_moved(node, reading),
                None => pass.asked.contains_key(child),
            };
            if has_moved {
                return true;
            }
            if node.presence == Presence::OnScreen { shown += 1 } else { away += 1 }
        }
        shown == 0 || away <= SMALL_FAMILY
    }

    /// Tells whether it has moved.
    fn store(&mut self, mut reading: Reading) -> bool {
        let id = reading.id;
        if reading.element.is(States::PASSWORD) {
            deskhand_os::lock(&self.masked.passwords).insert(id);
        }
        if reading.listed != Children::Cut {
            self.stale.remove(&id);
        }
        for (container, item) in &self.grafts {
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
