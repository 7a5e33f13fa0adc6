//! Replaces the text of a Writer paragraph, and keeps what is anchored in it. Setting the text in one call would
//! delete its footnotes, comments and pictures.

use std::collections::HashMap;

use deskhand_base::{Error, ErrorType, Result};

use super::objects::{ACCESSIBLE, EDITABLE_TEXT, Object, TEXT};
use super::paragraph_parts::{Part, all_parts, joined};
use super::partial::EMBEDDED;
use super::queries::LINE;
use super::roles::NativeRole;
use super::{Application, Context};

/// A stretch of text that is laid out as one: it ends at a change of format, a line's end, a field or an anchor.
struct Run {
    text: String,
    length: i32,
    format: HashMap<String, String>,
    /// A footnote's number, or a field that looks like one.
    is_note: bool,
}

/// The lengths to keep at each end, in the application's units, and the text to put between them.
#[derive(Debug, PartialEq, Eq)]
struct Replacement<'t> {
    head: i32,
    tail: i32,
    text: &'t str,
}

impl Application {
    /// Returns false, changing nothing, for an unsplit paragraph with no anchor. `SetTextContents` is safe there.
    pub(super) fn replace_around_anchors(
        &self,
        cx: &mut Context,
        (document, paragraph): (&Object, &Object),
        text: &str,
    ) -> Result<bool> {
        let parts = all_parts(cx, paragraph)?;
        let mut runs = Vec::new();
        for part in &parts {
            runs.extend(runs_of(cx, part)?);
        }
        let has_floats = shows_floating_object(cx, document)?;
        if parts.len() == 1 && !has_floats && !runs.iter().any(|run| run.is_note || run.is_object()) {
            return Ok(false);
        }
        let first = &parts[0].object;
        replace(cx, first, &plan(&runs, text)?, has_floats)?;
        if parts.len() > 1 {
            // The later parts may be gone, and the view does not follow by itself.
            cx.call(first, TEXT, "SetCaretOffset", &0)?;
        }
        Ok(true)
    }
}

impl Run {
    fn read(cx: &mut Context, object: &Object, start: i32) -> Result<Self> {
        let reply = cx.call(object, TEXT, "GetAttributeRun", &(start, false))?;
        let (format, _, end): (_, i32, i32) = reply.value().ok_or_else(Error::element_gone)?;
        let end = end.max(start + 1);
        let text = cx.call(object, TEXT, "GetText", &(start, end))?.value();
        Ok(Self { text: text.ok_or_else(Error::element_gone)?, length: end - start, format, is_note: false })
    }

    fn is_object(&self) -> bool {
        self.text.contains(EMBEDDED)
    }
}

/// Writer does not mark a footnote's number. It is recognised as a separate run with no change of format or line break
/// to explain the split.
fn runs_of(cx: &mut Context, part: &Part) -> Result<Vec<Run>> {
    let (mut runs, mut starts, mut start) = (Vec::new(), Vec::new(), 0);
    while start < part.length {
        let run = Run::read(cx, &part.object, start)?;
        starts.push(start);
        start += run.length;
        runs.push(run);
    }
    for index in 1..runs.len() {
        let is_like = |other: &Run| {
            other.format == runs[index].format
                && !other.is_object()
                && !other.text.trim_matches(['\t', '\n']).is_empty()
        };
        let is_unexplained = is_like(&runs[index - 1]) || runs.get(index + 1).is_some_and(is_like);
        if is_unexplained && is_note_label(&runs[index].text) {
            let call = part.object.call(TEXT, "GetStringAtOffset", &(starts[index], LINE));
            let line = cx.ask_one(&part.object, call)?.value::<(String, i32, i32)>();
            runs[index].is_note = line.is_some_and(|(_, line_start, _)| line_start < starts[index]);
        }
    }
    Ok(runs)
}

fn is_note_label(text: &str) -> bool {
    let is_all = |signs: &str| text.chars().all(|sign| signs.contains(sign));
    let is_letter = text.len() == 1 && text.starts_with(char::is_alphabetic);
    (1..=6).contains(&text.chars().count())
        && (is_letter || ["0123456789", "ivxlc", "IVXLC", "*†‡§"].into_iter().any(is_all))
}

/// Writer does not expose the character that a floating picture or frame is anchored to.
fn shows_floating_object(cx: &mut Context, document: &Object) -> Result<bool> {
    let children = cx.children(document)?;
    let calls = children.iter().map(|child| child.call(ACCESSIBLE, "GetRole", &()));
    let roles = cx.ask(document, calls)?;
    Ok(roles.iter().filter_map(|role| role.value()).any(|role| !NativeRole(role).is_in_text_flow()))
}

