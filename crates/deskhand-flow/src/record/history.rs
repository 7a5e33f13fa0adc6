//! The application's recent trees, each with the time at which reading it finished.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Instant;

use deskhand_backend::Window;
use deskhand_engine::Observation;
use deskhand_tree::{NodeId, Presence, States, WindowId};

pub type Snapshot = Rc<Observation>;

#[derive(Default)]
pub struct History {
    /// Oldest first.
    kept: VecDeque<(Instant, Snapshot)>,
    /// Every field that has ever been a password field, because an application may reveal one's text.
    passwords: Vec<NodeId>,
    /// The last time at which the application could not be read.
    pub last_unreadable: Option<Instant>,
    pub has_closed: bool,
}

impl History {
    pub fn add(&mut self, seen: Observation, when: Instant) {
        for (id, node) in seen.tree.iter() {
            if node.element.is(States::PASSWORD) && !self.passwords.contains(&id) {
                self.passwords.push(id);
            }
        }
        self.kept.push_back((when, Rc::new(seen)));
    }

    pub fn forget_before(&mut self, time: Instant) {
        self.kept.drain(..self.index(time));
    }

    /// The last snapshot that was complete at that time.
    pub fn before(&self, time: Instant) -> Option<&Snapshot> {
        self.since(time).next()
    }

    /// The snapshot that `before` returns, and all later ones.
    pub fn since(&self, time: Instant) -> impl DoubleEndedIterator<Item = &Snapshot> + Clone {
        self.kept.iter().skip(self.index(time)).map(|(_, seen)| seen)
    }

    pub fn latest(&self) -> Option<&Snapshot> {
        self.kept.back().map(|(_, seen)| seen)
    }

    pub fn is_open(&self, id: WindowId) -> bool {
        !self.has_closed && self.latest().is_some_and(|latest| window_of(latest, id).is_some())
    }

    pub fn is_password(&self, id: NodeId) -> bool {
        self.passwords.contains(&id)
    }

    /// The password fields that are not hidden in the snapshot.
    pub fn passwords_in<'l>(&'l self, seen: &'l Snapshot) -> impl Iterator<Item = NodeId> + 'l {
        let is_shown = |id: &NodeId| seen.tree.get(*id).is_some_and(|node| node.presence != Presence::Hidden);
        self.passwords.iter().copied().filter(is_shown)
    }

    pub fn focused_password(&self, seen: &Snapshot) -> Option<NodeId> {
        self.passwords_in(seen).find(|&id| is_focused(seen, id))
    }

    fn index(&self, time: Instant) -> usize {
        self.kept.partition_point(|(when, _)| *when <= time).saturating_sub(1)
    }
}

pub fn is_focused(seen: &Snapshot, id: NodeId) -> bool {
    seen.tree.element(id).is_some_and(|element| element.is(States::FOCUSED))
}

pub fn window_of(seen: &Observation, id: WindowId) -> Option<&Window> {
    seen.windows.iter().find(|window| window.id == id)
}
