//! The element at a point, by geometry alone.

use deskhand_backend::{Window, WindowKind};
use deskhand_base::{Point, Rect, Role};
use deskhand_tree::{Node, NodeId, Presence, Tree};

/// The first of `windows` that would get a click at the point.
pub fn topmost(windows: &[Window], at: Point) -> Option<&Window> {
    windows
        .iter()
        .find(|window| window.kind != WindowKind::ToolTip && !window.minimized && window.bounds.contains(at))
}

/// The control of `window` at the point, or else the innermost element there.
pub fn element_at(tree: &Tree, window: &Window, at: Point) -> Option<NodeId> {
    innermost(tree, window, at).map(|id| control_of(tree, id).unwrap_or(id))
}

fn innermost(tree: &Tree, window: &Window, at: Point) -> Option<NodeId> {
    let is_there = |node: &Node| {
        node.presence == Presence::OnScreen && node.visible.is_some_and(|area| area.contains(at))
    };
    let layer = tree.active_layer();
    let is_in_layer = |id| layer.is_some_and(|layer| tree.is_within(id, layer));
    let is_its_own = |id| tree.element(tree.root_of(id)).is_some_and(|root| root.window == Some(window.id));
    // A pop-up's items are often children of its opener, in the tree of the window beneath it.
    let is_in_popup = |id: NodeId, node: &Node| {
        let is_listed = || {
            tree.ancestors(id)
                .any(|(_, above)| matches!(above.element.role, Role::Menu | Role::MenuItem | Role::ComboBox))
        };
        is_its_own(id)
            || (node.visible.is_some_and(|area| window.bounds.contains(area.center()))
                && (is_in_layer(id) || is_listed()))
    };
    let content = tree.content_of_popup(window.bounds);
    let belongs = |id, node| match (window.kind, content) {
        (WindowKind::Popup, Some(content)) => tree.is_within(id, content),
        (WindowKind::Popup, None) => is_in_popup(id, node),
        _ => is_its_own(id),
    };
    let there: Vec<(NodeId, &Node)> =
        tree.iter().filter(|&(id, node)| is_there(node) && belongs(id, node)).collect();
    let holds_next =
        |index: usize| there.get(index + 1).is_some_and(|(next, _)| tree.is_within(*next, there[index].0));
    let leaves = there.iter().enumerate().filter(|(index, _)| !holds_next(*index)).map(|(_, leaf)| leaf);
    // A tie goes to the last element, because later elements are drawn on top.
    let rank = |(id, node): &&(NodeId, &Node)| {
        (is_in_layer(*id), control_of(tree, *id).is_some(), -node.visible.map_or(0, Rect::area))
    };
    leaves.max_by_key(rank).map(|(id, _)| *id)
}

/// The element if it is a control, or else the control whose image or caption it is.
fn control_of(tree: &Tree, id: NodeId) -> Option<NodeId> {
    for (above, node) in tree.lineage(id) {
        // In GTK a tab's whole page is a child of the tab.
        let is_around = node.element.role != Role::TabItem || above == id || encloses(tree, above, id);
        match node.element.role {
            _ if node.element.is_control() => return is_around.then_some(above),
            Role::Document | Role::Window | Role::ScrollBar | Role::Menu => return None,
            _ => {}
        }
    }
    None
}

fn encloses(tree: &Tree, outer: NodeId, inner: NodeId) -> bool {
    let bounds = |id| tree.element(id)?.bounds;
    bounds(outer).zip(bounds(inner)).is_some_and(|(outer, inner)| outer.contains(inner.center()))
}