/// A note stays only if the new text has the same words before it, or the same after it.
fn plan<'t>(runs: &[Run], text: &'t str) -> Result<Replacement<'t>> {
    let shown =
        |runs: &[Run]| runs.iter().filter(|run| !run.is_object()).map(|run| &*run.text).collect::<String>();
    let length = |runs: &[Run]| runs.iter().map(|run| run.length).sum();
    let mut replacement = Replacement { head: 0, tail: 0, text };
    for (index, note) in runs.iter().enumerate().filter(|(_, run)| run.is_note) {
        if let Some(rest) = text.strip_prefix(&shown(&runs[..=index])) {
            replacement = Replacement { head: length(&runs[..=index]), tail: 0, text: rest };
            continue;
        }
        let text =
            replacement.text.strip_suffix(&shown(&runs[index..])).ok_or_else(|| would_delete_note(note))?;
        return Ok(Replacement { tail: length(&runs[index..]), text, ..replacement });
    }
    Ok(replacement)
}

fn would_delete_note(note: &Run) -> Error {
    ErrorType::InvalidParameter
        .because(format!(
            "The paragraph's \"{}\" is a footnote or a field, which the new text would delete. Nothing was changed.",
            note.text
        ))
        .with_hint(
            "Keep it in the text, and change only what is before it or only what is after it. \
             To delete it, click in the paragraph and use `press`.",
        )
}

/// Replaces run by run, and rereads the paragraph each time because lines move between its parts. The new text is
/// inserted first, so that it takes the old text's format. Writer never deletes a list marker, and inserts after it.
fn replace(
    cx: &mut Context,
    first: &Object,
    replacement: &Replacement<'_>,
    by_character: bool,
) -> Result<()> {
    let total = |parts: &[Part]| parts.iter().map(|part| part.length).sum::<i32>();
    let (mut at, mut pending) = (replacement.head, Some(replacement.text).filter(|text| !text.is_empty()));
    let mut parts = all_parts(cx, first)?;
    loop {
        cx.progress.check()?;
        let (before, (object, start)) = (total(&parts), locate(&parts, at));
        let left = before - replacement.tail - at;
        let run = (left > 0).then(|| Run::read(cx, &object, start)).transpose()?;
        if run.as_ref().is_some_and(Run::is_object) {
            at += 1;
            continue;
        }
        if let Some(text) = pending {
            let arguments = (start, text, i32::try_from(text.len()).unwrap_or(i32::MAX));
            cx.call(&object, EDITABLE_TEXT, "InsertText", &arguments)?;
            let old = joined(&parts);
            parts = all_parts(cx, first)?;
            if total(&parts) > before {
                let marker = run.filter(|_| at == 0 && joined(&parts) != format!("{text}{old}"));
                (at, pending) =
                    (at + marker.map_or(0, |marker| marker.length) + total(&parts) - before, None);
                continue;
            }
        }
        let Some(run) = run else { return Ok(()) };
        let length = run.length.min(left);
        if pending.is_none() {
            delete(cx, &object, start, &run.text, length, by_character)?;
            parts = all_parts(cx, first)?;
        }
        if total(&parts) >= before {
            at += length;
        }
    }
}

/// Deleting a range that contains a floating object's anchor deletes the object. Deleting one character never does.
fn delete(
    cx: &mut Context,
    object: &Object,
    start: i32,
    text: &str,
    length: i32,
    by_character: bool,
) -> Result<()> {
    let count = || object.get(TEXT, "CharacterCount");
    let steps = match by_character {
        true => text.chars().map(|character| character.len_utf16() as i32).collect(),
        false => vec![length],
    };
    let mut left = length;
    for step in steps {
        let calls = [count(), object.call(EDITABLE_TEXT, "DeleteText", &(start, start + step)), count()];
        let answers = cx.ask(object, calls)?;
        let deleted =
            answers[0].property::<i32>().zip(answers[2].property::<i32>()).map(|(old, new)| old - new);
        left -= step;
        if deleted != Some(step) || left <= 0 {
            break;
        }
    }
    Ok(())
}

/// The part that holds an offset of the whole paragraph, and the offset in it.
fn locate(parts: &[Part], mut at: i32) -> (Object, i32) {
    let mut index = 0;
    while index + 1 < parts.len() && at >= parts[index].length {
        at -= parts[index].length;
        index += 1;
    }
    (parts[index].object.clone(), at)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `|` parts the runs, and a number is a note.
    fn planned(old: &str, new: &'static str) -> Option<(i32, &'static str, i32)> {
        let run = |text: &str| Run {
            text: text.to_owned(),
            length: text.chars().count() as i32,
            format: HashMap::new(),
            is_note: text.parse::<u8>().is_ok(),
        };
        let runs: Vec<_> = old.split('|').map(run).collect();
        plan(&runs, new).ok().map(|it| (it.head, it.text, it.tail))
    }

    #[test]
    fn a_note_is_kept_with_the_words_on_one_side_of_it() {
        assert_eq!(planned("Tea|1| is good.", "Tea1 is hot."), Some((4, " is hot.", 0)));
        assert_eq!(planned("Tea|1| is good.", "Milk1 is good."), Some((0, "Milk", 10)));
        assert_eq!(planned("\u{FFFC}|A|1| or B|2", "A1 and C2"), Some((3, " and C", 1)));
        assert_eq!(planned("Tea|1| is good.", "Milk1 is hot."), None);
        assert_eq!(planned("Tea|1", ""), None);
    }
}
