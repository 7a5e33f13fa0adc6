//! Where WPF and Windows Forms report something other than what a person sees.

use deskhand_base::Role;
use deskhand_tree::{Element, Patterns, States};

use super::properties::{CLASS_NAME, CONTROL_TYPE, FRAMEWORK, HAS_GRID_ITEM, IS_CONTROL, Value, role};

const EXPANDER_HEADER: &str = "HeaderSite";

pub fn mend_wpf(get: &dyn Fn(i32) -> Value, element: &mut Element) {
    if get(FRAMEWORK).text().as_deref() != Some("WPF") {
        return;
    }
    // `IsOffscreen` alone may mean scrolled away, and a template's visible text is no control either.
    if element.is(States::OFFSCREEN) && get(IS_CONTROL) == Value::Flag(false) {
        element.states |= States::HIDDEN;
    }
    match element.role {
        // Its control type is that of a context menu, whose class is `ContextMenu`.
        Role::Menu if get(CLASS_NAME).text().as_deref() == Some("Menu") => element.role = Role::MenuBar,
        // The name that WPF makes up for a grid's cell that has no text of its own.
        Role::Custom
            if element.name.starts_with("Item: ") && element.name.contains(", Column Display Index: ") =>
        {
            element.name.clear();
        }
        // An expander's header has its name, and is what a person opens.
        Role::Button if element.automation_id == EXPANDER_HEADER => {
            element.patterns |= Patterns::ExpandCollapse;
            element.states |= if element.is(States::CHECKED) { States::EXPANDED } else { States::COLLAPSED };
        }
        _ => {}
    }
}

/// Windows Forms has a word for the value of a grid's empty cell.
pub fn stands_for_empty(get: &dyn Fn(i32) -> Value, value: &str) -> bool {
    let is_cell = || role(get(CONTROL_TYPE)) == Role::DataItem || get(HAS_GRID_ITEM) == Value::Flag(true);
    value == "(null)" && is_cell() && get(FRAMEWORK).text().as_deref() == Some("WinForm")
}
