//! An element's selection and caret, and adding to its text.

use deskhand_backend::{EMBEDDED, TextSelection};
use deskhand_base::{ErrorType, Result, Role, limits};
use windows::Win32::UI::Accessibility::*;

use super::element::{UiElement, com, if_supported, optional};
use super::patterns::require;
use super::worker::Call;
use crate::logic::properties::{self, Value};
use crate::win32::edit_control::EditControl;

/// Classes whose Value pattern gives their whole content, and which hold no formatting: the text box of WPF and
/// WinUI, and Qt's one-line field.
const PLAIN_CLASSES: [&str; 2] = ["TextBox", "QLineEdit"];
pub const START: TextPatternRangeEndpoint = TextPatternRangeEndpoint_Start;
pub const END: TextPatternRangeEndpoint = TextPatternRangeEndpoint_End;

pub fn selection(element: &UiElement, call: &Call) -> Result<Option<TextSelection>> {
    if element.current(properties::IS_PASSWORD)? == Value::Flag(true) {
        return Ok(None);
    }
    match if_supported(read_selection(element))? {
        Some(selection) => Ok(selection),
        None => edit_control(element).map_or(Ok(None), |control| control.selection(&call.progress)),
    }
}

fn read_selection(element: &UiElement) -> Result<Option<TextSelection>> {
    const DOING: &str = "read its selection";
    let pattern = text_pattern(element)?;
    let Some(ranges) = optional(DOING, com!(pattern => GetSelection()))? else { return Ok(None) };
    if com!(DOING, ranges => Length())? != 1 {
        return Ok(None);
    }
    let selected = com!(DOING, ranges => GetElement(0))?;
    let (before, after) =
        (com!(DOING, pattern => DocumentRange())?, com!(DOING, pattern => DocumentRange())?);
    com!(DOING, before => MoveEndpointByRange(END, &selected, START))?;
    com!(DOING, after => MoveEndpointByRange(START, &selected, END))?;
    let text = |range: IUIAutomationTextRange| -> Result<String> {
        let text = String::from_utf16_lossy(&com!(DOING, range => GetText(-1))?);
        Ok(text.replace(EMBEDDED, ""))
    };
    Ok(Some(TextSelection { before: text(before)?, selected: text(selected)?, after: text(after)? }))
}

pub fn select_text(element: &UiElement, call: &Call) -> Result<()> {
    if let Some(field) = spinner_field(element) {
        return call.permit().and_then(|()| field.select(0..usize::MAX, &call.progress));
    }
    let range = selectable_range(element)?;
    call.permit()?;
    com!("select its text", range => Select())
}

pub fn move_caret_to_end(element: &UiElement, call: &Call) -> Result<()> {
    const DOING: &str = "move its caret";
    let range = selectable_range(element)?;
    com!(DOING, range => MoveEndpointByRange(START, &range, END))?;
    call.permit()?;
    com!(DOING, range => Select())
}

fn selectable_range(element: &UiElement) -> Result<IUIAutomationTextRange> {
    // A web editor may hold more text than it renders, and only key presses select all of it.
    if aria(element)?.contains("multiline=true") {
        let message = "The element takes a selection only from the keyboard.";
        return Err(ErrorType::PatternNotSupported.because(message));
    }
    let pattern = text_pattern(element)?;
    com!("read its text", pattern => DocumentRange())
}

pub fn text_pattern(element: &UiElement) -> Result<IUIAutomationTextPattern> {
    require(element.pattern(UIA_TextPatternId)?, "Text")
}

fn aria(element: &UiElement) -> Result<String> {
    Ok(element.current(properties::ARIA)?.text().unwrap_or_default())
}

/// UI Automation cannot insert text, and Windows' own edit controls can.
pub fn edit_control(element: &UiElement) -> Option<EditControl> {
    EditControl::of(element.window()?).or_else(|| spinner_field(element))
}

/// The field that holds a spinner's text in Windows Forms. Its text counts only once the focus has left.
pub fn spinner_field(element: &UiElement) -> Option<EditControl> {
    let is_spinner = properties::role(element.cached(properties::CONTROL_TYPE)) == Role::Spinner;
    element.window().filter(|_| is_spinner).and_then(EditControl::inside)
}

/// The value, if setting it again loses nothing: it is all that the element holds, and has no formatting.
pub fn plain_value(element: &UiElement) -> Result<String> {
    let is_plain = |value: &String| -> Result<bool> {
        let class = element.current(properties::CLASS_NAME)?.text().unwrap_or_default();
        let role = properties::role(element.current(properties::CONTROL_TYPE)?);
        // Every rich editor offers the Text pattern.
        let is_simple = role != Role::Document && text_pattern(element).is_err();
        Ok(value.len() < limits::VALUE_CHARS
            && (is_simple
                || PLAIN_CLASSES.contains(&class.as_str())
                || aria(element)?.contains("multiline=false")))
    };
    let is_password = element.current(properties::IS_PASSWORD)? == Value::Flag(true);
    match if is_password { None } else { element.current(properties::VALUE)?.text() } {
        Some(value) if is_plain(&value)? => Ok(value),
        _ => Err(ErrorType::PatternNotSupported
            .because("The element takes no insertion, and setting its whole value could lose some of it.")),
    }
}
