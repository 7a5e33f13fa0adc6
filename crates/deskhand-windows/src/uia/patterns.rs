//! Control patterns: doing things to an element with no pointer or keys, and what only a pattern can tell.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use deskhand_backend::{EMBEDDED, Operation, Progress};
use deskhand_base::{ErrorType, Result, Role};
use deskhand_os::spawn;
use windows::Win32::UI::Accessibility::*;
use windows::core::{BSTR, HSTRING};

use super::element::{UiElement, com, decode, if_supported, optional};
use super::worker::{Apartment, Call};
use super::{blocking, editing, scrolling, text_range};
use crate::logic::{dotnet, properties, qt};
use crate::win32::date_picker::DatePicker;
use crate::win32::failure;
use crate::win32::track_bar::TrackBar;

/// A request that has not returned by then is taken to have opened a dialog, and returns only when that closes.
const BLOCKING_REQUEST: Duration = Duration::from_secs(1);

/// One call on a pattern, ready to be made.
struct Request(Box<dyn FnOnce() -> Result<()>>);

// SAFETY: it holds only data and interfaces of the multithreaded apartment, which all of that apartment's threads
// may use. `deliver` enters it first.
unsafe impl Send for Request {}

/// The request for `$call` on the element's `$pattern`, if it has that pattern.
macro_rules! request {
    ($element:expr, $pattern:ty, $id:expr, $doing:literal, $($call:tt)+) => {
        $element.pattern::<$pattern>($id).map(|pattern| {
            pattern.map(|pattern| Request(Box::new(move || com!($doing, pattern => $($call)+))))
        })
    };
}

pub fn require<T>(pattern: Option<T>, name: &str) -> Result<T> {
    pattern.ok_or_else(|| {
        ErrorType::PatternNotSupported.because(format!("The element offers no {name} pattern."))
    })
}

pub fn perform(element: &UiElement, operation: &Operation, call: &Call) -> Result<()> {
    let role = properties::role(element.cached(properties::CONTROL_TYPE));
    let (name, candidates): (_, &[Candidate]) = match operation {
        Operation::Focus => return call.permit().and_then(|()| com!("focus it", element.0 => SetFocus())),
        Operation::ScrollIntoView => return scroll_into_view(element, call),
        Operation::Scroll(direction, notches) => {
            return scrolling::scroll(element, *direction, *notches, call);
        }
        Operation::SetText(_) | Operation::AppendText(_) if editing::spinner_field(element).is_some() => {
            ("Value", &[])
        }
        Operation::SetText(text) if let Some(picker) = element.window().and_then(DatePicker::of) => {
            return call.permit().and_then(|()| picker.set(text, &call.progress));
        }
        Operation::SetNumber(number) if let Some(bar) = element.window().and_then(TrackBar::of) => {
            return call.permit().and_then(|()| bar.set(number.round() as i32, &call.progress));
        }
        Operation::SetText(text)
            if element.is_of(qt::QT) && qt::reads_as_html(&element.class_name(), text) =>
        {
            return Err(ErrorType::PatternNotSupported.because("The element would read this text as HTML."));
        }
        Operation::SetText(text) => return deliver(require(set_text(element, text)?, "Value")?, call),
        Operation::AppendText(text) => return append_text(element, text, call),
        Operation::SelectText => return editing::select_text(element, call),
        Operation::SelectRange(start, end) => return text_range::select(element, *start..end.position, call),
        Operation::Named(_) | Operation::Paste(_) => ("such", &[]),
        Operation::AddToSelection => ("SelectionItem", &[add_to_selection]),
        Operation::RemoveFromSelection => ("SelectionItem", &[remove_from_selection]),
        Operation::MoveCaretToEnd => return editing::move_caret_to_end(element, call),
        Operation::SetNumber(number) => {
            return deliver(require(set_number(element, *number)?, "RangeValue")?, call);
        }
        // These offer a pattern that does nothing.
        Operation::Select if role == Role::RadioButton && element.is_of(dotnet::FORMS) => {
            ("Invoke", &[invoke, default_action])
        }
        Operation::Invoke if role.is_item() && element.is_of(qt::QT) => ("SelectionItem", &[select]),
        // Its Invoke opens or closes it, as a double click does.
        Operation::Invoke if role == Role::TreeItem && element.is_of(dotnet::FORMS) => {
            ("SelectionItem", &[select])
        }
        Operation::Invoke => ("Invoke", &[invoke, toggle, select, open_or_close, default_action]),
        Operation::Toggle => ("Toggle", &[toggle, default_action]),
        Operation::Select => ("SelectionItem", &[select, legacy_select]),
        Operation::Expand => ("ExpandCollapse", &[expand, switch_on]),
        Operation::Collapse => ("ExpandCollapse", &[collapse, switch_off]),
    };
    let request = candidates.iter().find_map(|candidate| candidate(element).transpose()).transpose()?;
    deliver(require(request, name)?, call)
}

