//! The composite id of an element, which needs no daemon to remember it.

use std::fmt;

use deskhand_base::{Role, text};

use super::roles;
use crate::{NodeId, Presence, Tree, WindowId};

/// A longer name is cut, so that the id stays within the limit on selectors.
const NAME_CHARS: usize = 100;

/// `window:0x1a|path:3.2.5|name:Install|type:Button`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ElementId {
    /// 0 where the backend could not tell which window shows the element.
    pub window: WindowId,
    /// The child indexes from the root down to the element, counted from 0.
    path: Vec<usize>,
    name: String,
    role: Role,
}

impl ElementId {
    pub fn of(tree: &Tree, id: NodeId) -> Self {
        let mut path = Vec::new();
        let mut top = id;
        for (parent, node) in tree.ancestors(id) {
            path.push(node.children.iter().position(|&child| child == top).unwrap_or_default());
            top = parent;
        }
        path.reverse();
        let (name, role) =
            tree.element(id).map(|element| (short(&element.name), element.role)).unwrap_or_default();
        Self { window: window_of(tree, top), path, name: name.to_owned(), role }
    }

    /// Returns the element at the path, if it has the same role and name. Otherwise returns the window's only such
    /// element, if it has only moved among its siblings: anywhere else it could belong to another row.
    pub fn find(&self, tree: &Tree) -> Option<NodeId> {
        let roots = || tree.roots().iter().copied().filter(|&root| window_of(tree, root) == self.window);
        let is_alike = |&id: &NodeId| {
            tree.element(id)
                .is_some_and(|element| element.role == self.role && short(&element.name) == self.name)
        };
        let follow = |root: NodeId, path: &[usize]| {
            path.iter().try_fold(root, |id, &place| tree.get(id)?.children.get(place).copied())
        };
        only(roots().filter_map(|root| follow(root, &self.path)).filter(is_alike)).or_else(|| {
            let (_, above) = self.path.split_last().filter(|_| !self.name.is_empty())?;
            let shown = roots()
                .flat_map(|root| tree.subtree(root))
                .filter(|(_, node)| node.presence != Presence::Hidden);
            let moved = only(shown.map(|(id, _)| id).filter(is_alike))?;
            (tree.get(moved)?.parent == Some(follow(tree.root_of(moved), above)?)).then_some(moved)
        })
    }

    pub(super) fn parse(source: &str) -> Option<Self> {
        let (window, rest) = source.strip_prefix("window:0x")?.split_once("|path:")?;
        let (path, rest) = rest.split_once("|name:")?;
        let (name, role) = rest.rsplit_once("|type:")?;
        Some(Self {
            window: WindowId(u64::from_str_radix(window, 16).ok()?),
            path: path.split_terminator('.').map(|place| place.parse().ok()).collect::<Option<_>>()?,
            name: if name.starts_with('"') { serde_json::from_str(name).ok()? } else { name.to_owned() },
            role: roles::named(role)??,
        })
    }
}

impl fmt::Display for ElementId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path: Vec<_> = self.path.iter().map(usize::to_string).collect();
        let is_plain = !self.name.starts_with('"') && !self.name.contains(text::is_unsafe);
        let name = if is_plain { self.name.clone() } else { text::quote(&self.name) };
        write!(f, "window:{}|path:{}|name:{name}|type:{}", self.window, path.join("."), self.role)
    }
}

fn window_of(tree: &Tree, root: NodeId) -> WindowId {
    tree.element(root).and_then(|element| element.window).unwrap_or_default()
}

fn short(name: &str) -> &str {
    text::cut(name.trim(), NAME_CHARS)
}

fn only(mut ids: impl Iterator<Item = NodeId>) -> Option<NodeId> {
    ids.next().filter(|_| ids.next().is_none())
}
