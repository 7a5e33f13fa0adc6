//! Where WPF and Windows Forms report something other than what a person sees.

use deskhand_base::Role;
use deskhand_tree::{Element, Patterns, States};

use super::properties::{
    CONTROL_TYPE, FRAMEWORK, HAS_GRID_ITEM, IS_CONTROL, LEGACY_VALUE, NAME, Parent, VALUE, Value, role,
};

pub const WPF: &str = "WPF";
pub const FORMS: &str = "WinForm";
pub const DATE_PICKER: &str = "sysdatetimepick32";
const EXPANDER_HEADER: &str = "HeaderSite";
/// The value of an empty cell in Windows Forms.
const NULL: &str = "(null)";

pub fn mend(get: &dyn Fn(i32) -> Value, parent: &Parent, element: &mut Element) {
    match element.framework.as_str() {
        WPF => mend_wpf(get, parent, element),
        FORMS => mend_forms(parent, element),
        _ => {}
    }
}

fn mend_wpf(get: &dyn Fn(i32) -> Value, parent: &Parent, element: &mut Element) {
    // `IsOffscreen` alone may mean scrolled away, and a template's visible text is no control either.
    if element.is(States::OFFSCREEN) && get(IS_CONTROL) == Value::Flag(false) {
        element.states |= States::HIDDEN;
    }
    // Only an item knows that its list has scrolled it away.
    if parent.is_offscreen && matches!(parent.role, Role::DataItem | Role::ListItem) {
        element.states |= States::OFFSCREEN;
    }
    match (element.role, element.class_name.as_str()) {
        // Its control type is that of a context menu, whose class is `ContextMenu`.
        (Role::Menu, "Menu") => element.role = Role::MenuBar,
        (Role::Custom, class) if class == "DataGridCell" || element.supports(Patterns::GridItem) => {
            element.role = Role::DataItem;
            // WPF makes up this name for a cell that has no text of its own.
            if element.name.starts_with("Item: ") && element.name.contains(", Column Display Index: ") {
                element.name.clear();
            }
        }
        (Role::DataItem, "DataGridRow" | "ListViewItem") if is_type_name(&element.name) => {
            element.name.clear()
        }
        // It heads no column, and is no cell of its row.
        (Role::HeaderItem, "DataGridRowHeader") => element.role = Role::Header,
        // An expander's header has its name, and is what a person opens.
        (Role::Button, _) if element.automation_id == EXPANDER_HEADER => {
            element.patterns |= Patterns::ExpandCollapse;
            element.states |= if element.is(States::CHECKED) { States::EXPANDED } else { States::COLLAPSED };
            element.states -= States::CHECKED;
        }
        // The cell of a list view's column that has no template.
        (Role::Text, _) if element.supports(Patterns::GridItem) => element.role = Role::DataItem,
        // A caption keeps the mark of its access key.
        (Role::Text, _) if element.name.replacen('_', "", 1) == parent.name => {
            element.name = parent.name.into()
        }
        _ => {}
    }
}

fn mend_forms(parent: &Parent, element: &mut Element) {
    match element.role {
        // A grid's rows have no role. The value of one joins its cells' values, and the row of titles repeats its name.
        Role::Unknown | Role::Custom if parent.is_grid => {
            let holds_titles = element.value.take().is_some_and(|value| value == element.name);
            element.role = if holds_titles { Role::Header } else { Role::DataItem };
            element.states -= States::EDITABLE;
        }
        // The corner beside the titles has no value.
        Role::Header if parent.role == Role::Header && element.value.take().is_some() => {
            element.role = Role::HeaderItem
        }
        // A cell is named by its place and its column's order, such as "Title Row 2, Not sorted.", and not by its text.
        Role::DataItem | Role::Edit | Role::ComboBox if element.supports(Patterns::GridItem) => {
            let place = std::mem::replace(&mut element.name, element.value.clone().unwrap_or_default());
            let without_order = place.strip_suffix('.').and_then(|sentence| sentence.rsplit_once(", "));
            element.label = without_order.map_or(place.as_str(), |(place, _)| place).to_owned();
            element.role = Role::DataItem;
            element.states -= States::READONLY;
        }
        // As a cell it has a place among the others, and keeps its tick.
        Role::CheckBox if element.supports(Patterns::GridItem) => element.role = Role::DataItem,
        // The panel around a cell's editor claims the editor's focus.
        Role::Pane if parent.is_grid => element.states -= States::FOCUSED,
        // The value of a checked list's item repeats its tick.
        Role::CheckBox if parent.role == Role::List => element.value = None,
        // A list gives no place to an item that is scrolled away, and may not call it off screen.
        Role::ListItem | Role::TreeItem if element.bounds.is_none() => element.states |= States::OFFSCREEN,
        _ => {}
    }
}

