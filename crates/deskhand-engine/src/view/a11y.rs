//! Faults that keep people who use a screen reader or only a keyboard from operating an application.

use deskhand_base::{Role, text};
use deskhand_tree::{Node, NodeId, Presence, States, Tree};
use rustc_hash::FxHashSet;

/// The greatest distance from a window's corner to its own buttons. The corner may be that of its shadow.
const CORNER: u32 = 64;

/// Each fault as a phrase, in tree order. Hidden elements are not judged.
pub fn findings(tree: &Tree) -> Vec<(NodeId, String)> {
    let mut findings = Vec::new();
    let mut ids = FxHashSet::default();
    for (id, node) in tree.iter().filter(|(_, node)| node.presence != Presence::Hidden) {
        let element = &node.element;
        // Rows and cells are content, and the parts of a compound control are reached through it.
        if element.is_control() && !element.role.is_item() && !is_part_of_control(tree, id) {
            if !has_name(tree, id, node) {
                findings.push((id, "has no name".into()));
            }
            if !element.is(States::DISABLED)
                && !keyboard_reaches(tree, id, node)
                && !is_window_button(tree, node)
            {
                findings.push((id, "cannot be reached by the keyboard".into()));
            }
        }
        if element.is_bare_clickable() && !is_part_of_control(tree, id) {
            findings.push((id, "can be clicked or dragged, and has no role or name".into()));
        }
        if !element.automation_id.is_empty()
            && !ids.insert((id_scope(tree, id, node), &element.automation_id))
        {
            findings.push((id, format!("repeats the id {}", text::excerpt(&element.automation_id, 80))));
        }
    }
    findings
}

fn is_part_of_control(tree: &Tree, id: NodeId) -> bool {
    use Role::*;
    let is_compound =
        |role| matches!(role, ComboBox | Spinner | SplitButton | Slider | ScrollBar | TitleBar | Button);
    tree.ancestors(id).any(|(_, above)| is_compound(above.element.role))
}

/// Minimise, maximise and close in a header bar, which have the window manager's shortcuts. Toolkits give them no
/// role of their own and translate their names, so they are known by their place: a small box in a top corner.
fn is_window_button(tree: &Tree, node: &Node) -> bool {
    let placed = |id: NodeId| tree.element(id).and_then(|element| Some((element.role, element.bounds?)));
    let is_button = node.element.role == Role::Button;
    let Some(parent) = node.parent.filter(|&it| is_button && !tree.is_in_document(it)) else { return false };
    let Some((Role::Group | Role::Pane, group)) = placed(parent) else { return false };
    let Some((_, window)) = placed(tree.root_of(parent)) else { return false };
    let is_near = |one: i32, other: i32| one.abs_diff(other) <= CORNER;
    let fits = |part: &Node| {
        matches!(part.element.role, Role::Button | Role::Separator | Role::Image)
            && !part.element.is(States::FOCUSABLE)
            && part.element.bounds.is_none_or(|bounds| bounds.width <= group.height)
    };
    is_near(group.y, window.y)
        && (is_near(group.x, window.x) || is_near(group.right(), window.right()))
        && tree.children(parent).filter(|(_, part)| part.element.role == Role::Button).count() <= 3
        && tree.children(parent).all(|(_, part)| fits(part))
}

/// A screen reader reads the text inside an unnamed button, but a field's content is no name.
fn has_name(tree: &Tree, id: NodeId, node: &Node) -> bool {
    let element = &node.element;
    let is_field = element.is(States::EDITABLE) || matches!(element.role, Role::Edit | Role::ComboBox);
    !text::is_blank(&element.name)
        || !text::is_blank(&element.label)
        || (!is_field && tree.subtree(id).any(|(_, inner)| !text::is_blank(&inner.element.name)))
}

fn keyboard_reaches(tree: &Tree, id: NodeId, node: &Node) -> bool {
    let takes_focus = |node: &Node| node.element.states.intersects(States::FOCUSABLE | States::FOCUSED);
    match (node.element.role, node.parent) {
        (Role::MenuItem | Role::HeaderItem, _) => true,
        // GTK gives the focus to a button inside, which it does not show.
        (Role::ComboBox, _) => true,
        // One of the group takes the focus, and arrow keys lead to the rest.
        (Role::TabItem | Role::RadioButton, Some(group)) => {
            tree.get(group).is_some_and(takes_focus)
                || tree.children(group).any(|(_, peer)| takes_focus(peer))
        }
        _ => tree.subtree(id).any(|(_, inner)| takes_focus(inner)),
    }
}

/// An id must be unique in a web page, and elsewhere only among siblings.
fn id_scope(tree: &Tree, id: NodeId, node: &Node) -> Option<NodeId> {
    let page = tree.ancestors(id).find(|(_, above)| above.element.role == Role::Document);
    page.map(|(page, _)| page).or(node.parent).or(Some(id))
}

#[cfg(test)]
mod tests {
    use deskhand_tree::literal::tree;

    use super::*;

    #[test]
    fn only_real_faults_are_found() {
        let window = tree(
            "Window
               Button||focusable
               Button||focusable|id=a
                 Text|Go|id=a
               Edit||label=Name|focusable|id=a
               Hyperlink|Help
               Button|Off|disabled
               Button||hidden
               ComboBox|Size
                 Button||focusable
               Tab||focusable
                 TabItem|General
               Document
                 Group||id=b
                   Text|Inner|id=b",
        );
        let found: Vec<_> =
            findings(&window).into_iter().map(|(id, fault)| format!("{} {fault}", id.0)).collect();
        let wanted = [
            "2 has no name",
            "5 repeats the id \"a\"",
            "6 cannot be reached by the keyboard",
            "15 repeats the id \"b\"",
        ];
        assert_eq!(found, wanted);
    }
}
