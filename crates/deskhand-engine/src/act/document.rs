//! Editing a document whose paragraphs are elements, as in a word processor or on a slide.

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Button, Operation, TextSelection};
use deskhand_base::text::excerpt;
use deskhand_base::{ErrorType, Role};
use deskhand_tree::{Element, NodeId, States, Tree};

use super::caret::{move_caret_to_end, text_selection};
use super::field::{field_content, wrong_text};
use super::fill::cannot_select;
use super::focus::{Focused, await_focus, not_focused};
use super::paste::send_text;
use crate::live::{Scope, Trust};
use crate::pipeline::{
    Actionability, Attempt, Driver, Finder, Resolved, Typed, Verdict, acquire_input, check_neighbours,
    compare_typed, find_in_view, finder_of_id, has_letters, point_at_element, read_back, report_element,
    selected_outside,
};

/// In a table, Ctrl+A selects the cell, then the table, and only then the document.
const SELECT_ALL_PRESSES: usize = 3;

/// The paragraphs that an element is or holds, as a table's cell and a text box do.
pub fn read_paragraphs(driver: &Driver<'_>, id: NodeId) -> Attempt<Vec<Resolved>> {
    if driver.lock()?.tree().editable_document(id).is_none() {
        return Ok(Vec::new());
    }
    let live = driver.look(Scope::Present, Trust::Changes)?;
    Ok(live.tree().paragraphs(id).into_iter().filter_map(|id| Resolved::of(live.tree(), id)).collect())
}

/// The paragraph with the caret, in the document of `near`. Impress also reports other paragraphs as focused.
pub fn caret_paragraph(driver: &Driver<'_>, near: NodeId) -> Attempt<Option<Resolved>> {
    let Some(document) = driver.lock()?.tree().editable_document(near) else { return Ok(None) };
    let mut found = Vec::new();
    for paragraph in read_paragraphs(driver, document)? {
        if paragraph.element.is(States::FOCUSED) && text_selection(driver, paragraph.id)?.is_some() {
            found.push(paragraph);
        }
    }
    Ok(found.pop().filter(|_| found.is_empty()))
}

/// Puts the caret in a paragraph, with nothing selected outside it.
pub fn focus_paragraph<'a>(driver: &'a Driver<'_>, paragraph: &Resolved) -> Attempt<Focused<'a>> {
    let (document, whole) = (document_of(driver, paragraph.id)?, split_text(driver, paragraph)?);
    let part_with_caret = || -> Attempt<Option<Resolved>> {
        let Some(found) = caret_paragraph(driver, document)? else { return Ok(None) };
        let is_it = found.id == paragraph.id || (whole.is_some() && split_text(driver, &found)? == whole);
        Ok((is_it && selected_outside(driver, found.id)?.is_empty()).then_some(found))
    };
    let has_caret = || Ok(part_with_caret()?.is_some());
    if let Some(resolved) = part_with_caret()? {
        let input = acquire_input(driver)?;
        let window = input.take_focus(paragraph.window)?;
        return Ok(Focused { input, window, resolved, had_focus: true, is_proven: true });
    }
    let (input, resolved, hit) =
        point_at_element(driver, &finder_of_id(paragraph.id), Actionability::Enabled)?;
    let window = input.take_focus(resolved.window)?;
    // After a focus request, a text box reports the focus while keys still go to the slide's title.
    let text_box = text_box(driver.lock()?.tree(), resolved.id);
    let was_requested = text_box.is_none()
        && driver.try_operation(&resolved, &Operation::Focus)?
        && driver.try_operation(&resolved, &Operation::MoveCaretToEnd)?;
    if !(was_requested && await_focus(driver, &has_caret)?) {
        input.click(&hit, Button::Left, 1)?;
        // The prompt in an empty text box never gets the caret.
        let is_open = || -> Attempt<bool> {
            let text_box = text_box.map(|id| driver.read_now(id)).transpose()?.flatten();
            Ok(text_box.is_some_and(|now| now.is(States::SELECTED | States::FOCUSED))
                && caret_paragraph(driver, resolved.id)?.is_none())
        };
        if !await_focus(driver, &|| Ok(has_caret()? || is_open()?))? {
            return Err(not_focused(&resolved));
        }
    }
    let resolved = if whole.is_some() { part_with_caret()?.unwrap_or(resolved) } else { resolved };
    Ok(Focused { input, window, resolved, had_focus: false, is_proven: true })
}