/// The text of a cell of WPF that has none of its own, from the elements of its template.
pub fn text_of_template<'e>(parts: impl Iterator<Item = &'e Element> + Clone) -> Option<String> {
    let parts = parts.filter(|part| !part.is(States::HIDDEN));
    let holds_text = |part: &&Element| matches!(part.role, Role::Edit | Role::ComboBox);
    if let Some(value) = parts.clone().filter(holds_text).find_map(|field| field.value.clone()) {
        return Some(value);
    }
    let texts = parts.clone().filter(|part| part.role == Role::Text && !part.name.is_empty());
    let text = texts.map(|part| part.name.as_str()).collect::<Vec<_>>().join(" ");
    // In the words of a grid's own column of check boxes.
    let tick = |part: &Element| if part.is(States::CHECKED) { "True" } else { "False" }.to_owned();
    let mut boxes = parts.filter(|part| part.role == Role::CheckBox && !part.is(States::MIXED));
    Some(text).filter(|text| !text.is_empty()).or_else(|| boxes.next().map(tick))
}

/// Whether it looks like `Shop.Customer`, which is what an object gives as its text by default.
pub fn is_type_name(name: &str) -> bool {
    let plain = name.split_once('`').map_or(name, |(plain, _)| plain);
    let is_identifier = |part: &str| {
        part.starts_with(char::is_alphabetic) && part.chars().all(|it| it.is_alphanumeric() || it == '_')
    };
    plain.rsplit_once(['.', '+']).is_some_and(|(_, last)| last.starts_with(char::is_uppercase))
        && plain.split(['.', '+']).all(is_identifier)
}

/// Windows Forms has a word for the value of a grid's empty cell.
pub fn stands_for_empty(get: &dyn Fn(i32) -> Value, value: &str) -> bool {
    let is_cell = || role(get(CONTROL_TYPE)) == Role::DataItem || get(HAS_GRID_ITEM) == Value::Flag(true);
    value == NULL && is_cell() && get(FRAMEWORK).text().as_deref() == Some(FORMS)
}

/// Whether a grid's last row is the one in which a person enters a new item.
pub fn is_new_row(row: &dyn Fn(i32) -> Value, cell: &dyn Fn(i32) -> Value) -> bool {
    match row(FRAMEWORK).text().as_deref() {
        Some(WPF) => row(NAME).text().is_some_and(|name| name.ends_with("NewItemPlaceholder}")),
        // Its value is a phrase in the user's language, such as "(Create New)". Any other row's joins its cells' values.
        Some(FORMS) => row(VALUE).text().or(row(LEGACY_VALUE).text()).zip(cell(VALUE).text()).is_some_and(
            |(all, own)| {
                all.starts_with('(') && all.ends_with(')') && !all.contains(';') && !all.contains(&own)
            },
        ),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_type_s_name_is_told_from_text() {
        for name in ["Shop.Customer", "Form+Town", "System.Tuple`2[System.String,System.Int32]"] {
            assert!(super::is_type_name(name), "{name}");
        }
        for text in ["Customer", "notes.txt", "St. Olav", "1.5", "Ctrl+1", ""] {
            assert!(!super::is_type_name(text), "{text}");
        }
    }
}
