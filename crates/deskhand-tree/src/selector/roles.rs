//! The names of roles, and which roles look alike to a person.

use deskhand_base::Role;

use crate::{Element, Node, Patterns, States};

/// `None` is any role.
const ALIASES: &[(&str, Option<Role>)] = &[
    ("TextBox", Some(Role::Edit)),
    ("TextBlock", Some(Role::Text)),
    ("Label", Some(Role::Text)),
    ("Toggle", Some(Role::Button)),
    ("Link", Some(Role::Hyperlink)),
    ("Dropdown", Some(Role::ComboBox)),
    ("Row", Some(Role::DataItem)),
    ("Cell", Some(Role::DataItem)),
    ("Dialog", Some(Role::Window)),
    ("Any", None),
    ("*", None),
];

pub fn spellings() -> impl Iterator<Item = (&'static str, Option<Role>)> {
    Role::ALL.iter().map(|&role| (role.name(), Some(role))).chain(ALIASES.iter().copied())
}

/// `Some(None)` for a word that means any role.
pub fn named(word: &str) -> Option<Option<Role>> {
    spellings().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|(_, role)| role)
}

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RoleFit {
    Same,
    Near,
}

pub fn fit(wanted: Option<Role>, node: &Node) -> Option<RoleFit> {
    match wanted {
        Some(wanted) if wanted != node.element.role => is_near(wanted, node).then_some(RoleFit::Near),
        _ => Some(RoleFit::Same),
    }
}

fn is_near(wanted: Role, node: &Node) -> bool {
    use Role::*;
    let element = &node.element;
    match (wanted, element.role) {
        (Button, SplitButton) | (Edit, Spinner) | (Tab, TabItem) | (Group, Pane) | (Pane, Group) => true,
        // GTK 4 gives radio buttons the role of check boxes.
        (RadioButton, CheckBox) => true,
        (CheckBox, Button | MenuItem) => element.supports(Patterns::Toggle),
        (Edit, Document | ComboBox | Text) => element.is(States::EDITABLE),
        (Document, Edit) => element.is(States::MULTILINE),
        // A menu's title and its list are one element in some toolkits, and two in others.
        (MenuItem, Menu) => node.parent.is_some(),
        (Menu, MenuItem) => !node.children.is_empty() || element.supports(Patterns::ExpandCollapse),
        (Window, role) => node.parent.is_none() && !matches!(role, Menu | ToolTip | List),
        (wanted, role) => {
            (wanted.is_item() && role.is_item()) || (wanted.holds_items() && role.holds_items())
        }
    }
}

/// Whether the element shows no name of its own, so that a label can name it.
pub fn is_field(element: &Element) -> bool {
    match element.role {
        Role::Edit | Role::ComboBox | Role::Spinner | Role::Slider | Role::ProgressBar | Role::List => true,
        Role::Document => element.is(States::EDITABLE),
        Role::CheckBox | Role::RadioButton => element.name.is_empty(),
        Role::Button => element.name.is_empty() && element.supports(Patterns::Toggle),
        _ => false,
    }
}
