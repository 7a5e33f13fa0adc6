//! `click`, `hover` and `drag`.

use deskhand_backend::{Button, Operation};
use deskhand_protocol::verbs;
use deskhand_tree::Patterns;
use deskhand_tree::selector::Locator;

use crate::look::ocr::point_at_text;
use crate::pipeline::{
    Actionability, Attempt, Driver, Finder, HitTarget, InputGuard, Job, Resolved, Retry, Run, acquire_input,
    check_stable, examine, examine_in_view, find_element, finder_for, hit_in_window, point_at_element,
    report_element,
};

impl Run for verbs::Click {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let (button, count) = (self.button, self.click_count as u8);
        job.on_element(&self.selector, |driver, locator| {
            if job.in_background() && button == Button::Left && count == 1 {
                let resolved = find_element(driver, &finder_for(driver, locator), Actionability::Enabled)?;
                return invoke(driver, &resolved);
            }
            let (input, hit) = point_at_locator(driver, locator, Actionability::Enabled)?;
            input.click(&hit, button, count)
        })
    }
}

impl Run for verbs::Hover {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, |driver, locator| {
            let (input, hit) = point_at_locator(driver, locator, Actionability::Reachable)?;
            input.hover(&hit)
        })
    }
}

impl Run for verbs::Drag {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let (from, to) = (Locator::parse(&self.from)?, Locator::parse(&self.to)?);
        job.on_application(&[&from, &to], |driver| drag(driver, &from, &to))
    }
}

fn drag(driver: &Driver<'_>, from: &Locator, to: &Locator) -> Attempt<()> {
    let (find_from, find_to) = (finder_for(driver, from), finder_for(driver, to));
    let (input, start, end) = driver.until(|retry| {
        examine_in_view(driver, &find_to, Actionability::Reachable, retry)?;
        let (source, source_area) =
            examine_in_view(driver, &find_from, Actionability::Enabled, Retry::OnChange)?;
        check_stable(driver, &source, source_area)?;
        // Scrolling to the source may have moved the goal.
        let goal = examine(driver, &find_to, Actionability::Reachable, Retry::OnChange)?;
        let hint = "Enlarge the window, or drag in steps.";
        let apart = || goal.cannot("is not on screen together with what is dragged", hint);
        let goal_area = goal.visible.ok_or_else(apart)?;
        report_element(driver, &*driver.lock()?, source.id)?;
        let input = acquire_input(driver)?;
        let end = input.find_hit(&goal, goal_area)?;
        let start = input.find_hit(&source, source_area)?;
        if hit_in_window(driver, end.point)?.window.id != end.window.id {
            return Err(apart());
        }
        Ok((input, start, end))
    })?;
    input.drag(&start, &end)
}

/// Clicks an element. With `--background` it sends `action`, or else the element's default action.
pub fn press_element(driver: &Driver<'_>, finder: Finder<'_>, action: &Operation) -> Attempt<Resolved> {
    if driver.job.in_background() {
        let resolved = find_element(driver, finder, Actionability::Enabled)?;
        if !driver.try_operation(&resolved, action)? {
            invoke(driver, &resolved)?;
        }
        return Ok(resolved);
    }
    let (input, resolved, hit) = point_at_element(driver, finder, Actionability::Enabled)?;
    input.click(&hit, Button::Left, 1)?;
    Ok(resolved)
}

/// Sends the accessibility action that is equivalent to a click.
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

pub fn point_at_locator<'a>(
    driver: &'a Driver<'_>,
    locator: &Locator,
    level: Actionability,
) -> Attempt<(InputGuard<'a>, HitTarget)> {
    match locator {
        Locator::Ocr(text) => point_at_text(driver, text),
        _ => {
            point_at_element(driver, &finder_for(driver, locator), level).map(|(input, _, hit)| (input, hit))
        }
    }
}
