//! What a tree leaves out: the items that virtual containers keep out of view, and the ends of long texts.

use deskhand_base::{Role, limits};

use crate::cell::Address;
use crate::{Children, Element, Node, NodeId, Patterns, Presence, Tree};

impl Tree {
    /// Those that list only what is in view and are not hidden, in tree order: under `top`, or in every window.
    pub fn virtual_containers(&self, top: Option<NodeId>) -> Vec<NodeId> {
        let tops = top.as_ref().map_or(self.roots(), std::slice::from_ref);
        let nodes = tops.iter().flat_map(|&top| self.subtree(top));
        let is_virtual = |node: &Node| node.listed == Children::InView && node.presence != Presence::Hidden;
        nodes.filter(|(_, node)| is_virtual(node)).map(|(id, _)| id).collect()
    }

    /// What is in the rows of a container, without its headers and scroll bars.
    pub fn row_content(&self, container: NodeId) -> impl Iterator<Item = (NodeId, &Node)> {
        let is_frame = |role: Role| matches!(role, Role::ScrollBar | Role::Header | Role::HeaderItem);
        let mut stack: Vec<_> = self.children(container).rev().collect();
        std::iter::from_fn(move || {
            loop {
                let (id, node) = stack.pop()?;
                if node.presence != Presence::Hidden && !is_frame(node.element.role) {
                    stack.extend(self.children(id).rev());
                    return Some((id, node));
                }
            }
        })
    }

    /// The rows that a container has made ready and does not draw yet. They count as hidden, since they are in no
    /// order and are soon given other content.
    pub fn spare_rows(&self, container: NodeId) -> Vec<NodeId> {
        let is_spare = |node: &Node| {
            node.presence == Presence::Hidden && node.element.supports(Patterns::VirtualizedItem)
        };
        self.subtree(container).filter(|(_, node)| is_spare(node)).map(|(id, _)| id).collect()
    }

    /// Whether it is a cell whose name is only its place, such as `A1`, and whose content is in its children.
    pub fn is_named_by_place(&self, id: NodeId) -> bool {
        self.get(id).is_some_and(|node| !node.children.is_empty() && node.element.is_named_by_place())
    }
}

impl Element {
    /// Whether its text may go on beyond what it holds. A page counts the limit in UTF-16 units.
    pub fn may_be_cut(&self) -> bool {
        let text = self.text();
        text.len() >= limits::VALUE_CHARS && text.encode_utf16().nth(limits::VALUE_CHARS - 1).is_some()
    }

    /// Whether it is a cell with an address for a name, and no value.
    pub fn is_named_by_place(&self) -> bool {
        self.role == Role::DataItem && self.value.is_none() && Address::parse(&self.name).is_some()
    }
}
