//! `click`, `hover` and `drag`.

use deskhand_backend::{Button, Operation};
use deskhand_protocol::verbs;
use deskhand_tree::Patterns;
use deskhand_tree::selector::Locator;

use crate::look::ocr::aim_at_text;
use crate::pipeline::actionable::{check_stable, examine, examine_in_view, find_element};
use crate::pipeline::describe::report_element;
use crate::pipeline::hit_test::aim_in_window;
use crate::pipeline::input::{acquire_input, aim_at_element};
use crate::pipeline::resolve::finder_for;
use crate::pipeline::{
    Actionability, Attempt, Driver, Finder, HitTarget, InputGuard, Job, Resolved, Run, Turn,
};

impl Run for verbs::Click {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, |driver, locator| {
            click(driver, locator, self.button, self.click_count as u8)
        })
    }
}

impl Run for verbs::Hover {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, hover)
    }
}

impl Run for verbs::Drag {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let (from, to) = (Locator::parse(&self.from)?, Locator::parse(&self.to)?);
        job.on_application(&[&from, &to], |driver| drag(driver, &from, &to))
    }
}

pub fn click(driver: &Driver<'_>, locator: &Locator, button: Button, count: u8) -> Attempt<()> {
    if driver.job.in_background() && button == Button::Left && count == 1 {
        let resolved = find_element(driver, &finder_for(driver, locator), Actionability::Enabled)?;
        return invoke(driver, &resolved);
    }
    let (input, aim) = aim_at_locator(driver, locator, Actionability::Enabled)?;
    input.click(&aim, button, count)
}

pub fn hover(driver: &Driver<'_>, locator: &Locator) -> Attempt<()> {
    let (input, aim) = aim_at_locator(driver, locator, Actionability::Reachable)?;
    input.hover(&aim)
}

pub fn drag(driver: &Driver<'_>, from: &Locator, to: &Locator) -> Attempt<()> {
    let (find_from, find_to) = (finder_for(driver, from), finder_for(driver, to));
    let (input, start, end) = driver.until(|turn| {
        examine_in_view(driver, &find_to, Actionability::Reachable, turn)?;
        let (source, source_area) =
            examine_in_view(driver, &find_from, Actionability::Enabled, Turn::Prompted)?;
        check_stable(driver, &source, source_area)?;
        // Scrolling to the one may have moved the other.
        let goal = examine(driver, &find_to, Actionability::Reachable, Turn::Prompted)?;
        let apart = || {
            goal.cannot(
                "is not on screen together with what is dragged",
                "Enlarge the window, or drag in steps.",
            )
        };
        let goal_area = goal.visible.ok_or_else(apart)?;
        report_element(driver, &*driver.borrow()?, source.id)?;
        let input = acquire_input(driver)?;
        let end = input.aim_at(&goal, goal_area)?;
        let start = input.aim_at(&source, source_area)?;
        if aim_in_window(driver, end.point)?.window.id != end.window.id {
            return Err(apart());
        }
        Ok((input, start, end))
    })?;
    input.drag(&start, &end)
}

/// A plain click on an element, by the route that the request chose.
pub fn press_element(
    driver: &Driver<'_>,
    finder: Finder<'_>,
    in_background: &Operation,
) -> Attempt<Resolved> {
    if driver.job.in_background() {
        let resolved = find_element(driver, finder, Actionability::Enabled)?;
        if !driver.try_operation(&resolved, in_background)? {
            invoke(driver, &resolved)?;
        }
        return Ok(resolved);
    }
    let (input, resolved, aim) = aim_at_element(driver, finder, Actionability::Enabled)?;
    input.click(&aim, Button::Left, 1)?;
    Ok(resolved)
}

/// What a click would do to it, as an accessibility action.
pub fn invoke(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<()> {
    let by_pattern = [
        (Patterns::Invoke, Operation::Invoke),
        (Patterns::Toggle, Operation::Toggle),
        (Patterns::SelectionItem, Operation::Select),
        (Patterns::ExpandCollapse, Operation::Expand),
    ];
    let fitting = by_pattern.into_iter().find(|(pattern, _)| resolved.element.supports(*pattern));
    driver.operate(resolved, &fitting.map_or(Operation::Invoke, |(_, operation)| operation))
}

pub fn aim_at_locator<'a>(
    driver: &'a Driver<'_>,
    locator: &Locator,
    need: Actionability,
) -> Attempt<(InputGuard<'a>, HitTarget)> {
    match locator {
        Locator::Ocr(text) => aim_at_text(driver, text),
        _ => aim_at_element(driver, &finder_for(driver, locator), need).map(|(input, _, aim)| (input, aim)),
    }
}
