//! The control, scroller or menu that an element belongs to.

use deskhand_base::Role;
use deskhand_tree::{Node, NodeId, Patterns, Presence, States, Tree};

/// The element itself or its nearest ancestor with that role.
pub fn enclosing(tree: &Tree, id: NodeId, role: Role) -> Option<NodeId> {
    tree.lineage(id).find(|(_, node)| node.element.role == role).map(|(id, _)| id)
}

pub fn scroller(tree: &Tree, id: NodeId) -> Option<NodeId> {
    tree.lineage(id).find(|(_, node)| node.element.supports(Patterns::Scroll)).map(|(id, _)| id)
}

pub fn has_open_menu(tree: &Tree) -> bool {
    tree.active_layer().and_then(|layer| tree.element(layer)).is_some_and(|layer| !layer.is(States::MODAL))
}

pub fn opens_menu(node: &Node) -> bool {
    node.element.role == Role::MenuItem
        && (!node.children.is_empty() || node.element.supports(Patterns::ExpandCollapse))
}

/// A nested item's path, such as `File > Save As`. It is read from the tree, as most submenus open without a click.
pub fn menu_path(tree: &Tree, item: NodeId) -> Option<String> {
    if tree.is_in_document(item) {
        return None;
    }
    let is_item = |node: &Node| node.element.role == Role::MenuItem;
    let mut path: Vec<&Node> =
        tree.ancestors(item).map(|(_, node)| node).filter(|node| is_item(node)).collect();
    if path.is_empty() {
        // On Windows each open menu is a separate root, and the items that opened them are expanded.
        let is_open = |node: &Node| {
            is_item(node) && node.presence == Presence::OnScreen && node.element.is(States::EXPANDED)
        };
        let mut open: Vec<_> = tree.iter().filter(|(id, node)| is_open(node) && *id != item).collect();
        open.sort_by_key(|(id, _)| (enclosing(tree, *id, Role::MenuBar).is_none(), tree.root_of(*id)));
        path = open.into_iter().rev().map(|(_, node)| node).collect();
    }
    let nodes = path.into_iter().rev().chain(tree.get(item));
    let names: Vec<_> = nodes.filter_map(|node| node.element.name.trim().split('\t').next()).collect();
    let is_plain = |name: &&str| !name.is_empty() && !name.contains('>');
    (names.len() > 1 && names.iter().all(is_plain)).then(|| names.join(" > "))
}
