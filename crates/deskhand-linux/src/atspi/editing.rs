//! An element's selection and caret, and inserting text.

use std::time::Duration;

use deskhand_backend::TextSelection;
use deskhand_base::Result;
use deskhand_tree::{Element, NodeId};

use super::objects::{ACCESSIBLE, EDITABLE_TEXT, Object, TEXT};
use super::operations::{cannot, request, require};
use super::paragraph_parts::widen;
use super::partial::EMBEDDED;
use super::roles::NativeRole;
use super::{Application, Context};

/// GTK 4.8's text view makes the selection and never answers.
const ADD_SELECTION_PATIENCE: Duration = Duration::from_millis(5);

impl Application {
    pub(super) fn read_selection(&self, cx: &mut Context, id: NodeId) -> Result<Option<TextSelection>> {
        let object = &self.object(id)?;
        if !cx.offers(object, TEXT)? {
            return Ok(None);
        }
        let answers =
            cx.ask(object, [object.get(TEXT, "CharacterCount"), object.call(ACCESSIBLE, "GetRole", &())])?;
        let span = selected_offsets(cx, object)?.zip(answers[0].property::<i32>());
        let Some(((start, end), count)) = span.filter(|&((_, end), count)| end <= count) else {
            return Ok(None);
        };
        let is_password =
            answers[1].role() == Some(NativeRole::PASSWORD_TEXT) || self.hides_text(cx, object)?;
        let is_paragraph = self.document_of_paragraph(id).is_some();
        let mut parts = [const { String::new() }; 3];
        for (part, span) in parts.iter_mut().zip([(0, start), (start, end), (end, count)]) {
            if span.0 == span.1 {
                continue;
            }
            let text = match is_password {
                true => Some(Element::MASK.to_owned()),
                false => self.text_between(cx, object, span)?,
            };
            // Offsets cannot address text inside an embedded child. A paragraph's comments and pictures have no text.
            let is_exact = |text: &String| is_paragraph || !text.contains(EMBEDDED);
            let Some(text) = text.filter(is_exact) else { return Ok(None) };
            *part = text.replace(EMBEDDED, "");
        }
        let [before, selected, after] = parts;
        let mut selection = TextSelection { before, selected, after };
        if let Some(parts) = self.parts_if_split(cx, id)? {
            widen(&mut selection, object, &parts);
        }
        Ok(Some(selection))
    }

    /// `end` must be a true offset if the toolkit drops emoji.
    pub(super) fn text_between(
        &self,
        cx: &mut Context,
        object: &Object,
        (start, end): (i32, i32),
    ) -> Result<Option<String>> {
        match cx.call(object, TEXT, "GetText", &(start, end))?.value::<String>() {
            Some(text) if text.is_empty() && self.toolkit.drops_emoji() => {
                self.text_by_units(cx, object, start..end).map(Some)
            }
            text => Ok(text),
        }
    }

    fn check_can_pass(&self, text: &str) -> Result<()> {
        let is_lost = self.toolkit.drops_emoji() && text.chars().any(|character| character.len_utf16() > 1);
        if is_lost { Err(cannot("takes emoji only from the clipboard")) } else { Ok(()) }
    }

    pub(super) fn set_text(&self, cx: &mut Context, id: NodeId, text: &str) -> Result<()> {
        self.check_can_pass(text)?;
        let object = &self.object(id)?;
        require(cx, object, EDITABLE_TEXT, "takes text only from the keyboard")?;
        if let Some(document) = self.document_of_paragraph(id)
            && self.replace_around_anchors(cx, (&document, object), text)?
        {
            return Ok(());
        }
        request(cx, object, object.call(EDITABLE_TEXT, "SetTextContents", &text), "take that text")
    }

    /// The element, or the last part of its paragraph.
    fn text_end(&self, cx: &mut Context, id: NodeId) -> Result<Object> {
        let last = self.parts_if_split(cx, id)?.and_then(|mut parts| parts.pop());
        last.map_or_else(|| self.object(id), |last| Ok(last.object))
    }

    pub(super) fn select_text(&self, cx: &mut Context, object: &Object) -> Result<()> {
        let count = self.count_for_selecting(cx, object)?;
        select_span(cx, object, (0, count))
    }

    pub(super) fn move_caret_to_end(&self, cx: &mut Context, id: NodeId) -> Result<()> {
        let object = &self.text_end(cx, id)?;
        let count = self.count_for_selecting(cx, object)?;
        // In LibreOffice, moving the caret extends a selection, so that is collapsed first.
        set_selection(cx, object, (count, count))?;
        request(cx, object, object.call(TEXT, "SetCaretOffset", &count), "move its caret")
    }

    pub(super) fn append_text(&self, cx: &mut Context, id: NodeId, text: &str) -> Result<()> {
        self.check_can_pass(text)?;
        let object = &self.text_end(cx, id)?;
        require(cx, object, EDITABLE_TEXT, "takes text only from the keyboard")?;
        let arguments = (character_count(cx, object)?, text, self.toolkit.inserted_length(text));
        let call = object.call(EDITABLE_TEXT, "InsertText", &arguments);
        request(cx, object, call, "take that text")
    }

    fn count_for_selecting(&self, cx: &mut Context, object: &Object) -> Result<i32> {
        if self.toolkit.is_browser() {
            // A web editor may hold more text than it renders, and only key presses select all of it.
            return Err(cannot("takes a selection only from the keyboard"));
        }
        character_count(cx, object)
    }
}

fn character_count(cx: &mut Context, object: &Object) -> Result<i32> {
    require(cx, object, TEXT, "has no text")?;
    let reply = cx.get(object, TEXT, "CharacterCount")?;
    reply.property().ok_or_else(|| cannot("does not say how long its text is"))
}

pub(super) fn select_span(cx: &mut Context, object: &Object, span: (i32, i32)) -> Result<()> {
    cx.progress.check()?;
    let reply = cx.call(object, TEXT, "SetSelection", &(0, span.0, span.1))?;
    if !reply.is_ok() {
        return Err(cannot("takes a selection only from the keyboard"));
    }
    if reply.value() != Some(true) {
        // GTK changes only a selection that exists.
        cx.call_within(object.call(TEXT, "AddSelection", &span), ADD_SELECTION_PATIENCE)?;
    }
    Ok(())
}

pub(super) fn set_selection(cx: &mut Context, object: &Object, (start, end): (i32, i32)) -> Result<bool> {
    cx.progress.check()?;
    let call = object.call(TEXT, "SetSelection", &(0, start, end));
    Ok(cx.ask_one(object, call)?.value() == Some(true))
}

/// The start and the end of the object's selection, or else its caret twice.
pub(super) fn selected_offsets(cx: &mut Context, object: &Object) -> Result<Option<(i32, i32)>> {
    let answers =
        cx.ask(object, [object.get(TEXT, "CaretOffset"), object.call(TEXT, "GetNSelections", &())])?;
    let span: Option<(i32, i32)> = match answers[1].value::<i32>() {
        Some(0) => answers[0].property().map(|caret| (caret, caret)),
        Some(1) => cx.call(object, TEXT, "GetSelection", &0)?.value(),
        _ => None,
    };
    Ok(span.map(|(one, other)| (one.min(other), one.max(other))).filter(|&(start, _)| start >= 0))
}
