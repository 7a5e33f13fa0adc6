//! Editing a document whose paragraphs are elements, as in a word processor or on a slide.

use deskhand_model::backend::{Button, Operation, TextSelection};
use deskhand_model::keys::{Chord, Key};
use deskhand_model::text::excerpt;
use deskhand_model::{Element, ErrorType, NodeId, Role, States, Tree};

use super::field::wrong_text;
use super::fill::cannot_select;
use super::focus::Focused;
use super::keyboard::keystrokes;
use super::typed::{Typed, compare, has_letters};
use crate::live::{Scope, Trust};
use crate::pipeline::{Attempt, Driver, Finder, Need, Spot, Verdict};

/// In a table, Ctrl+A selects the cell, then the table, and only then the document.
const SELECT_ALL_PRESSES: usize = 3;

impl Driver<'_> {
    /// The paragraphs that an element is or holds, as a table's cell and a text box do.
    pub(super) fn paragraphs(&self, id: NodeId) -> Attempt<Vec<Spot>> {
        if self.borrow()?.tree().editable_document(id).is_none() {
            return Ok(Vec::new());
        }
        let live = self.look(Scope::Present, Trust::Changes)?;
        Ok(live.tree().paragraphs(id).into_iter().filter_map(|id| Spot::of(live.tree(), id)).collect())
    }

    /// The paragraph with the caret, in the document of `near`. Impress goes on calling others focused.
    pub(super) fn caret_paragraph(&self, near: NodeId) -> Attempt<Option<Spot>> {
        let Some(document) = self.borrow()?.tree().editable_document(near) else { return Ok(None) };
        let mut found = Vec::new();
        for paragraph in self.paragraphs(document)? {
            if paragraph.element.is(States::FOCUSED) && self.selection(paragraph.id)?.is_some() {
                found.push(paragraph);
            }
        }
        Ok(found.pop().filter(|_| found.is_empty()))
    }

    /// Puts the caret in a paragraph, with nothing selected outside it.
    pub(super) fn focus_paragraph(&self, paragraph: &Spot) -> Attempt<Focused<'_>> {
        let (document, whole) = (self.document_of(paragraph.id)?, self.split_text(paragraph)?);
        let part_with_caret = || -> Attempt<Option<Spot>> {
            let Some(found) = self.caret_paragraph(document)? else { return Ok(None) };
            let is_it = found.id == paragraph.id || (whole.is_some() && self.split_text(&found)? == whole);
            Ok((is_it && self.selected_outside(found.id)?.is_empty()).then_some(found))
        };
        let has_caret = || Ok(part_with_caret()?.is_some());
        if let Some(spot) = part_with_caret()? {
            let hands = self.hands()?;
            let window = hands.take_focus(paragraph.window)?;
            return Ok(Focused { hands, window, spot, had_focus: true, is_proven: true });
        }
        let (hands, spot, aim) = self.reach(&self.the(paragraph.id), Need::Enabled)?;
        let window = hands.take_focus(spot.window)?;
        // A text box that is asked says that it has the focus, while keys go to the slide's title.
        let text_box = text_box(self.borrow()?.tree(), spot.id);
        let was_asked = text_box.is_none()
            && self.try_operation(&spot, &Operation::Focus)?
            && self.try_operation(&spot, &Operation::MoveCaretToEnd)?;
        if !(was_asked && self.await_focus(&has_caret)?) {
            hands.click(&aim, Button::Left, 1)?;
            // The prompt in an empty text box never gets the caret.
            let is_open = || -> Attempt<bool> {
                let text_box = text_box.map(|id| self.read_now(id)).transpose()?.flatten();
                Ok(text_box.is_some_and(|now| now.is(States::SELECTED | States::FOCUSED))
                    && self.caret_paragraph(spot.id)?.is_none())
            };
            if !self.await_focus(&|| Ok(has_caret()? || is_open()?))? {
                return Err(super::focus::not_focused(&spot));
            }
        }
        let spot = if whole.is_some() { part_with_caret()?.unwrap_or(spot) } else { spot };
        Ok(Focused { hands, window, spot, had_focus: false, is_proven: true })
    }

    fn document_of(&self, paragraph: NodeId) -> Attempt<NodeId> {
        Ok(self.borrow()?.tree().editable_document(paragraph).unwrap_or(paragraph))
    }

    /// The text of the whole paragraph, if the element is only one page's part of it.
    fn split_text(&self, part: &Spot) -> Attempt<Option<String>> {
        let own = part.element.value.as_ref().filter(|_| !part.element.may_be_cut());
        let is_more = |whole: &String| own.is_some_and(|own| whole.len() > own.len() && whole.ends_with(own));
        Ok(self.content(part.id, &part.element)?.filter(|whole| part.element.runs_on || is_more(whole)))
    }

    fn await_caret(&self, document: NodeId, edited: &Spot) -> Attempt<Spot> {
        let lost = || edited.not_yet(ErrorType::NotApplied, "lost the caret in the edit", "Take a snapshot.");
        self.until(|_| self.caret_paragraph(document)?.ok_or_else(lost))
    }

    /// `target` is a paragraph, or holds some.
    pub(super) fn fill_paragraphs(&self, finder: Finder<'_>, target: &Spot, text: &str) -> Attempt<()> {
        let first = self.first_paragraph(finder, target)?;
        let is_one = self.paragraphs(target.id)?.len() == 1;
        if self.in_background() {
            if !is_one {
                return Err(
                    target.cannot("holds several paragraphs", "Leave out `--background`, or fill each.")
                );
            }
            return self.check_neighbours(target, text, || match self.set_paragraph(&first, text)? {
                true => self.confirm_paragraph(&first, text),
                false => Err(first.cannot("takes text only from the keyboard", "Leave out `--background`.")),
            });
        }
        let mut focused = self.focus_paragraph(&first)?;
        let target = &if target.id == first.id { &focused.spot } else { target }.clone();
        self.report_element(&*self.borrow()?, target.id)?;
        self.check_neighbours(target, text, || {
            if !is_one {
                focused.spot = self.delete_paragraphs(target, &focused)?;
            }
            self.write_lines(&mut focused, text)
        })
    }

    /// Replaces the focused paragraph with one for each line, and leaves the caret after the last.
    fn write_lines(&self, focused: &mut Focused<'_>, text: &str) -> Attempt<()> {
        let old = self.content(focused.spot.id, &focused.spot.element)?.unwrap_or_default();
        let document = self.document_of(focused.spot.id)?;
        let mut lines = text.split('\n');
        let mut previous = lines.next().unwrap_or_default();
        let marker = self.replace_paragraph(focused, previous)?;
        let first = focused.spot.clone();
        for line in lines {
            focused.hands.press(&focused.window, Key::Enter)?;
            let caret = self.await_caret(document, &first)?;
            // Enter has set off autocorrection.
            if let [(above, now), _] = &self.lines_from(caret.id, "\n", Reading::Backwards)?[..]
                && now != previous
                && now.to_lowercase() == previous.to_lowercase()
            {
                self.set_paragraph(above, previous)?;
            }
            (focused.spot, previous) = (caret, line);
            self.replace_paragraph(focused, line)?;
        }
        match marker {
            None if !text.contains('\n') => self.confirm_paragraph(&first, text),
            marker => self.confirm_typed_lines(
                &focused.spot,
                &old,
                Some(&TextSelection::at_end_of(&marker.unwrap_or_default())),
                text,
            ),
        }
    }

    fn first_paragraph(&self, finder: Finder<'_>, target: &Spot) -> Attempt<Spot> {
        if !self.in_background() {
            self.until(|turn| self.examine_in_view(finder, Need::Enabled, turn))?;
        }
        let first = self.paragraphs(target.id)?.into_iter().next();
        first.ok_or_else(|| target.cannot("shows no paragraph", "Scroll to it with `reveal`."))
    }

    /// Leaves one empty paragraph in `target`, and gives it.
    fn delete_paragraphs(&self, target: &Spot, Focused { hands, window, .. }: &Focused<'_>) -> Attempt<Spot> {
        for _ in 0..SELECT_ALL_PRESSES {
            hands.press(window, Chord::new(&[Key::Ctrl], Key::Char('a')))?;
            if !self.selected_outside(target.id)?.is_empty()
                || has_selected_cell_outside(self.borrow()?.tree(), target.id)
            {
                break;
            }
            let mut is_whole = true;
            for paragraph in self.paragraphs(target.id)? {
                let selection = self.selection(paragraph.id)?;
                is_whole &= paragraph.element.text().is_empty()
                    || selection.is_some_and(|it| !it.selected.is_empty() && it.after.is_empty());
            }
            if is_whole {
                hands.press(window, Key::Delete)?;
                return self.until(|_| match self.paragraphs(target.id)?.as_slice() {
                    [only] => Ok(only.clone()),
                    _ => Err(target.not_yet(ErrorType::NotApplied, "kept several paragraphs", "Fill each.")),
                });
            }
        }
        Err(cannot_select(target))
    }

    /// It reaches this paragraph alone, and escapes autocorrection. Writer ignores it where the text begins with a
    /// list's marker, so it tells whether the paragraph took it.
    fn set_paragraph(&self, paragraph: &Spot, text: &str) -> Attempt<bool> {
        let is_split = self.split_text(paragraph)?.is_some();
        let content = || self.content(paragraph.id, &paragraph.element);
        let old = content()?.unwrap_or_default();
        Ok(self.try_operation(paragraph, &Operation::SetText(text.to_owned()))?
            && (old == text || is_split || content()?.is_some_and(|now| now != old)))
    }

    /// Leaves the caret after `line`, and gives the list's marker if one stayed before it.
    fn replace_paragraph(&self, focused: &mut Focused<'_>, line: &str) -> Attempt<Option<String>> {
        let edited = focused.spot.clone();
        let (document, is_split) = (self.document_of(edited.id)?, self.split_text(&edited)?.is_some());
        let old = self.content(edited.id, &edited.element)?.unwrap_or_default();
        if self.set_paragraph(&edited, line)? {
            if is_split {
                focused.spot = self.await_caret(document, &edited)?;
            }
            let now = self.content(focused.spot.id, &focused.spot.element)?.unwrap_or_default();
            self.move_caret_to_end(focused)?;
            return Ok(now.strip_suffix(line).filter(|start| is_marker(start, &old)).map(str::to_owned));
        }
        let Focused { hands, window, spot, .. } = focused;
        let is_asked = !line.contains('\t') && self.try_operation(spot, &Operation::SelectText)?;
        let is_confined = is_asked && self.selected_outside(spot.id)?.is_empty();
        let selection =
            self.selection(spot.id)?.filter(|selection| is_confined && selection.after.is_empty());
        let selection = selection.ok_or_else(|| cannot_select(spot))?;
        if line.is_empty() && !selection.selected.is_empty() {
            hands.press(window, Key::Delete)?;
        }
        hands.keys(window, &keystrokes(line))?;
        Ok(Some(selection.before))
    }

    /// After its text was set or added to, with no keys.
    pub(super) fn confirm_paragraph(&self, first: &Spot, text: &str) -> Attempt<()> {
        let is_in_box = text_box(self.borrow()?.tree(), first.id).is_some();
        self.read_back(first, |own| {
            let now = match text.contains('\n') {
                true => joined(&self.lines_from(first.id, text, Reading::Forwards)?),
                false => self.content(first.id, own)?.unwrap_or_default(),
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
    pub(super) fn confirm_typed_lines(
        &self,
        paragraph: &Spot,
        old: &str,
        selection: Option<&TextSelection>,
        text: &str,
    ) -> Attempt<()> {
        let wanted = selection.map_or(text.to_owned(), |selection| selection.replaced_by(text));
        let document = self.borrow()?.tree().editable_document(paragraph.id);
        let document = document.and_then(|id| Spot::of(self.borrow().ok()?.tree(), id));
        // The paragraph itself may scroll out of the tree.
        let anchor = document.as_ref().filter(|_| text.contains('\n')).unwrap_or(paragraph);
        let element = self.outcome.borrow().element.clone();
        let judged = self.read_back(anchor, |_: &Element| {
            let last = self.caret_paragraph(anchor.id)?.map_or(paragraph.id, |last| last.id);
            let lines = self.lines_from(last, &wanted, Reading::Backwards)?;
            let now = joined(&lines);
            let is_cut = !lines.is_empty() && now.matches('\n').count() < wanted.matches('\n').count();
            Ok(match compare(old, selection, text, &now) {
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
            self.report(|outcome| outcome.element = element);
        }
        judged
    }

    /// As many paragraphs as hold the lines of `text`, from `start` on, in the document's order and with their texts.
    fn lines_from(&self, start: NodeId, text: &str, reading: Reading) -> Attempt<Vec<(Spot, String)>> {
        let live = self.look(Scope::Present, Trust::Changes)?;
        let (tree, parts) = (live.tree(), live.tree().paragraph_parts(start));
        let siblings = tree.sibling_paragraphs(start).into_iter().filter_map(|id| Spot::of(tree, id));
        // Each part of a paragraph gives the text of all.
        let mut paragraphs: Vec<Spot> =
            siblings.filter(|it| it.id == start || !(it.element.runs_on || parts.contains(&it.id))).collect();
        drop(live);
        if reading == Reading::Backwards {
            paragraphs.reverse();
        }
        let (mut found, mut missing) = (Vec::new(), text.split('\n').count());
        for paragraph in paragraphs.into_iter().skip_while(|paragraph| paragraph.id != start) {
            let content = self.content(paragraph.id, &paragraph.element)?.unwrap_or_default();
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
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Forwards,
    Backwards,
}

/// A bullet or a number, which no edit removes.
fn is_marker(start: &str, old: &str) -> bool {
    let word = start.strip_suffix(' ').filter(|word| !word.contains(' '));
    word.is_some_and(|word| word.ends_with(|last: char| !last.is_alphabetic())) && old.starts_with(start)
}

fn joined(paragraphs: &[(Spot, String)]) -> String {
    paragraphs.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n")
}

/// The shape on a slide or a drawing that holds a paragraph.
fn text_box(tree: &Tree, paragraph: NodeId) -> Option<NodeId> {
    tree.ancestors(paragraph).next().filter(|(_, node)| node.element.role == Role::Edit).map(|(id, _)| id)
}

/// An empty cell has no text that would show a selection.
fn has_selected_cell_outside(tree: &Tree, target: NodeId) -> bool {
    let mut all = tree.editable_document(target).into_iter().flat_map(|document| tree.subtree(document));
    all.any(|(id, node)| {
        node.element.role.is_item() && node.element.is(States::SELECTED) && !tree.is_within(id, target)
    })
}
