//! A virtual list's scroll position, which the Scroll pattern gives in percent.

use deskhand_backend::ScrollPosition;
use deskhand_base::{ErrorType, Result};
use windows::Win32::UI::Accessibility::*;

use super::element::{UiElement, com};
use super::patterns::require;
use super::worker::Call;
use crate::logic::{properties, viewport};

pub fn position(list: &UiElement) -> Result<ScrollPosition> {
    let scroller: IUIAutomationScrollPattern = require(list.pattern(UIA_ScrollPatternId)?, "Scroll")?;
    let percent = com!("read its scroll position", scroller => CurrentVerticalScrollPercent())?;
    let share = com!("read how much of it shows", scroller => CurrentVerticalViewSize())?;
    let view = list.current(properties::BOUNDS)?.rect();
    view.and_then(|view| viewport::scroll_position(view, percent, share))
        .ok_or_else(|| ErrorType::PatternNotSupported.because("The element does not scroll up and down."))
}

pub fn set_offset(list: &UiElement, offset: f64, call: &Call) -> Result<()> {
    let percent = (100.0 * offset / position(list)?.end).clamp(0.0, 100.0);
    let scroller: IUIAutomationScrollPattern = require(list.pattern(UIA_ScrollPatternId)?, "Scroll")?;
    call.permit()?;
    com!("scroll it", scroller => SetScrollPercent(UIA_ScrollPatternNoScroll, percent))
}
