//! `select-text`: selects a part of an element's text, or puts the caret beside it.

use std::ops::Range;
use std::time::Duration;

use deskhand_backend::keys::{Chord, Key};
use deskhand_backend::{Keystroke, Operation, Window};
use deskhand_base::text::{counted, excerpt};
use deskhand_base::{Error, ErrorType, Role};
use deskhand_protocol::verbs::{self, Caret};
use deskhand_tree::{NodeId, States};

use super::caret::confines_keys;
use super::document::{is_marker, text_box};
use super::focus::give_focus;
use crate::look::text::plain_lines;
use crate::look::text_map::{Selection, TextMap, with_text_map};
use crate::pipeline::{
    Abort, Actionability, Attempt, Driver, InputGuard, Job, Resolved, Run, Verdict, acquire_input, examine,
    fail, finder_for, finder_of_id, not_yet, read_back, report_element,
};

/// Past this many characters, selecting with keys takes too long.
const MOST_PRESSES: usize = 5_000;
/// A browser reports a new selection some time after it handled the keys.
const KEY_TIME: Duration = Duration::from_secs(1);

impl Run for verbs::SelectText {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        if self.text.as_deref() == Some("") {
            return fail(
                ErrorType::InvalidParameter,
                "The text to select is empty.",
                "Leave it out to select all.",
            );
        }
        job.on_element(&self.selector, |driver, locator| {
            let (element, wanted, text) = driver.until(|retry| {
                let element = examine(driver, &finder_for(driver, locator), Actionability::Enabled, retry)?;
                let selected = with_text_map(driver, &element, |map| {
                    map.check_has_selection()?;
                    let wanted = wanted_range(map, &element, self)?;
                    select(driver, &element, map, &wanted).map(|()| (wanted, map.text.clone()))
                });
                match selected {
                    // Giving the focus may scroll, and a document then makes its paragraphs anew.
                    Err(Abort::Failed(error)) if error.is(ErrorType::ElementStale) => {
                        Err(Abort::NotYet(error))
                    }
                    other => other.map(|(wanted, text)| (element, wanted, text)),
                }
            })?;
            read_back(driver, &element, |_| {
                with_text_map(driver, &element, |map| judge(map, &element, &text, &wanted))
            })
        })
    }
}

fn wanted_range(map: &TextMap<'_>, element: &Resolved, verb: &verbs::SelectText) -> Attempt<Range<usize>> {
    let lines = map.lines(verb.lines.as_deref())?;
    if let Some(partial) = &map.partial
        && (verb.text.is_none() || verb.nth.is_some())
    {
        return Err(element.cannot(
            &format!("cannot be read whole: {partial}"),
            "Name a text that is in view, or use `press Ctrl+A`.",
        ));
    }
    let range = match &verb.text {
        Some(text) => {
            let found =
                occurrence(&map.text[lines.clone()], &plain_lines(text), verb.nth, &element.described)?;
            lines.start + found.start..lines.start + found.end
        }
        None => lines,
    };
    Ok(match verb.caret {
        Some(Caret::Before) => range.start..range.start,
        Some(Caret::After) => range.end..range.end,
        None => range,
    })
}

