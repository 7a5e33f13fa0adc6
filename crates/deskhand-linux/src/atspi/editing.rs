//! An element's selection and caret, and inserting text.

use std::time::Duration;

use deskhand_backend::{Progress, TextSelection};
use deskhand_base::Result;
use deskhand_tree::{Element, NodeId};

use super::draft::EMBEDDED;
use super::objects::{ACCESSIBLE, EDITABLE_TEXT, Object, TEXT};
use super::operations::{cannot, request, require};
use super::paragraph_parts::widen;
use super::roles::NativeRole;
use super::{Application, State};

/// GTK 4.8's text view makes the selection and never answers.
const ADD_SELECTION_PATIENCE: Duration = Duration::from_millis(5);

impl Application {
    pub(super) fn read_selection(
        &self,
        state: &mut State,
        id: NodeId,
        progress: &Progress,
    ) -> Result<Option<TextSelection>> {
        let object = &self.object(id)?;
        if !state.link.offers(object, TEXT, progress)? {
            return Ok(None);
        }
        let questions = [
            object.get(TEXT, "CharacterCount"),
            object.get(TEXT, "CaretOffset"),
            object.call(TEXT, "GetNSelections", &()),
            object.call(ACCESSIBLE, "GetRole", &()),
        ];
        let answers = state.link.ask(object, questions, progress)?;
        let span: Option<(i32, i32)> = match answers[2].value::<i32>() {
            Some(0) => answers[1].property().map(|caret| (caret, caret)),
            Some(1) => state.link.ask_one(object, object.call(TEXT, "GetSelection", &0), progress)?.value(),
            _ => None,
        };
        let Some(((one, other), count)) = span.zip(answers[0].property::<i32>()) else { return Ok(None) };
        let (start, end) = (one.min(other), one.max(other));
        if start < 0 || end > count {
            return Ok(None);
        }
        let is_password = answers[3].value().map(NativeRole) == Some(NativeRole::PASSWORD_TEXT)
            || self.hides_text(state, object, progress)?;
        let is_paragraph = self.document_of_paragraph(id).is_some();
        let mut parts = [const { String::new() }; 3];
        for (part, span) in parts.iter_mut().zip([(0, start), (start, end), (end, count)]) {
            if span.0 == span.1 {
                continue;
            }
            let text = match is_password {
                true => Some(Element::MASK.to_owned()),
                false => state.link.ask_one(object, object.call(TEXT, "GetText", &span), progress)?.value(),
            };
            // An offset says nothing of a place inside a child. A paragraph's comments and pictures have no text.
            let is_exact = |text: &String| is_paragraph || !text.contains(EMBEDDED);
            let Some(text) = text.filter(is_exact) else { return Ok(None) };
            *part = text.replace(EMBEDDED, "");
        }
        let [before, selected, after] = parts;
        let mut selection = TextSelection { before, selected, after };
        if let Some(parts) = self.parts_if_split(state, id, progress)? {
            widen(&mut selection, object, &parts);
        }
        Ok(Some(selection))
    }

    pub(super) fn set_text(
        &self,
        state: &mut State,
        id: NodeId,
        text: &str,
        progress: &Progress,
    ) -> Result<()> {
        let object = &self.object(id)?;
        require(state, object, EDITABLE_TEXT, "takes text only from the keyboard", progress)?;
        if let Some(document) = self.document_of_paragraph(id)
            && self.replace_around_anchors(state, (&document, object), text, progress)?
        {
            return Ok(());
        }
        request(
            state,
            object,
            object.call(EDITABLE_TEXT, "SetTextContents", &text),
            "take that text",
            progress,
        )
    }

    /// The element, or the last part of its paragraph.
    fn text_end(&self, state: &mut State, id: NodeId, progress: &Progress) -> Result<Object> {
        let last = self.parts_if_split(state, id, progress)?.and_then(|mut parts| parts.pop());
        last.map_or_else(|| self.object(id), |last| Ok(last.object))
    }

    pub(super) fn select_text(&self, state: &mut State, object: &Object, progress: &Progress) -> Result<()> {
        let count = self.count_for_selecting(state, object, progress)?;
        if !set_selection(state, object, (0, count), progress)? {
            // GTK changes only a selection that exists.
            let call = object.call(TEXT, "AddSelection", &(0, count));
            state.link.bus().call_within(&call, ADD_SELECTION_PATIENCE, progress)?;
        }
        Ok(())
    }

    pub(super) fn move_caret_to_end(&self, state: &mut State, id: NodeId, progress: &Progress) -> Result<()> {
        let object = &self.text_end(state, id, progress)?;
        let count = self.count_for_selecting(state, object, progress)?;
        // In LibreOffice, moving the caret extends a selection, so that is collapsed first.
        set_selection(state, object, (count, count), progress)?;
        request(state, object, object.call(TEXT, "SetCaretOffset", &count), "move its caret", progress)
    }

    pub(super) fn append_text(
        &self,
        state: &mut State,
        id: NodeId,
        text: &str,
        progress: &Progress,
    ) -> Result<()> {
        let object = &self.text_end(state, id, progress)?;
        require(state, object, EDITABLE_TEXT, "takes text only from the keyboard", progress)?;
        let arguments = (character_count(state, object, progress)?, text, self.toolkit.inserted_length(text));
        let call = object.call(EDITABLE_TEXT, "InsertText", &arguments);
        request(state, object, call, "take that text", progress)
    }

    fn count_for_selecting(&self, state: &mut State, object: &Object, progress: &Progress) -> Result<i32> {
        if self.toolkit.is_browser() {
            // An editor in a page may hold more than it draws, which only its own keys reach.
            return Err(cannot("takes a selection only from the keyboard"));
        }
        character_count(state, object, progress)
    }
}

fn character_count(state: &mut State, object: &Object, progress: &Progress) -> Result<i32> {
    require(state, object, TEXT, "has no text", progress)?;
    let reply = state.link.ask_one(object, object.get(TEXT, "CharacterCount"), progress)?;
    reply.property().ok_or_else(|| cannot("does not say how long its text is"))
}

fn set_selection(
    state: &mut State,
    object: &Object,
    (start, end): (i32, i32),
    progress: &Progress,
) -> Result<bool> {
    progress.check()?;
    let call = object.call(TEXT, "SetSelection", &(0, start, end));
    Ok(state.link.ask_one(object, call, progress)?.value() == Some(true))
}