fn document_of(driver: &Driver<'_>, paragraph: NodeId) -> Attempt<NodeId> {
    Ok(driver.lock()?.tree().editable_document(paragraph).unwrap_or(paragraph))
}

/// The text of the whole paragraph, if the element is only one page's part of it.
fn split_text(driver: &Driver<'_>, part: &Resolved) -> Attempt<Option<String>> {
    let own = part.element.value.as_ref().filter(|_| !part.element.may_be_cut());
    let is_more = |whole: &String| own.is_some_and(|own| whole.len() > own.len() && whole.ends_with(own));
    Ok(field_content(driver, part.id, &part.element)?.filter(|whole| part.element.runs_on || is_more(whole)))
}

fn await_caret(driver: &Driver<'_>, document: NodeId, edited: &Resolved) -> Attempt<Resolved> {
    let lost = || edited.not_yet(ErrorType::NotApplied, "lost the caret in the edit", "Take a snapshot.");
    driver.until(|_| caret_paragraph(driver, document)?.ok_or_else(lost))
}

/// `fill` on a paragraph, or on an element that holds paragraphs.
pub fn fill_paragraphs(
    driver: &Driver<'_>,
    finder: Finder<'_>,
    target: &Resolved,
    text: &str,
) -> Attempt<()> {
    if !driver.job.in_background() {
        find_in_view(driver, finder, Actionability::Enabled)?;
    }
    let first = read_paragraphs(driver, target.id)?.into_iter().next();
    let first = first.ok_or_else(|| target.cannot("shows no paragraph", "Scroll to it with `reveal`."))?;
    let is_one = read_paragraphs(driver, target.id)?.len() == 1;
    if driver.job.in_background() {
        if !is_one {
            return Err(target.cannot("holds several paragraphs", "Leave out `--background`, or fill each."));
        }
        return check_neighbours(driver, target, text, || match set_paragraph(driver, &first, text)? {
            true => confirm_paragraph(driver, &first, text),
            false => Err(first.cannot("takes text only from the keyboard", "Leave out `--background`.")),
        });
    }
    let mut focused = focus_paragraph(driver, &first)?;
    let target = &if target.id == first.id { &focused.resolved } else { target }.clone();
    report_element(driver, &*driver.lock()?, target.id)?;
    check_neighbours(driver, target, text, || {
        if !is_one {
            focused.resolved = delete_paragraphs(driver, target, &focused)?;
        }
        write_lines(driver, &mut focused, text)
    })
}

/// Replaces the focused paragraph with one for each line, and leaves the caret after the last.
fn write_lines(driver: &Driver<'_>, focused: &mut Focused<'_>, text: &str) -> Attempt<()> {
    let old = field_content(driver, focused.resolved.id, &focused.resolved.element)?.unwrap_or_default();
    let document = document_of(driver, focused.resolved.id)?;
    let mut lines = text.split('\n');
    let mut previous = lines.next().unwrap_or_default();
    let marker = replace_paragraph(driver, focused, previous)?;
    let first = focused.resolved.clone();
    for line in lines {
        focused.input.press(&focused.window, Key::Enter)?;
        let caret = await_caret(driver, document, &first)?;
        // Undo the change of case that autocorrection made on Enter.
        if let [(above, now), _] = &lines_from(driver, caret.id, "\n", Reading::Backwards)?[..]
            && now != previous
            && now.to_lowercase() == previous.to_lowercase()
        {
            set_paragraph(driver, above, previous)?;
        }
        (focused.resolved, previous) = (caret, line);
        replace_paragraph(driver, focused, line)?;
    }
    if marker.is_none() && !text.contains('\n') {
        return confirm_paragraph(driver, &first, text);
    }
    let selection = TextSelection::at_end_of(&marker.unwrap_or_default());
    confirm_typed_lines(driver, &focused.resolved, &old, Some(&selection), text)
}

