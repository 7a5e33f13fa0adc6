//! Selecting a field's text and placing its caret, each read back before a key depends on it.

use std::time::Duration;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Operation, TextSelection};
use deskhand_base::text::is_blank;
use deskhand_base::{ErrorType, Role};
use deskhand_tree::{NodeId, Patterns, States, Tree};

use super::field::plain_lines;
use super::focus::Focused;
use crate::pipeline::{Attempt, Driver, Resolved, Turn};

/// A browser tells of a new selection some time after it took the key.
const SELECTION_TIME: Duration = Duration::from_secs(1);

pub fn text_selection(driver: &Driver<'_>, id: NodeId) -> Attempt<Option<TextSelection>> {
    Ok(driver.source()?.selection(id, driver.progress)?.map(|selection| selection.map(plain_lines)))
}

/// Selects all of a field's text, and tells whether typing will now replace that and nothing else.
pub fn select_all(
    driver: &Driver<'_>,
    Focused { input, window, resolved, is_proven, .. }: &Focused<'_>,
) -> Attempt<bool> {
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
    if !keeps_its_keys(driver.borrow()?.tree(), resolved.id) {
        return Ok(false);
    }
    input.press(window, Chord::new(&[driver.job.backend.shortcut_key()], Key::Char('a')))?;
    Ok(await_selection(driver, resolved, is_whole)?.map_or(*is_proven, |selection| is_whole(&selection)))
}

/// Taking the focus selects a field's text, and a click lands in the middle of it.
pub fn move_caret_to_end(
    driver: &Driver<'_>,
    Focused { input, window, resolved, .. }: &Focused<'_>,
) -> Attempt<()> {
    let is_at_end = |selection: &TextSelection| {
        selection.selected.is_empty()
            && (matches!(selection.after.as_str(), "" | "\n") || resolved.element.role == Role::Spinner)
    };
    if driver.try_operation(resolved, &Operation::MoveCaretToEnd)?
        && text_selection(driver, resolved.id)?.is_some_and(|selection| is_at_end(&selection))
    {
        return Ok(());
    }
    // In a paragraph Ctrl+End would leave it. Impress stops a character short there, on the right line.
    let is_long =
        resolved.element.is(States::MULTILINE) && keeps_its_keys(driver.borrow()?.tree(), resolved.id);
    input
        .press(window, Chord::new(is_long.then(|| driver.job.backend.shortcut_key()).as_slice(), Key::End))?;
    if await_selection(driver, resolved, is_at_end)?.is_some_and(|selection| !selection.selected.is_empty()) {
        return Err(ErrorType::NotApplied
            .because(format!("{} keeps its text selected, so typing would replace it.", resolved.described))
            .with_hint("Use `fill` to replace it. Nothing was typed.")
            .into());
    }
    Ok(())
}

/// The selection once it is as wanted, or as it is when time is up.
fn await_selection(
    driver: &Driver<'_>,
    resolved: &Resolved,
    is_wanted: impl Fn(&TextSelection) -> bool,
) -> Attempt<Option<TextSelection>> {
    let waiting = driver.progress.with_timeout(SELECTION_TIME);
    driver.job.retry(None, &waiting, |turn| match text_selection(driver, resolved.id)? {
        Some(selection) if !is_wanted(&selection) && turn != Turn::Last => {
            Err(resolved.not_yet(ErrorType::NotApplied, "does not have the selection yet", ""))
        }
        selection => Ok(selection),
    })
}

/// Whether keys such as Ctrl+A, Ctrl+End and Delete stay inside it. In a paragraph they reach the whole document,
/// and in a cell the whole grid.
fn keeps_its_keys(tree: &Tree, id: NodeId) -> bool {
    let is_field = |role| matches!(role, Role::Edit | Role::Spinner | Role::ComboBox | Role::Document);
    tree.element(id).is_some_and(|element| is_field(element.role))
        && !is_cell(tree, id)
        && tree.editable_document(id).is_none_or(|document| document == id)
}

/// A cell or row, as against a field that has been opened in one. WPF's cells have no role, and those of older
/// Windows Forms have a field's, with no text control behind it.
pub(super) fn is_cell(tree: &Tree, id: NodeId) -> bool {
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
        let kept = window.iter().filter(|(id, _)| keeps_its_keys(&window, *id));
        assert_eq!(
            kept.map(|(_, node)| &node.element.name).collect::<Vec<_>>(),
            ["Plain", "Its editor", "Letter"]
        );
        assert!(is_cell(&window, NodeId(5)) && is_cell(&window, NodeId(9)));
    }
}
