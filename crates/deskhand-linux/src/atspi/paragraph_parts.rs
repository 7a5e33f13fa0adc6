//! Writer makes an element of each page's or column's part of a paragraph, and does not say that they belong together.

use deskhand_backend::{Progress, TextSelection};
use deskhand_base::{Error, Rect, Result};
use deskhand_os::lock;
use deskhand_tree::NodeId;

use super::draft::EMBEDDED;
use super::objects::{Object, TEXT};
use super::paragraphs::{FLOWS_FROM, FLOWS_TO, related};
use super::roles::NativeRole;
use super::roots::rect;
use super::{Application, State};

/// An end to an application's cycles.
const MOST_PARTS: usize = 1_000;

pub(super) struct Part {
    pub object: Object,
    pub text: String,
    /// In the application's own units.
    pub length: i32,
    runs_on: bool,
}

impl Application {
    /// The word processor's document in which the element is a paragraph.
    pub(super) fn document_of_paragraph(&self, id: NodeId) -> Option<Object> {
        let objects = lock(&self.objects);
        let mut lineage = objects.lineage(id).filter_map(|id| objects.get(id));
        lineage.next()?.role.filter(|role| matches!(*role, NativeRole::PARAGRAPH | NativeRole::HEADING))?;
        let document = lineage.find(|known| known.role == Some(NativeRole::DOCUMENT_TEXT));
        document.filter(|known| known.is_on_pages).map(|known| known.object.clone())
    }

    /// The parts of its paragraph, if it is one of several.
    pub(super) fn parts_if_split(
        &self,
        state: &mut State,
        id: NodeId,
        progress: &Progress,
    ) -> Result<Option<Vec<Part>>> {
        if self.document_of_paragraph(id).is_none() {
            return Ok(None);
        }
        Ok(Some(all_parts(state, &self.object(id)?, progress)?).filter(|parts| parts.len() > 1))
    }
}

/// In order, with `object` among them.
pub(super) fn all_parts(state: &mut State, object: &Object, progress: &Progress) -> Result<Vec<Part>> {
    let mut parts = vec![Part::read(state, object.clone(), progress)?];
    while parts.len() < MOST_PARTS
        && let Some(before) = related(state, &parts[0].object, FLOWS_FROM, progress)?
        && let part @ Part { runs_on: true, .. } = Part::read(state, before, progress)?
    {
        parts.insert(0, part);
    }
    while let Some(last) = parts.last().filter(|last| last.runs_on && parts.len() < MOST_PARTS)
        && let Some(after) = related(state, &last.object, FLOWS_TO, progress)?
    {
        parts.push(Part::read(state, after, progress)?);
    }
    Ok(parts)
}

pub(super) fn runs_on(state: &mut State, object: &Object, progress: &Progress) -> Result<bool> {
    Ok(Part::read(state, object.clone(), progress)?.runs_on)
}

/// Whether a line can end after this text. Most paragraphs end otherwise, and need no further question.
pub(super) fn may_run_on(text: &str) -> bool {
    text.ends_with(|last: char| !last.is_ascii_graphic() || "-/".contains(last))
}

pub(super) fn joined<'p>(parts: impl IntoIterator<Item = &'p Part>) -> String {
    parts.into_iter().flat_map(|part| part.text.chars()).filter(|&character| character != EMBEDDED).collect()
}

/// A selection in one part, with the text of the others around it.
pub(super) fn widen(selection: &mut TextSelection, own: &Object, parts: &[Part]) {
    selection.before.insert_str(0, &joined(parts.iter().take_while(|part| part.object != *own)));
    selection.after += &joined(parts.iter().skip_while(|part| part.object != *own).skip(1));
}

impl Part {
    fn read(state: &mut State, object: Object, progress: &Progress) -> Result<Self> {
        let calls = [object.get(TEXT, "CharacterCount"), object.call(TEXT, "GetText", &(0, -1))];
        let answers = state.link.ask(&object, calls, progress)?;
        let (length, text): (i32, String) =
            answers[0].property().zip(answers[1].value()).ok_or_else(Error::element_gone)?;
        let mut runs_on = false;
        if may_run_on(&text) {
            let calls = [length - 1, length].map(|at| object.call(TEXT, "GetCharacterExtents", &(at, 0_u32)));
            let places = state.link.ask(&object, calls, progress)?;
            let places = places[0].value().map(rect).zip(places[1].value().map(rect));
            runs_on = places.is_some_and(|(last, end)| is_elsewhere(last, end, text.ends_with('\n')));
        }
        Ok(Self { object, text, length, runs_on })
    }
}

/// The place after a part's last character is the start of the next part, on another page or in another column.
fn is_elsewhere(last: Rect, end: Rect, is_line_break: bool) -> bool {
    let lowest = last.bottom().saturating_add(if is_line_break { last.height } else { 0 });
    last.height > 0 && end.height > 0 && !(last.y..=lowest).contains(&end.center().y)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_runs_on_if_its_end_is_not_beside_its_last_character() {
        let ends_at = |y, is_break| is_elsewhere(Rect::new(90, 100, 5, 20), Rect::new(0, y, 2, 20), is_break);
        assert!(!ends_at(100, false) && !ends_at(120, true));
        assert!(ends_at(300, false) && ends_at(300, true) && ends_at(0, false));
    }
}