/// Empties `target`, and returns the one paragraph that remains.
fn delete_paragraphs(driver: &Driver<'_>, target: &Resolved, focused: &Focused<'_>) -> Attempt<Resolved> {
    let Focused { input, window, .. } = focused;
    for _ in 0..SELECT_ALL_PRESSES {
        input.press(window, Chord::new(&[driver.job.backend.shortcut_key()], Key::Char('a')))?;
        if !selected_outside(driver, target.id)?.is_empty()
            || has_selected_cell_outside(driver.lock()?.tree(), target.id)
        {
            break;
        }
        let mut is_whole = true;
        for paragraph in read_paragraphs(driver, target.id)? {
            let selection = text_selection(driver, paragraph.id)?;
            is_whole &= paragraph.element.text().is_empty()
                || selection.is_some_and(|it| !it.selected.is_empty() && it.after.is_empty());
        }
        if is_whole {
            input.press(window, Key::Delete)?;
            return driver.until(|_| match read_paragraphs(driver, target.id)?.as_slice() {
                [only] => Ok(only.clone()),
                _ => Err(target.not_yet(ErrorType::NotApplied, "kept several paragraphs", "Fill each.")),
            });
        }
    }
    Err(cannot_select(target))
}

/// Sets the text without keys, which affects only this paragraph and avoids autocorrection. Returns whether that
/// worked: Writer ignores it if the text begins with a list marker.
fn set_paragraph(driver: &Driver<'_>, paragraph: &Resolved, text: &str) -> Attempt<bool> {
    let is_split = split_text(driver, paragraph)?.is_some();
    let content = || field_content(driver, paragraph.id, &paragraph.element);
    let old = content()?.unwrap_or_default();
    Ok(driver.try_operation(paragraph, &Operation::SetText(text.to_owned()))?
        && (old == text || is_split || content()?.is_some_and(|now| now != old)))
}

/// Leaves the caret after `line`, and gives the list's marker if one stayed before it.
fn replace_paragraph(driver: &Driver<'_>, focused: &mut Focused<'_>, line: &str) -> Attempt<Option<String>> {
    let edited = focused.resolved.clone();
    let (document, is_split) = (document_of(driver, edited.id)?, split_text(driver, &edited)?.is_some());
    let old = field_content(driver, edited.id, &edited.element)?.unwrap_or_default();
    if set_paragraph(driver, &edited, line)? {
        if is_split {
            focused.resolved = await_caret(driver, document, &edited)?;
        }
        let now = field_content(driver, focused.resolved.id, &focused.resolved.element)?.unwrap_or_default();
        move_caret_to_end(driver, focused)?;
        return Ok(now.strip_suffix(line).filter(|start| is_marker(start, &old)).map(str::to_owned));
    }
    let Focused { input, window, resolved, .. } = focused;
    let is_selected = !line.contains('\t') && driver.try_operation(resolved, &Operation::SelectText)?;
    let is_confined = is_selected && selected_outside(driver, resolved.id)?.is_empty();
    let selection =
        text_selection(driver, resolved.id)?.filter(|selection| is_confined && selection.after.is_empty());
    let selection = selection.ok_or_else(|| cannot_select(resolved))?;
    if line.is_empty() && !selection.selected.is_empty() {
        input.press(window, Key::Delete)?;
    }
    send_text(driver, input, window, line)?;
    Ok(Some(selection.before))
}

/// Reads back a paragraph whose text was set or appended to without keys.
pub fn confirm_paragraph(driver: &Driver<'_>, first: &Resolved, text: &str) -> Attempt<()> {
    let is_in_box = text_box(driver.lock()?.tree(), first.id).is_some();
    read_back(driver, first, |own| {
        let now = match text.contains('\n') {
            true => joined(&lines_from(driver, first.id, text, Reading::Forwards)?),
            false => field_content(driver, first.id, own)?.unwrap_or_default(),
        };
        Ok(match text.split_once('\n') {
            _ if now == text => Verdict::Exact,
            // A text box makes a paragraph of each line, and lists them only after the next key.
            Some((line, _)) if is_in_box && own.text() == line => Verdict::Plausible(None),
            _ => Verdict::Wrong(wrong_text(first, text, &now)),
        })
    })
}