type Candidate = fn(&UiElement) -> Result<Option<Request>>;

fn invoke(element: &UiElement) -> Result<Option<Request>> {
    if let Some(button) = blocking::FormsButton::of(element) {
        return Ok(Some(Request(Box::new(move || button.post_click()))));
    }
    request!(element, IUIAutomationInvokePattern, UIA_InvokePatternId, "invoke it", Invoke())
}

fn toggle(element: &UiElement) -> Result<Option<Request>> {
    request!(element, IUIAutomationTogglePattern, UIA_TogglePatternId, "toggle it", Toggle())
}

fn select(element: &UiElement) -> Result<Option<Request>> {
    request!(element, IUIAutomationSelectionItemPattern, UIA_SelectionItemPatternId, "select it", Select())
}

fn add_to_selection(element: &UiElement) -> Result<Option<Request>> {
    request!(
        element,
        IUIAutomationSelectionItemPattern,
        UIA_SelectionItemPatternId,
        "select it too",
        AddToSelection()
    )
}

fn remove_from_selection(element: &UiElement) -> Result<Option<Request>> {
    request!(
        element,
        IUIAutomationSelectionItemPattern,
        UIA_SelectionItemPatternId,
        "deselect it",
        RemoveFromSelection()
    )
}

fn expand(element: &UiElement) -> Result<Option<Request>> {
    request!(element, IUIAutomationExpandCollapsePattern, UIA_ExpandCollapsePatternId, "expand it", Expand())
}

fn collapse(element: &UiElement) -> Result<Option<Request>> {
    request!(
        element,
        IUIAutomationExpandCollapsePattern,
        UIA_ExpandCollapsePatternId,
        "collapse it",
        Collapse()
    )
}

/// The header of WPF's expander only toggles.
fn switch(element: &UiElement, from: ToggleState) -> Result<Option<Request>> {
    let is_other = element.current(properties::TOGGLE_STATE)?.integer() == Some(from.0);
    if is_other { toggle(element) } else { Ok(None) }
}

fn switch_on(element: &UiElement) -> Result<Option<Request>> {
    switch(element, ToggleState_Off)
}

fn switch_off(element: &UiElement) -> Result<Option<Request>> {
    switch(element, ToggleState_On)
}

fn open_or_close(element: &UiElement) -> Result<Option<Request>> {
    match element.current(properties::EXPAND_STATE)?.integer().map(ExpandCollapseState) {
        Some(state) if state == ExpandCollapseState_Collapsed => expand(element),
        Some(state) if state != ExpandCollapseState_LeafNode => collapse(element),
        _ => Ok(None),
    }
}

/// Windows gives nearly every element this pattern, so having it promises nothing.
fn legacy(element: &UiElement) -> Result<Option<IUIAutomationLegacyIAccessiblePattern>> {
    element.pattern(UIA_LegacyIAccessiblePatternId)
}

fn default_action(element: &UiElement) -> Result<Option<Request>> {
    let Some(legacy) = legacy(element)? else { return Ok(None) };
    let action = if_supported(com!("read its default action", legacy => CurrentDefaultAction()))?;
    let has_one = action.is_some_and(|action| !action.is_empty());
    Ok(has_one.then(|| Request(Box::new(move || com!("do its default action", legacy => DoDefaultAction())))))
}

fn legacy_select(element: &UiElement) -> Result<Option<Request>> {
    const SELECTABLE: u32 = 0x20_0000;
    let Some(legacy) = legacy(element)? else { return Ok(None) };
    let state = if_supported(com!("read its state", legacy => CurrentState()))?.unwrap_or(0);
    let take = move || com!("select it", legacy => Select(SELFLAG_TAKESELECTION as i32));
    Ok((state & SELECTABLE != 0).then(|| Request(Box::new(take))))
}

fn set_text(element: &UiElement, text: &str) -> Result<Option<Request>> {
    if let Some(value) = element.pattern::<IUIAutomationValuePattern>(UIA_ValuePatternId)? {
        if com!("read the field", value => CurrentIsReadOnly())?.as_bool() {
            return Err(ErrorType::NotApplied.because("The element's value is read-only."));
        }
        let text = BSTR::from(text);
        return Ok(Some(Request(Box::new(move || com!("set its value", value => SetValue(&text))))));
    }
    let text = HSTRING::from(text);
    Ok(legacy(element)?
        .map(|legacy| Request(Box::new(move || com!("set its value", legacy => SetValue(&text))))))
}

