//! Replaces the text of a Writer paragraph, and keeps what is anchored in it. Setting the text in one call would
//! delete its footnotes, comments and pictures.

use std::collections::HashMap;

use deskhand_backend::Progress;
use deskhand_base::{Error, ErrorType, Result};

use super::draft::EMBEDDED;
use super::objects::{ACCESSIBLE, EDITABLE_TEXT, Object, TEXT};
use super::paragraph_parts::{Part, all_parts, joined};
use super::questions::LINE;
use super::roles::NativeRole;
use super::{Application, State};

/// A stretch of text that is laid out as one: it ends at a change of format, a line's end, a field or an anchor.
struct Run {
    text: String,
    length: i32,
    format: HashMap<String, String>,
    /// It is a footnote's number, or a field that looks like one.
    is_note: bool,
}

/// What stays at each end, in the application's units, and the text that goes between.
#[derive(Debug, PartialEq, Eq)]
struct Replacement<'t> {
    head: i32,
    tail: i32,
    text: &'t str,
}

impl Application {
    /// Tells whether it did it. A paragraph in one piece with no anchor is left to the one call.
    pub(super) fn replace_around_anchors(
        &self,
        state: &mut State,
        (document, paragraph): (&Object, &Object),
        text: &str,
        progress: &Progress,
    ) -> Result<bool> {
        let parts = all_parts(state, paragraph, progress)?;
        let mut runs = Vec::new();
        for part in &parts {
            runs.extend(runs_of(state, part, progress)?);
        }
        let has_floats = shows_floating_object(state, document, progress)?;
        if parts.len() == 1 && !has_floats && !runs.iter().any(|run| run.is_note || run.is_object()) {
            return Ok(false);
        }
        let first = &parts[0].object;
        replace(state, first, &plan(&runs, text)?, has_floats, progress)?;
        if parts.len() > 1 {
            // The later parts may be gone, and the view does not follow by itself.
            state.link.ask_one(first, first.call(TEXT, "SetCaretOffset", &0), progress)?;
        }
        Ok(true)
    }
}

impl Run {
    fn read(state: &mut State, object: &Object, start: i32, progress: &Progress) -> Result<Self> {
        let reply =
            state.link.ask_one(object, object.call(TEXT, "GetAttributeRun", &(start, false)), progress)?;
        let (format, _, end): (_, i32, i32) = reply.value().ok_or_else(Error::element_gone)?;
        let end = end.max(start + 1);
        let text = state.link.ask_one(object, object.call(TEXT, "GetText", &(start, end)), progress)?.value();
        Ok(Self { text: text.ok_or_else(Error::element_gone)?, length: end - start, format, is_note: false })
    }

    fn is_object(&self) -> bool {
        self.text.contains(EMBEDDED)
    }
}

/// Writer does not mark a footnote's number. It shows as a run of its own that no format and no line's end explains.
fn runs_of(state: &mut State, part: &Part, progress: &Progress) -> Result<Vec<Run>> {
    let (mut runs, mut starts, mut start) = (Vec::new(), Vec::new(), 0);
    while start < part.length {
        let run = Run::read(state, &part.object, start, progress)?;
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
            let line = state.link.ask_one(&part.object, call, progress)?.value::<(String, i32, i32)>();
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

/// A picture or frame that floats gives no sign of the character that it is anchored to.
fn shows_floating_object(state: &mut State, document: &Object, progress: &Progress) -> Result<bool> {
    let children = state.link.children(document, progress)?;
    let calls = children.iter().map(|child| child.call(ACCESSIBLE, "GetRole", &()));
    let roles = state.link.ask(document, calls, progress)?;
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
        let text = replacement.text.strip_suffix(&shown(&runs[index..])).ok_or_else(|| loses(note))?;
        return Ok(Replacement { tail: length(&runs[index..]), text, ..replacement });
    }
    Ok(replacement)
}

fn loses(note: &Run) -> Error {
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

/// Run by run, reading the paragraph again each time, since its lines move between the parts. The new text goes in
/// first, so that it takes the old one's format. Writer deletes no list's marker, and inserts after it.
fn replace(
    state: &mut State,
    first: &Object,
    replacement: &Replacement<'_>,
    by_character: bool,
    progress: &Progress,
) -> Result<()> {
    let total = |parts: &[Part]| parts.iter().map(|part| part.length).sum::<i32>();
    let (mut at, mut pending) = (replacement.head, Some(replacement.text).filter(|text| !text.is_empty()));
    let mut parts = all_parts(state, first, progress)?;
    loop {
        progress.check()?;
        let (before, (object, start)) = (total(&parts), locate(&parts, at));
        let left = before - replacement.tail - at;
        let run = (left > 0).then(|| Run::read(state, &object, start, progress)).transpose()?;
        if run.as_ref().is_some_and(Run::is_object) {
            at += 1;
            continue;
        }
        if let Some(text) = pending {
            let arguments = (start, text, i32::try_from(text.len()).unwrap_or(i32::MAX));
            state.link.ask_one(&object, object.call(EDITABLE_TEXT, "InsertText", &arguments), progress)?;
            let old = joined(&parts);
            parts = all_parts(state, first, progress)?;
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
            delete(state, &object, start, &run.text, length, by_character, progress)?;
            parts = all_parts(state, first, progress)?;
        }
        if total(&parts) >= before {
            at += length;
        }
    }
}

/// A floating object goes with any range that has its anchor inside, which one character never has.
fn delete(
    state: &mut State,
    object: &Object,
    start: i32,
    text: &str,
    length: i32,
    by_character: bool,
    progress: &Progress,
) -> Result<()> {
    let count = || object.get(TEXT, "CharacterCount");
    let steps = match by_character {
        true => text.chars().map(|character| character.len_utf16() as i32).collect(),
        false => vec![length],
    };
    let mut left = length;
    for step in steps {
        let calls = [count(), object.call(EDITABLE_TEXT, "DeleteText", &(start, start + step)), count()];
        let answers = state.link.ask(object, calls, progress)?;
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