/// Reads back from the caret, since Enter leaves it in another paragraph.
pub fn confirm_typed_lines(
    driver: &Driver<'_>,
    paragraph: &Resolved,
    old: &str,
    selection: Option<&TextSelection>,
    text: &str,
) -> Attempt<()> {
    let wanted = selection.map_or(text.to_owned(), |selection| selection.replaced_by(text));
    let document = driver.lock()?.tree().editable_document(paragraph.id);
    let document = document.and_then(|id| Resolved::of(driver.lock().ok()?.tree(), id));
    // The paragraph itself may scroll out of the tree.
    let anchor = document.as_ref().filter(|_| text.contains('\n')).unwrap_or(paragraph);
    let element = driver.job.outcome.borrow().element.clone();
    let result = read_back(driver, anchor, |_: &Element| {
        let last = caret_paragraph(driver, anchor.id)?.map_or(paragraph.id, |last| last.id);
        let lines = lines_from(driver, last, &wanted, Reading::Backwards)?;
        let now = joined(&lines);
        let is_cut = !lines.is_empty() && now.matches('\n').count() < wanted.matches('\n').count();
        Ok(match compare_typed(old, selection, text, &now) {
            Typed::Exactly => Verdict::Exact,
            Typed::Unproven => Verdict::Plausible(None),
            _ if is_cut && now != old && has_letters(&wanted, &now) => Verdict::Plausible(None),
            _ if now != old && has_letters(&now, &wanted) => Verdict::Plausible(Some(format!(
                "The application corrected or added to the text. It holds {}.",
                excerpt(&now, 200)
            ))),
            _ => Verdict::Wrong(wrong_text(paragraph, text, &now)),
        })
    });
    if anchor.id != paragraph.id {
        driver.job.report(|outcome| outcome.element = element);
    }
    result
}

/// The paragraphs, starting at `start`, that hold as many lines as `text`. In document order, with their texts.
fn lines_from(
    driver: &Driver<'_>,
    start: NodeId,
    text: &str,
    reading: Reading,
) -> Attempt<Vec<(Resolved, String)>> {
    let live = driver.look(Scope::Present, Trust::Changes)?;
    let (tree, parts) = (live.tree(), live.tree().paragraph_parts(start));
    let siblings = tree.sibling_paragraphs(start).into_iter().filter_map(|id| Resolved::of(tree, id));
    // Each page's part of a split paragraph returns the whole text, so only one part is kept.
    let mut paragraphs: Vec<Resolved> =
        siblings.filter(|it| it.id == start || !(it.element.runs_on || parts.contains(&it.id))).collect();
    drop(live);
    if reading == Reading::Backwards {
        paragraphs.reverse();
    }
    let (mut found, mut missing) = (Vec::new(), text.split('\n').count());
    for paragraph in paragraphs.into_iter().skip_while(|paragraph| paragraph.id != start) {
        let content = field_content(driver, paragraph.id, &paragraph.element)?.unwrap_or_default();
        missing = missing.saturating_sub(content.split('\n').count());
        found.push((paragraph, content));
        if missing == 0 {
            break;
        }
    }
    if reading == Reading::Backwards {
        found.reverse();
    }
    Ok(found)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Forwards,
    Backwards,
}

/// A bullet or a number, which no edit removes.
pub fn is_marker(start: &str, old: &str) -> bool {
    let word = start.strip_suffix(' ').filter(|word| !word.contains(' '));
    word.is_some_and(|word| word.ends_with(|last: char| !last.is_alphabetic())) && old.starts_with(start)
}

fn joined(paragraphs: &[(Resolved, String)]) -> String {
    paragraphs.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n")
}

/// The shape on a slide or a drawing that holds a paragraph.
pub fn text_box(tree: &Tree, paragraph: NodeId) -> Option<NodeId> {
    tree.ancestors(paragraph).next().filter(|(_, node)| node.element.role == Role::Edit).map(|(id, _)| id)
}

/// An empty cell has no text that would show a selection.
fn has_selected_cell_outside(tree: &Tree, target: NodeId) -> bool {
    let mut all = tree.editable_document(target).into_iter().flat_map(|document| tree.subtree(document));
    all.any(|(id, node)| {
        node.element.role.is_item() && node.element.is(States::SELECTED) && !tree.is_within(id, target)
    })
}
