//! Writer makes an element of each page's or column's part of a paragraph, and does not say that they belong together.

use deskhand_backend::TextSelection;
use deskhand_base::{Error, Rect, Result};
use deskhand_os::lock;
use deskhand_tree::NodeId;

use super::objects::{Object, TEXT};
use super::paragraphs::{FLOWS_FROM, FLOWS_TO, related};
use super::partial::EMBEDDED;
use super::roles::NativeRole;
use super::{Application, Context};

/// Bounds the walk if an application reports a cycle.
const MAX_PARTS: usize = 1_000;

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

    /// The parts of the element's paragraph, if the paragraph is split.
    pub(super) fn parts_if_split(&self, cx: &mut Context, id: NodeId) -> Result<Option<Vec<Part>>> {
        if self.document_of_paragraph(id).is_none() {
            return Ok(None);
        }
        Ok(Some(all_parts(cx, &self.object(id)?)?).filter(|parts| parts.len() > 1))
    }
}

/// All parts of the paragraph that `object` belongs to, in order.
pub(super) fn all_parts(cx: &mut Context, object: &Object) -> Result<Vec<Part>> {
    let mut parts = vec![Part::read(cx, object.clone())?];
    while parts.len() < MAX_PARTS
        && let Some(before) = related(cx, &parts[0].object, FLOWS_FROM)?
        && let part @ Part { runs_on: true, .. } = Part::read(cx, before)?
    {
        parts.insert(0, part);
    }
    while let Some(last) = parts.last().filter(|last| last.runs_on && parts.len() < MAX_PARTS)
        && let Some(after) = related(cx, &last.object, FLOWS_TO)?
    {
        parts.push(Part::read(cx, after)?);
    }
    Ok(parts)
}

pub(super) fn runs_on(cx: &mut Context, object: &Object) -> Result<bool> {
    Ok(Part::read(cx, object.clone())?.runs_on)
}

/// Whether a line can wrap after this text. Most paragraphs end otherwise, and need no further call.
pub(super) fn may_run_on(text: &str) -> bool {
    text.ends_with(|last: char| !last.is_ascii_graphic() || "-/".contains(last))
}

pub(super) fn joined<'p>(parts: impl IntoIterator<Item = &'p Part>) -> String {
    parts.into_iter().flat_map(|part| part.text.chars()).filter(|&character| character != EMBEDDED).collect()
}

/// Extends a selection in one part with the text of the other parts.
pub(super) fn widen(selection: &mut TextSelection, own: &Object, parts: &[Part]) {
    selection.before.insert_str(0, &joined(parts.iter().take_while(|part| part.object != *own)));
    selection.after += &joined(parts.iter().skip_while(|part| part.object != *own).skip(1));
}

impl Part {
    fn read(cx: &mut Context, object: Object) -> Result<Self> {
        let calls = [object.get(TEXT, "CharacterCount"), object.call(TEXT, "GetText", &(0, -1))];
        let answers = cx.ask(&object, calls)?;
        let (length, text): (i32, String) =
            answers[0].property().zip(answers[1].value()).ok_or_else(Error::element_gone)?;
        let mut runs_on = false;
        if may_run_on(&text) {
            let calls = [length - 1, length].map(|at| object.call(TEXT, "GetCharacterExtents", &(at, 0_u32)));
            let places = cx.ask(&object, calls)?;
            let places = places[0].rect().zip(places[1].rect());
            runs_on = places.is_some_and(|(last, end)| is_elsewhere(last, end, text.ends_with('\n')));
        }
        Ok(Self { object, text, length, runs_on })
    }
}

/// Whether the position after a part's last character is on another page or in another column, where the next part
/// starts.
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
