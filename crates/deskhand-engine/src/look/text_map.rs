//! An element's text, with the way from any range of it to the paragraphs or other elements that hold that range.

use std::ops::Range;

use deskhand_backend::{Capabilities, TextPosition, TextRun};
use deskhand_base::ErrorType;
use deskhand_base::text::counted;
use deskhand_protocol::parse;
use deskhand_tree::States;

use super::text::{Span, Text, plain_lines, text_with_ids};
use crate::pipeline::{Abort, Attempt, Driver, Resolved, fail};

/// Ranges are in bytes of `text`.
pub struct TextMap<'a> {
    driver: &'a Driver<'a>,
    element: &'a Resolved,
    pub text: String,
    pub partial: Option<String>,
    spans: Vec<Span>,
}

/// The selection, as far as it lies in the element.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// One for each span that has selected text.
    pub pieces: Vec<Range<usize>>,
    /// Only a span with no selected text gives one. Several may, since some toolkits keep a caret in each.
    pub carets: Vec<usize>,
}

pub fn with_text_map<T>(
    driver: &Driver<'_>,
    element: &Resolved,
    work: impl FnOnce(&TextMap<'_>) -> Attempt<T>,
) -> Attempt<T> {
    if element.element.is(States::PASSWORD) {
        return Err(
            element.cannot("is a password field, whose text cannot be read", "Use `fill`, or `press` keys.")
        );
    }
    let mut added = Vec::new();
    let done = text_with_ids(driver, element.id, &|_| false, &mut added).and_then(
        |Text { mut text, partial, mut spans }| {
            if let [only] = &mut spans[..] {
                text = plain_lines(&text);
                only.range = 0..text.len();
            }
            work(&TextMap { driver, element, text, partial, spans })
        },
    );
    // Some may have come into view meanwhile.
    let live = driver.lock()?;
    added.retain(|id| live.tree().get(*id).is_none());
    live.source().forget(&added);
    done
}

impl TextMap<'_> {
    /// The range of these lines, without the last one's line break. `None` stands for all the text.
    pub fn lines(&self, lines: Option<&str>) -> Attempt<Range<usize>> {
        let Some(lines) = lines.map(parse::lines).transpose()? else { return Ok(0..self.text.len()) };
        if let Some(partial) = &self.partial {
            return Err(self.element.cannot(
                &format!("has no line numbers that can be trusted: {partial}"),
                "Name the text itself.",
            ));
        }
        let breaks = || self.text.match_indices('\n').map(|(at, _)| at);
        let Some(start) = [0].into_iter().chain(breaks().map(|at| at + 1)).nth(lines.start() - 1) else {
            let (count, line) = (counted(breaks().count() + 1, "line"), lines.start());
            let message = format!("{} has {count}, and no line {line}.", self.element.described);
            return fail(
                ErrorType::InvalidParameter,
                message,
                "Count from 1. A paragraph is one line, however it wraps.",
            );
        };
        Ok(start..breaks().nth(lines.end() - 1).unwrap_or(self.text.len()))
    }

    /// The spans that `range` lies in or touches.
    fn touched(&self, range: &Range<usize>) -> impl Iterator<Item = &Span> {
        self.spans.iter().filter(move |span| span.range.start <= range.end && range.start <= span.range.end)
    }

    /// The parts of `range` that elements hold, without what separates them.
    pub fn pieces(&self, range: &Range<usize>) -> Vec<Range<usize>> {
        self.touched(range)
            .map(|span| overlap(&span.range, range))
            .filter(|piece| !piece.is_empty())
            .collect()
    }

    fn span_at(&self, at: usize) -> Attempt<&Span> {
        let span = self.spans.iter().find(|span| span.range.start <= at && at <= span.range.end);
        span.ok_or_else(|| {
            self.element.cannot(
                "has no text of its own",
                "Name a field, a document or a paragraph. For rows, use `select`.",
            )
        })
    }

    /// VTE maps offsets wrongly once it has scrolled or shows a wide character, and reads them back by the same map.
    pub fn check_has_selection(&self) -> Attempt<()> {
        match self.element.element.is(States::TERMINAL) {
            true => Err(self.element.cannot(
                "is a terminal, which does not tell its selection truly",
                "Select with `drag`, or `click --double ocr:WORD`. Then copy, and read `clipboard`.",
            )),
            false => Ok(()),
        }
    }

    pub fn position(&self, at: usize) -> Attempt<TextPosition> {
        let span = self.span_at(at)?;
        let position = self.lead(span)? + self.text[span.range.start..at].chars().count();
        Ok(TextPosition { element: span.id, position })
    }

    /// How many characters of its element's text come before a span. A name is trimmed of white space.
    fn lead(&self, span: &Span) -> Attempt<usize> {
        let own =
            self.driver.source()?.text(span.id, self.driver.progress)?.ok_or_else(|| self.no_selection())?;
        let own = plain_lines(&own);
        let start = own.find(&self.text[span.range.clone()]).ok_or_else(|| self.changed())?;
        Ok(own[..start].chars().count())
    }

    /// The selected ranges. Pieces that adjoin are joined with what separates them.
    pub fn selected(&self) -> Attempt<Vec<Range<usize>>> {
        self.check_has_selection()?;
        self.span_at(0)?;
        let Selection { pieces, carets } = self.selection_of(self.spans.iter())?;
        if pieces.is_empty() && carets.is_empty() && self.partial.is_some() {
            return Err(self.no_selection());
        }
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for piece in pieces {
            match ranges.last_mut() {
                Some(last) if self.pieces(&(last.end..piece.start)).is_empty() => last.end = piece.end,
                _ => ranges.push(piece),
            }
        }
        Ok(ranges)
    }

    /// The selection in the spans of `range` and in those on screen. A long document has too many to ask all.
    pub fn selection_near(&self, range: &Range<usize>) -> Attempt<Selection> {
        let (touched, live): (Vec<_>, _) =
            (self.touched(range).map(|span| span.id).collect(), self.driver.lock()?);
        let near: Vec<_> = self
            .spans
            .iter()
            .filter(|span| touched.contains(&span.id) || live.tree().get(span.id).is_some())
            .collect();
        drop(live);
        self.selection_of(near.into_iter())
    }

    fn selection_of<'s>(&self, spans: impl Iterator<Item = &'s Span>) -> Attempt<Selection> {
        let (source, mut found) = (self.driver.source()?, Selection::default());
        for span in spans {
            let Some(own) = source.selection_in_text(span.id, self.driver.progress)? else { continue };
            let own = own.map(plain_lines);
            let whole = own.replaced_by(&own.selected);
            let start = whole.find(&self.text[span.range.clone()]).ok_or_else(|| self.changed())?;
            let place = |at: usize| span.range.start + at.saturating_sub(start).min(span.range.len());
            match place(own.before.len())..place(own.before.len() + own.selected.len()) {
                caret if caret.is_empty() => found.carets.push(caret.start),
                piece => found.pieces.push(piece),
            }
        }
        Ok(found)
    }

    /// Whether two ranges are the same. A page draws white space that is not in its document, and so cannot be selected.
    pub fn is_same(&self, one: &Range<usize>, other: &Range<usize>) -> bool {
        let is_near = |a: usize, b: usize| self.text[a.min(b)..a.max(b)].trim().is_empty();
        let is_loose = self.driver.job.has(Capabilities::SUBTREE_TEXT);
        one == other
            || (is_loose
                && one.is_empty() == other.is_empty()
                && is_near(one.start, other.start)
                && is_near(one.end, other.end))
    }

    /// The runs of `range`. What separates two spans goes with the run before it.
    pub fn runs(&self, range: Range<usize>) -> Attempt<Vec<TextRun>> {
        self.span_at(range.start)?;
        let (mut runs, mut done) = (Vec::new(), range.start);
        for piece in self.pieces(&range) {
            add_text(&mut runs, &self.text[done..piece.start]);
            let TextPosition { element, position } = self.position(piece.start)?;
            let positions = position..position + self.text[piece.clone()].chars().count();
            let own = self.driver.source()?.text_runs(element, positions, self.driver.progress)?;
            if plain_lines(&own.iter().map(|run| run.text.as_str()).collect::<String>())
                != self.text[piece.clone()]
            {
                return Err(self.changed());
            }
            own.into_iter()
                .for_each(|run| add_run(&mut runs, TextRun { text: plain_lines(&run.text), ..run }));
            done = piece.end;
        }
        add_text(&mut runs, &self.text[done..range.end]);
        Ok(runs)
    }

    fn changed(&self) -> Abort {
        let hint = "Wait until it rests. A selection that ends inside a secret cannot be read.";
        self.element.not_yet(ErrorType::NotApplied, "gave two different texts while it was read", hint)
    }

    fn no_selection(&self) -> Abort {
        self.element.cannot(
            "does not tell where its text and its selection are",
            "Select with `drag` or `press`, and read with `press Ctrl+C` and `clipboard`.",
        )
    }
}

fn overlap(one: &Range<usize>, other: &Range<usize>) -> Range<usize> {
    one.start.max(other.start)..one.end.min(other.end)
}

fn add_text(runs: &mut Vec<TextRun>, text: &str) {
    match runs.last_mut() {
        Some(last) => last.text += text,
        None => add_run(runs, TextRun { text: text.to_owned(), ..TextRun::default() }),
    }
}

/// Toolkits also end a run where nothing that is reported changes, as at a misspelt word.
fn add_run(runs: &mut Vec<TextRun>, mut run: TextRun) {
    let text = std::mem::take(&mut run.text);
    let Some(mut last) = runs.pop() else {
        return runs.extend((!text.is_empty()).then_some(TextRun { text, ..run }));
    };
    let earlier = std::mem::take(&mut last.text);
    match last == run || text.is_empty() {
        true => runs.push(TextRun { text: earlier + &text, ..last }),
        false => runs.extend([TextRun { text: earlier, ..last }, TextRun { text, ..run }]),
    }
}
