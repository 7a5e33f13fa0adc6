//! All of an element's text, and the way from a position in it to a toolkit's object and offset.

use std::ops::Range;

use deskhand_backend::{TextPosition, TextSelection, positions, text_before};
use deskhand_base::Result;
use deskhand_tree::{Element, NodeId};

use super::editing::{select_span, selected_offsets, set_selection};
use super::objects::{Object, TEXT};
use super::operations::{cannot, request};
use super::partial::EMBEDDED;
use super::roles::NativeRole;
use super::{Application, Context};

/// Deeper than any real page. Bounds the walk if an application reports a cycle.
const DEPTH: usize = 128;

/// A stretch of text that one object holds, between its embedded children.
pub(super) struct Segment {
    /// `None` for the line break around a block, and for a password's mask.
    pub object: Option<Object>,
    pub text: String,
    /// The object's offset of its first character.
    start: i32,
    /// Qt and LibreOffice count UTF-16 units, and others characters. The object's length tells which.
    counts_utf16: bool,
}

impl Segment {
    fn apart(text: &str) -> Self {
        Self { object: None, text: text.to_owned(), start: 0, counts_utf16: false }
    }

    fn length(&self, text: &str) -> i32 {
        (if self.counts_utf16 { text.encode_utf16().count() } else { text.chars().count() }) as i32
    }

    /// The object's offset of this byte.
    pub fn offset(&self, byte: usize) -> i32 {
        self.start + self.length(&self.text[..byte])
    }

    /// The byte at the object's offset, or else the nearer end.
    pub fn byte(&self, offset: i32) -> usize {
        let mut left = offset.saturating_sub(self.start);
        let mut is_reached = |character: char| {
            let units = if self.counts_utf16 { character.len_utf16() } else { 1 };
            left -= units as i32;
            left + units as i32 <= 0
        };
        self.text
            .char_indices()
            .find(|&(_, character)| is_reached(character))
            .map_or(self.text.len(), |(at, _)| at)
    }
}

pub(super) fn joined(segments: &[Segment]) -> String {
    segments.iter().map(|segment| segment.text.as_str()).collect()
}

/// Each segment with the bytes of it that lie in a range of positions.
pub(super) fn within(
    segments: &[Segment],
    range: Range<usize>,
) -> impl Iterator<Item = (&Segment, Range<usize>)> {
    let mut passed = 0;
    segments.iter().map(move |segment| {
        let byte = |position: usize| text_before(&segment.text, position.saturating_sub(passed)).len();
        let bytes = byte(range.start)..byte(range.end);
        passed += positions(&segment.text).count();
        (segment, bytes)
    })
}

impl Application {
    /// `None` if the element has no text.
    pub(super) fn segments(&self, cx: &mut Context, id: NodeId) -> Result<Option<Vec<Segment>>> {
        let mut segments = Vec::new();
        match self.parts_if_split(cx, id)? {
            Some(parts) => parts
                .iter()
                .for_each(|part| segments.extend(split(&part.object, &part.text, Some(part.length)))),
            None => self.add_segments(cx, &self.object(id)?, 0, &mut segments)?,
        }
        Ok(Some(segments).filter(|segments| !segments.is_empty()))
    }

    fn add_segments(
        &self,
        cx: &mut Context,
        object: &Object,
        depth: usize,
        all: &mut Vec<Segment>,
    ) -> Result<()> {
        if !cx.offers(object, TEXT)? {
            return Ok(());
        }
        let role = cx.role(object)?;
        let count = cx.get(object, TEXT, "CharacterCount")?.property::<i32>();
        if role == Some(NativeRole::PASSWORD_TEXT) || self.hides_text(cx, object)? {
            all.push(Segment::apart(if count == Some(0) { "" } else { Element::MASK }));
            return Ok(());
        }
        let end =
            count.filter(|_| self.toolkit.needs_text_length() || self.toolkit.drops_emoji()).unwrap_or(-1);
        let Some(text) = self.text_between(cx, object, (0, end))? else {
            return Ok(());
        };
        let (segments, first) = (split(object, &text, count), all.len());
        let (children, mut follows_block) = (segments.len() as i32 - 1, false);
        for (index, segment) in (0..).zip(segments) {
            let is_followed = !segment.text.is_empty() || index < children;
            if std::mem::take(&mut follows_block) && is_followed && !segment.text.starts_with('\n') {
                end_line(all, first);
            }
            all.push(segment);
            if index < children
                && depth < DEPTH
                && let Some(child) = embedded(cx, object, index)?
            {
                follows_block = cx.role(&child)?.is_some_and(|role| {
                    (role.is_text_block() && role != NativeRole::STATIC) || role.role().holds_items()
                });
                if follows_block {
                    end_line(all, first);
                }
                self.add_segments(cx, &child, depth + 1, all)?;
            }
        }
        Ok(())
    }