/// Without `nth`, the only occurrence, or else the only one that is a whole word.
fn occurrence(text: &str, wanted: &str, nth: Option<u32>, described: &str) -> Attempt<Range<usize>> {
    let is_same = |found: &str| found.chars().map(plain_space).eq(wanted.chars().map(plain_space));
    let first = wanted.chars().next().map(plain_space);
    let starts = text.char_indices().filter(|&(_, character)| Some(plain_space(character)) == first);
    let mut found: Vec<Range<usize>> = Vec::new();
    for (start, _) in starts {
        let length: usize = text[start..]
            .chars()
            .zip(wanted.chars())
            .take_while(|&(a, b)| plain_space(a) == plain_space(b))
            .map(|(a, _)| a.len_utf8())
            .sum();
        if found.last().is_none_or(|last| last.end <= start) && is_same(&text[start..start + length]) {
            found.push(start..start + length);
        }
    }
    let is_word = |range: &&Range<usize>| {
        !text[..range.start].ends_with(char::is_alphanumeric)
            && !text[range.end..].starts_with(char::is_alphanumeric)
    };
    let (words, name): (Vec<_>, _) = (found.iter().filter(is_word).collect(), excerpt(wanted, 60));
    let times = format!("{described} holds {name} {}.", counted(found.len(), "time"));
    match (nth, &found[..], &words[..]) {
        (_, [], _) => {
            let differs_in_case = text.to_lowercase().contains(&wanted.to_lowercase());
            let hint = if differs_in_case {
                "It is there in another letter case."
            } else {
                "Read what it holds with `text`."
            };
            Err(not_yet(ErrorType::NoTextFound, format!("{described} does not hold {name}."), hint))
        }
        (Some(nth), ..) => found
            .get(nth as usize - 1)
            .cloned()
            .ok_or_else(|| not_yet(ErrorType::NoTextFound, times, "Count from 1.")),
        (None, [only], _) | (None, _, &[only]) => Ok(only.clone()),
        _ => fail(
            ErrorType::MultipleMatches,
            times,
            "Pick one with `--nth` or `--lines`, or add the words beside it.",
        ),
    }
}

/// Editors put a no-break space where a space was typed.
fn plain_space(character: char) -> char {
    if character == '\u{a0}' { ' ' } else { character }
}

fn select(driver: &Driver<'_>, element: &Resolved, map: &TextMap<'_>, wanted: &Range<usize>) -> Attempt<()> {
    let (start, end) = (map.position(wanted.start)?, map.position(wanted.end)?);
    let focus = if driver.job.in_background() { None } else { Some(focus(driver, element, start.element)?) };
    let holder = Resolved { id: start.element, ..element.clone() };
    let range = Operation::SelectRange(start.position, end);
    let Some((input, window)) = focus else { return driver.operate(&holder, &range) };
    if map.text[wanted.clone()].chars().count() > MOST_PRESSES {
        return driver.operate(&holder, &range);
    }
    if driver.try_operation(&holder, &range)? {
        return Ok(());
    }
    let caret = Operation::SelectRange(start.position, start);
    // Ctrl+Home would leave a paragraph.
    let is_walkable = start.element == element.id
        && confines_keys(driver.lock()?.tree(), element.id)
        && map.text[..wanted.start].chars().count() <= MOST_PRESSES
        && shows_caret(map, wanted)?;
    if !is_walkable {
        driver.operate(&holder, &caret)?;
    } else if !driver.try_operation(&holder, &caret)? {
        input.press(&window, Chord::new(&[driver.job.backend.shortcut_key()], Key::Home))?;
        extend_by_keys(driver, &input, &window, map, &(0..wanted.start))?;
        if wanted.start > 0 {
            // This leaves the caret at the end of what is selected.
            input.press(&window, Key::Right)?;
        }
    }
    extend_by_keys(driver, &input, &window, map, wanted)
}

/// Where the caret cannot be read, keys would move it and prove nothing.
fn shows_caret(map: &TextMap<'_>, near: &Range<usize>) -> Attempt<bool> {
    let Selection { pieces, carets } = map.selection_near(near)?;
    Ok(!pieces.is_empty() || !carets.is_empty())
}

/// Gives the focus, so that the next keys act on the selection. `first` is the element in which that starts.
fn focus<'a>(driver: &'a Driver<'_>, element: &Resolved, first: NodeId) -> Attempt<(InputGuard<'a>, Window)> {
    let live = driver.lock()?;
    let is_editable = |id: NodeId| {
        live.tree().element(id).is_some_and(|it| it.role == Role::Edit || it.is(States::EDITABLE))
    };
    // A slide's text box must be open for editing.
    let field = match text_box(live.tree(), first) {
        Some(_) => Some(first),
        None => [element.id, first].into_iter().find(|id| is_editable(*id)),
    };
    drop(live);
    if let Some(field) = field {
        let focused = give_focus(driver, &finder_of_id(field))?;
        report_element(driver, &*driver.lock()?, element.id)?;
        return Ok((focused.input, focused.window));
    }
    // A click could follow a link.
    let input = acquire_input(driver)?;
    let window = input.take_focus(element.window)?;
    if element.element.is(States::FOCUSABLE) {
        driver.try_operation(element, &Operation::Focus)?;
    }
    Ok((input, window))
}

