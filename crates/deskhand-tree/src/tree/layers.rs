//! Open pop-ups and modal dialogs: the parts of a tree that take input before the rest.

use deskhand_base::{Rect, Role};

use crate::{Node, NodeId, Presence, States, Tree};

impl Tree {
    /// The open pop-up menu, else the modal dialog. If a toolkit puts a menu's items directly under the item that opens
    /// the menu, this returns that item.
    pub fn active_layer(&self) -> Option<NodeId> {
        self.layers().pop()
    }

    /// The element that fills the pop-up window with these bounds, where the backend knows it.
    pub fn content_of_popup(&self, window: Rect) -> Option<NodeId> {
        let fills = |node: &Node| node.presence == Presence::OnScreen && node.element.clip == Some(window);
        self.iter().find(|(_, node)| fills(node)).map(|(id, _)| id)
    }

    /// Modal dialogs and then pop-ups, each from the bottom to the top.
    pub(crate) fn layers(&self) -> Vec<NodeId> {
        let (mut dialogs, mut popups) = (Vec::new(), Vec::new());
        let roots = self.roots().iter().rev().filter_map(|&id| Some((id, self.get(id)?, false)));
        let mut stack: Vec<_> = roots.collect();
        while let Some((id, node, in_page)) = stack.pop() {
            if node.presence != Presence::OnScreen {
                continue;
            }
            if self.is_open_popup(id, node, in_page) {
                popups.push(id);
            } else if node.element.is(States::MODAL) {
                dialogs.push(id);
            }
            let in_page = in_page || node.element.role == Role::Document;
            stack.extend(self.children(id).rev().map(|(child, node)| (child, node, in_page)));
        }
        dialogs.append(&mut popups);
        dialogs
    }

    fn is_open_popup(&self, id: NodeId, node: &Node, in_page: bool) -> bool {
        let shows = |wanted: fn(Role) -> bool| {
            self.children(id)
                .any(|(_, child)| child.presence == Presence::OnScreen && wanted(child.element.role))
        };
        let parent = node.parent.and_then(|parent| self.element(parent));
        match node.element.role {
            // Pages also give these roles to navigation that is always shown.
            Role::Menu | Role::MenuItem if in_page => {
                shows(|role| role == Role::MenuItem)
                    && (parent.is_some_and(|opener| opener.is(States::EXPANDED))
                        || (self.subtree(id).any(|(_, inner)| inner.element.is(States::FOCUSED))
                            && !self.has_own_room(id, node)))
            }
            Role::Menu => shows(|_| true),
            Role::MenuItem => shows(|role| role == Role::MenuItem),
            Role::List => {
                parent.is_none_or(|parent| parent.role == Role::ComboBox && parent.is(States::EXPANDED))
                    && shows(|_| true)
            }
            _ => false,
        }
    }

    /// Whether a menu lies beside all else on its page, as a sidebar does.
    fn has_own_room(&self, menu: NodeId, node: &Node) -> bool {
        let page = self.ancestors(menu).find(|(_, above)| above.element.role == Role::Document);
        let Some(((page, _), own)) = page.zip(node.visible) else { return false };
        let is_content = |node: &Node| {
            node.children.is_empty() && (node.element.is_control() || !node.element.text().is_empty())
        };
        let mut others =
            self.subtree(page).filter(|(id, other)| is_content(other) && !self.is_within(*id, menu));
        !others.any(|(_, other)| other.visible.is_some_and(|area| area.intersection(own).is_some()))
    }
}

#[cfg(test)]
mod tests {
    use crate::NodeId;
    use crate::literal::tree;

    #[test]
    fn an_open_menu_is_above_a_modal_dialog() {
        let closed = "Window|Main\nWindow|Ask|modal\n  MenuItem|File\n    MenuItem|Save|offscreen";
        assert_eq!(tree(closed).active_layer(), Some(NodeId(2)));
        assert_eq!(tree(&closed.replace("|offscreen", "")).active_layer(), Some(NodeId(3)));
        assert_eq!(tree("Window|Main\nMenu\n  MenuItem|Copy").active_layer(), Some(NodeId(2)));
    }

    #[test]
    fn a_page_s_permanent_menu_is_no_layer() {
        let page = "Window\n  Document\n    Menu\n      MenuItem|Home";
        assert_eq!(tree(page).active_layer(), None);
        assert_eq!(tree(&format!("{page}|focused")).active_layer(), Some(NodeId(3)));
        let with_button_at = |x: i32| {
            let sidebar = "Window\n Document\n  Menu||at=0,0,90,90\n   MenuItem|Home|focused";
            tree(&format!("{sidebar}\n  Button|Go|at={x},0,50,20")).active_layer()
        };
        assert_eq!([with_button_at(100), with_button_at(50)], [None, Some(NodeId(3))]);
    }
}
