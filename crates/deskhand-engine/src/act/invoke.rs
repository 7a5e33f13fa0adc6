//! `invoke`: an element's named accessibility actions.

use deskhand_backend::Operation;
use deskhand_base::text::{fold_key, quote};
use deskhand_protocol::{Route, results, verbs};
use deskhand_tree::{NodeId, Patterns, States};

use crate::pipeline::{
    Actionability, Attempt, Driver, Job, Resolved, Run, check_not_blocked, find_element, finder_for,
};

/// The actions of a platform that names none, each with the pattern that offers it.
const OF_PATTERNS: [(Patterns, &str, Operation); 8] = [
    (Patterns::Invoke, "invoke", Operation::Invoke),
    (Patterns::Toggle, "toggle", Operation::Toggle),
    (Patterns::SelectionItem, "select", Operation::Select),
    (Patterns::SelectionItem, "addToSelection", Operation::AddToSelection),
    (Patterns::SelectionItem, "removeFromSelection", Operation::RemoveFromSelection),
    (Patterns::ExpandCollapse, "expand", Operation::Expand),
    (Patterns::ExpandCollapse, "collapse", Operation::Collapse),
    (Patterns::ScrollItem, "scrollIntoView", Operation::ScrollIntoView),
];

impl Run for verbs::Invoke {
    fn run(&self, job: &Job<'_>) -> Attempt<Option<results::Actions>> {
        job.on_element(&self.selector, |driver, locator| {
            let level = if self.name.is_some() { Actionability::Enabled } else { Actionability::Exists };
            let resolved = find_element(driver, &finder_for(driver, locator), level)?;
            let (names, operations): (Vec<String>, Vec<Operation>) =
                actions(driver, &resolved)?.into_iter().unzip();
            let Some(wanted) = &self.name else { return Ok(Some(results::Actions { actions: names })) };
            let place = names.iter().position(|name| name == wanted);
            let Some(place) =
                place.or_else(|| names.iter().position(|name| fold_key(name) == fold_key(wanted)))
            else {
                let listed: Vec<_> = names.iter().map(|name| quote(name)).collect();
                let hint = if names.is_empty() {
                    "It has none. Use `click`.".to_owned()
                } else {
                    format!("It has {}.", listed.join(", "))
                };
                return Err(resolved.cannot(&format!("has no action {}", quote(wanted)), &hint));
            };
            if !job.in_background() {
                driver.until(|_| check_no_dialog_blocks(driver, &resolved))?;
            }
            driver.operate(&resolved, &operations[place])?;
            driver.sent(Route::Accessibility);
            Ok(None)
        })
    }
}

/// An action would reach what a modal dialog keeps from a person.
fn check_no_dialog_blocks(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<()> {
    if let Some(window) = driver.windows()?.iter().find(|window| Some(window.id) == resolved.window) {
        check_not_blocked(driver, window)?;
    }
    let live = driver.on_screen()?;
    let tree = live.tree();
    let is_modal = |layer: &NodeId| tree.element(*layer).is_some_and(|it| it.is(States::MODAL));
    match tree.active_layer().filter(is_modal).filter(|dialog| !tree.is_within(resolved.id, *dialog)) {
        Some(_) => Err(resolved.covered("is behind a modal dialog", "Answer the dialog first.")),
        None => Ok(()),
    }
}

fn actions(driver: &Driver<'_>, resolved: &Resolved) -> Attempt<Vec<(String, Operation)>> {
    if let Some(names) = driver.source()?.action_names(resolved.id, driver.progress)? {
        return Ok(names.into_iter().map(|name| (name.clone(), Operation::Named(name))).collect());
    }
    // A page has one request for both, which goes to the other state.
    let needless =
        if resolved.element.is(States::EXPANDED) { Operation::Expand } else { Operation::Collapse };
    let offered = OF_PATTERNS
        .into_iter()
        .filter(|(pattern, _, operation)| resolved.element.supports(*pattern) && *operation != needless);
    Ok(offered.map(|(_, name, operation)| (name.to_owned(), operation)).collect())
}
