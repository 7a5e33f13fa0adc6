//! The Scroll pattern, which gives a position in percent.

use std::time::Duration;

use deskhand_backend::{Direction, ScrollPosition};
use deskhand_base::{ErrorType, Result};
use windows::Win32::UI::Accessibility::*;

use super::client::Client;
use super::element::{UiElement, com};
use super::patterns::require;
use super::worker::Call;
use crate::logic::{dotnet, properties, viewport};
use crate::win32::scroll_bars;

/// Windows' default for one notch of a wheel.
const LINES_PER_NOTCH: u32 = 3;
/// Each line takes two calls. After this many, the rest of the way is measured from them and gone at once.
const SINGLE_LINES: u32 = 30;
/// How long a container that is not at its end may take to move.
const MOVE_TIME: Duration = Duration::from_secs(3);
const LAYOUT_INTERVAL: Duration = Duration::from_millis(15);

pub fn scroll(element: &UiElement, direction: Direction, notches: u32, call: &Call) -> Result<()> {
    // Windows Forms has no Scroll pattern, or one that does nothing.
    let has_bars = |window: &_| element.is_of(dotnet::FORMS) && scroll_bars::scrolls(*window, true);
    if let Some(window) = element.window().filter(has_bars) {
        return call
            .permit()
            .and_then(|()| scroll_bars::turn_wheel(window, direction, notches, &call.progress));
    }
    let scroller: IUIAutomationScrollPattern = require(element.pattern(UIA_ScrollPatternId)?, "Scroll")?;
    let is_vertical = matches!(direction, Direction::Up | Direction::Down);
    let is_forward = matches!(direction, Direction::Down | Direction::Right);
    let line = if is_forward { ScrollAmount_SmallIncrement } else { ScrollAmount_SmallDecrement };
    let percent = || match is_vertical {
        true => com!("read its scroll position", scroller => CurrentVerticalScrollPercent()),
        false => com!("read its scroll position", scroller => CurrentHorizontalScrollPercent()),
    };
    // The percentage is -1 on an axis that cannot scroll. A request would fail there, while a wheel does nothing.
    let is_at_end =
        |percent: f64| percent < 0.0 || if is_forward { percent >= 100.0 } else { percent == 0.0 };
    // WPF only queues a request, until its next layout.
    let await_move = |from: f64| -> Result<f64> {
        let waiting = call.progress.with_timeout(MOVE_TIME);
        while percent()? == from && !waiting.is_overdue() {
            call.check().and_then(|()| waiting.pause(LAYOUT_INTERVAL))?;
        }
        percent()
    };
    let (lines, start) = (notches.saturating_mul(LINES_PER_NOTCH), percent()?);
    if is_at_end(start) {
        return Ok(());
    }
    for _ in 0..lines.min(SINGLE_LINES) {
        if is_at_end(percent()?) {
            break;
        }
        call.permit()?;
        let (across, down) =
            if is_vertical { (ScrollAmount_NoAmount, line) } else { (line, ScrollAmount_NoAmount) };
        com!("scroll it", scroller => Scroll(across, down))?;
    }
    let reached = await_move(start)?;
    if lines > SINGLE_LINES && reached != start && !is_at_end(reached) {
        let end = (start + (reached - start) * f64::from(lines) / f64::from(SINGLE_LINES)).clamp(0.0, 100.0);
        let (across, down) =
            if is_vertical { (UIA_ScrollPatternNoScroll, end) } else { (end, UIA_ScrollPatternNoScroll) };
        call.permit()?;
        com!("scroll it", scroller => SetScrollPercent(across, down))?;
        await_move(reached)?;
    }
    Ok(())
}

/// Also gives the height of a row, if the list scrolls by whole rows.
pub fn position(list: &UiElement, client: &Client) -> Result<(ScrollPosition, Option<f64>)> {
    let scroller: IUIAutomationScrollPattern = require(list.pattern(UIA_ScrollPatternId)?, "Scroll")?;
    let percent = com!("read its scroll position", scroller => CurrentVerticalScrollPercent())?;
    let share = com!("read how much of it shows", scroller => CurrentVerticalViewSize())?;
    let view = list.current(properties::BOUNDS)?.rect();
    if let (Some(view), Some(bulk), true) = (view, &client.bulk, list.is_of(dotnet::WPF)) {
        let is_row = |it: &&UiElement| {
            properties::role(it.cached(properties::CONTROL_TYPE)).is_item()
                && it.cached(properties::IS_OFFSCREEN).flag() != Some(true)
        };
        let children = list.fetch(&bulk.family)?.cached_children()?;
        let rows: Vec<_> =
            children.iter().filter(is_row).filter_map(|row| row.cached(properties::BOUNDS).rect()).collect();
        if let Some((position, height)) = viewport::position_by_rows(view, &rows, percent, share) {
            return Ok((position, Some(height)));
        }
    }
    let position = view.and_then(|view| viewport::scroll_position(view, percent, share));
    let refusal = || ErrorType::PatternNotSupported.because("The element does not scroll up and down.");
    Ok((position.ok_or_else(refusal)?, None))
}

pub fn set_offset(list: &UiElement, client: &Client, offset: f64, call: &Call) -> Result<()> {
    let (now, row_height) = position(list, client)?;
    // A little past the row's top, so that no rounding gives the row before.
    let offset = row_height.map_or(offset, |height| ((offset / height + 0.01).floor() + 0.001) * height);
    let percent = (100.0 * offset / now.end).clamp(0.0, 100.0);
    let scroller: IUIAutomationScrollPattern = require(list.pattern(UIA_ScrollPatternId)?, "Scroll")?;
    call.permit()?;
    com!("scroll it", scroller => SetScrollPercent(UIA_ScrollPatternNoScroll, percent))
}

/// How far the element is scrolled across and down, with -1 for an axis that does not scroll.
pub fn percentages(element: &UiElement) -> Result<(f64, f64)> {
    let percent = |axis| Result::Ok(element.current(axis)?.number().unwrap_or(UIA_ScrollPatternNoScroll));
    Ok((percent(properties::HORIZONTAL_SCROLL)?, percent(properties::VERTICAL_SCROLL)?))
}

/// Scrolls back to earlier `percentages`.
pub fn restore(element: &UiElement, (across, down): (f64, f64)) -> Result<()> {
    if percentages(element)? == (across, down) {
        return Ok(());
    }
    let scroller: IUIAutomationScrollPattern = require(element.pattern(UIA_ScrollPatternId)?, "Scroll")?;
    com!("scroll it back", scroller => SetScrollPercent(across, down))
}
