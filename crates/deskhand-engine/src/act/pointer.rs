//! `click` and `hover`.

use deskhand_backend::keys::{Key, parse_modifiers};
use deskhand_backend::{Button, Operation};
use deskhand_base::Result;
use deskhand_protocol::verbs;
use deskhand_tree::{Patterns, States};

use super::aim::{Aim, is_area, point_at};
use super::focus::point_in_focused_list;
use super::unplaced::press_unplaced;
use crate::pipeline::{
    Actionability, Attempt, Driver, Finder, Job, Resolved, Run, find_element, finder_for, point_at_element,
};

impl Run for verbs::Click {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        let (button, count, keys) = (self.button, self.click_count as u8, modifiers(self.with.as_deref())?);
        let is_plain = button == Button::Left && count == 1 && keys.is_empty() && self.at.is_none();
        job.on_element(&self.selector, |driver, locator| {
            if job.in_background() && is_plain {
                let resolved = find_element(driver, &finder_for(driver, locator), Actionability::Enabled)?;
                // Qt's action clears such a box, where a click ticks it.
                if resolved.element.is(States::MIXED) {
                    return Err(resolved.cannot(
                        "is partly checked, and its action may not do what a click does",
                        "Use `check` or `uncheck`.",
                    ));
                }
                return invoke(driver, &resolved);
            }
            if is_plain
                && !is_area(driver, locator)?
                && press_unplaced(driver, &finder_for(driver, locator))?.is_some()
            {
                return Ok(());
            }
            let point = || point_at(driver, Aim::new(locator, self.at.as_deref())?, Actionability::Enabled);
            let (input, hit) = if keys.is_empty() { point() } else { point_in_focused_list(driver, point) }?;
            input.with_modifiers(&keys, &hit, || input.click(&hit, button, count))
        })
    }
}

impl Run for verbs::Hover {
    fn run(&self, job: &Job<'_>) -> Attempt<()> {
        job.on_element(&self.selector, |driver, locator| {
            let (input, hit) =
                point_at(driver, Aim::new(locator, self.at.as_deref())?, Actionability::Reachable)?;
            input.hover(&hit)
        })
    }
}

pub fn modifiers(with: Option<&str>) -> Result<Vec<Key>> {
    with.map_or(Ok(Vec::new()), parse_modifiers)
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
    if let Some(resolved) = press_unplaced(driver, finder)? {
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
