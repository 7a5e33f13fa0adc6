//! Selecting a field's text and placing its caret, each read back before a key depends on it.

use std::time::Duration;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Operation, TextSelection};
use deskhand_base::text::is_blank;
use deskhand_base::{ErrorType, Role};
use deskhand_tree::{NodeId, Patterns, States, Tree};

use super::focus::Focused;
use crate::look::text::plain_lines;
use crate::pipeline::{Attempt, Driver, Resolved, Retry, fail};

/// A browser reports a new selection some time after it handled the key.
const SELECTION_TIME: Duration = Duration::from_secs(1);

pub fn text_selection(driver: &Driver<'_>, id: NodeId) -> Attempt<Option<TextSelection>> {
    Ok(driver.source()?.selection(id, driver.progress)?.map(|selection| selection.map(plain_lines)))
}

/// Selects all of a field's text. Returns whether typing will now replace that text and nothing else.
pub fn select_all(driver: &Driver<'_>, focused: &Focused<'_>) -> Attempt<bool> {
    let Focused { input, window, resolved, is_proven, .. } = focused;
    let is_whole = |selection: &TextSelection| match resolved.element.is(States::MULTILINE) {
        true => is_blank(&selection.before) && is_blank(&selection.after),
        false => selection.before.is_empty() && selection.after.is_empty(),
    };
    if *is_proven
        && driver.try_operation(resolved, &Operation::SelectText)?
        && let Some(selection) = text_selection(driver, resolved.id)?
    {
        // A spinner keeps its unit out of the selection.
        return Ok(is_whole(&selection)
            || (resolved.element.role == Role::Spinner && !selection.selected.is_empty()));
    }
    if !confines_keys(driver.lock()?.tree(), resolved.id) {
        return Ok(false);
    }
    input.press(window, Chord::new(&[driver.job.backend.shortcut_key()], Key::Char('a')))?;
    Ok(await_selection(driver, resolved, is_whole)?.map_or(*is_proven, |selection| is_whole(&selection)))
}

/// Needed before appending, because focusing a field selects its text, and a click lands in the middle.
pub fn move_caret_to_end(driver: &Driver<'_>, focused: &Focused<'_>) -> Attempt<()> {
    let Focused { input, window, resolved, .. } = focused;
    let is_at_end = |selection: &TextSelection| {
        selection.selected.is_empty()
            && (matches!(selection.after.as_str(), "" | "\n") || resolved.element.role == Role::Spinner)
    };
    if driver.try_operation(resolved, &Operation::MoveCaretToEnd)?
        && text_selection(driver, resolved.id)?.is_some_and(|selection| is_at_end(&selection))
    {
        return Ok(());
    }
    // Ctrl+End would leave a paragraph. In Impress, moving the caret stops one character short, on the right line.
    let is_long = resolved.element.is(States::MULTILINE) && confines_keys(driver.lock()?.tree(), resolved.id);
    input
        .press(window, Chord::new(is_long.then(|| driver.job.backend.shortcut_key()).as_slice(), Key::End))?;
    if await_selection(driver, resolved, is_at_end)?.is_some_and(|selection| !selection.selected.is_empty()) {
        let message = format!("{} keeps its text selected, so typing would replace it.", resolved.described);
        return fail(ErrorType::NotApplied, message, "Use `fill` to replace it. Nothing was typed.");
    }
    Ok(())
}

/// Waits for the wanted selection. After the time limit, returns the selection as it is.
fn await_selection(
    driver: &Driver<'_>,
    resolved: &Resolved,
    is_wanted: impl Fn(&TextSelection) -> bool,
) -> Attempt<Option<TextSelection>> {
    let waiting = driver.progress.with_timeout(SELECTION_TIME);
    driver.job.retry(None, &waiting, |retry| match text_selection(driver, resolved.id)? {
        Some(selection) if !is_wanted(&selection) && retry != Retry::Last => {
            Err(resolved.not_yet(ErrorType::NotApplied, "does not have the selection yet", ""))
        }
        selection => Ok(selection),
    })
}

/// Whether Ctrl+A, Ctrl+End and Delete affect only this element. In a paragraph they affect the whole document, and in
/// a cell the whole grid.
pub fn confines_keys(tree: &Tree, id: NodeId) -> bool {
    let is_field = |role| matches!(role, Role::Edit | Role::Spinner | Role::ComboBox | Role::Document);
    tree.element(id).is_some_and(|element| is_field(element.role))
        && !is_cell(tree, id)
        && tree.editable_document(id).is_none_or(|document| document == id)
}

/// Whether the element is a cell or row, and not an editor inside one. WPF's cells have no role. Those of older Windows
/// Forms have a field's role, but no text control.
pub fn is_cell(tree: &Tree, id: NodeId) -> bool {
    let Some(element) = tree.element(id) else { return false };
    let is_in_grid = element.supports(Patterns::GridItem)
        || tree.ancestors(id).take(2).any(|(_, node)| node.element.role.holds_items());
    let is_control =
        element.supports(Patterns::Text) || element.range.is_some() || element.role == Role::ComboBox;
    element.role.is_item() || (is_in_grid && !is_control)
}

#[cfg(test)]
mod tests {
    use deskhand_tree::literal::tree;

    use super::*;

    #[test]
    fn select_all_stays_only_in_a_field_of_its_own() {
        let window = tree(
            "Window
              Edit|Plain|editable
              DataGrid
               DataItem
                Custom|WPF cell|editable|Value|GridItem
                 Edit|Its editor|editable|Value|Text
              Table
               Custom|Row 0
                Edit|Older cell|editable|Value
              Custom|Unknown|editable|Value
              Document|Letter|editable
               Edit|Paragraph|editable|Text",
        );
        let kept = window.iter().filter(|(id, _)| confines_keys(&window, *id));
        assert_eq!(
            kept.map(|(_, node)| &node.element.name).collect::<Vec<_>>(),
            ["Plain", "Its editor", "Letter"]
        );
        assert!(is_cell(&window, NodeId(5)) && is_cell(&window, NodeId(9)));
    }
}