/// One press may pass several characters, as those of an emoji. So only ASCII is counted ahead, and then read back.
fn extend_by_keys(
    driver: &Driver<'_>,
    input: &InputGuard<'_>,
    window: &Window,
    map: &TextMap<'_>,
    wanted: &Range<usize>,
) -> Attempt<()> {
    let (press, mut reached) = (Keystroke::Chord(Chord::new(&[Key::Shift], Key::Right)), wanted.start);
    let last = map.pieces(wanted).last().map_or(wanted.start, |piece| piece.end);
    while reached < last {
        let presses = map.text[reached..last].chars().filter(char::is_ascii).count().max(1);
        input.keys(window, &vec![press.clone(); presses])?;
        let (mut now, before) = (reached, reached);
        let mut steady = |_| {
            let end = map.selection_near(wanted)?.pieces.last().map_or(before, |piece| piece.end);
            Ok(std::mem::replace(&mut now, end) == end && end > before)
        };
        if !driver.holds_within(
            KEY_TIME,
            ErrorType::NotApplied.because("The selection has not grown."),
            &mut steady,
        )? {
            break;
        }
        reached = now;
    }
    Ok(())
}

fn judge(map: &TextMap<'_>, element: &Resolved, text: &str, wanted: &Range<usize>) -> Attempt<Verdict> {
    let wrong = |found: &str, hint: &str| -> Error {
        let asked = if wanted.is_empty() { "a caret".to_owned() } else { excerpt(&text[wanted.clone()], 80) };
        let error =
            ErrorType::NotApplied.because(format!("Asked for {asked}, {} has {found}.", element.described));
        error.with_mismatch(asked, found).with_hint(hint)
    };
    if map.text != text {
        return Ok(Verdict::Wrong(wrong("another text now", "Wait until it rests, and select again.")));
    }
    let (Selection { pieces, carets }, expected) = (map.selection_near(wanted)?, map.pieces(wanted));
    let is_so = match expected.is_empty() {
        true => {
            pieces.is_empty()
                && carets.iter().any(|&caret| {
                    map.is_same(&(caret..caret), &(wanted.start..wanted.start)) || caret == wanted.end
                })
        }
        false => {
            pieces.len() == expected.len()
                && pieces
                    .iter()
                    .zip(&expected)
                    .all(|(now, wanted)| map.is_same(now, wanted) || lacks_marker(text, now, wanted))
        }
    };
    let found = match pieces.first().zip(pieces.last()) {
        Some((first, last)) => format!("{} selected", excerpt(&text[first.start..last.end], 80)),
        None if carets.is_empty() => "no selection".to_owned(),
        None => "its caret elsewhere".to_owned(),
    };
    Ok(if is_so {
        Verdict::Exact
    } else {
        Verdict::Wrong(wrong(&found, "Select with `drag`, or with `press` and Shift."))
    })
}

/// A list's bullet or number is in its paragraph's text, and cannot be selected.
fn lacks_marker(text: &str, now: &Range<usize>, wanted: &Range<usize>) -> bool {
    let starts_line = wanted.start == 0 || text[..wanted.start].ends_with('\n');
    starts_line
        && now.end == wanted.end
        && text.get(wanted.start..now.start).is_some_and(|start| is_marker(start, start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_names_one_place_or_none() {
        let find = |text, wanted, nth| occurrence(text, wanted, nth, "It").ok();
        assert_eq!(find("category cat", "cat", None), Some(9..12));
        assert_eq!(find("category cat", "cat", Some(1)), Some(0..3));
        assert_eq!(find("🙂 a\u{a0}b", "a b", None), Some(5..9));
        assert_eq!(find("aaaa", "aa", Some(2)), Some(2..4));
        assert_eq!(
            [find("cat cat", "cat", None), find("Cat", "cat", None), find("cat", "cat", Some(2))],
            [None, None, None]
        );
    }
}
