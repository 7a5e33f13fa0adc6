//! A range of an element's text: selecting it, and reading its formatting.

use std::ops::Range;

use deskhand_backend::{EMBEDDED, Slant, TextRun, positions};
use deskhand_base::{ErrorType, Result};
use windows::Win32::UI::Accessibility::*;

use super::editing::{END, START, edit_control, text_pattern};
use super::element::{UiElement, com, decode, if_supported};
use super::worker::Call;
use crate::logic::properties::Value;

const DOING: &str = "find that part of its text";
/// Each step more than halves what is left, unless a provider's characters are very unlike Unicode's.
const MOST_STEPS: usize = 64;

pub fn select(element: &UiElement, range: Range<usize>, call: &Call) -> Result<()> {
    if let Some(control) = edit_control(element).filter(|_| text_pattern(element).is_err()) {
        return call.permit().and_then(|()| control.select(range, &call.progress));
    }
    let range = range_at(&text_pattern(element)?, range, call)?;
    call.permit()?;
    // Qt's one-line field scrolls by moving its caret, which would end the selection.
    if_supported(com!("scroll to its text", range => ScrollIntoView(true)))?;
    com!("select its text", range => Select())
}

pub fn runs(element: &UiElement, range: Range<usize>, call: &Call) -> Result<Vec<TextRun>> {
    let (rest, mut runs) = (range_at(&text_pattern(element)?, range, call)?, Vec::new());
    while com!(DOING, rest => CompareEndpoints(START, &rest, END))? < 0 {
        call.check()?;
        let run = com!(DOING, rest => Clone())?;
        com!(DOING, run => MoveEndpointByRange(END, &rest, START))?;
        com!(DOING, run => MoveEndpointByUnit(END, TextUnit_Format, 1))?;
        let is_empty = com!(DOING, run => CompareEndpoints(START, &run, END))? >= 0;
        if is_empty || com!(DOING, run => CompareEndpoints(END, &rest, END))? > 0 {
            com!(DOING, run => MoveEndpointByRange(END, &rest, END))?;
        }
        runs.push(format_of(&run)?);
        com!(DOING, rest => MoveEndpointByRange(START, &run, END))?;
    }
    let is_bare = |run: &TextRun| run.weight.is_none() && run.slant.is_none() && run.font.is_none();
    if !runs.is_empty() && runs.iter().all(is_bare) {
        return Err(
            ErrorType::PatternNotSupported.because("The element does not say how its text is formatted.")
        );
    }
    Ok(runs)
}

/// An attribute that is mixed or not supported comes as no value.
fn format_of(run: &IUIAutomationTextRange) -> Result<TextRun> {
    let get = |id| com!(run => GetAttributeValue(id)).map_or(Value::Missing, |value| decode(&value));
    let color = |color: i32| {
        let [red, green, blue, _] = color.to_le_bytes();
        TextRun::hex_color([red, green, blue])
    };
    Ok(TextRun {
        text: text_of(run)?,
        weight: get(UIA_FontWeightAttributeId).integer().and_then(|weight| weight.try_into().ok()),
        slant: get(UIA_IsItalicAttributeId)
            .flag()
            .map(|is_italic| if is_italic { Slant::Italic } else { Slant::Normal }),
        underline: get(UIA_UnderlineStyleAttributeId).integer().is_some_and(|style| style != 0),
        size: get(UIA_FontSizeAttributeId).number(),
        color: get(UIA_ForegroundColorAttributeId).integer().map(color),
        font: get(UIA_FontNameAttributeId).text(),
    })
}

fn range_at(
    pattern: &IUIAutomationTextPattern,
    range: Range<usize>,
    call: &Call,
) -> Result<IUIAutomationTextRange> {
    let (before, through) = (first_part(pattern, range.start, call)?, first_part(pattern, range.end, call)?);
    com!(DOING, through => MoveEndpointByRange(START, &before, END))?;
    Ok(through)
}

/// The range up to `position`. Providers differ on what a character is, so each move is measured and corrected.
fn first_part(
    pattern: &IUIAutomationTextPattern,
    position: usize,
    call: &Call,
) -> Result<IUIAutomationTextRange> {
    let range = com!(DOING, pattern => DocumentRange())?;
    com!(DOING, range => MoveEndpointByRange(END, &range, START))?;
    for _ in 0..MOST_STEPS {
        call.check()?;
        let units = com!(DOING, range => GetText(-1))?;
        let text = String::from_utf16_lossy(&units);
        // Half of a surrogate pair counts as a whole character.
        let is_split = units.last().is_some_and(|unit| (0xD800..0xDC00).contains(unit));
        let missing = position as i64 - positions(&text).count() as i64 + i64::from(is_split);
        let step = missing.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        if step == 0 && !is_split {
            return past_line_break(range, &text);
        }
        if com!(DOING, range => MoveEndpointByUnit(END, TextUnit_Character, if step == 0 { -1 } else { step }))?
            == 0
        {
            break;
        }
    }
    let error = ErrorType::PatternNotSupported.because("The element has no place in its text just there.");
    Err(error.with_hint("Name whole characters, with their accents."))
}

/// Some providers can stop between the halves of CRLF.
fn past_line_break(range: IUIAutomationTextRange, text: &str) -> Result<IUIAutomationTextRange> {
    if !text.ends_with('\r') {
        return Ok(range);
    }
    let longer = com!(DOING, range => Clone())?;
    com!(DOING, longer => MoveEndpointByUnit(END, TextUnit_Character, 1))?;
    Ok(if text_of(&longer)?.ends_with("\r\n") { longer } else { range })
}

fn text_of(range: &IUIAutomationTextRange) -> Result<String> {
    Ok(String::from_utf16_lossy(&com!(DOING, range => GetText(-1))?).replace(EMBEDDED, ""))
}
