//! The application's last few trees, each with the time at which it had been read.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Instant;

use deskhand_backend::Window;
use deskhand_engine::Observation;
use deskhand_tree::{NodeId, Presence, States, WindowId};

pub type Look = Rc<Observation>;

#[derive(Default)]
pub struct Looks {
    /// Oldest first.
    kept: VecDeque<(Instant, Look)>,
    /// Every field that has been a password field: an application may show one's text on request.
    passwords: Vec<NodeId>,
    /// The last time at which the application could not be read.
    blind: Option<Instant>,
    pub has_closed: bool,
}

impl Looks {
    pub fn add(&mut self, seen: Observation, when: Instant) {
        for (id, node) in seen.tree.iter() {
            if node.element.is(States::PASSWORD) && !self.passwords.contains(&id) {
                self.passwords.push(id);
            }
        }
        self.kept.push_back((when, Rc::new(seen)));
    }

    pub fn go_blind(&mut self, until: Instant) {
        self.blind = Some(until);
    }

    pub fn was_blind_since(&self, time: Instant) -> bool {
        self.blind.is_some_and(|blind| blind >= time)
    }

    pub fn forget_before(&mut self, time: Instant) {
        self.kept.drain(..self.place(time));
    }

    /// The last one that was whole at that time.
    pub fn before(&self, time: Instant) -> Option<&Look> {
        self.since(time).next()
    }

    /// That one, and all after it.
    pub fn since(&self, time: Instant) -> impl DoubleEndedIterator<Item = &Look> + Clone {
        self.kept.iter().skip(self.place(time)).map(|(_, look)| look)
    }

    pub fn latest(&self) -> Option<&Look> {
        self.kept.back().map(|(_, look)| look)
    }

    pub fn is_open(&self, id: WindowId) -> bool {
        !self.has_closed && self.latest().is_some_and(|latest| window_of(latest, id).is_some())
    }

    pub fn is_password(&self, id: NodeId) -> bool {
        self.passwords.contains(&id)
    }

    /// The password fields that are not hidden in that look.
    pub fn passwords_in<'l>(&'l self, look: &'l Look) -> impl Iterator<Item = NodeId> + 'l {
        self.passwords
            .iter()
            .copied()
            .filter(|&id| look.tree.get(id).is_some_and(|node| node.presence != Presence::Hidden))
    }

    fn place(&self, time: Instant) -> usize {
        self.kept.partition_point(|(when, _)| *when <= time).saturating_sub(1)
    }
}

pub fn window_of(look: &Observation, id: WindowId) -> Option<&Window> {
    look.windows.iter().find(|window| window.id == id)
}
