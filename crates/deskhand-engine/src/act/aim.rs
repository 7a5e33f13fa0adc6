//! Where the pointer goes for a selector: an element, a point, a text that OCR finds, or a window that has no tree.

use deskhand_backend::Window;
use deskhand_base::{ErrorType, Point, Rect, Result, Role};
use deskhand_protocol::{ElementInfo, Offset};
use deskhand_tree::selector::Locator;
use deskhand_tree::{Element, NodeId, States, TreeBuilder, WindowId};

use crate::live::Scope;
use crate::look::ocr::{place_of_text, uncover};
use crate::pipeline::{
    Actionability, Attempt, Driver, HitTarget, InputGuard, Resolved, Retry, acquire_input,
    capture_click_target, catch, check_no_popup_takes, check_not_blocked, describe_window, fail, finder_for,
    hit_in_window, info_at, point_at_offset, point_inside, popup_windows, report_element,
};
use crate::view::hit;

#[derive(Clone, Copy)]
pub struct Aim<'a> {
    pub locator: &'a Locator,
    pub offset: Option<Offset>,
}

impl<'a> Aim<'a> {
    pub fn new(locator: &'a Locator, offset: Option<&str>) -> Result<Self> {
        Ok(Self { locator, offset: Offset::parse_optional(offset)? })
    }
}

/// A place that is no element of a tree.
pub struct Area {
    pub bounds: Rect,
    pub point: Point,
    /// The window to raise first. A point is never uncovered: its coordinates came from what the screen showed.
    pub window: Option<WindowId>,
}

/// Waits until the place can be reached, and moves the pointer to it under the input lock.
pub fn point_at<'a>(
    driver: &'a Driver<'_>,
    aim: Aim<'_>,
    level: Actionability,
) -> Attempt<(InputGuard<'a>, HitTarget)> {
    if let Locator::Ocr(_) = aim.locator {
        uncover(driver)?;
    }
    let on_area = driver.until(|retry| {
        if !is_area(driver, aim.locator)? {
            return Ok(None);
        }
        // Lock first, so that no other caller acts between the looking and the input.
        let input = acquire_input(driver)?;
        let Some(area) = find_area(driver, aim, level, retry)? else { return Ok(None) };
        input.await_single_click(area.point)?;
        input.approach(&hit_area(driver, &input, &area)?)?;
        capture_click_target(driver, area.bounds);
        // The pointer's arrival may have opened something there.
        Ok(Some((hit_in_window(driver, area.point)?, input)))
    })?;
    match on_area {
        Some((hit, input)) => Ok((input, hit)),
        None => point_at_offset(driver, &finder_for(driver, aim.locator), level, aim.offset)
            .map(|(input, _, hit)| (input, hit)),
    }
}

pub fn is_area(driver: &Driver<'_>, locator: &Locator) -> Attempt<bool> {
    Ok(matches!(locator, Locator::Point(_) | Locator::Ocr(_))
        || window_without_tree(driver, locator)?.is_some())
}

/// One attempt. `None` if the selector is for the tree.
pub fn find_area(
    driver: &Driver<'_>,
    aim: Aim<'_>,
    level: Actionability,
    retry: Retry,
) -> Attempt<Option<Area>> {
    let (bounds, window, described) = match aim.locator {
        Locator::Point(origin) => {
            let bounds = Rect::new(origin.x, origin.y, 1, 1);
            let point = aim.offset.map_or(*origin, |offset| offset.point_in(bounds));
            check_in_target(driver, point)?;
            examine_point(driver, point, level, retry)?;
            return Ok(Some(Area { bounds, point, window: None }));
        }
        Locator::Ocr(text) => (place_of_text(driver, text, &driver.windows()?)?, None, "the text".to_owned()),
        locator => {
            let Some(window) = window_without_tree(driver, locator)? else { return Ok(None) };
            let info = info_at(Some(window.bounds), &driver.job.backend.windows().monitors()?);
            let info = ElementInfo { control_type: Role::Window, name: window.title.clone(), ..info };
            driver.job.report(|outcome| outcome.element = Some(info));
            (window.bounds, Some(window.id), describe_window(&window))
        }
    };
    let point = aim.offset.map_or(Ok(bounds.center()), |offset| point_inside(offset, bounds, &described))?;
    Ok(Some(Area { bounds, point, window }))
}

/// Checks that input at the area's point would reach a window of `driver` that takes it.
pub fn hit_area(driver: &Driver<'_>, input: &InputGuard<'_>, area: &Area) -> Attempt<HitTarget> {
    input.raise(driver, area.window, area.point)?;
    let hit = hit_in_window(driver, area.point)?;
    check_no_popup_takes(driver, area.point, &popup_windows(driver)?)?;
    check_not_blocked(driver, &hit.window)?;
    Ok(hit)
}

pub fn check_in_target(driver: &Driver<'_>, point: Point) -> Attempt<()> {
    let windows = driver.windows()?;
    let is_on_screen =
        driver.job.backend.windows().monitors()?.iter().any(|monitor| monitor.bounds.contains(point));
    let place = match hit::topmost(&windows, point) {
        _ if !is_on_screen => "off the screen",
        Some(_) => return Ok(()),
        None => "in no window of the application",
    };
    let shown: Vec<_> =
        windows.iter().filter(|window| !window.minimized).map(|window| window.bounds.to_string()).collect();
    let hint = match shown.is_empty() {
        true => "Its window is minimised. Show it with `activate`.".to_owned(),
        false => format!("Its windows are at {}.", shown.join(", ")),
    };
    fail(ErrorType::InvalidParameter, format!("The point {point} is {place}."), &hint)
}

/// Reports the element at the point, if there is a tree. A disabled control would ignore the input.
fn examine_point(driver: &Driver<'_>, point: Point, level: Actionability, retry: Retry) -> Attempt<()> {
    let looked = catch(ErrorType::AccessibilityOff, driver.look(Scope::OnScreen, retry.trust()))?;
    let (Some(live), windows) = (looked, driver.windows()?) else { return Ok(()) };
    let id = hit::topmost(&windows, point).and_then(|window| hit::element_at(live.tree(), window, point));
    let Some(resolved) = id.and_then(|id| Resolved::of(live.tree(), id)) else { return Ok(()) };
    report_element(driver, &live, resolved.id)?;
    match level == Actionability::Enabled
        && resolved.element.is_control()
        && resolved.element.is(States::DISABLED)
    {
        true => Err(resolved.disabled()),
        false => Ok(()),
    }
}

/// The window that a selector such as `Window#*` names, in an application that has no tree.
fn window_without_tree(driver: &Driver<'_>, locator: &Locator) -> Attempt<Option<Window>> {
    let Locator::Selector(selector) = locator else { return Ok(None) };
    if selector.last_role() != Some(Role::Window)
        || catch(ErrorType::AccessibilityOff, driver.lock())?.is_some()
    {
        return Ok(None);
    }
    let (mut windows, mut tree) = (driver.windows()?, TreeBuilder::default());
    windows.retain(Window::is_top_level);
    let element = |window: &Window| Element {
        bounds: Some(window.bounds),
        ..Element::new(Role::Window, &window.title)
    };
    let ids: Vec<NodeId> = windows.iter().map(|window| tree.add(None, element(window))).collect();
    match selector.matches(&tree.finish()).all[..] {
        [] => Ok(None),
        [only] => Ok(ids.iter().zip(windows).find(|(id, _)| **id == only).map(|(_, window)| window)),
        _ => fail(
            ErrorType::MultipleMatches,
            format!("Several windows match {selector}."),
            "Give the title, or `--window`.",
        ),
    }
}
