//! Selects and describes the elements that get a line, for both snapshots and diffs.

use std::fmt::Write;

use deskhand_base::{Role, text};

use crate::{Element, Node, NodeId, Patterns, Presence, States, Tree};

/// The limits for a name and a value in a line.
pub const NAME_CHARS: usize = 200;
pub const VALUE_CHARS: usize = 200;

/// An element that gets a line.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    /// The place in the list of the nearest ancestor that has a line.
    pub parent: Option<usize>,
    pub depth: usize,
}

/// The on-screen elements that get a line, under `top` or in every window, in tree order. If `top` is scrolled away,
/// its scrolled-away descendants are included.
pub fn lines(tree: &Tree, top: Option<NodeId>) -> Vec<Line<'_>> {
    let worst = top.and_then(|top| tree.get(top)).map_or(Presence::OnScreen, |top| top.presence);
    lines_under(tree, top.as_ref().map_or(tree.roots(), std::slice::from_ref), worst)
}

/// Like `lines` for every window, with the topmost first. A modal dialog comes before the window that it is drawn in.
pub fn lines_from_the_front(tree: &Tree) -> Vec<Line<'_>> {
    let is_inner_dialog =
        |id: &NodeId| tree.get(*id).is_some_and(|it| it.parent.is_some() && it.element.is(States::MODAL));
    let dialogs = tree.layers().into_iter().filter(is_inner_dialog);
    let tops: Vec<_> = tree.roots().iter().copied().chain(dialogs).rev().collect();
    lines_under(tree, &tops, Presence::OnScreen)
}

fn lines_under<'t>(tree: &'t Tree, tops: &[NodeId], worst: Presence) -> Vec<Line<'t>> {
    let mut stack: Vec<_> =
        tops.iter().rev().filter_map(|&id| Some((id, tree.get(id)?, None::<usize>))).collect();
    let mut lines: Vec<Line<'_>> = Vec::new();
    while let Some((id, node, mut parent)) = stack.pop() {
        let owner = parent.map(|parent| lines[parent]);
        // A box with no size of its own says that it is off screen, while what it holds is in view.
        let may_hold_shown = node.presence == Presence::ScrolledAway && !node.element.role.is_item();
        if (node.presence > worst && !may_hold_shown) || (parent.is_some() && tops.contains(&id)) {
            continue;
        }
        if node.presence <= worst
            && owner.is_none_or(|owner| is_worth_a_line(tree, id, node, &owner.node.element))
        {
            lines.push(Line { id, node, parent, depth: owner.map_or(0, |owner| owner.depth + 1) });
            parent = Some(lines.len() - 1);
        }
        stack.extend(tree.children(id).rev().map(|(child, node)| (child, node, parent)));
    }
    lines
}

/// A spreadsheet's cell that holds nothing, and is not the current one.
pub fn is_empty_cell(node: &Node) -> bool {
    let cell = &node.element;
    cell.role == Role::DataItem
        && cell.value.as_deref() == Some("")
        && node.children.is_empty()
        && !cell.is(States::FOCUSED)
        && !cell.supports(Patterns::Toggle)
}

/// A cell with nothing to read or tick, such as the icon that GTK draws before a file's name.
fn is_filler(node: &Node) -> bool {
    let cell = &node.element;
    cell.role == Role::DataItem
        && node.children.is_empty()
        && text::is_blank(&cell.name)
        && text::is_blank(cell.text())
        && !cell.patterns.intersects(Patterns::Toggle | Patterns::ExpandCollapse)
}

fn is_worth_a_line(tree: &Tree, id: NodeId, node: &Node, owner: &Element) -> bool {
    let element = &node.element;
    let is_new = |words: &str| {
        !text::is_blank(words) && words.trim() != owner.name.trim() && words.trim() != owner.text().trim()
    };
    let says_something = is_new(&element.name) || element.value.as_deref().is_some_and(is_new);
    match element.role {
        // Qt also marks the viewport inside a focused field.
        _ if element.is(States::FOCUSED) && !owner.is(States::FOCUSED) => true,
        Role::ScrollBar | Role::Thumb | Role::Separator => false,
        Role::Text if owner.role == Role::ListItem && matches!(element.name.trim(), "•" | "◦" | "■") => {
            false
        }
        Role::DataItem if is_empty_cell(node) => false,
        Role::DataItem if is_filler(node) => {
            node.parent.and_then(|parent| tree.element(parent)).is_none_or(|parent| !parent.role.is_item())
        }
        Role::DataItem if !node.children.is_empty() && !element.states.intersects(NOTABLE) => {
            let is_row =
                !owner.role.is_item() && tree.children(id).filter(|(_, cell)| !is_filler(cell)).count() > 1;
            let repeats_child = tree.children(id).any(|(_, child)| {
                let words = [&child.element.name, child.element.text()];
                child.element.is_control() && words.iter().any(|words| words.trim() == element.text().trim())
            });
            is_row || (says_something && !repeats_child)
        }
        _ if element.is_control() || element.is_bare_clickable() => true,
        Role::Window | Role::Menu | Role::Document | Role::ProgressBar | Role::Calendar => true,
        role if role.holds_items() => true,
        // A wrapper that takes the focus and can be pressed is a control that has no proper role.
        _ => says_something || (element.is(States::FOCUSABLE) && element.patterns.intersects(PRESSED)),
    }
}

const PRESSED: Patterns = Patterns::Invoke.union(Patterns::Toggle);
/// States that are shown on any role.
const NOTABLE: States = States::DISABLED
    .union(States::FOCUSED)
    .union(States::CHECKED)
    .union(States::MIXED)
    .union(States::SELECTED)
    .union(States::EXPANDED)
    .union(States::PASSWORD)
    .union(States::MODAL)
    .union(States::REQUIRED)
    .union(States::BUSY);

/// The element's states, without those that are usual for its role.
pub fn notable_states(element: &Element) -> States {
    element.states
        & match element.role {
            Role::Edit | Role::Spinner => NOTABLE | States::READONLY,
            Role::Document => NOTABLE | States::EDITABLE,
            // These are closed nearly always.
            Role::MenuItem | Role::ComboBox => NOTABLE,
            _ => NOTABLE | States::COLLAPSED,
        }
}

/// A value that is empty, or that only repeats the name, is not shown.
pub fn notable_value(element: &Element) -> Option<&str> {
    element.value.as_deref().filter(|value| !text::is_blank(value) && value.trim() != element.name.trim())
}

/// `Role "name" e9 focused value="hello"`
pub fn describe(element: &Element, reference: u64) -> String {
    let mut line = describe_without_value(element, reference);
    if let Some(value) = notable_value(element) {
        let _ = write!(line, " value={}", text::excerpt(value, VALUE_CHARS));
    }
    line
}

pub fn describe_without_value(element: &Element, reference: u64) -> String {
    let mut line = String::from(element.role.name());
    let is_named = !text::is_blank(&element.name);
    if is_named {
        let _ = write!(line, " {}", text::excerpt(element.name.trim(), NAME_CHARS));
    }
    let _ = write!(line, " e{reference}");
    for state in notable_states(element).names() {
        let _ = write!(line, " {state}");
    }
    let label = element.label.trim();
    if !label.is_empty() && label != element.name.trim() && (!is_named || element.window.is_some()) {
        let key = if element.window.is_some() { "title" } else { "label" };
        let _ = write!(line, " {key}={}", text::excerpt(label, NAME_CHARS));
    }
    line
}
