//! The element at a point, with its ancestors.

use deskhand_base::{ErrorType, Point, Result, limits};
use deskhand_os::lock;
use deskhand_tree::NodeId;

use super::element::UiElement;
use super::reader::{Reader, is_other_window};
use super::registry::{self, Place};
use super::worker::Call;

impl Reader {
    pub fn element_at(&mut self, root: NodeId, point: Point, call: &Call) -> Result<Vec<NodeId>> {
        let hit = self.client.element_at(point)?;
        self.path_to_root(hit, root, call)
    }

    /// `hit` and its ancestors, up to `root`.
    pub fn path_to_root(&mut self, hit: UiElement, root: NodeId, call: &Call) -> Result<Vec<NodeId>> {
        let window = self.registry.entry(root)?.window;
        let (mut path, mut next) = (Vec::new(), Some(hit));
        // An element with no runtime id could not be matched with the tree's.
        while let Some(element) = next.filter(|element| registry::runtime_id(element).is_some()) {
            call.check()?;
            if let Some(known) = self.known_path(&element, root) {
                let below = path
                    .into_iter()
                    .map(|element| self.registry.register(element, root, Place::Found, window));
                return Ok(below.chain(known).collect());
            }
            if is_other_window(&element, window) || path.len() == limits::TREE_DEPTH {
                break;
            }
            next = self.client.parent(&element)?;
            path.push(element);
        }
        Err(ErrorType::PatternNotSupported.because("The hit test named no element of this window."))
    }

    /// The same path from the last read, which takes no call.
    fn known_path(&self, element: &UiElement, root: NodeId) -> Option<Vec<NodeId>> {
        let identities = lock(&self.registry.identities);
        let above = |&id: &NodeId| identities.parent(id).filter(|_| id != root);
        let path: Vec<_> =
            std::iter::successors(identities.find(element), above).take(limits::TREE_DEPTH).collect();
        (path.last() == Some(&root)).then_some(path)
    }
}