    pub(super) fn selection_in_segments(
        &self,
        cx: &mut Context,
        id: NodeId,
    ) -> Result<Option<TextSelection>> {
        let Some(segments) = self.segments(cx, id)? else { return Ok(None) };
        let (mut selected, mut caret, mut passed) = (None::<Range<usize>>, None, 0);
        for segment in &segments {
            let offsets =
                segment.object.as_ref().map(|object| selected_offsets(cx, object)).transpose()?.flatten();
            if let Some((start, end)) = offsets {
                let bytes = passed + segment.byte(start)..passed + segment.byte(end);
                if !bytes.is_empty() {
                    selected = Some(selected.map_or(bytes.start, |earlier| earlier.start)..bytes.end);
                } else if start == end && segment.offset(bytes.start - passed) == start {
                    // A parent has its caret before the child that has it too, and the child comes later.
                    caret = Some(bytes);
                }
            }
            passed += segment.text.len();
        }
        let text = joined(&segments);
        Ok(selected.or(caret).map(|Range { start, end }| TextSelection {
            before: text[..start].to_owned(),
            selected: text[start..end].to_owned(),
            after: text[end..].to_owned(),
        }))
    }

    pub(super) fn select_range(
        &self,
        cx: &mut Context,
        id: NodeId,
        start: usize,
        end: TextPosition,
    ) -> Result<()> {
        let is_caret = (id, start) == (end.element, end.position);
        let (first, from) = self.place(cx, id, start, true)?;
        let (last, to) =
            if is_caret { (first.clone(), from) } else { self.place(cx, end.element, end.position, false)? };
        let move_caret = |cx: &mut Context, object: &Object, offset: i32| {
            request(cx, object, object.call(TEXT, "SetCaretOffset", &offset), "move its caret")
        };
        let is_paragraph = self.document_of_paragraph(id).is_some();
        if first != last && !is_paragraph {
            return Err(cannot("selects only within one of its parts"));
        }
        if is_caret || first != last {
            // In LibreOffice, moving the caret extends a selection, even into another paragraph.
            set_selection(cx, &first, (from, if is_caret { from } else { from + 1 }))?;
            return move_caret(cx, &last, to);
        }
        // Only the caret scrolls into view.
        if !is_paragraph {
            cx.call(&first, TEXT, "SetCaretOffset", &from)?;
        }
        select_span(cx, &first, (from, to))
    }

    /// Where two segments meet, a start belongs to the later and an end to the earlier.
    fn place(&self, cx: &mut Context, id: NodeId, position: usize, is_start: bool) -> Result<(Object, i32)> {
        let segments = self.segments(cx, id)?.unwrap_or_default();
        let held: Vec<_> =
            within(&segments, position..position).filter(|(segment, _)| segment.object.is_some()).collect();
        let found = match is_start {
            true => held
                .iter()
                .find(|(segment, at)| at.start < segment.text.len())
                .or_else(|| held.iter().rfind(|(_, at)| at.start > 0)),
            false => held.iter().rfind(|(_, at)| at.start > 0),
        };
        let place = found
            .or(held.first())
            .and_then(|(segment, at)| Some((segment.object.clone()?, segment.offset(at.start))));
        place.ok_or_else(|| cannot("has no text to select"))
    }
}

/// One more segment than the text has embedded children. `count` is the object's own measure of its length.
fn split(object: &Object, text: &str, count: Option<i32>) -> Vec<Segment> {
    let counts_utf16 = count.is_some_and(|count| count as usize > text.chars().count());
    let mut start = 0;
    let segment = |text: &str| {
        let segment = Segment { object: Some(object.clone()), text: text.to_owned(), start, counts_utf16 };
        start += segment.length(text) + 1;
        segment
    };
    text.split(EMBEDDED).map(segment).collect()
}

/// The child that the `index`th placeholder in a container's text stands for.
fn embedded(cx: &mut Context, object: &Object, index: i32) -> Result<Option<Object>> {
    let hyperlink = cx.follow(object, object.call("org.a11y.atspi.Hypertext", "GetLink", &index))?;
    let Some(hyperlink) = hyperlink else { return Ok(None) };
    cx.follow(&hyperlink, hyperlink.call("org.a11y.atspi.Hyperlink", "GetObject", &0))
}

/// Ends the line of the segments from `first` on, unless it is ended or empty.
fn end_line(segments: &mut Vec<Segment>, first: usize) {
    if segments[first..]
        .iter()
        .rfind(|segment| !segment.text.is_empty())
        .is_some_and(|last| !last.text.ends_with('\n'))
    {
        segments.push(Segment::apart("\n"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_after_an_emoji_follow_the_objects_own_count() {
        let object = &Object::new(":1.1", "/text");
        for (count, offset) in [(5, 4), (6, 5)] {
            let after = split(object, "🙂a\u{FFFC}bc", Some(count)).pop().unwrap();
            assert_eq!(
                (after.offset(1), after.byte(offset), after.byte(0), after.byte(99)),
                (offset, 1, 0, 2)
            );
        }
    }
}
