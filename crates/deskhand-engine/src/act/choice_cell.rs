//! A grid's cell whose value is chosen from a list. A value that is set directly would bypass that list.

use deskhand_backend::keys::Key;
use deskhand_backend::{Button, Capabilities};
use deskhand_base::text::same_name;
use deskhand_base::{ErrorType, Role};
use deskhand_protocol::Offset;
use deskhand_tree::{Node, NodeId, Patterns, Presence, States, Tree};

use super::cell::EDITOR_TIME;
use super::combo::select_in_combo;
use super::field::wrong_text;
use super::scripted_list::{has_scripted_list, select_in_scripted_list, shown_elements};
use crate::pipeline::{
    Actionability, Attempt, Driver, Resolved, Verdict, acquire_input, finder_of_id, is_already,
    point_at_offset, read_back, report_element,
};

/// The cell, from itself or from the combo box that it shows.
pub fn choice_cell(tree: &Tree, id: NodeId) -> Option<Resolved> {
    let has_choices =
        |Node { element, children, .. }: &Node| match (element.framework.as_str(), &children[..]) {
            ("WinForm", _) => element.role == Role::DataItem && element.supports(Patterns::ExpandCollapse),
            ("WPF", [only]) => tree.element(*only).is_some_and(|inner| inner.role == Role::ComboBox),
            _ => false,
        };
    let mut near = tree.lineage(id).take(2);
    Resolved::of(
        tree,
        near.find(|(_, node)| node.element.supports(Patterns::GridItem) && has_choices(node))?.0,
    )
}

/// The drop-down that is all that a page's cell shows.
pub fn drop_down_in_cell(tree: &Tree, cell: NodeId) -> Option<Resolved> {
    tree.element(cell).filter(|it| it.role == Role::DataItem && it.name.is_empty())?;
    let parts = || {
        tree.subtree(cell).skip(1).filter(|(_, Node { element, presence, .. })| {
            *presence != Presence::Hidden && (element.is_control() || !element.name.is_empty())
        })
    };
    let (first, Node { element, .. }) = parts().next()?;
    let opens =
        element.role == Role::ComboBox || (element.role == Role::Button && has_scripted_list(element));
    Resolved::of(tree, first)
        .filter(|_| opens && parts().all(|(id, _)| id == first || tree.is_within(id, first)))
}

/// Opens the cell's editor, chooses in it and commits.
pub fn choose_in_cell(driver: &Driver<'_>, cell: &Resolved, option: &str) -> Attempt<()> {
    if is_already(driver, cell, |now| Ok(same_name(option, now.text())))? {
        return Ok(());
    }
    if driver.job.in_background() {
        return Err(cell.cannot("has its options only while it is edited", "Leave out `--background`."));
    }
    let pages = driver.job.backend.pages();
    // A page's editor may open its list at once.
    let earlier = pages.map(|_| driver.on_screen().map(|live| shown_elements(live.tree()))).transpose()?;
    // An offset lets the pointer go to the combo box inside, short of its arrow.
    let start = cell.element.bounds.map(|own| Offset::pixels(own.width / 4, own.height / 2));
    let (input, cell, hit) = point_at_offset(driver, &finder_of_id(cell.id), Actionability::Enabled, start)?;
    let cell = &Resolved { offset: None, ..cell };
    input.click(&hit, Button::Left, if driver.job.has(Capabilities::CELL_EDITORS) { 1 } else { 2 })?;
    if editor_of(driver, cell)?.is_none() {
        input.press(&input.take_focus(cell.window)?, Key::Function(2))?;
    }
    drop(input);
    let editor = driver.until_by(&driver.progress.with_timeout(EDITOR_TIME), |_| {
        let closed =
            || cell.not_yet(ErrorType::NotApplied, "opened no list of options", "It may be read-only.");
        editor_of(driver, cell)?.ok_or_else(closed)
    })?;
    let chosen = match pages.filter(|_| has_scripted_list(&editor.element)) {
        Some(pages) => select_in_scripted_list(driver, pages, &editor, &[option.to_owned()], earlier),
        None => select_in_combo(driver, &editor, option),
    };
    // Outside the editor, either key could answer a dialog.
    if editor_of(driver, cell)?.is_some() {
        let input = acquire_input(driver)?;
        input
            .press(&input.take_focus(cell.window)?, if chosen.is_ok() { Key::Enter } else { Key::Escape })?;
    }
    chosen?;
    report_element(driver, &*driver.on_screen()?, cell.id)?;
    // WPF gives the key of the chosen item where a column is bound to that.
    let gives_text = editor.element.value == cell.element.value;
    read_back(driver, cell, |now| {
        Ok(match now.text() {
            shown if same_name(option, shown) => Verdict::Exact,
            _ if !gives_text => Verdict::Plausible(None),
            shown => Verdict::Wrong(wrong_text(cell, option, shown)),
        })
    })
}

/// The combo box over the cell that has the focus, itself or in a part. On a page it may be a plain field.
fn editor_of(driver: &Driver<'_>, cell: &Resolved) -> Attempt<Option<Resolved>> {
    let live = driver.on_screen()?;
    let (tree, place) = (live.tree(), live.tree().element(cell.id).and_then(|now| now.bounds));
    let is_on_page = driver.job.backend.pages().is_some();
    let is_editor = |(id, node): &(NodeId, &Node)| {
        (node.element.role == Role::ComboBox || (node.element.role == Role::Edit && is_on_page))
            && node.element.bounds.zip(place).is_some_and(|(own, place)| place.contains(own.center()))
            && tree
                .subtree(*id)
                .any(|(_, part)| part.element.states.intersects(States::FOCUSED | States::EXPANDED))
    };
    Ok(tree.subtree(cell.root).find(is_editor).and_then(|(id, _)| Resolved::of(tree, id)))
}
