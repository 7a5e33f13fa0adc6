//! What a tree leaves out: the items that virtual containers keep out of view, and the ends of long texts.

use deskhand_base::{Role, limits};

use crate::cell::Address;
use crate::{Children, Element, Node, NodeId, Patterns, Presence, Tree};

impl Tree {
    /// The containers that list only what is in view and are not hidden, in tree order, under `top` or in every window.
    pub fn virtual_containers(&self, top: Option<NodeId>) -> Vec<NodeId> {
        let tops = top.as_ref().map_or(self.roots(), std::slice::from_ref);
        let nodes = tops.iter().flat_map(|&top| self.subtree(top));
        let is_virtual = |node: &Node| node.listed == Children::InView && node.presence != Presence::Hidden;
        nodes.filter(|(_, node)| is_virtual(node)).map(|(id, _)| id).collect()
    }

    /// The elements in a container's rows, without its headers and scroll bars.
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

    /// The rows that a container has prepared but does not draw. They count as hidden, since they are unordered and are
    /// soon reused for other content.
    pub fn spare_rows(&self, container: NodeId) -> Vec<NodeId> {
        let is_spare = |node: &Node| {
            node.presence == Presence::Hidden && node.element.supports(Patterns::VirtualizedItem)
        };
        self.subtree(container).filter(|(_, node)| is_spare(node)).map(|(id, _)| id).collect()
    }

    /// Whether the element is a cell that is named only by its address, such as `A1`, with its content in its children.
    pub fn is_named_by_place(&self, id: NodeId) -> bool {
        self.get(id).is_some_and(|node| !node.children.is_empty() && node.element.is_named_by_place())
    }
}

impl Element {
    /// Whether the element's text may have been truncated. A web page counts the limit in UTF-16 units.
    pub fn may_be_cut(&self) -> bool {
        let text = self.text();
        text.len() >= limits::VALUE_CHARS && text.encode_utf16().nth(limits::VALUE_CHARS - 1).is_some()
    }

    /// Whether the element is a cell that has an address as its name, and no value.
    pub fn is_named_by_place(&self) -> bool {
        self.role == Role::DataItem && self.value.is_none() && Address::parse(&self.name).is_some()
    }
}