fn append_text(element: &UiElement, text: &str, call: &Call) -> Result<()> {
    if let Some(control) = editing::edit_control(element) {
        call.permit()?;
        return control.append(text, &call.progress);
    }
    deliver(require(set_text(element, &(editing::plain_value(element)? + text))?, "Value")?, call)
}

fn set_number(element: &UiElement, number: f64) -> Result<Option<Request>> {
    let request = request!(
        element,
        IUIAutomationRangeValuePattern,
        UIA_RangeValuePatternId,
        "set its value",
        SetValue(number)
    )?;
    request.map_or_else(|| set_text(element, &number.to_string()), |request| Ok(Some(request)))
}

/// Makes the request on a thread that can be left waiting, so that the worker goes on reading the application.
fn deliver(request: Request, call: &Call) -> Result<()> {
    let (report, answer) = mpsc::channel();
    let body = move || {
        let _apartment = Apartment::enter();
        let request = request;
        let _ = report.send((request.0)());
    };
    let dialogs = blocking::dialogs(call.pid);
    call.permit()?;
    spawn("deskhand-pattern", body)?;
    let sent = Instant::now();
    while sent.elapsed() < BLOCKING_REQUEST {
        match answer.recv_timeout(Progress::CHECK_INTERVAL) {
            // A button that closes its window is gone before it can answer. The element existed just before the
            // request.
            Ok(Err(error)) if error.is(ErrorType::ElementStale) => {
                call.progress.log("the element went away while it handled the request");
                return Ok(());
            }
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) => call.check()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(failure("use the pattern", "its thread has ended."));
            }
        }
    }
    blocking::report(call.pid, &dialogs, &call.progress);
    Ok(())
}

fn scroll_into_view(element: &UiElement, call: &Call) -> Result<()> {
    call.permit()?;
    let was_virtual = realize(element)?;
    match element.pattern::<IUIAutomationScrollItemPattern>(UIA_ScrollItemPatternId)? {
        None if was_virtual => Ok(()),
        item => {
            let item = require(item, "ScrollItem")?;
            com!("scroll it into view", item => ScrollIntoView())
        }
    }
}

/// Realizes a virtual item. Returns whether the item was virtual.
pub fn realize(element: &UiElement) -> Result<bool> {
    let Some(item) = element.pattern::<IUIAutomationVirtualizedItemPattern>(UIA_VirtualizedItemPatternId)?
    else {
        return Ok(false);
    };
    com!("make the virtual item real", item => Realize()).map(|()| true)
}

pub fn find_item(container: &UiElement, name: &str, call: &Call) -> Result<Option<UiElement>> {
    let items: IUIAutomationItemContainerPattern =
        require(container.pattern(UIA_ItemContainerPatternId)?, "ItemContainer")?;
    let found = com!(items => FindItemByProperty(None, UIA_NamePropertyId, &name.into()));
    let found = optional("search the list", found).map_err(|error| match error.kind {
        // Such a container refuses the property as a bad argument.
        ErrorType::NotApplied => {
            ErrorType::PatternNotSupported.because("The list cannot be searched by name.")
        }
        _ => error,
    });
    let Some(item) = found?.map(UiElement) else { return Ok(None) };
    // Many lists scroll to an item when it is realized.
    call.permit()?;
    realize(&item)?;
    Ok(Some(item))
}

pub struct Document {
    pub text: String,
    pub read_only: Option<bool>,
}

/// Through the Text pattern: at most `limit` UTF-16 units, or all for -1.
pub fn document(element: &UiElement, limit: i32) -> Result<Option<Document>> {
    const DOING: &str = "read its text";
    let Some(text) = element.pattern::<IUIAutomationTextPattern>(UIA_TextPatternId)? else { return Ok(None) };
    let Some(range) = optional(DOING, com!(text => DocumentRange()))? else { return Ok(None) };
    let text = if limit == 0 { BSTR::new() } else { com!(DOING, range => GetText(limit))? };
    let read_only = com!(range => GetAttributeValue(UIA_IsReadOnlyAttributeId))
        .ok()
        .and_then(|value| decode(&value).flag());
    Ok(Some(Document { text: String::from_utf16_lossy(&text).replace(EMBEDDED, ""), read_only }))
}

/// Through the Selection pattern.
pub fn selected_item(element: &UiElement) -> Result<Option<UiElement>> {
    let Some(selection) = element.pattern::<IUIAutomationSelectionPattern>(UIA_SelectionPatternId)? else {
        return Ok(None);
    };
    let selected = UiElement::list("read its selection", com!(selection => GetCurrentSelection()))?;
    Ok(selected.into_iter().next())
}
