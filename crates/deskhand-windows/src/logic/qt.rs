//! Where Qt's widgets report something other than what a person sees.

use deskhand_base::{Rect, Role};
use deskhand_tree::{Element, Patterns, States};

use super::properties::Parent;

pub const QT: &str = "Qt";
const EDITORS: [&str; 3] = ["QTextEdit", "QPlainTextEdit", "QTextBrowser"];

pub fn mend(parent: &Parent, element: &mut Element) {
    if element.framework != QT {
        return;
    }
    let has_no_place = element.bounds.is_none();
    match element.role {
        // Its value is writable, but only the field in it takes text.
        Role::ComboBox => element.states -= States::EDITABLE,
        // A closed list has no place, while its items have one.
        Role::List if parent.role == Role::ComboBox && has_no_place => element.states |= States::HIDDEN,
        Role::Header if parent.is_grid => {
            element.role = Role::HeaderItem;
            element.states.set(States::HIDDEN, has_no_place);
        }
        // A cell that is scrolled away has a place, and one of a hidden row or column has none.
        Role::DataItem if has_no_place => element.states |= States::HIDDEN,
        // Qt 5 calls the current tab focused, wherever the focus is.
        Role::TabItem if element.is(States::FOCUSED) && !element.supports(Patterns::SelectionItem) => {
            element.states = (element.states - States::FOCUSED) | States::SELECTED;
        }
        Role::Edit if EDITORS.contains(&element.class_name.as_str()) => element.states |= States::MULTILINE,
        _ => {}
    }
    if element.role.holds_items() {
        // The value repeats the name.
        element.value = None;
        element.patterns |= Patterns::Scroll;
    }
}

/// Whether setting this text as a value could turn it into formatting.
pub fn reads_as_html(class_name: &str, text: &str) -> bool {
    class_name == "QTextEdit" && (text.contains('<') || text.contains("&lt;"))
}

/// Whether a container is the viewport of a scroll area. Qt has no Scroll pattern.
pub fn overflows(container: &Element, children: &[Rect]) -> bool {
    let is_plain =
        container.framework == QT && matches!(container.role, Role::Group | Role::Pane | Role::Custom);
    is_plain && container.bounds.is_some_and(|own| children.iter().any(|child| !own.encloses(*child)))
}

/// Whether a view may have items that it does not list. Qt lists those in view, so a view with room for one more has
/// them all.
pub fn may_have_more(view: &Element, children: &[Rect]) -> bool {
    let is_full = |own: Rect| children.iter().any(|item| item.bottom() + item.height > own.bottom());
    view.framework == QT && view.role.holds_items() && view.bounds.is_some_and(is_full)
}
